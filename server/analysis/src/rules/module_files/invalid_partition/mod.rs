mod columns;
mod definition;

use cortex_model::files::File;
use cortex_model::project::YamlRole;
use cortex_model::project::partition::{Dropped, Partition, RANGE_KEYS};
use cortex_model::project::schema::{Expected, NameKind, Shape};
use cortex_model::project::table_settings::{cluster_columns, partition_column, setting};
use cortex_model::syntax::yaml::Node;
use cortex_model::table_limits::{MAX_CLUSTER_COLUMNS, partition_range_fault};
use cortex_model::text::TextRange;
use cortex_model::workspace::{Snapshot, TableView};

use self::columns::{DATE, INTEGER, MOMENTS, Need, TIMES, Unsuited, judge_cluster};
use super::{common, layout};
use crate::rules::{Check, Findings, Rule, Severity, quoted};

pub(super) static RULE: Rule = Rule {
    name: "invalid-partition",
    severity: Severity::Error,
    summary: "A partition or a clustering that BigQuery refuses, or that the build drops.",
    explanation: "
        With `partitionType: DATE`, the grain `day` becomes `DATE(column)`, which needs a TIMESTAMP or DATETIME; `month`
        and `year` become `DATE_TRUNC`, which needs a DATE. `integer` needs an INT64, and at most 10,000 ranges. The
        build drops the partition for any other grain, for `time`, and for `integer` without its three range keys. `time`
        and `hour` are reported only for release 7.0. A foundation's partition column must be a date or a time.

        A table has at most four cluster columns, and none is a FLOAT64, BYTES, TIME, INTERVAL, JSON, array or struct. A
        `partitionBy` in the definition must have one of the forms that BigQuery lists. The query of a partitioned or
        clustered table may not end in `ORDER BY`, which the fix removes. With `requirePartitionFilter`, a merge needs an
        `updatePartitionFilter`.

        It is a warning where the type of a number or a text is only assumed, and in the settings of Google's namespaces.",
    wrong: "
        SELECT CURRENT_DATE() AS load_date
        //- table_settings.default.yaml
        common:
          example:
            partitionDetails: {column: load_date, partitionType: DATE, timeGrain: day}",
    right: "
        SELECT CURRENT_DATE() AS load_date
        //- table_settings.default.yaml
        common:
          example:
            partitionDetails: {column: load_date, partitionType: DATE, timeGrain: month}",
    checks: &[Check::File(check_partitions), Check::File(check_clusters), Check::File(check_column_types), Check::Table(definition::check)],
};

fn check_partitions(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    layout::for_each_entry(snapshot, file, |entry, table| {
        let merged = table.build.settings.as_ref().and_then(|settings| settings.values.get("partitionDetails"));
        let Some((details, merged)) = setting(entry, "partitionDetails").zip(merged) else { return };
        let is_overridden = details
            .entries()
            .any(|entry| merged.get(entry.name()).is_some_and(|value| *value != entry.value.to_json()));
        let expected = common::role(snapshot, file).and_then(|role| Expected::of(role, details));
        if is_overridden || expected.is_some_and(has_typo) {
            return;
        }
        if let Some(unsuited) = fault(table, merged) {
            report(findings, snapshot, file, details.short_range(), unsuited);
        }
    });
}

/// What Google ships has been built, perhaps by a release that writes its layout differently.
fn report(findings: &mut Findings, snapshot: &Snapshot, file: &File, range: TextRange, mut unsuited: Unsuited) {
    if snapshot.project().is_in_google_namespace(&file.path) {
        unsuited.severity = Severity::Warning;
    }
    unsuited.report(findings, range);
}

/// A misspelt key or grain has its own finding.
fn has_typo(details: Expected) -> bool {
    let mut values = details.node.entries().filter_map(|entry| details.value(entry));
    RANGE_KEYS.iter().chain(&["timeGrain"]).any(|key| details.misspells(key))
        || values.any(|value| {
            matches!(value.shape, Shape::Usually(_)) && value.shape.mistyped_choice(value.node.scalar()).is_some()
        })
}

