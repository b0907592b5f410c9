//! Two kinds of memory: results that hold for one snapshot, and results that a later one may find still valid.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::aliases::Counts;
use crate::path::FilePath;
use crate::workspace::{Definition, Rendered};

type ByPath<T> = Mutex<FxHashMap<FilePath, Arc<T>>>;

/// A number that stands for a result in the keys of others, without keeping it in memory.
pub(crate) fn new_generation() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Works out each file's value once; other threads that ask meanwhile wait for it.
pub(super) struct Memo<T>(ByPath<OnceLock<Arc<T>>>);

impl<T> Memo<T> {
    pub(super) fn get(&self, path: &FilePath) -> Option<Arc<T>> {
        self.0.lock().get(path)?.get().cloned()
    }

    pub(super) fn get_or(&self, path: &FilePath, compute: impl FnOnce() -> Arc<T>) -> Arc<T> {
        let slot = self.0.lock().entry(path.clone()).or_default().clone();
        slot.get_or_init(compute).clone()
    }

    pub(super) fn replace(&self, path: &FilePath, value: Arc<T>) {
        let _replaced = self.0.lock().insert(path.clone(), Arc::new(value.into()));
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

/// The latest result for each file.
#[derive(Default)]
pub(super) struct Cache {
    pub(super) rendered: ByPath<Rendered>,
    pub(super) outlines: ByPath<Rendered>,
    pub(super) definitions: ByPath<Definition>,
    /// The aliases in use, with a hash of the definitions that they were counted in.
    pub(super) aliases: Mutex<Option<(u64, Arc<Counts>)>>,
    /// Read, but never written to.
    below: Option<Arc<Cache>>,
}

impl Cache {
    pub(super) fn above(below: Arc<Self>) -> Self {
        Self { below: Some(below), ..Self::default() }
    }

    /// `renew` gets the latest result, which it may return as it is.
    pub(super) fn refresh<T>(
        &self,
        path: &FilePath,
        results: fn(&Self) -> &ByPath<T>,
        renew: impl FnOnce(Option<Arc<T>>) -> Arc<T>,
    ) -> Arc<T> {
        let renewed = renew(self.latest(path, results));
        // The old result is dropped only after the lock is released.
        let _replaced = results(self).lock().insert(path.clone(), renewed.clone());
        renewed
    }

    pub(super) fn latest<T>(&self, path: &FilePath, results: fn(&Self) -> &ByPath<T>) -> Option<Arc<T>> {
        let mut layers = std::iter::successors(Some(self), |cache| cache.below.as_deref());
        layers.find_map(|cache| results(cache).lock().get(path).cloned())
    }

    pub(super) fn forget(&self, path: &FilePath) {
        self.rendered.lock().remove(path);
        self.outlines.lock().remove(path);
        self.definitions.lock().remove(path);
    }
}
