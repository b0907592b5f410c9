//! `new from-v6`: definitions from the Jinja SQL files of Cortex 6.

mod files;
mod template;
#[cfg(test)]
mod tests;
mod translate;
mod variables;
mod view;
mod write;

use std::collections::BTreeMap;

use cortex_model::path::FilePath;
use cortex_model::project::{Instance, SapVersion, USUAL_SAP_KEY};
use cortex_model::text::Name;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use self::files::Flavour;
pub use self::template::Reader;
use self::template::Template;
use self::translate::{Successor, Surroundings};
use self::variables::Values;
use super::foundation::Foundation;
use super::module::{NewModule, depend_on, free_folder, sap_provider};
use super::table::own_settings_notes;
use super::{Generated, sap_product};
use crate::edits::{Draft, Refusal};

const MOST_FILES: usize = 1000;

#[derive(Clone)]
pub struct V6Import {
    pub module_path: String,
    /// Paths and texts.
    pub files: Vec<(FilePath, String)>,
    /// For what they include.
    pub reader: Reader,
    /// By default, each of the module's.
    pub version: Option<SapVersion>,
    /// By default that of the foundation.
    pub client: Option<String>,
    pub currencies: Vec<String>,
    pub languages: Vec<String>,
}

impl V6Import {
    pub fn generate(&self, snapshot: &Snapshot) -> Result<Generated, Refusal> {
        if self.files.len() > MOST_FILES {
            return Err(Refusal(format!("That is more than the limit of {MOST_FILES} files for one import.")));
        }
        let existing = snapshot.project().module(&self.module_path);
        let existing = existing.map(|module| sap_product(snapshot.project(), &module.path)).transpose()?;
        let new_folder = existing.is_none().then(|| free_folder(snapshot, &self.module_path)).transpose()?;
        let provider = sap_provider(snapshot, existing.map(AsRef::as_ref), "");
        let (values, versions) = (self.values(snapshot, provider)?, self.versions(existing.map(AsRef::as_ref))?);

        let (mut draft, mut notes) = (Draft::new(snapshot), Vec::new());
        let key = match existing.and(provider) {
            Some(provider) => depend_on(&mut draft, &self.module_path, provider)?,
            None => USUAL_SAP_KEY.into(),
        };
        let foundation = Foundation::new(snapshot, &key, provider.map(|provider| &provider.target));
        let mut surroundings =
            Surroundings { snapshot, module_path: &self.module_path, foundation, imported: BTreeMap::new() };
        let files = self.files.iter().unique_by(|(path, _)| path);
        let templates = files.map(|(path, text)| Template::new(snapshot, path, text, &self.reader)).collect_vec();
        let mut flavours = files::flavours(&templates, &versions, &values, &mut notes);
        files::keep_buildable(&mut flavours, &mut surroundings, &mut notes);
        if flavours.is_empty() {
            return Err(Refusal(format!("Nothing can be imported.\n{}", notes.iter().unique().join("\n"))));
        }

        let module_path = match &new_folder {
            Some(folder) => {
                let versions = &flavours.iter().map(|flavour| flavour.version).sorted().dedup().collect_vec();
                let description = "Views from Cortex Framework version 6.";
                NewModule { folder, description, versions, provider, tables: Vec::new() }.add_to(&mut draft, &mut notes)
            }
            None => self.module_path.as_str().into(),
        };
        let keys = depend_on_products(&mut draft, &module_path, &flavours, &surroundings)?;
        let translate = |flavour: &Flavour| surroundings.translate(&flavour.view, flavour.version, &keys);
        let translated = flavours.iter().map(|flavour| (flavour, translate(flavour))).collect_vec();
        let definition = write::add_views(&mut draft, &module_path, &key, &translated, &values)?;
        notes.extend(write::notes(&translated, &values));
        notes.extend(own_settings_notes(snapshot, &module_path));
        Ok(Generated { change: draft.finish(), definition, notes: notes.into_iter().unique().collect() })
    }

    fn versions(&self, existing: Option<&Instance>) -> Result<Vec<SapVersion>, Refusal> {
        let possible = existing.map_or(SapVersion::ALL.into(), |instance| instance.versions.clone());
        match self.version {
            None => Ok(possible.into_iter().sorted().collect()),
            Some(version) if possible.contains(&version) => Ok(vec![version]),
            Some(version) => Err(Refusal(format!("`{}` is not built for {version}.", self.module_path))),
        }
    }

    /// The values go into SQL and JavaScript, so each must be a plain code.
    fn values(&self, snapshot: &Snapshot, provider: Option<&Instance>) -> Result<Values, Refusal> {
        let is_code = |code: &str| !code.is_empty() && code.chars().all(char::is_alphanumeric);
        let lists =
            [("--mandt", self.client.as_slice()), ("--currencies", &self.currencies), ("--languages", &self.languages)];
        for (option, codes) in lists {
            if let Some(code) = codes.iter().find(|code| !is_code(code)) {
                return Err(Refusal(format!("`{code}` is no code. Give {option} only letters and digits.")));
            }
        }
        let mut entries = snapshot.project().config().into_iter().flat_map(|config| config.modules());
        let entry = provider.and_then(|provider| entries.find(|entry| entry.id() == Some(&provider.id)));
        let configured = entry.and_then(|entry| Some(entry.node.at(&["moduleSettings", "mandt"])?.scalar()));
        let or_usual = |given: &[String], usual: &str| if given.is_empty() { vec![usual.into()] } else { given.into() };
        Ok(Values {
            client: self.client.clone().or(configured.filter(|code| is_code(code)).map(str::to_owned)),
            currencies: or_usual(&self.currencies, "USD"),
            languages: or_usual(&self.languages, "E"),
        })
    }
}

/// The dependency's key for each product that the views read, by its id.
fn depend_on_products(
    draft: &mut Draft,
    module_path: &str,
    flavours: &[Flavour],
    surroundings: &Surroundings,
) -> Result<BTreeMap<Name, Name>, Refusal> {
    let paths = flavours.iter().flat_map(|flavour| flavour.view.paths.iter().map(|path| (path, flavour.version)));
    let providers = paths.filter_map(|(path, version)| match surroundings.successor(path, version) {
        Successor::Product(provider) => Some(provider),
        _ => None,
    });
    let providers = providers.unique_by(|provider| &provider.id);
    providers.map(|provider| Ok((provider.id.clone(), depend_on(draft, module_path, provider)?))).collect()
}
