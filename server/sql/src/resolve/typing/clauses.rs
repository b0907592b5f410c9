//! What the clauses of a query demand of their expressions, and the columns that several others become.

use super::{ArgumentFault, Judged, Site, Term, TypeFault, Typed, Typer, TypingFault, check, judge};
use crate::resolve::{Binding, ColumnId, Origin, ResolvedSql, ValueType};
use crate::syntax::{
    Body, ExprId, ExprKind, Form, Item, ItemKind, Literal, PipeKind, Query, QueryId, Select, SelectId, SetOperation,
    SetOperator, TableId, TableSource, Tree, Unpivot,
};
use crate::types::{Operand, Property, Type, supertype};

/// Runs once every expression has its type. Each clause is a step of its own, so that each can have an error.
pub(in crate::resolve) fn check_clauses(query: &mut ResolvedSql, tree: &Tree) {
    for (id, select) in tree.all_selects().filter(|(id, _)| !tree.is_broken(*id)) {
        check_select(query, id, select);
        select.tables().iter().for_each(|table| check_table(query, tree, *table));
    }
    for (id, written) in tree.all_queries() {
        for key in &written.order_by {
            check(query, |typer| typer.sort_key(key.expr, id));
        }
        written.limit.iter().for_each(|limit| check(query, |typer| typer.check_limit(limit)));
    }
}

fn check_select(query: &mut ResolvedSql, id: SelectId, select: &Select) {
    for (clause, words) in [(select.filter, "WHERE"), (select.having, "HAVING"), (select.qualify, "QUALIFY")] {
        clause.iter().for_each(|clause| check_condition(query, clause.condition, words));
    }
    for &key in select.group_by.iter().flat_map(|group_by| &group_by.keys) {
        check(query, |typer| match select.form {
            Form::Standard => typer.group_key(key, id),
            _ => typer.require_of(key, Property::Groupable, "GROUP BY"),
        });
    }
    if select.group_by.as_ref().is_some_and(|group_by| group_by.all) {
        check(query, |typer| typer.keys_of_all(id));
    }
    if select.distinct.is_some() {
        check(query, |typer| typer.require_of_columns(&typer.query.select_output(id).columns, "DISTINCT"));
    }
    for item in &select.items {
        if let ItemKind::Star(star) = &item.kind {
            star.qualifier.iter().for_each(|qualifier| check(query, |typer| typer.starred(*qualifier)));
        }
    }
    select.windows.iter().for_each(|named| check(query, |typer| typer.check_window_keys(&named.window)));
    match &select.form {
        Form::Pipe(operators) => {
            for operator in operators {
                if let PipeKind::Assert(exprs) = &operator.kind {
                    exprs.first().into_iter().for_each(|condition| check_condition(query, *condition, "ASSERT"));
                }
            }
        }
        Form::Pivot(pivot) => {
            check(query, |typer| typer.require_of(pivot.key, Property::Groupable, "PIVOT"));
            for (value, _) in &pivot.values {
                check(query, |typer| typer.adapt(*value, pivot.key, "PIVOT"));
            }
        }
        Form::MatchRecognize(matching) => {
            matching.definitions.iter().for_each(|(_, condition)| check_condition(query, *condition, "DEFINE"));
            for key in &matching.order_by {
                check(query, |typer| typer.require_of(key.expr, Property::Orderable, "ORDER BY"));
            }
        }
        Form::Standard | Form::Unpivot(_) | Form::Statement => {}
    }
}

fn check_table(query: &mut ResolvedSql, tree: &Tree, id: TableId) {
    let table = &tree[id];
    if let TableSource::Unnest { array } = table.source {
        check(query, |typer| {
            let term = Term { value: Judged::Expr(array), operand: Operand::Of(typer.type_of(array)) };
            typer.expect(&term, &Type::array(Type::Unknown), || Site::Words("UNNEST"));
        });
    }
    if let Some(time) = table.system_time {
        check(query, |typer| typer.expect_expr(time, &Type::Timestamp, "FOR SYSTEM_TIME AS OF"));
    }
    if let Some(on) = table.join.as_ref().and_then(|join| join.on) {
        check_condition(query, on.condition, "ON");
    }
    for position in 0..query.using_columns(id).len() {
        check(query, |typer| typer.using(id, position));
    }
}

pub(super) fn check_condition(query: &mut ResolvedSql, condition: ExprId, words: &'static str) {
    check(query, |typer| typer.expect_expr(condition, &Type::Bool, words));
}

