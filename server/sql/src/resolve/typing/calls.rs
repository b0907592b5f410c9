//! Calls of functions: their arguments and their result.

use itertools::Itertools;
use smallvec::SmallVec;

use super::declarations::TemporaryFunction;
use super::{ArgumentFault, Declarations, Judged, LiteralKind, Site, Term, TypeFault, Typer};
use crate::functions::{self, Argument, Chosen, Function, Given, INTERVAL_PARTS, Misfit, Pattern};
use crate::syntax::{Call, ExprId, ExprKind, Form, Select};
use crate::text::{Name, TextRange};
use crate::types::{self, Conflict, Operand, Type};

impl<'a> Typer<'a> {
    pub(super) fn call(&mut self, declarations: &Declarations, id: ExprId, call: &'a Call) -> Type {
        let Some(exprs) = self.tree[id].operands.get(..call.argument_count) else { return Type::Unknown };
        let select = self.query.place(id).map(|place| &self.tree[place.select]);
        if let Some(temporary) = declarations.function(call) {
            return self.temporary_call(id, temporary, exprs);
        }
        let Some(function) = call.function() else {
            return select.map_or(Type::Unknown, |select| self.pattern_call(select, call, exprs));
        };
        // Aggregates with differential privacy have parameters and results of their own.
        if function.is_aggregate() && select.is_some_and(|select| select.privacy.is_some()) {
            return Type::Unknown;
        }
        let of = if call.has_star { Type::Int } else { self.builtin_call(id, function, call, exprs) };
        self.check_modifiers(id, function, call, exprs);
        of
    }

    fn builtin_call(&mut self, id: ExprId, function: &'static Function, call: &'a Call, exprs: &[ExprId]) -> Type {
        let (terms, arguments) = self.arguments(call, exprs);
        let site = |parameter: &str| Site::Argument { function: function.name.into(), parameter: parameter.into() };
        let mut chosen = match function.choose(&arguments) {
            Ok(chosen) => chosen,
            Err(_) if exprs.split_last().is_some_and(|(_, earlier)| self.tree.has_hole_among(earlier)) => {
                return Type::Unknown;
            }
            Err(Misfit::Count) if self.tree.has_hole_among(exprs) => return Type::Unknown,
            Err(Misfit::Count) => return self.wrong_count(id, function.name, function.parameter_lists()),
            Err(Misfit::UnknownName { argument }) => {
                let name = arguments[argument].name.unwrap_or_default().into();
                return self.report_argument(
                    self.name_range(call, exprs, argument),
                    ArgumentFault::UnknownName { function, name },
                );
            }
            Err(Misfit::Misplaced { argument }) => {
                return self.report_argument(self.name_range(call, exprs, argument), ArgumentFault::Misplaced);
            }
            Err(refusal) => {
                return self
                    .refuse_types(refusal, &terms, |argument| site(parameter_name(function, &arguments, argument)));
            }
        };
        // Here neither an integer nor a literal such as 0.5 becomes a NUMERIC.
        let stays_float = |term: &Term| matches!(term.operand, Operand::Decimal | Operand::Of(Type::Int));
        if function.name == "PERCENTILE_CONT" && terms.iter().any(stays_float) {
            chosen.result = Type::Float;
        }
        let of = self.accept(&chosen, &terms);
        for (parameter, &expr) in chosen.parameters.iter().zip(exprs) {
            self.check_constancy(parameter, expr, || site(parameter.name));
            self.check_role(function, call, parameter, expr);
            if matches!(parameter.of, Pattern::DatePart | Pattern::Step) {
                self.check_date_part(function, &terms[0], expr, || site(parameter.name));
            }
        }
        if let ("FORMAT", [format, values @ ..]) = (function.name, exprs) {
            self.check_format(*format, values);
        }
        of
    }

    pub(super) fn arguments(
        &mut self,
        call: &'a Call,
        exprs: &[ExprId],
    ) -> (SmallVec<[Term<'a>; 4]>, SmallVec<[Argument<'a>; 4]>) {
        let pairs = exprs.iter().enumerate().map(|(position, &expr)| {
            let node = &self.tree[self.tree.unnested(expr)];
            let term = match (&node.kind, &node.operands[..]) {
                (ExprKind::Lambda(_), [body]) => self.term(*body),
                _ => self.term(expr),
            };
            let given = match node.kind {
                ExprKind::Lambda(_) => Given::Lambda(term.operand.clone()),
                ExprKind::DatePart(_) => Given::DatePart,
                ExprKind::Interval { to: None, .. } => Given::Step,
                ExprKind::NormalForm(_) => Given::NormalForm,
                _ => Given::Value(term.operand.clone()),
            };
            let named = call.named_arguments.binary_search_by_key(&position, |(position, _)| *position);
            (term, Argument { name: named.ok().map(|found| call.named_arguments[found].1.name.as_str()), given })
        });
        pairs.unzip()
    }

    /// The result of an overload that fits, provided that its literals can be read.
    pub(super) fn accept(&mut self, chosen: &Chosen, terms: &[Term]) -> Type {
        for (parameter, term) in chosen.parameters.iter().zip(terms).filter(|_| !chosen.is_open) {
            match &parameter.of {
                Pattern::Exact(of) => self.check_coerced(term.value, of),
                Pattern::Shared => self.check_coerced(term.value, &chosen.shared),
                _ => {}
            }
        }
        chosen.result.clone()
    }

