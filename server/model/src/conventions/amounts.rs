//! Follows amounts through a query, and finds where their decimals are shifted.
//!
//! A shift is any multiplication or division by a factor that comes from `tcurx`, whoever wrote it. A
//! multiplication by 100 for some currencies counts too.

use cortex_sql::resolve::{ColumnId, Fields, Origin};
use cortex_sql::syntax::{ExprId, ExprKind, Literal, Operator, SubqueryKind, TableId, TableSource, Tree};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{SapField, SapQuery, StoredTable};
use crate::sap::{self, Kind};

/// A value that mixes more amounts than this is followed only for the first ones.
const MAX_FLOWS: usize = 64;

#[derive(Debug, Default)]
pub struct Amounts {
    /// Inner ones first.
    pub shifts: Vec<Shift>,
    /// Each `SUM` and `AVG` of amounts.
    pub sums: Vec<(ExprId, Vec<Flow>)>,
    flows: FxHashMap<ColumnId, Vec<Flow>>,
    /// The columns that hold a factor, each with the join that brought it in, once there is one.
    factors: FxHashMap<ColumnId, Option<TableId>>,
    /// The amount of each expression that is a shift and no more.
    only_shifted: FxHashMap<ExprId, ExprId>,
}

/// A stored amount on its way into a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flow {
    pub origin: ColumnId,
    pub shifts: u8,
    /// It was scaled by a column, which may be an exchange rate, so its currency is no longer known.
    pub is_converted: bool,
    /// The innermost and the outermost path that read it unchanged. A star leaves none.
    pub reads: Option<[ExprId; 2]>,
}

#[derive(Debug)]
pub struct Shift {
    pub product: ExprId,
    /// The product, or the choice between it and the bare amount, as in `COALESCE(amount * factor, amount)`.
    pub whole: ExprId,
    pub amount: ExprId,
    pub factor: ExprId,
    /// The relation whose join picks the factor.
    pub join: Option<TableId>,
    /// What `amount` carries, before this shift.
    pub flows: Vec<Flow>,
}

/// What the readers of a table know of an amount in it.
#[derive(Debug, PartialEq)]
pub struct StoredAmount {
    /// The field in whose currency it is.
    pub field: Option<SapField>,
    pub is_shifted: bool,
}

/// How an expression's value comes from its operands.
pub(super) enum Shape {
    /// It is one of them.
    Choice(Vec<ExprId>),
    /// It has the scale of them all: a sum, a rounding, a cast.
    Like(Vec<ExprId>),
    Product(ExprId, ExprId),
    Quotient(ExprId, ExprId),
}

impl SapQuery {
    pub fn amounts(&self) -> &Amounts {
        self.amounts.get_or_init(|| {
            let mut amounts = Amounts::default();
            self.columns().for_each(|column| amounts.add_column(self, column));
            amounts
        })
    }

    /// The SAP field in whose currency a flow starts, here or in an upstream product.
    pub fn amount_field(&self, flow: &Flow) -> Option<SapField> {
        self.raw_field(flow.origin).or_else(|| self.upstream_column(flow.origin)?.1.amount()?.field.clone())
    }

    /// The raw field that a column copies, or only shifts.
    pub fn copied_or_shifted_field(&self, column: ColumnId) -> Option<SapField> {
        self.raw_field(column).or_else(|| {
            let (_, expr) = self.expr_of(self.original(column))?;
            let shifted = self.plain_column(*self.amounts().only_shifted.get(&self.tree.unnested(expr))?)?;
            self.raw_field(shifted).filter(SapField::may_be_amount)
        })
    }

    /// Whether an expression's value is that of one of its operands, as with `COALESCE`, `IF` and `CASE`.
    pub fn is_choice(&self, expr: ExprId) -> bool {
        matches!(shape(&self.tree, expr), Some(Shape::Choice(_)))
    }

    pub(super) fn stored_amount(&self, column: ColumnId) -> Option<StoredAmount> {
        let flows = self.amounts().flows(column);
        let field = Some(flows.first()?).filter(|flow| !flow.is_converted).and_then(|flow| self.amount_field(flow));
        Some(StoredAmount { field, is_shifted: flows.iter().all(|flow| flow.shifts > 0) })
    }
}

