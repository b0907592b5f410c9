//! Gives a column, an alias or a CTE a new name, everywhere that it is mentioned.
//!
//! It goes in two steps. What holds the name without spelling it is first written out. Then only names change, so the
//! result is right if each variant renders the expected text and resolves as it did before.

mod explicit;
mod file;
mod include;
mod spelling;
mod test_files;
#[cfg(test)]
mod tests;
mod unseen;
mod verify;

use std::fmt;
use std::sync::Arc;

use cortex_model::files::File;
use cortex_model::project::annotation::Annotation;
use cortex_model::table_limits::column_name_fault;
use cortex_model::text::{Name, TextEdit, TextRange, TextSize, fold_case};
use cortex_model::workspace::{Definition, Snapshot};
use cortex_sql::keywords;
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub use self::file::{rename_definition, rename_spelt_table, rename_table, renames_definition};
pub use self::include::rename_include;
use super::{Change, Draft, Refusal, table_settings, yaml};
use crate::mentions::{Product, Search, Stored, Subject};

/// The new name for each old one.
struct NewNames(FxHashMap<Name, Name>);

pub fn rename(snapshot: &Snapshot, subject: &Subject, new: &str) -> Result<Change, Refusal> {
    check_renamable(snapshot, subject)?;
    let names = NewNames::checked([(subject.name(), &new.into())])?;
    let mut subject = subject.clone();
    rename_found(snapshot, &names, |snapshot, change| {
        follow(&mut subject, change);
        Search::new(snapshot, &subject)
    })
}

/// Renames at least one output column of a table, all or none, in one pass. Its readers keep their own output names.
pub fn rename_columns<'n>(
    snapshot: &Snapshot,
    table: &Product,
    old_and_new: impl IntoIterator<Item = (&'n Name, &'n Name)>,
) -> Result<Change, Refusal> {
    let names = NewNames::checked(old_and_new)?;
    rename_found(snapshot, &names, |snapshot, _| Search::of_columns(snapshot, table, names.0.keys()))
}

/// `find` gives the search in a snapshot, given the change that led there from the one before.
fn rename_found(
    snapshot: &Snapshot,
    names: &NewNames,
    mut find: impl for<'s> FnMut(&'s Snapshot, &Change) -> Search<'s>,
) -> Result<Change, Refusal> {
    let (mut draft, mut change) = (Draft::new(snapshot), Change::default());
    let paths = find(snapshot, &change).definitions().iter().map(|it| it.file.path.clone()).collect_vec();
    let definitions = |draft: &Draft| paths.iter().filter_map(|path| draft.snapshot().definition(path)).collect_vec();
    let mut is_prepared = false;
    for step in [explicit::expand_stars, explicit::replace_using_lists] {
        let (search, definitions) = (find(draft.snapshot(), &change), definitions(&draft));
        let views = definitions.iter().flat_map(|definition| definition.query_views(draft.snapshot()));
        change = views.map(|view| step(view, &search)).try_collect()?;
        draft.apply(&change).ok_or_else(verify::variants_disagree)?;
        is_prepared |= !change.is_empty();
    }
    let change = respell(draft.snapshot(), &find(draft.snapshot(), &change), &definitions(&draft), names)?;
    if !is_prepared {
        return Ok(change);
    }
    draft.apply(&change).ok_or_else(verify::variants_disagree)?;
    Ok(draft.finish())
}

impl NewNames {
    fn checked<'n>(old_and_new: impl IntoIterator<Item = (&'n Name, &'n Name)>) -> Result<Self, Refusal> {
        let valid = old_and_new.into_iter().map(|(old, new)| check_name(new).map(|()| (fold_case(old), new.clone())));
        valid.try_collect().map(Self)
    }

    /// Takes the old name in any case.
    fn get(&self, old: &str) -> Option<&Name> {
        self.0.get(&fold_case(&old.into()))
    }
}

/// The new names, for a message.
impl fmt::Display for NewNames {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.0.values().format(", "))
    }
}