fn fault(table: TableView, details: &serde_json::Value) -> Option<Unsuited> {
    let cause = match Partition::read(details) {
        Ok(partition) => return unsuited_column(table, details, &partition),
        Err(Dropped::Invalid) => return None,
        Err(Dropped::Time | Dropped::Hour) if !table.snapshot.project().is_on_7_0() => return None,
        Err(Dropped::Time) => "a product's `partitionType` must be `DATE` or `integer`".to_owned(),
        Err(Dropped::Hour | Dropped::OtherGrain) => "`timeGrain` must be `day`, `month` or `year`".to_owned(),
        Err(Dropped::Bounds(absent)) => format!("it lacks {}", quoted(absent)),
    };
    Some(Unsuited { message: format!("the build drops this partition: {cause}"), severity: Severity::Error })
}

fn unsuited_column(table: TableView, details: &serde_json::Value, partition: &Partition) -> Option<Unsuited> {
    table.action.partition_by.as_ref()?;
    let (suitable, words) = match *partition {
        Partition::Day => (MOMENTS, "the grain `day` needs a TIMESTAMP or DATETIME"),
        Partition::Month | Partition::Year => (DATE, "the grains `month` and `year` need a DATE"),
        Partition::Range { start, end, interval } => {
            if let Some(message) = partition_range_fault(start, end, interval) {
                return Some(Unsuited { message, severity: Severity::Error });
            }
            // The build casts the column, but BigQuery takes no cast that changes its type.
            (INTEGER, "`integer` needs an INT64")
        }
    };
    let column = table.table.summary.column(&details["column"].as_str()?.into())?;
    Need { suitable, words }.judge(&column.name, column.value_type.as_ref())
}

fn check_column_types(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    layout::for_each_entry(snapshot, file, |entry, table| {
        let is_applied = |node: &Node| table.action.cluster_by.iter().any(|named| named.name == node.scalar());
        for node in cluster_columns(entry).filter(is_applied) {
            let found = table.table.summary.column(&node.scalar().into()).and_then(|column| column.value_type.as_ref());
            if let Some(unsuited) = judge_cluster(node.scalar(), found) {
                report(findings, snapshot, file, node.range(), unsuited);
            }
        }
    });
    // The foundation's build goes by the column's type, whatever `partitionType` says.
    let by_time = Need { suitable: TIMES, words: "a foundation partitions only by a date or a time" };
    layout::for_each_raw_entry(snapshot, file, |target, raw| {
        let type_of = |node: Node| raw.field(&node.scalar().to_lowercase())?.value_type();
        let partition =
            partition_column(target).map(|node| (node, by_time.judge(node.scalar(), type_of(node).as_ref())));
        let clusters = cluster_columns(target).map(|node| (node, judge_cluster(node.scalar(), type_of(node).as_ref())));
        for (node, unsuited) in partition.into_iter().chain(clusters).filter_map(|(node, judged)| Some((node, judged?)))
        {
            report(findings, snapshot, file, node.range(), unsuited);
        }
    });
}

fn too_many_clusters() -> String {
    format!("BigQuery clusters by at most {MAX_CLUSTER_COLUMNS} columns")
}

