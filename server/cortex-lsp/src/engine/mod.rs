//! Hosts the SQL engine in child processes of this binary. Nothing is fetched until a query has to run.

mod child;
mod install;
mod progress;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use cortex_runner::engine::{Engine, Host, HostFailure, ServiceCall};
use parking_lot::Mutex;

use self::child::{MEMORY_LIMIT, OUT_OF_MEMORY, TIME_LIMIT};
pub use self::child::{Task, run};
pub use self::install::{Stage, cache_folder};
use crate::subprocess::{OUT_OF_TIME, Subprocess, own_program};

/// The hidden subcommand that calls `run`.
pub const SUBCOMMAND: &str = "engine";

/// One engine for each thread that asks. Their processes end when this is dropped.
pub struct Engines {
    installation: Arc<Installation>,
    idle: Mutex<Vec<Engine>>,
}

struct Installation {
    compiled: OnceLock<Result<PathBuf, String>>,
    /// One that was started before it was needed.
    early: Mutex<Option<Child>>,
    report: Box<dyn Fn(Stage) + Send + Sync>,
}

impl Engines {
    /// `report` hears of the slow steps of the first use.
    pub fn new(report: impl Fn(Stage) + Send + Sync + 'static) -> Self {
        let installation =
            Installation { compiled: OnceLock::new(), early: Mutex::default(), report: Box::new(report) };
        Self { installation: Arc::new(installation), idle: Mutex::default() }
    }

    /// Lets an engine load while the workspace is read, if it is installed. Its first use reports any failure.
    pub fn warmed_up(self) -> Self {
        let compiled = install::compiled_path().ok().filter(|compiled| compiled.is_file());
        *self.installation.early.lock() = compiled.and_then(|compiled| Child::spawn(&compiled).ok());
        self
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Engine) -> T) -> T {
        let idle = self.idle.lock().pop();
        let host = || Box::new(ChildHost { installation: self.installation.clone(), child: None });
        let mut engine = idle.unwrap_or_else(|| Engine::new(host()));
        let result = work(&mut engine);
        self.idle.lock().push(engine);
        result
    }
}

impl Installation {
    fn start_child(&self) -> Result<Child, String> {
        let install = || install::compiled(&self.report).map_err(|error| format!("{error:#}"));
        let mut first = None;
        let compiled = self.compiled.get_or_init(|| {
            let compiled = install()?;
            match self.early.lock().take().map_or_else(|| Child::start(&compiled), Child::loaded) {
                Ok(Ok(child)) => first = Some(child),
                // The file is damaged, as by a full disk.
                Ok(Err(_)) if fs::remove_file(&compiled).is_ok() => return install(),
                Ok(Err(_)) | Err(_) => {}
            }
            Ok(compiled)
        });
        let compiled = compiled.as_ref().map_err(String::clone)?;
        let started = first.map_or_else(|| Child::start(compiled).unwrap_or_else(|error| Err(error.to_string())), Ok);
        started.map_err(|cause| format!("cannot start the SQL engine in {}: {cause}", compiled.display()))
    }
}

struct ChildHost {
    installation: Arc<Installation>,
    child: Option<Child>,
}

impl Host for ChildHost {
    fn call(&mut self, call: &ServiceCall) -> Result<Vec<u8>, HostFailure> {
        let child = self.child.take().map_or_else(|| self.installation.start_child(), Ok);
        let mut child = child.map_err(HostFailure::Unavailable)?;
        let answer = child.process.ask(call);
        let answer = answer.unwrap_or_else(|error| Err(HostFailure::Ended(child.cause_of_end(&error))));
        if !matches!(answer, Err(HostFailure::Ended(_))) {
            self.child = Some(child);
        }
        answer
    }
}

struct Child {
    process: Subprocess,
}

impl Child {
    fn start(compiled: &Path) -> io::Result<Result<Self, String>> {
        Self::spawn(compiled)?.loaded()
    }

    fn spawn(compiled: &Path) -> io::Result<Self> {
        Ok(Self { process: Subprocess::spawn(own_program()?.args([SUBCOMMAND, "serve"]).arg(compiled))? })
    }

    /// The inner error says why the process could not load the engine.
    fn loaded(mut self) -> io::Result<Result<Self, String>> {
        let loaded: Result<(), String> = self.process.receive()?;
        Ok(loaded.map(|()| self))
    }

    fn cause_of_end(&mut self, error: &io::Error) -> String {
        match self.process.end_behind(error) {
            Some(status) if status.code() == Some(OUT_OF_TIME) => {
                format!("the statement did not end within the limit of {} seconds", TIME_LIMIT.as_secs())
            }
            Some(status) if status.code() == Some(OUT_OF_MEMORY) => {
                format!("the statement needs more memory than the limit of {} GiB", MEMORY_LIMIT >> 30)
            }
            Some(status) => format!("the engine's process ended with {status}"),
            None => format!("the engine's process failed: {error}"),
        }
    }
}