impl Amounts {
    pub fn flows(&self, column: ColumnId) -> &[Flow] {
        self.flows.get(&column).map_or(&[], Vec::as_slice)
    }

    pub fn is_factor(&self, column: ColumnId) -> bool {
        self.factors.contains_key(&column)
    }

    fn add_column(&mut self, query: &SapQuery, column: ColumnId) {
        let flows = match &query[column].origin {
            Origin::Stored(table) => match query.tree[*table].source {
                TableSource::Unnest { array } if query.is_element(*table, &query[column].name) => {
                    self.follow(query, array)
                }
                _ => stored_flow(query, column).into_iter().collect(),
            },
            Origin::Star { column, .. } | Origin::Unpacked { column, .. } => self.flows(*column).to_vec(),
            Origin::Branches { columns, .. } | Origin::Unpivoted { columns, .. } => {
                distinct(columns.iter().flat_map(|it| self.flows(*it)).copied())
            }
            Origin::Item { expr, .. } | Origin::Field { expr, .. } => self.follow(query, *expr),
        };
        if !flows.is_empty() {
            self.flows.insert(column, flows);
        } else if is_named_factor(query, column) || self.is_made_of_factors(query, column) {
            let join = match query[column].origin {
                Origin::Item { expr, .. } => self.factor_join(query, expr),
                Origin::Star { table, column, .. } => self.join_through(query, table, column),
                _ => None,
            };
            self.factors.insert(column, join);
        }
    }

    fn is_made_of_factors(&self, query: &SapQuery, column: ColumnId) -> bool {
        let inputs = if self.factors.is_empty() { Vec::new() } else { query.inputs(column) };
        inputs.iter().any(|input| self.is_factor(*input))
            && inputs.iter().all(|input| self.is_factor(*input) || query.field_kind(*input) == Some(Kind::Currency))
    }

    fn factor_join(&self, query: &SapQuery, expr: ExprId) -> Option<TableId> {
        query.reads_in(expr).find_map(|read| self.join_through(query, read.table, read.column))
    }

    fn join_through(&self, query: &SapQuery, table: TableId, column: ColumnId) -> Option<TableId> {
        self.factors.get(&column)?.or(query.tree[table].join.is_some().then_some(table))
    }

    fn follow(&mut self, query: &SapQuery, expr: ExprId) -> Vec<Flow> {
        match query.tree[expr].kind {
            ExprKind::Subquery { query: inner, kind: SubqueryKind::Scalar | SubqueryKind::Array } => {
                return self.of_fields(&query.output_of(inner).columns);
            }
            ExprKind::Struct(_) => return self.of_fields(query.field_columns(Fields::Struct(expr))),
            _ => {}
        }
        match shape(&query.tree, expr) {
            None => self.read(query, expr),
            Some(Shape::Choice(operands)) => self.choose(query, expr, &operands),
            Some(Shape::Like(operands)) => {
                let flows = distinct(operands.into_iter().flat_map(|operand| self.follow(query, operand)));
                let adds_rows =
                    query.tree.builtin_call(expr).is_some_and(|(it, _)| it.name.is("sum") || it.name.is("avg"));
                self.sums.extend((adds_rows && !flows.is_empty()).then(|| (expr, flows.clone())));
                flows
            }
            Some(Shape::Product(left, right)) => {
                let (of_left, of_right) = (self.follow(query, left), self.follow(query, right));
                if of_left.is_empty() && (!of_right.is_empty() || self.reads_factor(query, left)) {
                    self.scale(query, expr, (right, of_right), left)
                } else if of_right.is_empty() {
                    self.scale(query, expr, (left, of_left), right)
                } else {
                    Vec::new()
                }
            }
            Some(Shape::Quotient(left, right)) => {
                let (of_left, of_right) = (self.follow(query, left), self.follow(query, right));
                let undoes_shift = of_left.iter().any(|flow| flow.shifts > 0)
                    && query.columns_in(right).iter().any(|column| sap::has_suffix(&query[*column].name, "currfix"));
                // The ratio of two amounts needs no shift, and an amount that is put back in SAP's form wants none.
                if of_right.is_empty() && !undoes_shift {
                    self.scale(query, expr, (left, of_left), right)
                } else {
                    Vec::new()
                }
            }
        }
    }

