//! Everything besides its own text that a definition can read.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::{Xxh3DefaultBuilder, xxh3_64};

use super::Target;
use crate::files::File;
use crate::path::FilePath;
use crate::syntax::script::{Export, Script, Trees};
use crate::text::{Name, TextRange, range, words};

/// The member of `dataform` that has the variables.
const VARIABLES_OWNER: &str = "projectConfig";

/// The standard helpers, for workspaces that do not hold the framework's own.
const BUILT_IN: &[(&str, &str)] = &[
    ("currency.js", include_str!("helpers/currency.js")),
    ("date.js", include_str!("helpers/date.js")),
    ("incremental.js", include_str!("helpers/incremental.js")),
    ("language.js", include_str!("helpers/language.js")),
    ("po_helper.js", include_str!("helpers/po_helper.js")),
    ("publish_config.js", include_str!("helpers/publish_config.js")),
    ("sql_helper.js", include_str!("helpers/sql_helper.js")),
];

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// `moduleContext`, as JSON.
    pub module_context: Arc<str>,
    /// `tableConfig` without its `columns`, as JSON.
    pub table_config: Arc<str>,
    /// `tableConfig.columns`, as JSON. Most scripts only pass it on, so it is parsed when one looks into it.
    pub columns: Option<Arc<str>>,
    /// Whether there is an annotation that has not been read, so that what `tableConfig` has from it is not known.
    pub withholds_annotation: bool,
    /// Whether the functions that give the SQL are left uncalled.
    pub skips_sql: bool,
    /// `dataform.projectConfig.vars`, as JSON.
    pub variables: Arc<str>,
    /// The `project` and `dataset` of an action that names none, as JSON.
    pub defaults: Arc<str>,
    pub config: Arc<InjectedConfig>,
    pub includes: Arc<Includes>,
    /// What refs really name, by their arguments, where an earlier rendering guessed wrongly.
    pub resolved_refs: Vec<(Target, Target)>,
}

/// The global `config`, cut up so that an evaluation parses only the modules that it reads. Build it once for a project.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct InjectedConfig {
    /// Equal for equal content.
    pub hash: u64,
    /// `product` or `foundation`, then the module id, then its JSON.
    sections: BTreeMap<String, IndexMap<Name, String>>,
    project_of_dataset: BTreeMap<Name, Name>,
}

/// A question that a run has asked of the config. A change that leaves the answers alone leaves its result alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ConfigRead {
    Module { section: Name, id: Name },
    ProjectOf { dataset: Name },
    All,
}

impl InjectedConfig {
    pub fn new(config: &Value, project_of_dataset: impl IntoIterator<Item = (Name, Name)>) -> Self {
        let entries = |value: &Value| value.as_object().cloned().into_iter().flatten();
        let modules = |section: &Value| entries(section).map(|(id, module)| (id.into(), module.to_string())).collect();
        let sections: BTreeMap<_, IndexMap<_, _>> =
            entries(config).map(|(name, section)| (name, modules(&section))).collect();
        let project_of_dataset = project_of_dataset.into_iter().collect();
        let in_order: Vec<_> = sections.iter().map(|(name, modules)| (name, modules.as_slice())).collect();
        Self { hash: hash_of((in_order, &project_of_dataset)), sections, project_of_dataset }
    }

    pub(super) fn hash_of_answer(&self, read: &ConfigRead) -> u64 {
        match read {
            ConfigRead::Module { section, id } => hash_of(self.module(section, id)),
            ConfigRead::ProjectOf { dataset } => hash_of(self.project_of(dataset)),
            ConfigRead::All => self.hash,
        }
    }

    pub(super) fn module(&self, section: &str, id: &str) -> Option<&str> {
        self.sections.get(section)?.get(id).map(String::as_str)
    }

    pub(super) fn module_ids(&self, section: &str) -> impl Iterator<Item = &str> {
        self.sections.get(section).into_iter().flat_map(IndexMap::keys).map(Name::as_str)
    }

    pub(super) fn project_of(&self, dataset: &str) -> Option<Name> {
        self.project_of_dataset.get(dataset).cloned()
    }
}

/// The build's `includes/` folder. Build it again whenever one of its files changes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Includes {
    /// Equal for equal content.
    pub hash: u64,
    /// Whether the framework's own helpers are among them.
    pub has_framework: bool,
    files: BTreeMap<Name, Include>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Include {
    /// The path below `includes/`: `currency.js`.
    pub name: Name,
    /// Nothing for a built-in helper.
    pub path: Option<FilePath>,
    pub text: Arc<str>,
    pub hash: u64,
    /// Whether it may read Dataform's variables, itself or through another include.
    pub reads_variables: bool,
    /// Whether loading it runs past the time limit, once that has been tried.
    #[serde(skip)]
    pub(super) sticks: OnceLock<bool>,
    #[serde(skip)]
    exports: OnceLock<Vec<Export>>,
}

impl Include {
    /// The file name without its folders and suffix.
    pub fn stem(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default().trim_end_matches(".js")
    }

    /// Whether it is one of the framework's helpers that are also built in, and so known.
    pub fn is_standard(&self) -> bool {
        BUILT_IN.iter().any(|(name, _)| self.name == *name)
    }

