//! Changes to annotation files.

use cortex_model::files::{File, Files};
use cortex_model::project::Build;
use cortex_model::project::annotation::{AnnotatedField, Annotation, KEY_MARK};
use cortex_model::project::layout::ANNOTATIONS;
use cortex_model::syntax::yaml::{Node, Style};
use cortex_model::text::{Name, TextEdit, TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::Change;
use super::yaml::{self, Editor, New};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewField {
    pub name: Name,
    pub description: String,
}

impl NewField {
    pub fn new(name: impl Into<Name>, description: impl Into<String>) -> Self {
        Self { name: name.into(), description: description.into() }
    }

    pub fn to_yaml(&self) -> New {
        New::map([("name", New::text(self.name.as_str())), ("description", New::text(&self.description))])
    }
}

/// Adds those of `fields` that the build's annotation lacks. Without an annotation there is nothing to change.
///
/// `output` names the table's columns in order. A field goes after that of the column before it, or last if it is not
/// among them.
pub fn add_fields(files: &Files, build: &Build, fields: &[NewField], output: &[impl AsRef<str>]) -> Option<Change> {
    let Some(file) = build.annotation.as_ref().and_then(|path| files.get(path)) else { return Some(Change::default()) };
    let annotation = Some(Annotation::new(file)).filter(|annotation| annotation.is_complete())?;
    let ends: FxHashMap<_, _> =
        annotation.fields().zip(1..).map(|(field, end)| (field.name().to_lowercase(), end)).collect();
    let mut position = 0;
    let mut places = FxHashMap::default();
    for (order, column) in output.iter().map(|column| column.as_ref().to_lowercase()).enumerate() {
        position = ends.get(&column).copied().unwrap_or(position);
        places.insert(column, (position, order));
    }
    let place = |field: &NewField| places.get(&field.name.to_lowercase()).copied().unwrap_or((usize::MAX, 0));
    let mut missing: Vec<_> = fields.iter().filter(|field| !ends.contains_key(&field.name.to_lowercase())).collect();
    if missing.is_empty() {
        return Some(Change::default());
    }
    missing.sort_by_cached_key(|field| place(field));
    let items = missing.into_iter().map(|field| (place(field).0, field.to_yaml())).collect();
    Some(Change::of(&file.path, Editor::new(file)?.add_items(annotation.root(), &["fields"], items)?))
}

/// Creates the annotation of a build, in the style of the module's others.
pub fn create(files: &Files, build: &Build, description: &str, fields: &[NewField]) -> Option<Change> {
    let model = files.below(&build.module.folder.join(ANNOTATIONS)).next().or(files.get(&build.module.manifest.path));
    let fields = New::List(fields.iter().map(NewField::to_yaml).collect());
    let content = New::map([("description", New::text(description)), ("fields", fields)]);
    let mut change = Change::default();
    change.create(&build.new_annotation, yaml::document(&content, model.map(|file| &**file)));
    (!files.contains(&build.new_annotation)).then_some(change)
}

pub fn remove_fields(file: &File, is_removed: impl Fn(AnnotatedField) -> bool) -> Option<Change> {
    let list = Annotation::new(file).root().get("fields")?;
    Some(Change::of(
        &file.path,
        Editor::new(file)?.remove_items(list, |item| AnnotatedField::new(item).is_some_and(&is_removed))?,
    ))
}

/// `new_names` is by the old name in lower case.
pub fn rename_fields(file: &File, new_names: &FxHashMap<String, &str>) -> Change {
    let rename =
        |field: AnnotatedField| Some(yaml::replace_text(field.name_node, new_names.get(&field.name().to_lowercase())?));
    Change::of(&file.path, Annotation::new(file).fields().filter_map(rename))
}

/// Gives each field its description.
pub fn describe(file: &File, descriptions: &[(AnnotatedField, &str)]) -> Option<Change> {
    let editor = Editor::new(file)?;
    let edits = descriptions.iter().map(|(field, text)| editor.set(field.node, &["description"], New::text(*text)));
    Some(Change::of(&file.path, edits.collect::<Option<Vec<_>>>()?.concat()))
}

/// Gives a described field one `, PK`, or none. Fields that share its description through an alias keep what they have.
pub fn set_key_mark(file: &File, field: AnnotatedField, is_key: bool) -> Option<Change> {
    let node = field.node.get("description").filter(|node| node.parent() == Some(field.node))?;
    let aliases = file.text().contains('*').then(|| file.yaml().aliases()).into_iter().flatten();
    let sharing = aliases.filter(|alias| node.ancestors().any(|around| alias.anchor() == Some(around)));
    let written_out = |alias: Node| (alias.anchor() == Some(node)).then(|| yaml::replace_text(alias, node.scalar()));
    let mut edits: Vec<_> = sharing.map(written_out).collect::<Option<_>>()?;
    let (old, label) = (field.description()?.trim_end(), field.label()?);
    let new = format!("{label}{}", if is_key { KEY_MARK } else { "" });
    let (old_end, new_end) = (&old[label.len()..], &new[label.len()..]);
    // Changing only the end keeps a description that is folded over lines as it is.
    let keeps_style = node.style() != Style::Plain || yaml::scalar(&new, Style::Plain, yaml::is_in_flow(node)) == new;
    let content = node.content_range();
    edits.push(match file.text()[content].strip_suffix(old_end).filter(|_| keeps_style && !node.is_alias()) {
        Some(kept) => TextEdit::replace(TextRange::new(content.start() + TextSize::of(kept), content.end()), new_end),
        None => yaml::replace_text(node, &new),
    });
    Some(Change::of(&file.path, edits))
}
