//! Renaming names and files.

use cortex_analysis::edits::Change;
use cortex_analysis::ide::{self, Refusal};
use cortex_model::path::FilePath;
use cortex_model::text::TextSize;
use tower_lsp::lsp_types::{PrepareRenameResponse, WorkspaceEdit};

use crate::lsp::proposals::Proposals;
use crate::lsp::view::{View, ViewedFile};
use crate::lsp::workspace_edit::workspace_edit;

pub fn prepare_rename(source: &ViewedFile, offset: TextSize) -> Option<Result<PrepareRenameResponse, Refusal>> {
    let range = ide::prepare_rename(source.snapshot(), source.path(), offset).transpose()?;
    Some(range.map(|range| PrepareRenameResponse::Range(source.range(range))))
}

pub fn rename(
    source: &ViewedFile,
    offset: TextSize,
    new_name: &str,
    proposals: &Proposals,
) -> Option<Result<WorkspaceEdit, Refusal>> {
    let change = ide::rename(source.snapshot(), source.path(), offset, new_name).transpose()?;
    Some(change.and_then(|change| {
        proposals.remember(&change, source.snapshot().files(), Vec::new());
        workspace_edit(source.view, change)
    }))
}

/// What has to change with the files that the user is about to rename.
pub fn rename_files(
    view: &View,
    renames: &[(FilePath, FilePath)],
    proposals: &Proposals,
) -> Option<Result<WorkspaceEdit, Refusal>> {
    let files = view.snapshot.files();
    let follow = |(old, new): &(FilePath, FilePath)| {
        ide::rename_file(&view.snapshot, old, new)
            .map_err(|reason| Refusal(format!("{} cannot become {}. {reason}.", old.file_name(), new.file_name())))
    };
    let by_user = renames.iter().filter(|rename| !proposals.take(rename, files));
    let mut change: Change = match by_user.map(follow).collect() {
        Ok(change) => change,
        Err(refusal) => return Some(Err(refusal)),
    };
    let entry = |path: &FilePath| files.links().entry(path);
    change.renamed.retain(|(carried, _)| renames.iter().all(|(old, _)| entry(old) != entry(carried)));
    (!change.is_empty()).then(|| {
        proposals.remember(&change, files, renames.iter().map(|(old, _)| old.clone()).collect());
        workspace_edit(view, change)
    })
}
