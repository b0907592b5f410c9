//! Manifests, table settings and annotations.

use super::Shape::{Any, Boolean, Depends, Integer, List, Map, Name, OneOf, Text, Usually};
use super::{Choice, Key, NameKind, Record, SAP_VERSION, Shape, choice, not_null, optional, record, required};
use crate::project::manifest::{BDC_BUILDER, SAP_BUILDER};
use crate::project::table_settings::{SECTIONS, is_table_at_root};
use crate::syntax::yaml::{Kind, Node};

pub(super) static MANIFEST: Shape = record(&[&[
    optional("displayName", &Text, "The module's name for people."),
    optional("description", &Text, "What the module is for."),
    optional("documentation", &Text, "Where to read more about it."),
    required("category", &CATEGORY, "The layer that it belongs to."),
    optional("type", &Text, "The name of the module's folder."),
    optional("builder", &BUILDER, "What turns its files into Dataform actions."),
    not_null(
        "dependencies",
        &Map(NameKind::Dependency, &DEPENDENCY),
        "The modules that it reads. Each key becomes a member of `moduleConfig.sources`.",
    ),
    optional("labels", &Any, "Labels for Knowledge Catalog."),
]]);

const CATEGORY: Shape = OneOf(&[
    Choice {
        outdated: Some("product"),
        ..choice("source_aligned_product", "Reads foundations only, and keeps their grain.")
    },
    choice("consumption_product", "May read other products."),
    choice("foundation", "Turns replicated tables into current ones."),
]);

const BUILDER: Shape = Usually(&[
    choice(SAP_BUILDER, "Builds the definitions for the SAP version of the bound foundation."),
    choice(BDC_BUILDER, "Builds the definitions on data shared from SAP Business Data Cloud."),
]);

const DEPENDENCY: Shape = record(&[&[
    required("modulePath", &Name(NameKind::ModulePath), "The module that the config must bind here."),
    not_null("supportedVersions", &List(&SAP_VERSION), "The SAP versions that this module can be built for."),
    optional(
        "tables",
        &Depends(tables),
        "The tables that it reads. A foundation builds only those that some product lists.",
    ),
]]);

/// With `supportedVersions` they are listed by version, and otherwise in one list.
fn tables(tables: Node) -> &'static Shape {
    const NAMES: Shape = List(&Name(NameKind::FoundationTable));
    const BY_VERSION: Shape = record(&[&[
        optional("common", &NAMES, "Tables read in every supported version."),
        optional("ecc", &NAMES, "Tables read only in ECC."),
        optional("s4", &NAMES, "Tables read only in S/4."),
    ]]);
    let has_versions = tables.parent().is_some_and(|dependency| dependency.get("supportedVersions").is_some());
    if has_versions || tables.kind() == Kind::Map { &BY_VERSION } else { &NAMES }
}

pub(super) static PRODUCT_SETTINGS: Shape = Depends(|root| {
    const TABLES: Shape = Map(NameKind::ProductTable, &PRODUCT_TABLE);
    const BY_VERSION: Shape = record(&[&[
        not_null("common", &TABLES, "Tables by file name, for every version."),
        not_null("ecc", &TABLES, "Tables by file name, for ECC. An entry here replaces the common one whole."),
        not_null("s4", &TABLES, "Tables by file name, for S/4. An entry here replaces the common one whole."),
    ]]);
    let has_sections = SECTIONS.iter().any(|section| root.get(section).is_some());
    if !has_sections && root.entries().any(is_table_at_root) { &TABLES } else { &BY_VERSION }
});

/// Any other key of a table is handed to its definition in `tableConfig`.
const PRODUCT_TABLE: Shape = Shape::Record(Record {
    groups: &[
        &[
            not_null("materializationType", &MATERIALIZATION, "How the table is stored. Default: `incremental`."),
            not_null("enabled", &Boolean, "Whether the table is built. Default: `true`."),
        ],
        TABLE,
    ],
    is_open: true,
    takes_snake_case: true,
});

