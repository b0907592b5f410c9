//! What there is to choose from, for an editor's pickers.

use cortex_model::project::{GOOGLE_NAMESPACES, USUAL_SAP_KEY};
use cortex_model::sap::Kind;
use cortex_model::text::Name;
use cortex_model::workspace::Snapshot;
use cortex_sql::types::Type;
use itertools::Itertools;
use serde::Serialize;

use super::foundation::Foundation;
use crate::edits::audit;

#[derive(Debug, Serialize)]
pub struct Choices {
    /// The user's own first.
    namespaces: Vec<Name>,
    /// The products that can take a new table.
    modules: Vec<Name>,
    /// The products that can be cloned, Google's first.
    products: Vec<Name>,
    /// The raw tables.
    tables: Vec<TableChoice>,
    fields: Vec<Field>,
}

#[derive(Debug, Serialize)]
struct TableChoice {
    name: Name,
    label: Name,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    name: Name,
    label: Name,
    is_key: bool,
    is_date: bool,
}

impl Choices {
    pub(super) fn table_names(self) -> impl Iterator<Item = Name> {
        self.tables.into_iter().map(|table| table.name)
    }
}

/// The fields are those of `table`, a raw one or a product's.
pub fn catalog(snapshot: &Snapshot, table: Option<&str>) -> Choices {
    let project = snapshot.project();
    let namespaces = project.namespaces.iter().map(|namespace| namespace.name.clone());
    let modules = project.modules().filter(|module| super::sap_product(project, &module.path).is_ok());
    let products = project.modules().filter(|module| super::product_module(project, &module.path).is_ok());
    let providers = project.instances().iter().filter(|instance| instance.is_foundation && instance.is_sap);
    let mut datasets = providers.map(|provider| Some(&provider.target)).collect_vec();
    datasets.resize(datasets.len().max(1), None);
    let names =
        datasets.into_iter().flat_map(|dataset| Foundation::new(snapshot, USUAL_SAP_KEY, dataset).table_names());
    let labelled =
        |name: Name| TableChoice { label: snapshot.sap_table(&name, None).label.clone().unwrap_or_default(), name };
    Choices {
        namespaces: namespaces.sorted_by_key(|name| GOOGLE_NAMESPACES.contains(&name.as_str())).collect(),
        modules: modules.sorted_by_key(|module| module.is_googles()).map(|module| module.path.clone()).collect(),
        products: products.sorted_by_key(|module| !module.is_googles()).map(|module| module.path.clone()).collect(),
        tables: names.sorted().dedup().map(labelled).collect(),
        fields: table
            .map(|table| product_fields(snapshot, table).unwrap_or_else(|| raw_fields(snapshot, table)))
            .unwrap_or_default(),
    }
}

fn raw_fields(snapshot: &Snapshot, table: &str) -> Vec<Field> {
    let table = snapshot.sap_table(&table.into(), None);
    let fields = table.fields().filter(|field| field.kind != Kind::Technical).map(|field| Field {
        name: field.name.clone(),
        label: field.label.clone().unwrap_or_default(),
        is_key: field.is_key,
        is_date: field.kind.is_date(),
    });
    fields.sorted_by_key(|field| !field.is_key).collect()
}

fn product_fields(snapshot: &Snapshot, table: &str) -> Option<Vec<Field>> {
    let publication = snapshot.publications_named(table).first()?;
    let definition = snapshot.definition(&publication.path)?;
    let variant = definition.variants.get(publication.variant)?;
    let keys = &variant.rendering.actions.get(publication.action)?.unique_keys;
    let columns = variant.tables.get(publication.action)?.summary.columns();
    let fields = columns.filter(|column| audit::description(&column.name).is_none()).map(|column| Field {
        name: column.name.clone(),
        label: column.field.as_ref().and_then(|field| field.known()?.label.clone()).unwrap_or_default(),
        is_key: keys.iter().any(|key| key.name == column.name),
        is_date: column.value_type.as_ref().is_some_and(|known| known.of == Type::Date),
    });
    Some(fields.collect())
}
