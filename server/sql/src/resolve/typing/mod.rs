//! Gives expressions and columns their types, and finds what does not go together.
//!
//! The resolver asks for each expression's type once its operands have theirs. What is wrong gets no type, and an
//! unknown type fits everything, so one mistake gives one error.

mod calls;
mod clauses;
mod declarations;
mod errors;
mod expectations;
mod literals;
mod modifiers;
mod operators;
mod statements;
#[cfg(test)]
mod tests;
mod values;

pub(super) use self::clauses::{Branches, check_clauses, combined_type, unpivoted_type};
pub(super) use self::declarations::{Declarations, value_type_named};
pub use self::errors::*;
pub use self::expectations::Expectation;
pub(super) use self::statements::{check_statement, check_writes};
use super::{ColumnId, ResolvedSql, ValueType};
use crate::functions::Pattern;
use crate::syntax::{ExprId, ExprKind, Literal, Tree};
use crate::text::{Name, TextRange, share_line};
use crate::types::{Conflict, Operand, Property, Type, supertype};

/// Nobody reads more.
const MAX_ERRORS: usize = 1000;

/// Works out the type of an expression whose operands have theirs.
pub(super) fn infer(query: &mut ResolvedSql, declarations: &Declarations, expr: ExprId) {
    query.types[expr.index()] = judge(query, |typer| {
        typer.within = Some(expr);
        typer.expr(declarations, expr)
    });
    literals::forgive_caught(query, expr);
}

/// Runs one step of inference, and keeps its error. A step that reads an assumed type runs again without it: what
/// comes out the same both times is certain.
fn judge(query: &mut ResolvedSql, step: impl Fn(&mut Typer) -> Type) -> Option<ValueType> {
    let mut trusting = Typer::new(query, true);
    let of = step(&mut trusting);
    let (mut error, mut value_type) = (trusting.error, ValueType::certain(of));
    if trusting.has_met_assumed {
        let mut doubting = Typer::new(query, false);
        let certain = step(&mut doubting);
        if error.is_some() {
            value_type = ValueType::certain(certain);
            error = doubting.error.or(error.map(|error| TypeError { is_assumed: true, ..error }));
        } else {
            value_type.is_assumed = certain != value_type.of;
        }
    }
    let is_wanted = |error: &TypeError| query.type_errors.len() < MAX_ERRORS && !is_garbled(query, error);
    if let Some(error) = error.filter(is_wanted) {
        query.type_errors.push(error);
    }
    value_type.known()
}

/// Like `judge`, for a step that has no result.
fn check(query: &mut ResolvedSql, step: impl Fn(&mut Typer)) {
    judge(query, |typer| {
        step(typer);
        Type::Unknown
    });
}

/// Beside a syntax error, the text may not be meant as what it now reads as.
fn is_garbled(query: &ResolvedSql, error: &TypeError) -> bool {
    let tree = &query.tree;
    let range = error.within.map_or(error.range, |expr| tree[expr].range);
    let next = tree.errors.partition_point(|syntax| syntax.range.start() < range.start());
    let mut neighbours = tree.errors[next.saturating_sub(1)..].iter().take(2);
    neighbours.any(|syntax| {
        let (start, end) = (TextRange::empty(range.start()), TextRange::empty(range.end()));
        range.intersect(syntax.range).is_some()
            || [start, end].iter().any(|it| share_line(&tree.text, syntax.range, *it))
    })
}

struct Typer<'a> {
    query: &'a ResolvedSql,
    tree: &'a Tree,
    /// Otherwise an assumed type counts as unknown.
    trusts_assumed: bool,
    has_met_assumed: bool,
    within: Option<ExprId>,
    /// An expression that is taken to have this type, to see whether it would fit.
    supposed: Option<(ExprId, Type)>,
    /// The first that the step finds.
    error: Option<TypeError>,
}

/// A value with what coercion needs to know of it.
#[derive(Clone)]
struct Term<'a> {
    value: Judged,
    operand: Operand<'a>,
}