fn check_clusters(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    if common::role(snapshot, file) == Some(YamlRole::Annotation) {
        return;
    }
    common::walk_schema(snapshot, file, |Expected { node, shape, .. }| {
        if let (Shape::List(Shape::Name(NameKind::LayoutColumn)), Some(surplus)) =
            (shape, node.items().nth(MAX_CLUSTER_COLUMNS))
        {
            findings.report(surplus.range(), too_many_clusters());
        }
    });
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_fix, check_silent};

    fn partitioned(details: &str) -> String {
        format!(
            "SELECT CURRENT_DATE() AS day, CURRENT_TIMESTAMP() AS at_time, 1 AS one, other.f() AS hidden\n\
             //- table_settings.default.yaml\ncommon:\n  example:\n    partitionDetails: {{{details}}}"
        )
    }

    #[test]
    fn names_why_a_partition_fails_or_is_dropped() {
        let messages = [
            "column: day, partitionType: DATE, timeGrain: DAY",
            "column: at_time, partitionType: DATE, timeGrain: month",
            "column: day, partitionType: DATE",
            "column: day, partitionType: time, timeGrain: day",
            "column: one, partitionType: integer, rangeStart: 0",
            "column: day, partitionType: integer, rangeStart: 0, rangeEnd: 9, rangeInterval: 1",
        ]
        .map(|details| Fixture::new(&partitioned(details)).findings(&RULE).remove(0).message + "\n");
        expect![[r#"
            the grain `day` needs a TIMESTAMP or DATETIME, but `day` is DATE
            the grains `month` and `year` need a DATE, but `at_time` is TIMESTAMP
            the build drops this partition: `timeGrain` must be `day`, `month` or `year`
            the build drops this partition: a product's `partitionType` must be `DATE` or `integer`
            the build drops this partition: it lacks `rangeEnd` and `rangeInterval`
            `integer` needs an INT64, but `day` is DATE
        "#]]
        .assert_eq(&messages.concat());
    }

    #[test]
    fn suitable_and_unknown_types_pass() {
        check_silent(&RULE, &partitioned("column: at_time, partitionType: date, timeGrain: day"));
        check_silent(&RULE, &partitioned("column: hidden, partitionType: DATE, timeGrain: year"));
        check_silent(&RULE, &partitioned("column: day, partitionType: DATE, timeGrian: year"));
        check_silent(&RULE, &partitioned("column: day, partitionType: DATE, timeGrain: yaer"));
    }

    #[test]
    fn reports_the_fifth_cluster_column() {
        check(
            &RULE,
            "//- table_settings.default.yaml\ns4:\n  a:\n    clusterDetails: {columns: [a, b, c, d, e]}",
            expect![[r#"
                table_settings.default.yaml: clusterDetails: {columns: [a, b, c, d, e]}
                                                                                    ^ error: BigQuery clusters by at most 4 columns
            "#]],
        );
    }

    fn messages(fixture: &str) -> String {
        let findings = Fixture::new(fixture).findings(&RULE);
        findings.iter().map(|finding| format!("{}: {}\n", finding.severity.name(), finding.message)).collect()
    }

    const COLUMNS: &str =
        "SELECT CURRENT_DATE() AS day, CURRENT_TIMESTAMP() AS moment, 1 AS id, 0.5 AS rate, 'a' AS code";

    fn written(options: &str) -> String {
        format!("//- definitions/a.sqlx\nconfig {{ type: 'incremental', schema: 'products', {options} }}\n{COLUMNS}")
    }

    #[test]
    fn the_settings_need_suitable_types_and_ranges() {
        let settings = |entry: &str| format!("\n//- table_settings.default.yaml\ncommon:\n  example: {{{entry}}}");
        let ranges = |column: &str, end: u32| {
            settings(&format!(
                "partitionDetails: {{column: {column}, partitionType: integer, rangeStart: 0, rangeEnd: {end}, rangeInterval: 1}}"
            ))
        };
        let raw = "SELECT bkpf.gjahr AS year_gjahr FROM ${source('bkpf')} AS bkpf";
        let foundation = "//- /src/data_modules/cortex/sap/foundations/sap/table_settings.default.yaml\ncommon:\n  \
            - {source: {tableName: bkpf}, target: {partitionDetails: {column: gjahr, partitionType: time}}}";
        let shown = [
            COLUMNS.to_owned() + &ranges("code", 9),
            raw.to_owned() + &ranges("year_gjahr", 9),
            COLUMNS.to_owned() + &ranges("id", 20_000),
            COLUMNS.to_owned() + &ranges("id", 0),
            COLUMNS.to_owned() + &ranges("id", 10_000),
            COLUMNS.to_owned() + &settings("clusterDetails: {columns: [code, rate, day]}"),
            foundation.to_owned(),
            foundation.replace("gjahr", "budat"),
        ];
        expect![[r#"
            error: `integer` needs an INT64, but `code` is STRING
            warning: `integer` needs an INT64, but `year_gjahr` is STRING
            error: this makes 20000 ranges, and BigQuery allows 10000
            error: a partition's range must end above its start, in steps of at least 1
            error: BigQuery cannot cluster by `rate`, which is FLOAT64
            hint: a foundation partitions only by a date or a time, but `gjahr` is STRING
        "#]]
        .assert_eq(&shown.map(|fixture| messages(&fixture)).concat());
    }

    #[test]
    fn a_written_layout_needs_a_known_form_and_suitable_types() {
        let shown = [
            "partitionBy: 'moment'",
            "partitionBy: 'DATE(day)'",
            "partitionBy: 'DATE_TRUNC(day, DAY)'",
            "partitionBy: 'EXTRACT(YEAR FROM day)'",
            "partitionBy: '_PARTITIONDATE'",
            "partitionBy: 'RANGE_BUCKET(CAST(code AS INT64), GENERATE_ARRAY(0, 9))'",
            "clusterBy: ['rate', 'UPPER(code)', 'id', 'day', 'moment']",
            "uniqueKey: ['id'], bigquery: { partitionBy: 'day', requirePartitionFilter: true }",
        ];
        expect![[r#"
            error: a column alone must be a DATE, but `moment` is TIMESTAMP
            error: `DATE(column)` needs a TIMESTAMP or DATETIME, but `day` is DATE
            error: truncating to an hour or a day needs a TIMESTAMP or DATETIME, but `day` is DATE
            error: BigQuery partitions only by a DATE column, `DATE(column)`, `DATE_TRUNC` and its kin with `HOUR`, `DAY`, `MONTH` or `YEAR`, or `RANGE_BUCKET(column, GENERATE_ARRAY(…))`
            error: a table that is made from a query cannot be partitioned by the time of ingestion
            error: `RANGE_BUCKET` needs an INT64, but `code` is STRING
            error: BigQuery cannot cluster by `rate`, which is FLOAT64
            error: BigQuery clusters only by columns, not by expressions or fields
            error: BigQuery clusters by at most 4 columns
            error: `requirePartitionFilter` holds for the merge too, so every run after the first fails; add an `updatePartitionFilter`
        "#]].assert_eq(&shown.map(|options| messages(&written(options))).concat());
        for partition in [
            "day",
            "date(moment)",
            "DATE_TRUNC(day, YEAR)",
            "TIMESTAMP_TRUNC(moment, HOUR)",
            "RANGE_BUCKET(id, GENERATE_ARRAY(0, 100, 10))",
            "DATE(nope)",
        ] {
            check_silent(&RULE, &written(&format!("partitionBy: '{partition}', clusterBy: ['code', 'id']")));
        }
    }

    #[test]
    fn only_a_final_order_rules_a_layout_out() {
        let table = written("partitionBy: 'day'");
        check_fix(
            &RULE,
            &format!("{table}\nORDER BY id DESC, code"),
            expect![[r#"
            definitions/a.sqlx
            -ORDER BY id DESC, code
        "#]],
        );
        assert!(messages(&format!("{} ORDER BY id", written("clusterBy: ['id']"))).contains("cannot cluster"));
        check_silent(&RULE, &format!("{table} ORDER BY id LIMIT 1"));
        check_silent(&RULE, &format!("{table} FROM (SELECT 1 AS a ORDER BY a)"));
        check_silent(&RULE, &format!("{} ORDER BY id", written("tags: []")));
    }
}
