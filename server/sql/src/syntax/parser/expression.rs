//! Operators, from the loosest to the tightest.

use smallvec::smallvec;

use super::*;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> ExprId {
        self.terms(K::OR, Operator::Or, |parser| parser.terms(K::AND, Operator::And, Self::negation))
    }

    pub(super) fn expressions(&mut self, operands: &mut Operands) {
        self.comma_separated(|parser| operands.push(parser.expression()));
    }

    fn terms(&mut self, keyword: K, operator: Operator, term: impl Fn(&mut Self) -> ExprId) -> ExprId {
        let start = self.start();
        let first = term(self);
        if !self.at_keyword(keyword) {
            return first;
        }
        let mut terms: Operands = smallvec![first];
        while self.eat_keyword(keyword) {
            terms.push(term(self));
        }
        self.add_expr(start, ExprKind::Binary(operator), terms)
    }

    fn negation(&mut self) -> ExprId {
        let start = self.start();
        if !self.eat_keyword(K::NOT) {
            return self.comparison();
        }
        let operand = self.nested(Self::negation);
        self.add_expr(start, ExprKind::Not, [operand])
    }

    fn comparison(&mut self) -> ExprId {
        let start = self.start();
        let left = self.arithmetic(0);
        if !self.at_comparison() {
            return left;
        }
        let mut operands = smallvec![left];
        let mut kind = self.compared_with(&mut operands);
        while self.at_comparison() {
            self.error(self.lexeme(0).range, "the comparison before this one needs brackets, or an `AND` after it");
            self.compared_with(&mut operands);
            kind = ExprKind::Unknown;
        }
        self.add_expr(start, kind, operands)
    }

    fn at_comparison(&self) -> bool {
        match self.keyword(0) {
            K::NOT => matches!(self.keyword(1), K::IN | K::LIKE | K::BETWEEN),
            K::IS | K::IN | K::LIKE | K::BETWEEN => true,
            _ => self.comparison_operator().is_some(),
        }
    }

    fn comparison_operator(&self) -> Option<Operator> {
        Some(match self.token(0) {
            T::Eq => Operator::Equal,
            T::Neq => Operator::NotEqual,
            T::Lt => Operator::Less,
            T::LtEq => Operator::LessOrEqual,
            T::Gt => Operator::Greater,
            T::GtEq => Operator::GreaterOrEqual,
            _ => return None,
        })
    }

    /// Reads a comparison from its operator on.
    fn compared_with(&mut self, operands: &mut Operands) -> ExprKind {
        let negated = self.eat_keyword(K::NOT);
        let (keyword, operator) = (self.keyword(0), self.comparison_operator());
        self.advance();
        match keyword {
            K::IS => self.is_test(operands),
            K::IN => ExprKind::In { negated, candidates: self.candidates(operands) },
            K::BETWEEN => {
                operands.push(self.arithmetic(0));
                self.expect_keyword(K::AND);
                operands.push(self.arithmetic(0));
                ExprKind::Between { negated }
            }
            _ => match self.eat_any_keyword(&[K::ANY, K::SOME, K::ALL]) {
                Some(word) => {
                    let (needs_all, candidates) = (word == K::ALL, self.candidates(operands));
                    ExprKind::Quantified { comparison: operator, negated, needs_all, candidates }
                }
                None => {
                    operands.push(self.arithmetic(0));
                    operator.map_or(ExprKind::Like { negated }, ExprKind::Binary)
                }
            },
        }
    }

    fn is_test(&mut self, operands: &mut Operands) -> ExprKind {
        let negated = self.eat_keyword(K::NOT);
        match self.eat_any_keyword(&[K::NULL, K::TRUE, K::FALSE, K::UNKNOWN, K::DISTINCT]) {
            Some(K::NULL) => ExprKind::IsNull { negated },
            Some(K::DISTINCT) => {
                self.expect_keyword(K::FROM);
                operands.push(self.arithmetic(0));
                ExprKind::Binary(if negated { Operator::NotDistinct } else { Operator::Distinct })
            }
            Some(word) => ExprKind::IsTruth { value: (word != K::UNKNOWN).then_some(word == K::TRUE), negated },
            None => {
                self.expected("`NULL`, `TRUE`, `FALSE` or `DISTINCT FROM`");
                ExprKind::Unknown
            }
        }
    }

    /// What follows `IN`: a list, an array or a subquery.
    fn candidates(&mut self, operands: &mut Operands) -> Candidates {
        self.skip_hint();
        self.nested(|parser| {
            if parser.eat_keyword(K::UNNEST) {
                operands.push(parser.parenthesized(Self::expression));
                Candidates::Array
            } else if parser.at_subquery() {
                operands.push(parser.subquery(parser.start(), SubqueryKind::In));
                Candidates::Query
            } else {
                parser.parenthesized(|parser| parser.expressions(operands));
                Candidates::List
            }
        })
    }

    /// Reads operators that bind more tightly than `floor`.
    pub(super) fn arithmetic(&mut self, floor: u8) -> ExprId {
        self.nested(|parser| {
            let start = parser.start();
            let mut left = parser.signed();
            let (mut links, mut overflow) = (0, Vec::new());
            while let Some((operator, precedence)) = parser.arithmetic_operator().filter(|(_, next)| *next > floor) {
                // `>>` is two tokens.
                parser.eat(&T::Gt);
                parser.advance();
                let right = parser.arithmetic(precedence);
                links += 1;
                if links <= MAX_CHAIN {
                    left = parser.add_expr(start, ExprKind::Binary(operator), [left, right]);
                } else {
                    overflow.push((operator, right));
                }
            }
            if overflow.is_empty() {
                left
            } else {
                let (operators, rest): (_, Vec<_>) = overflow.into_iter().unzip();
                parser.add_expr(start, ExprKind::Chain(operators), [left].into_iter().chain(rest))
            }
        })
    }

    fn arithmetic_operator(&self) -> Option<(Operator, u8)> {
        Some(match self.token(0) {
            T::Pipe => (Operator::BitOr, 1),
            T::Caret => (Operator::BitXor, 2),
            T::Ampersand => (Operator::BitAnd, 3),
            T::ShiftLeft => (Operator::ShiftLeft, 4),
            T::Gt if self.is_ahead(1, &T::Gt) && self.gap_before(1).is_empty() => (Operator::ShiftRight, 4),
            T::Plus => (Operator::Add, 5),
            T::Minus => (Operator::Subtract, 5),
            T::Mul => (Operator::Multiply, 6),
            T::Div if !self.is_ahead(1, &T::Div) => (Operator::Divide, 6),
            T::StringConcat => (Operator::Concat, 6),
            _ => return None,
        })
    }

    fn signed(&mut self) -> ExprId {
        let kind = match self.token(0) {
            T::Minus => ExprKind::Negate,
            T::Plus => ExprKind::Positive,
            T::Tilde => ExprKind::BitNot,
            _ => return self.accessed(),
        };
        let start = self.advance().start();
        let operand = self.nested(Self::signed);
        self.add_expr(start, kind, [operand])
    }

    /// An operand with its subscripts, fields and chained calls.
    fn accessed(&mut self) -> ExprId {
        let start = self.start();
        let mut expr = self.operand();
        for links in 1.. {
            if self.at(&T::LBracket) {
                let (kind, index) = self.bracketed(T::LBracket, T::RBracket, Self::subscript);
                expr = self.add_expr(start, ExprKind::Subscript(kind), [expr, index]);
            } else if self.eat_dot() {
                let name = self.name("a field name");
                expr = match self.at(&T::LParen) {
                    true => self.chained_call(start, expr, name),
                    false => self.add_expr(start, ExprKind::Field(name), [expr]),
                };
            } else {
                break;
            }
            self.check_depth(links * 2);
        }
        expr
    }

    /// Takes a dot, unless it is that of `t.*`.
    pub(super) fn eat_dot(&mut self) -> bool {
        self.at(&T::Period) && !self.is_ahead(1, &T::Mul) && self.eat(&T::Period)
    }

    fn subscript(&mut self) -> (Subscript, ExprId) {
        let kinds = [
            ("OFFSET", Subscript::Offset),
            ("ORDINAL", Subscript::Ordinal),
            ("SAFE_OFFSET", Subscript::SafeOffset),
            ("SAFE_ORDINAL", Subscript::SafeOrdinal),
        ];
        match (self.is_ahead(1, &T::LParen)).then(|| self.eat_choice(&kinds)).flatten() {
            Some(kind) => (kind, self.parenthesized(Self::expression)),
            None => (Subscript::Plain, self.expression()),
        }
    }
}
