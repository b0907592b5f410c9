//! Pipe syntax. Operators that come in the order of a select's clauses share one select; see [`Form::Pipe`].

use super::*;
use crate::keywords::PIPE_OPERATORS;
use crate::text::nearest;

/// A query as far as it has been read.
struct Pipeline {
    query: Query,
    /// The select that will be the query's body, while operators may still add to it.
    open: Option<Select>,
    /// How many selects it has, which counts as nesting.
    length: usize,
}

impl Pipeline {
    /// Whether the open select has yet to make its columns.
    fn takes_columns(&self) -> bool {
        let is_open = self.open.as_ref().is_some_and(|select| select.items.is_empty() && select.qualify.is_none());
        is_open && self.query.order_by.is_empty() && self.query.limit.is_none()
    }

    fn takes_rows(&self) -> bool {
        self.takes_columns() && self.open.as_ref().is_some_and(|select| select.filter.is_none())
    }
}

impl Parser<'_> {
    pub(super) fn at_pipe(&self) -> bool {
        self.at(&T::VerticalBarRightAngleBracket)
    }

    /// `AS t |>`, after a query in brackets.
    pub(super) fn is_alias_before_pipe(&self, ahead: usize) -> bool {
        let name = ahead + usize::from(self.keyword(ahead) == K::AS);
        self.is_name(name) && self.is_ahead(name + 1, &T::VerticalBarRightAngleBracket)
    }

    /// All of a query but its `WITH`.
    pub(super) fn piped_query(&mut self) -> Query {
        let mut pipeline = self.pipeline_start();
        while self.at_pipe() || self.at_hole() {
            let (start, damage) = (self.start(), self.recovery.damage);
            self.eat(&T::VerticalBarRightAngleBracket);
            self.pipe_operator(&mut pipeline, start);
            if !self.at_pipe() && !self.at_end() && !self.at_hole() {
                self.expected("`|>` or the end of the query");
                self.skip_until(Self::at_pipe);
            }
            pipeline.query.range = self.range_from(pipeline.query.range.start());
            if let Some(select) = pipeline.open.as_mut().filter(|_| damage != self.recovery.damage) {
                select.incomplete = true;
                // Broken text may have swallowed items.
                let swallowed = Item::new(self.range_from(self.start()), ItemKind::Unknown);
                select.items.extend((!select.items.is_empty()).then_some(swallowed));
            }
            self.resume_if_undamaged(damage);
        }
        self.close(&mut pipeline)
    }

    fn pipeline_start(&mut self) -> Pipeline {
        let (first, damage) = (self.lexeme(0).range, self.recovery.damage);
        let is_aliased = self.at_subquery() && self.closer_of(0).is_some_and(|end| self.is_alias_before_pipe(end + 1));
        let from = if self.at_keyword(K::FROM) {
            self.from()
        } else if is_aliased {
            let mut from = From::default();
            self.tables(&mut from);
            From { range: self.range_from(first.start()), ..from }
        } else {
            return Pipeline { query: self.standard_query(), open: None, length: 0 };
        };
        let (range, incomplete) = (from.range, damage != self.recovery.damage || !self.at_pipe() && !self.at_end());
        let select = Select { range, from: Some(from), incomplete, ..Select::new(first, Form::Pipe(Vec::new())) };
        Pipeline { query: Query::new(range, Body::Unknown), open: Some(select), length: 1 }
    }

    /// `start` is that of the `|>`, which has been read.
    fn pipe_operator(&mut self, pipeline: &mut Pipeline, start: TextSize) {
        let query = &pipeline.query;
        if self.at_keyword(K::ORDER) {
            self.continue_or_restart(pipeline, query.order_by.is_empty() && query.limit.is_none(), start);
            self.advance();
            self.expect_keyword(K::BY);
            (pipeline.query.order_by, pipeline.query.is_order_piped) = (self.pipe_list(Self::sort_key), true);
        } else if self.at_keyword(K::LIMIT) {
            self.continue_or_restart(pipeline, query.limit.is_none(), start);
            pipeline.query.limit = self.limit().map(|limit| Limit { is_piped: true, ..limit });
        } else if self.is_set_operator(0) {
            self.piped_set_operation(pipeline);
        } else {
            let kind = self.table_operator(pipeline, start).or_else(|| self.clause_operator(pipeline, start));
            let Some(select) = &mut pipeline.open else { return };
            select.range = self.range_from(select.range.start());
            if let (Form::Pipe(operators), Some(kind)) = (&mut select.form, kind) {
                operators.push(PipeOperator { range: self.range_from(start), kind });
            }
        }
    }

    fn piped_set_operation(&mut self, pipeline: &mut Pipeline) {
        let first = Body::Nested(self.input(pipeline));
        let link = self.set_link();
        let rest = self.pipe_list(|parser| Body::Nested(parser.parenthesized(Self::query)));
        let set = SetOperation::new(vec![link], [first].into_iter().chain(rest).collect());
        pipeline.query.body = Body::SetOperation(SetOperation { is_piped: true, ..set });
    }

    /// An operator that starts a select, as it makes a new table of its input or must come before the clauses.
    fn table_operator(&mut self, pipeline: &mut Pipeline, start: TextSize) -> Option<PipeKind> {
        if !self.at_reshaping() && !self.is_word_among(0, &["AS", "CALL", "TABLESAMPLE", "WITH", "ASSERT"]) {
            return None;
        }
        let (keyword, input) = (self.lexeme(0).range, self.input(pipeline));
        let mut table = FromItem::new(self.tree[input].range, TableSource::Input(input));
        let kind = if self.at_reshaping() {
            let tables = vec![self.add_table(table)];
            table = self.reshaped(From { range: TextRange::empty(start), tables, brackets: Vec::new() });
            PipeKind::Reshape
        } else if self.eat_keyword(K::AS) {
            table.alias = Some(self.name("an alias"));
            PipeKind::As
        } else if self.eat_keyword(K::CALL) {
            let name = self.dotted_name("a table function");
            table = FromItem::new(keyword, self.table_function(name, Some(input)));
            table.alias = self.table_alias();
            PipeKind::Call
        } else if self.eat_keyword(K::ASSERT) {
            PipeKind::Assert(self.pipe_list(Self::expression))
        } else if let Some(with) = self.with() {
            PipeKind::With(with)
        } else {
            table.sample = self.sample();
            PipeKind::Sample
        };
        self.open(pipeline, table, start, keyword);
        Some(kind)
    }

    /// An operator that is a clause of a select. Nothing for a hole or an unknown one, which hides the columns.
    fn clause_operator(&mut self, pipeline: &mut Pipeline, start: TextSize) -> Option<PipeKind> {
        let (is_join, is_filter) = (self.at_join_keyword(), self.at_keyword(K::WHERE));
        let fits = if is_join || is_filter { pipeline.takes_rows() } else { pipeline.takes_columns() };
        self.continue_or_restart(pipeline, fits, start);
        let select = pipeline.open.as_mut()?;
        if is_join {
            self.piped_join(select.from.as_mut()?);
            return Some(PipeKind::Join);
        }
        if is_filter {
            let clause = self.clause();
            let has_window = self.tree.descendants(clause.condition).any(|expr| self.tree.is_window_call(expr));
            *(if has_window { &mut select.qualify } else { &mut select.filter }) = Some(clause);
            return Some(PipeKind::Where);
        }
        select.keyword = self.lexeme(0).range;
        self.column_operator(select)
    }

    fn column_operator(&mut self, select: &mut Select) -> Option<PipeKind> {
        let (keyword, mut star) = (select.keyword, Star::default());
        let kind = if self.eat_keyword(K::SELECT) {
            self.select_list(select);
            PipeKind::Select
        } else if self.eat_phrase("AGGREGATE") {
            self.aggregate(select);
            return Some(PipeKind::Aggregate);
        } else if self.eat_phrase("EXTEND") || self.eat_keyword(K::WINDOW) {
            let is_window = self.text[keyword].eq_ignore_ascii_case("WINDOW");
            select.items = [Item::implied_star(keyword, star)].into_iter().chain(self.items()).collect();
            if is_window { PipeKind::Window } else { PipeKind::Extend }
        } else {
            let Some(kind) = self.star_operator(&mut star) else {
                select.items.push(self.unknown_operator());
                select.incomplete = true;
                return None;
            };
            select.distinct = matches!(kind, PipeKind::Distinct).then_some(keyword);
            select.items.push(Item::implied_star(self.range_from(keyword.start()), star));
            return Some(kind);
        };
        if self.at_keyword(K::WINDOW) {
            select.windows = self.named_windows();
        }
        Some(kind)
    }

    /// An operator that passes its input's columns on, and at most changes some.
    fn star_operator(&mut self, star: &mut Star) -> Option<PipeKind> {
        if self.eat_keyword(K::SET) {
            star.replace = self.pipe_list(|parser| {
                let name = parser.name("a column name");
                parser.expect(&T::Eq);
                (parser.expression(), name)
            });
            Some(PipeKind::Set)
        } else if self.eat_keyword(K::DROP) {
            star.except = self.pipe_list(|parser| parser.name("a column name"));
            Some(PipeKind::Drop)
        } else if self.eat_keyword(K::RENAME) {
            star.rename = self.pipe_list(|parser| {
                let old = parser.column_name();
                parser.eat_keyword(K::AS);
                (old, parser.name("a new name"))
            });
            Some(PipeKind::Rename)
        } else {
            self.eat_keyword(K::DISTINCT).then_some(PipeKind::Distinct)
        }
    }

    fn unknown_operator(&mut self) -> Item {
        let (start, is_hole) = (self.start(), self.at_hole());
        let likely = nearest(self.word(0), PIPE_OPERATORS).unwrap_or(&"SELECT");
        self.expected(&format!("a pipe operator such as `{likely}`"));
        self.skip_until(|parser| !is_hole && parser.at_pipe());
        Item::new(self.range_from(start), ItemKind::Unknown)
    }

    fn aggregate(&mut self, select: &mut Select) {
        let aggregates = match self.at_keyword(K::GROUP) {
            true => Vec::new(),
            false => self.pipe_list(|parser| {
                let start = parser.start();
                let kind = parser.item();
                let item = Item::new(parser.range_from(start), kind);
                Item { order: parser.sort_order(), ..item }
            }),
        };
        if self.at_keyword(K::GROUP) {
            let start = self.advance().start();
            let also_sorts = self.eat_keywords(&[K::AND, K::ORDER]);
            self.expect_keyword(K::BY);
            let groupings = self.pipe_list(|parser| parser.piped_grouping(&mut select.items));
            select.group_by = Some(GroupBy { also_sorts, ..self.grouped_by(start, groupings) });
        }
        select.items.extend(aggregates);
    }

    /// Each key is also an output column.
    fn piped_grouping(&mut self, items: &mut Vec<Item>) -> Grouping {
        let start = self.start();
        let grouping = self.grouping(false);
        if let Grouping::Key(expr) = grouping {
            let kind = ItemKind::Expr { expr, alias: self.item_alias() };
            let item = Item::new(self.range_from(start), kind);
            items.push(Item { order: self.sort_order(), ..item });
        } else {
            let keys = grouping.keys().into_iter().unique_by(|key| self.text[self.tree[*key].range].to_lowercase());
            items.extend(keys.map(|expr| Item::new(self.tree[expr].range, ItemKind::Expr { expr, alias: None })));
        }
        grouping
    }

    /// A list that may end in a comma.
    fn pipe_list<Node>(&mut self, mut element: impl FnMut(&mut Self) -> Node) -> Vec<Node> {
        let mut nodes = vec![element(self)];
        while self.eat(&T::Comma) && !self.at_pipe() && !self.at_end() && !self.at_keyword(K::GROUP) {
            nodes.push(element(self));
        }
        nodes
    }

    fn continue_or_restart(&mut self, pipeline: &mut Pipeline, fits: bool, start: TextSize) {
        if !fits {
            let input = self.input(pipeline);
            let table = FromItem::new(self.tree[input].range, TableSource::Input(input));
            self.open(pipeline, table, start, self.lexeme(0).range);
        }
    }

    fn open(&mut self, pipeline: &mut Pipeline, table: FromItem, start: TextSize, keyword: TextRange) {
        let from = From { range: TextRange::empty(start), tables: vec![self.add_table(table)], brackets: Vec::new() };
        let select = Select::new(keyword, Form::Pipe(Vec::new()));
        pipeline.open = Some(Select { range: self.range_from(start), from: Some(from), ..select });
    }

    /// Makes a query of all that has been read, and leaves the pipeline empty.
    fn input(&mut self, pipeline: &mut Pipeline) -> QueryId {
        pipeline.length += 1;
        self.check_depth(pipeline.length);
        let query = self.close(pipeline);
        self.add_query(query)
    }

    fn close(&mut self, pipeline: &mut Pipeline) -> Query {
        let empty = Query::new(pipeline.query.range, Body::Unknown);
        let mut query = std::mem::replace(&mut pipeline.query, empty);
        if let Some(mut select) = pipeline.open.take() {
            if select.items.is_empty() {
                select.items.push(Item::implied_star(select.keyword, Star::default()));
            }
            query.body = Body::Select(self.add_select(select));
        }
        query
    }
}
