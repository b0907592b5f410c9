//! Literals: their types, and whether their text can be what it is used as.

use super::{ArgumentFault, Judged, LiteralFault, LiteralKind, Site, Typer, TypingFault};
use crate::functions::{Constancy, Function, Parameter};
use crate::resolve::ResolvedSql;
use crate::syntax::{Call, ExprId, ExprKind, Literal, SubqueryKind};
use crate::text::Name;
use crate::types::{self, Type, is_literal_of};

const ROUNDING_MODES: &[&str] = &["ROUND_HALF_AWAY_FROM_ZERO", "ROUND_HALF_EVEN"];
const NEW_KEY_TYPES: &[&str] = &["AEAD_AES_GCM_256", "DETERMINISTIC_AEAD_AES_SIV_CMAC_256"];
const RAW_KEY_TYPES: &[&str] = &["AES_CBC_PKCS", "AES_GCM"];
const NORMAL_FORMS: &[&str] = &["NFC", "NFKC", "NFD", "NFKD"];

/// Drops the errors that `IFERROR` and its kin catch, once such a call has been read.
pub(super) fn forgive_caught(query: &mut ResolvedSql, expr: ExprId) {
    if let Some(guarded) = query.tree.caught_by(expr) {
        let guarded = query.tree[guarded].range;
        query.type_errors.retain(|error| {
            !(guarded.contains_range(error.range)
                && matches!(&error.fault, TypingFault::Literal(fault) if fault.fails_late))
        });
    }
}

impl<'a> Typer<'a> {
    pub(super) fn literal(&mut self, id: ExprId, literal: &Literal) -> Type {
        match literal {
            Literal::Null => Type::Int,
            Literal::Bool(_) => Type::Bool,
            Literal::Number(digits) if digits.contains(['.', 'e', 'E']) && !digits.contains(['x', 'X']) => Type::Float,
            Literal::Number(digits) => {
                // A minus sign may stand before it, and then it may be larger by one.
                if !is_literal_of(&Type::Int, &format!("-{digits}")) {
                    self.report_literal(id, digits, LiteralKind::Value(Type::Int), false);
                }
                Type::Int
            }
            Literal::String(_) => Type::String,
            Literal::Bytes(_) => Type::Bytes,
            Literal::Typed { type_name, value } => {
                let of = Type::from_name(type_name).unwrap_or(Type::Unknown);
                if !is_literal_of(&of, value) {
                    self.report_literal(id, value, LiteralKind::Value(of.clone()), false);
                }
                of
            }
            Literal::WithHole => Type::Unknown,
        }
    }

    /// Whether an expression is a literal, perhaps with a sign.
    pub(super) fn is_literal(&self, expr: ExprId) -> bool {
        let expr = &self.tree[self.tree.unnested(expr)];
        match (&expr.kind, &expr.operands[..]) {
            (ExprKind::Negate | ExprKind::Positive, [inner]) => matches!(self.tree[*inner].kind, ExprKind::Literal(_)),
            (kind, _) => matches!(kind, ExprKind::Literal(_)),
        }
    }

    pub(super) fn is_null(&self, expr: ExprId) -> bool {
        matches!(self.tree[self.tree.unnested(expr)].kind, ExprKind::Literal(Literal::Null))
    }

