//! Lists of statements, and which kind each is.

use super::*;

/// What ends the statements of a block, a loop or a branch.
const BLOCK_ENDS: &[&str] = &["ELSE", "ELSEIF", "END", "EXCEPTION", "UNTIL", "WHEN"];

impl Parser<'_> {
    pub(super) fn statements(&mut self) {
        self.tree.statements = self.statements_until(|_| false);
    }

    /// The statements up to the word that ends their block. It may stay open, for a later operation to end.
    pub(super) fn block(&mut self) -> Vec<Statement> {
        self.nested(|parser| parser.statements_until(|parser| parser.is_word_among(0, BLOCK_ENDS)))
    }

    fn statements_until(&mut self, is_end: impl Fn(&Self) -> bool) -> Vec<Statement> {
        let mut statements = Vec::new();
        while !self.at(&T::EOF) && !is_end(self) {
            if self.eat(&T::SemiColon) {
                continue;
            }
            let damage = self.recovery.damage;
            let statement = self.statement();
            if !self.at_end() {
                let is_query = matches!(statement.kind, StatementKind::Query(_));
                self.expected(if is_query { "the end of the query" } else { "the end of the statement" });
                self.skip_until(|_| false);
            }
            let range = self.range_from(statement.range.start());
            let semicolon = self.at(&T::SemiColon).then(|| self.advance());
            statements.push(Statement { range, semicolon, ..statement });
            self.resume_if_undamaged(damage);
        }
        statements
    }

    pub(super) fn statement(&mut self) -> Statement {
        let start = self.start();
        self.skip_hint();
        let label = (self.is_name(0) && self.is_ahead(1, &T::Colon)).then(|| self.any_word());
        if label.is_some() {
            self.advance();
        }
        let kind = if self.is_word_among(0, BLOCK_ENDS) || self.at_phrase("GRAPH") {
            self.unread_text();
            StatementKind::Unread
        } else {
            let kind = self.dml().or_else(|| self.ddl()).or_else(|| self.scripting());
            kind.unwrap_or_else(|| StatementKind::Query(self.query()))
        };
        Statement { range: self.range_from(start), label, kind, semicolon: None }
    }

    /// Skips to the end of the statement. Only brackets and inner queries are checked.
    pub(super) fn unread_text(&mut self) {
        while !self.at_end() {
            let starts_ctes = self.at_keyword(K::WITH) && (self.keyword(1) == K::RECURSIVE || self.is_cte(1));
            if self.at_keyword(K::SELECT) || starts_ctes {
                self.query();
            } else if self.at(&T::LParen) {
                self.nested(|parser| parser.parenthesized(Self::unread_text));
            } else if !self.skip_surplus_bracket() {
                self.skip_one();
            }
        }
    }
}
