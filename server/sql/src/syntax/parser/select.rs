//! One `SELECT`: its items and clauses.

use super::*;

/// In the order in which they must come.
const CLAUSES: [K; 6] = [K::FROM, K::WHERE, K::GROUP, K::HAVING, K::QUALIFY, K::WINDOW];
/// How many tokens to look through before guessing that a comma is missing.
const LOOKAHEAD: usize = 200;

impl Parser<'_> {
    pub(super) fn select(&mut self) -> SelectId {
        let damage = self.recovery.damage;
        let keyword = self.advance();
        let mut select = Select::new(keyword, Form::Standard);
        self.select_list(&mut select);
        self.clauses(&mut select);
        select.range = self.range_from(keyword.start());
        // A select that is cut short, or that runs into another, may have lost its tables.
        let may_be_cut = self.at_possible_surplus();
        if may_be_cut && select.from.is_none() {
            select.items.push(Item::new(self.range_from(self.start()), ItemKind::Unknown));
        }
        let ends_badly = may_be_cut || self.at_keyword(K::SELECT) || self.at_hole();
        let may_hide_from = select.from.is_none() && select.has_unknown_item();
        select.incomplete |= ends_badly || may_hide_from || damage != self.recovery.damage;
        self.add_select(select)
    }

    /// All that stands between `SELECT` and `FROM`.
    pub(super) fn select_list(&mut self, select: &mut Select) {
        self.skip_hint();
        if self.is_word_among(1, &["DIFFERENTIAL_PRIVACY", "AGGREGATION_THRESHOLD"]) && self.eat_keyword(K::WITH) {
            let name = Ident { name: self.word(0).into(), range: self.advance_keyword() };
            select.privacy = Some(Box::new(Privacy { name, options: self.options() }));
            // Its aggregates follow rules of their own.
            select.incomplete = true;
        }
        if self.eat_any_keyword(&[K::ALL, K::DISTINCT]) == Some(K::DISTINCT) {
            select.distinct = Some(self.last_range());
        }
        select.row = self
            .eat_choice(&[("AS STRUCT", RowForm::Struct), ("AS VALUE", RowForm::Value)])
            .unwrap_or(RowForm::Columns);
        select.items = self.items();
    }

    pub(super) fn items(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        if self.at_items_end() {
            self.expected("a column");
        }
        while !self.at_items_end() {
            let (start, damage) = (self.start(), self.recovery.damage);
            let kind = self.item();
            let is_unknown = matches!(kind, ItemKind::Unknown);
            items.push(Item::new(self.range_from(start), kind));
            let rest = self.start();
            if !self.at(&T::Comma) && !self.at_items_end() {
                // A hole may have held the `FROM`, so that this was a table.
                self.recovery.is_adrift |=
                    self.at_reshaping() && items.iter().any(|it| self.text[it.range].contains(HOLE_PREFIX));
                self.unfinished_item(is_unknown, rest > start);
            }
            // Broken text may have swallowed other items.
            if damage != self.recovery.damage && !is_unknown {
                items.push(Item::new(self.range_from(rest), ItemKind::Unknown));
            }
            if self.eat(&T::Comma) || self.at_keyword(K::FROM) {
                self.resume_if_undamaged(damage);
            }
        }
        items
    }

    fn at_items_end(&self) -> bool {
        (self.at_clause() || self.at_select_end()) && !self.at_misused_keyword()
    }

    fn unfinished_item(&mut self, is_hole: bool, has_progressed: bool) {
        if has_progressed && (self.at_hole() || (is_hole && self.at_expression())) {
            return;
        }
        if has_progressed && self.at_next_item() {
            self.recovery.damage += usize::from(!self.at_new_line());
            return self.missing_comma();
        }
        self.expected("a comma or `FROM`");
        self.skip_until(|parser| parser.at(&T::Comma) || parser.at_items_end());
    }

    /// Whether an item starts here, as opposed to a table whose `FROM` is missing or misspelt.
    fn at_next_item(&self) -> bool {
        let (mut ahead, mut is_list) = (0, !self.is_name(0));
        while ahead < LOOKAHEAD && !is_list {
            match (self.token(ahead), self.keyword(ahead)) {
                (T::EOF | T::RParen, _) | (_, K::JOIN | K::WHERE | K::GROUP | K::ORDER | K::SELECT) => break,
                (token, keyword) => is_list = token == &T::Comma || keyword == K::FROM,
            }
            ahead = self.closer_of(ahead).unwrap_or(ahead) + 1;
        }
        is_list && self.at_expression() && !self.at_keyword(K::NOT) && self.advice().is_none()
    }

    pub(super) fn missing_comma(&mut self) {
        let last = self.last_range();
        self.report(SyntaxErrorKind::MissingComma, last, format!("a comma is missing after {}", self.excerpt(last)));
    }

    pub(super) fn item(&mut self) -> ItemKind {
        if self.eat(&T::Mul) {
            return self.star(None);
        }
        if self.at_hole() && self.hole_is_whole_item() {
            self.advance();
            self.recovery.is_adrift |= self.is_name(0);
            return ItemKind::Unknown;
        }
        let (start, damage) = (self.start(), self.recovery.damage);
        let mut expr = self.expression();
        if self.at(&T::Period) && self.is_ahead(1, &T::Mul) {
            self.advance();
            self.advance();
            return self.star(Some(expr));
        }
        self.skip_surplus_bracket();
        if damage != self.recovery.damage {
            expr = self.add_expr(start, ExprKind::Unknown, [expr]);
        }
        ItemKind::Expr { expr, alias: self.item_alias() }
    }

    fn hole_is_whole_item(&self) -> bool {
        let next_keyword = self.keyword(1);
        matches!(self.token(1), T::Comma | T::RParen | T::EOF | T::SemiColon)
            || self.is_name(1)
            || CLAUSES.contains(&next_keyword)
            || self.is_set_operator(1)
    }

    fn star(&mut self, qualifier: Option<ExprId>) -> ItemKind {
        let mut star = Star { qualifier, ..Star::default() };
        if self.is_ahead(1, &T::LParen) && self.eat_keyword(K::EXCEPT) {
            star.except = self.column_list();
        }
        if self.eat_keyword(K::REPLACE) {
            self.parenthesized(|parser| {
                parser.comma_separated(|parser| {
                    let expr = parser.expression();
                    parser.expect_keyword(K::AS);
                    star.replace.push((expr, parser.name("a column name")));
                });
            });
        }
        ItemKind::Star(Box::new(star))
    }

    fn clauses(&mut self, select: &mut Select) {
        let mut latest = None;
        while !self.at_select_end() {
            let Some(rank) = CLAUSES.iter().position(|clause| self.at_keyword(*clause)) else {
                self.expected("the next clause or the end of the query");
                self.skip_until(|parser| parser.at_clause() || parser.at_select_end());
                continue;
            };
            let (clause, range, damage) = (CLAUSES[rank], self.lexeme(0).range, self.recovery.damage);
            match latest {
                Some(latest) if latest == rank => {
                    self.error(range, format!("this query already has a `{clause:?}` clause"))
                }
                Some(latest) if latest > rank => {
                    self.error(range, format!("`{clause:?}` must come before `{:?}`", CLAUSES[latest]))
                }
                None if matches!(clause, K::WHERE | K::GROUP | K::QUALIFY) && !select.has_unknown_item() => {
                    self.error(range, format!("`{clause:?}` needs a `FROM` clause before it"));
                }
                _ => latest = Some(rank),
            }
            match clause {
                K::FROM => select.from = Some(self.from()),
                K::WHERE => select.filter = Some(self.clause()),
                K::GROUP => select.group_by = Some(self.group_by()),
                K::HAVING => select.having = Some(self.clause()),
                K::QUALIFY => select.qualify = Some(self.clause()),
                _ => select.windows = self.named_windows(),
            }
            if self.at_clause() {
                self.resume_if_undamaged(damage);
            }
        }
    }

    pub(super) fn at_clause(&self) -> bool {
        CLAUSES.contains(&self.keyword(0))
    }

    pub(super) fn at_select_end(&self) -> bool {
        self.at_end()
            || matches!(self.keyword(0), K::ORDER | K::LIMIT | K::SELECT)
            || self.at_pipe()
            || self.is_set_operator(0)
            || (self.at_hole() && self.keyword(1) == K::SELECT)
            || (self.is_cte(0) && self.at_new_line())
    }

    /// A keyword and its condition.
    pub(super) fn clause(&mut self) -> Clause {
        let start = self.advance().start();
        let condition = self.expression();
        Clause { range: self.range_from(start), condition }
    }
}