/// The refusals that hold for any new name, and that need no look at other definitions.
pub fn check_renamable(snapshot: &Snapshot, subject: &Subject) -> Result<(), Refusal> {
    let name = subject.name();
    let home = match subject {
        Subject::Table(Stored::Sap(_)) => return Err(Refusal(format!("`{name}` is a SAP table, whose name is fixed"))),
        Subject::Table(Stored::Product(product)) => {
            return Err(Refusal(format!(
                "To rename the table `{name}`, rename its file, {}",
                product.path.file_name()
            )));
        }
        Subject::Column(Stored::Sap(table), _) => {
            return Err(Refusal(format!("`{name}` is a field of the SAP table `{table}`; rename its alias instead")));
        }
        Subject::Column(Stored::Product(product), _) => &product.path,
        Subject::Local(local) => &local.declaration.path,
    };
    let search = Search::new(snapshot, subject);
    let Some(definition) = snapshot.definition(home).filter(|_| !search.declarations().is_empty()) else {
        return Err(Refusal(format!("{} has no output column `{name}`", home.file_name())));
    };
    definition.query_views(snapshot).try_for_each(|view| spelling::check_typed(view, &search))
}

fn check_name(name: &str) -> Result<(), Refusal> {
    let reason = if keywords::is_reserved(name) {
        "it is a reserved word in BigQuery".to_owned()
    } else if !keywords::is_plain_identifier(name) {
        "use letters, digits and underscores, and do not start with a digit".to_owned()
    } else if let Some(fault) = column_name_fault(name) {
        fault
    } else {
        return Ok(());
    };
    Err(Refusal(format!("`{name}` is not a valid name: {reason}")))
}

fn respell(
    snapshot: &Snapshot,
    search: &Search,
    definitions: &[Arc<Definition>],
    new: &NewNames,
) -> Result<Change, Refusal> {
    let in_definitions = definitions.iter().map(|definition| in_definition(snapshot, definition, search, new));
    let change: Change = in_definitions
        .chain([Ok(in_yaml(snapshot, search, new)), test_files::columns(snapshot, search, new)])
        .try_collect()?;
    verify::check(snapshot, &change, search, definitions, new)?;
    Ok(change)
}

fn in_definition(
    snapshot: &Snapshot,
    definition: &Definition,
    search: &Search,
    new: &NewNames,
) -> Result<Change, Refusal> {
    let respelt =
        |(range, subject): (TextRange, Subject)| Some(TextEdit::replace(range, new.get(subject.name())?.as_str()));
    let mut edits = search.in_script(definition).into_iter().filter_map(respelt).collect_vec();
    for view in definition.query_views(snapshot) {
        edits.extend(spelling::source_edits(view, search, new)?);
    }
    Ok(Change::of(&definition.file.path, edits))
}

fn in_yaml(snapshot: &Snapshot, search: &Search, new: &NewNames) -> Change {
    let (files, builds) = (snapshot.files(), search.builds());
    let annotations = search.annotation_files().into_iter().filter_map(|path| files.get(&path));
    let settings = new.0.iter().map(|(old, new)| table_settings::rename_layout_column(files, &builds, old, new));
    annotations.map(|file| in_annotation(file, new)).chain(settings).collect()
}

fn in_annotation(file: &File, new: &NewNames) -> Change {
    let annotation = Annotation::new(file);
    let edits = annotation.fields().filter_map(|field| {
        let new = new.get(field.name())?;
        // An annotation that is ahead of its SQL must not get the name twice.
        let is_behind = new.eq_ignore_ascii_case(field.name()) || annotation.field(new).is_none();
        is_behind.then(|| yaml::replace_text(field.name_node, new))
    });
    Change::of(&file.path, edits)
}

/// Moves a local subject to where its declaration is after a change.
fn follow(subject: &mut Subject, change: &Change) {
    let Subject::Local(local) = subject else { return };
    let range = local.declaration.range;
    let edits = change.edits.get(&local.declaration.path).into_iter().flatten();
    let before = edits.filter(|edit| edit.range.end() <= range.start());
    let start = before.fold(range.start(), |start, edit| start + TextSize::of(&edit.text) - edit.range.len());
    local.declaration.range = TextRange::at(start, range.len());
}
