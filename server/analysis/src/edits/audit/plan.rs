//! Works out which selects must pass a stamp along, from the stored tables up to the one that needs it.

use std::cell::LazyCell;

use cortex_model::conventions::{LOAD_STAMP, SOURCE_STAMP};
use cortex_model::render::Side;
use cortex_model::text::{TextEdit, TextRange, TextSize, offset};
use cortex_model::workspace::QueryView;
use cortex_sql::keywords::identifier;
use cortex_sql::resolve::{Binding, RelationKind};
use cortex_sql::syntax::{Body, ExprKind, ItemKind, QueryId, RowForm, SelectId, SetOperator, TableId, TableSource};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LOAD_TIME, newest_of};
use crate::edits::sql;

/// Stamps pass through this many CTEs at most, which bounds the recursion.
const MAX_DEPTH: usize = 200;

/// The plan is made on every keystroke, to know whether there is a fix.
const MAX_SELECTS: usize = 1000;

pub struct StampPlan<'a> {
    view: QueryView<'a>,
    /// The stored tables whose stamps count.
    sources: FxHashSet<TableId>,
    additions: IndexMap<SelectId, Addition>,
    /// The CTEs and subqueries that gain a stamp, with its name.
    exposed: FxHashMap<QueryId, String>,
}

#[derive(Default)]
struct Addition {
    items: Vec<String>,
    /// `DISTINCT` gives way to `GROUP BY`, as a stamp would tell equal rows apart.
    regroups: bool,
    /// The select's star passes on the stamp that its only table gains.
    passes_on: bool,
}

impl<'a> StampPlan<'a> {
    /// Every stored table counts, unless an incremental filter has already left out one that supplies no column.
    pub fn new(view: QueryView<'a>) -> Self {
        let query = view.query;
        let incremental = view.main_query(true).unwrap_or(view);
        let filtered = incremental.query.selects().flat_map(|(select, _)| incremental.query.filtered_tables(select));
        let filtered: FxHashSet<_> = filtered.map(|table| incremental.source(incremental.tree[table].range)).collect();
        let supplying = LazyCell::new(|| query.supplying_tables(query.named_columns().map(|(column, _)| column)));
        let counts = |table: &TableId| {
            filtered.is_empty() || filtered.contains(&view.source(view.tree[*table].range)) || supplying.contains(table)
        };
        let sources = query.relations().map(|(table, _)| table).filter(|table| stamp_name(view, *table).is_some());
        Self {
            view,
            sources: sources.filter(counts).collect(),
            additions: IndexMap::new(),
            exposed: FxHashMap::default(),
        }
    }

    /// The expression for the newest stamp of a select's sources. The CTEs and subqueries that must pass one on join the plan.
    pub fn newest_stamp(&mut self, select: SelectId) -> Option<String> {
        let stamps = self.stamps(select)?;
        let newest = newest_of(&stamps, |lines| sql::indented(self.view, lines));
        Some(if self.view.tree.aggregates(select) { format!("MAX({newest})") } else { newest })
    }

    /// The stamps that a select can read, such as `bkpf.recordstamp`, once the plan is carried out.
    pub fn stamps(&mut self, select: SelectId) -> Option<Vec<String>> {
        let view = self.view;
        let tables = view.query.tables_of(select);
        let mut stamps = Vec::new();
        for &table in tables {
            let is_plain_name = matches!(view.query.kind(table), RelationKind::Cte(_));
            let is_qualified = view.tree[table].alias.is_some() || is_plain_name || tables.len() > 1;
            let alias = Some(view.query.alias(table)).filter(|alias| is_qualified && !alias.is_empty());
            let qualifier = alias.map(|alias| identifier(alias) + ".").unwrap_or_default();
            stamps.extend(self.stamp_columns(table)?.into_iter().map(|column| format!("{qualifier}{column}")));
        }
        Some(stamps)
    }

    pub(super) fn add_to_output(&mut self, columns: &[&str]) -> Option<()> {
        let query = self.view.query;
        let root = query.root()?;
        let selects = Some(query.selects_of(root)).filter(|_| query.tree.selects.len() <= MAX_SELECTS)?;
        let is_stored = |table| query.is_upstream(table) || matches!(query.kind(table), RelationKind::Unknown);
        let is_generated = !query.relations().any(|(table, _)| is_stored(table));
        for &column in columns {
            if column == LOAD_STAMP || is_generated {
                // A constant tells no rows apart, so it is harmless under any set operation.
                self.is_editable(&self.view.tree[root].body, true).then_some(())?;
                let item = format!("{LOAD_TIME} AS {column}");
                selects.iter().for_each(|select| self.additions.entry(*select).or_default().items.push(item.clone()));
            } else {
                self.has_source(root).then_some(())?;
                self.expose(root, SOURCE_STAMP)?;
            }
        }
        Some(())
    }

