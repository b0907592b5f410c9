//! The direct edges in one SAP version, read from each definition when a walk first reaches it.

use cortex_model::path::FilePath;
use cortex_model::project::{Dataset, SapVersion};
use cortex_model::render::Role;
use cortex_model::sap::{Listing, flatten};
use cortex_model::text::{Location, Name, TextRange};
use cortex_model::workspace::{Definition, Snapshot, TableView, VariantView};
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::Candidates;
use super::names::Names;
use super::node::{Home, Node};
use super::reads::{self, Input};
use super::{EdgeKind, LineageKind, LineageNode};
use crate::edits::Refusal;
use crate::mentions::{Search, Stored, Subject};

/// The node at the other end of an edge.
pub(super) type Neighbour = (Node, EdgeKind);

pub(super) struct Flows<'a> {
    pub version: Option<SapVersion>,
    pub names: Names<'a>,
    snapshot: &'a Snapshot,
    has_columns: bool,
    /// The definitions that have not been met.
    candidates: Candidates,
    /// Of the definitions that have been met, those that publish each table, and those that read it.
    publishers: FxHashMap<Node, Vec<FilePath>>,
    readers: FxHashMap<Node, Vec<FilePath>>,
    already_read: FxHashSet<FilePath>,
    /// How and where each node is first declared.
    declarations: FxHashMap<Node, (Name, Location)>,
    /// For each node, those that bear on it, with the places in its file that read them. Conditions bear on a table.
    inputs: FxHashMap<Node, IndexMap<Neighbour, Vec<TextRange>>>,
    outputs: FxHashMap<Node, Vec<Neighbour>>,
}

impl<'a> Flows<'a> {
    pub(super) fn new(snapshot: &'a Snapshot, version: Option<SapVersion>, has_columns: bool) -> Self {
        let (names, candidates) = (Names::new(snapshot), Candidates::new(snapshot));
        let (publishers, readers, already_read, declarations, inputs, outputs) = Default::default();
        Self {
            version,
            names,
            snapshot,
            has_columns,
            candidates,
            publishers,
            readers,
            already_read,
            declarations,
            inputs,
            outputs,
        }
    }

    /// The table that `table` or `qualifier/table` means.
    pub(super) fn table(&mut self, wanted: &str) -> Result<Node, Refusal> {
        // An SAP table's own name can hold slashes.
        for name in std::iter::once(wanted).chain(wanted.rsplit_once('/').map(|(_, name)| name)) {
            self.meet_publishers(&name.into());
            self.meet_readers(&name.into());
        }
        self.names.table(wanted).or_else(|_| {
            // The refusal names the nearest of all tables.
            let all = self.candidates.take_all();
            self.meet(all);
            self.names.table(wanted)
        })
    }

    fn meet_publishers(&mut self, table: &Name) {
        let paths = self.candidates.take_publishers(table);
        self.meet(paths);
    }

    /// A foundation may build a raw table under another name than SAP's.
    fn meet_readers(&mut self, table: &Name) {
        let flat = flatten(table);
        let listed = self.snapshot.project().datasets().flat_map(Dataset::foundation_tables);
        let raw = listed.filter(|listed| listed.sap_name.as_ref().is_some_and(|name| flatten(name) == flat));
        let names = raw.map(|listed| &listed.name).chain([table]);
        let paths = names.flat_map(|name| self.candidates.take_readers(name)).collect();
        self.meet(paths);
    }

    /// Resolves definitions, and notes the tables that they publish and read.
    fn meet(&mut self, paths: Vec<FilePath>) {
        let (snapshot, version) = (self.snapshot, self.version);
        let definitions: Vec<_> = paths.par_iter().filter_map(|path| snapshot.definition(path)).collect();
        for definition in definitions {
            let path = &definition.file.path;
            for table in tables_of(snapshot, &definition, version).map(Node::published_by).unique() {
                self.names.add(&table);
                self.publishers.entry(table).or_default().push(path.clone());
            }
            let read = tables_of(snapshot, &definition, version).flat_map(|table| table.table.reads());
            for table in read.filter_map(|(table, found)| Node::found(snapshot, table, found)).unique() {
                self.names.add(&table);
                self.readers.entry(table).or_default().push(path.clone());
            }
        }
    }

    /// The names of a table's columns, if they are all known.
    pub(super) fn known_columns(&self, table: &Node) -> Option<Vec<Name>> {
        if table.home == Home::Sap {
            let raw = self.snapshot.sap_table(&table.table, self.version);
            return (raw.listing == Listing::Export).then(|| raw.fields().map(|field| field.name.clone()).collect());
        }
        let definitions = self.publishers.get(table)?.iter().filter_map(|path| self.snapshot.definition(path));
        let summaries = definitions.flat_map(|definition| {
            tables_of(self.snapshot, &definition, self.version).map(|it| it.table.summary.clone()).collect_vec()
        });
        let summaries = summaries.filter(|summary| summary.name == table.table).collect_vec();
        let names = summaries.iter().flat_map(|summary| summary.columns()).map(|column| column.name.clone());
        summaries.iter().all(|summary| summary.complete).then(|| names.collect())
    }

