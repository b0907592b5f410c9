//! Evaluates JavaScript in child processes of this binary.
//!
//! Opening a folder runs its scripts, and some built-in functions of QuickJS cannot be interrupted. A child that is
//! stuck in one ends itself, and the next job gets a new child.

mod child;
pub mod protocol;

use std::io::{self, BufReader};
use std::process::{self, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;

pub use child::serve;
use cortex_model::render::{Evaluator, Failure, Includes, InjectedConfig, Job, Trace};
use parking_lot::{Condvar, Mutex};

use self::protocol::{OUT_OF_TIME, Request};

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
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => match child.process.wait().map_err(crash)? {
            status if status.code() == Some(OUT_OF_TIME) => Err(Failure::Time(None)),
            status => Err(Failure::Crash(format!("the sandbox process ended with {status}"))),
        },
        Err(error) => Err(crash(error)),
    }
}

/// This program, without the user's environment.
pub fn own_program() -> io::Result<Command> {
    // Once an upgrade has replaced the running program's file, Linux has only this other name for it.
    let program = std::env::current_exe()?;
    let mut command = Command::new(if program.exists() { program } else { "/proc/self/exe".into() });
    // Dataform compiles in UTC. Windows cannot start a process without its own folder.
    command.env_clear().env("TZ", "UTC").envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
    Ok(command)
}

struct Child {
    process: process::Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// The hashes of what it already has.
    config: Option<u64>,
    includes: Option<u64>,
    jobs: usize,
}

impl Child {
    fn start() -> io::Result<Self> {
        let mut command = own_program()?;
        command.arg(SUBCOMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { process, input, output: BufReader::new(output), config: None, includes: None, jobs: 0 })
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
        protocol::send(&mut self.input, &request)?;
        protocol::receive(&mut self.output)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
