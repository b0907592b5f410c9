//! The SQL inside options. The SQL rules judge it, in the query that Dataform makes of it, and report under our name.

use cortex_model::render::options::{OptionQuery, SqlOption};
use cortex_model::text::TextRange;
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::keywords::is_plain_identifier;
use cortex_sql::resolve::ProblemKind;
use cortex_sql::syntax::{self, ExprKind};

use crate::rules::report::Edits;
use crate::rules::{Check, Findings, sql};

pub(super) fn check(findings: &mut Findings, table: TableView) {
    if !table.is_published() || !table.action.has_known_options || !table.has_sound_script() {
        return;
    }
    for option in table.action.option_queries.iter().filter(|option| is_judged_here(table, option)) {
        let query = table.resolve_option(option);
        let view = table.option_view(&query);
        match filter_fault(view, option) {
            Some((range, message)) => drop(findings.report(view.source(range), message)),
            None => run_sql_rules(findings, view),
        }
    }
}

/// A plain column in the layout is `unknown-layout-column`'s, and so is what the table settings give.
fn is_judged_here(table: TableView, option: &OptionQuery) -> bool {
    let text = option.text();
    match option.option {
        _ if option.is_by_ingestion_time() => false,
        SqlOption::PartitionBy | SqlOption::ClusterBy => !is_plain_identifier(text) && !table.build.gives_layout(text),
        // Without keys there is no merge. To overwrite partitions, it reads only the stored side.
        SqlOption::UpdatePartitionFilter | SqlOption::IncrementalPredicate => {
            !table.action.unique_keys.is_empty() && !table.action.overwrites_partitions
        }
        SqlOption::UniqueKey | SqlOption::NonNull | SqlOption::RowCondition => true,
    }
}

/// Dataform writes the alias of the stored table before the filter, and so qualifies its first word alone.
fn filter_fault(view: QueryView, option: &OptionQuery) -> Option<(TextRange, String)> {
    if option.option != SqlOption::UpdatePartitionFilter {
        return None;
    }
    const SELECT: &str = "SELECT ";
    let alone = syntax::parse(&format!("{SELECT}{}", option.text().trim_start()));
    let is_first_column =
        |expr: &syntax::Expr| matches!(expr.kind, ExprKind::Path(_)) && usize::from(expr.range.start()) == SELECT.len();
    if alone.errors.is_empty() && !alone.exprs.iter().any(is_first_column) {
        let message =
            "`updatePartitionFilter` must start with a column, as Dataform writes an alias and a dot before it";
        return Some((option.range, message.to_owned()));
    }
    let problem = view.query.problems.first().filter(|it| matches!(it.kind, ProblemKind::AmbiguousColumn { .. }))?;
    let message = format!(
        "`{}` is ambiguous in the merge, as Dataform qualifies only the filter's first word; name a column once, as with `BETWEEN`",
        problem.name
    );
    Some((problem.range, message))
}

fn run_sql_rules(findings: &mut Findings, view: QueryView) {
    let first = findings.reports.len();
    for check in sql::RULES.iter().flat_map(|rule| rule.checks) {
        if let Check::Query(check) = check {
            check(findings, view);
        }
    }
    // A fix that is computed later would look for this query among the action's own.
    for report in &mut findings.reports[first..] {
        report.fix.take_if(|fix| !matches!(*fix.edits, Edits::Ready(_)));
    }
}
