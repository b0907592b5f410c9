//! The engine's process. It ends when its input closes, and when a call takes too much time or memory.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, process, thread};

use anyhow::{Context, Result, anyhow};
use cortex_runner::engine::{self, Host, WasmEngine};

use crate::subprocess::{self, Watchdog};

/// For one statement.
pub const TIME_LIMIT: Duration = Duration::from_secs(15);
pub const MEMORY_LIMIT: usize = 1 << 30;
pub const OUT_OF_MEMORY: i32 = 4;

#[derive(clap::Subcommand)]
pub enum Task {
    /// Turn the WebAssembly module into machine code
    Compile { module: PathBuf, compiled: PathBuf },
    /// Answer calls on standard input
    Serve { compiled: PathBuf },
}

pub fn run(task: Task) -> Result<()> {
    match task {
        Task::Compile { module, compiled } => compile(&module, &compiled),
        Task::Serve { compiled } => {
            let server = thread::Builder::new().stack_size(engine::STACK_SIZE).spawn(move || serve(&compiled))?;
            Ok(subprocess::unless_input_closed(server.join().map_err(|_| anyhow!("the engine's host panicked"))?)?)
        }
    }
}

fn compile(module: &Path, compiled: &Path) -> Result<()> {
    // The parent holds the other end, so this does not outlive it.
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(1)
    });
    let code = engine::compile(&fs::read(module)?).map_err(|cause| anyhow!(cause))?;
    let mut file = fs::File::create(compiled).with_context(|| format!("cannot create {}", compiled.display()))?;
    io::Write::write_all(&mut file, &code)?;
    Ok(file.sync_all()?)
}

/// The first message says whether the engine could be loaded.
fn serve(compiled: &Path) -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    // SAFETY: the parent names only the file that it had compiled, in the user's own cache.
    let loaded = unsafe { WasmEngine::load(compiled) };
    subprocess::send(&mut output, &loaded.as_ref().map(drop))?;
    let Ok(mut engine) = loaded else { return Ok(()) };
    let memory_in_use = engine.memory_gauge();
    let watchdog = Watchdog::start(TIME_LIMIT, move || {
        if memory_in_use() > MEMORY_LIMIT {
            process::exit(OUT_OF_MEMORY)
        }
    });
    loop {
        let call = subprocess::receive(&mut input)?;
        subprocess::send(&mut output, &watchdog.watch(|| engine.call(&call))?)?;
    }
}