    /// Reports a refusal that is about the types of the arguments.
    pub(super) fn refuse_types(&mut self, refusal: Misfit, terms: &[Term], site: impl Fn(usize) -> Site) -> Type {
        match refusal {
            Misfit::Mismatch { argument, expected } => {
                let fault = TypeFault::Mismatch { found: terms[argument].typed(), expected, site: site(argument) };
                self.report_value(terms[argument].value, fault)
            }
            Misfit::Conflict(Conflict { settled, odd }) => self.conflict(&terms[settled], &terms[odd], site(odd)),
            Misfit::Lacks { argument, property } => {
                let fault = TypeFault::Lacks { found: terms[argument].typed(), property, site: site(argument) };
                self.report_value(terms[argument].value, fault)
            }
            Misfit::Count | Misfit::UnknownName { .. } | Misfit::Misplaced { .. } => Type::Unknown,
        }
    }

    fn wrong_count(&mut self, id: ExprId, function: &str, parameters: Vec<String>) -> Type {
        let ExprKind::Call(call) = &self.tree[id].kind else { return Type::Unknown };
        let fault = ArgumentFault::Count { function: function.into(), found: call.argument_count, parameters };
        self.report_argument(call.name.range, fault)
    }

    /// An argument's name, or its value if it has none.
    fn name_range(&self, call: &Call, exprs: &[ExprId], argument: usize) -> TextRange {
        let name = call.named_arguments.iter().find(|(position, _)| *position == argument);
        name.map_or(self.tree[exprs[argument]].range, |(_, name)| name.range)
    }

    /// The parts that suit mostly depend on the first argument as it is, not on what it is coerced to.
    fn check_date_part(&mut self, function: &Function, first: &Term, argument: ExprId, site: impl FnOnce() -> Site) {
        let argument = &self.tree[self.tree.unnested(argument)];
        let part = match &argument.kind {
            ExprKind::DatePart(part) => &part.name,
            // Any other part is the interval's own fault.
            ExprKind::Interval { part, .. } if INTERVAL_PARTS.contains(&part.as_str()) => part,
            _ => return,
        };
        let of = if let Operand::Of(of) = &first.operand { of.clone() } else { Type::Unknown };
        let suitable = functions::suitable_parts(function.name, &of);
        self.check_part(argument.range, part, of, suitable, site);
    }

    /// `range` is that of an expression in which the part is written.
    pub(super) fn check_part(
        &mut self,
        range: TextRange,
        part: &Name,
        of: Type,
        suitable: Vec<&'static str>,
        site: impl FnOnce() -> Site,
    ) {
        if !suitable.contains(&part.as_str()) {
            let tokens =
                &self.tree.tokens[self.tree.tokens.partition_point(|token| token.range.start() < range.start())..];
            let inside = tokens.iter().map(|token| token.range).take_while(|token| range.contains_range(*token));
            let word = inside.filter(|token| self.tree.text[*token].eq_ignore_ascii_case(part)).last();
            let fault = ArgumentFault::DatePart { site: site(), part: part.clone(), of, suitable };
            self.report_argument(word.unwrap_or(range), fault);
        }
    }

    fn check_format(&mut self, format: ExprId, values: &[ExprId]) {
        let Some(text) = self.text(format).filter(|_| !self.tree.has_hole_among(values)) else { return };
        let placeholders = match types::placeholders(text) {
            Ok(placeholders) => placeholders,
            Err(fault) => return self.report_literal(format, text, LiteralKind::Format(fault), false),
        };
        if placeholders.len() != values.len() {
            let fault = ArgumentFault::Placeholders { expected: placeholders.len(), found: values.len() };
            self.report_argument(self.tree[format].range, fault);
        }
        for (placeholder, &value) in placeholders.iter().zip(values) {
            let (printed, of) = (placeholder.types(), self.type_of(value));
            if !printed.is_empty() && of != Type::Unknown && !printed.contains(&of) {
                let site =
                    Site::Argument { function: "FORMAT".into(), parameter: format!("%{}", placeholder.letter).into() };
                self.mismatch(
                    &Term { value: Judged::Expr(value), operand: Operand::Of(of) },
                    printed.iter().cloned(),
                    site,
                );
            }
        }
    }

    fn temporary_call(&mut self, id: ExprId, function: &TemporaryFunction, exprs: &[ExprId]) -> Type {
        let has_names = matches!(&self.tree[id].kind, ExprKind::Call(call) if !call.named_arguments.is_empty());
        if self.tree.has_hole_among(exprs) || has_names {
            return function.result.clone();
        }
        if exprs.len() != function.parameters.len() {
            return self.wrong_count(
                id,
                &function.name,
                vec![function.parameters.iter().map(|(name, _)| name).join(", ")],
            );
        }
        for ((name, of), expr) in function.parameters.iter().zip(exprs) {
            let term = self.term(*expr);
            self.expect(&term, of, || Site::Argument { function: function.name.clone(), parameter: name.clone() });
        }
        function.result.clone()
    }

    /// The functions that exist only inside `MATCH_RECOGNIZE`.
    fn pattern_call(&mut self, select: &Select, call: &Call, exprs: &[ExprId]) -> Type {
        match (call.name.key().as_str(), exprs) {
            _ if call.qualified || !matches!(select.form, Form::MatchRecognize(_)) => Type::Unknown,
            ("first" | "last" | "prev" | "next", [value, ..]) => self.type_of(*value),
            ("classifier", _) => Type::String,
            ("match_number" | "match_row_number", _) => Type::Int,
            _ => Type::Unknown,
        }
    }
}

/// What the overloads call an argument, if they agree.
fn parameter_name<'a>(function: &Function, arguments: &[Argument<'a>], argument: usize) -> &'a str {
    let mut names = function.overloads().iter().filter_map(|it| Some(it.parameters[it.parameter_at(argument)?].name));
    let first = names.next().unwrap_or_default();
    arguments[argument].name.unwrap_or(if names.all(|name| name == first) { first } else { "" })
}
