//! Where a table or a column comes from, and where it goes, in one SAP version.

mod candidates;
mod flows;
mod graph;
mod names;
mod node;
mod readers;
mod reads;
#[cfg(test)]
mod tests;
mod unlisted;

use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::text::{TextRange, TextSize, nearest};
use cortex_model::workspace::Snapshot;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use self::flows::Flows;
pub use self::graph::{EdgeKind, Lineage, LineageEdge, LineageKind, LineageNode};
use self::node::Node;
pub use self::readers::Readers;
use crate::edits::Refusal;
use crate::mentions::{self, Stored, Subject};

/// That of the table or column at a position. Elsewhere in the SQL, or without a position, that of the file's table.
///
/// It is for the SAP version that the file serves; of two, the `wanted` one, or else the configured one.
pub fn lineage_at(
    snapshot: &Snapshot,
    path: &FilePath,
    offset: Option<TextSize>,
    wanted: Option<SapVersion>,
) -> Option<Lineage> {
    let named = offset.and_then(|offset| mentions::at(snapshot, path, offset).pop());
    let focus = match named.map(|hit| hit.subject) {
        Some(Subject::Column(table, name)) => Node::of(snapshot, &table).with_column(&name),
        Some(Subject::Table(table)) => Node::of(snapshot, &table),
        Some(Subject::Local(_)) | None => {
            let is_in_sql = |at| snapshot.definition(path).is_some_and(|it| it.sql_positions(snapshot, at).count() > 0);
            Node::of(snapshot, &offset.is_none_or(is_in_sql).then(|| Stored::described_by(snapshot, path))??)
        }
    };
    let served = versions_served_by(snapshot, path);
    let mut preferred = wanted.into_iter().chain(served.iter().copied()).chain(versions(snapshot));
    let version = preferred.find(|version| served.is_empty() || served.contains(version));
    let mut flows = Flows::new(snapshot, version, focus.column.is_some());
    // Of several files that publish one table, the one at hand is the place to show.
    flows.read(path);
    Some(around(flows, focus))
}

/// That of `table` or `table.column`, which may follow a module and a slash.
///
/// Unless an SAP version is `wanted`, it is for the configured one, or else for the one that has the target.
pub fn lineage_of(snapshot: &Snapshot, target: &str, wanted: Option<SapVersion>) -> Result<Lineage, Refusal> {
    let dot = target.rfind('.').filter(|dot| !target[*dot..].contains('/'));
    let (table, column) = dot.map_or((target, None), |dot| (&target[..dot], Some(&target[dot + 1..])));
    let find = |version| {
        let mut flows = Flows::new(snapshot, version, column.is_some());
        let table = flows.table(table)?;
        let focus = column.map_or(Ok(table.clone()), |column| column_of(&flows, &table, column))?;
        Ok::<_, Refusal>((flows.names.is_in_use(&table), flows, focus))
    };
    let versions = versions(snapshot);
    let first = wanted.or(versions.first().copied());
    let in_other = || {
        let found = find(Some(*versions.iter().find(|other| Some(**other) != first)?));
        found.ok().filter(|(is_in_use, ..)| *is_in_use)
    };
    let (_, flows, focus) = match (find(first), wanted) {
        (Ok(found @ (true, ..)), _) | (Ok(found), Some(_)) => found,
        (Ok(unused), None) => in_other().unwrap_or(unused),
        (Err(refusal), None) => in_other().ok_or(refusal)?,
        (Err(refusal), Some(wanted)) => {
            return Err(in_other().map_or(refusal, |_| Refusal(format!("`{target}` is not built for {wanted}"))));
        }
    };
    Ok(around(flows, focus))
}

/// The SAP versions that anything is built for, the configured one first.
fn versions(snapshot: &Snapshot) -> Vec<SapVersion> {
    let project = snapshot.project();
    let configured = project.instances().iter().filter(|it| it.is_enabled).filter_map(|it| it.configured_version);
    let built = project.definitions().flat_map(|path| project.builds(path)).filter_map(|build| build.version);
    configured.chain(built).unique().collect()
}

