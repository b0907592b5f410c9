//! The signatures of the features that are not written yet. The server does not announce them.

use super::*;
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::{TextRange, TextSize};

pub fn document_symbols(_: &Snapshot, _: &FilePath) -> Vec<Symbol> {
    Vec::new()
}

pub fn workspace_symbols(_: &Snapshot, _: &str) -> Vec<Symbol> {
    Vec::new()
}

pub fn folds(_: &Snapshot, _: &FilePath) -> Vec<TextRange> {
    Vec::new()
}

pub fn tokens(_: &Snapshot, _: &FilePath) -> Vec<Token> {
    Vec::new()
}

pub fn refactorings(_: &Snapshot, _: &FilePath, _: TextRange) -> Vec<Action> {
    Vec::new()
}

pub fn lineage_at(_: &Snapshot, _: &FilePath, _: Option<TextSize>) -> Option<Lineage> {
    None
}

pub fn lineage_of(_: &Snapshot, _: &str) -> Result<Lineage, Refusal> {
    Err(Refusal("Lineage is not written yet.".into()))
}
