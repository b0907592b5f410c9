//! Finding, reading, watching and writing workspaces.

mod bounds;
mod discover;
mod identity;
mod list;
mod read;
mod root;
mod roots;
mod watch;
mod write;

use std::io;
use std::path::Path;

use cortex_model::path::FilePath;

pub use self::discover::{Survey, discover};
pub use self::read::{read_text, read_text_below, text_content, text_of};
pub use self::roots::Roots;
pub use self::watch::{Waker, WatchedFolder, Watcher};
pub use self::write::write;

/// Links are not followed, so that a file keeps the name under which the user or the editor knows it.
pub fn absolute(path: &Path) -> io::Result<FilePath> {
    let path = std::path::absolute(path)?;
    let text = dunce::simplified(&path).to_str().ok_or_else(|| io::Error::other("its name is not valid Unicode"))?;
    Ok(FilePath::new(&text.replace(std::path::MAIN_SEPARATOR, "/")))
}

pub fn native(path: &FilePath) -> &Path {
    Path::new(path.as_str())
}
