//! Waits for the disk to change. Editors cannot be relied on for that: some report nothing, some only their own writes.

use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use cortex_model::path::FilePath;
use itertools::Itertools;
use notify::event::ModifyKind;
use notify::{Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::{absolute, native};

/// A save or a checkout is many events. They count as one change until this long a pause.
const PAUSE: Duration = Duration::from_millis(10);
const LONGEST_BURST: Duration = Duration::from_millis(500);
/// How often to look where the system refuses to watch, as it does past its limit on watches.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// A folder to watch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WatchedFolder {
    pub folder: FilePath,
    pub is_deep: bool,
}

pub struct Watcher {
    places: BTreeSet<WatchedFolder>,
    system: Option<RecommendedWatcher>,
    /// Whether the last wait may have missed changes.
    pub had_gap: bool,
    sender: Sender<notify::Result<Event>>,
    events: Receiver<notify::Result<Event>>,
}

/// Ends a wait from another thread, so that the places are looked at again.
pub struct Waker(Sender<notify::Result<Event>>);

impl Waker {
    pub fn wake(&self) {
        let _ = self.0.send(Ok(Event::default()));
    }
}

impl Watcher {
    pub fn new() -> Self {
        let (sender, events) = channel();
        Self { places: BTreeSet::new(), system: None, had_gap: false, sender, events }
    }

    pub fn waker(&self) -> Waker {
        Waker(self.sender.clone())
    }

    /// Returns once something in `places` may have changed, with the paths that are known to have.
    pub fn wait(&mut self, places: BTreeSet<WatchedFolder>) -> Vec<FilePath> {
        if places != self.places {
            self.system = self.start(&places).ok();
            self.places = places;
            // Nothing was watching them since they were read.
            self.had_gap = true;
            return Vec::new();
        }
        let events = self.burst();
        let paths = |event: &Event| event.paths.iter().filter_map(|path| absolute(path).ok()).collect_vec();
        // A watch ends with its folder, even if another takes that name at once.
        let is_removal =
            |event: &&Event| matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let mut removed = events.iter().flatten().filter(is_removal).flat_map(paths);
        if removed.any(|path| self.places.iter().any(|place| place.folder == path)) {
            self.places.clear();
        }
        let mut touched = events.iter().flatten().flat_map(paths).collect_vec();
        let has_lost_events = events.iter().any(|event| event.as_ref().map_or(true, Event::need_rescan));
        self.had_gap = has_lost_events || self.system.is_none() && !self.places.is_empty();
        if has_lost_events {
            touched.extend(places.into_iter().map(|place| place.folder));
        }
        touched
    }

    fn start(&self, places: &BTreeSet<WatchedFolder>) -> notify::Result<RecommendedWatcher> {
        // Our own reading must not count as an event.
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(self.sender.clone(), config)?;
        for place in places {
            let mode = if place.is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            match watcher.watch(native(&place.folder), mode) {
                // A folder that is closed, or gone by now, holds nothing that could be read.
                Err(error) if !place.is_deep && !matches!(error.kind, ErrorKind::MaxFilesWatch) => {}
                outcome => outcome?,
            }
        }
        Ok(watcher)
    }

    fn burst(&self) -> Vec<notify::Result<Event>> {
        let first =
            if self.system.is_some() { self.events.recv().ok() } else { self.events.recv_timeout(POLL_INTERVAL).ok() };
        let start = Instant::now();
        let rest =
            std::iter::from_fn(|| (start.elapsed() < LONGEST_BURST).then(|| self.events.recv_timeout(PAUSE).ok())?);
        first.into_iter().chain(rest).collect()
    }
}
