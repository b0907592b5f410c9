//! A workspace at one moment. Everything in it is worked out when first asked for, from whatever is still valid.

mod aliases;
mod cache;
mod definition;
mod dependencies;
mod names;
mod shared;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

pub use self::aliases::UsualAliases;
pub(crate) use self::cache::new_generation;
use self::cache::{Cache, Memo};
use self::definition::Detail;
pub use self::definition::{
    Annotated, Definition, QueryView, Rendered, ResolvedAction, TableView, Variant, VariantView,
};
use self::dependencies::Circles;
use self::names::Published;
pub use self::names::{Publication, Resolution};
use self::shared::Shared;
use crate::files::{Content, File, Files};
use crate::links::Links;
use crate::path::FilePath;
use crate::render::Evaluator;

/// One Cortex root, as it changes.
pub struct Workspace {
    current: Snapshot,
}

/// Cheap to clone, and never affected by later edits.
#[derive(Clone)]
pub struct Snapshot {
    state: Arc<State>,
    evaluator: Arc<dyn Evaluator>,
}

struct State {
    root: FilePath,
    files: Files,
    shared: Shared,
    rendered: Memo<Rendered>,
    definitions: Memo<Definition>,
    upstream: Memo<Vec<FilePath>>,
    circles: Circles,
    published: OnceLock<Published>,
    /// What earlier snapshots worked out.
    cache: Arc<Cache>,
}

impl Workspace {
    pub fn new(root: FilePath, evaluator: Arc<dyn Evaluator>) -> Self {
        let state = State::new(root, Files::default(), Shared::default(), Arc::default());
        Self { current: Snapshot { state, evaluator } }
    }

    /// Tells whether that changed anything.
    pub fn set_file(&mut self, path: FilePath, content: Content) -> bool {
        self.current.update(&path, Some(content))
    }

    pub fn remove_file(&mut self, path: &FilePath) -> bool {
        self.current.state.cache.forget(path);
        self.current.update(path, None)
    }

    pub fn set_links(&mut self, links: Links) -> bool {
        let State { root, files, cache, .. } = &*self.current.state;
        let mut files = files.clone();
        let has_changed = files.set_links(links);
        if has_changed {
            self.current.state = State::new(root.clone(), files, Shared::default(), cache.clone());
        }
        has_changed
    }

    pub fn snapshot(&self) -> Snapshot {
        self.current.clone()
    }
}

impl Snapshot {
    pub fn root(&self) -> &FilePath {
        &self.state.root
    }

