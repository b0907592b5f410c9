//! Which release of the framework builds the workspace. No file names it, so it is told by what only one release has.

use super::config::Config;
use super::{GOOGLE_NAMESPACES, IncludeFolders, Module, schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    V7_0,
    /// Or a later one.
    V7_1,
}

/// `None` where the workspace would suit either release.
pub(super) fn detect<'a>(
    config: Option<Config>,
    includes: &IncludeFolders,
    mut modules: impl Iterator<Item = &'a Module>,
) -> Option<Release> {
    let mut namespaces = config.into_iter().flat_map(Config::namespaces);
    let has_packaged_namespace = namespaces.any(|namespace| {
        namespace.get("path").is_none()
            && namespace.text_of("name").is_some_and(|name| GOOGLE_NAMESPACES.contains(&name))
    });
    if has_packaged_namespace || modules.any(|module| module.path.starts_with("cortex.sfdc.")) {
        return Some(Release::V7_1);
    }
    // A key of 7.1 beside the files of 7.0 is a mistake in the config, so the files count first.
    if includes.has_released_layout && config.is_none_or(|config| config.data("namespaces").is_some()) {
        return Some(Release::V7_0);
    }
    config.filter(|config| !schema::additions_of_7_1(config.file).is_empty()).map(|_| Release::V7_1)
}