impl Term<'_> {
    fn typed(&self) -> Typed {
        Typed { value: self.value, of: self.operand.own_type() }
    }
}

impl<'a> Typer<'a> {
    fn new(query: &'a ResolvedSql, trusts_assumed: bool) -> Self {
        Self {
            query,
            tree: &query.tree,
            trusts_assumed,
            has_met_assumed: false,
            within: None,
            supposed: None,
            error: None,
        }
    }

    fn expr(&mut self, declarations: &Declarations, id: ExprId) -> Type {
        let expr = &self.tree[id];
        match (&expr.kind, &expr.operands[..]) {
            (ExprKind::Path(parts), _) => self.path(declarations, id, parts),
            (ExprKind::Literal(literal), _) => self.literal(id, literal),
            (ExprKind::Call(call), _) => self.call(declarations, id, call),
            (ExprKind::Nested | ExprKind::With(_), [.., inner]) => self.type_of(*inner),
            (ExprKind::Cast { to, is_safe }, [value, clauses @ ..]) => self.cast(*value, to, clauses, *is_safe),
            (ExprKind::Extract { part }, [value, zone @ ..]) => self.extract(id, part, *value, zone.first().copied()),
            (ExprKind::Case { .. }, _) => expr.as_case().map_or(Type::Unknown, |case| self.case(case)),
            (ExprKind::Subquery { query, kind }, _) => self.subquery(id, *query, *kind),
            (ExprKind::Field(name), [value]) => {
                let of = self.type_of(*value);
                self.field(of, name, None)
            }
            (ExprKind::Subscript(subscript), [value, index]) => self.subscript(*subscript, *value, *index),
            (ExprKind::Array(written), elements) => self.array(written.as_deref(), elements),
            (ExprKind::Struct(fields), values) => self.structure(id, fields.of.as_ref(), values),
            (ExprKind::Tuple, values) => self.structure(id, None, values),
            (ExprKind::Interval { part, to }, [count]) => self.interval(id, *count, part, to.is_some()),
            (kind, operands) => self.operation(kind, operands),
        }
    }

    fn believed(&mut self, value_type: Option<&ValueType>) -> Type {
        self.has_met_assumed |= value_type.is_some_and(|found| found.is_assumed);
        value_type.filter(|found| self.trusts_assumed || !found.is_assumed).map_or(Type::Unknown, |it| it.of.clone())
    }

    fn type_of(&mut self, expr: ExprId) -> Type {
        match &self.supposed {
            Some((supposed, of)) if *supposed == expr => of.clone(),
            _ => self.believed(self.query.type_of(expr)),
        }
    }

    fn column_type(&mut self, column: ColumnId) -> Type {
        self.believed(self.query[column].value_type.as_ref())
    }

