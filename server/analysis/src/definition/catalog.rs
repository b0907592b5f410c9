//! Tells a query about the tables outside it, and remembers the answers, to notice later when one has changed.

use std::cell::RefCell;
use std::sync::Arc;

use itertools::Itertools;

use crate::project::Build;
use crate::query::{Catalog, RelationKind, Summary};
use crate::render::Target;
use crate::snapshot::{Publication, Resolution, Snapshot};
use crate::syntax::sql::{Ident, Tree};

pub(super) struct Surroundings<'a> {
    /// Absent where every answer is already among the reads.
    workspace: Option<(&'a Snapshot, &'a Build)>,
    target: &'a Target,
    pub(super) own: Arc<Summary>,
    pub(super) scripts: Vec<Arc<Tree>>,
    reads: RefCell<Reads>,
}

#[derive(Clone, Default)]
pub(super) struct Reads(Vec<(Target, RelationKind)>);

impl<'a> Surroundings<'a> {
    pub(super) fn asking(snapshot: &'a Snapshot, build: &'a Build, target: &'a Target, own: Arc<Summary>) -> Self {
        Self { workspace: Some((snapshot, build)), ..Self::recalling(Reads::default(), target, own) }
    }

    pub(super) fn recalling(reads: Reads, target: &'a Target, own: Arc<Summary>) -> Self {
        Self { workspace: None, target, own, scripts: Vec::new(), reads: reads.into() }
    }

    pub(super) fn into_reads(self) -> Reads {
        self.reads.into_inner()
    }
}

impl Catalog for Surroundings<'_> {
    fn table(&self, path: &[Ident]) -> RelationKind {
        let Some(table) = Target::from_path(path) else { return RelationKind::Unknown };
        if table.name == self.target.name
            && self.target.dataset.as_ref().is_none_or(|own| Some(own) == table.dataset.as_ref())
            && self.target.project.as_ref().zip(table.project.as_ref()).is_none_or(|(own, named)| own == named)
        {
            return RelationKind::Own(self.own.clone());
        }
        let Reads(reads) = &mut *self.reads.borrow_mut();
        let position = reads.iter().position(|(read, _)| *read == table).unwrap_or_else(|| {
            let found = self.workspace.map(|(snapshot, build)| look_up(snapshot, build, &table));
            reads.push((table.clone(), found.unwrap_or_default()));
            reads.len() - 1
        });
        reads[position].1.clone()
    }

    fn earlier_statements(&self) -> &[Arc<Tree>] {
        &self.scripts
    }
}

impl Reads {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&Target, &RelationKind)> {
        self.0.iter().map(|(table, found)| (table, found))
    }

    pub(super) fn are_current(&self, snapshot: &Snapshot, build: &Build) -> bool {
        self.0.iter().all(|(table, earlier)| match (earlier, look_up(snapshot, build, table)) {
            (RelationKind::Sap(earlier), RelationKind::Sap(now)) => Arc::ptr_eq(earlier, &now),
            (RelationKind::Product(earlier), RelationKind::Product(now)) => {
                Arc::ptr_eq(earlier, &now) || *earlier == now
            }
            (earlier, now) => matches!((earlier, now), (RelationKind::Unknown, RelationKind::Unknown)),
        })
    }
}

impl Target {
    /// The table that a dotted name in SQL means. A project's name may hold dots itself.
    pub fn from_path(path: &[Ident]) -> Option<Self> {
        let [project @ .., dataset, name] = path else { return None };
        let project = (!project.is_empty()).then(|| project.iter().map(|part| &part.name).join(".").into());
        Some(Self { project, dataset: Some(dataset.name.clone()), name: name.name.clone() })
    }
}

fn look_up(snapshot: &Snapshot, build: &Build, table: &Target) -> RelationKind {
    let found = match snapshot.resolve(table, build.version) {
        Resolution::Foundation(dataset) => {
            snapshot.foundation_table(&dataset, &table.name, build.version).and_then(|listed| {
                Some(RelationKind::Sap(
                    snapshot.annotated_sap_table(listed.sap_name.as_ref()?, listed.annotation(build.version)),
                ))
            })
        }
        Resolution::UnlistedSap(_) => Some(RelationKind::Sap(snapshot.sap_table(&table.name, build.version))),
        Resolution::Published(publication) => Some(RelationKind::Product(summary(snapshot, build, &publication))),
        Resolution::Ambiguous(_) | Resolution::Missing | Resolution::Unknown => None,
    };
    found.unwrap_or_default()
}

/// Following only refs that close no cycle, no definition ever waits for itself.
fn summary(snapshot: &Snapshot, build: &Build, publication: &Publication) -> Arc<Summary> {
    let Publication { path, variant, action, target, .. } = publication;
    let is_upstream =
        snapshot.upstream(&build.definition).contains(path) && !snapshot.share_circle(&build.definition, path);
    let resolved = || Some(snapshot.definition(path)?.variants.get(*variant)?.tables.get(*action)?.summary.clone());
    is_upstream
        .then(resolved)
        .flatten()
        .unwrap_or_else(|| Arc::new(Summary::new(target.name.clone(), path.clone(), None)))
}
