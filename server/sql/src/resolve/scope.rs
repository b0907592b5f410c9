//! What is in scope at a place in the SQL.

use super::{RelationKind, ResolvedSql, Scope};
use crate::syntax::{Body, CteId, ExprId, PipeKind, SelectId, TableId, TableSource};
use crate::text::TextSize;

impl ResolvedSql {
    pub fn scope(&self, select: SelectId) -> Option<&Scope> {
        self.scopes[select.index()].as_ref()
    }

    /// The innermost select around an offset. White space and `ORDER BY` after a select count as its own.
    pub fn select_at(&self, offset: TextSize) -> Option<SelectId> {
        let started = self.selects().filter(|(_, select)| select.range.start() <= offset);
        let open = started.filter(|(select, _)| {
            self.scope(*select).is_some_and(|scope| offset <= self.next_token_start(self.tree[scope.query].range.end()))
        });
        open.max_by_key(|(_, select)| select.range.start()).map(|(select, _)| select)
    }

    fn next_token_start(&self, offset: TextSize) -> TextSize {
        let next = self.tree.tokens.partition_point(|token| token.range.start() < offset);
        self.tree.tokens.get(next).map_or(TextSize::of(&*self.tree.text), |token| token.range.start())
    }

    /// The innermost expression that holds or ends at an offset.
    pub fn expr_at(&self, offset: TextSize) -> Option<ExprId> {
        let around = self.tree.all_exprs().filter(|(_, expr)| expr.range.contains_inclusive(offset));
        around.min_by_key(|(_, expr)| expr.range.len()).map(|(expr, _)| expr)
    }

    /// The tables that a select's expressions may read: its own, then those of the selects around it.
    pub fn tables_in_scope(&self, select: SelectId) -> impl Iterator<Item = TableId> {
        let selects = std::iter::successors(Some(select), |select| self.scope(*select)?.outer);
        let own = selects.flat_map(|select| self.tables_of(select));
        own.flat_map(|table| std::iter::once(*table).chain(self.carried_tables(*table)))
    }

    /// The tables whose aliases still hold after a pipe operator, as `t` does in `FROM t |> LIMIT 1 |> SELECT t.a`.
    pub fn carried_tables(&self, input: TableId) -> impl Iterator<Item = TableId> {
        let before = |table: TableId| {
            let keeps_aliases =
                matches!(self.tree[table].source, TableSource::Input(_)) && self.tree[table].alias.is_none();
            Some(self.tables_of(self.passing_select(table).filter(|_| keeps_aliases)?))
        };
        std::iter::successors(before(input), move |tables| before(*tables.first()?)).flatten().copied()
    }

    /// The select behind a pivot or a pipe's input, if it passes on the columns of its own tables.
    pub(super) fn passing_select(&self, table: TableId) -> Option<SelectId> {
        let (TableSource::Input(query) | TableSource::Reshaped(query)) = self.tree[table].source else { return None };
        let Body::Select(select) = self.tree[query].body else { return None };
        self.tree[select].implied_star().map(|_| select)
    }

    pub fn table_in_scope(&self, select: SelectId, alias: &str) -> Option<TableId> {
        self.tables_in_scope(select).find(|table| self.alias(*table).eq_ignore_ascii_case(alias))
    }

    /// The name that qualifies a table's columns, which is empty if it has none.
    pub fn alias(&self, table: TableId) -> &str {
        self.relation(table).map_or("", |relation| &relation.alias)
    }

    /// Whether a name stands for the element of an unnested array, and not for its offset or a field.
    pub fn is_element(&self, table: TableId, name: &str) -> bool {
        matches!(self.kind(table), RelationKind::Array(_)) && name.eq_ignore_ascii_case(self.alias(table))
    }

    /// The CTEs that a select may read, from the nearest `WITH` outward.
    pub fn ctes_in_scope(&self, select: SelectId) -> impl Iterator<Item = CteId> {
        let range = self.tree[select].range;
        let withs = self.tree.queries.iter().filter(move |query| query.range.contains_range(range));
        let inputs =
            std::iter::successors(Some(select), |select| match self.tree[*self.tables_of(*select).first()?].source {
                TableSource::Input(query) => self.selects_of(query).first().copied(),
                _ => None,
            });
        let operators = inputs.flat_map(|select| self.tree[select].pipe_operators());
        let piped =
            operators.filter_map(|operator| if let PipeKind::With(with) = &operator.kind { Some(with) } else { None });
        piped.chain(withs.filter_map(|query| query.with.as_ref())).flat_map(move |with| {
            with.ctes.iter().copied().filter(move |cte| with.recursive || self.tree[*cte].range.end() <= range.start())
        })
    }
}
