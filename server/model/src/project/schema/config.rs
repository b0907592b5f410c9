//! `config.yaml`, with the keys of release 7.1.

use super::Shape::{Any, Boolean, Depends, Forbidden, Integer, List, Map, Name, Text, Usually};
use super::module::{FOUNDATION_SETTINGS, PRODUCT_SETTINGS};
use super::{
    Choice, Key, NameKind, SAP_VERSION, Shape, choice, from_7_1, not_null, open_record, optional, record, required,
};
use crate::project::config::{is_external, is_sap_foundation};
use crate::syntax::yaml::Node;

pub(super) static CONFIG: Shape = record(&[&[
    not_null("buildEnvironment", &BUILD_ENVIRONMENT, "Where the build runs its own queries."),
    required("data", &DATA, "The datasets, and the modules to build into them."),
    optional("deployment", &DEPLOYMENT, "Where the built project is sent."),
    from_7_1("conversationalAnalytics", &Any, "Data agents that answer questions about the products."),
    from_7_1("gemini", &Any, "The Gemini app in which agents are registered."),
]]);

const BUILD_ENVIRONMENT: Shape = record(&[&[
    optional("buildProjectId", &Text, "The project in which the build's queries run."),
    optional("timeout", &Integer, "The time limit of the build."),
]]);

static DATA: Shape = record(&[&[
    required("bigQueryLocation", &Text, "The region or multi-region of every dataset, such as `EU`."),
    not_null("namespaces", &List(&NAMESPACE), "The folders in which modules are looked for."),
    not_null("datasets", &List(&DATASET), "BigQuery datasets, each under an id by which modules name it."),
    required("modules", &MODULES, "The module instances to build."),
    from_7_1("assertionsEnabled", &Boolean, "Whether data quality assertions are built."),
    from_7_1("defaultAssertionDataset", &Text, "The dataset for assertions. Default: `dataform_assertions`."),
    from_7_1("security", &Any, "Row and column security across modules."),
]]);

const NAMESPACE: Shape = record(&[&[
    required("name", &Name(NameKind::Namespace), "The first part of the path of each of its modules."),
    optional("path", &Text, "Its folder, from the config's. From release 7.1, Google's namespaces have none."),
]]);

const DATASET: Shape = record(&[&[
    required("id", &Text, "The name that `dataSourceId` and `dataTargetId` use. No module or catalog may share it."),
    required("projectId", &Text, "The Google Cloud project that holds it."),
    required("datasetId", &Text, "Its name in BigQuery."),
]]);

static MODULES: Shape = record(&[&[
    Key {
        aliases: &["foundation"],
        ..not_null("foundations", &List(&Depends(foundation)), "Modules that turn replicated tables into current ones.")
    },
    Key {
        aliases: &["product"],
        ..not_null("products", &List(&PRODUCT), "Modules that build tables from foundations and other products.")
    },
    not_null("catalogs", &List(&CATALOG), "Data that another system shares, such as SAP Business Data Cloud."),
]]);

const MODULE: &[Key] = &[
    required("moduleId", &Text, "The name of this instance, which bindings use. No dataset or catalog may share it."),
    required(
        "modulePath",
        &Name(NameKind::ModulePath),
        "The namespace and the folders down to the manifest, joined by dots.",
    ),
    not_null("enabled", &Boolean, "Whether it is built. Default: `true`."),
    not_null(
        "dependencyBindings",
        &Map(NameKind::Dependency, &Name(NameKind::Provider)),
        "For each dependency in the manifest, the module id or catalog schema that provides it.",
    ),
    optional(
        "tableSettings",
        &Name(NameKind::SettingsFile),
        "A file, from the config's folder, that overrides the module's default table settings.",
    ),
    optional("namespace", &Name(NameKind::Namespace), "Default: the first part of `modulePath`."),
    optional("moduleType", &Text, "Default: the manifest's `type`."),
];

const TARGET: Key =
    required("dataTargetId", &Name(NameKind::Dataset), "The id of the dataset that its tables are built in.");

static PRODUCT: Shape = record(&[
    MODULE,
    &[
        TARGET,
        optional("dataSourceId", &Text, "Not used by products, which read what their bindings name."),
        not_null("syncToKc", &Boolean, "Whether it is published to Knowledge Catalog. Default: `true`."),
        optional("moduleSettings", &Any, "Free-form settings for its builder."),
        from_7_1("inlineTableSettings", &PRODUCT_SETTINGS, "Table settings written here instead of in a file."),
        optional("external", &Forbidden("only a foundation can be external"), "For foundations only."),
    ],
]);