/// The branches of a set operation, as far as they bear on the types of its columns.
#[derive(Clone, Copy)]
pub(in crate::resolve) struct Branches<'a> {
    pub query: QueryId,
    pub set: &'a SetOperation,
    /// A later branch reads the first, whose types therefore hold.
    pub is_recursive: bool,
    /// The columns of all are known, and they pair up. If not, only those of the first branch are in their places.
    pub is_aligned: bool,
}

/// The type of the column that a set operation makes of one column of each branch.
pub(in crate::resolve) fn combined_type(
    query: &mut ResolvedSql,
    branches: Branches,
    columns: &[ColumnId],
) -> Option<ValueType> {
    let words = match branches.set.operator {
        SetOperator::UnionAll => "UNION ALL",
        SetOperator::UnionDistinct => "UNION DISTINCT",
        SetOperator::IntersectAll | SetOperator::IntersectDistinct => "INTERSECT",
        SetOperator::ExceptAll | SetOperator::ExceptDistinct => "EXCEPT",
    };
    judge(query, |typer| {
        let terms: Vec<_> = columns.iter().map(|column| typer.item_term(*column, Some(branches.query))).collect();
        let Some((first, later)) = terms.split_first() else { return Type::Unknown };
        if branches.is_recursive {
            later.iter().filter(|_| branches.is_aligned).for_each(|term| typer.adapt_term(term, first, words));
            return first.operand.own_type();
        }
        if !branches.is_aligned {
            return supertype(&[&first.operand, &Operand::UNKNOWN]).unwrap_or(Type::Unknown);
        }
        if branches.set.operator != SetOperator::UnionAll {
            typer.require(first, Property::Groupable, || Site::Words(words));
        }
        typer.unify(&terms, || Site::Words(words))
    })
}

/// The type of one of the value columns of `UNPIVOT`, whose inputs must all have it.
pub(in crate::resolve) fn unpivoted_type(
    query: &mut ResolvedSql,
    unpivot: &Unpivot,
    position: usize,
) -> Option<ValueType> {
    judge(query, |typer| {
        let terms = typer.terms(unpivot.groups.iter().filter_map(|group| group.columns.get(position).copied()));
        let Some(first) = terms.iter().find(|term| term.operand != Operand::UNKNOWN) else { return Type::Unknown };
        let of = first.operand.own_type();
        match terms.iter().find(|term| !term.operand.own_type().is_equivalent(&of)) {
            Some(odd) => typer.conflict(first, odd, Site::Words("UNPIVOT")),
            None => of,
        }
    })
}

