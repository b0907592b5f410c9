//! The `FROM` clause: tables and their joins.

use super::*;

impl Parser<'_> {
    pub(super) fn from(&mut self) -> From {
        let start = self.advance().start();
        let mut from = From::default();
        self.joined_tables(&mut from);
        while !self.at_clause() && !self.at_select_end() {
            self.expected("a join, the next clause or the end of the query");
            self.skip_until(|parser| parser.at_join_keyword() || parser.at_clause() || parser.at_select_end());
            self.joins(&mut from, 0);
        }
        From { range: self.range_from(start), ..from }
    }

    pub(super) fn joined_tables(&mut self, from: &mut From) {
        let left_start = from.tables.len();
        self.tables(from);
        self.joins(from, left_start);
    }

    fn joins(&mut self, from: &mut From, left_start: usize) {
        // In `a JOIN b JOIN c ON … ON …`, each condition belongs to the latest join that lacks one.
        let mut without_condition = Vec::new();
        while self.at(&T::Comma) || self.at_join_keyword() {
            let damage = self.recovery.damage;
            let join = self.join_keywords(from);
            without_condition.extend(self.right_side(from, Join { left_start, ..join }));
            while matches!(self.keyword(0), K::ON | K::USING) {
                let Some(table) = without_condition.pop() else { break };
                // The flat list of tables cannot show what is in scope in such a condition.
                self.recovery.damage +=
                    usize::from(self.tree[table].join.as_ref().is_some_and(|it| it.right_end < from.tables.len()));
                self.join_condition(from, table);
            }
            if self.at_join_keyword() {
                self.resume_if_undamaged(damage);
            }
        }
        if self.at_clause() || self.at_select_end() {
            without_condition.into_iter().for_each(|table| self.check_needs_no_condition(table));
        }
    }

    pub(super) fn piped_join(&mut self, from: &mut From) {
        let join = self.join_keywords(from);
        match self.right_side(from, Join { spelling: JoinSpelling::Piped, ..join }) {
            Some(table) if matches!(self.keyword(0), K::ON | K::USING) => self.join_condition(from, table),
            Some(table) if self.at_select_end() => self.check_needs_no_condition(table),
            _ => {}
        }
        from.range = self.range_from(from.range.start());
    }

    /// Reads what a join adds, and gives the table that holds the join if that takes a condition.
    pub(super) fn right_side(&mut self, from: &mut From, join: Join) -> Option<TableId> {
        let (position, kind) = (from.tables.len(), join.kind);
        self.tables(from);
        let join = Join { range: self.range_from(join.keywords.start()), right_end: from.tables.len(), ..join };
        self.tree.tables[from.tables[position].index()].join = Some(join);
        (kind != JoinKind::Cross).then_some(from.tables[position])
    }

    pub(super) fn at_join_keyword(&self) -> bool {
        matches!(self.keyword(0), K::JOIN | K::INNER | K::LEFT | K::RIGHT | K::FULL | K::CROSS | K::HASH)
            && (self.at_keyword(K::JOIN) || !self.is_ahead(1, &T::LParen))
            && !self.is_set_operator(0)
    }

    fn join_keywords(&mut self, from: &From) -> Join {
        let start = self.start();
        if self.eat(&T::Comma) {
            return Join::new(self.last_range(), JoinKind::Cross, JoinSpelling::Comma, from.tables.len());
        }
        let kind = match self.eat_any_keyword(&[K::INNER, K::LEFT, K::RIGHT, K::FULL, K::CROSS]) {
            Some(K::LEFT) => JoinKind::Left,
            Some(K::RIGHT) => JoinKind::Right,
            Some(K::FULL) => JoinKind::Full,
            Some(K::CROSS) => JoinKind::Cross,
            _ => JoinKind::Inner,
        };
        if !matches!(kind, JoinKind::Inner | JoinKind::Cross) {
            self.eat_keyword(K::OUTER);
        }
        let spelling = if self.eat_keyword(K::HASH) { JoinSpelling::HashJoin } else { JoinSpelling::Join };
        self.expect_keyword(K::JOIN);
        let keywords = self.range_from(start);
        self.skip_hint();
        Join::new(keywords, kind, spelling, from.tables.len())
    }

    pub(super) fn join_condition(&mut self, from: &From, table: TableId) {
        let (on, using) =
            if self.eat_keyword(K::USING) { (None, self.column_list()) } else { (Some(self.clause()), Vec::new()) };
        let last = self.last_range();
        if let Some(join) = &mut self.tree.tables[table.index()].join {
            (join.range, join.on, join.using) = (join.range.cover(last), on, using);
            join.right_end = from.tables.len();
        }
    }

    /// Only an array can be joined without a condition, and a path that is not all in backticks may name one.
    fn check_needs_no_condition(&mut self, table: TableId) {
        let FromItem { source: TableSource::Path { parts, range }, join: Some(join), .. } = &self.tree[table] else {
            return;
        };
        let path = &self.text[*range];
        let is_all_in_backticks = path.starts_with('`') && !path.trim_matches('`').contains('`');
        if parts.len() == 1 || is_all_in_backticks {
            self.error(join.keywords, "this join needs `ON` or `USING`");
        }
    }

    /// Adds one table, or all those of a join in brackets.
    pub(super) fn tables(&mut self, from: &mut From) {
        let (start, first, first_bracket) = (self.start(), from.tables.len(), from.brackets.len());
        if self.at(&T::LParen) && !self.at_subquery() && !self.lexeme(1).is_opaque {
            self.bracketed_join(from);
        } else {
            let table = self.table();
            from.tables.push(self.add_table(table));
        }
        let mut reshapings = 0;
        while self.at_reshaping() {
            let input = self.split_off(from, first, first_bracket);
            let mut table = self.reshaped(From { range: self.range_from(start), ..input });
            table.sample = self.sample();
            from.tables.push(self.add_table(FromItem { range: self.range_from(start), ..table }));
            reshapings += 1;
            self.check_depth(reshapings);
        }
    }

    fn bracketed_join(&mut self, from: &mut From) {
        let (start, first) = (self.start(), from.tables.len());
        self.nested(|parser| parser.parenthesized(|parser| parser.joined_tables(from)));
        if from.tables.len() == first + 1 {
            self.error(self.tree[from.tables[first]].range, "only a query or a join can stand in brackets here");
        }
        let range = self.range_from(start);
        from.brackets.push(BracketedJoin { range, tables: first..from.tables.len(), sample: self.sample() });
    }

    /// Moves the tables from `first` on into a clause of their own.
    fn split_off(&mut self, from: &mut From, first: usize, first_bracket: usize) -> From {
        let (tables, mut brackets) = (from.tables.split_off(first), from.brackets.split_off(first_bracket));
        for table in &tables {
            if let Some(join) = &mut self.tree.tables[table.index()].join {
                (join.left_start, join.right_end) = (join.left_start - first, join.right_end - first);
            }
        }
        for bracket in &mut brackets {
            bracket.tables = bracket.tables.start - first..bracket.tables.end - first;
        }
        From { tables, brackets, ..From::default() }
    }

    fn table(&mut self) -> FromItem {
        let is_lateral = self.eat_keyword(K::LATERAL);
        let start = self.start();
        let source = self.table_source();
        self.skip_hint();
        let mut alias = self.table_alias();
        let offset = self.eat_keywords(&[K::WITH, K::OFFSET]).then(|| {
            let word = Ident { name: "offset".into(), range: self.last_range() };
            let alias = self.table_alias();
            WithOffset { has_alias: alias.is_some(), name: alias.unwrap_or(word) }
        });
        let system_time = self.system_time();
        if system_time.is_some() {
            alias = alias.or_else(|| self.table_alias());
        }
        let sample = self.sample();
        FromItem { is_lateral, alias, offset, system_time, sample, ..FromItem::new(self.range_from(start), source) }
    }

    fn table_source(&mut self) -> TableSource {
        if self.at(&T::LParen) {
            return TableSource::Subquery(self.parenthesized(Self::query));
        }
        if self.eat_keyword(K::UNNEST) {
            return TableSource::Unnest { array: self.parenthesized(Self::expression) };
        }
        match self.named_table() {
            TableSource::Path { parts, .. } if self.at(&T::LParen) => self.table_function(parts, None),
            TableSource::Unknown if self.at(&T::LParen) => self.table_function(DottedName::new(), None),
            source => source,
        }
    }

    pub(super) fn named_table(&mut self) -> TableSource {
        let (start, is_named) = (self.start(), self.is_name(0));
        let parts = self.dotted_name("a table");
        if !matches!(&parts[..], [only] if only.is_unknown()) {
            return TableSource::Path { parts, range: self.range_from(start) };
        }
        // A hole may hold joins as well as a table.
        self.recovery.damage += usize::from(is_named && !self.at_keyword(K::AS));
        TableSource::Unknown
    }

    pub(super) fn table_function(&mut self, name: DottedName, input: Option<QueryId>) -> TableSource {
        let arguments = self.bracketed_list(|parser| {
            let name = parser.argument_name();
            let is_whole = |closer: usize| matches!(parser.token(closer + 1), T::Comma | T::RParen);
            match parser.at_subquery() && parser.closer_of(0).is_some_and(is_whole) {
                true => (name, parser.subquery(parser.start(), SubqueryKind::Table)),
                false => (name, parser.resource_or_expression()),
            }
        });
        TableSource::Function(Box::new(TableFunction { name, input, arguments }))
    }

    pub(super) fn system_time(&mut self) -> Option<ExprId> {
        let is_here = self.eat_keywords(&[K::FOR, K::SYSTEM_TIME, K::AS, K::OF])
            || self.eat_keywords(&[K::FOR, K::SYSTEM, K::TIME, K::AS, K::OF]);
        is_here.then(|| self.expression())
    }

    pub(super) fn sample(&mut self) -> Option<Box<Sample>> {
        let method = self.eat_keyword(K::TABLESAMPLE).then(|| self.name("`SYSTEM`"))?;
        let (size, counts_rows) = self.parenthesized(|parser| {
            (parser.expression(), parser.eat_keyword(K::ROWS) || !parser.expect_keyword(K::PERCENT))
        });
        let seed = self.eat_keyword(K::REPEATABLE).then(|| self.parenthesized(Self::expression));
        Some(Box::new(Sample { method, size, counts_rows, seed }))
    }
}