    pub(super) fn text(&self, expr: ExprId) -> Option<&'a Name> {
        let kind = &self.tree[self.tree.unnested(expr)].kind;
        if let ExprKind::Literal(Literal::String(text)) = kind { Some(text) } else { None }
    }

    pub(super) fn number(&self, expr: ExprId) -> Option<f64> {
        let expr = &self.tree[self.tree.unnested(expr)];
        match (&expr.kind, &expr.operands[..]) {
            (ExprKind::Literal(Literal::Number(digits)), _) => digits.parse().ok(),
            (ExprKind::Negate, [inner]) => Some(-self.number(*inner)?),
            _ => None,
        }
    }

    /// Holds that the literals in a value can be read as the type that it is coerced to.
    pub(super) fn check_coerced(&mut self, value: Judged, to: &Type) {
        let Judged::Expr(expr) = value else { return };
        let id = self.tree.unnested(expr);
        let expr = &self.tree[id];
        match (&expr.kind, to) {
            (ExprKind::Literal(Literal::String(text)), _) if to.is_date_or_time() && !is_literal_of(to, text) => {
                self.report_literal(id, text, LiteralKind::Value(to.clone()), false);
            }
            (ExprKind::Literal(Literal::Number(digits)), Type::Numeric | Type::BigNumeric)
                if digits.contains(['.', 'e', 'E']) && !digits.contains(['x', 'X']) && !is_literal_of(to, digits) =>
            {
                self.report_literal(id, digits, LiteralKind::Value(to.clone()), false);
            }
            (ExprKind::Tuple | ExprKind::Struct(_), Type::Struct(fields)) => {
                for (value, field) in expr.operands.iter().zip(fields.iter()) {
                    self.check_coerced(Judged::Expr(*value), &field.of);
                }
            }
            _ => {}
        }
    }

    /// Holds that a string literal can be read as a type when the query runs.
    pub(super) fn check_converted(&mut self, expr: ExprId, to: &Type) {
        if let Some(text) = self.text(expr).filter(|text| !is_literal_of(to, text)) {
            self.report_literal(expr, text, LiteralKind::Value(to.clone()), true);
        }
    }

    pub(super) fn check_time_zone(&mut self, expr: ExprId) {
        if let Some(text) = self.text(expr).filter(|text| !types::is_time_zone(text)) {
            self.report_literal(expr, text, LiteralKind::TimeZone, true);
        }
    }

    /// Holds that a literal is what its parameter's name says.
    pub(super) fn check_role(&mut self, function: &Function, call: &Call, parameter: &Parameter, argument: ExprId) {
        if let ExprKind::NormalForm(form) = &self.tree[argument].kind
            && !NORMAL_FORMS.contains(&form.as_str())
        {
            self.report_literal(argument, form, LiteralKind::OneOf(NORMAL_FORMS), false);
        }
        let Some(text) = self.text(argument) else { return };
        let kind = match parameter.name {
            "rounding_mode" if !ROUNDING_MODES.iter().any(|mode| text.eq_ignore_ascii_case(mode)) => {
                return self.report_literal(argument, text, LiteralKind::OneOf(ROUNDING_MODES), false);
            }
            "key_type" => {
                let known = if function.name == "KEYS.ADD_KEY_FROM_RAW_BYTES" { RAW_KEY_TYPES } else { NEW_KEY_TYPES };
                if !known.contains(&text.as_str()) {
                    self.report_literal(argument, text, LiteralKind::OneOf(known), false);
                }
                return;
            }
            _ if call.is_safe() => None,
            "time_zone" => return self.check_time_zone(argument),
            "timestamp_text" => return self.check_converted(argument, &Type::Timestamp),
            "datetime_text" => return self.check_converted(argument, &Type::Datetime),
            "date_format" => types::date_format_for(text).map(LiteralKind::DateFormat),
            "path" => (!text.contains('$')).then_some(LiteralKind::JsonPath),
            "pattern" => match types::capturing_groups(text) {
                Ok(groups) => (groups > 1 && extracts_group(function)).then_some(LiteralKind::Groups),
                Err(fault) => Some(LiteralKind::Regex(fault)),
            },
            _ => None,
        };
        if let Some(kind) = kind {
            self.report_literal(argument, text, kind, true);
        }
    }

    /// Holds that an argument does not vary more than its parameter allows, and lies within its bounds.
    pub(super) fn check_constancy(&mut self, parameter: &Parameter, argument: ExprId, site: impl FnOnce() -> Site) {
        let range = self.tree[argument].range;
        if !self.has_constancy(argument, parameter.constancy) {
            self.report_argument(range, ArgumentFault::NotConstant { site: site(), needed: parameter.constancy });
        } else if let Some((bounds, number)) = parameter.bounds.clone().zip(self.number(argument))
            && !bounds.contains(&number)
        {
            self.report_argument(range, ArgumentFault::OutOfBounds { site: site(), bounds });
        }
    }

    /// A path that names no column may be a variable, which counts as a literal.
    pub(super) fn has_constancy(&self, expr: ExprId, needed: Constancy) -> bool {
        let varies = |part: ExprId| match self.tree[part].kind {
            ExprKind::Subquery { kind, .. } => kind != SubqueryKind::Table,
            _ => self.query.binding(part).column().is_some(),
        };
        let id = self.tree.unnested(expr);
        match (needed, &self.tree[id].kind, &self.tree[id].operands[..]) {
            (Constancy::Varies, ..) | (_, ExprKind::Unknown | ExprKind::Parameter(_), _) => true,
            (Constancy::Constant, ..) | (_, ExprKind::Path(_), _) => !self.tree.descendants(id).any(varies),
            (_, ExprKind::Cast { .. }, [inner]) => self.has_constancy(*inner, needed),
            _ => self.is_literal(id) && !self.is_null(id),
        }
    }

    pub(super) fn report_literal(&mut self, expr: ExprId, text: &Name, kind: LiteralKind, fails_late: bool) {
        let literal = self.tree.unnested(expr);
        let fault = LiteralFault { literal, text: text.clone(), kind, fails_late };
        self.report(self.tree[literal].range, TypingFault::Literal(fault));
    }
}

fn extracts_group(function: &Function) -> bool {
    matches!(function.name, "REGEXP_EXTRACT" | "REGEXP_EXTRACT_ALL" | "REGEXP_INSTR" | "REGEXP_SUBSTR")
}
