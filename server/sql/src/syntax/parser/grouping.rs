//! `GROUP BY`, in a select, a call or a pipe.

use super::*;

impl Parser<'_> {
    pub(super) fn group_by(&mut self) -> GroupBy {
        let start = self.advance().start();
        self.skip_hint();
        self.expect_keyword(K::BY);
        let all = self.eat_keyword(K::ALL);
        let groupings = if all { Vec::new() } else { self.list(|parser| parser.grouping(false)) };
        GroupBy { all, ..self.grouped_by(start, groupings) }
    }

    pub(super) fn grouped_by(&self, start: TextSize, groupings: Vec<Grouping>) -> GroupBy {
        let has_sets = groupings.iter().any(|grouping| !matches!(grouping, Grouping::Key(_) | Grouping::List(_)));
        let keys = groupings.iter().flat_map(Grouping::keys).collect();
        GroupBy { range: self.range_from(start), all: false, also_sorts: false, has_sets, groupings, keys }
    }

    pub(super) fn grouping(&mut self, is_in_set: bool) -> Grouping {
        let kind: fn(_) -> Grouping = if self.eat_keyword(K::ROLLUP) {
            Grouping::Rollup
        } else if self.eat_keyword(K::CUBE) {
            Grouping::Cube
        } else if self.eat_keywords(&[K::GROUPING, K::SETS]) {
            Grouping::Sets
        } else if self.at(&T::LParen) && self.is_ahead(1, &T::RParen) {
            self.skip_one();
            return Grouping::List(Vec::new());
        } else if is_in_set && self.at_key_list() {
            Grouping::List
        } else {
            return Grouping::Key(self.expression());
        };
        kind(self.nested(|parser| parser.parenthesized(|parser| parser.list(|parser| parser.grouping(true)))))
    }

    /// `(a, b)`, unlike `(a + 1) * 2`.
    fn at_key_list(&self) -> bool {
        self.at(&T::LParen)
            && !self.at_subquery()
            && self.closer_of(0).is_some_and(|closer| matches!(self.token(closer + 1), T::Comma | T::RParen))
    }
}
