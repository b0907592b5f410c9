//! The procedural language: variables, branches, loops, blocks and transactions.

use super::*;

const JUMPS: &[(&str, Jump)] = &[
    ("BREAK", Jump::Break),
    ("LEAVE", Jump::Leave),
    ("CONTINUE", Jump::Continue),
    ("ITERATE", Jump::Iterate),
    ("RETURN", Jump::Return),
];

impl Parser<'_> {
    pub(super) fn scripting(&mut self) -> Option<StatementKind> {
        if let Some(jump) = self.eat_choice(JUMPS) {
            return Some(StatementKind::Jump(jump, self.is_name(0).then(|| self.any_word())));
        }
        self.transaction().or_else(|| self.compound_statement()).or_else(|| self.simple_statement())
    }

    fn transaction(&mut self) -> Option<StatementKind> {
        let begins = self.is_ahead(1, &T::SemiColon) || self.keyword(1) == K::TRANSACTION;
        let step = match begins && self.eat_keyword(K::BEGIN) {
            true => Transaction::Begin,
            false => self.eat_choice(&[("COMMIT", Transaction::Commit), ("ROLLBACK", Transaction::Rollback)])?,
        };
        self.eat_keyword(K::TRANSACTION);
        Some(StatementKind::Transaction(step))
    }

    fn simple_statement(&mut self) -> Option<StatementKind> {
        Some(if self.eat_keyword(K::DECLARE) {
            let names = self.list(Self::variable);
            let of = (!self.at_keyword(K::DEFAULT)).then(|| self.data_type());
            StatementKind::Declare { names, of, default: self.eat_keyword(K::DEFAULT).then(|| self.expression()) }
        } else if self.eat_keyword(K::SET) {
            let is_list = self.at(&T::LParen);
            let variables = if is_list { self.bracketed_list(Self::variable) } else { vec![self.variable()] };
            self.expect(&T::Eq);
            StatementKind::Set { variables, is_list, value: self.expression() }
        } else if self.eat_phrase("RAISE") {
            let has_message = self.eat_keyword(K::USING) && self.expect_phrase("MESSAGE =");
            StatementKind::Raise { message: has_message.then(|| self.expression()) }
        } else if self.eat_keyword(K::ASSERT) {
            let condition = self.expression();
            StatementKind::Assert { condition, description: self.eat_keyword(K::AS).then(|| self.operand()) }
        } else if self.eat_keyword(K::CALL) {
            let procedure = self.dotted_name("a procedure");
            let argument = |parser: &mut Self| (parser.argument_name(), parser.resource_or_expression());
            StatementKind::Call { procedure, arguments: self.bracketed_list(argument) }
        } else {
            self.eat_keyword(K::EXECUTE).then(|| self.execute_immediate())?
        })
    }

    fn execute_immediate(&mut self) -> StatementKind {
        self.expect_keyword(K::IMMEDIATE);
        let sql = self.expression();
        let into = if self.eat_keyword(K::INTO) { self.list(Self::variable) } else { Vec::new() };
        let value = |parser: &mut Self| (parser.expression(), parser.item_alias());
        let using = if self.eat_keyword(K::USING) { self.list(value) } else { Vec::new() };
        StatementKind::ExecuteImmediate { sql, into, using }
    }

    /// One of the script's, or of the system's, as in `@@time_zone`.
    fn variable(&mut self) -> Ident {
        if !matches!(self.token(0), T::Placeholder(_)) {
            return self.name("a variable name");
        }
        let range = self.advance();
        Ident { name: self.text[range].into(), range }
    }

    fn compound_statement(&mut self) -> Option<StatementKind> {
        if self.eat_keyword(K::BEGIN) {
            let body = self.block();
            let handler = self.eat_phrase("EXCEPTION WHEN ERROR THEN").then(|| self.block());
            self.end_of_block("END");
            Some(StatementKind::Block { body, handler })
        } else if self.eat_keyword(K::IF) {
            Some(StatementKind::If(self.conditional("ELSEIF", "END IF")))
        } else if self.eat_keyword(K::CASE) {
            let subject = (!self.at_keyword(K::WHEN)).then(|| self.expression());
            self.expect_keyword(K::WHEN);
            Some(StatementKind::Case { subject, branches: self.conditional("WHEN", "END CASE") })
        } else {
            self.repetition_statement()
        }
    }

    /// From the first condition on. `next` starts each further branch.
    fn conditional(&mut self, next: &str, end: &str) -> Conditional {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat_phrase(next) {
            let condition = self.expression();
            self.expect_keyword(K::THEN);
            branches.push((condition, self.block()));
        }
        let otherwise = self.eat_keyword(K::ELSE).then(|| self.block());
        self.end_of_block(end);
        Conditional { branches, otherwise }
    }

    fn repetition_statement(&mut self) -> Option<StatementKind> {
        let (mut kind, end) = if self.eat_phrase("LOOP") {
            (LoopKind::Endless, "END LOOP")
        } else if self.eat_phrase("REPEAT") {
            (LoopKind::RepeatUntil(None), "END REPEAT")
        } else if self.eat_phrase("WHILE") {
            (LoopKind::While(self.expression()), "END WHILE")
        } else {
            let variable = self.eat_keyword(K::FOR).then(|| self.variable())?;
            self.expect_keyword(K::IN);
            (LoopKind::For { variable, rows: self.parenthesized(Self::query) }, "END FOR")
        };
        if matches!(kind, LoopKind::While(_) | LoopKind::For { .. }) {
            self.expect_phrase("DO");
        }
        let body = self.block();
        if let LoopKind::RepeatUntil(condition) = &mut kind {
            *condition = self.eat_phrase("UNTIL").then(|| self.expression());
        }
        self.end_of_block(end);
        Some(StatementKind::Loop { kind, body })
    }

    /// Dataform joins a table's operations into one script, so a block that is open at the end of one is no mistake.
    fn end_of_block(&mut self, end: &str) {
        if !self.at(&T::EOF) && self.expect_phrase(end) && self.is_name(0) {
            // The block's label may be repeated.
            self.advance();
        }
    }
}
