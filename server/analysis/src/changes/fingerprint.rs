//! Hashes of what a query computes: one for which rows it has, and one for the values of each column.
//!
//! Layout, comments, aliases, spare brackets, unused CTEs and the order of conditions leave them alone. A form that is
//! not followed here counts with all its tokens and all that it could read, so equal hashes mean equal results.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use cortex_model::conventions::StoredTable;
use cortex_model::text::{Name, TextRange, TextSize, fold_case};
use cortex_model::workspace::QueryView;
use cortex_sql::format::with_upper_keywords;
use cortex_sql::resolve::{Binding, ColumnId, Origin, Read, Referent, RelationKind};
use cortex_sql::syntax::{
    Body, ExprId, ExprKind, Form, HOLE_PREFIX, ItemKind, Literal, Operator, QueryId, RowForm, SelectId, SetOperator,
    SubqueryKind, TableId, TableSource, Token, TokenKind,
};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{Effect, Effects};

#[derive(Clone, Copy, Default)]
pub(super) struct Fingerprint {
    pub hash: u64,
    /// Whether it rests on something that has changed in another table.
    pub reads_change: bool,
}

pub(super) struct Fingerprints<'a> {
    view: QueryView<'a>,
    upstream: &'a Effects,
    tokens: Vec<(Token, Cow<'a, str>)>,
    /// The aliases and the names of CTEs, by their starts.
    local_names: FxHashMap<TextSize, Referent>,
    recursive: FxHashSet<QueryId>,
    columns: FxHashMap<ColumnId, Fingerprint>,
    queries: FxHashMap<QueryId, Fingerprint>,
    relations: FxHashMap<TableId, u64>,
}

impl Fingerprint {
    pub fn of(value: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self { hash: hasher.finish(), reads_change: false }
    }

    pub fn and(self, parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(self, |whole, part| Self {
            reads_change: whole.reads_change || part.reads_change,
            ..Self::of((whole.hash, part.hash))
        })
    }

    fn and_in_any_order(self, parts: Vec<Self>) -> Self {
        self.and(parts.into_iter().sorted_by_key(|part| part.hash))
    }
}

impl<'a> Fingerprints<'a> {
    pub fn new(view: QueryView<'a>, upstream: &'a Effects) -> Self {
        let withs = view.tree.queries.iter().filter_map(|query| query.with.as_ref()).filter(|with| with.recursive);
        let recursive = withs.flat_map(|with| &with.ctes).map(|cte| view.tree[*cte].query).collect();
        let mut tokens: Vec<_> = with_upper_keywords(view.tree).collect();
        tokens.retain(|(token, _)| token.kind != TokenKind::Comment);
        let (columns, queries, relations) = Default::default();
        let local_names = view.query.occurrences(|_| true).into_iter();
        let local_names = local_names.filter(|it| matches!(it.referent, Referent::Alias(_) | Referent::Cte(_)));
        let local_names = local_names.map(|it| (it.ident.range.start(), it.referent)).collect();
        let mut all = Self { view, upstream, tokens, local_names, recursive, columns, queries, relations };
        // Left to the last of them, a long chain of CTEs would overflow the stack.
        for cte in &view.tree.ctes {
            all.rows(cte.query);
            all.columns_of(cte.query);
        }
        all
    }

    pub fn rows(&mut self, id: QueryId) -> Fingerprint {
        // A recursive query finds the placeholder.
        if let Some(known) = self.queries.get(&id) {
            return *known;
        }
        self.queries.insert(id, Fingerprint::default());
        let (view, query) = (self.view, &self.view.tree[id]);
        let mut rows = self.body(id, &query.body);
        // A table keeps no order, but an array or a limit does.
        if query.limit.is_some() || view.query.root() != Some(id) {
            for key in &query.order_by {
                rows = rows.and([
                    self.expr(key.expr),
                    Fingerprint::of((key.order.descending == Some(true), key.order.nulls_first)),
                ]);
                rows = rows.and(key.collation.map(|collation| self.expr(collation)));
            }
        }
        rows = rows.and(query.limit.map(|limit| self.text(limit.range)));
        if self.recursive.contains(&id) {
            rows = rows.and([self.columns_of(id)]);
        }
        self.queries.insert(id, rows);
        rows
    }

