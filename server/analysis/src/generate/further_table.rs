//! `new table`: one more table from SAP in an existing module, or a table's variant for the other SAP version.

use cortex_model::project::layout::DEFINITIONS;
use cortex_model::project::{SapVersion, USUAL_SAP_KEY};
use cortex_model::workspace::Snapshot;

use super::foundation::Foundation;
use super::module::{depend_on, sap_provider};
use super::{Generated, NewProduct, sap_product};
use crate::edits::{Draft, Refusal, manifest};

#[derive(Clone, Debug)]
pub struct FurtherTable {
    /// What to select, and the module that gets it.
    pub product: NewProduct,
    /// By default, each of the module's versions that has all that it reads.
    pub version: Option<SapVersion>,
}

impl FurtherTable {
    pub fn generate(&self, snapshot: &Snapshot) -> Result<Generated, Refusal> {
        let NewProduct { module_path, table, .. } = &self.product;
        let instance = sap_product(snapshot.project(), module_path)?;
        let provider = sap_provider(snapshot, Some(instance), table);
        let mut draft = Draft::new(snapshot);
        let key = provider.map_or(Ok(USUAL_SAP_KEY.into()), |provider| depend_on(&mut draft, module_path, provider))?;
        let foundation = Foundation::new(snapshot, &key, provider.map(|provider| &provider.target));
        let versions = self.version.map_or_else(|| instance.versions.clone(), |version| vec![version]);
        let mut table = self.product.new_table(&foundation, table, &versions)?;
        let dependency = instance.module.as_ref().and_then(|module| module.manifest.dependency(&key));
        let supported = dependency.map_or(&instance.versions, |dependency| &dependency.supported_versions);
        if let Some(version) = self.version.filter(|version| !supported.contains(version)) {
            add_version(&mut draft, module_path, &key, version).ok_or_else(|| {
                Refusal(format!(
                    "`{module_path}` is not built for {version}. Add that to its `supportedVersions` first."
                ))
            })?;
            table.query.notes.push(format!("The module now supports {version}, for which it has only this table."));
        }
        table.add_to(draft, module_path)
    }
}

/// The definitions so far were written for the other version, so they move to its folder.
fn add_version(draft: &mut Draft, module_path: &str, key: &str, version: SapVersion) -> Option<()> {
    draft.step(|snapshot| {
        let module = snapshot.project().module(module_path)?;
        let mut change = manifest::add_version(snapshot.files(), module, key, version)?;
        let first = *module.manifest.dependency(key)?.supported_versions.first()?;
        for (path, _) in module.definitions.iter().filter(|(_, only_in)| only_in.is_none()) {
            let moved = module.folder.join(&format!("{DEFINITIONS}/{}/{}", first.as_str(), path.file_name()));
            change.renamed.push((path.clone(), Some(moved).filter(|moved| !snapshot.files().contains(moved))?));
        }
        Some(change)
    })
}
