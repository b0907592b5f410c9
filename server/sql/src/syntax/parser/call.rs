//! Function calls, their arguments and their modifiers.

use smol_str::StrExt;

use super::*;

impl Parser<'_> {
    /// Reads a call from just after its name.
    pub(super) fn call(&mut self, start: TextSize, mut path: Vec<Ident>) -> ExprId {
        let name = path.pop().expect("a path has at least one part");
        let qualified = name.name.contains('.') || path.iter().any(|part| !part.is("SAFE"));
        self.arguments_and_window(start, Call { qualified, qualifiers: path, ..Call::new(name) }, Operands::new())
    }

    /// `(text).UPPER()`, whose receiver is the first argument. It may name a family first, as in `(url).NET.HOST()`.
    pub(super) fn chained_call(&mut self, start: TextSize, receiver: ExprId, name: Ident) -> ExprId {
        let qualified = matches!(self.tree[receiver].kind, ExprKind::Field(_));
        let call = Call { qualified, is_chained: true, ..Call::new(name) };
        self.arguments_and_window(start, call, Operands::from_slice(&[receiver]))
    }

    fn arguments_and_window(&mut self, start: TextSize, mut call: Call, mut operands: Operands) -> ExprId {
        call.has_brackets = self.at(&T::LParen);
        if call.has_brackets {
            self.parenthesized(|parser| {
                call.distinct = parser.eat_keyword(K::DISTINCT);
                call.has_star = !call.distinct && parser.eat(&T::Mul);
                if call.distinct || !(call.has_star || parser.at(&T::RParen)) {
                    parser.comma_separated(|parser| parser.argument(&mut call, &mut operands));
                }
                call.argument_count = operands.len();
                parser.modifiers(&mut call, &mut operands);
            });
        }
        self.skip_hint();
        if self.eat_keyword(K::OVER) {
            operands.extend(call.window.insert(self.window()).exprs());
        }
        self.add_expr(start, ExprKind::Call(Box::new(call)), operands)
    }

    fn argument(&mut self, call: &mut Call, operands: &mut Operands) {
        let start = self.start();
        let word = match bare_word(&call.name, operands.len()).filter(|_| !call.qualified) {
            Some(BareWord::DatePart) if self.is_name(0) => ExprKind::DatePart(self.date_part()),
            Some(BareWord::DatePart) if self.at(&T::LParen) && self.is_name(1) => {
                ExprKind::DatePart(self.parenthesized(Self::date_part))
            }
            Some(BareWord::NormalForm) if self.is_name(0) && !self.at_hole() => {
                let form = self.word(0).to_ascii_uppercase_smolstr();
                self.advance_keyword();
                ExprKind::NormalForm(form)
            }
            _ => {
                call.named_arguments.extend(self.argument_name().map(|name| (operands.len(), name)));
                let is_lambda = self.token(self.closer_of(0).unwrap_or(0) + 1) == &T::Arrow;
                operands.push(if is_lambda { self.lambda() } else { self.resource_or_expression() });
                return;
            }
        };
        let is_hole = self.lexemes[..self.position()].last().is_some_and(|last| last.is_opaque);
        operands.push(self.add_expr(start, if is_hole { ExprKind::Unknown } else { word }, []));
    }

    /// The name before `=>`.
    pub(super) fn argument_name(&mut self) -> Option<Ident> {
        let name = (self.is_ahead(1, &T::RArrow) && !self.word(0).is_empty()).then(|| self.any_word())?;
        self.advance();
        Some(name)
    }

    pub(super) fn resource_or_expression(&mut self) -> ExprId {
        let start = self.start();
        let kinds =
            [("TABLE", ResourceKind::Table), ("MODEL", ResourceKind::Model), ("CONNECTION", ResourceKind::Connection)];
        let resource = if self.is_ahead(1, &T::LParen) && self.eat_phrase("DESCRIPTOR") {
            Resource { kind: ResourceKind::Descriptor, names: self.column_list().into() }
        } else if let Some(kind) = self.is_name(1).then(|| self.eat_choice(&kinds)).flatten() {
            Resource { kind, names: self.dotted_name("a name") }
        } else {
            return self.expression();
        };
        self.add_expr(start, ExprKind::Resource(Box::new(resource)), [])
    }

    fn lambda(&mut self) -> ExprId {
        let start = self.start();
        let names = if self.at(&T::LParen) { self.column_list() } else { vec![self.name("a name")] };
        self.eat(&T::Arrow);
        let body = self.expression();
        self.add_expr(start, ExprKind::Lambda(names), [body])
    }

    fn modifiers(&mut self, call: &mut Call, operands: &mut Operands) {
        if self.at(&T::RParen) {
            return;
        }
        if let Some(word) = self.eat_any_keyword(&[K::IGNORE, K::RESPECT]) {
            call.ignores_nulls = Some(word == K::IGNORE);
            self.expect_keyword(K::NULLS);
        }
        if self.at_keyword(K::WHERE) {
            operands.push(call.filter.insert(self.clause()).condition);
        }
        if self.at_keyword(K::GROUP) {
            operands.extend_from_slice(&call.group_by.insert(Box::new(self.group_by())).keys);
        }
        if self.eat_keyword(K::HAVING) {
            // Only groups have a condition, in which `MAX` is a function.
            let is_call = call.group_by.is_some() && self.is_ahead(1, &T::LParen);
            let extreme = (!is_call).then(|| self.eat_choice(&[("MAX", Having::Max), ("MIN", Having::Min)])).flatten();
            operands.push(call.having.insert((extreme.unwrap_or(Having::Condition), self.expression())).1);
        }
        (call.order_by, call.limit) = (self.order_by(), self.limit());
        operands.extend(call.order_by.iter().map(|key| key.expr).chain(call.limit.iter().flat_map(Limit::exprs)));
    }
}

/// An argument that is a word and no column.
enum BareWord {
    DatePart,
    NormalForm,
}

fn bare_word(function: &Ident, position: usize) -> Option<BareWord> {
    match (function.key().as_str(), position) {
        ("date_trunc" | "datetime_trunc" | "time_trunc" | "timestamp_trunc" | "last_day", 1)
        | ("date_diff" | "datetime_diff" | "time_diff" | "timestamp_diff", 2) => Some(BareWord::DatePart),
        ("normalize" | "normalize_and_casefold", 1) => Some(BareWord::NormalForm),
        _ => None,
    }
}
