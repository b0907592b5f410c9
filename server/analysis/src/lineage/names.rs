//! The names by which tables are asked for. Each table has one that reaches no other.

use cortex_model::text::{Name, fold_case, nearest};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::node::{Home, Node};
use crate::edits::Refusal;
use crate::mentions::Stored;

const SAP: &str = "sap";

pub(super) struct Names<'a> {
    snapshot: &'a Snapshot,
    /// By name in lower case.
    tables: FxHashMap<Name, Vec<Node>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, tables: FxHashMap::default() }
    }

    pub(super) fn add(&mut self, table: &Node) {
        let namesakes = self.tables.entry(fold_case(&table.table)).or_default();
        if !namesakes.contains(table) {
            namesakes.push(table.clone());
        }
    }

    /// The table that `table` or `qualifier/table` means.
    pub(super) fn table(&self, wanted: &str) -> Result<Node, Refusal> {
        let (qualifier, name) = split(wanted);
        let raw = fold_case(&name.into());
        match self.meanings(wanted)[..] {
            [table] => Ok(table.clone()),
            [] if qualifier.is_none_or(|it| it == SAP) && self.snapshot.sap_table(&raw, None).is_known() => {
                Ok(Node::of(self.snapshot, &Stored::Sap(raw)))
            }
            [] => {
                let known = self.tables.values().flatten().map(|table| table.table.clone()).sorted();
                let near = nearest(name, known.collect_vec()).map(|near| format!("; did you mean `{near}`?"));
                let meant = self.tables.get(&raw).map(|namesakes| format!("; ask for {}", self.choices(namesakes)));
                Err(Refusal(format!("There is no table `{wanted}`{}", meant.or(near).unwrap_or_default())))
            }
            ref several => {
                let are_products = matches!(several[0].home, Home::Module(_));
                let subject = if are_products { "Several modules publish" } else { "Several datasets hold" };
                Err(Refusal(format!("{subject} `{name}`; ask for {}", self.choices(several.iter().copied()))))
            }
        }
    }

    pub(super) fn is_in_use(&self, table: &Node) -> bool {
        self.tables.get(&fold_case(&table.table)).is_some_and(|namesakes| namesakes.contains(table))
    }

    /// The shortest name that reaches a table.
    pub(super) fn of(&self, table: &Node) -> String {
        let qualified = self.qualifiers(table).into_iter().map(|qualifier| format!("{qualifier}/{}", table.table));
        let names = std::iter::once(table.table.to_string()).chain(qualified);
        names.find_or_last(|name| self.meanings(name).iter().all(|meant| *meant == table)).unwrap_or_default()
    }

    fn choices<'n>(&self, tables: impl IntoIterator<Item = &'n Node>) -> String {
        tables.into_iter().map(|table| format!("`{}`", self.of(table))).sorted().join(" or ")
    }

    fn meanings(&self, wanted: &str) -> Vec<&Node> {
        // An SAP table's own name can hold slashes.
        let is_whole = self.tables.contains_key(&fold_case(&wanted.into()));
        let (qualifier, name) = if is_whole { (None, wanted) } else { split(wanted) };
        let namesakes = self.tables.get(&fold_case(&name.into())).into_iter().flatten();
        let fitting =
            namesakes.filter(|it| qualifier.is_none_or(|wanted| self.qualifiers(it).iter().any(|it| it == wanted)));
        // A bare name means a product before what it reads. A product can always be qualified further.
        let rank = |table: &Node| match table.home {
            Home::Module(_) if qualifier.is_some() => 3,
            Home::Module(_) => 0,
            Home::Sap => 1,
            Home::Unknown(_) => 2,
        };
        fitting.min_set_by_key(|table| (table.table != name, rank(table)))
    }

    /// The shortest first: `plants`, `products.plants` and so on to the whole module path, then the module's folder.
    fn qualifiers(&self, table: &Node) -> Vec<String> {
        match &table.home {
            Home::Sap => vec![SAP.to_owned()],
            Home::Unknown(dataset) => vec![dataset.as_deref().unwrap_or("unknown").to_owned()],
            Home::Module(folder) => {
                let path = self.snapshot.project().module_at(folder).map_or("", |module| module.path.as_str());
                let endings = path.rmatch_indices('.').map(|(dot, _)| &path[dot + 1..]);
                let folder = self.snapshot.shown(folder);
                endings.chain([path, folder]).map(str::to_owned).collect()
            }
        }
    }
}

fn split(wanted: &str) -> (Option<&str>, &str) {
    wanted.rsplit_once('/').map_or((None, wanted), |(qualifier, name)| (Some(qualifier), name))
}
