//! Modules: the folders that hold a `manifest.yaml`.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::layout::{ANNOTATIONS, DEFAULT_TABLE_SETTINGS, DEFINITIONS, MANIFEST};
use super::manifest::Manifest;
use super::namespace::{self, GOOGLE_NAMESPACES, Namespace};
use super::{SapVersion, Stems};
use crate::files::{File, Files};
use crate::path::FilePath;
use crate::text::Name;

#[derive(Debug)]
pub struct Module {
    /// Such as `acme.sap.products.sales`. For a module outside every namespace, a guess from its folders.
    pub path: Name,
    pub folder: FilePath,
    pub manifest: Manifest,
    /// Whether it lies outside every namespace.
    pub is_lone: bool,
    /// The `.js` and `.sqlx` files where the build looks for them, each with the version of its folder.
    pub definitions: Vec<(FilePath, Option<SapVersion>)>,
    stems: OnceLock<Stems>,
}

impl Module {
    pub fn namespace(&self) -> &str {
        namespace::namespace_of(&self.path)
    }

    pub fn is_googles(&self) -> bool {
        GOOGLE_NAMESPACES.contains(&self.namespace())
    }

    pub fn is_foundation(&self) -> bool {
        match self.manifest.category.as_deref() {
            Some(category) if category == "foundation" || category.ends_with("product") => category == "foundation",
            _ => self.path.contains(".foundations."),
        }
    }

    pub fn is_source_aligned(&self) -> bool {
        self.manifest.category.as_deref() == Some("source_aligned_product")
    }

    pub fn is_for_consumption(&self) -> bool {
        self.manifest.category.as_deref() == Some("consumption_product")
    }

    /// A project lasts only while the same files exist, so this is worked out once.
    pub fn stems(&self, files: &Files) -> &Stems {
        self.stems.get_or_init(|| Stems::new(self, files))
    }

    pub fn default_settings_path(&self) -> FilePath {
        self.folder.join(DEFAULT_TABLE_SETTINGS)
    }

    /// Where the annotation of a table would lie: in a version's folder, or shared.
    pub fn annotation_path(&self, table: &str, version: Option<SapVersion>) -> FilePath {
        let (version, slash) = version.map_or(("", ""), |version| (version.as_str(), "/"));
        self.folder.join(&[ANNOTATIONS, "/", version, slash, table, ".yaml"].concat())
    }

    /// The annotation that the build takes: the version's own, else the shared one.
    pub fn find_annotation(&self, files: &Files, table: &str, version: Option<SapVersion>) -> Option<FilePath> {
        let folders = version.map(Some).into_iter().chain([None]);
        folders.map(|folder| self.annotation_path(table, folder)).find(|path| files.contains(path))
    }

    /// The definitions that are built for a version. One in its folder replaces a shared one of the same name.
    pub fn definitions_for(
        &self,
        version: Option<SapVersion>,
    ) -> impl Iterator<Item = &(FilePath, Option<SapVersion>)> {
        let mut by_name = BTreeMap::new();
        for folder in [None, version] {
            let in_folder = self.definitions.iter().filter(|(_, only_in)| *only_in == folder);
            by_name.extend(in_folder.map(|definition| (definition.0.file_name(), definition)));
        }
        by_name.into_values()
    }

    fn read(path: String, folder: FilePath, manifest: &File, is_lone: bool, files: &Files) -> Self {
        let definitions_folder = folder.join(DEFINITIONS);
        let scripts = files.below(&definitions_folder).filter(|file| matches!(file.path.extension(), "js" | "sqlx"));
        let definitions =
            scripts.filter_map(|file| Some((file.path.clone(), version_folder(&file.path, &definitions_folder)?)));
        Self {
            path: path.into(),
            manifest: Manifest::read(manifest),
            is_lone,
            definitions: definitions.collect(),
            stems: OnceLock::new(),
            folder,
        }
    }
}

/// For a file directly in `folder` or in one of its version folders, that version. The build sees no other.
pub fn version_folder(file: &FilePath, folder: &FilePath) -> Option<Option<SapVersion>> {
    match file.relative_to(folder)?.rsplit_once('/') {
        Some((subfolder, _)) => SapVersion::parse(subfolder).map(Some),
        None => Some(None),
    }
}

/// Every module by its folder.
pub(super) fn discover(files: &Files, namespaces: &[Namespace]) -> BTreeMap<FilePath, Arc<Module>> {
    let names: BTreeMap<&FilePath, &Name> =
        namespaces.iter().filter_map(|namespace| Some((namespace.folder.as_ref()?, &namespace.name))).collect();
    let module_at = |manifest: &File| {
        let folder = manifest.path.parent()?;
        let home = folder.ancestors().skip(1).find_map(|above| names.get_key_value(&above));
        let path = match home {
            Some((home, name)) => format!("{name}/{}", folder.relative_to(home)?),
            None if names.contains_key(&folder) || !looks_like_module(&folder, manifest, files) => return None,
            None => folder
                .relative_to(&namespace::implied_folder(&folder).as_ref().unwrap_or(&folder).parent()?)?
                .to_owned(),
        };
        let module = Module::read(path.replace('/', "."), folder.clone(), manifest, home.is_none(), files);
        Some((folder, Arc::new(module)))
    };
    files.iter().filter(|file| file.path.file_name() == MANIFEST).filter_map(|file| module_at(file)).collect()
}

/// Outside a namespace, `manifest.yaml` is too common a name to go by.
fn looks_like_module(folder: &FilePath, manifest: &File, files: &Files) -> bool {
    [DEFINITIONS, ANNOTATIONS].iter().any(|name| files.below(&folder.join(name)).next().is_some())
        || files.contains(&folder.join(DEFAULT_TABLE_SETTINGS))
        || ["category", "builder"].iter().all(|key| manifest.yaml().root().get(key).is_some())
}
