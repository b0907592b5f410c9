use std::cmp::Reverse;

use cortex_model::text::{Name, counted};
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::{Output, ProblemKind};
use cortex_sql::syntax::{Body, KeptColumns, Matching, SetLink, SetOperation};
use itertools::Itertools;

use crate::rules::{Check, Findings, Rule, Severity, quoted_few};

pub(super) static RULE: Rule = Rule {
    name: "union-mismatch",
    severity: Severity::Error,
    summary: "Branches of a `UNION`, `INTERSECT` or `EXCEPT` with different numbers of columns.",
    explanation: "
        The finding is on each branch that differs from most others. Under a plain `BY NAME`, each must have the
        names of the first. A branch with a `*` whose columns are not all known is exempt.
        The rows of an `INSERT` are held against its columns.",
    wrong: "
        SELECT kunnr AS partner_kunnr, land1 AS country_land1 FROM ${source('kna1')}
        UNION ALL
        SELECT lifnr AS partner_kunnr FROM ${source('lfa1')}",
    right: "
        SELECT kunnr AS partner_kunnr, land1 AS country_land1 FROM ${source('kna1')}
        UNION ALL
        SELECT lifnr AS partner_kunnr, land1 AS country_land1 FROM ${source('lfa1')}",
    checks: &[Check::Query(check), Check::Query(check_names), Check::Query(check_inserts)],
};

fn check_inserts(findings: &mut Findings, view: QueryView) {
    for problem in &view.query.problems {
        if let ProblemKind::ValueCount { columns, values } = problem.kind {
            findings.report(
                view.source(problem.range),
                format!("this gives {} where the `INSERT` needs {columns}", counted(values, "value")),
            );
        }
    }
}

fn check(findings: &mut Findings, view: QueryView) {
    for (id, query) in view.tree.all_queries() {
        let Body::SetOperation(SetOperation { by_name: false, branches, .. }) = &query.body else { continue };
        let branches = branches.iter().filter_map(|branch| {
            let select = *view.query.selects_in(branch).first().filter(|select| !view.tree.is_broken(**select))?;
            Some((select, view.query.body_output(id, branch))).filter(|(_, output)| output.complete)
        });
        let branches = branches.collect_vec();
        let counts = branches.iter().counts_by(|(_, output)| output.columns.len());
        let Some((_, usual)) = branches.iter().min_by_key(|(_, output)| Reverse(counts[&output.columns.len()])) else {
            continue;
        };
        for (select, output) in branches.iter().filter(|(_, output)| output.columns.len() != usual.columns.len()) {
            let (count, expected) = (counted(output.columns.len(), "column"), usual.columns.len());
            let difference = difference(view, output, usual).unwrap_or_default();
            let message = format!("this branch has {count} where another has {expected}{difference}");
            findings.report(view.source(view.tree[*select].keyword), message);
        }
    }
}

fn check_names(findings: &mut Findings, view: QueryView) {
    let is_strict = |link: &SetLink| {
        let by_default = (link.matching == Matching::ByName).then_some(KeptColumns::Strict);
        link.columns.is_empty() && link.kept.or(by_default) == Some(KeptColumns::Strict)
    };
    for (id, query) in view.tree.all_queries().filter(|_| view.tree.errors.is_empty()) {
        let Body::SetOperation(SetOperation { by_name: true, branches, links, .. }) = &query.body else { continue };
        let Some((first, later)) = branches.split_first().filter(|_| links.iter().all(is_strict)) else { continue };
        let first = view.query.body_output(id, first);
        for branch in later {
            let output = view.query.body_output(id, branch);
            let sides = [("lacks", surplus(view, first, output)), ("adds", surplus(view, output, first))];
            let sides = sides.into_iter().filter(|(_, names)| !names.is_empty() && first.complete && output.complete);
            let difference = sides.map(|(verb, names)| format!("{verb} {}", quoted_few(names))).join(" and ");
            if let Some(select) = view.query.selects_in(branch).first().filter(|_| !difference.is_empty()) {
                let message = format!("this branch {difference}, but `BY NAME` needs the names of the first");
                findings.report(view.source(view.tree[*select].keyword), message);
            }
        }
    }
}

/// The names that one branch has and the other lacks.
fn surplus<'a>(view: QueryView<'a>, one: &Output, other: &Output) -> Vec<&'a Name> {
    let names = one.columns.iter().map(|column| &view.query[*column].name);
    names.filter(|name| !name.is_empty() && !other.has(name)).collect()
}

/// Which columns are missing or extra, if their names tell.
fn difference(view: QueryView, odd: &Output, usual: &Output) -> Option<String> {
    let (verb, longer, shorter) =
        if odd.columns.len() < usual.columns.len() { ("lacks", usual, odd) } else { ("adds", odd, usual) };
    let surplus = surplus(view, longer, shorter);
    (surplus.len() == longer.columns.len() - shorter.columns.len())
        .then(|| format!("; it {verb} {}", quoted_few(surplus)))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_silent};

    #[test]
    fn names_the_missing_column() {
        check(
            &RULE,
            RULE.wrong,
            expect![[r#"
            example.js: SELECT lifnr AS partner_kunnr FROM ${ctx.ref(moduleConfig.sources.sapModule.datasetId, 'lfa1')}
                        ^^^^^^ error: this branch has 1 column where another has 2; it lacks `country_land1`
        "#]],
        );
    }

    #[test]
    fn a_plain_by_name_needs_the_same_names() {
        check(
            &RULE,
            "SELECT 1 AS a, 2 AS b UNION ALL BY NAME SELECT 2 AS b, 1 AS c",
            expect![[r#"
            example.js: SELECT 1 AS a, 2 AS b UNION ALL BY NAME SELECT 2 AS b, 1 AS c
                                                                ^^^^^^ error: this branch lacks `a` and adds `c`, but `BY NAME` needs the names of the first
        "#]],
        );
    }

    #[test]
    fn blames_the_odd_branch_even_if_it_is_the_first() {
        check(
            &RULE,
            "SELECT 1 AS a, 2 AS b UNION ALL (SELECT 1) UNION ALL SELECT 2",
            expect![[r#"
            example.js: SELECT 1 AS a, 2 AS b UNION ALL (SELECT 1) UNION ALL SELECT 2
                        ^^^^^^ error: this branch has 2 columns where another has 1
        "#]],
        );
    }

    #[test]
    fn unknown_stars_and_matching_by_name_are_exempt() {
        check_silent(
            &RULE,
            "
            (SELECT 1 AS a UNION ALL SELECT * FROM ${source('t001')})
            FULL UNION ALL BY NAME
            SELECT 1 AS a, 2 AS b",
        );
    }
}
