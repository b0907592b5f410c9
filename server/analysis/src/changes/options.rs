//! Compares how a table is stored and described.

use cortex_model::render::Named;
use cortex_model::render::options::SqlOption;
use cortex_model::syntax::script::{BlockKind, Node};
use cortex_model::workspace::TableView;
use cortex_sql::syntax::{self, TokenKind};
use itertools::Itertools;

use super::effects::Effect;
use super::tables::Pair;
use super::{ChangeKind, Difference, Impact, code, is_incremental};

pub(super) fn compare(pair: Pair, effect: &mut Effect) -> Vec<Difference> {
    let (old, new) = (pair.old.action, pair.new.action);
    let mut differences = Vec::new();
    if old.kind != new.kind {
        let is_known = old.kind.is_dataset() && new.kind.is_dataset();
        let message = format!("it was {}, and becomes {}", old.kind.description(), new.kind.description());
        let impact = if is_known || !is_incremental(pair.new) { Impact::Safe } else { Impact::Refresh };
        differences.push(Difference::new(ChangeKind::Materialization, impact, message));
        effect.has_other_rows |= !is_known;
    }
    if is_incremental(pair.old) && is_incremental(pair.new) {
        let keys = |table: TableView| spelled(&table.action.unique_keys).into_iter().sorted().dedup().collect_vec();
        let conditions = |table: TableView| {
            let action = table.action;
            let predicates = spelled(action.update_partition_filter.iter().chain(&action.incremental_predicates));
            (predicates, action.overwrites_partitions, incremental_where(table))
        };
        if keys(pair.old) != keys(pair.new) {
            let change = from_to("unique key", &old.unique_keys, &new.unique_keys);
            let message = format!("{change}; stored rows were merged by the old one");
            differences.push(Difference::new(ChangeKind::Key, Impact::Refresh, message));
            effect.has_other_rows = true;
        }
        if conditions(pair.old) != conditions(pair.new) {
            let message = "the conditions of its merge change; stored rows were merged under the old ones";
            differences.push(Difference::new(ChangeKind::Key, Impact::Refresh, message));
            effect.has_other_rows = true;
        }
    }
    if pair.old.is_stored() && pair.new.is_stored() {
        for (kind, what, before, after) in [
            (ChangeKind::Partition, "partition", old.partition_by.as_slice(), new.partition_by.as_slice()),
            (ChangeKind::Clustering, "clustering", &old.cluster_by[..], &new.cluster_by[..]),
        ] {
            if spelled(before) != spelled(after) {
                let (impact, consequence) = consequence_of_new_layout(pair);
                let message = format!("{}; {consequence}", from_to(what, before, after));
                differences.push(Difference::new(kind, impact, message));
            }
        }
    }
    differences.extend(compare_descriptions(pair));
    differences
}

fn consequence_of_new_layout(pair: Pair) -> (Impact, &'static str) {
    let options = pair.new.action.option_queries.iter();
    let mut layout = options.filter(|it| matches!(it.option, SqlOption::PartitionBy | SqlOption::ClusterBy));
    if layout.any(|option| !pair.new.resolve_option(option).problems.is_empty()) {
        (Impact::Breaking, "the table lacks a column for that, so it cannot be built again")
    } else if pair.keeps_rows() {
        (Impact::Refresh, "the table keeps the old one until it is dropped and loaded again")
    } else {
        (Impact::Breaking, "BigQuery refuses to replace the table, so drop it first")
    }
}

/// Those in its annotation. A column that comes or goes takes its description along.
fn compare_descriptions(pair: Pair) -> Option<Difference> {
    let (old, new) =
        pair.old.annotation().zip(pair.new.annotation()).filter(|(old, new)| old.file.hash() != new.file.hash())?;
    let is_reworded = old.description() != new.description()
        || new.fields().any(|field| old.field(field.name()).is_some_and(|before| before.label() != field.label()));
    let is_main = pair.new.main_table().is_some_and(|main| main.name() == pair.new.name());
    (is_reworded && is_main).then(|| Difference::new(ChangeKind::Description, Impact::Safe, "a description changes"))
}

/// As it is typed, since it is not rendered.
fn incremental_where(table: TableView) -> Vec<String> {
    if !table.action.has_incremental_where {
        return Vec::new();
    }
    let script = table.file.script();
    let blocks = script.sqlx.iter().filter_map(|sqlx| sqlx.block(BlockKind::IncrementalWhere));
    let calls = script.root().into_iter().flat_map(Node::descendants).filter(|node| node.calls(&["where"]));
    let arguments = calls.flat_map(Node::arguments).map(|argument| argument.text().split_whitespace().join(" "));
    let values = table.action.options_text.lines().filter(|line| line.starts_with(".where(")).map(str::to_owned);
    blocks.map(|block| spelling(&script.source()[block.body])).chain(arguments).chain(values).collect()
}

fn spelled<'a>(options: impl IntoIterator<Item = &'a Named>) -> Vec<String> {
    options.into_iter().map(|option| spelling(&option.name)).collect()
}

/// Of a piece of SQL in which neither layout nor the case of a name matters.
fn spelling(sql: &str) -> String {
    let tokens = syntax::tokens(sql).into_iter().filter(|token| token.kind != TokenKind::Comment);
    let mut folded = tokens.map(|token| match token.kind {
        TokenKind::String => sql[token.range].to_owned(),
        _ => sql[token.range].trim_matches('`').to_uppercase(),
    });
    folded.join(" ")
}

fn from_to(what: &str, before: &[Named], after: &[Named]) -> String {
    let listed = |names: &[Named]| match names {
        [] => "none".to_owned(),
        _ => code(&names.iter().map(|named| &named.name).join(", ")),
    };
    format!("its {what} changes from {} to {}", listed(before), listed(after))
}
