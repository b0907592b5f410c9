//! Names, aliases and table paths, whole or half typed.

use super::*;
use crate::text::{Name, offset};

impl Parser<'_> {
    /// Reads a name. One that is missing, or that BigQuery would refuse, comes back empty.
    pub(super) fn name(&mut self, what: &str) -> Ident {
        if let Some(name) = self.name_with_slashes() {
            return name;
        }
        if self.is_name(0) {
            return self.any_word();
        }
        if self.at_misused_keyword() {
            let range = self.lexeme(0).range;
            let message =
                format!("{} is a reserved word; put it in backticks or choose another name", self.excerpt(range));
            self.report(SyntaxErrorKind::Invalid, range, message);
            return Ident { name: Name::default(), range: self.advance() };
        }
        if matches!(self.lexeme(0).kind, TokenKind::String | TokenKind::Number) && !self.at_new_line() {
            self.expected(what);
            return Ident { name: Name::default(), range: self.advance() };
        }
        self.missing_name(what)
    }

    /// A dot that ends its line awaits a name, if the next line starts with a path or a call of its own.
    pub(super) fn name_after_dot(&mut self) -> Ident {
        let starts_next_item = self.is_name(0) && matches!(self.token(1), T::Period | T::LParen) && self.at_new_line();
        if starts_next_item { self.missing_name("a column name") } else { self.name("a column name") }
    }

    pub(super) fn any_word(&mut self) -> Ident {
        Ident { name: Name::new(self.word(0)), range: self.advance() }
    }

    fn missing_name(&mut self, what: &str) -> Ident {
        let last = self.last_range();
        self.report(SyntaxErrorKind::Invalid, last, format!("expected {what} after {}", self.excerpt(last)));
        Ident { name: Name::default(), range: TextRange::empty(last.end()) }
    }

    /// Whether an SAP name such as `/BEV1/LULEINH` starts `ahead` places from here.
    pub(super) fn is_slashed_name(&self, ahead: usize) -> bool {
        let is_part = |at| self.is_ahead(at, &T::Div) && !self.word(at + 1).is_empty();
        is_part(ahead) && is_part(ahead + 2) && (1..4).all(|step| self.gap_before(ahead + step).is_empty())
    }

    fn name_with_slashes(&mut self) -> Option<Ident> {
        // After a name, slashes could be divisions, but an alias is never divided.
        let follows_as = || self.text[self.last_range()].eq_ignore_ascii_case("AS");
        let has_stem = self.is_slashed_name(1) && self.is_name(0) && self.gap_before(1).is_empty() && follows_as();
        if !has_stem && !self.is_slashed_name(0) {
            return None;
        }
        let start = self.start();
        for _ in 0..4 + usize::from(has_stem) {
            self.advance();
        }
        let range = self.range_from(start);
        let message = format!("{} cannot be a name, as it has slashes", self.excerpt(range));
        self.tree.errors.push(SyntaxError { range, message, kind: SyntaxErrorKind::SlashInName });
        Some(Ident { name: Name::default(), range })
    }

    /// A name alone, as an expression that reads that column.
    pub(super) fn column_name(&mut self) -> ExprId {
        let start = self.start();
        let name = self.name("a column name");
        self.add_expr(start, if name.is_unknown() { ExprKind::Unknown } else { ExprKind::Path(vec![name]) }, [])
    }

    /// `(a, b)`.
    pub(super) fn column_list(&mut self) -> Vec<Ident> {
        self.parenthesized(|parser| parser.list(|parser| parser.name("a column name")))
    }

    /// The alias of an output item. A name that goes on as an expression starts the next item, after a lost comma.
    pub(super) fn item_alias(&mut self) -> Option<Ident> {
        if self.eat_keyword(K::AS) {
            let starts_next_item = self.is_name(0) && self.name_goes_on() && self.at_new_line();
            return Some(if starts_next_item { self.missing_name("a name") } else { self.name("a name") });
        }
        (self.is_name(0) && (self.at_hole() || !self.name_goes_on())).then(|| self.any_word())
    }

    fn name_goes_on(&self) -> bool {
        matches!(self.token(1), T::Period | T::LParen | T::LBracket | T::Plus | T::Minus | T::Mul | T::StringConcat)
            || self.keyword(1) == K::AS
    }

    pub(super) fn table_alias(&mut self) -> Option<Ident> {
        if self.eat_keyword(K::AS) {
            return Some(self.name("an alias"));
        }
        (self.is_name(0) && !self.at_hole() && !self.at_reshaping()).then(|| self.any_word())
    }

    /// A name whose parts may hold hyphens and digits, or share a pair of backticks: `my-project-1.sap.bkpf`.
    pub(super) fn dotted_name(&mut self, what: &str) -> DottedName {
        if !self.is_name(0) {
            return DottedName::from([self.name(what)]);
        }
        let mut parts = SmallVec::<[TextRange; 3]>::new();
        let mut starts_part = true;
        loop {
            let range = self.advance();
            let text = &self.text[range];
            let mut at = range.start() + offset(usize::from(text.starts_with('`')));
            for (index, piece) in text.trim_matches('`').split('.').enumerate() {
                let piece = TextRange::at(at, TextSize::of(piece));
                starts_part |= index > 0;
                match parts.last_mut() {
                    _ if piece.is_empty() => {}
                    Some(part) if !starts_part => *part = part.cover(piece),
                    _ => parts.push(piece),
                }
                starts_part &= piece.is_empty();
                at = piece.end() + offset(1);
            }
            let is_attached = self.gap_before(0).is_empty()
                && !text.ends_with('`')
                && !self.text[self.lexeme(0).range].starts_with('`');
            let goes_on = match self.token(0) {
                T::Period => !starts_part,
                _ if starts_part && self.is_name(0) => text.ends_with('.'),
                T::Word(_) | T::Number(..) | T::Minus => is_attached,
                _ => false,
            };
            if !goes_on {
                break;
            }
        }
        let mut parts: SmallVec<_> =
            parts.iter().map(|&range| Ident { name: Name::new(&self.text[range]), range }).collect();
        if starts_part || self.text[self.last_range()].ends_with('-') {
            // The lexer has reported a pair of backticks with nothing between.
            self.recovery.is_muted |= parts.is_empty();
            parts.push(self.missing_name("the rest of the table's name"));
        }
        parts
    }
}
