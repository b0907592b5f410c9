//! Output columns whose names, or whose number, BigQuery refuses in a table or a view.

use cortex_model::table_limits::{MAX_COLUMNS, column_name_fault};
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::has_hole;

use crate::rules::Findings;

pub(super) fn check(findings: &mut Findings, view: QueryView) {
    if !view.is_published_query() || !view.tree.errors.is_empty() {
        return;
    }
    for (column, name) in view.query.named_columns().filter(|(_, name)| !has_hole(name)) {
        if let Some(message) = column_name_fault(name) {
            findings.report(view.column_source(column), message);
        }
    }
    if let Some((surplus, _)) = view.query.named_columns().nth(MAX_COLUMNS) {
        findings.report(view.column_source(surplus), format!("BigQuery allows {MAX_COLUMNS} columns in a table"));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::super::unnamed_column::RULE;
    use crate::fixture::{check, check_silent};

    #[test]
    fn reserved_prefixes_and_punctuation_are_refused() {
        check(
            &RULE,
            "SELECT 1 AS _partition_key,\n2 AS _Table_name,\n3 AS \\`net (EUR)\\`",
            expect![[r#"
            example.js: SELECT 1 AS _partition_key,
                                    ^^^^^^^^^^^^^^ error: BigQuery reserves column names that start with `_PARTITION`
            example.js: 2 AS _Table_name,
                             ^^^^^^^^^^^ error: BigQuery reserves column names that start with `_TABLE_`
            example.js: 3 AS \`net (EUR)\`
                             ^^^^^^^^^^^^^ error: a column's name may not hold '('
        "#]],
        );
    }

    #[test]
    fn inner_names_and_flexible_names_are_fine() {
        check_silent(&RULE, r"SELECT _partition_key AS _part, 2 AS \`größe in %\` FROM (SELECT 1 AS _partition_key)");
    }
}
