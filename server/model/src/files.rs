//! The files of a workspace at one moment. Each is parsed when first asked for, and only once.

use std::fmt;
use std::sync::{Arc, OnceLock};

use imbl::OrdMap;
use rustc_hash::FxHashMap;

use crate::links::Links;
use crate::path::FilePath;
use crate::syntax::script::{Script, Trees};
use crate::syntax::yaml;
use crate::text::{Lines, Name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(Arc<str>),
    /// A dictionary export or the rows of a test, which may be a spreadsheet or in another encoding.
    /// It may be huge, so it stays in the buffer that it was read into.
    Bytes(Arc<Vec<u8>>),
    Unreadable(Cause),
}

/// Why a file could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// A sentence for the user.
    pub reason: String,
    /// The text up to the fault, if that lies at one place.
    pub text_before: Option<Arc<str>>,
}

impl<T: Into<String>> From<T> for Cause {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), text_before: None }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(formatter)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

#[derive(Debug)]
pub struct File {
    pub path: FilePath,
    pub content: Content,
    hash: OnceLock<u64>,
    lines: OnceLock<Lines>,
    yaml: OnceLock<yaml::Document>,
    /// An annotation's fields by folded name, from the first time that one is looked up.
    pub(crate) field_index: OnceLock<FxHashMap<Name, yaml::NodeId>>,
    script: OnceLock<Box<Script>>,
    /// Those of the last version that was parsed.
    earlier_trees: Trees,
}

impl File {
    pub fn new(path: FilePath, content: Content) -> Self {
        Self {
            path,
            content,
            hash: OnceLock::new(),
            lines: OnceLock::new(),
            yaml: OnceLock::new(),
            field_index: OnceLock::new(),
            script: OnceLock::new(),
            earlier_trees: Trees::default(),
        }
    }

    /// The text as saved, with any byte order mark and line ends. Empty where the content is not text.
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Text(text) => text,
            Content::Bytes(_) | Content::Unreadable(_) => "",
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Bytes(bytes) => bytes,
            Content::Text(_) | Content::Unreadable(_) => self.text().as_bytes(),
        }
    }

    /// The start of an unreadable file, up to its fault. Its finding is shown at the end of that.
    pub fn before_fault(&self) -> Option<Self> {
        let Content::Unreadable(cause) = &self.content else { return None };
        Some(Self::new(self.path.clone(), Content::Text(cause.text_before.clone()?)))
    }

    /// Stands for the content in cache keys.
    pub fn hash(&self) -> u64 {
        *self.hash.get_or_init(|| xxhash_rust::xxh3::xxh3_64(self.bytes()))
    }

    pub fn yaml(&self) -> &yaml::Document {
        self.yaml.get_or_init(|| match &self.content {
            Content::Text(text) => yaml::parse(text.clone()),
            Content::Bytes(_) | Content::Unreadable(_) => yaml::parse("".into()),
        })
    }

    /// The file as SQLX if that is its extension, and else as JavaScript.
    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            let source = if let Content::Text(text) = &self.content { text.clone() } else { Arc::default() };
            Box::new(Script::parse(source, self.path.extension() == "sqlx", &self.earlier_trees))
        })
    }

    fn trees(&self) -> &Trees {
        self.script.get().map_or(&self.earlier_trees, |script| script.trees())
    }

    pub fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(self.text()))
    }
}

/// Cloning takes constant time, so every request can hold its own.
#[derive(Clone, Debug, Default)]
pub struct Files {
    by_path: OrdMap<FilePath, Arc<File>>,
    links: Arc<Links>,
}

impl Files {
    pub fn get(&self, path: &FilePath) -> Option<&Arc<File>> {
        self.by_path.get(path)
    }

    pub fn contains(&self, path: &FilePath) -> bool {
        self.by_path.contains_key(path)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<File>> {
        self.by_path.values()
    }

    pub fn links(&self) -> &Links {
        &self.links
    }

    /// Every path of the file at `path`, this one included.
    pub fn names<'a>(&'a self, path: &'a FilePath) -> impl Iterator<Item = &'a FilePath> {
        self.links.names(path).iter().filter(move |name| *name == path || self.contains(name))
    }

    /// Those of its names that have its text. An editor can hold one file twice, with different unsaved texts.
    pub fn names_in_step<'a>(&'a self, path: &'a FilePath) -> impl Iterator<Item = &'a FilePath> {
        let content = |path| self.get(path).map(|file| &file.content);
        self.names(path).filter(move |name| *name == path || content(*name) == content(path))
    }

    pub fn is_same_file(&self, first: &FilePath, second: &FilePath) -> bool {
        self.links.names(first).contains(second)
    }

    /// The file, or the folder above it, that could not be read.
    pub fn unreadable_at(&self, path: &FilePath) -> Option<(&FilePath, &Cause)> {
        path.ancestors().find_map(|path| {
            let file = self.get(&path)?;
            if let Content::Unreadable(cause) = &file.content { Some((&file.path, cause)) } else { None }
        })
    }

    /// The files at any depth below `folder`, in order of path.
    pub fn below(&self, folder: &FilePath) -> impl Iterator<Item = &Arc<File>> + use<'_> {
        let prefix = format!("{}/", folder.as_str().trim_end_matches('/'));
        let from_prefix = (std::ops::Bound::Included(prefix.as_str()), std::ops::Bound::Unbounded);
        let following = self.by_path.range::<_, str>(from_prefix);
        following.map(|(_, file)| file).take_while(move |file| file.path.as_str().starts_with(&prefix))
    }

    /// Stores a file, and tells whether that changed anything.
    pub fn set(&mut self, path: FilePath, content: Content) -> bool {
        if self.get(&path).is_some_and(|file| file.content == content) {
            return false;
        }
        let earlier_trees = self.get(&path).map(|file| file.trees().clone()).unwrap_or_default();
        self.by_path.insert(path.clone(), Arc::new(File { earlier_trees, ..File::new(path, content) }));
        true
    }

    /// The same files, with a copy of one that has yet to be parsed.
    pub(crate) fn with_unparsed(&self, path: &FilePath) -> Self {
        let mut files = self.clone();
        if let Some(file) = files.by_path.get_mut(path) {
            *file = Arc::new(File::new(path.clone(), file.content.clone()));
        }
        files
    }

    /// Tells whether that changed anything. The caller gives all names of a file their content.
    pub fn set_links(&mut self, links: Links) -> bool {
        *std::mem::replace(&mut self.links, Arc::new(links)) != *self.links
    }

    pub fn remove(&mut self, path: &FilePath) -> bool {
        self.by_path.remove(path).is_some()
    }
}
