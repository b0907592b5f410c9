//! What `require("includes/…")` finds.

use std::collections::BTreeMap;

use super::layout::{INCLUDES, SHARED_INCLUDES};
use super::{Module, Namespace, namespace};
use crate::files::{Content, Files};
use crate::path::FilePath;
use crate::settings::Settings;

#[derive(Debug, Default)]
pub struct IncludeFolders {
    /// By their path below `includes/`, as the released framework lays them out: `date.js`.
    pub released: BTreeMap<String, FilePath>,
    /// By the path that the module guide writes, with the namespace: `cortex/date.js`.
    pub namespaced: BTreeMap<String, FilePath>,
    /// The files of one name of which the build keeps only the later.
    pub overwritten: Vec<Overwritten>,
    /// Whether the framework's own helpers are among them.
    pub has_framework: bool,
    /// Whether they come from `src/dataform_includes`, which shows a release that rejects the guide's spellings.
    pub has_released_layout: bool,
    /// Whether some are left out, as they or their folder could not be read.
    pub has_unreadable: bool,
}

#[derive(Debug)]
pub struct Overwritten {
    /// The path below `includes/`.
    pub name: String,
    pub lost: FilePath,
    pub kept: FilePath,
}

impl IncludeFolders {
    /// What the build keeps in place of a file, if it overwrites that.
    pub fn replacement_of(&self, lost: &FilePath) -> Option<&Overwritten> {
        self.overwritten.iter().find(|overwritten| overwritten.lost == *lost)
    }

    /// Every name that resolves, in both spellings.
    pub fn all(&self) -> impl Iterator<Item = (&str, &FilePath)> {
        let namespaced = self.namespaced.iter().filter(|(name, _)| !self.released.contains_key(*name));
        self.released.iter().chain(namespaced).map(|(name, path)| (name.as_str(), path))
    }

    pub(super) fn discover<'a>(
        root: &FilePath,
        files: &Files,
        settings: &Settings,
        namespaces: &[Namespace],
        modules: impl Iterator<Item = &'a Module>,
    ) -> Self {
        let mut includes = Self::default();
        // Later folders overwrite earlier ones, so what the build does not see yet goes first.
        let lone_homes = modules
            .filter(|module| module.is_lone)
            .flat_map(|module| namespace::implied_folder(&module.folder).into_iter().chain([root.clone()]));
        for home in lone_homes.collect::<std::collections::BTreeSet<_>>() {
            includes.add(home.file_name(), &home.join(INCLUDES), files);
        }
        includes.add_namespaces(namespaces.iter().filter(|namespace| !namespace.is_listed), files);
        let unseen = std::mem::take(&mut includes.released);
        for base in settings.framework.iter().chain([root]) {
            includes.has_released_layout |= includes.add("cortex", &base.join(SHARED_INCLUDES), files);
        }
        // The folders so far stand in for each other, and no build copies two of them.
        includes.overwritten.clear();
        includes.add_namespaces(namespaces.iter().filter(|namespace| namespace.is_listed), files);
        for (name, path) in unseen {
            includes.released.entry(name).or_insert(path);
        }
        includes.has_framework =
            includes.has_released_layout || includes.namespaced.contains_key("cortex/publish_config.js");
        includes
    }

    fn add_namespaces<'a>(&mut self, namespaces: impl Iterator<Item = &'a Namespace>, files: &Files) {
        for (name, folder) in namespaces.filter_map(|namespace| Some((&namespace.name, namespace.folder.as_ref()?))) {
            self.add(name, &folder.join(INCLUDES), files);
        }
    }

    /// Tells whether the folder holds anything.
    fn add(&mut self, namespace: &str, folder: &FilePath, files: &Files) -> bool {
        let (unreadable, readable): (Vec<_>, Vec<_>) = files
            .below(folder)
            .chain(files.get(folder))
            .partition(|file| matches!(file.content, Content::Unreadable(_)));
        self.has_unreadable |= !unreadable.is_empty();
        let scripts = readable.into_iter().filter(|file| matches!(file.path.extension(), "js" | "json"));
        let named: Vec<_> = scripts.filter_map(|file| Some((file.path.relative_to(folder)?, &file.path))).collect();
        for &(name, path) in &named {
            let lost = self.released.insert(name.to_owned(), path.clone()).filter(|lost| lost != path);
            self.overwritten.extend(lost.map(|lost| Overwritten { name: name.to_owned(), lost, kept: path.clone() }));
            self.namespaced.insert(format!("{namespace}/{name}"), path.clone());
        }
        !named.is_empty()
    }
}
