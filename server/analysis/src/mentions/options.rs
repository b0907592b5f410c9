//! The columns that a definition names outside its queries: in its key list, partitioning, assertions and `ALTER`s.

use cortex_model::syntax::script::{Node, PartKind, Script};
use cortex_model::text::{Name, TextRange, TextSize};
use cortex_model::workspace::{Definition, Snapshot, TableView, VariantView};
use cortex_sql::syntax::{self, ExprKind};
use itertools::Itertools;

use super::Subject;

/// Dataform's options whose strings are columns, or expressions over them.
const COLUMN_OPTIONS: [&str; 7] =
    ["uniqueKey", "uniqueKeys", "nonNull", "rowConditions", "clusterBy", "partitionBy", "updatePartitionFilter"];

/// Each such name in the source, with the column that it means.
pub(super) fn option_mentions(snapshot: &Snapshot, definition: &Definition) -> Vec<(TextRange, Subject)> {
    let script = definition.file.script();
    let written = written_options(script);
    let mut found = Vec::new();
    for variant in definition.views(snapshot) {
        for table in variant.tables() {
            let keys = table.action.unique_keys.iter().chain(&table.action.cluster_by);
            found.extend(keys.filter_map(|key| Some((key.range?, Subject::output_column(table, &key.name)))));
            for view in table.queries() {
                let typed =
                    view.altered_columns().map(|column| (view.query.sql.map.to_source(column.range), &column.name));
                let typed = typed.filter(|(source, _)| source.exact);
                found.extend(typed.map(|(source, name)| (source.range, Subject::output_column(table, name))));
            }
        }
        // The helper drops the keys of a table that is not incremental, but they are there for when it is.
        let calls = variant.rendering.helper_calls.iter().filter(|call| call.function == "getPublishConfig");
        let keys = calls.filter_map(|call| script.covering(call.arguments.get(3)?.range));
        let keys = keys.flat_map(|keys| columns_in_strings(script, keys)).collect_vec();
        for (range, name) in written.iter().chain(&keys) {
            found.extend(owner(variant, *range).map(|table| (*range, Subject::output_column(table, name))));
        }
    }
    found.into_iter().unique().collect()
}

fn written_options(script: &Script) -> Vec<(TextRange, Name)> {
    // Inside `columns`, another `columns` describes the fields of a struct.
    let is_description = |node: Node| property(node).is_some_and(|(_, key, _)| key == "columns");
    let is_nested = |node: Node| node.ancestors().any(|outer| outer.range() != node.range() && is_description(outer));
    let nodes = script.root().into_iter().flat_map(Node::descendants);
    let pairs = nodes.filter(|node| !(is_description(*node) && is_nested(*node))).filter_map(property);
    let columns = pairs.flat_map(|(_, key, value)| match key.as_str() {
        "columns" => script.value_of(value).children().filter_map(property).map(|(at, name, _)| (at, name)).collect(),
        key if COLUMN_OPTIONS.contains(&key) => columns_in_strings(script, value),
        _ => Vec::new(),
    });
    columns.collect()
}

/// The place and the name of a property's key, and its value.
fn property(pair: Node<'_>) -> Option<(TextRange, Name, Node<'_>)> {
    let key = pair.is("pair").then(|| pair.field("key"))??;
    let range = if key.is("string") { key.inner_range() } else { key.range() };
    Some((range, key.string_content().unwrap_or(key.text()).into(), pair.field("value")?))
}

/// The columns in a string of SQL, or in a list of them.
fn columns_in_strings(script: &Script, value: Node) -> Vec<(TextRange, Name)> {
    const SELECT: &str = "SELECT ";
    let parts = script.literals_in(script.value_of(value).range()).iter().flat_map(|literal| &literal.parts);
    let mut found = Vec::new();
    for part in parts.filter(|part| part.kind == PartKind::Text) {
        let tree = syntax::parse(&format!("{SELECT}{}", &script.source()[part.range]));
        let subqueries = tree.exprs.iter().filter(|expr| matches!(expr.kind, ExprKind::Subquery { .. }));
        let subqueries = subqueries.map(|expr| expr.range).collect_vec();
        for expr in tree.exprs.into_iter().filter(|expr| !subqueries.iter().any(|it| it.contains_range(expr.range))) {
            let ExprKind::Path(path) = expr.kind else { continue };
            let typed = path.into_iter().take(1).filter(|column| !column.is_unknown());
            found.extend(typed.map(|column| (column.range - TextSize::of(SELECT) + part.range.start(), column.name)));
        }
    }
    found
}

/// The table that an option is for: the one published in the same statement, else the file's main one.
fn owner(variant: VariantView, option: TextRange) -> Option<TableView> {
    if variant.rendering.actions.len() == 1 {
        return variant.tables().next();
    }
    let statement = variant.file.script().covering(option)?.ancestors().find(|node| node.is("expression_statement"));
    let is_in_statement = |table: &TableView| statement.is_some_and(|it| it.range().contains_range(table.action.range));
    variant.tables().find(is_in_statement).or_else(|| variant.main_table())
}
