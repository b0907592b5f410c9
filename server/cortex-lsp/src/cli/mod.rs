//! The command line.

mod baseline;
mod changes;
mod check;
mod compile;
mod dictionary_query;
mod format;
mod lineage;
mod new;
mod patch;
mod report;
mod rule;
mod run;
mod test;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail, ensure};
use clap::{CommandFactory, Parser, Subcommand};
use cortex_model::path::FilePath;
use cortex_model::settings;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use crate::disk::{self, Roots};
use crate::sandbox::{self, Sandbox};
use crate::{engine, lsp, threads};

/// The exit code when an error or a warning remains.
const FOUND_FAULTS: u8 = 1;
/// The exit code when a command could not do its job. clap gives the same for wrong arguments.
pub const FAILED: u8 = 2;

static SANDBOX: LazyLock<Arc<Sandbox>> = LazyLock::new(|| Arc::new(Sandbox::new(threads::count())));

#[derive(Parser)]
#[command(name = crate::NAME, version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report the mistakes in a workspace, and fix them if asked
    Check(check::Arguments),
    /// Lay out the SQL in definitions
    Format(format::Arguments),
    /// Show what the changes since a commit do to the tables, and what they break
    Diff(changes::Arguments),
    /// Print a definition's SQL, exactly as Dataform renders it
    Compile(compile::Arguments),
    /// Run the written and the generated tests, offline
    Test(test::Arguments),
    /// Show the rows that a definition gives on sample rows
    Run(run::Arguments),
    /// Explain a rule, or list them all
    Rule(rule::Arguments),
    /// Show where a table or column comes from, and what it goes into
    Lineage(lineage::Arguments),
    /// Generate a module, a table or a test
    New(new::Arguments),
    /// Print SQL that exports SAP's dictionary for the tables in use
    DictionaryQuery(dictionary_query::Arguments),
    /// Run the language server
    Server {
        /// Speak over standard input and output, as it does anyway; some editors always pass this
        #[arg(long)]
        stdio: bool,
    },
    /// Print the script that gives a shell completions for this program
    Completions { shell: clap_complete::Shell },
    #[command(name = engine::SUBCOMMAND, hide = true, subcommand)]
    Engine(engine::Task),
}

pub fn run() -> ExitCode {
    // A sandbox starts sooner, and stays smaller, if it never builds the parser of arguments.
    let outcome = match std::env::args_os().nth(1).is_some_and(|first| first == sandbox::SUBCOMMAND) {
        true => sandbox::serve().map(|()| ExitCode::SUCCESS),
        false => execute(Arguments::parse().command),
    };
    outcome.unwrap_or_else(|error| {
        complain(&error);
        ExitCode::from(FAILED)
    })
}

fn execute(command: Command) -> Result<ExitCode> {
    if !matches!(command, Command::Engine(_)) {
        threads::pool(threads::count()).build_global()?;
    }
    // The sandboxes get ready while the workspace is read.
    match command {
        Command::Engine(_) | Command::Server { .. } | Command::Rule(_) | Command::Completions { .. } => {}
        Command::Compile(_) | Command::Run(_) => SANDBOX.warm_up(1),
        _ => SANDBOX.warm_up(threads::count()),
    }
    match command {
        Command::Check(arguments) => return check::run(&arguments),
        Command::Format(arguments) => return format::run(&arguments),
        Command::Diff(arguments) => return changes::run(&arguments),
        Command::Test(arguments) => return test::run(&arguments),
        Command::Run(arguments) => return run::run(&arguments),
        Command::Server { stdio: _ } => return lsp::run(),
        Command::Compile(arguments) => compile::run(&arguments)?,
        Command::Rule(arguments) => rule::run(&arguments)?,
        Command::Lineage(arguments) => lineage::run(&arguments)?,
        Command::New(arguments) => new::run(arguments)?,
        Command::DictionaryQuery(arguments) => dictionary_query::run(arguments)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), crate::NAME, &mut script);
            print(&String::from_utf8(script)?)?;
        }
        Command::Engine(task) => engine::run(task)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The workspace that holds `path`, or else the only one below it.
fn open(path: &Path) -> Result<Snapshot> {
    let path = existing(path)?;
    let roots = open_all(std::slice::from_ref(&path))?;
    let snapshot = roots.snapshot_for(&path).or_else(|| roots.snapshots().exactly_one().ok());
    let snapshot = snapshot.with_context(|| {
        let names = roots.snapshots().map(|snapshot| shown(snapshot.root())).sorted().join(", ");
        format!("there are several workspaces here, so run this inside one of them: {names}")
    })?;
    check_settings(&snapshot)?;
    Ok(snapshot)
}

/// The workspaces that hold `paths`, and those below them.
fn open_all(paths: &[FilePath]) -> Result<&'static mut Roots> {
    // The process ends sooner than the model could be dropped.
    let roots = Box::leak(Box::new(Roots::new(SANDBOX.clone())));
    for path in paths {
        if disk::native(path).is_dir() {
            disk::discover(path).iter().for_each(|inside| _ = roots.open(inside));
        } else {
            roots.open(path);
        }
    }
    let places = paths.iter().map(|path| path.as_str()).join(", ");
    ensure!(
        roots.snapshots().next().is_some(),
        "found no Cortex module in {places}; a module is a folder with a manifest.yaml and definitions/"
    );
    Ok(roots)
}

fn existing(path: &Path) -> Result<FilePath> {
    let found = path.symlink_metadata().and_then(|_| disk::absolute(path));
    found.with_context(|| format!("cannot open {}", path.display()))
}

/// Going on with default settings would give results that the user did not ask for.
fn check_settings(snapshot: &Snapshot) -> Result<()> {
    let file = snapshot.files().get(&snapshot.root().join(settings::FILE_NAME));
    let Some((file, error)) = file.zip(cortex_analysis::rules::settings_errors(snapshot).into_iter().next()) else {
        return Ok(());
    };
    let (line, column) = report::place(file, error.range.start());
    bail!("{}:{line}:{column}: {}", shown(&file.path), error.message)
}

/// A path as seen from the current folder.
fn shown(path: &FilePath) -> String {
    static CURRENT: LazyLock<Option<FilePath>> = LazyLock::new(|| disk::absolute(Path::new(".")).ok());
    let relative = CURRENT.as_ref().and_then(|current| pathdiff::diff_paths(disk::native(path), disk::native(current)));
    let relative = relative.unwrap_or_else(|| PathBuf::from(path.as_str()));
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Writes exactly this to standard output.
fn print(text: &str) -> Result<()> {
    write_to(io::stdout().lock(), text)
}

/// Writes to standard output, with colours only where they are wanted.
fn print_styled(text: &str) -> Result<()> {
    write_to(anstream::stdout().lock(), text)
}

fn write_to(mut output: impl Write, text: &str) -> Result<()> {
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        // A reader such as `head` has seen enough, which must not change the exit code.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

/// Tells the user something, apart from the output that a pipe gets.
fn remark(note: &str) -> Result<()> {
    write_to(io::stderr(), &format!("note: {note}\n"))
}

fn complain(error: &anyhow::Error) {
    let _ = write_to(io::stderr(), &format!("error: {error:#}\n"));
}