const MATERIALIZATION: Shape = OneOf(&[
    choice("incremental", "Each run merges new and changed rows into the table."),
    choice("table", "Each run builds the whole table again."),
    choice("view", "Nothing is stored."),
]);

const TABLE: &[Key] = &[
    not_null("dataformTags", &List(&Text), "Tags by which a Dataform run can select the table."),
    not_null("bigQueryLabels", &List(&LABEL), "Labels on the table in BigQuery."),
    optional("partitionDetails", &PARTITION, "How the table is partitioned."),
    optional("clusterDetails", &CLUSTER, "How the table is clustered."),
    optional("security", &Any, "Row and column security for the table."),
    optional("assertions", &Any, "Data quality checks on the table."),
];

const LABEL: Shape =
    settings(&[&[required("key", &Text, "The label's name."), required("value", &Text, "The label's value.")]]);

const PARTITION: Shape = settings(&[&[
    required("column", &Name(NameKind::LayoutColumn), "The output column that decides a row's partition."),
    required("partitionType", &PARTITION_TYPE, "Whether partitions are periods or ranges of numbers."),
    optional("timeGrain", &TIME_GRAIN, "The period of one partition."),
    optional("rangeStart", &Integer, "The first number of the first partition."),
    optional("rangeEnd", &Integer, "The number after the last partition."),
    optional("rangeInterval", &Integer, "How many numbers one partition holds."),
]]);

const PARTITION_TYPE: Shape = OneOf(&[
    Choice { outdated: Some("date"), ..choice("DATE", "By day, month or year, as `timeGrain` says.") },
    choice("integer", "By ranges of numbers; needs `rangeStart`, `rangeEnd` and `rangeInterval`."),
    choice("time", "For foundation tables. Before release 7.1, a product with it is not partitioned."),
]);

const TIME_GRAIN: Shape = Usually(&[
    choice("day", "In a product, this needs a TIMESTAMP or DATETIME column."),
    choice("month", "In a product, this needs a DATE column."),
    choice("year", "In a product, this needs a DATE column."),
]);

const CLUSTER: Shape = settings(&[&[required(
    "columns",
    &List(&Name(NameKind::LayoutColumn)),
    "Up to four output columns, the one most filtered on first.",
)]]);

pub(super) static FOUNDATION_SETTINGS: Shape = record(&[&[
    not_null("common", &List(&FOUNDATION_TABLE), "Tables that every version has."),
    not_null("ecc", &List(&FOUNDATION_TABLE), "Tables that only ECC has."),
    not_null("s4", &List(&FOUNDATION_TABLE), "Tables that only S/4 has."),
]]);

const FOUNDATION_TABLE: Shape = settings(&[&[
    required("source", &FOUNDATION_SOURCE, "The replicated table."),
    required("target", &FOUNDATION_TARGET, "The table that is built; `{}` for the defaults."),
    not_null("deployAlways", &Boolean, "Whether it is built even if no product lists it. Default: `false`."),
    optional("assertions", &Any, "Data quality checks on the table."),
]]);

const FOUNDATION_SOURCE: Shape = settings(&[&[
    required(
        "tableName",
        &Name(NameKind::FoundationTable),
        "Its name in the source dataset, as manifests must list it.",
    ),
    optional("sapTableName", &Text, "Its name in SAP's dictionary, where that differs."),
    not_null("isCdc", &Boolean, "Whether its rows are changes to merge, not a snapshot. Default: `true`."),
]]);

const FOUNDATION_TARGET: Shape =
    settings(&[&[optional("tableName", &Text, "Default: the source's name in lower case.")], TABLE]);

pub(super) static ANNOTATION: Shape = record(&[&[
    optional("description", &Text, "The table's description in BigQuery."),
    optional("fields", &List(&FIELD), "The columns, in the order of the output."),
]]);

const FIELD: Shape = record(&[&[
    required("name", &Name(NameKind::AnnotatedColumn), "The name of an output column."),
    optional("description", &Text, "The column's description in BigQuery. That of a key column ends in `, PK`."),
]]);

const fn settings(groups: &'static [&'static [Key]]) -> Shape {
    Shape::Record(Record { groups, is_open: false, takes_snake_case: true })
}