static FOUNDATION: [Key; 5] = [
    required("dataSourceId", &Name(NameKind::Dataset), "The id of the dataset that holds the replicated tables."),
    not_null("external", &Boolean, "Whether products read the source dataset directly, so that nothing is built."),
    optional("moduleSettings", &Depends(foundation_settings), "For SAP, the version and the client."),
    from_7_1("inlineTableSettings", &FOUNDATION_SETTINGS, "Table settings written here instead of in a file."),
    optional("syncToKc", &Forbidden("only products are published to Knowledge Catalog"), "For products only."),
];

fn foundation(entry: Node) -> &'static Shape {
    static BUILT: Shape = record(&[MODULE, &FOUNDATION, &[TARGET]]);
    static EXTERNAL: Shape = record(&[
        MODULE,
        &FOUNDATION,
        &[Key {
            shape: &Forbidden("an external foundation builds nothing"),
            ..optional(TARGET.name, &Any, TARGET.meaning)
        }],
    ]);
    static UNDECIDED: Shape = record(&[MODULE, &FOUNDATION, &[optional(TARGET.name, TARGET.shape, TARGET.meaning)]]);
    match entry.get("external") {
        Some(external) if external.boolean().is_none() => &UNDECIDED,
        _ if is_external(entry) => &EXTERNAL,
        _ => &BUILT,
    }
}

fn foundation_settings(settings: Node) -> &'static Shape {
    const SAP: Shape = record(&[&[
        required("sapVersion", &SAP_VERSION, "Decides which definitions, tables and settings are built."),
        required("mandt", &Text, "The SAP client, in quotes."),
    ]]);
    if settings.parent().is_some_and(is_sap_foundation) { &SAP } else { &Any }
}

const CATALOG: Shape = Depends(|catalog| {
    const KEYS: &[Key] = &[
        required("id", &Text, "The first part of a binding to one of its schemas."),
        optional(
            "type",
            &Usually(&[
                choice(DELTA_SHARE, "Delta Sharing, as SAP BDC uses."),
                Choice { is_from_7_1: true, ..choice("analytics_hub", "BigQuery sharing.") },
            ]),
            "How the data is shared.",
        ),
        not_null("enabled", &Boolean, "Whether modules may be bound to it. Default: `true`."),
        Key {
            aliases: &["binds_namespaces"],
            ..not_null("bindsNamespaces", &List(&Text), "The namespaces under which manifests name its schemas.")
        },
        optional("tableSettings", &Text, "A file of table settings, from the config's folder."),
    ];
    const CONNECTION: Key = Key {
        aliases: &["connection_settings"],
        ..required("connectionSettings", &DELTA_CONNECTION, "Where the shared data is found.")
    };
    const DELTA: Shape = record(&[KEYS, &[CONNECTION]]);
    const OTHER: Shape = open_record(&[KEYS, &[optional(CONNECTION.name, &Any, CONNECTION.meaning)]]);
    if catalog.text_of("type").is_none_or(|kind| kind == DELTA_SHARE) { &DELTA } else { &OTHER }
});

const DELTA_SHARE: &str = "lakehouse_delta_share";

const DELTA_CONNECTION: Shape = record(&[&[
    Key { aliases: &["catalog_id"], ..required("catalogId", &Text, "The catalog's name in Google Cloud.") },
    Key { aliases: &["project_id", "project"], ..required("projectId", &Text, "The project that holds the catalog.") },
    required("location", &Text, "The catalog's region."),
    not_null(
        "shares",
        &List(&open_record(&[&[optional("shareId", &Text, "The name of a share.")]])),
        "The shares to read.",
    ),
]]);

const DEPLOYMENT: Shape = record(&[&[not_null("targets", &List(&DEPLOYMENT_TARGET), "Each place to deploy to.")]]);

const DEPLOYMENT_TARGET: Shape = open_record(&[&[
    required(
        "type",
        &Usually(&[
            choice("dataform", "A Dataform workspace."),
            Choice { is_from_7_1: true, ..choice("git", "A Git repository.") },
            choice("generic", "A deployer of your own."),
        ]),
        "The kind of place.",
    ),
    not_null("enabled", &Boolean, "Whether it is deployed to. Default: `true`."),
    optional("targetSettings", &Depends(target_settings), "Which place it is."),
]]);

fn target_settings(settings: Node) -> &'static Shape {
    const DATAFORM: Shape = record(&[&[
        required("repositoryProjectId", &Text, "The project of the Dataform repository."),
        required("repositoryRegion", &Text, "The region of the Dataform repository."),
        required("repositoryName", &Text, "The name of the Dataform repository."),
        required("workspaceName", &Text, "The development workspace whose files are replaced."),
        optional("serviceAccount", &Text, "The account that Dataform runs as."),
    ]]);
    if settings.parent().and_then(|target| target.text_of("type")) == Some("dataform") { &DATAFORM } else { &Any }
}
