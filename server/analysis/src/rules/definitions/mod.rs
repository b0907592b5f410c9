//! Rules on a definition's JavaScript and what it publishes.

mod deprecated_helper;
mod duplicate_table;
mod early_self_read;
mod evaluation_failed;
mod hard_coded_table;
mod invalid_option;
mod js_syntax;
mod leftover_jinja;
mod lost_backslash;
mod missing_marker;
mod missing_unique_key;
pub(super) mod shadowed_include;
mod unbracketed_or;
mod unchecked_sql;
mod undeclared_table;
mod undefined_in_sql;
mod unknown_dependency;
mod unknown_helper;
mod unknown_key_column;
mod unresolved_include;
mod unresolved_ref;
mod unused_require;

use cortex_model::files::File;
use cortex_model::render::Target;
use cortex_model::text::TextRange;
use cortex_model::workspace::{Resolution, Snapshot, VariantView};

use super::{Report, Rule};
use crate::edits::{Change, script};

#[rustfmt::skip]
pub(super) static RULES: &[&Rule] = &[
    &js_syntax::RULE,
    &evaluation_failed::RULE,
    &missing_marker::RULE,
    &unresolved_include::RULE,
    &shadowed_include::RULE,
    &unknown_helper::RULE,
    &deprecated_helper::RULE,
    &unknown_dependency::RULE,
    &undefined_in_sql::RULE,
    &lost_backslash::RULE,
    &leftover_jinja::RULE,
    &invalid_option::RULE,
    &unresolved_ref::RULE,
    &early_self_read::RULE,
    &undeclared_table::RULE,
    &hard_coded_table::RULE,
    &duplicate_table::RULE,
    &unknown_key_column::RULE,
    &missing_unique_key::RULE,
    &unbracketed_or::RULE,
    &unused_require::RULE,
    &unchecked_sql::RULE,
];

fn is_definition(snapshot: &Snapshot, file: &File) -> bool {
    !snapshot.project().builds(&file.path).is_empty()
}

/// Whether the framework and every configured namespace are at hand, so that an include we lack does not exist.
fn sees_all_includes(view: VariantView) -> bool {
    let project = view.snapshot.project();
    project.includes.has_framework
        && !project.includes.has_unreadable
        && project.namespaces.iter().all(|namespace| namespace.folder.is_some())
}

/// Offers to write `name` in place of a JavaScript name or the inside of a string.
fn offer_name(report: &mut Report, view: VariantView, range: TextRange, name: Option<&str>) {
    if let Some((name, edit)) = name.and_then(|name| Some((name, script::replace_name(view.file, range, name)?))) {
        let change = Change::of(view.path(), [edit]);
        report.unsafe_change(format!("Change to `{name}`"), change);
    }
}

/// A change that adds a ref, together with the manifest entry that a foundation table needs.
fn with_declaration(view: VariantView, table: &Target, mut change: Change) -> Option<Change> {
    if let Resolution::Foundation(_) = view.snapshot.resolve(table, view.build.version) {
        change.merge(script::declare_table(view, &table.name)?);
    }
    Some(change)
}
