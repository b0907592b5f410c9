//! Operators and `CASE`.

use smallvec::SmallVec;

use super::{Judged, Site, Term, TypeFault, Typer};
use crate::functions::{self, Argument, Given};
use crate::syntax::{Candidates, CaseParts, ExprId, ExprKind, Operator};
use crate::types::{Operand, Property, Type, is_literal_of};

impl Typer<'_> {
    /// The type of an operator's result. Anything else has none.
    pub(super) fn operation(&mut self, kind: &ExprKind, operands: &[ExprId]) -> Type {
        match (kind, operands) {
            (ExprKind::Chain(operators), [first, rest @ ..]) => self.chain(*first, operators, rest),
            (ExprKind::In { candidates: Candidates::Query, .. }, [value, rows]) => self.in_subquery(*value, *rows),
            (ExprKind::Quantified { comparison: Some(_), .. } | ExprKind::IsNull { .. }, _) => Type::Bool,
            _ => {
                let Some(symbol) = symbol(kind) else { return Type::Unknown };
                let terms: SmallVec<[_; 3]> = operands.iter().map(|operand| self.term(*operand)).collect();
                let of = self.operator(symbol, &terms);
                if let Some(null) = operands.iter().find(|operand| refuses_null(kind) && self.is_null(**operand)) {
                    return self.report_value(Judged::Expr(*null), TypeFault::NullOperand(symbol));
                }
                of
            }
        }
    }

    fn operator(&mut self, symbol: &'static str, terms: &[Term]) -> Type {
        let Some(operator) = functions::operator(symbol) else { return Type::Unknown };
        // In `'1' + 1`, the text is not meant as a date.
        let is_number = |term: &Term| term.operand.own_type().is_number();
        let is_arithmetic = matches!(symbol, "+" | "-") && terms.iter().any(is_number);
        let arguments = terms.iter().map(|term| {
            let operand = match &term.operand {
                Operand::Text(text) if is_arithmetic && !is_literal_of(&Type::Date, text) => Operand::Of(Type::String),
                operand => operand.clone(),
            };
            Argument { name: None, given: Given::Value(operand) }
        });
        let arguments: SmallVec<[_; 3]> = arguments.collect();
        match operator.choose(&arguments) {
            Ok(chosen) => self.accept(&chosen, terms),
            Err(refusal) => self.refuse_types(refusal, terms, |_| Site::Words(symbol)),
        }
    }

    fn chain(&mut self, first: ExprId, operators: &[Operator], rest: &[ExprId]) -> Type {
        let mut left = self.term(first);
        for (operator, right) in operators.iter().zip(rest) {
            let right = self.term(*right);
            let value = right.value;
            left = Term { value, operand: Operand::Of(self.operator(operator.symbol(), &[left, right])) };
        }
        left.operand.own_type()
    }

    /// Here no literal adapts to the other side, and structs must match exactly.
    fn in_subquery(&mut self, value: ExprId, rows: ExprId) -> Type {
        let tested = Term { value: Judged::Expr(value), operand: Operand::Of(self.type_of(value)) };
        let row = self.term(rows);
        let (own, other) = (tested.operand.own_type(), row.operand.own_type());
        if own.fields().is_some() && !own.is_equivalent(&other) || !(own.coerces_to(&other) || other.coerces_to(&own)) {
            self.conflict(&tested, &row, Site::Words("IN"));
        }
        self.require(&tested, Property::Comparable, || Site::Words("IN"));
        Type::Bool
    }

    pub(super) fn case(&mut self, case: CaseParts) -> Type {
        // A hole may stand for whole branches.
        if self.tree.has_hole_among(case.branches) && !self.has_keyword_before_each(case.branches) {
            return Type::Unknown;
        }
        if let Some(subject) = case.subject {
            let compared = self.terms([subject].into_iter().chain(case.tests()));
            self.unify(&compared, || Site::Words("WHEN"));
            compared.iter().for_each(|term| self.require(term, Property::Comparable, || Site::Words("CASE")));
        } else {
            case.tests().for_each(|condition| self.expect_expr(condition, &Type::Bool, "WHEN"));
        }
        let results = self.terms(case.results());
        self.unify(&results, || Site::Words("CASE"))
    }

    fn has_keyword_before_each(&self, branches: &[ExprId]) -> bool {
        let follows_keyword = |expr: &ExprId| {
            let tokens = &self.tree.tokens;
            let before = &tokens[..tokens.partition_point(|token| token.range.end() <= self.tree[*expr].range.start())];
            let word = before.last().map_or("", |token| &self.tree.text[token.range]);
            ["WHEN", "THEN", "ELSE"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
        };
        branches.iter().all(follows_keyword)
    }
}

/// The name of an expression's operator in the table.
pub(super) fn symbol(kind: &ExprKind) -> Option<&'static str> {
    Some(match kind {
        ExprKind::Binary(operator) => operator.symbol(),
        ExprKind::Not => "NOT",
        ExprKind::Negate => "-",
        ExprKind::Positive => "+",
        ExprKind::BitNot => "~",
        ExprKind::In { candidates: Candidates::Array, .. } => "IN UNNEST",
        ExprKind::In { .. } => "IN",
        ExprKind::Quantified { comparison: None, candidates: Candidates::Array, .. } => "LIKE UNNEST",
        ExprKind::Like { .. } | ExprKind::Quantified { comparison: None, .. } => "LIKE",
        ExprKind::IsTruth { .. } => "IS",
        ExprKind::Between { .. } => "BETWEEN",
        _ => return None,
    })
}

fn refuses_null(kind: &ExprKind) -> bool {
    match kind {
        ExprKind::Binary(operator) => {
            !matches!(operator, Operator::And | Operator::Or | Operator::Distinct | Operator::NotDistinct)
        }
        _ => matches!(
            kind,
            ExprKind::Not | ExprKind::Negate | ExprKind::Positive | ExprKind::BitNot | ExprKind::Like { .. }
        ),
    }
}
