//! What follows a definition file to its new name: its annotation, its settings entry and the refs to it.

use std::sync::Arc;

use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::project::Build;
use cortex_model::render::{Action, Side, Target};
use cortex_model::syntax::script::{Node, Script};
use cortex_model::text::{Name, TextEdit};
use cortex_model::workspace::{Definition, QueryView, Resolution, Snapshot, VariantView};
use cortex_sql::resolve::Referent;
use cortex_sql::syntax::TableId;
use itertools::Itertools;

use crate::edits::{Change, Refusal, sql, table_settings, yaml};
use crate::mentions::{Product, Search, Stored, Subject};

/// Gives a table that is named after its file another name, and so the file too.
pub fn rename_table(snapshot: &Snapshot, definition: &FilePath, name: &str) -> Result<Change, Refusal> {
    check_stem(name)?;
    let new = with_stem(definition, name);
    let mut change = rename_definition(snapshot, definition, &new)?;
    if let Some(other) = snapshot.publications_named(name).first() {
        return Err(Refusal(format!("{} already publishes a table `{name}`", other.path.file_name())));
    }
    change.renamed.push((definition.clone(), new.clone()));
    match change.applied_to(snapshot).and_then(|changed| main_table(&changed, &new)) {
        Some(table) if table.name == name => Ok(change),
        _ => Err(Refusal(format!("{} sets the table's name itself; change it there", definition.file_name()))),
    }
}

/// Gives a table whose definition spells out its name another one. The file keeps its own.
pub fn rename_spelt_table(snapshot: &Snapshot, table: &Product, name: &str) -> Change {
    let files = table.with_siblings(snapshot).into_iter().filter_map(|table| snapshot.files().get(&table.path));
    let spellings = files.map(|file| Change::of(&file.path, naming_edits(snapshot, file, &table.name, name)));
    spellings.chain([in_readers(snapshot, table, name), in_dependency_lists(snapshot, table, name)]).collect()
}

/// Other literals may spell the name too, as a tag or a value. Trying each tells which of them name the table.
fn naming_edits(snapshot: &Snapshot, file: &File, old: &str, new: &str) -> Vec<TextEdit> {
    let outcome = |edits: &[TextEdit]| {
        let outline = Change::of(&file.path, edits.to_vec()).applied_to(snapshot)?.outline(&file.path)?;
        let actions = outline.renderings().flat_map(|rendering| &rendering.actions);
        let queries = |action: &Action| action.queries.iter().map(|sql| sql.text.replace(new, old)).collect_vec();
        Some(actions.map(|action| (action.target.name.clone(), queries(action))).collect_vec())
    };
    let mut wanted = outcome(&[]);
    wanted.iter_mut().flatten().filter(|(name, _)| name == old).for_each(|(name, _)| *name = new.into());

    let literals = file.script().literals.iter().map(|literal| literal.content_range());
    let mut edits =
        literals.filter(|range| file.text()[*range] == *old).map(|it| TextEdit::replace(it, new)).collect_vec();
    for position in (0..edits.len()).rev() {
        let edit = edits.remove(position);
        if outcome(&edits) != wanted {
            edits.insert(position, edit);
        }
    }
    if outcome(&edits) == wanted { edits } else { Vec::new() }
}

/// Whether a file is a definition that gets another table's name, as opposed to one that is moved or put aside.
pub fn renames_definition(snapshot: &Snapshot, old: &FilePath, new: &FilePath) -> bool {
    let stays_definition = new.parent() == old.parent() && matches!(new.extension(), "js" | "sqlx");
    stays_definition && new.stem() != old.stem() && is_fit_stem(new.stem()) && snapshot.definition(old).is_some()
}

