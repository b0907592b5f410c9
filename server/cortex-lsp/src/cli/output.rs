//! Writes to the terminal or a pipe.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use cortex_model::path::FilePath;

use crate::disk;

/// A path as seen from the current folder.
pub fn shown(path: &FilePath) -> String {
    static CURRENT: LazyLock<Option<FilePath>> = LazyLock::new(|| disk::absolute(Path::new(".")).ok());
    let relative = CURRENT.as_ref().and_then(|current| pathdiff::diff_paths(disk::native(path), disk::native(current)));
    let relative = relative.unwrap_or_else(|| PathBuf::from(path.as_str()));
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Writes exactly this to standard output.
pub fn print(text: &str) -> Result<()> {
    write_to(io::stdout().lock(), text)
}

/// Writes to standard output, with colours only where they are wanted.
pub fn print_styled(text: &str) -> Result<()> {
    write_to(anstream::stdout().lock(), text)
}

pub fn write_to(mut output: impl Write, text: &str) -> Result<()> {
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        // A reader such as `head` has seen enough, which must not change the exit code.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

/// Tells the user something, apart from the output that a pipe gets.
pub fn remark(note: &str) -> Result<()> {
    write_to(io::stderr(), &format!("note: {note}\n"))
}

pub fn complain(error: &anyhow::Error) {
    let _ = write_to(io::stderr(), &format!("error: {error:#}\n"));
}
