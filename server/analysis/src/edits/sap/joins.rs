//! New joins, which leave the meaning of a select's stars and bare names as it was.

use std::sync::Arc;

use cortex_model::render::Side;
use cortex_model::sap::{self, Joined, StandardJoin};
use cortex_model::text::Name;
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::{Binding, Read};
use cortex_sql::syntax::{ExprId, ItemKind, SelectId, TableId};
use itertools::Itertools;

use super::{Extension, Lookup, with_stamps};
use crate::edits::{Change, patterns, sql};

#[derive(Clone)]
pub(super) struct Added {
    pub select: SelectId,
    pub alias: String,
    pub target: Target,
    /// What it is joined to: the alias of a table, or the key of a lookup.
    pub from: String,
}

#[derive(Clone)]
pub(super) enum Target {
    Raw(Arc<sap::Table>),
    Lookup(Lookup),
}

/// Joins the raw table `name` to one of a select's, and brings it into the audit stamp and the incremental filter.
///
/// The check that decides whether to offer this can call [`Extension::join_standard`] alone.
pub fn add_standard_join(view: QueryView, select: SelectId, name: &Name) -> Option<Change> {
    let mut extension = Extension::new(view);
    extension.join_standard(select, name)?;
    with_stamps(*view, &extension.finish()?)
}

