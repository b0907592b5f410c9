//! Which annotated field a column was before it was renamed, so that it keeps its description.

use cortex_model::conventions::{LOAD_STAMP, SOURCE_STAMP};
use cortex_model::project::annotation::{AnnotatedField, Annotation};
use cortex_model::sap;
use cortex_model::text::{Name, fold_case, nearest};
use cortex_model::workspace::TableView;
use rustc_hash::FxHashMap;

use crate::edits::{Change, yaml};
use crate::rules::Report;

/// Whether the table outputs the column, or another rule reports that it should or should not.
pub(super) fn accounts_for(table: TableView, name: &Name) -> bool {
    let is_required = [SOURCE_STAMP, LOAD_STAMP].contains(&name.as_str()) && table.is_stored();
    table.table.summary.column(name).is_some() || table.follows_standards() && (is_required || sap::is_data_aging(name))
}

/// The fields whose place in the table has gone to an unannotated column of a similar name, each with that name.
pub(super) fn find<'a>(annotation: Annotation<'a>, table: TableView<'a>) -> Vec<(AnnotatedField<'a>, &'a Name)> {
    let summary = &table.table.summary;
    let columns = summary.columns().map(|column| (fold_case(&column.name), &column.name));
    let unannotated: FxHashMap<_, _> = places_of_unshared(columns, |name| annotation.field(name).is_some()).collect();
    let fields = annotation.fields().map(|field| (field.key(), field));
    let renames = places_of_unshared(fields, |name| summary.column(name).is_some()).filter_map(|(place, field)| {
        let name = *unannotated.get(&place)?;
        (are_similar(field.name(), name) && !accounts_for(table, &field.key())).then_some((field, name))
    });
    renames.collect()
}

/// One fix for all of `renames`, to be offered on each finding about them.
pub(super) fn fix(annotation: Annotation, renames: &[(AnnotatedField, &Name)]) -> impl Fn(&mut Report) + use<> {
    let file = annotation.file.path.file_name();
    let title = match renames {
        [(field, name)] => format!("Rename `{}` to `{name}` in {file}", field.name()),
        _ => format!("Rename {} fields in {file} after their columns", renames.len()),
    };
    let edits = renames.iter().map(|(field, name)| yaml::replace_text(field.name_node, name));
    let change = std::sync::Arc::new(Change::of(&annotation.file.path, edits));
    move |report| {
        let change = change.clone();
        report.unsafe_fix(&title, move |_| Some(Change::clone(&change)));
    }
}

/// The last name that both lists share, and how far below it something stands.
type Place = (Name, usize);

fn places_of_unshared<T>(
    list: impl Iterator<Item = (Name, T)>,
    is_shared: impl Fn(&Name) -> bool,
) -> impl Iterator<Item = (Place, T)> {
    let mut place = Place::default();
    list.filter_map(move |(name, item)| {
        if is_shared(&name) {
            place = (name, 0);
            return None;
        }
        place.1 += 1;
        Some((place.clone(), item))
    })
}

/// A reworded name keeps its last word, which is the SAP field.
fn are_similar(old: &str, new: &str) -> bool {
    old.rsplit('_').next().is_some_and(|word| sap::has_suffix(new, word)) || nearest(old, [new]).is_some()
}
