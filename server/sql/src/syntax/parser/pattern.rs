//! The row patterns of `MATCH_RECOGNIZE`.

use super::*;

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> RowPattern {
        let mut alternatives = vec![self.pattern_sequence()];
        loop {
            // Two bars have the empty pattern between them.
            if self.eat(&T::StringConcat) {
                alternatives.push(RowPattern::Sequence(Vec::new()));
            } else if !self.eat(&T::Pipe) {
                return alternatives
                    .into_iter()
                    .exactly_one()
                    .unwrap_or_else(|all| RowPattern::Alternatives(all.collect()));
            }
            alternatives.push(self.pattern_sequence());
        }
    }

    fn pattern_sequence(&mut self) -> RowPattern {
        let factors = std::iter::from_fn(|| self.pattern_factor()).collect_vec();
        factors.into_iter().exactly_one().unwrap_or_else(|all| RowPattern::Sequence(all.collect()))
    }

    fn pattern_factor(&mut self) -> Option<RowPattern> {
        let pattern = if self.is_name(0) {
            RowPattern::Variable(self.any_word())
        } else if self.at(&T::LParen) {
            RowPattern::Nested(Box::new(self.nested(|parser| parser.parenthesized(Self::pattern))))
        } else if self.eat(&T::Caret) {
            RowPattern::Start
        } else {
            self.eat_sign("$").then_some(RowPattern::End)?
        };
        Some(match self.repetition() {
            Some(times) => RowPattern::Repeated { pattern: Box::new(pattern), times, is_reluctant: self.eat_sign("?") },
            None => pattern,
        })
    }

    fn repetition(&mut self) -> Option<Repetition> {
        if self.eat(&T::Mul) {
            Some(Repetition::Any)
        } else if self.eat(&T::Plus) {
            Some(Repetition::AtLeastOnce)
        } else if self.eat_sign("?") {
            Some(Repetition::AtMostOnce)
        } else {
            self.at(&T::LBrace).then(|| self.bracketed(T::LBrace, T::RBrace, Self::bounded_repetition))
        }
    }

    fn bounded_repetition(&mut self) -> Repetition {
        let least = (!self.at(&T::Comma)).then(|| self.operand());
        match (least, self.eat(&T::Comma)) {
            (Some(count), false) => Repetition::Exactly(count),
            _ => Repetition::Between(least, (!self.at(&T::RBrace)).then(|| self.operand())),
        }
    }

    /// Takes a sign that the tokenizer reads as a parameter.
    fn eat_sign(&mut self, sign: &str) -> bool {
        let found = self.at_phrase(sign);
        if found {
            self.advance();
        }
        found
    }
}