    pub fn column(&mut self, id: ColumnId) -> Fingerprint {
        if let Some(known) = self.columns.get(&id) {
            return *known;
        }
        self.columns.insert(id, Fingerprint::default());
        let query = self.view.query;
        let values = match &query[id].origin {
            Origin::Stored(table) if query.is_element(*table, &query[id].name) => Fingerprint::default(),
            Origin::Stored(table) => self.stored_column(*table, fold_case(&query[id].name)),
            Origin::Item { expr, .. } | Origin::Field { expr, .. } => self.expr(*expr),
            Origin::Star { table, column, .. } => self.read(*table, *column),
            Origin::Branches { columns, .. } => {
                Fingerprint::of("branches").and(columns.iter().map(|it| self.column(*it)))
            }
            Origin::Unpacked { column, .. } => Fingerprint::of(fold_case(&query[id].name)).and([self.column(*column)]),
            Origin::Unpivoted { columns, .. } => {
                Fingerprint::of("unpivoted").and(columns.iter().map(|it| self.column(*it)))
            }
        };
        self.columns.insert(id, values);
        values
    }

    /// All the tokens in a range, with all that its query could read.
    pub fn everything(&mut self, range: TextRange) -> Fingerprint {
        let tables = self.view.query.relations().map(|(table, _)| table).collect_vec();
        self.text(range).and(tables.into_iter().flat_map(|table| [self.source(table), self.whole_row(table)]))
    }

    fn body(&mut self, query: QueryId, body: &Body) -> Fingerprint {
        match body {
            Body::Select(select) => self.select(*select),
            Body::Nested(inner) => self.rows(*inner),
            Body::SetOperation(set) => {
                let links = Fingerprint::of("set").and(set.links.iter().map(|link| self.text(link.range)));
                let rows = links.and(set.branches.iter().map(|branch| self.body(query, branch)));
                let compares_rows = set.operator != SetOperator::UnionAll || !self.view.query.output_of(query).complete;
                rows.and(compares_rows.then(|| self.columns_of(query)))
            }
            Body::Unknown => self.everything(self.view.tree[query].range),
        }
    }

    fn select(&mut self, id: SelectId) -> Fingerprint {
        let (query, tree) = (self.view.query, self.view.tree);
        let (select, output) = (&tree[id], query.select_output(id));
        let mut rows =
            Fingerprint::of((select.distinct.is_some(), tree.aggregates(id), select.row == RowForm::Columns));
        for &table in select.tables() {
            rows = rows.and([self.source(table), self.join(table)]);
        }
        for clause in [select.filter, select.having, select.qualify] {
            rows = rows.and([clause.map_or_else(Fingerprint::default, |clause| self.expr(clause.condition))]);
        }
        let keys = select.group_by.iter().flat_map(|group_by| &group_by.keys).map(|key| self.expr(*key)).collect();
        rows = rows.and_in_any_order(keys);
        if select.distinct.is_some() || select.group_by.as_ref().is_some_and(|group_by| group_by.all) {
            let is_key = |column: &&ColumnId| match query[**column].origin {
                Origin::Item { expr, .. } => select.distinct.is_some() || tree.may_be_group_key(expr),
                _ => true,
            };
            rows = rows.and_in_any_order(output.columns.iter().filter(is_key).map(|it| self.column(*it)).collect());
        }

        let is_followed = matches!(select.form, Form::Standard)
            && !select.incomplete
            && select.privacy.is_none()
            && select.row != RowForm::Value
            && select.tables().iter().all(|table| self.is_plain(*table))
            && select.from.as_ref().is_none_or(|from| from.brackets.is_empty());
        let mut unfollowed = Vec::from_iter((!is_followed).then_some(select.range));
        unfollowed.extend(select.items.iter().filter_map(|item| match item.kind {
            ItemKind::Star(_) | ItemKind::Unknown if !output.complete => Some(item.range),
            _ => None,
        }));
        if !unfollowed.is_empty() {
            rows = rows.and(unfollowed.into_iter().map(|range| self.text(range)));
            rows = rows.and(select.tables().iter().map(|table| self.whole_row(*table)));
            rows = rows.and(output.columns.iter().filter(|_| !is_followed).map(|column| self.column(*column)));
        }
        for named in &select.windows {
            rows = rows.and([Fingerprint::of(named.name.key()), self.text(named.window.range)]);
            rows = rows.and(named.window.keys().map(|key| self.expr(key)));
        }
        rows.and(select.group_by.iter().filter(|group_by| group_by.has_sets).map(|group_by| self.text(group_by.range)))
    }

    fn is_plain(&self, id: TableId) -> bool {
        let table = &self.view.tree[id];
        let is_known = match table.source {
            TableSource::Path { .. } => !matches!(self.view.query.kind(id), RelationKind::Array(_)),
            TableSource::Subquery(_) | TableSource::Unnest { .. } | TableSource::Reshaped(_) => true,
            TableSource::Function(_) | TableSource::Input(_) | TableSource::Unknown => false,
        };
        is_known && table.sample.is_none() && table.system_time.is_none()
    }