    /// The edits of the whole plan.
    pub fn edits(&self) -> Option<Vec<TextEdit>> {
        Some(self.edits_by_select()?.into_values().flatten().collect())
    }

    pub(super) fn edits_by_select(&self) -> Option<IndexMap<SelectId, Vec<TextEdit>>> {
        let mut edits = IndexMap::new();
        for (select, _) in self.view.query.selects() {
            let mut of_select = self.narrow_stars(select)?;
            if let Some(addition) = self.additions.get(&select).filter(|addition| !addition.items.is_empty()) {
                of_select.extend(self.add(select, addition)?);
            }
            edits.extend((!of_select.is_empty()).then_some((select, of_select)));
        }
        Some(edits)
    }

    fn stamp_columns(&mut self, table: TableId) -> Option<Vec<String>> {
        let query = self.view.query;
        let Some(inner) = query.inner_query(table) else {
            let name = stamp_name(self.view, table).filter(|_| self.sources.contains(&table));
            return Some(name.map(str::to_owned).into_iter().collect());
        };
        if let Some(name) = self.exposed.get(&inner) {
            return Some(vec![name.clone()]);
        }
        let mut uncovered: FxHashSet<_> =
            query.base_tables(table).into_iter().filter(|base| self.sources.contains(base)).collect();
        let output = query.output_of(inner);
        let present = query.covering_stamps(inner, &mut uncovered);
        let present = present.into_iter().map(|column| identifier(&query[column].name)).collect();
        // What a helper prints cannot be edited, so it gives what stamps it has.
        if uncovered.is_empty() || !self.is_editable(&self.view.tree[inner].body, true) {
            return Some(present);
        }
        let is_read_unqualified = query.tree.all_exprs().any(|(expr, _)| match query.binding(expr) {
            Binding::Column { table, column, part: 0 } => query[column].name == SOURCE_STAMP && !query.is_own(table),
            _ => false,
        });
        let name = sql::free_name(SOURCE_STAMP, |name| output.has(name) || is_read_unqualified && name == SOURCE_STAMP);
        self.expose(inner, &name)?;
        Some(vec![name])
    }

    /// Makes a query output the newest stamp of its sources, as its last column.
    fn expose(&mut self, query: QueryId, name: &str) -> Option<()> {
        let view = self.view;
        (self.exposed.len() < MAX_DEPTH && self.is_editable(&view.tree[query].body, false)).then_some(())?;
        self.exposed.insert(query, name.to_owned());
        for select in view.query.selects_of(query) {
            let regroups = view.tree[select].distinct.is_some();
            (!regroups || self.can_regroup(query, select)).then_some(())?;
            let newest = self.newest_stamp(select)?;
            let passes_on = self.star_passes_on(select, name);
            let addition = self.additions.entry(select).or_default();
            (addition.regroups, addition.passes_on) = (regroups, passes_on);
            if !passes_on {
                addition.items.push(if regroups {
                    format!("MAX({newest}) AS {name}")
                } else {
                    format!("{newest} AS {name}")
                });
            }
        }
        Some(())
    }

    fn has_source(&self, query: QueryId) -> bool {
        let resolved = self.view.query;
        let tables = resolved.selects_of(query).into_iter().flat_map(|select| resolved.tables_of(select));
        tables.flat_map(|table| resolved.base_tables(*table)).any(|base| self.sources.contains(&base))
    }

    /// Whether every branch is typed out and whole, and no set operation would compare a new column that varies.
    fn is_editable(&self, body: &Body, is_constant: bool) -> bool {
        match body {
            Body::Select(select) => {
                let select = &self.view.tree[*select];
                let end = select.items.last().map(|item| item.range.end());
                let is_typed =
                    end.is_some_and(|end| self.view.query.sql.map.insertion_point(end, Side::Left).is_some());
                is_typed && select.has_select_list() && !select.incomplete && select.row == RowForm::Columns
            }
            Body::Nested(inner) => self.is_editable(&self.view.tree[*inner].body, is_constant),
            Body::SetOperation(set) => {
                (is_constant || set.operator == SetOperator::UnionAll)
                    && set.links.iter().all(|link| link.columns.is_empty())
                    && set.branches.iter().all(|branch| self.is_editable(branch, is_constant))
            }
            Body::Unknown => false,
        }
    }

