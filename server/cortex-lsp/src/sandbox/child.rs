//! The sandbox process. It cannot outlive its parent for long: when idle it sees its input close, and when busy it
//! runs out of time.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use cortex_model::render::{Evaluator, InProcess, Includes, InjectedConfig, Job};
use serde::{Deserialize, Serialize};

use crate::subprocess::{self, Watchdog};
use crate::threads;

/// An ordinary definition takes a thousandth of it.
const TIME_LIMIT: Duration = Duration::from_millis(600);

/// Generic, so that the sender can borrow what the receiver owns. The answer is a `Result<Trace, Failure>`.
#[derive(Serialize, Deserialize)]
pub struct Request<Job, Config, Includes> {
    pub job: Job,
    /// Sent only when it has changed, as are the includes.
    pub config: Option<Config>,
    pub includes: Option<Includes>,
}

pub fn serve() -> anyhow::Result<()> {
    let watchdog = Watchdog::start(TIME_LIMIT, || {});
    let answered = threads::spawn("evaluate", move || answer_requests(&watchdog)).join();
    Ok(subprocess::unless_input_closed(answered.map_err(|_| anyhow!("the evaluation panicked"))?)?)
}

fn answer_requests(watchdog: &Watchdog) -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let (mut config, mut includes) = (Arc::default(), Arc::default());
    loop {
        InProcess.prepare();
        let request: Request<Job, InjectedConfig, Includes> = subprocess::receive(&mut input)?;
        config = request.config.map_or(config, Arc::new);
        includes = request.includes.map_or(includes, Arc::new);

        let result = watchdog.watch(|| InProcess.evaluate(&request.job, &config, &includes))?;
        subprocess::send(&mut output, &result)?;
    }
}
