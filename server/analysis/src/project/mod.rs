//! What Cortex's build would see.

mod version;

pub use version::SapVersion;