impl<'a> Typer<'a> {
    /// A column that `reader` takes straight from a select. Its literal can still adapt, unless the select has
    /// already grouped or sorted by its own type.
    pub(super) fn item_term(&mut self, column: ColumnId, reader: Option<QueryId>) -> Term<'a> {
        let Origin::Item { select, expr, .. } = self.query[column].origin else { return self.column_term(column) };
        let term = self.term(expr);
        if matches!(term.operand, Operand::Of(_)) {
            return term;
        }
        let written = &self.tree[select];
        let mut keys = written.group_by.iter().flat_map(|group_by| &group_by.keys);
        let owner =
            self.query.scopes[select.index()].as_ref().map(|scope| scope.query).filter(|it| Some(*it) != reader);
        let has_clauses = |query: &Query| query.with.is_some() || !query.order_by.is_empty() || query.limit.is_some();
        let is_settled = written.distinct.is_some()
            || keys.any(|key| self.query.binding(*key) == Binding::Alias(column))
            || reader.is_some() && owner.is_some_and(|owner| has_clauses(&self.tree[owner]));
        if is_settled { Term { operand: Operand::Of(term.operand.own_type()), ..term } } else { term }
    }

    fn group_key(&mut self, key: ExprId, select: SelectId) {
        let output = self.query.select_output(select);
        self.check_position(key, output.complete.then_some(output.columns.len()), "GROUP BY");
        self.require_of_key(key, Property::Groupable, "GROUP BY");
    }

    fn sort_key(&mut self, key: ExprId, query: QueryId) {
        let output = self.query.output_of(query);
        let is_by_name = matches!(&self.tree[query].body, Body::SetOperation(set) if set.by_name);
        self.check_position(key, (output.complete && !is_by_name).then_some(output.columns.len()), "ORDER BY");
        self.require_of_key(key, Property::Orderable, "ORDER BY");
        if let Body::Select(select) = self.tree[query].body
            && self.is_dropped_by_distinct(select, key)
        {
            self.report_argument(self.tree[key].range, ArgumentFault::DistinctOrder);
        }
    }

    /// `b` in `SELECT DISTINCT a FROM t ORDER BY b`.
    fn is_dropped_by_distinct(&self, id: SelectId, key: ExprId) -> bool {
        let (query, select, output) = (self.query, &self.tree[id], self.query.select_output(id));
        let is_judged =
            select.distinct.is_some() && select.is_standard() && output.complete && query.problems.is_empty();
        let Some(read) = query.plain_read(key).filter(|read| is_judged && select.tables().contains(&read.table)) else {
            return false;
        };
        // By name, since `USING` makes one column of two.
        let is_namesake = |column| query[column].name.eq_ignore_ascii_case(&query[read.column].name);
        let is_unbound = |item: &Item| item.exprs().any(|expr| !query.is_resolved(expr));
        !output.columns.iter().filter_map(|column| query.copied(*column)).any(is_namesake)
            && !select.items.iter().any(is_unbound)
    }

    /// `GROUP BY ALL` groups by at least the items that are plain columns.
    fn keys_of_all(&mut self, select: SelectId) {
        for item in self.tree[select].items.iter().flat_map(Item::exprs) {
            if self.query.plain_read(item).is_some_and(|read| self.tree[select].tables().contains(&read.table)) {
                self.require_of(item, Property::Groupable, "GROUP BY ALL");
            }
        }
    }

    /// `columns` is their number, if it is known.
    fn check_position(&mut self, key: ExprId, columns: Option<usize>, clause: &'static str) {
        let Some(columns) = columns else { return };
        let is_position = |digits: &str| {
            let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
            let number = hexadecimal.map_or(digits.parse(), |digits| usize::from_str_radix(digits, 16));
            number.is_ok_and(|position| (1..=columns).contains(&position))
        };
        let is_refused = match &self.tree[key].kind {
            ExprKind::Literal(Literal::Number(digits)) => !is_position(digits),
            // A literal that names its type counts as an expression.
            ExprKind::Literal(literal) => !matches!(literal, Literal::WithHole | Literal::Typed { .. }),
            ExprKind::Negate => self.is_literal(key) && self.number(key).is_some(),
            _ => false,
        };
        if is_refused {
            self.report_argument(self.tree[key].range, ArgumentFault::Position { clause, columns });
        }
    }

    fn require_of_key(&mut self, key: ExprId, property: Property, words: &'static str) {
        let term = match (&self.tree[key].kind, self.query.binding(key)) {
            (ExprKind::Literal(_), Binding::Alias(column)) => {
                Term { value: Judged::Expr(key), ..self.column_term(column) }
            }
            _ => self.term(key),
        };
        self.require(&term, property, || Site::Words(words));
    }

    fn require_of_columns(&mut self, columns: &[ColumnId], words: &'static str) {
        for column in columns {
            let term = self.column_term(*column);
            self.require(&term, Property::Groupable, || Site::Words(words));
        }
    }

    fn starred(&mut self, qualifier: ExprId) {
        let term = self.term(qualifier);
        self.expect(&term, &Type::structure([]), || Site::Words(".*"));
    }

    /// Holds that a value coerces to the type of another.
    fn adapt(&mut self, value: ExprId, to: ExprId, words: &'static str) {
        let (value, to) = (self.term(value), self.term(to));
        self.adapt_term(&value, &to, words);
    }

    fn adapt_term(&mut self, value: &Term, to: &Term, words: &'static str) {
        let settled = to.typed();
        if value.operand.coerces_to(&settled.of) {
            self.check_coerced(value.value, &settled.of);
        } else {
            self.report_value(
                value.value,
                TypeFault::Conflict { found: value.typed(), settled, site: Site::Words(words) },
            );
        }
    }

    fn using(&mut self, table: TableId, position: usize) {
        let using = &self.query.using_columns(table)[position];
        let Some((left, right)) = using.left.column().zip(using.right.column()) else { return };
        let (left, right, site) = (self.column_term(left), self.column_term(right), Site::Words("USING"));
        let fault = match supertype(&[&left.operand, &right.operand]) {
            Ok(of) if of.has(Property::Comparable) => return,
            Ok(of) => {
                TypeFault::Lacks { found: Typed { value: right.value, of }, property: Property::Comparable, site }
            }
            Err(_) => TypeFault::Conflict { found: right.typed(), settled: left.typed(), site },
        };
        self.report(using.name.range, TypingFault::Type(fault));
    }
}