impl Extension<'_> {
    /// Joins the raw table `name`, under that name, to the table of a select that has the best join to it.
    pub fn join_standard(&mut self, select: SelectId, name: &Name) -> Option<String> {
        let (query, to) = (self.view.query, self.raw_table(name)?);
        let raw =
            query.tables_of(select).iter().filter_map(|table| Some((*table, query.sap_table(*table)?))).collect_vec();
        let earlier = raw.iter().enumerate().map(|(position, (_, table))| Joined { table, is_lookup: position > 0 });
        let (position, join) = to.best_join_from(&earlier.collect_vec())?;
        let (table, from) = raw[position];
        let alias = self.alias(table)?;
        self.join_raw(select, (from, &alias), &join)
    }

    /// The alias of the table that a path of standard joins leads to. Joins that are there are used.
    pub(super) fn join_path(&mut self, table: TableId, path: &[StandardJoin]) -> Option<String> {
        let (reached, rest) = self.follow_joined(table, path);
        let select = self.select_of(table)?;
        let mut from = (self.view.query.sap_table(reached)?.clone(), self.alias(reached)?);
        for join in rest {
            from = (self.raw_table(&join.to)?, self.join_raw(select, (&from.0, &from.1), join)?);
        }
        Some(from.1)
    }

    /// How far along a path the select's own joins lead, and the rest of the path.
    pub(super) fn follow_joined<'p>(
        &self,
        mut table: TableId,
        mut path: &'p [StandardJoin],
    ) -> (TableId, &'p [StandardJoin]) {
        let query = self.view.query;
        let Some(select) = self.select_of(table).filter(|_| !path.is_empty()) else { return (table, path) };
        let equal = query.equal_reads(select);
        while let [join, rest @ ..] = path {
            let equals = |read: Read| equal.iter().filter(move |(own, _)| *own == read).map(|(_, other)| *other);
            let is_joined = |to: &&TableId| {
                let has = |(left, right): &(Name, Name)| {
                    let partners =
                        equal.iter().filter(|(_, own)| own.table == **to && query[own.column].name == *right);
                    // The value may come by way of a third table, but not from another use of the same one.
                    let mut values = partners.flat_map(|(partner, _)| equals(*partner).chain([*partner]));
                    values.any(|read| read.table == table && query[query.original(read.column)].name == *left)
                };
                query.sap_table(**to).is_some_and(|raw| raw.name == join.to) && join.fields.iter().all(has)
            };
            let Some(next) = query.tables_of(select).iter().find(is_joined) else { break };
            (table, path) = (*next, rest);
        }
        (table, path)
    }

    /// A raw table, if every SAP version that the definition serves has it.
    pub(super) fn raw_table(&self, name: &Name) -> Option<Arc<sap::Table>> {
        Some(self.view.snapshot.sap_table(name, self.view.build.version))
            .filter(|raw| self.view.definition.serves_only(raw.only_in))
    }

    fn join_raw(&mut self, select: SelectId, from: (&sap::Table, &str), join: &StandardJoin) -> Option<String> {
        let is_same = |added: &&Added| {
            added.select == select
                && added.from == from.1
                && matches!(&added.target, Target::Raw(it) if it.name == join.to)
        };
        if let Some(added) = self.joins.iter().find(is_same) {
            return Some(added.alias.clone());
        }
        let (to, alias) = (self.raw_table(&join.to)?, self.free_alias(select, &join.to));
        let mut conditions = patterns::join_conditions(join, from, (&to, &alias));
        conditions.extend(to.language.as_ref().map(|language| patterns::in_english(&alias, language)));
        let source = format!("${{{}}}", self.reference(&to.name)?);
        self.add_join(Added { select, alias, target: Target::Raw(to), from: from.1.to_owned() }, &source, &conditions)
    }

    /// Always a left join, so that no row is lost.
    pub(super) fn add_join(&mut self, added: Added, source: &str, conditions: &[String]) -> Option<String> {
        let (view, alias) = (self.view, added.alias.clone());
        self.narrow_star(added.select)?;
        self.edits.push(sql::add_join(view, added.select, &format!("LEFT JOIN {source} AS {alias}"), conditions)?);
        self.joins.push(added);
        Some(alias)
    }

    /// A bare `*` would take in the columns of the new table.
    fn narrow_star(&mut self, select: SelectId) -> Option<()> {
        let view = self.view;
        for item in &view.tree[select].items {
            if matches!(&item.kind, ItemKind::Star(star) if star.qualifier.is_none()) {
                let alias = self.alias(*view.query.tables_of(select).iter().exactly_one().ok()?)?;
                self.edits.push(sql::insert(view, item.range.start(), Side::Right, &format!("{alias}."))?);
            }
        }
        Some(())
    }

    /// Qualifies each bare name, in any run, that a newly joined table has too.
    pub(super) fn keep_names_unambiguous(&mut self) -> Option<()> {
        let own = self.view;
        let rewritten = self.edits.iter().map(|edit| edit.range).filter(|range| !range.is_empty()).collect_vec();
        for Added { select, target, .. } in self.joins.clone() {
            let keyword = own.source(own.tree[select].keyword);
            for view in own.queries() {
                for (expr, _) in view.tree.all_exprs() {
                    let Binding::Column { table, column, part: 0 } = view.query.binding(expr) else { continue };
                    let is_here = || {
                        view.query
                            .relation(table)
                            .is_some_and(|it| view.source(view.tree[it.select].keyword) == keyword)
                    };
                    let is_rewritten =
                        || rewritten.iter().any(|it| it.contains_range(view.source(view.tree[expr].range)));
                    if target.has(&view.query[column].name) && is_here() && !is_rewritten() {
                        self.qualify(view, table, expr)?;
                    }
                }
            }
        }
        Some(())
    }

    fn qualify(&mut self, view: QueryView, table: TableId, path: ExprId) -> Option<()> {
        let (mut other, range) = (Extension::new(view), view.tree[path].range);
        let alias = other.alias(table)?;
        let edit = match view.query.sql.map.to_source(range).exact {
            true => sql::replace(view, range, &format!("{alias}.{}", &view.sql()[range]))?,
            false => super::filter::name_default_table(view, range, &alias)?,
        };
        // An alias goes before the joins that are added at the same place.
        self.edits.splice(0..0, other.edits);
        self.edits.push(edit);
        Some(())
    }
}

impl Target {
    fn has(&self, column: &str) -> bool {
        match self {
            Self::Raw(raw) => raw.field(column).is_some(),
            Self::Lookup(lookup) => lookup.columns().iter().any(|own| own.eq_ignore_ascii_case(column)),
        }
    }
}

#[cfg(test)]
mod tests {
    use cortex_model::sap::Dictionary;
    use itertools::Itertools;

    use crate::edits::patterns;

    /// `tests/oracles/test_joins.py` executes each line of that file.
    #[test]
    fn the_list_of_all_built_in_joins_is_up_to_date() {
        let dictionary = Dictionary::default();
        let tables = dictionary.table_names().iter().map(|name| dictionary.table(name, None)).collect_vec();
        let mut lines = String::new();
        for (position, from) in tables.iter().enumerate() {
            for to in &tables[position + 1..] {
                for join in from.joins_to(to) {
                    let conditions = patterns::join_conditions(&join, (from, "a"), (to, "b"));
                    lines += &format!("{} {} {}\n", from.name, to.name, conditions.join(" AND "));
                }
            }
        }
        expect_test::expect_file!["../../../../../tests/oracles/dictionary_joins.txt"].assert_eq(&lines);
    }
}
