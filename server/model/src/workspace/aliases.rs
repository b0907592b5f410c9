//! The names that a workspace already gives to SAP fields.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Snapshot;
use crate::conventions::{SapField, Summary, SummaryColumn};
use crate::sap;
use crate::text::{Name, fold_case};
use crate::workspace::Definition;

pub struct UsualAliases {
    own: Counts,
    others: Arc<Counts>,
}

/// By field, then by table and alias, how many definitions use it.
#[derive(Default)]
pub(super) struct Counts(FxHashMap<Name, FxHashMap<(Name, Name), usize>>);

impl Snapshot {
    /// The aliases in `own`, and in the other definitions as they were last analysed. Completion cannot wait for more.
    pub fn usual_aliases(&self, own: &Definition) -> UsualAliases {
        let paths = || self.project().definitions().filter(|path| **path != own.file.path);
        let cache = &self.state.cache;
        let others = paths().map(|path| cache.latest(path, |cache| &cache.definitions)).collect::<Option<Vec<_>>>();
        let others = others
            .unwrap_or_else(|| self.index().into_iter().filter(|other| other.file.path != own.file.path).collect());
        let key = crate::render::hash_of(others.iter().map(|other| other.file.hash()).collect_vec());
        let mut kept = cache.aliases.lock();
        let (_, counts) = match &*kept {
            Some(current @ (counted, _)) if *counted == key => current,
            _ => kept.insert((key, Arc::new(Counts::of(others.iter().map(AsRef::as_ref))))),
        };
        UsualAliases { own: Counts::of([own]), others: counts.clone() }
    }
}

impl UsualAliases {
    /// Those used for this table's field, then for its namesakes in other tables, then the one made from its label.
    pub fn of(&self, field: &SapField) -> impl Iterator<Item = String> {
        let uses = [&self.own, &self.others].into_iter().filter_map(|counts| counts.0.get(&field.name)).flatten();
        let ranked =
            uses.sorted_by_key(|((table, alias), count)| (*table != field.table.name, Reverse(**count), alias));
        let made = field.known().map_or_else(|| sap::alias_for("field", &field.name), sap::Field::alias);
        ranked.map(|((_, alias), _)| alias.to_string()).chain([made]).unique()
    }
}

impl Counts {
    fn of<'a>(definitions: impl IntoIterator<Item = &'a Definition>) -> Self {
        let mut counts = Self::default();
        for definition in definitions {
            let variant = definition.variants.first().filter(|variant| variant.build.follows_modelling_standards());
            variant.iter().flat_map(|variant| &variant.tables).for_each(|table| counts.add(&table.summary));
        }
        counts
    }

    fn add(&mut self, summary: &Summary) {
        for column @ SummaryColumn { name: alias, field, .. } in summary.columns() {
            let is_standard = |field: &&SapField| {
                sap::has_suffix(alias, &field.name) && alias.len() > field.name.len() && fold_case(alias) == *alias
            };
            if let Some(field) = field.as_ref().or_else(|| column.amount()?.field.as_ref()).filter(is_standard) {
                let uses = self.0.entry(field.name.clone()).or_default();
                *uses.entry((field.table.name.clone(), alias.clone())).or_default() += 1;
            }
        }
    }
}