    pub fn exports(&self) -> &[Export] {
        self.exports.get_or_init(|| Script::parse(self.text.clone(), false, &Trees::default()).exports())
    }

    pub fn export(&self, name: &str) -> Option<&Export> {
        self.exports().iter().rfind(|export| export.name == name)
    }
}

impl Includes {
    /// `files` pairs each path below `includes/` with its file; of a file's several names, the shortest is its own.
    /// Without the framework, built-in helpers stand in for the standard ones that `files` lacks.
    pub fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a File)>, has_framework: bool) -> Self {
        let mut by_file = IndexMap::<&FilePath, (&File, Vec<Name>)>::new();
        for (name, file) in files {
            by_file.entry(&file.path).or_insert((file, Vec::new())).1.push(name.into());
        }
        let built_in =
            BUILT_IN.iter().filter(|_| !has_framework).map(|(name, text)| (None, *text, vec![Name::from(*name)]));
        let own = by_file.into_values().map(|(file, names)| (Some(&file.path), file.text(), names));

        let mut files = BTreeMap::new();
        for (path, text, names) in built_in.chain(own) {
            let (text, hash) = (Arc::<str>::from(text), xxh3_64(text.as_bytes()));
            let own_name = names.iter().min_by_key(|name| name.len()).cloned().unwrap_or_default();
            for name in names {
                files.insert(
                    name,
                    Include {
                        name: own_name.clone(),
                        path: path.cloned(),
                        text: text.clone(),
                        hash,
                        reads_variables: false,
                        sticks: OnceLock::new(),
                        exports: OnceLock::new(),
                    },
                );
            }
        }
        mark_variable_readers(&mut files);
        let contents: Vec<_> = files.iter().map(|(name, include)| (name, include.hash)).collect();
        Self { hash: hash_of((contents, has_framework)), has_framework, files }
    }

    /// The include at this path below `includes/`. The suffix is optional, and so is a leading `cortex/`.
    pub fn get(&self, name: &str) -> Option<&Include> {
        let exact = |name: &str| {
            let suffixed = [".js", ".json", "/index.js"].into_iter().map(|suffix| format!("{name}{suffix}"));
            self.files.get(name).or_else(|| suffixed.into_iter().find_map(|name| self.files.get(name.as_str())))
        };
        exact(name).or_else(|| exact(name.strip_prefix("cortex/")?))
    }

    /// What `require(path)` loads in a definition.
    pub fn resolve(&self, path: &str) -> Option<&Include> {
        self.get(&Self::name_of(path, None)?)
    }

    /// The include that Dataform exposes as this global.
    pub fn global(&self, name: &str) -> Option<&Include> {
        self.files.get(format!("{name}.js").as_str())
    }

    /// Where a script reads Dataform's variables, or names an include that may.
    pub fn variable_sources(&self, script: &Script) -> Vec<TextRange> {
        let mentions = script.javascript().match_indices(VARIABLES_OWNER);
        let names = mentions.filter_map(|(at, name)| script.covering(range(at..at + name.len())));
        // Both `dataform.projectConfig` and the name in `const { projectConfig } = dataform` stand for it.
        let direct = names.filter_map(|name| match name.kind() {
            "property_identifier" => Some(name.parent()?.range()),
            kind => (kind == "identifier").then(|| name.range()),
        });
        direct.chain(self.uses_of_variable_readers(script)).collect()
    }

    /// Where a script names an include that may read Dataform's variables.
    pub fn uses_of_variable_readers(&self, script: &Script) -> Vec<TextRange> {
        let reads = |include: Option<&Include>| include.is_some_and(|include| include.reads_variables);
        let globals = self.global_names().filter(|name| reads(self.global(name)));
        let required = script.requires.iter().filter(|require| reads(self.resolve(&require.path)));
        globals.flat_map(|name| script.global_uses(name)).chain(required.map(|require| require.range)).collect()
    }

    pub fn global_names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().filter(|name| !name.contains('/')).filter_map(|name| name.strip_suffix(".js"))
    }

    /// Each include once, under its own name.
    pub fn iter(&self) -> impl Iterator<Item = &Include> {
        self.files.iter().filter(|(name, include)| **name == include.name).map(|(_, include)| include)
    }

    /// The path below `includes/` that `require(path)` means in a definition, or in the include `from`.
    pub fn name_of(path: &str, from: Option<&str>) -> Option<Name> {
        let root = FilePath::new("/");
        let folder = match from {
            Some(from) if path.starts_with('.') => root.join("includes").join(from).parent()?,
            // A definition lies some folders deep, so any number of `../` may lead to the root.
            _ => root,
        };
        let is_relative = !path.starts_with('/');
        folder.join(path).as_str().strip_prefix("/includes/").filter(|_| is_relative).map(Name::from)
    }
}

fn mark_variable_readers(files: &mut BTreeMap<Name, Include>) {
    let mut telling_words = vec![VARIABLES_OWNER.to_owned()];
    while let Some(word) = telling_words.pop() {
        for include in files.values_mut().filter(|include| !include.reads_variables) {
            if words(&include.text).any(|(_, found)| found == word) {
                include.reads_variables = true;
                telling_words.push(include.stem().to_owned());
            }
        }
    }
}

pub(crate) fn hash_of(value: impl Hash) -> u64 {
    Xxh3DefaultBuilder.hash_one(value)
}
