//! Set operations: which columns of the branches become one.

use itertools::Itertools;

use super::Resolver;
use crate::resolve::typing::{self, Branches};
use crate::resolve::{Column, ColumnId, Origin, Output, RelationKind};
use crate::syntax::{Body, HOLE_PREFIX, KeptColumns, Matching, QueryId, SetLink, SetOperation};
use crate::text::{Name, fold_case};

impl<'a> Resolver<'a> {
    pub(super) fn set_operation(&mut self, query: QueryId, set: &'a SetOperation) {
        let Some((first, rest)) = set.branches.split_first() else { return };
        match first {
            Body::Nested(input) if set.is_piped => self.input(*input),
            _ => self.body(query, first),
        }
        // The later branches of a recursive CTE read the columns of the first.
        self.query.combined_outputs[query.index()] = self.combine(query, set, std::slice::from_ref(first));
        rest.iter().for_each(|branch| self.body(query, branch));
        self.query.combined_outputs[query.index()] = self.combine(query, set, &set.branches);
    }

    fn combine(&mut self, query: QueryId, set: &SetOperation, branches: &[Body]) -> Output {
        let outputs = branches.iter().map(|branch| self.query.body_output(query, branch)).collect_vec();
        let (matched, complete) = match set.links.first().filter(|_| set.by_name) {
            None => (by_position(&outputs), outputs[0].complete),
            Some(link) => {
                let has_hole = set.links.iter().any(|link| self.tree.text[link.range].contains(HOLE_PREFIX));
                let names = self.kept_names(link, &outputs).into_iter();
                let namesakes = |name: Name| outputs.iter().filter_map(|output| output.get(&name)).collect();
                (names.map(namesakes).collect(), !has_hole && outputs.iter().all(|output| output.complete))
            }
        };
        let is_alike = |output: &&Output| output.complete && (set.by_name || output.columns.len() == matched.len());
        let (is_aligned, is_whole) = (outputs.iter().all(is_alike), branches.len() == set.branches.len());
        let typed = Branches { query, set, is_recursive: self.reads_itself(query, branches), is_aligned };
        let mut combined = Output::with_capacity(matched.len());
        combined.complete = complete;
        for columns in matched.into_iter().filter(|columns| !columns.is_empty()) {
            let name = self.query[columns[0]].name.clone();
            let value_type = match is_whole {
                true => typing::combined_type(self.query, typed, &columns),
                false => self.query[columns[0]].value_type.clone(),
            };
            for later in &columns[1..] {
                if !name.is_empty() && self.query[*later].name.eq_ignore_ascii_case(&name) {
                    self.query.first_branches.entry(*later).or_insert(columns[0]);
                }
            }
            let origin = Origin::Branches { complete: columns.len() == set.branches.len(), columns };
            combined.push(&name, self.add_column(Column { name: name.clone(), origin, value_type }));
        }
        combined
    }

    /// Whether a branch reads the recursive CTE whose body the branches are.
    fn reads_itself(&self, query: QueryId, branches: &[Body]) -> bool {
        let selects = branches.iter().flat_map(|branch| self.query.selects_in(branch));
        let mut tables = selects.flat_map(|select| self.query.tables_of(select));
        tables.any(|table| matches!(self.query.kind(*table), RelationKind::Cte(cte) if self.tree[*cte].query == query))
    }

    /// The names that come out of branches that are matched by name.
    fn kept_names(&self, link: &SetLink, outputs: &[&Output]) -> Vec<Name> {
        if !link.columns.is_empty() {
            return link.columns.iter().map(|column| column.name.clone()).collect();
        }
        let usual = if link.matching == Matching::Corresponding { KeptColumns::Inner } else { KeptColumns::Strict };
        let kept = link.kept.unwrap_or(usual);
        let naming = if kept == KeptColumns::Full { outputs } else { &outputs[..1] };
        let names = naming.iter().flat_map(|output| &output.columns).map(|column| self.query[*column].name.clone());
        let is_shared = |name: &Name| outputs.iter().all(|output| output.has(name) || !output.complete);
        names.unique_by(fold_case).filter(|name| kept != KeptColumns::Inner || is_shared(name)).collect()
    }
}

fn by_position(outputs: &[&Output]) -> Vec<Box<[ColumnId]>> {
    let first = outputs[0];
    let aligned = || outputs[1..].iter().filter(|output| output.complete && first.complete);
    let across = |(position, named): (usize, &ColumnId)| {
        std::iter::once(*named).chain(aligned().filter_map(|output| output.columns.get(position).copied())).collect()
    };
    first.columns.iter().enumerate().map(across).collect()
}
