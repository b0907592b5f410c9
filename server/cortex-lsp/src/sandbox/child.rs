//! The sandbox process. It cannot outlive its parent for long: when idle it sees its input close, and when busy it
//! runs out of time.

use std::sync::Arc;
use std::time::Duration;
use std::{io, process, thread};

use anyhow::anyhow;
use cortex_model::render::{Evaluator, InProcess, Includes, InjectedConfig, Job};
use cpu_time::ProcessTime;
use parking_lot::Mutex;

use super::protocol::{self, OUT_OF_TIME, Request};
use crate::threads;

/// Processor time, which a loaded machine does not stretch. An ordinary definition takes a thousandth of it.
const TIME_LIMIT: Duration = Duration::from_millis(600);
const CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// When the running job began.
static STARTED: Mutex<Option<ProcessTime>> = Mutex::new(None);

pub fn serve() -> anyhow::Result<()> {
    let watchdog = thread::spawn(watch).thread().clone();
    let answered = threads::spawn("evaluate", move || answer_requests(&watchdog)).join();
    match answered.map_err(|_| anyhow!("the evaluation panicked"))? {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error.into()),
        _ => Ok(()),
    }
}

fn answer_requests(watchdog: &thread::Thread) -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let (mut config, mut includes) = (Arc::default(), Arc::default());
    loop {
        InProcess.prepare();
        let request: Request<Job, InjectedConfig, Includes> = protocol::receive(&mut input)?;
        config = request.config.map_or(config, Arc::new);
        includes = request.includes.map_or(includes, Arc::new);

        *STARTED.lock() = Some(ProcessTime::try_now()?);
        watchdog.unpark();
        let result = InProcess.evaluate(&request.job, &config, &includes);
        *STARTED.lock() = None;
        protocol::send(&mut output, &result)?;
    }
}

fn watch() {
    loop {
        thread::sleep(CHECK_INTERVAL);
        let started = *STARTED.lock();
        match started {
            Some(started) if started.elapsed() > TIME_LIMIT => process::exit(OUT_OF_TIME),
            Some(_) => {}
            None => thread::park(),
        }
    }
}