    /// What a struct carries. A raw copy beside the shifted amount is there on purpose.
    fn of_fields(&self, fields: &[ColumnId]) -> Vec<Flow> {
        let flows = distinct(fields.iter().flat_map(|field| self.flows(*field)).copied());
        if fields.len() == 1 { flows } else { without_raw_twins(&flows) }
    }

    fn read(&self, query: &SapQuery, path: ExprId) -> Vec<Flow> {
        let Some(column) = query.plain_column(path) else { return Vec::new() };
        let mark = |flow: &Flow| match query.original(column) == flow.origin {
            true => Flow { reads: Some([flow.reads.map_or(path, |[first, _]| first), path]), ..*flow },
            false => *flow,
        };
        self.flows(column).iter().map(mark).collect()
    }

    /// A bare amount beside its shifted self is the case of a currency that has no factor.
    fn choose(&mut self, query: &SapQuery, choice: ExprId, operands: &[ExprId]) -> Vec<Flow> {
        let earlier = self.shifts.len();
        let flows = distinct(operands.iter().flat_map(|operand| self.follow(query, *operand)));
        let own: FxHashSet<_> = operands.iter().map(|operand| query.tree.unnested(*operand)).collect();
        for shift in self.shifts[earlier..].iter_mut().filter(|shift| own.contains(&shift.product)) {
            let is_amount = |operand: &ExprId| query.columns_in(*operand) == query.columns_in(shift.amount);
            if operands.len() == 2 && operands.iter().any(is_amount) {
                shift.whole = choice;
                self.only_shifted.insert(choice, shift.amount);
            }
        }
        self.shift_by_cases(query, choice, without_raw_twins(&flows))
    }

    /// Marks flows as shifted if `cases` scales them by 100 for some currencies, as in `IF(waerk = 'JPY', 100, 1)`.
    fn shift_by_cases(&self, query: &SapQuery, cases: ExprId, mut flows: Vec<Flow>) -> Vec<Flow> {
        let decides = |column| self.is_factor(column) || query.field_kind(column) == Some(Kind::Currency);
        if flows.iter().all(|flow| flow.shifts == 0)
            && !flows.is_empty()
            && scales_by_hundred(&query.tree, cases)
            && query.columns_in(cases).into_iter().any(decides)
        {
            flows.iter_mut().for_each(|flow| flow.shifts = 1);
        }
        flows
    }

    fn scale(
        &mut self,
        query: &SapQuery,
        product: ExprId,
        (amount, mut flows): (ExprId, Vec<Flow>),
        by: ExprId,
    ) -> Vec<Flow> {
        if self.reads_factor(query, by) {
            // Being shifted makes an amount of a field that the dictionary does not know.
            let origin = query.plain_column(amount).filter(|it| flows.is_empty() && !self.is_factor(*it));
            let origin = origin.map(|column| query.original(column));
            flows.extend(origin.map(|origin| Flow { origin, shifts: 0, is_converted: false, reads: None }));
            let shifted = flows.iter().map(|flow| Flow { shifts: flow.shifts.saturating_add(1), ..*flow }).collect();
            let join = self.factor_join(query, by);
            self.shifts.push(Shift { product, whole: product, amount, factor: by, join, flows });
            self.only_shifted.insert(product, amount);
            return shifted;
        }
        if flows.is_empty() || is_constant(&query.tree, by) {
            return self.shift_by_cases(query, by, flows);
        }
        let is_known = |(table, _)| query.is_upstream(table);
        let may_be_factor = !query.is_resolved(by) || !query.sources(query.columns_in(by)).all(is_known);
        flows.into_iter().filter(|_| !may_be_factor).map(|flow| Flow { is_converted: true, ..flow }).collect()
    }

    fn reads_factor(&self, query: &SapQuery, expr: ExprId) -> bool {
        !self.factors.is_empty() && query.columns_in(expr).into_iter().any(|column| self.is_factor(column))
    }
}

fn without_raw_twins(flows: &[Flow]) -> Vec<Flow> {
    let has_shifted_twin = |flow: &Flow| flows.iter().any(|it| it.origin == flow.origin && it.shifts > flow.shifts);
    flows.iter().filter(|flow| !has_shifted_twin(flow)).copied().collect()
}