/// Everything but the renaming of the file itself. The files for other SAP versions are the same table, so they follow.
pub fn rename_definition(snapshot: &Snapshot, old: &FilePath, new: &FilePath) -> Result<Change, Refusal> {
    let stem = new.stem();
    check_stem(stem)?;
    let stays_definition = new.parent() == old.parent() && matches!(new.extension(), "js" | "sqlx");
    let paths = std::iter::once(old).chain(snapshot.siblings(old));
    let definitions: Option<Vec<_>> = paths.map(|path| snapshot.definition(path)).collect();
    let Some(definitions) = definitions.filter(|_| stays_definition) else {
        return Err(Refusal(format!("{} is not a definition that stays in its folder", old.file_name())));
    };
    let builds = definitions.iter().flat_map(|it| &it.variants).map(|variant| variant.build.clone()).collect_vec();

    let mut change = table_settings::rename_entry(snapshot.files(), &builds, stem);
    let companions = snapshot.siblings(old).chain(builds.iter().filter_map(|build| build.annotation.as_ref())).unique();
    change.renamed.push((old.clone(), new.clone()));
    change.renamed.extend(companions.map(|path| (path.clone(), with_stem(path, stem))));
    change.merge(super::test_files::following_file(snapshot, old, stem));
    let namesakes = ["js", "sqlx"].map(|extension| new.with_extension(extension));
    let mut targets = change.renamed.iter().map(|(_, new)| new).chain(&namesakes);
    if let Some(taken) = targets.find(|path| snapshot.files().contains(path)) {
        return Err(Refusal(format!("The module already has a file {}", taken.file_name())));
    }
    for definition in &definitions {
        change.edit(&definition.file.path, published_names(snapshot, definition, stem));
    }
    check_links(snapshot, &change)?;

    // The publish options decide whether the table is named after its file.
    let tables = main_table(snapshot, old).zip(change.applied_to(snapshot).and_then(|it| main_table(&it, new)));
    if let Some((before, after)) = tables.filter(|(before, after)| before.name != after.name) {
        check_free(snapshot, &definitions, &before.name, &after.name)?;
        change.merge(in_readers(snapshot, &before, &after.name));
        change.merge(super::test_files::following_table(snapshot, &before, &after.name));
        change.merge(in_dependency_lists(snapshot, &before, &after.name));
        change.merge(in_manifests(snapshot, &builds[0], &before.name, &after.name));
        super::unseen::check_refs(snapshot, &change, &before.name)?;
    }
    change.renamed.remove(0);
    Ok(change)
}

/// An edit of a definition that is linked to another table's would rename that table too.
fn check_links(snapshot: &Snapshot, change: &Change) -> Result<(), Refusal> {
    change.check_paths(snapshot.files())?;
    let is_renamed = |path: &FilePath| change.renamed.iter().any(|(old, _)| old == path);
    for path in change.edits.keys() {
        let serves_others = |other: &&FilePath| *other != path && !is_renamed(other);
        if let Some(other) = snapshot.files().names(path).find(serves_others) {
            return Err(Refusal(format!("{} is also {other}, which needs the old name", path.file_name())));
        }
    }
    Ok(())
}

/// Refuses a name that another table has in the same dataset and SAP version.
fn check_free(snapshot: &Snapshot, definitions: &[Arc<Definition>], old: &str, new: &Name) -> Result<(), Refusal> {
    let tables = definitions.iter().flat_map(|definition| definition.views(snapshot)).flat_map(VariantView::tables);
    for table in tables.filter(|table| table.name() == old) {
        let wanted = Target { name: new.clone(), ..table.action.target.clone() };
        let owner = match snapshot.resolve(&wanted, table.build.version) {
            Resolution::Published(other) => snapshot.shown(&other.path).to_owned(),
            Resolution::Foundation(_) => "A foundation".to_owned(),
            _ => continue,
        };
        return Err(Refusal(format!("{owner} already publishes a table `{new}`")));
    }
    Ok(())
}