    /// A path as a message gives it.
    pub fn shown<'a>(&self, path: &'a FilePath) -> &'a str {
        path.relative_to(self.root()).unwrap_or(path.as_str())
    }

    pub fn files(&self) -> &Files {
        &self.state.files
    }

    pub fn evaluator(&self) -> &dyn Evaluator {
        self.evaluator.as_ref()
    }

    /// The same snapshot, running its JavaScript elsewhere.
    pub fn using(&self, evaluator: Arc<dyn Evaluator>) -> Self {
        Self { evaluator, ..self.clone() }
    }

    /// The workspace as it would be with these files set or removed. The real one's caches stay as they are.
    pub fn with_files(&self, contents: impl IntoIterator<Item = (FilePath, Option<Content>)>) -> Self {
        let State { root, files, shared, cache, .. } = &*self.state;
        let state = State::new(root.clone(), files.clone(), shared.clone(), Arc::new(Cache::above(cache.clone())));
        let mut changed = Self { state, ..self.clone() };
        for (path, content) in contents {
            changed.update(&path, content);
        }
        changed
    }

    /// The same workspace, for work on one file that will not be needed again. All of it is freed with the result.
    pub fn scratch_for(&self, path: &FilePath) -> Self {
        // What all files share is worked out here, where it stays.
        self.includes();
        let State { root, files, shared, cache, .. } = &*self.state;
        let cache = Arc::new(Cache::above(cache.clone()));
        Self { state: State::new(root.clone(), files.with_unparsed(path), shared.clone(), cache), ..self.clone() }
    }

    /// The definition in a file, if the build would see one there.
    pub fn definition(&self, path: &FilePath) -> Option<Arc<Definition>> {
        self.state.definitions.get(path).or_else(|| {
            self.rendered(path)?;
            // Left to their readers to resolve, a long chain of tables would overflow the stack.
            let unresolved = self.circles_upstream(path, |path| self.state.definitions.get(path).is_none());
            unresolved.iter().flatten().for_each(|path| drop(self.resolve_definition(path)));
            self.state.definitions.get(path)
        })
    }

    /// Every file that can use an include: the definitions, and then the includes, each with its own name.
    pub fn scripts(&self) -> impl Iterator<Item = (&File, Option<&str>)> {
        let definitions = self.project().definitions().map(|path| (path, None));
        let includes = self.includes().iter().filter_map(|it| Some((it.path.as_ref()?, Some(it.name.as_str()))));
        definitions.chain(includes).filter_map(|(path, name)| Some((&**self.files().get(path)?, name)))
    }

    /// The other definitions of a file's module that have its stem, which serve other SAP versions.
    pub fn siblings<'a>(&'a self, path: &'a FilePath) -> impl Iterator<Item = &'a FilePath> {
        let folder = |path: &FilePath| self.project().builds(path).first().map(|build| &build.module.folder);
        let namesakes = self.layout().definitions_by_stem.get(path.stem()).into_iter().flatten();
        namesakes.filter(move |other| *other != path && folder(other) == folder(path))
    }

    /// Every definition, in order of path, worked out on all cores.
    pub fn index(&self) -> Vec<Arc<Definition>> {
        let paths: Vec<_> = self.project().definitions().cloned().collect();
        self.work_on(&paths, |path| self.definition(path)).into_iter().flatten().collect()
    }

    /// Does `work` for each of some files on all cores, where it may need the names that all definitions publish.
    pub fn work_on<T: Send>(&self, paths: &[FilePath], work: impl Fn(&FilePath) -> T + Send + Sync) -> Vec<T> {
        // Rendered first, they need no outline.
        paths.par_iter().for_each(|path| drop(self.rendered(path)));
        rayon::join(|| paths.par_iter().map(work).collect(), || self.all_in(Detail::Actions)).0
    }

    /// Every definition, in order of path, worked out on all cores. Those that are not rendered yet are only outlined.
    pub fn outline_all(&self) -> Vec<Arc<Rendered>> {
        self.all_in(Detail::Outline)
    }

    /// Frees most of the memory of a definition of this snapshot. Its queries are resolved again if they are asked for.
    pub fn drop_queries(&self, definition: &Arc<Definition>) {
        let (path, light) = (&definition.file.path, Arc::new(definition.without_queries()));
        self.state.definitions.replace(path, light.clone());
        let renew = |latest: Option<_>| latest.filter(|latest| !Arc::ptr_eq(latest, definition)).unwrap_or(light);
        self.state.cache.refresh(path, |cache| &cache.definitions, renew);
    }

    pub fn rendered(&self, path: &FilePath) -> Option<Arc<Rendered>> {
        let (file, cached) = (self.definition_file(path)?, &self.state.cache);
        Some(self.state.rendered.get_or(path, || {
            cached.outlines.lock().remove(path);
            cached.refresh(path, |cache| &cache.rendered, |earlier| Rendered::render(self, file, Detail::Full, earlier))
        }))
    }

    /// A definition's actions, refs and SQL, in a fraction of the time of `rendered`. They may lack their places.
    pub fn outline(&self, path: &FilePath) -> Option<Arc<Rendered>> {
        self.outline_in(path, Detail::Outline)
    }

    fn outline_in(&self, path: &FilePath, detail: Detail) -> Option<Arc<Rendered>> {
        let file = self.definition_file(path)?;
        let renew = |earlier| Rendered::render(self, file, detail, earlier);
        Some(self.state.cache.refresh(path, |cache| &cache.outlines, renew))
    }

    fn all_in(&self, detail: Detail) -> Vec<Arc<Rendered>> {
        let paths: Vec<_> = self.project().definitions().collect();
        paths.into_par_iter().filter_map(|path| self.outline_or_rendered(path, detail)).collect()
    }

    /// A rendering that was needed before is likely still valid, or else needed again.
    fn outline_or_rendered(&self, path: &FilePath, detail: Detail) -> Option<Arc<Rendered>> {
        match self.state.cache.latest(path, |cache| &cache.rendered) {
            Some(_) => self.rendered(path),
            None => self.outline_in(path, detail),
        }
    }

    fn definition_file(&self, path: &FilePath) -> Option<&Arc<File>> {
        self.files().get(path).filter(|_| !self.project().builds(path).is_empty())
    }

    fn resolve_definition(&self, path: &FilePath) -> Option<Arc<Definition>> {
        let rendered = self.rendered(path)?;
        let cached = &self.state.cache;
        Some(self.state.definitions.get_or(path, || {
            cached.refresh(path, |cache| &cache.definitions, |earlier| Definition::resolve(self, rendered, earlier))
        }))
    }

    fn update(&mut self, path: &FilePath, content: Option<Content>) -> bool {
        let State { root, files: before, shared, cache, .. } = &*self.state;
        let mut files = before.clone();
        let has_changed = match content {
            Some(content) => files.set(path.clone(), content),
            None => files.remove(path),
        };
        if has_changed {
            let is_readable = |files: &Files| files.get(path).map(|it| !matches!(it.content, Content::Unreadable(_)));
            let shared = shared.after_change(root, path, is_readable(before) != is_readable(&files));
            self.state = State::new(root.clone(), files, shared, cache.clone());
        }
        has_changed
    }
}

impl State {
    fn new(root: FilePath, files: Files, shared: Shared, cache: Arc<Cache>) -> Arc<Self> {
        let (rendered, definitions, upstream, circles, published) = Default::default();
        Arc::new(Self { root, files, shared, rendered, definitions, upstream, circles, published, cache })
    }
}
