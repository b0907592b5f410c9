//! The `cortex-lsp` program: all that the analysis leaves out, which is the command line, the protocol, the disk and
//! the processes that run JavaScript.

mod cli;
mod disk;
mod engine;
mod generators;
mod git;
mod graph;
mod guard;
mod lsp;
mod sandbox;
mod subprocess;
mod testing;
mod threads;

use std::process::ExitCode;

const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    use mimalloc::sys::{mi_calloc as calloc, mi_free as free, mi_malloc as malloc, mi_realloc as realloc};
    // SAFETY: these are the functions of one allocator, and nothing has been parsed yet.
    unsafe { tree_sitter::set_allocator(Some(tree_sitter::Allocator { malloc, calloc, realloc, free })) };
    // The main thread's own stack is too small to analyse on.
    threads::spawn("main", cli::run).join().unwrap_or(ExitCode::from(cli::FAILED))
}