pub(super) fn is_fit_stem(stem: &str) -> bool {
    !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn check_stem(stem: &str) -> Result<(), Refusal> {
    let refusal =
        || Refusal(format!("`{stem}` is not a valid table name: use letters, digits, underscores and dashes"));
    is_fit_stem(stem).then_some(()).ok_or_else(refusal)
}

pub(super) fn with_stem(path: &FilePath, stem: &str) -> FilePath {
    path.join(&format!("../{stem}.{}", path.extension()))
}

fn main_table(snapshot: &Snapshot, path: &FilePath) -> Option<Product> {
    snapshot.definition(path)?.views(snapshot).find_map(VariantView::main_table).map(Product::of)
}

/// The first argument of `publish`, where it repeats the file's stem.
fn published_names(snapshot: &Snapshot, definition: &Definition, stem: &str) -> Vec<TextEdit> {
    let tables = definition.views(snapshot).flat_map(VariantView::tables);
    let calls = tables.filter_map(|table| definition.file.script().covering(table.action.range)?.parent());
    let names = calls.filter(|call| call.is("call_expression")).filter_map(|call| call.arguments().next());
    let repeating = names.filter(|name| name.string_content() == Some(definition.file.path.stem()));
    repeating.map(|name| TextEdit::replace(name.inner_range(), stem)).collect()
}

fn in_readers(snapshot: &Snapshot, product: &Product, new: &str) -> Change {
    let search = Search::new(snapshot, &Subject::Table(Stored::Product(product.clone())));
    let is_renamed = |resolution: &Resolution| match resolution {
        Resolution::Published(it) => search.includes(&Subject::Table(Stored::Product(Product {
            path: it.path.clone(),
            name: it.target.name.clone(),
        }))),
        _ => false,
    };
    let mut changes = Vec::new();
    for definition in product.possible_readers(snapshot) {
        for variant in &definition.variants {
            let refs = variant.rendering.queries().flat_map(|sql| &sql.refs).filter(|found| found.is_exact);
            let naming = refs.filter(|found| variant.resolution(&found.arguments).is_some_and(is_renamed));
            changes.push(Change::of(&definition.file.path, naming.map(|found| TextEdit::replace(found.range, new))));
        }
        let aliases = definition.query_views(snapshot).flat_map(|view| kept_aliases(view, &search));
        changes.push(Change::of(&definition.file.path, aliases));
    }
    changes.into_iter().collect()
}

/// A table without an alias whose name qualifies columns gets that name as its alias.
fn kept_aliases(view: QueryView, search: &Search) -> Vec<TextEdit> {
    let tables = search.namesakes(view).into_iter().filter_map(|(occurrence, is_meant)| match occurrence.referent {
        Referent::Table(table) if is_meant => Some(table),
        _ => None,
    });
    let alias =
        |table: TableId| sql::insert(view, view.tree[table].range.end(), Side::Left, &format!(" AS {}", search.name()));
    tables.duplicates().filter_map(alias).collect()
}

/// Dataform's `dependencies` name a table without its dataset, so they follow only if no other table has that name.
fn in_dependency_lists(snapshot: &Snapshot, product: &Product, new: &str) -> Change {
    let own = product.with_siblings(snapshot);
    if !snapshot.publications_named(&product.name).iter().all(|it| own.iter().any(|table| table.path == it.path)) {
        return Change::default();
    }
    let files = snapshot.project().definitions().filter_map(|path| snapshot.files().get(path));
    let edited = files.filter(|file| file.text().contains("dependencies")).map(|file| {
        let names = dependency_names(file.script()).filter(|name| name.string_content() == Some(&product.name));
        Change::of(&file.path, names.map(|name| TextEdit::replace(name.inner_range(), new)))
    });
    edited.collect()
}

/// The entries of the option `dependencies`, and of the method of that name.
fn dependency_names(script: &Script) -> impl Iterator<Item = Node<'_>> {
    let lists = script.root().into_iter().flat_map(Node::descendants).filter_map(|node| match node.field("key") {
        Some(key) if key.string_content().unwrap_or(key.text()) == "dependencies" => node.field("value"),
        _ => node.arguments().next().filter(|_| node.calls(&["dependencies"])),
    });
    lists.map(|list| script.value_of(list)).flat_map(|list| list.children().chain([list]))
}

/// The manifests that list the table among those they need from its module.
fn in_manifests(snapshot: &Snapshot, build: &Build, old: &str, new: &str) -> Change {
    let manifests = snapshot.project().modules().filter_map(|module| snapshot.files().get(&module.manifest.path));
    let edited = manifests.map(|file| {
        let dependencies = file.yaml().root().entries_of("dependencies").map(|entry| entry.value);
        let on_module = dependencies.filter(|it| it.text_of("modulePath") == Some(&build.module.path));
        let listed = on_module.flat_map(|it| it.items_of("tables")).filter(|table| table.scalar() == old);
        Change::of(&file.path, listed.map(|table| yaml::replace_text(table, new)))
    });
    edited.collect()
}