fn stored_flow(query: &SapQuery, origin: ColumnId) -> Option<Flow> {
    let flow = |is_shifted: bool| Flow { origin, shifts: is_shifted.into(), is_converted: false, reads: None };
    match query.stored_table(query.stored_in(origin)?)? {
        StoredTable::Sap(raw) => (raw.field(&query[origin].name)?.kind == Kind::Amount).then(|| flow(false)),
        StoredTable::Product(summary) => Some(flow(summary.column(&query[origin].name)?.amount()?.is_shifted)),
        _ => None,
    }
}

/// The number of decimals in `tcurx`, and the factor made from it, keep their names even where their source is unknown.
fn is_named_factor(query: &SapQuery, column: ColumnId) -> bool {
    let is_upstream_factor =
        || query.stored_in(column).is_some() && query.upstream_column(column).is_some_and(|(_, it)| it.is_factor());
    ["currdec", "currfix"].iter().any(|name| sap::has_suffix(&query[column].name, name)) || is_upstream_factor()
}

/// Whether every value that an expression can take is written in it, as in `IF(shkzg = 'H', -1, 1)`.
fn is_constant(tree: &Tree, expr: ExprId) -> bool {
    match shape(tree, expr) {
        Some(Shape::Choice(operands) | Shape::Like(operands)) => operands.iter().all(|it| is_constant(tree, *it)),
        _ => matches!(tree[expr].kind, ExprKind::Literal(_)),
    }
}

fn scales_by_hundred(tree: &Tree, expr: ExprId) -> bool {
    match (shape(tree, tree.unnested(expr)), &tree[tree.unnested(expr)].kind) {
        (Some(Shape::Choice(results)), _) => results.into_iter().any(|result| scales_by_hundred(tree, result)),
        (Some(Shape::Product(left, right)), _) => scales_by_hundred(tree, left) || scales_by_hundred(tree, right),
        (_, kind) => matches!(kind, ExprKind::Literal(Literal::Number(number)) if number.parse() == Ok(100.0)),
    }
}

pub(super) fn shape(tree: &Tree, expr: ExprId) -> Option<Shape> {
    if let Some((call, arguments)) = tree.builtin_call(expr) {
        return Some(match (call.name.key().as_str(), arguments) {
            ("coalesce" | "ifnull", _) => Shape::Choice(arguments.to_vec()),
            ("if", [_, results @ ..]) => Shape::Choice(results.to_vec()),
            ("greatest" | "least" | "safe_add" | "safe_subtract", _) => Shape::Like(arguments.to_vec()),
            (
                "sum" | "avg" | "min" | "max" | "any_value" | "min_by" | "max_by" | "lag" | "lead" | "first_value"
                | "last_value" | "nullif" | "round" | "trunc" | "ceil" | "floor" | "abs" | "safe_negate" | "array_agg"
                | "array_first" | "array_last",
                [first, ..],
            ) => Shape::Like(vec![*first]),
            ("safe_multiply", &[left, right]) => Shape::Product(left, right),
            ("safe_divide" | "ieee_divide", &[left, right]) => Shape::Quotient(left, right),
            _ => return None,
        });
    }
    Some(match (&tree[expr].kind, tree[expr].operands.as_slice()) {
        (ExprKind::Case { .. }, _) => Shape::Choice(tree[expr].as_case()?.results().collect()),
        (ExprKind::Subscript(_), &[array, _]) => Shape::Like(vec![array]),
        (
            ExprKind::Nested | ExprKind::Negate | ExprKind::Positive | ExprKind::Cast { .. } | ExprKind::Array(_),
            operands,
        )
        | (ExprKind::Binary(Operator::Add | Operator::Subtract), operands) => Shape::Like(operands.to_vec()),
        (ExprKind::Binary(Operator::Multiply), &[left, right]) => Shape::Product(left, right),
        (ExprKind::Binary(Operator::Divide), &[left, right]) => Shape::Quotient(left, right),
        _ => return None,
    })
}

fn distinct(flows: impl Iterator<Item = Flow>) -> Vec<Flow> {
    let mut flows = flows.unique().collect_vec();
    flows.truncate(MAX_FLOWS);
    flows
}
