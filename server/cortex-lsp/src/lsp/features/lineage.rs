//! Lineage as a call hierarchy, in which a table or column calls those that it reads, and as a graph.

use cortex_analysis::ide::Refusal;
use cortex_analysis::lineage::{EdgeKind, Lineage, LineageEdge, lineage_at, lineage_of};
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::text::TextSize;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyItem, CallHierarchyOutgoingCall, Position, Range, SymbolKind,
};

use crate::graph;
use crate::lsp::view::{View, ViewedFile};

pub fn prepare_hierarchy(source: &ViewedFile, offset: TextSize) -> Option<Vec<CallHierarchyItem>> {
    let lineage = lineage_at(source.snapshot(), source.path(), Some(offset), None)?;
    Some(vec![item(source, &lineage, lineage.focus, EdgeKind::Value)])
}

/// A table that only filters, joins or groups by a column is listed too.
pub fn readers(source: &ViewedFile, of: &CallHierarchyItem) -> Option<Vec<CallHierarchyIncomingCall>> {
    let lineage = lineage_of_item(source, of)?;
    let call = |edge: &LineageEdge| CallHierarchyIncomingCall {
        from: item(source, &lineage, edge.to, edge.kind),
        from_ranges: reads(source.view, &lineage, edge),
    };
    let own = lineage.edges.iter().filter(|edge| edge.from == lineage.focus);
    let (values, conditions): (Vec<_>, Vec<_>) = own.partition(|edge| edge.kind == EdgeKind::Value);
    let file = |edge: &LineageEdge| lineage.nodes[edge.to].location.as_ref().map(|location| location.path.clone());
    let with_value: FxHashSet<_> = values.iter().map(|edge| file(edge)).collect();
    let others = conditions.into_iter().filter(|edge| !with_value.contains(&file(edge)));
    Some(values.into_iter().chain(others).map(call).collect())
}

/// Only where its value comes from, as the conditions would be the same under every column of a table.
pub fn sources(source: &ViewedFile, of: &CallHierarchyItem) -> Option<Vec<CallHierarchyOutgoingCall>> {
    let lineage = lineage_of_item(source, of)?;
    let call = |edge: &LineageEdge| CallHierarchyOutgoingCall {
        to: item(source, &lineage, edge.from, edge.kind),
        from_ranges: reads(source.view, &lineage, edge),
    };
    let values = lineage.edges.iter().filter(|edge| edge.to == lineage.focus && edge.kind == EdgeKind::Value);
    Some(values.map(call).collect())
}

/// What a lineage is asked for: the `target` named, or else what is at `position`, or else the file's table.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LineageRequest {
    position: Option<Position>,
    target: Option<String>,
    sap_version: Option<SapVersion>,
}

pub fn lineage_graph(view: &View, path: &FilePath, request: &LineageRequest) -> Result<Value, Refusal> {
    let at = |offset| lineage_at(&view.snapshot, path, offset, request.sap_version);
    let at_position = |position| at(Some(view.source(path)?.offset(position)));
    let lineage = match &request.target {
        Some(target) => lineage_of(&view.snapshot, target, request.sap_version)?,
        None => (request.position.and_then(at_position).or_else(|| at(None)))
            .ok_or_else(|| Refusal(format!("{} describes no table.", path.file_name())))?,
    };
    Ok(graph::json(&lineage, |location| json!(view.location(location))))
}

/// An item's name reaches it wherever its text has moved, and its data keep the walk in one SAP version.
fn lineage_of_item(source: &ViewedFile, item: &CallHierarchyItem) -> Option<Lineage> {
    let version = item.data.as_ref().and_then(|data| SapVersion::parse(data.as_str()?));
    lineage_of(source.snapshot(), &item.name, version).ok()
}

/// A table that no file describes is placed at the start of `source`, as every item needs a place.
fn item(source: &ViewedFile, lineage: &Lineage, node: usize, edge: EdgeKind) -> CallHierarchyItem {
    let node = &lineage.nodes[node];
    let location = node.location.as_ref().and_then(|location| source.view.location(location));
    let (uri, range) =
        location.map_or_else(|| (source.view.uri(source.path()), Range::default()), |at| (at.uri, at.range));
    CallHierarchyItem {
        name: node.name.clone(),
        kind: if node.column.is_some() { SymbolKind::FIELD } else { SymbolKind::CLASS },
        tags: None,
        detail: (edge != EdgeKind::Value).then(|| edge.name().to_owned()),
        uri,
        range,
        selection_range: range,
        data: lineage.sap_version.map(|version| version.as_str().into()),
    }
}

fn reads(view: &View, lineage: &Lineage, edge: &LineageEdge) -> Vec<Range> {
    let reader = lineage.nodes[edge.to].location.as_ref().and_then(|location| view.source(&location.path));
    reader.iter().flat_map(|reader| edge.reads.iter().map(|&range| reader.range(range))).collect()
}