    /// The rows that a table brings to its select.
    fn source(&mut self, id: TableId) -> Fingerprint {
        match (&self.view.tree[id].source, self.view.query.inner_query(id)) {
            (_, Some(inner)) => self.rows(inner),
            (TableSource::Unnest { array }, _) => self.expr(*array),
            (TableSource::Path { parts, range }, _) if matches!(self.view.query.kind(id), RelationKind::Array(_)) => {
                let query = self.view.query;
                let owner = query.relation(id).and_then(|it| query.table_in_scope(it.select, &parts[0].name));
                self.text(*range).and(owner.map(|owner| self.whole_row(owner)))
            }
            (TableSource::Function(call), _) => {
                let input = call.input.map(|input| self.rows(input).and([self.columns_of(input)]));
                input.unwrap_or_default().and(call.arguments.iter().map(|(_, argument)| self.expr(*argument)))
            }
            _ => {
                let reads_change = self.effects(id).any(|effect| effect.has_other_rows);
                Fingerprint { reads_change, ..Fingerprint::of(self.stored_name(id)) }
            }
        }
    }

    fn join(&mut self, table: TableId) -> Fingerprint {
        let Some(join) = &self.view.tree[table].join else { return Fingerprint::default() };
        let query = self.view.query;
        let shared = query.using_columns(table).iter().flat_map(|using| [using.left, using.right]);
        let shared = shared.filter_map(|side| Some(self.read(side.table()?, side.column()?))).collect();
        let names = join.using.iter().map(|name| name.key()).sorted().collect_vec();
        Fingerprint::of((join.kind as u8, names))
            .and_in_any_order(shared)
            .and(join.on.map(|on| self.expr(on.condition)))
    }

    fn expr(&mut self, id: ExprId) -> Fingerprint {
        let (query, tree) = (self.view.query, self.view.tree);
        let id = tree.unnested(id);
        let expr = &tree[id];
        let fields = |from: usize| match &expr.kind {
            ExprKind::Path(parts) => parts.iter().skip(from).map(|part| Fingerprint::of(part.key())).collect(),
            _ => Vec::new(),
        };
        match (query.binding(id), &expr.kind) {
            _ if matches!(expr.kind, ExprKind::Path(_)) && tree.text[expr.range].contains(HOLE_PREFIX) => {
                self.text(expr.range)
            }
            (Binding::Column { table, column, part }, _) => {
                let merged = query.merged_into(Read { table, column }).filter(|_| part == 0);
                let merged = merged.map(|right| self.read(right.table, right.column)).collect_vec();
                self.read(table, column).and(fields(usize::from(part) + 1)).and(merged)
            }
            (Binding::Alias(column), _) => self.column(column).and(fields(1)),
            (Binding::Row(table), _) => self.whole_row(table).and(fields(1)),
            (_, ExprKind::Literal(literal)) if *literal != Literal::WithHole => Fingerprint::of(literal),
            (_, ExprKind::Binary(Operator::And)) => Fingerprint::of("and")
                .and_in_any_order(tree.conjuncts(id).into_iter().map(|it| self.expr(it)).collect()),
            (_, ExprKind::Binary(operator)) => {
                let operands = expr.operands.iter().map(|operand| self.expr(*operand)).collect();
                match operator {
                    Operator::Or | Operator::Equal | Operator::NotEqual => {
                        Fingerprint::of(operator).and_in_any_order(operands)
                    }
                    _ => Fingerprint::of(operator).and(operands),
                }
            }
            (_, ExprKind::Subquery { query: inner, kind }) => {
                let rows = Fingerprint::of(*kind as u8).and([self.rows(*inner)]);
                rows.and((*kind != SubqueryKind::Exists).then(|| self.columns_of(*inner)))
            }
            (_, kind) => {
                let (mut whole, mut done) = (Fingerprint::default(), expr.range.start());
                for &operand in &expr.operands {
                    let range = tree[operand].range;
                    whole = whole.and([self.text(TextRange::new(done, range.start().max(done))), self.expr(operand)]);
                    done = range.end().max(done);
                }
                let mut whole = whole.and([self.text(TextRange::new(done, expr.range.end().max(done)))]);
                if let ExprKind::Struct(fields) = kind {
                    let unaliased = expr.operands.iter().zip(&fields.aliases).filter(|(_, alias)| alias.is_none());
                    whole =
                        whole.and(unaliased.map(|(it, _)| Fingerprint::of(tree.implicit_name(*it).map(|it| &it.name))));
                }
                // A name that is not resolved may be any column of any table.
                let is_unresolved = matches!(kind, ExprKind::Path(_) | ExprKind::Unknown | ExprKind::Resource(_));
                let select = query.place(id).map(|place| place.select).filter(|_| is_unresolved);
                let tables = select.into_iter().flat_map(|select| query.tables_in_scope(select));
                let reads_change = { tables }.any(|table| self.effects(table).any(Effect::changes_values));
                let calls_change =
                    matches!(kind, ExprKind::Call(call) if self.upstream.reach_call(self.view, call.name.range));
                Fingerprint { reads_change: reads_change || calls_change || whole.reads_change, ..whole }
            }
        }
    }

