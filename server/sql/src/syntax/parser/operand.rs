//! What operators apply to: names, literals, brackets, and the forms that start with a keyword.

use smol_str::StrExt;

use super::*;
use crate::text::Name;

/// Types whose name before a string makes a literal.
const LITERAL_TYPES: &[&str] =
    &["DATE", "DATETIME", "TIME", "TIMESTAMP", "NUMERIC", "BIGNUMERIC", "DECIMAL", "BIGDECIMAL", "JSON"];
/// Functions that need no brackets.
const CLOCKS: &[&str] = &["CURRENT_DATE", "CURRENT_DATETIME", "CURRENT_TIME", "CURRENT_TIMESTAMP"];

impl Parser<'_> {
    pub(super) fn at_expression(&self) -> bool {
        use K::*;
        match self.lexeme(0).kind {
            TokenKind::Keyword => {
                matches!(
                    self.keyword(0),
                    NULL | TRUE | FALSE | NOT | CASE | CAST | EXTRACT | EXISTS | ARRAY | STRUCT | INTERVAL
                ) || self.at_reserved_function()
            }
            TokenKind::Punctuation => matches!(self.token(0), T::LParen | T::LBracket),
            _ => true,
        }
    }

    fn at_reserved_function(&self) -> bool {
        matches!(self.keyword(0), K::IF | K::LEFT | K::RIGHT | K::GROUPING | K::COLLATE | K::RANGE)
            && self.is_ahead(1, &T::LParen)
    }

    pub(super) fn operand(&mut self) -> ExprId {
        let start = self.start();
        let mut operands = Operands::new();
        let kind = match self.token(0) {
            T::Word(_) if self.is_name(0) || self.at_reserved_function() => return self.named(),
            T::Div if self.is_slashed_name(0) => return self.named(),
            T::LParen if self.at_subquery() => return self.subquery(start, SubqueryKind::Scalar),
            _ if matches!(self.keyword(0), K::EXISTS | K::ARRAY) && matches!(self.token(1), T::LParen | T::AtSign) => {
                let kind = if self.at_keyword(K::EXISTS) { SubqueryKind::Exists } else { SubqueryKind::Array };
                self.advance();
                self.skip_hint();
                return self.subquery(start, kind);
            }
            T::LParen => {
                self.parenthesized(|parser| parser.expressions(&mut operands));
                if operands.len() == 1 { ExprKind::Nested } else { ExprKind::Tuple }
            }
            T::LBracket => self.array(&mut operands),
            T::Placeholder(_) if !self.text[self.lexeme(0).range].starts_with('$') => {
                let range = self.advance();
                ExprKind::Parameter(Name::new(&self.text[range]))
            }
            _ => self.literal().map_or_else(|| self.keyword_form(&mut operands), ExprKind::Literal),
        };
        self.add_expr(start, kind, operands)
    }

    pub(super) fn subquery(&mut self, start: TextSize, kind: SubqueryKind) -> ExprId {
        let query = self.parenthesized(Self::query);
        self.add_expr(start, ExprKind::Subquery { query, kind }, [])
    }

    /// A column, a call, or a form that starts with a word that is not reserved.
    fn named(&mut self) -> ExprId {
        let start = self.start();
        if self.lexeme(1).kind == TokenKind::String && self.is_word_among(0, LITERAL_TYPES) {
            let type_name = self.word(0).to_ascii_uppercase_smolstr();
            self.advance_keyword();
            let kind = self.typed_literal(type_name);
            return self.add_expr(start, kind, []);
        }
        if self.at_keyword(K::SAFE_CAST) && self.is_ahead(1, &T::LParen) {
            let mut operands = Operands::new();
            let kind = self.cast(&mut operands);
            return self.add_expr(start, kind, operands);
        }
        let mut path = Vec::with_capacity(2);
        path.push(if self.at_reserved_function() { self.any_word() } else { self.name("a name") });
        while self.eat_dot() {
            path.push(self.name_after_dot());
        }
        match &path[..] {
            [.., last] if self.at(&T::LParen) && !last.name.is_empty() => self.call(start, path),
            [only] if CLOCKS.iter().any(|clock| only.is(clock)) => self.call(start, path),
            [only] if only.is_unknown() => self.add_expr(start, ExprKind::Unknown, []),
            _ => self.add_expr(start, ExprKind::Path(path), []),
        }
    }

    /// A number, a string or bytes, if one stands here.
    pub(super) fn literal(&mut self) -> Option<Literal> {
        match self.token(0) {
            T::Number(_, false) | T::HexStringLiteral(_) => Some(self.number()),
            T::Word(_) if self.word(0).starts_with("0X") => Some(self.number()),
            T::SingleQuotedString(_) => Some(self.string().map_or(Literal::WithHole, Literal::String)),
            T::SingleQuotedByteStringLiteral(_) => Some(self.string().map_or(Literal::WithHole, Literal::Bytes)),
            _ => None,
        }
    }

    fn number(&mut self) -> Literal {
        let range = self.advance();
        Literal::Number(Name::new(&self.text[range]))
    }

    fn typed_literal(&mut self, type_name: Name) -> ExprKind {
        if self.lexeme(0).kind != TokenKind::String {
            self.expected("a string");
        }
        ExprKind::Literal(self.string().map_or(Literal::WithHole, |value| Literal::Typed { type_name, value }))
    }

    /// The text of a string, which may come in several pieces, unless a hole hides part of it.
    fn string(&mut self) -> Option<Name> {
        let mut text = String::new();
        while let T::SingleQuotedString(piece) | T::SingleQuotedByteStringLiteral(piece) = self.token(0) {
            text.push_str(piece);
            self.advance();
            if self.lexeme(0).kind == TokenKind::String && self.gap_before(0).is_empty() {
                self.error(self.lexeme(0).range, r"two strings touch here; a quote inside a string is written `\'`");
            }
        }
        (!has_hole(&text)).then(|| text.into())
    }

    fn keyword_form(&mut self, operands: &mut Operands) -> ExprKind {
        let literal = match self.keyword(0) {
            K::NULL => Literal::Null,
            keyword @ (K::TRUE | K::FALSE) => Literal::Bool(keyword == K::TRUE),
            _ if self.at_misused_keyword() && !self.at_keyword(K::AS) => {
                self.name("a name");
                return ExprKind::Unknown;
            }
            K::CASE => return self.case(operands),
            K::CAST => return self.cast(operands),
            K::EXTRACT => return self.extract(operands),
            K::INTERVAL => return self.interval(operands),
            K::ARRAY => return self.array(operands),
            K::STRUCT => return self.structure(operands),
            K::WITH if self.is_ahead(1, &T::LParen) => return self.with_expression(operands),
            K::RANGE if self.is_ahead(1, &T::Lt) => {
                let elements = self.data_type().elements;
                let bounds = elements.first().map_or("", |(_, of)| &of.name);
                return self.typed_literal(format!("RANGE<{bounds}>").into());
            }
            _ => {
                self.expected("an expression");
                return ExprKind::Unknown;
            }
        };
        self.advance();
        ExprKind::Literal(literal)
    }

    fn case(&mut self, operands: &mut Operands) -> ExprKind {
        let damage = self.recovery.damage;
        self.advance();
        let has_subject = !self.at_keyword(K::WHEN);
        if has_subject {
            operands.push(self.expression());
        }
        self.expect_keyword(K::WHEN);
        loop {
            operands.push(self.expression());
            self.expect_keyword(K::THEN);
            operands.push(self.expression());
            if !self.eat_keyword(K::WHEN) {
                break;
            }
        }
        if self.eat_keyword(K::ELSE) {
            operands.push(self.expression());
        }
        if !self.expect_keyword(K::END) {
            self.skip_until(|parser| {
                matches!(parser.keyword(0), K::END | K::AS) || parser.at(&T::Comma) || parser.at_clause()
            });
            self.eat_keyword(K::END);
        }
        if damage == self.recovery.damage { ExprKind::Case { has_subject } } else { ExprKind::Unknown }
    }

    fn cast(&mut self, operands: &mut Operands) -> ExprKind {
        let name = Ident { name: Name::new(self.word(0)), range: self.advance_keyword() };
        self.parenthesized(|parser| {
            operands.push(parser.expression());
            // Data Services writes `cast(x, 'int')`, for which a rule has the translation.
            if name.is("CAST")
                && parser.lexeme(1).kind == TokenKind::String
                && parser.is_ahead(2, &T::RParen)
                && parser.eat(&T::Comma)
            {
                operands.push(parser.expression());
                return ExprKind::Call(Box::new(Call { has_brackets: true, argument_count: 2, ..Call::new(name) }));
            }
            if !parser.expect_keyword(K::AS) {
                return ExprKind::Unknown;
            }
            let to = Box::new(parser.data_type());
            if parser.eat_keyword(K::FORMAT) {
                operands.push(parser.expression());
                parser.time_zone(operands);
            }
            ExprKind::Cast { to, is_safe: name.is("SAFE_CAST") }
        })
    }

    fn extract(&mut self, operands: &mut Operands) -> ExprKind {
        self.advance();
        self.parenthesized(|parser| {
            let part = parser.date_part();
            parser.expect_keyword(K::FROM);
            operands.push(parser.expression());
            parser.time_zone(operands);
            ExprKind::Extract { part }
        })
    }

    fn time_zone(&mut self, operands: &mut Operands) {
        if self.eat_keywords(&[K::AT, K::TIME, K::ZONE]) {
            operands.push(self.expression());
        }
    }

    fn interval(&mut self, operands: &mut Operands) -> ExprKind {
        self.advance();
        operands.push(self.expression());
        let part = self.date_part().name;
        ExprKind::Interval { part, to: self.eat_keyword(K::TO).then(|| self.date_part().name) }
    }

    fn array(&mut self, operands: &mut Operands) -> ExprKind {
        let of = self.constructor_type();
        self.bracketed(T::LBracket, T::RBracket, |parser| {
            if !parser.at(&T::RBracket) {
                parser.expressions(operands);
            }
        });
        ExprKind::Array(of.map(Box::new))
    }

    fn structure(&mut self, operands: &mut Operands) -> ExprKind {
        let of = self.constructor_type();
        let aliases = self.bracketed_list(|parser| {
            operands.push(parser.expression());
            parser.eat_keyword(K::AS).then(|| parser.name("a field name"))
        });
        ExprKind::Struct(Box::new(StructFields { of, aliases }))
    }

    /// `ARRAY` or `STRUCT`, with or without its elements' types.
    fn constructor_type(&mut self) -> Option<TypeName> {
        if matches!(self.token(1), T::Lt | T::Neq) && !self.at(&T::LBracket) {
            return Some(self.data_type());
        }
        self.eat_any_keyword(&[K::ARRAY, K::STRUCT]);
        None
    }

    /// `WITH(a AS 1, a + 1)`.
    fn with_expression(&mut self, operands: &mut Operands) -> ExprKind {
        let mut names = Vec::new();
        self.advance();
        self.parenthesized(|parser| {
            loop {
                names.push(parser.name("a name"));
                parser.expect_keyword(K::AS);
                operands.push(parser.expression());
                let has_comma = parser.eat(&T::Comma);
                if !has_comma {
                    parser.expected("a comma");
                }
                if parser.keyword(1) != K::AS || !has_comma && !parser.is_name(0) {
                    break;
                }
            }
            operands.push(parser.expression());
        });
        ExprKind::With(names)
    }
}
