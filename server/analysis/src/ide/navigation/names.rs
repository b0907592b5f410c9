//! Columns, aliases, CTEs and tables, wherever they are named.

use itertools::Itertools;

use crate::ide::{Navigation, Reference};
use crate::mentions::{self, Hit, Mention, MentionKind, Search};
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::text::{Location, TextSize};

/// A use leads to its declaration, and that to its annotation. A SAP field has only the annotation.
pub(super) fn definition(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Navigation> {
    mentions::at(snapshot, path, offset).into_iter().find_map(|Hit { range, subject, is_declaration }| {
        let search = Search::new(snapshot, &subject);
        let mut targets = [search.declarations(), search.annotations()];
        if is_declaration {
            targets.reverse();
        }
        let targets = targets.into_iter().find(|targets| !targets.is_empty())?;
        Some(Navigation { origin: range, targets })
    })
}

pub(super) fn references(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Vec<Reference>> {
    let hit = mentions::at(snapshot, path, offset).pop()?;
    let is_saps = hit.subject.table().is_some() && hit.subject.product().is_none();
    let reference = |Mention { location, kind }| {
        let is_declaration = kind == MentionKind::Declaration || is_saps && kind == MentionKind::Annotation;
        Reference { location, is_declaration }
    };
    Some(Search::new(snapshot, &hit.subject).everywhere().into_iter().map(reference).collect())
}

pub(super) fn highlights(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Vec<Reference>> {
    let hits = Some(mentions::at(snapshot, path, offset)).filter(|hits| !hits.is_empty())?;
    let found = hits.iter().rev().flat_map(|hit| Search::new(snapshot, &hit.subject).in_file(path));
    let distinct = found.unique_by(|Mention { location: Location { range, .. }, .. }| *range);
    Some(distinct.map(|it| Reference { location: it.location, is_declaration: it.kind != MentionKind::Use }).collect())
}
