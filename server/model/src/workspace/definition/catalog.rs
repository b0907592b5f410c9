//! Tells a query about the tables outside it, and remembers the answers, to notice later when one has changed.

use std::cell::RefCell;
use std::sync::Arc;

use cortex_sql::resolve::{Catalog, ResolvedSql, Schema};
use cortex_sql::syntax::{Ddl, Ident, StatementKind, TableSource, Tree};
use itertools::Itertools;

use crate::conventions::{SapQuery, StoredTable, Summary};
use crate::project::Build;
use crate::render::{RenderedSql, Target};
use crate::workspace::{Publication, Resolution, Snapshot};

pub(super) struct Surroundings<'a> {
    /// Absent where every answer is already among the reads.
    workspace: Option<(&'a Snapshot, &'a Build)>,
    pub(super) target: &'a Target,
    pub(super) own: Arc<Summary>,
    pub(super) scripts: Vec<Arc<Tree>>,
    reads: RefCell<Reads>,
}

#[derive(Clone, Default)]
pub(super) struct Reads(Vec<(Target, Option<StoredTable>)>);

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

    pub(super) fn resolve(&self, sql: Arc<RenderedSql>, tree: Arc<Tree>) -> SapQuery {
        let resolved = ResolvedSql::new(tree, self);
        let stored = resolved.tree.all_tables().map(|(id, table)| match &table.source {
            TableSource::Path { parts, .. } if resolved.schema(id).is_some() => self.stored_table(parts),
            _ => None,
        });
        let stored = stored.collect();
        SapQuery::new(sql, resolved, stored)
    }

    fn stored_table(&self, path: &[Ident]) -> Option<StoredTable> {
        let table = Target::from_path(path)?;
        if self.target.is_named_by(&table) {
            return Some(StoredTable::Own(self.own.clone()));
        }
        let Reads(reads) = &mut *self.reads.borrow_mut();
        let position = reads.iter().position(|(read, _)| *read == table).unwrap_or_else(|| {
            let found = self.workspace.and_then(|(snapshot, build)| look_up(snapshot, build, &table));
            reads.push((table.clone(), found));
            reads.len() - 1
        });
        reads[position].1.clone()
    }
}

impl Catalog for Surroundings<'_> {
    fn table(&self, path: &[Ident]) -> Option<Arc<dyn Schema>> {
        Some(Arc::new(self.stored_table(path)?))
    }

    fn earlier_statements(&self) -> &[Arc<Tree>] {
        &self.scripts
    }
}

impl Reads {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&Target, Option<&StoredTable>)> {
        self.0.iter().map(|(table, found)| (table, found.as_ref()))
    }

    pub(super) fn are_current(&self, snapshot: &Snapshot, build: &Build) -> bool {
        self.0.iter().all(|(table, earlier)| match (earlier, look_up(snapshot, build, table)) {
            (Some(StoredTable::Sap(earlier)), Some(StoredTable::Sap(now))) => Arc::ptr_eq(earlier, &now),
            (Some(StoredTable::Product(earlier)), Some(StoredTable::Product(now))) => {
                Arc::ptr_eq(earlier, &now) || earlier.stands_for(&now)
            }
            (earlier, now) => earlier.is_none() && now.is_none(),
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

    /// The statements that create, alter or drop this table.
    pub fn ddl_in<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = &'a Ddl> {
        let is_own = |ddl: &Ddl| Self::from_path(&ddl.name).is_some_and(|named| self.is_named_by(&named));
        tree.all_statements().filter_map(move |statement| match &statement.kind {
            StatementKind::Ddl(ddl) if is_own(ddl) => Some(&**ddl),
            _ => None,
        })
    }

    /// Whether a name in SQL means this table. A part that is not known here may be any.
    pub fn is_named_by(&self, named: &Self) -> bool {
        named.name == self.name
            && self.dataset.as_ref().is_none_or(|own| Some(own) == named.dataset.as_ref())
            && self.project.as_ref().zip(named.project.as_ref()).is_none_or(|(own, named)| own == named)
    }
}

fn look_up(snapshot: &Snapshot, build: &Build, table: &Target) -> Option<StoredTable> {
    match snapshot.resolve_for(table, build) {
        Resolution::Foundation(dataset) => {
            snapshot.foundation_table(&dataset, &table.name, build.version).and_then(|listed| {
                Some(StoredTable::Sap(
                    snapshot.annotated_sap_table(listed.sap_name.as_ref()?, listed.annotation(build.version)),
                ))
            })
        }
        Resolution::UnlistedSap(_) => Some(StoredTable::Sap(snapshot.sap_table(&table.name, build.version))),
        Resolution::Published(publication) => Some(StoredTable::Product(summary(snapshot, build, &publication))),
        Resolution::Ambiguous(_) | Resolution::Missing | Resolution::Unknown => None,
    }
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
