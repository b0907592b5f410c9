//! The command line.

mod baseline;
mod changes;
mod check;
mod compile;
mod dictionary_query;
mod format;
mod lineage;
mod new;
mod output;
mod patch;
mod report;
mod rule;
mod run;
mod test;
mod workspaces;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::output::{complain, print};
use self::workspaces::SANDBOX;
use crate::{engine, lsp, sandbox, threads};

/// The exit code when an error or a warning remains.
const FOUND_FAULTS: u8 = 1;
/// The exit code when a command could not do its job. clap gives the same for wrong arguments.
pub const FAILED: u8 = 2;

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
        // Formatting hands many short jobs to the sandboxes, and a spare thread fills the gaps.
        let spare = usize::from(matches!(command, Command::Format(_)));
        threads::pool(threads::count() + spare).build_global()?;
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
