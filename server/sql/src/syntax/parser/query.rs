//! Queries: `WITH`, set operations, `ORDER BY` and `LIMIT`.

use super::*;

impl Parser<'_> {
    pub(super) fn query(&mut self) -> QueryId {
        self.nested(|parser| {
            let start = parser.start();
            let with = parser.with();
            let query = parser.piped_query();
            parser.add_query(Query { range: parser.range_from(start), with, ..query })
        })
    }

    /// Selects and set operators, with the `ORDER BY` and `LIMIT` after them.
    pub(super) fn standard_query(&mut self) -> Query {
        let start = self.start();
        let body = self.set_operation();
        let (order_by, limit) = (self.order_by(), self.limit());
        Query { order_by, limit, ..Query::new(self.range_from(start), body) }
    }

    /// Whether the bracket that opens here holds a query, unlike those of `((SELECT 1) + 1)` and `((SELECT 1) JOIN t)`.
    pub(super) fn at_subquery(&self) -> bool {
        let brackets = (0..=MAX_NESTING).take_while(|ahead| self.is_ahead(*ahead, &T::LParen)).count();
        let starts_query = match self.keyword(brackets) {
            K::SELECT | K::FROM => true,
            K::WITH => !self.is_ahead(brackets + 1, &T::LParen),
            _ => false,
        };
        let goes_on_as_query = |closer: usize| {
            matches!(self.token(closer + 1), T::RParen | T::VerticalBarRightAngleBracket)
                || matches!(self.keyword(closer + 1), K::ORDER | K::LIMIT)
                || self.is_set_operator(closer + 1)
                || self.is_alias_before_pipe(closer + 1)
        };
        brackets > 0 && starts_query && (1..brackets).all(|inner| self.closer_of(inner).is_none_or(goes_on_as_query))
    }

    pub(super) fn with(&mut self) -> Option<With> {
        let (start, damage) = (self.start(), self.recovery.damage);
        let is_lost = self.is_cte(0);
        let is_hole = self.at_hole() && (matches!(self.token(1), T::Comma | T::LParen) || self.keyword(1) == K::SELECT);
        if !(self.at_keyword(K::WITH) || is_lost || is_hole) {
            return None;
        }
        self.expect_keyword(K::WITH);
        let recursive = self.eat_keyword(K::RECURSIVE);
        let keyword = self.range_from(start);
        let mut ctes = Vec::new();
        loop {
            let damage = self.recovery.damage;
            if self.is_cte(0) || (self.is_name(0) && !self.at_hole()) || self.at_misused_keyword() {
                ctes.push(self.cte());
            } else if !ctes.is_empty() && self.at_keyword(K::SELECT) {
                self.report(
                    SyntaxErrorKind::Invalid,
                    self.last_range(),
                    "remove this comma after the last CTE".to_owned(),
                );
            } else {
                self.expected("the name of a CTE");
            }
            if self.eat(&T::Comma) {
                self.resume_if_undamaged(damage);
                continue;
            }
            if self.is_cte(0) {
                self.missing_comma();
            } else if !self.at_body() {
                self.expected("a comma or `SELECT`");
                self.skip_until(|parser| parser.at_keyword(K::SELECT) || parser.is_cte(0) || parser.at_pipe());
            }
            if !self.is_cte(0) {
                self.resume_if_undamaged(damage);
                break;
            }
        }
        Some(With { keyword, recursive, ctes, incomplete: damage != self.recovery.damage })
    }

    pub(super) fn is_cte(&self, ahead: usize) -> bool {
        self.is_name(ahead) && self.keyword(ahead + 1) == K::AS && self.is_ahead(ahead + 2, &T::LParen)
    }

    fn cte(&mut self) -> CteId {
        let start = self.start();
        let name = self.name("the name of a CTE");
        if !self.expect_keyword(K::AS) {
            self.skip_until(|parser| parser.at_subquery() || parser.at_keyword(K::SELECT));
        }
        let query = self.parenthesized(Self::query);
        let cte = Cte { range: self.range_from(start), name, query };
        CteId(push(&mut self.tree.ctes, cte))
    }

    fn at_body(&self) -> bool {
        self.at(&T::LParen) || matches!(self.keyword(0), K::SELECT | K::FROM) || self.at_pipe()
    }

    fn set_operation(&mut self) -> Body {
        let first = self.branch();
        if !self.at_next_branch() {
            return first;
        }
        let (mut links, mut branches) = (Vec::<SetLink>::new(), vec![first]);
        while self.at_next_branch() {
            let link = self.set_link();
            if links.last().is_some_and(|last| last.operator != link.operator) {
                self.error(link.range, "different set operators need brackets to say which comes first");
            }
            links.push(link);
            branches.push(self.branch());
        }
        Body::SetOperation(SetOperation::new(links, branches))
    }

    /// A select that directly follows a hole is a branch whose operator the hole supplies.
    fn at_next_branch(&self) -> bool {
        self.is_set_operator(0) || (self.at_hole() && self.keyword(1) == K::SELECT)
    }

    pub(super) fn is_set_operator(&self, ahead: usize) -> bool {
        let is_mode = |at: &usize| matches!(self.keyword(*at), K::INNER | K::LEFT | K::FULL | K::OUTER);
        let modes = (ahead..ahead + 2).take_while(is_mode).count();
        matches!(self.keyword(ahead + modes), K::UNION | K::INTERSECT | K::EXCEPT)
    }

    pub(super) fn set_link(&mut self) -> SetLink {
        let start = self.start();
        // What a hole supplies may match by name.
        if self.at_hole() {
            let (range, operator) = (self.advance(), SetOperator::UnionAll);
            return SetLink { range, operator, matching: Matching::ByName, kept: None, columns: Vec::new() };
        }
        let kept = self.eat_choice(&[
            ("INNER", KeptColumns::Inner),
            ("LEFT OUTER", KeptColumns::Left),
            ("LEFT", KeptColumns::Left),
            ("FULL OUTER", KeptColumns::Full),
            ("FULL", KeptColumns::Full),
            ("OUTER", KeptColumns::Full),
        ]);
        let operator = self.set_operator();
        let kept = self.eat_keyword(K::STRICT).then_some(KeptColumns::Strict).or(kept);
        let matching = self.eat_choice(&[("BY NAME", Matching::ByName), ("CORRESPONDING", Matching::Corresponding)]);
        let has_list = matching.is_some() && self.eat_any_keyword(&[K::ON, K::BY]).is_some();
        let columns = if has_list { self.column_list() } else { Vec::new() };
        SetLink {
            range: self.range_from(start),
            operator,
            matching: matching.unwrap_or(Matching::ByPosition),
            kept,
            columns,
        }
    }

    fn set_operator(&mut self) -> SetOperator {
        let word = self.eat_any_keyword(&[K::UNION, K::INTERSECT, K::EXCEPT]);
        self.skip_hint();
        let quantifier = self.eat_any_keyword(&[K::ALL, K::DISTINCT]);
        if quantifier.is_none() {
            let choices = if word == Some(K::UNION) { "`ALL` or `DISTINCT`" } else { "`DISTINCT`" };
            self.error(self.last_range(), format!("{} must be followed by {choices}", self.excerpt(self.last_range())));
        }
        match (word, quantifier) {
            (Some(K::INTERSECT), Some(K::ALL)) => SetOperator::IntersectAll,
            (Some(K::INTERSECT), _) => SetOperator::IntersectDistinct,
            (Some(K::EXCEPT), Some(K::ALL)) => SetOperator::ExceptAll,
            (Some(K::EXCEPT), _) => SetOperator::ExceptDistinct,
            (_, Some(K::DISTINCT)) => SetOperator::UnionDistinct,
            _ => SetOperator::UnionAll,
        }
    }

    fn branch(&mut self) -> Body {
        if !self.at(&T::LParen) && !self.at_keyword(K::SELECT) {
            self.expected("`SELECT`");
            self.skip_until(|parser| parser.at_keyword(K::SELECT) || parser.is_set_operator(0) || parser.at_pipe());
        }
        match self.keyword(0) {
            K::SELECT => Body::Select(self.select()),
            _ if self.at(&T::LParen) => Body::Nested(self.parenthesized(Self::query)),
            _ => Body::Unknown,
        }
    }

    pub(super) fn order_by(&mut self) -> Vec<SortKey> {
        if !self.eat_keyword(K::ORDER) {
            return Vec::new();
        }
        self.expect_keyword(K::BY);
        self.list(Self::sort_key)
    }

    pub(super) fn sort_key(&mut self) -> SortKey {
        let start = self.start();
        let expr = self.expression();
        let collation = self.eat_keyword(K::COLLATE).then(|| self.expression());
        let order = self.sort_order();
        SortKey { range: self.range_from(start), expr, collation, order }
    }

    pub(super) fn sort_order(&mut self) -> SortOrder {
        let descending = self.eat_any_keyword(&[K::ASC, K::DESC]).map(|word| word == K::DESC);
        if !self.eat_keyword(K::NULLS) {
            return SortOrder { descending, nulls_first: None };
        }
        let nulls_first = self.eat_any_keyword(&[K::FIRST, K::LAST]).map(|word| word == K::FIRST);
        if nulls_first.is_none() {
            self.expected("`FIRST` or `LAST`");
        }
        SortOrder { descending, nulls_first }
    }

    pub(super) fn limit(&mut self) -> Option<Limit> {
        let start = self.at_keyword(K::LIMIT).then(|| self.advance().start())?;
        let count = (!self.eat_keyword(K::ALL)).then(|| self.expression());
        let offset = self.eat_keyword(K::OFFSET).then(|| self.expression());
        Some(Limit { range: self.range_from(start), is_piped: false, count, offset })
    }
}