    /// What bears on a node, each with the places that read it.
    pub(super) fn inputs(&mut self, node: &Node) -> Vec<(Neighbour, Vec<TextRange>)> {
        self.meet_publishers(&node.table);
        // Taken, so that the other columns of the table do not go through them again.
        self.publishers.remove(&node.without_column()).iter().flatten().sorted().for_each(|path| self.read(path));
        let inputs = self.inputs.get(node).into_iter().flat_map(IndexMap::keys);
        inputs.map(|input| (input.clone(), self.places(input, node))).collect()
    }

    /// What a node bears on, each with the places that read the node.
    pub(super) fn outputs(&mut self, node: &Node) -> Vec<(Neighbour, Vec<TextRange>)> {
        self.meet_readers(&node.table);
        self.readers.remove(&node.without_column()).iter().flatten().sorted().for_each(|path| self.read(path));
        let outputs = self.outputs.get(node).into_iter().flatten();
        outputs.map(|(reader, kind)| ((reader.clone(), *kind), self.places(&(node.clone(), *kind), reader))).collect()
    }

    pub(super) fn describe(&mut self, node: &Node) -> LineageNode {
        // Its name must reach no other table. Only a product can take the name of an SAP table from it.
        self.meet_publishers(&node.table);
        if node.home != Home::Sap {
            self.meet_readers(&node.table);
        }
        let declaration = self.declarations.get(node).cloned();
        let (kind, location) = match node.home {
            Home::Module(_) => (LineageKind::Product, declaration.clone().map(|(_, location)| location)),
            Home::Sap => (LineageKind::Sap, self.annotation_of(node)),
            Home::Unknown(_) => (LineageKind::Unknown, None),
        };
        let column = node.column.clone().map(|folded| declaration.map_or(folded, |(name, _)| name));
        let table = self.names.of(&node.without_column());
        let name = column.as_ref().map_or(table.clone(), |column| format!("{table}.{column}"));
        LineageNode { name, table: node.table.clone(), column, kind, location }
    }

    pub(super) fn read(&mut self, path: &FilePath) {
        let is_new = self.already_read.insert(path.clone());
        let Some(definition) = is_new.then(|| self.snapshot.definition(path)).flatten() else { return };
        let tables = tables_of(self.snapshot, &definition, self.version);
        let as_value = |input| (EdgeKind::Value, input);
        for table in tables.unique_by(|table| std::ptr::from_ref(table.table)) {
            let node = Node::published_by(table);
            let place = (node.table.clone(), Location::new(path, table.action.range));
            self.add(&node, place.clone(), table.queries().flat_map(reads::tables).map(as_value));
            if !self.has_columns {
                continue;
            }
            for view in table.queries().filter(|view| view.query.sql.role == Role::Query) {
                for (column, name) in view.query.named_columns() {
                    let place = (name.clone(), Location::new(path, view.column_source(column)));
                    self.add(&node.with_column(name), place, reads::values(view, column).into_iter().map(as_value));
                }
            }
            self.add(&node, place.clone(), table.queries().flat_map(reads::conditions));
            for (name, inputs) in table.queries().flat_map(reads::writes) {
                self.add(&node.with_column(&name), (name, place.1.clone()), inputs.into_iter().map(as_value));
            }
        }
    }

    fn add(&mut self, node: &Node, declaration: (Name, Location), reads: impl IntoIterator<Item = (EdgeKind, Input)>) {
        let path = declaration.1.path.clone();
        let is_in_its_file = self.declarations.entry(node.clone()).or_insert(declaration).1.path == path;
        let inputs = self.inputs.entry(node.clone()).or_default();
        for (kind, (input, range)) in reads {
            let places = inputs.entry((input.clone(), kind)).or_insert_with(|| {
                self.outputs.entry(input).or_default().push((node.clone(), kind));
                Vec::new()
            });
            places.extend(is_in_its_file.then_some(range));
        }
    }

    fn places(&self, input: &Neighbour, reader: &Node) -> Vec<TextRange> {
        let places = self.inputs.get(reader).and_then(|inputs| inputs.get(input));
        places.into_iter().flatten().copied().unique().sorted_by_key(|range| range.start()).collect()
    }

    /// Not that of the other SAP version.
    fn annotation_of(&self, node: &Node) -> Option<Location> {
        let raw = Stored::Sap(node.table.clone());
        let raw = node.column.clone().map_or(Subject::Table(raw.clone()), |column| Subject::Column(raw, column));
        let folder_version = |place: &Location| SapVersion::parse(place.path.parent()?.file_name());
        let places = Search::new(self.snapshot, &raw).annotations().into_iter();
        let places = places.filter(|place| SapVersion::overlap(folder_version(place), self.version));
        places.find_or_first(|place| folder_version(place).is_some())
    }
}

fn tables_of<'a>(
    snapshot: &'a Snapshot,
    definition: &'a Definition,
    version: Option<SapVersion>,
) -> impl Iterator<Item = TableView<'a>> {
    let serving = definition.views(snapshot).filter(move |view| SapVersion::overlap(view.build.version, version));
    serving.flat_map(VariantView::tables)
}
