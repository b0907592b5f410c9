//! Where a workspace starts, and which of its files the analysis needs.
//!
//! A host calls [`find_root`], reads the [`entry_files`], and then reads what [`Territory`] names.

use itertools::Itertools;

use super::config::Config;
use super::namespace;
use crate::files::Files;
use crate::path::FilePath;
use crate::settings::{self, Settings};

pub const CONFIG: &str = "config/config.yaml";
pub const CONFIG_EXAMPLE: &str = "config/config.yaml.example";
pub const BASELINE: &str = "cortex-lsp.baseline.json";
pub const DATA_MODULES: &str = "src/data_modules";
pub const SHARED_INCLUDES: &str = "src/dataform_includes";
pub const WORKFLOW_SETTINGS: &str = "src/workflow_settings.yaml";
pub const MANIFEST: &str = "manifest.yaml";
pub const DEFAULT_TABLE_SETTINGS: &str = "table_settings.default.yaml";
pub const DEFINITIONS: &str = "definitions";
pub const ANNOTATIONS: &str = "annotations";
pub const INCLUDES: &str = "includes";
pub const TESTS: &str = "tests";
/// Those of the files from which a test can take its rows.
pub const SHEET_EXTENSIONS: [&str; 3] = ["csv", "tsv", "xlsx"];

/// The root of the workspace that holds `path`, a file or a folder, or `None` outside Cortex projects.
///
/// `exists` answers for files and folders. `read` is asked only for entry files: many projects have a
/// `config/config.yaml`, so its content decides.
pub fn find_root(
    path: &FilePath,
    exists: impl Fn(&FilePath) -> bool,
    read: impl Fn(&FilePath) -> Option<String>,
) -> Option<FilePath> {
    let holds = |folder: &FilePath, name: &str| exists(&folder.join(name));
    let module = path.ancestors().find(|folder| {
        holds(folder, MANIFEST)
            && [DEFINITIONS, ANNOTATIONS, DEFAULT_TABLE_SETTINGS].iter().any(|name| holds(folder, name))
    });
    for folder in path.ancestors() {
        let mut files = Files::default();
        for (entry, text) in entry_files(&folder).into_iter().filter_map(|entry| Some((entry.clone(), read(&entry)?))) {
            files.set(entry, text.as_str().into());
        }
        if files.contains(&folder.join(settings::FILE_NAME))
            || holds(&folder, DATA_MODULES)
            || Config::find(&folder, &files).is_some()
        {
            let inputs =
                Territory::new(&folder, &files, &Settings::load(&folder, &files), holds(&folder, DATA_MODULES));
            if module.as_ref().is_none_or(|module| inputs.covers(module) || folder.is_within(module)) {
                return Some(folder);
            }
        }
    }
    module.map(|module| root_of_lone_module(module, &exists))
}

/// A module that lies as it would in a namespace is opened with its neighbours and their includes.
fn root_of_lone_module(module: FilePath, exists: impl Fn(&FilePath) -> bool) -> FilePath {
    let namespace = namespace::implied_folder(&module).filter(|folder| {
        exists(&folder.join(INCLUDES))
            || ["sap", "sap_bdc", "sfdc"].iter().any(|system| module.is_within(&folder.join(system)))
    });
    namespace.or_else(|| module.parent().filter(|parent| parent.file_name() == "products")).unwrap_or(module)
}

/// The files that say where everything else lies. Any of them may be absent.
pub fn entry_files(root: &FilePath) -> [FilePath; 3] {
    [settings::FILE_NAME, CONFIG, CONFIG_EXAMPLE].map(|name| root.join(name))
}

/// What to read and watch. It changes only when an entry file does.
#[derive(Clone, Debug)]
pub struct Territory {
    /// Folders to walk and single files, none inside another. They may be absent, or outside the root.
    pub places: Vec<FilePath>,
    /// The folders and files that the config or the settings name. Apart from these, nothing outside the root is read.
    pub named: Vec<FilePath>,
    settings: Settings,
    table_settings: Vec<FilePath>,
    baseline: FilePath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadAs {
    Text,
    Bytes,
}

impl Territory {
    /// `files` holds the entry files. `has_data_modules` is whether [`DATA_MODULES`] exists below `root`.
    pub fn new(root: &FilePath, files: &Files, settings: &Settings, has_data_modules: bool) -> Self {
        let config = Config::find(root, files);
        let table_settings =
            config.iter().flat_map(|config| config.modules()).filter_map(|entry| entry.table_settings());
        let table_settings = table_settings.sorted().collect_vec();
        let baseline = root.join(BASELINE);
        let mut places = entry_files(root).to_vec();
        places.push(baseline.clone());
        for base in std::iter::once(root).chain(&settings.framework) {
            places.extend([DATA_MODULES, SHARED_INCLUDES, WORKFLOW_SETTINGS].map(|place| base.join(place)));
        }
        let mut named = table_settings.clone();
        match config {
            Some(config) => named.extend(config.namespaces().filter_map(|namespace| config.folder_of(namespace))),
            None if !has_data_modules => places.push(root.clone()),
            None => {}
        }
        places.extend(named.iter().chain(settings.dictionary_places()).cloned());
        named.extend(settings.dictionary_places().filter(|_| settings.names_dictionary).cloned());
        named.extend(settings.framework.clone());
        places.sort_by(|left, right| left.as_str().split('/').cmp(right.as_str().split('/')));
        places.dedup_by(|inner, outer| inner.is_within(outer));
        Self { places, named, settings: settings.clone(), table_settings, baseline }
    }

    /// Whether both name the same files, given that they come from the same settings.
    pub fn has_places_of(&self, other: &Self) -> bool {
        self.places == other.places && self.named == other.named
    }

