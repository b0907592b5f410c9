//! Gives a column, an alias or a CTE a new name, everywhere that it is mentioned.
//!
//! It goes in two steps. What holds the name without spelling it is first written out. Then only names change, so the
//! result is right if each variant renders the expected text and resolves as it did before.

mod explicit;
mod file;
mod spelling;
#[cfg(test)]
mod tests;
mod verify;

use std::sync::Arc;

use itertools::Itertools;

pub use self::file::rename_definition;
use super::{Change, Draft, Refusal, annotation, table_settings};
use crate::bigquery;
use crate::definition::{Definition, TableView};
use crate::mentions::{Search, Stored, Subject};
use crate::project::annotation::Annotation;
use crate::snapshot::Snapshot;
use crate::text::{TextEdit, TextRange, TextSize};

const MAX_NAME_LENGTH: usize = 300;
const RESERVED_PREFIXES: [&str; 6] =
    ["_TABLE_", "_FILE_", "_PARTITION", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER"];

/// Renames an output column. The tables that read it keep their own output names.
pub fn rename_output_column(table: TableView, old: &str, new: &str) -> Result<Change, Refusal> {
    rename(table.snapshot, &Subject::output_column(table, old), new)
}

pub fn rename(snapshot: &Snapshot, subject: &Subject, new: &str) -> Result<Change, Refusal> {
    check_renamable(snapshot, subject)?;
    check_name(new)?;
    let paths = Search::new(snapshot, subject).definitions().iter().map(|it| it.file.path.clone()).collect_vec();
    let definitions = |draft: &Draft| paths.iter().filter_map(|path| draft.snapshot().definition(path)).collect_vec();
    let (mut draft, mut subject) = (Draft::new(snapshot), subject.clone());
    let mut is_prepared = false;
    for step in [explicit::expand_stars, explicit::replace_using_lists] {
        let (search, definitions) = (Search::new(draft.snapshot(), &subject), definitions(&draft));
        let views = definitions.iter().flat_map(|definition| definition.query_views(draft.snapshot()));
        let change: Change = views.map(|view| step(view, &search)).try_collect()?;
        draft.apply(&change).ok_or_else(verify::variants_disagree)?;
        follow(&mut subject, &change);
        is_prepared |= !change.is_empty();
    }
    let change = respell(draft.snapshot(), &subject, &definitions(&draft), new)?;
    if !is_prepared {
        return Ok(change);
    }
    draft.apply(&change).ok_or_else(verify::variants_disagree)?;
    Ok(draft.finish())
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
    let upper_case = name.to_ascii_uppercase();
    let reason = if bigquery::is_reserved(name) {
        "it is a reserved word in BigQuery".to_owned()
    } else if !bigquery::is_plain_identifier(name) {
        "use letters, digits and underscores, and do not start with a digit".to_owned()
    } else if name.len() > MAX_NAME_LENGTH {
        format!("BigQuery allows at most {MAX_NAME_LENGTH} characters")
    } else if let Some(prefix) = RESERVED_PREFIXES.iter().find(|prefix| upper_case.starts_with(**prefix)) {
        format!("BigQuery reserves the prefix `{prefix}`")
    } else {
        return Ok(());
    };
    Err(Refusal(format!("`{name}` is not a valid name: {reason}")))
}

fn respell(
    snapshot: &Snapshot,
    subject: &Subject,
    definitions: &[Arc<Definition>],
    new: &str,
) -> Result<Change, Refusal> {
    let search = Search::new(snapshot, subject);
    let in_definitions = definitions.iter().map(|definition| in_definition(snapshot, definition, &search, new));
    let change: Change = in_definitions.chain([Ok(in_yaml(snapshot, &search, new))]).try_collect()?;
    verify::check(snapshot, &change, &search, definitions, new)?;
    Ok(change)
}

fn in_definition(snapshot: &Snapshot, definition: &Definition, search: &Search, new: &str) -> Result<Change, Refusal> {
    let mut edits = search.in_script(definition).into_iter().map(|range| TextEdit::replace(range, new)).collect_vec();
    for view in definition.query_views(snapshot) {
        edits.extend(spelling::source_edits(view, search, new)?);
    }
    Ok(Change::of(&definition.file.path, edits))
}

fn in_yaml(snapshot: &Snapshot, search: &Search, new: &str) -> Change {
    let (files, old) = (snapshot.files(), search.name());
    let annotations = search.annotation_files().into_iter().filter_map(|path| files.get(&path));
    // An annotation that is ahead of its SQL must not get the name twice.
    let behind = annotations.filter(|file| old.eq_ignore_ascii_case(new) || Annotation::new(file).field(new).is_none());
    let settings = table_settings::rename_layout_column(files, &search.builds(), old, new);
    behind.map(|file| annotation::rename_field(file, old, new)).chain([settings]).collect()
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
