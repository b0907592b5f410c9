//! Paths as plain text, so that the analysis behaves alike on every system.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// An absolute path with forward slashes and no `.` or `..`, such as `/ws/config` or `c:/ws/config`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FilePath(Arc<str>);

impl FilePath {
    pub fn new(absolute: &str) -> Self {
        // A workspace has thousands of paths, and nearly none needs tidying.
        if absolute.strip_prefix('/').is_some_and(is_tidy) {
            return Self(absolute.into());
        }
        let (root, rest) = split_root(absolute);
        let mut parts = Vec::new();
        for part in rest.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        Self(format!("{}/{}", root.to_ascii_lowercase(), parts.join("/")).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `path` as seen from this folder; an absolute one stays as it is.
    pub fn join(&self, path: &str) -> Self {
        if path.starts_with('/') || !split_root(path).0.is_empty() {
            return Self::new(path);
        }
        let joined = [self.0.trim_end_matches('/'), "/", path].concat();
        if is_tidy(path) { Self(joined.into()) } else { Self::new(&joined) }
    }

    pub fn parent(&self) -> Option<Self> {
        let (folder, _) = self.0.rsplit_once('/').filter(|(_, name)| !name.is_empty())?;
        Some(if split_root(folder).1.is_empty() { self.join("..") } else { Self::new(folder) })
    }

    /// This path, then each folder above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(_, name)| name)
    }

    pub fn stem(&self) -> &str {
        self.file_name().rsplit_once('.').map_or(self.file_name(), |(stem, _)| stem)
    }

    /// The text after the name's last dot, or nothing.
    pub fn extension(&self) -> &str {
        self.file_name().rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    pub fn is_yaml(&self) -> bool {
        matches!(self.extension(), "yaml" | "yml")
    }

    pub fn with_extension(&self, extension: &str) -> Self {
        self.join(&format!("../{}.{extension}", self.stem()))
    }

    /// What remains below `folder`, which is empty for the folder itself.
    pub fn relative_to(&self, folder: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(folder.0.trim_end_matches('/'))?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// The way here from `folder`, which may first lead up. There is none from another drive.
    pub fn path_from(&self, folder: &Self) -> Option<String> {
        folder
            .ancestors()
            .enumerate()
            .find_map(|(levels, above)| Some("../".repeat(levels) + self.relative_to(&above)?))
    }

    pub fn is_within(&self, folder: &Self) -> bool {
        self.relative_to(folder).is_some()
    }
}

fn is_tidy(relative: &str) -> bool {
    relative.as_bytes().split(|byte| *byte == b'/').all(|part| !matches!(part, b"" | b"." | b".."))
}

/// Splits off a Windows drive, or the extra slash of a network path.
fn split_root(path: &str) -> (&str, &str) {
    match path.as_bytes() {
        [drive, b':', b'/', ..] | [drive, b':'] if drive.is_ascii_alphabetic() => path.split_at(2),
        [b'/', b'/', ..] if cfg!(windows) => path.split_at(1),
        _ => ("", path),
    }
}

impl Borrow<str> for FilePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for FilePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Debug for FilePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_file_has_one_spelling() {
        assert_eq!(FilePath::new("C:/ws/./config").join("../src//a.js"), FilePath::new("c:/ws/src/a.js"));
        assert_eq!(FilePath::new("/ws").join("/other").as_str(), "/other");
    }

    #[test]
    fn a_sibling_with_a_longer_name_is_outside() {
        assert_eq!(FilePath::new("/ws/a/b.js").relative_to(&FilePath::new("/ws")), Some("a/b.js"));
        assert!(!FilePath::new("/ws2/a.js").is_within(&FilePath::new("/ws")));
        assert!(FilePath::new("/ws").is_within(&FilePath::new("/")));
    }

    #[test]
    fn a_way_may_lead_up_first() {
        assert_eq!(FilePath::new("/repo/acme/a.js").path_from(&FilePath::new("/repo/ws")).unwrap(), "../acme/a.js");
    }

    #[test]
    fn ancestors_end_at_the_root() {
        let ancestors: Vec<_> = FilePath::new("/ws/a").ancestors().map(|path| path.to_string()).collect();
        assert_eq!(ancestors, ["/ws/a", "/ws", "/"]);
    }
}