    /// Whether `path`, a file or a folder, lies in one of the places and in no folder that is skipped.
    pub fn covers(&self, path: &FilePath) -> bool {
        let mut below = self.places.iter().filter_map(|place| path.relative_to(place));
        below.any(|relative| !relative.split('/').any(is_skipped))
    }

    /// How to read a file, or `None` if the analysis has no use for it.
    pub fn read_as(&self, path: &FilePath) -> Option<ReadAs> {
        if !self.covers(path) {
            return None;
        }
        // A baseline may be larger than any source file.
        if self.settings.is_dictionary(path) || *path == self.baseline || self.is_test_sheet(path) {
            return Some(ReadAs::Bytes);
        }
        let is_source = matches!(path.extension(), "js" | "sqlx" | "yaml" | "yml" | "json");
        let is_named = matches!(path.file_name(), "config.yaml.example" | "builder.py") || is_stray_definition(path);
        (is_source || is_named || self.table_settings.binary_search(path).is_ok()).then_some(ReadAs::Text)
    }

    fn is_test_sheet(&self, path: &FilePath) -> bool {
        let mut below = self.places.iter().filter_map(|place| path.relative_to(place));
        SHEET_EXTENSIONS.iter().any(|extension| path.extension().eq_ignore_ascii_case(extension))
            && below.any(|relative| relative.split('/').any(|folder| folder == TESTS))
    }
}

/// Whether a file among the definitions holds SQL or JavaScript under an extension that the build does not read.
pub fn is_stray_definition(path: &FilePath) -> bool {
    let is_alike = |extension: &&str| path.extension().eq_ignore_ascii_case(extension);
    ["sql", "sqlx", "js", "cjs", "mjs"].iter().any(is_alike)
        && !matches!(path.extension(), "js" | "sqlx")
        && path.as_str().rsplit('/').skip(1).take(2).any(|folder| folder == DEFINITIONS)
}

/// Whether a file or folder of this name is left out of a walk.
pub fn is_skipped(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "node_modules" | "__pycache__" | "dist")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn root_of(path: &str, disk: &[(&str, &str)]) -> Option<String> {
        let exists = |path: &FilePath| disk.iter().any(|(file, _)| FilePath::new(file).is_within(path));
        let read =
            |path: &FilePath| disk.iter().find(|(file, _)| *file == path.as_str()).map(|(_, text)| text.to_string());
        find_root(&FilePath::new(path), exists, read).map(|root| root.to_string())
    }

    const CORTEX_CONFIG: &str = "data:\n  namespaces:\n    - {name: acme, path: ../acme}\n";

    #[test]
    fn a_workspace_is_found_in_a_subfolder() {
        let by_modules = [("/repo/apps/cortex/src/data_modules/acme/x/manifest.yaml", "")];
        assert_eq!(root_of("/repo/apps/cortex/README.md", &by_modules).unwrap(), "/repo/apps/cortex");
        let by_config = [
            ("/ws/config/config.yaml.example", CORTEX_CONFIG),
            ("/ws/acme/x/manifest.yaml", ""),
            ("/ws/acme/x/definitions/a.js", ""),
        ];
        assert_eq!(root_of("/ws/acme/x/definitions/a.js", &by_config).unwrap(), "/ws");
    }

    #[test]
    fn other_projects_are_not_workspaces() {
        let disk = [("/app/config/config.yaml", "port: 80\ndata: /var/lib"), ("/app/manifest.yaml", "kind: Pod")];
        assert_eq!(root_of("/app/index.js", &disk), None);
    }

    #[test]
    fn a_module_outside_every_namespace_stands_alone() {
        let disk = [
            ("/ws/config/config.yaml", CORTEX_CONFIG),
            ("/ws/try/manifest.yaml", ""),
            ("/ws/try/definitions/a.js", ""),
        ];
        assert_eq!(root_of("/ws/try/definitions/a.js", &disk).unwrap(), "/ws/try");
    }

    #[test]
    fn a_workspace_inside_a_module_is_its_own() {
        let disk = [("/m/manifest.yaml", ""), ("/m/definitions/a.js", ""), ("/m/ws/config/config.yaml", CORTEX_CONFIG)];
        assert_eq!(root_of("/m/ws/config/config.yaml", &disk).unwrap(), "/m/ws");
    }

    #[test]
    fn a_lone_namespace_is_one_workspace() {
        let disk = [("/x/acme/sap/products/a/manifest.yaml", ""), ("/x/acme/sap/products/a/definitions/a.js", "")];
        assert_eq!(root_of("/x/acme/sap/products/a", &disk).unwrap(), "/x/acme");
    }

    #[test]
    fn inputs_follow_the_config_out_of_the_root() {
        let (root, mut files) = (FilePath::new("/ws"), Files::default());
        files.set(root.join(CONFIG), "data:\n  namespaces: [{name: acme, path: /else/acme}]".into());
        let inputs = Territory::new(&root, &files, &Settings::load(&root, &files), false);
        let read_as = |path: &str| inputs.read_as(&root.join(path));
        assert_eq!(read_as("/else/acme/includes/a.js"), Some(ReadAs::Text));
        assert_eq!(read_as("config/sap_dictionary/dd03l.json"), Some(ReadAs::Bytes));
        assert_eq!(read_as("/else/acme/x/definitions/s4/a.sql"), Some(ReadAs::Text));
        assert_eq!(read_as("/else/acme/x/notes/a.sql"), None);
        assert_eq!(read_as("dist/definitions/a.js"), None);
        assert_eq!(read_as("src/data_modules/acme/.trash/a.js"), None);
    }
}