    fn can_regroup(&self, query: QueryId, id: SelectId) -> bool {
        let (tree, select) = (self.view.tree, &self.view.tree[id]);
        let is_flat = |expr| !tree.is_window_call(expr) && !matches!(tree[expr].kind, ExprKind::Subquery { .. });
        select.is_standard()
            && !tree.aggregates(id)
            && select.qualify.is_none()
            && select.windows.is_empty()
            && tree[query].order_by.is_empty()
            && select.items.iter().all(|item| matches!(item.kind, ItemKind::Expr { .. }))
            && tree.late_exprs(id).all(is_flat)
    }

    fn star_passes_on(&self, select: SelectId, name: &str) -> bool {
        let (query, tree) = (self.view.query, self.view.tree);
        let [table] = query.tables_of(select) else { return false };
        let gains_it =
            query.inner_query(*table).and_then(|inner| self.exposed.get(&inner)).is_some_and(|gained| gained == name);
        let last = tree[select].items.len().saturating_sub(1);
        gains_it && self.stars(select).map(|(item, _)| item).dedup().eq([last]) && !tree.aggregates(select)
    }

    /// The position of each star of a select, with each table that it reads.
    fn stars(&self, select: SelectId) -> impl Iterator<Item = (usize, TableId)> {
        let query = self.view.query;
        let stars = query.tree[select].items.iter().enumerate().filter_map(|(position, item)| match &item.kind {
            ItemKind::Star(star) => Some((position, star)),
            _ => None,
        });
        stars.flat_map(move |(position, star)| {
            query.tables_behind(select, star).into_iter().map(move |it| (position, it))
        })
    }

    /// Keeps the stars of a select from passing on the stamps that its tables gain.
    fn narrow_stars(&self, select: SelectId) -> Option<Vec<TextEdit>> {
        let view = self.view;
        let is_wanted = self.additions.get(&select).is_some_and(|addition| addition.passes_on);
        let gained = self
            .stars(select)
            .filter_map(|(item, table)| Some((item, self.exposed.get(&view.query.inner_query(table)?)?)));
        let by_star = gained.filter(|_| !is_wanted).unique().into_group_map();
        let edits = by_star.into_iter().map(|(position, names)| {
            let (item, names) = (&view.tree[select].items[position], names.iter().join(", "));
            match &item.kind {
                ItemKind::Star(star) if star.is_implied => None,
                ItemKind::Star(star) if !star.except.is_empty() => {
                    sql::insert(view, star.except.last()?.range.end(), Side::Left, &format!(", {names}"))
                }
                ItemKind::Star(star) => {
                    let start = star.qualifier.map_or(item.range.start(), |it| view.tree[it].range.end());
                    let asterisk = start + offset(view.sql()[TextRange::new(start, item.range.end())].find('*')?);
                    sql::insert(view, asterisk + TextSize::of('*'), Side::Left, &format!(" EXCEPT ({names})"))
                }
                _ => None,
            }
        });
        edits.collect()
    }

    fn add(&self, id: SelectId, addition: &Addition) -> Option<Vec<TextEdit>> {
        let (view, select) = (self.view, &self.view.tree[id]);
        let position = self.position_for_stamp(id, addition);
        let mut edits = sql::insert_items(view, id, position, &addition.items)?;
        if let Some(distinct) = select.distinct.filter(|_| addition.regroups) {
            edits.push(sql::replace(view, TextRange::new(select.keyword.end(), distinct.end()), "")?);
            edits.push(sql::append_clause(view, id, &format!("GROUP BY {}", (1..=position).join(", ")))?);
        }
        Some(edits)
    }

    /// The standards put the source stamp before the load time, where that moves nothing that counts on its place.
    fn position_for_stamp(&self, id: SelectId, addition: &Addition) -> usize {
        let (query, select) = (self.view.query, &self.view.tree[id]);
        let last = query.select_output(id).columns.last().filter(|last| query[**last].name == LOAD_STAMP);
        let is_read = |last: &_| query.tree.all_exprs().any(|(expr, _)| query.binding(expr) == Binding::Alias(*last));
        let goes_before = last.is_some_and(|last| !is_read(last) && query.inputs(*last).is_empty())
            && query.root().is_some_and(|root| query.selects_of(root) == [id])
            && !(addition.regroups && select.items.len() == 1);
        select.items.len() - usize::from(goes_before)
    }
}

/// A ref to a table that we cannot see is taken for a product that follows the standards.
fn stamp_name(view: QueryView, table: TableId) -> Option<&'static str> {
    let is_ref = |range: &TextRange| view.query.sql.refs.iter().any(|found| found.sql == Some(*range));
    match (view.query.kind(table), &view.tree[table].source) {
        (RelationKind::Unknown, TableSource::Path { range, .. }) if is_ref(range) => Some(SOURCE_STAMP),
        _ => view.query.stamp_name(table),
    }
}