    fn term(&mut self, expr: ExprId) -> Term<'a> {
        Term { value: Judged::Expr(expr), operand: self.operand(expr) }
    }

    fn terms(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Vec<Term<'a>> {
        exprs.into_iter().map(|expr| self.term(expr)).collect()
    }

    /// The column as a whole: even if its item is a literal, it has that literal's own type.
    fn column_term(&mut self, column: ColumnId) -> Term<'a> {
        Term { value: Judged::Column(column), operand: Operand::Of(self.column_type(column)) }
    }

    fn operand(&mut self, expr: ExprId) -> Operand<'a> {
        let (tree, of) = (self.tree, self.type_of(expr));
        let inner = &tree[tree.unnested(expr)];
        let is_number = |expr: &ExprId| matches!(tree[*expr].kind, ExprKind::Literal(Literal::Number(_)));
        match &inner.kind {
            ExprKind::Literal(Literal::Null) => Operand::Null,
            ExprKind::Call(call) if call.name.is("ERROR") && !call.qualified => Operand::Null,
            ExprKind::Literal(Literal::String(text)) => Operand::Text(text),
            ExprKind::Literal(Literal::Number(_)) if of == Type::Float => Operand::Decimal,
            ExprKind::Negate | ExprKind::Positive if of == Type::Float && inner.operands.iter().all(is_number) => {
                Operand::Decimal
            }
            ExprKind::Array(None) if inner.operands.is_empty() => Operand::EmptyArray,
            ExprKind::Tuple | ExprKind::Struct(_) if of != Type::Unknown => {
                self.written_fields(tree.unnested(expr)).map_or(Operand::Of(of), Operand::Fields)
            }
            _ => Operand::Of(of),
        }
    }

    /// The fields of a struct that is written out without a type.
    fn written_fields(&mut self, id: ExprId) -> Option<Vec<(Name, Operand<'a>)>> {
        let (tree, expr) = (self.tree, &self.tree[id]);
        let fields = match &expr.kind {
            ExprKind::Struct(fields) if fields.of.is_none() => Some(fields),
            ExprKind::Tuple => None,
            _ => return None,
        };
        if expr.operands.is_empty() || self.tree.has_hole_among(&expr.operands) {
            return None;
        }
        let named = expr.operands.iter().enumerate().map(|(position, value)| {
            let name = fields.and_then(|fields| fields.name(tree, position, *value));
            (name.map(|name| name.name.clone()).unwrap_or_default(), self.operand(*value))
        });
        Some(named.collect())
    }

    /// Holds that a value coerces to a type.
    fn expect(&mut self, term: &Term, expected: &Type, site: impl FnOnce() -> Site) {
        if term.operand.coerces_to(expected) {
            self.check_coerced(term.value, expected);
        } else {
            self.mismatch(term, [expected.clone()], site());
        }
    }

    fn expect_expr(&mut self, expr: ExprId, expected: &Type, words: &'static str) {
        let term = self.term(expr);
        self.expect(&term, expected, || Site::Words(words));
    }

    fn require(&mut self, term: &Term, property: Property, site: impl FnOnce() -> Site) {
        if !term.operand.own_type().has(property) {
            self.report_value(term.value, TypeFault::Lacks { found: term.typed(), property, site: site() });
        }
    }

    /// The type that all the values share.
    fn unify(&mut self, terms: &[Term], site: impl FnOnce() -> Site) -> Type {
        match supertype(&terms.iter().map(|term| &term.operand).collect::<Vec<_>>()) {
            Ok(common) => {
                terms.iter().for_each(|term| self.check_coerced(term.value, &common));
                common
            }
            Err(Conflict { settled, odd }) => self.conflict(&terms[settled], &terms[odd], site()),
        }
    }

    fn mismatch(&mut self, term: &Term, expected: impl IntoIterator<Item = Type>, site: Site) -> Type {
        let expected = expected.into_iter().map(Pattern::Exact).collect();
        self.report_value(term.value, TypeFault::Mismatch { found: term.typed(), expected, site })
    }

    /// Between a column and a literal, the literal is the one to change.
    fn conflict(&mut self, settled: &Term, odd: &Term, site: Site) -> Type {
        let is_literal = |term: &Term| matches!(term.value, Judged::Expr(expr) if self.is_literal(expr));
        let (settled, odd) = if is_literal(settled) && !is_literal(odd) { (odd, settled) } else { (settled, odd) };
        self.report_value(odd.value, TypeFault::Conflict { found: odd.typed(), settled: settled.typed(), site })
    }

    fn report_value(&mut self, value: Judged, fault: TypeFault) -> Type {
        let range = match value {
            Judged::Expr(expr) => Some(self.tree[expr].range),
            Judged::Column(column) => self.query.item_of(column).map(|(_, item)| item.range),
        };
        let range = range.or(self.within.map(|expr| self.tree[expr].range));
        range.map_or(Type::Unknown, |range| self.report(range, TypingFault::Type(fault)))
    }

    /// Gives the type of what is wrong.
    fn report(&mut self, range: TextRange, fault: TypingFault) -> Type {
        self.error.get_or_insert(TypeError { range, within: self.within, fault, is_assumed: false });
        Type::Unknown
    }

    fn report_argument(&mut self, range: TextRange, fault: ArgumentFault) -> Type {
        self.report(range, TypingFault::Argument(fault))
    }
}
