//! `cortex-lsp lineage`.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use cortex_analysis::lineage::{EdgeKind, Lineage, LineageEdge, LineageKind, lineage_of};
use cortex_model::project::SapVersion;
use cortex_model::text::Location;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::output::{print, shown};
use super::report::place;
use super::workspaces::open;
use crate::generators::version_parser;
use crate::graph;

#[derive(clap::Args)]
pub struct Arguments {
    /// A product's table or an SAP table, or one of its columns. Of tables with one name, MODULE/ says which
    #[arg(value_name = "[MODULE/]TABLE[.COLUMN]")]
    target: String,
    /// The SAP version to follow [default: the configured one, or else the one that has the table]
    #[arg(long, ignore_case = true, value_parser = version_parser())]
    sap_version: Option<SapVersion>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Mermaid,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let snapshot = &open(Path::new("."))?;
    let lineage = &lineage_of(snapshot, &arguments.target, arguments.sap_version)?;
    print(&match arguments.format {
        Format::Text => text(snapshot, lineage)?,
        Format::Json => format!("{:#}\n", graph::json(lineage, |location| json_place(snapshot, location))),
        Format::Mermaid => mermaid(lineage),
    })
}

fn text(snapshot: &Snapshot, lineage: &Lineage) -> Result<String> {
    let label = |index: usize| {
        let node = &lineage.nodes[index];
        let place = node.location.as_ref().and_then(|location| start_of(snapshot, location));
        node.name.clone() + &place.map_or(String::new(), |(path, line, _)| format!("  ({path}:{line})"))
    };
    let mut text = label(lineage.focus) + "\n";
    lineage.sap_version.iter().try_for_each(|version| writeln!(text, "SAP version: {version}"))?;
    let upstream: fn(&LineageEdge) -> _ = |edge| (edge.to, edge.from);
    for (heading, ends) in [("Comes from", upstream), ("Goes into", |edge| (edge.from, edge.to))] {
        let next = steps(lineage, ends);
        writeln!(text, "\n{heading}{}", if next.contains_key(&lineage.focus) { ":" } else { " nothing." })?;
        let below = |index, depth| next.get(&index).into_iter().flatten().rev().map(move |step| (step, depth + 1));
        let mut pending = below(lineage.focus, 0).collect_vec();
        // Each node is followed once, or paths that part and meet again would multiply.
        let mut followed = FxHashSet::from_iter([lineage.focus]);
        while let Some((Step { node, kinds }, depth)) = pending.pop() {
            let is_repeat = !followed.insert(*node) && next.contains_key(node);
            write!(text, "{}{}", "  ".repeat(depth), label(*node))?;
            if kinds[..] != [EdgeKind::Value] {
                write!(text, "  [{}]", kinds.iter().map(|kind| kind.name()).format(", "))?;
            }
            writeln!(text, "{}", if is_repeat { "  (as above)" } else { "" })?;
            if !is_repeat {
                pending.extend(below(*node, depth));
            }
        }
    }
    Ok(text)
}

/// All edges from one node to another.
struct Step {
    node: usize,
    kinds: Vec<EdgeKind>,
}

/// The steps from each node, where `ends` says from which end of an edge to which.
fn steps(lineage: &Lineage, ends: fn(&LineageEdge) -> (usize, usize)) -> FxHashMap<usize, Vec<Step>> {
    let mut kinds = lineage.edges.iter().map(|edge| (ends(edge), edge.kind)).into_group_map();
    let mut steps = FxHashMap::<_, Vec<_>>::default();
    for (start, node) in lineage.edges.iter().map(ends) {
        steps.entry(start).or_default().extend(kinds.remove(&(start, node)).map(|kinds| Step { node, kinds }));
    }
    steps
}

fn mermaid(lineage: &Lineage) -> String {
    let escaped = |character: char| match character {
        '.' | '_' | '-' => character.to_string(),
        _ if character.is_alphanumeric() => character.to_string(),
        _ => format!("#{};", u32::from(character)),
    };
    let nodes = lineage.nodes.iter().enumerate().map(|(index, node)| {
        let (open, close) = if node.kind == LineageKind::Product { ("[", "]") } else { ("[(", ")]") };
        format!("  {}{open}\"{}\"{close}\n", graph::id(index), node.name.chars().map(escaped).join(""))
    });
    let edges = lineage.edges.iter().map(|edge| {
        let arrow =
            if edge.kind == EdgeKind::Value { "-->".to_owned() } else { format!("-. {} .->", edge.kind.name()) };
        format!("  {} {arrow} {}\n", graph::id(edge.from), graph::id(edge.to))
    });
    format!("flowchart LR\n{}  style {} stroke-width:3px\n", nodes.chain(edges).join(""), graph::id(lineage.focus))
}

fn json_place(snapshot: &Snapshot, location: &Location) -> serde_json::Value {
    json!(
        start_of(snapshot, location)
            .map(|(path, line, column)| json!({ "path": path, "line": line, "column": column }))
    )
}

fn start_of(snapshot: &Snapshot, location: &Location) -> Option<(String, usize, usize)> {
    let (line, column) = place(snapshot.files().get(&location.path)?, location.range.start());
    Some((shown(&location.path), line, column))
}
