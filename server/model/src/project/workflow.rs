//! Dataform's `workflow_settings.yaml`, which the build copies into its output.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::layout::WORKFLOW_SETTINGS;
use crate::files::Files;
use crate::path::FilePath;
use crate::settings::{Environment, Settings};
use crate::text::Name;

/// As the framework ships the file, it has no defaults.
#[derive(Debug, Default)]
pub struct Workflow {
    /// The major, minor and patch number of Dataform's compiler.
    pub dataform_version: Option<(u32, u32, u32)>,
    pub default_project: Option<Name>,
    pub default_dataset: Option<Name>,
    pub has_default_bucket: bool,
    variables: BTreeMap<Name, String>,
}

impl Workflow {
    pub(super) fn read(root: &FilePath, files: &Files, settings: &Settings) -> Self {
        let mut bases = std::iter::once(root).chain(&settings.framework);
        let Some(file) = bases.find_map(|base| files.get(&base.join(WORKFLOW_SETTINGS))) else {
            return Self::default();
        };
        let values = file.yaml().root();
        let numbers = |version: &str| version.split('.').map_while(|number| number.parse::<u32>().ok()).collect_tuple();
        Self {
            dataform_version: values.text_of("dataformCoreVersion").and_then(numbers),
            default_project: values.text_of("defaultProject").map(Name::from),
            default_dataset: values.text_of("defaultDataset").map(Name::from),
            has_default_bucket: values.at(&["defaultIcebergConfig", "bucketName"]).is_some(),
            variables: values.entries_of("vars").map(|it| (it.name().into(), it.value.scalar().to_owned())).collect(),
        }
    }

    /// The settings' environments. Each has this file's variables too, unless it sets them itself.
    pub(super) fn environments(&self, settings: &Settings) -> Vec<Arc<Environment>> {
        let with_defaults = |own: &Arc<Environment>| {
            let variables = self.variables.clone().into_iter().chain(own.variables.clone()).collect();
            Arc::new(Environment { position: own.position, variables })
        };
        settings.environments().iter().map(with_defaults).collect()
    }
}
