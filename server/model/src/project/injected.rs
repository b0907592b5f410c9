//! The three values that the build injects into a definition: `moduleContext`, `tableConfig` and `config`.

use serde_json::{Map, Value, json};

use super::annotation::Annotation;
use super::manifest::BDC_BUILDER;
use super::partition::Partition;
use super::{Build, DatasetId, Instance, Project};
use crate::files::Files;

impl Build {
    pub fn module_context(&self) -> Value {
        json!({ "moduleId": self.instance.id })
    }

    /// Whether the table settings give this partition expression or cluster column.
    pub fn gives_layout(&self, sql: &str) -> bool {
        let setting = |key: &str| self.setting_values()?.get(key);
        let clusters = setting("clusterDetails").and_then(|details| details["columns"].as_array());
        setting("partitionDetails").and_then(partition_by).is_some_and(|partition| partition == sql)
            || clusters.is_some_and(|columns| columns.iter().any(|column| column == sql))
    }

    /// This reads the annotation, so it changes with that file as well as with the project.
    pub fn table_config(&self, files: &Files) -> Value {
        let annotation = self.read_annotation(files);
        let mut config = self.table_config_without_columns(annotation);
        if let Some(columns) = annotation.and_then(Annotation::descriptions) {
            config["columns"] = json!(columns);
        }
        config
    }

    pub(crate) fn read_annotation<'a>(&self, files: &'a Files) -> Option<Annotation<'a>> {
        Some(Annotation::new(files.get(self.annotation.as_ref()?)?))
    }

    pub(crate) fn table_config_without_columns(&self, annotation: Option<Annotation>) -> Value {
        let mut config = Map::from_iter([("tableName".to_owned(), self.stem().into())]);
        let mut bigquery = Map::new();
        let automatic = self.instance.automatic_labels().into_iter();
        let mut labels: Map<_, _> = automatic.map(|(key, value)| (key.to_owned(), Value::from(value))).collect();
        if let Some(settings) = &self.settings {
            for (key, value) in &settings.values {
                match key.as_str() {
                    "enabled" => {}
                    "materializationType" if !matches!(value.as_str(), Some("table" | "view")) => {
                        config.insert(key.clone(), "incremental".into());
                    }
                    // An entry's own keys are copied last, so they win.
                    "dataformTags" if settings.values.contains_key("tags") => {}
                    "dataformTags" => config.extend(filled_list(value).map(|tags| ("tags".to_owned(), tags))),
                    "bigQueryLabels" => labels.extend(value.as_array().into_iter().flatten().filter_map(label)),
                    "partitionDetails" => {
                        bigquery.extend(partition_by(value).map(|by| ("partitionBy".to_owned(), by.into())))
                    }
                    "clusterDetails" => {
                        bigquery.extend(filled_list(&value["columns"]).map(|by| ("clusterBy".to_owned(), by)))
                    }
                    _ => drop(config.insert(key.clone(), value.clone())),
                }
            }
        }
        bigquery.extend((!labels.is_empty()).then(|| ("labels".to_owned(), labels.into())));
        config.extend((!bigquery.is_empty()).then(|| ("bigquery".to_owned(), bigquery.into())));
        config.extend(annotation.and_then(Annotation::description).map(|text| ("description".to_owned(), text.into())));
        config.into()
    }
}

impl Instance {
    /// The labels that the build gives each of its tables.
    pub fn automatic_labels(&self) -> Vec<(&'static str, String)> {
        let Some(module) = self.module.as_ref().filter(|module| !module.manifest.is_built_by(BDC_BUILDER)) else {
            return Vec::new();
        };
        let category = module.manifest.category.iter().map(|category| ("module_category", category.to_string()));
        let names = [
            ("module_type", module.folder.file_name().to_owned()),
            ("namespaced_module_type", module.path.replace('.', "_")),
            ("module_id", self.id.to_lowercase().replace('.', "_")),
        ];
        category.chain(names).collect()
    }
}

impl Project {
    /// The global `config`, which is the same for every definition.
    pub fn injected_config(&self) -> Value {
        let (mut foundation, mut product) = (Map::new(), Map::new());
        for instance in self.instances().iter().filter(|instance| !instance.is_external()) {
            let section = if instance.is_foundation { &mut foundation } else { &mut product };
            section.insert(instance.id.to_string(), module_config(instance));
        }
        json!({ "foundation": foundation, "product": product })
    }
}

fn module_config(instance: &Instance) -> Value {
    let mut config = json!({ "targetProjectId": instance.target.project, "targetDatasetId": instance.target.name });
    if instance.is_foundation {
        let raw = instance.raw.clone().unwrap_or_else(|| DatasetId::made_up("raw"));
        config["sourceProjectId"] = json!(raw.project);
        config["sourceDatasetId"] = json!(raw.name);
    } else {
        let physical = |dataset: &DatasetId| json!({ "projectId": dataset.project, "datasetId": dataset.name });
        config["sources"] =
            instance.sources.iter().map(|(key, source)| (key.as_str(), physical(&source.dataset))).collect();
    }
    config
}

/// An item that is not text is reported in the settings, and must not show again in the definition.
fn filled_list(value: &Value) -> Option<Value> {
    let texts: Vec<_> = value.as_array()?.iter().filter(|item| item.is_string()).cloned().collect();
    (!texts.is_empty()).then(|| texts.into())
}

fn label(label: &Value) -> Option<(String, Value)> {
    Some((label["key"].as_str()?.to_owned(), label["value"].as_str()?.into()))
}

/// `None` where the build drops the partitioning.
fn partition_by(details: &Value) -> Option<String> {
    Some(Partition::read(details).ok()?.expression(details["column"].as_str()?))
}
