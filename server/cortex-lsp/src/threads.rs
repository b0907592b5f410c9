//! The threads that analyse.

use std::num::NonZero;
use std::thread::{self, JoinHandle};

use rayon::ThreadPoolBuilder;

/// Parsers and their trees recurse as deep as the limits on nesting allow, which a default stack does not hold.
pub const STACK_SIZE: usize = 16 << 20;

/// How many threads work at once. Each keeps a sandbox process busy, and more than eight gain little.
pub fn count() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get).min(8)
}

pub fn pool(threads: usize) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE)
}

pub fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let builder = thread::Builder::new().name(name.into()).stack_size(STACK_SIZE);
    builder.spawn(work).expect("the system should allow another thread")
}
