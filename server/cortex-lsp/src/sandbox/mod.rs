//! Evaluates JavaScript in child processes of this binary.
//!
//! Opening a folder runs its scripts, and some built-in functions of QuickJS cannot be interrupted. A child that is
//! stuck in one ends itself, and the next job gets a new child.

mod child;

use std::io;
use std::sync::Arc;

pub use child::serve;
use cortex_model::render::{Evaluator, Failure, Includes, InjectedConfig, Job, Trace};
use parking_lot::{Condvar, Mutex};

use self::child::Request;
use crate::subprocess::{OUT_OF_TIME, Subprocess, own_program};

/// The hidden first argument that calls `serve`.
pub const SUBCOMMAND: &str = "sandbox";

const JOBS_WORTH_A_START: usize = 20;

pub struct Sandbox {
    /// One entry for each job that may still start, holding its child if that has been started.
    free: Mutex<Vec<Option<Child>>>,
    freed: Condvar,
}

impl Sandbox {
    /// Runs up to `size` jobs at once. Children start when they are first needed.
    pub fn new(size: usize) -> Self {
        Self { free: Mutex::new((0..size.max(1)).map(|_| None).collect()), freed: Condvar::new() }
    }

    /// Starts some children now, so that they are ready by their first jobs. Those report any failure to start.
    pub fn warm_up(&self, children: usize) {
        for slot in self.free.lock().iter_mut().rev().take(children).filter(|slot| slot.is_none()) {
            *slot = Child::start().ok();
        }
    }

    /// Ends the idle children that have done enough jobs to be worth starting again, to give their memory back.
    pub fn rest(&self) {
        for slot in self.free.lock().iter_mut() {
            slot.take_if(|child| child.jobs >= JOBS_WORTH_A_START);
        }
    }
}

impl Evaluator for Sandbox {
    fn evaluate(&self, job: &Job, config: &Arc<InjectedConfig>, includes: &Arc<Includes>) -> Result<Trace, Failure> {
        let mut slot = {
            let mut free = self.free.lock();
            self.freed.wait_while(&mut free, |free| free.is_empty());
            free.pop().flatten()
        };
        let was_running = slot.is_some();
        let mut result = evaluate_in(&mut slot, job, config, includes);
        // Someone may have ended the child while it was idle.
        if was_running && matches!(result, Err(Failure::Crash(_))) {
            result = evaluate_in(&mut slot, job, config, includes);
        }
        self.free.lock().push(slot);
        self.freed.notify_one();
        result
    }
}

/// Leaves the slot empty unless its child is fit for another job.
fn evaluate_in(
    slot: &mut Option<Child>,
    job: &Job,
    config: &InjectedConfig,
    includes: &Includes,
) -> Result<Trace, Failure> {
    let crash = |error: io::Error| Failure::Crash(format!("the sandbox process failed: {error}"));
    let mut child = slot.take().map_or_else(Child::start, Ok).map_err(crash)?;
    match child.exchange(job, config, includes) {
        // A new child gives that memory back.
        Ok(result @ Err(Failure::Memory(_) | Failure::Output)) => result,
        Ok(result) => {
            *slot = Some(child);
            result
        }
        Err(error) => match child.process.end_behind(&error) {
            Some(status) if status.code() == Some(OUT_OF_TIME) => Err(Failure::Time(None)),
            Some(status) => Err(Failure::Crash(format!("the sandbox process ended with {status}"))),
            None => Err(crash(error)),
        },
    }
}

struct Child {
    process: Subprocess,
    /// The hashes of what it already has.
    config: Option<u64>,
    includes: Option<u64>,
    jobs: usize,
}

impl Child {
    fn start() -> io::Result<Self> {
        let process = Subprocess::spawn(own_program()?.arg(SUBCOMMAND))?;
        Ok(Self { process, config: None, includes: None, jobs: 0 })
    }

    fn exchange(
        &mut self,
        job: &Job,
        config: &InjectedConfig,
        includes: &Includes,
    ) -> io::Result<Result<Trace, Failure>> {
        let request = Request {
            job,
            config: (self.config.replace(config.hash) != Some(config.hash)).then_some(config),
            includes: (self.includes.replace(includes.hash) != Some(includes.hash)).then_some(includes),
        };
        self.jobs += 1;
        self.process.ask(&request)
    }
}
