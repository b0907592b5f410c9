//! The last check on a change: read and render its files again, in every variant.

use cortex_model::path::FilePath;
use cortex_model::workspace::Snapshot;

use super::Change;

/// Whether the edits fit, and leave each file with no more faults than it had.
pub fn is_harmless(snapshot: &Snapshot, change: &Change) -> bool {
    let Some(changed) = change.applied_to(snapshot) else { return false };
    change.edits.keys().flat_map(|path| snapshot.files().names(path)).all(|path| {
        let renamed = change.renamed.iter().find(|(old, _)| old == path).map_or(path, |(_, new)| new);
        faults(&changed, renamed) <= faults(snapshot, path)
    })
}

/// Counts of faults, the gravest kind first: mending one of a graver kind may bring lesser ones to light.
fn faults(snapshot: &Snapshot, path: &FilePath) -> [usize; 4] {
    let Some(definition) = snapshot.definition(path) else {
        let yaml = snapshot.files().get(path).filter(|_| path.is_yaml());
        return [yaml.map_or(0, |file| file.yaml().errors.len()), 0, 0, 0];
    };
    let queries = || definition.queries();
    [
        definition.file.script().errors.len(),
        definition.variants.iter().map(|variant| variant.rendering.problems.len()).sum(),
        queries().map(|query| query.tree.errors.len()).sum(),
        queries().map(|query| query.problems.len()).sum(),
    ]
}