    fn read(&mut self, table: TableId, column: ColumnId) -> Fingerprint {
        Fingerprint::of(self.relation(table)).and([self.column(column)])
    }

    fn stored_column(&mut self, table: TableId, name: Name) -> Fingerprint {
        let reads_change = self.effects(table).any(|effect| effect.columns.contains(&name));
        let name = self.effects(table).find_map(|effect| effect.old_names.get(&name)).unwrap_or(&name);
        Fingerprint { reads_change, ..Fingerprint::of(name) }
    }

    fn whole_row(&mut self, table: TableId) -> Fingerprint {
        let reads_change = self.effects(table).any(|effect| effect.changes_values() || effect.has_other_shape);
        let row = Fingerprint { reads_change, ..Fingerprint::of(self.relation(table)) };
        row.and(self.view.query.inner_query(table).map(|inner| self.columns_of(inner)))
    }

    /// With their names, which the fields of a struct take.
    fn columns_of(&mut self, id: QueryId) -> Fingerprint {
        let query = self.view.query;
        let columns = query.output_of(id).columns.iter();
        Fingerprint::default()
            .and(columns.flat_map(|it| [Fingerprint::of(fold_case(&query[*it].name)), self.column(*it)]))
    }

    /// Tells the tables of a select apart without their aliases: by what they read, then by their order.
    fn relation(&mut self, table: TableId) -> u64 {
        let query = self.view.query;
        if let Some(select) = query.relation(table).map(|it| it.select).filter(|_| !self.relations.contains_key(&table))
        {
            let depth = std::iter::successors(Some(select), |select| query.scope(*select)?.outer).count();
            let mut seen = FxHashMap::<_, usize>::default();
            for &sibling in query.tables_of(select) {
                let bases = query.base_tables(sibling).into_iter().map(|base| self.stored_name(base)).min();
                let ordinal = seen.entry(bases).and_modify(|count| *count += 1).or_default();
                self.relations.insert(sibling, Fingerprint::of((bases, *ordinal, depth)).hash);
            }
        }
        self.relations.get(&table).copied().unwrap_or_default()
    }

    fn stored_name(&self, table: TableId) -> u64 {
        match &self.view.tree[table].source {
            TableSource::Path { parts, range } if !self.view.query.is_own(table) => {
                match parts.iter().any(|it| it.is_unknown()) {
                    true => self.spelling(*range).hash,
                    false => Fingerprint::of(parts.iter().map(|part| &part.name).collect_vec()).hash,
                }
            }
            _ => 0,
        }
    }

    fn effects(&self, table: TableId) -> impl Iterator<Item = &'a Effect> + use<'a> {
        let (upstream, version) = (self.upstream, self.view.build.version);
        let product = match self.view.query.stored_table(table) {
            Some(StoredTable::Product(summary)) => Some(upstream.on(summary, version)),
            _ => None,
        };
        product.into_iter().flatten()
    }

    /// The tokens in a range, with each alias and each name of a CTE as what it stands for.
    fn text(&mut self, range: TextRange) -> Fingerprint {
        let mut text = Fingerprint::default();
        for position in self.positions_in(range) {
            let token = match self.local_names.get(&self.tokens[position].0.range.start()).copied() {
                Some(Referent::Alias(table)) => Fingerprint::of(self.relation(table)),
                Some(Referent::Cte(cte)) => {
                    let query = self.view.tree[cte].query;
                    self.rows(query).and([self.columns_of(query)])
                }
                _ => self.token(position),
            };
            text = text.and([token]);
        }
        text
    }

    /// The tokens in a range, as they are spelt.
    pub fn spelling(&self, range: TextRange) -> Fingerprint {
        Fingerprint::default().and(self.positions_in(range).map(|position| self.token(position)))
    }

    fn positions_in(&self, range: TextRange) -> Range<usize> {
        let first = self.tokens.partition_point(|(token, _)| token.range.start() < range.start());
        first..self.tokens.partition_point(|(token, _)| token.range.end() <= range.end())
    }

    /// A hole counts as the JavaScript that it stands for.
    fn token(&self, position: usize) -> Fingerprint {
        let (token, text) = &self.tokens[position];
        match text.contains(HOLE_PREFIX) {
            true => Fingerprint::of(self.view.file.text()[self.view.source(token.range)].split_whitespace().join("")),
            false => Fingerprint::of(text),
        }
    }
}