/// Those of a definition, or of an annotation's definitions or folder.
fn versions_served_by(snapshot: &Snapshot, path: &FilePath) -> Vec<SapVersion> {
    let project = snapshot.project();
    let described = project.annotated_by(path).iter().flat_map(|definition| project.builds(definition));
    let builds = project.builds(path).iter().chain(described.filter(|build| build.annotation.as_ref() == Some(path)));
    let of_folder = path.parent().and_then(|folder| SapVersion::parse(folder.file_name()));
    let served = builds.filter_map(|build| build.version).chain(of_folder).unique().collect_vec();
    match project.builds(path) {
        [] => versions(snapshot).into_iter().filter(|version| served.contains(version)).collect(),
        _ => served,
    }
}

fn column_of(flows: &Flows, table: &Node, column: &str) -> Result<Node, Refusal> {
    match flows.known_columns(table).filter(|known| !known.iter().any(|name| name.eq_ignore_ascii_case(column))) {
        Some(known) => {
            let hint = nearest(column, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            Err(Refusal(format!("`{}` has no column `{column}`{hint}", table.table)))
        }
        None => Ok(table.with_column(&column.into())),
    }
}

fn around(flows: Flows, focus: Node) -> Lineage {
    let mut walk = Walk { flows, nodes: IndexSet::from([focus.clone()]), edges: IndexMap::new() };
    let carriers = walk.sources_of(vec![focus.clone()]);
    if focus.column.is_some() {
        let conditions = carriers.iter().flat_map(|column| walk.conditions_on(column)).collect();
        walk.sources_of(conditions);
    }
    walk.readers_of(focus);
    let Walk { mut flows, nodes, edges } = walk;
    let nodes = nodes.iter().map(|node| flows.describe(node)).collect();
    Lineage { focus: 0, sap_version: flows.version, nodes, edges: edges.into_values().collect() }
}

struct Walk<'a> {
    flows: Flows<'a>,
    nodes: IndexSet<Node>,
    edges: IndexMap<(usize, usize, EdgeKind), LineageEdge>,
}

impl Walk<'_> {
    /// Follows values upstream, and returns every node on the way.
    fn sources_of(&mut self, mut pending: Vec<Node>) -> IndexSet<Node> {
        let mut seen: IndexSet<_> = pending.iter().cloned().collect();
        while let Some(node) = pending.pop() {
            for ((input, kind), reads) in self.flows.inputs(&node) {
                self.connect(&input, &node, kind, reads);
                pending.extend(seen.insert(input.clone()).then_some(input));
            }
        }
        seen
    }

    /// Adds the columns that choose the rows of a column's table, and returns them.
    fn conditions_on(&mut self, column: &Node) -> Vec<Node> {
        let mut conditions = self.flows.inputs(&column.without_column());
        conditions.retain(|((_, kind), _)| *kind != EdgeKind::Value);
        let connect = |((input, kind), reads): ((Node, _), _)| {
            self.connect(&input, column, kind, reads);
            input
        };
        conditions.into_iter().map(connect).collect()
    }

    /// A condition bears on every column of its table, so it leads to the table, and from there to other tables.
    fn readers_of(&mut self, start: Node) {
        let (mut pending, mut seen) = (vec![start.clone()], IndexSet::from([start]));
        while let Some(node) = pending.pop() {
            for ((reader, kind), reads) in self.flows.outputs(&node) {
                self.connect(&node, &reader, kind, reads);
                pending.extend(seen.insert(reader.clone()).then_some(reader));
            }
        }
    }

    fn connect(&mut self, from: &Node, to: &Node, kind: EdgeKind, reads: Vec<TextRange>) {
        let [from, to] = [from, to].map(|node| self.nodes.insert_full(node.clone()).0);
        self.edges.insert((from, to, kind), LineageEdge { from, to, kind, reads });
    }
}
