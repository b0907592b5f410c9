//! One pass over a tree, from each query's CTEs through its `FROM` clause to its items.

mod dml;
mod fields;
mod items;
mod names;
mod offers;
mod relations;
mod reshape;
mod sets;
mod statements;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::statements::Script;
use super::typing::{self, Declarations};
use super::{Binding, Catalog, Column, ColumnId, Origin, Part, Place, Problem, ProblemKind, ResolvedSql, Scope};
use crate::syntax::{
    Body, CteId, ExprId, ExprKind, Form, Ident, Limit, Literal, PipeKind, QueryId, SelectId, TableId, Tree, Window,
    With,
};
use crate::text::{Name, TextRange, share_line};

/// Nobody reads more, and each costs a search for what was meant.
const MAX_PROBLEMS: usize = 1000;

pub(super) fn statements(query: &mut ResolvedSql, tree: &Tree, catalog: &dyn Catalog) {
    let script = Script::of(tree, catalog.earlier_statements());
    let mut resolver = Resolver {
        query,
        tree,
        catalog,
        ctes: Vec::new(),
        frames: Vec::new(),
        aliases: FxHashMap::default(),
        stored: FxHashMap::with_capacity_and_hasher(tree.exprs.len() / 2, Default::default()),
        passed: FxHashMap::default(),
        declarations: statements::earlier_declarations(catalog.earlier_statements()),
        // Text that the parser had to skip may define CTEs.
        may_lack_tables: script.may_create_tables || !tree.errors.is_empty(),
        script,
    };
    for statement in tree.all_statements() {
        resolver.declarations.enter(&statement.kind);
        resolver.statement(&statement.kind);
        typing::check_statement(resolver.query, &resolver.declarations, &statement.kind);
        resolver.declarations.leave(resolver.query, &statement.kind);
    }
    typing::check_clauses(query, tree);
    typing::check_writes(query);
}

struct Resolver<'a> {
    query: &'a mut ResolvedSql,
    tree: &'a Tree,
    catalog: &'a dyn Catalog,
    script: Script,
    /// The CTEs in scope, by folded name, for each `WITH` from the outermost in.
    ctes: Vec<FxHashMap<Name, CteId>>,
    /// The selects that enclose the current expression, from the outermost in.
    frames: Vec<Frame<'a>>,
    /// The tables of each select, by folded alias.
    aliases: FxHashMap<(SelectId, Name), SmallVec<[TableId; 1]>>,
    stored: FxHashMap<(TableId, Name), ColumnId>,
    /// For a column of a table, the one that an implied star makes of it.
    passed: FxHashMap<(TableId, ColumnId), ColumnId>,
    declarations: Declarations,
    may_lack_tables: bool,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    place: Place,
    /// The tables in scope, which inside the `FROM` clause are not all of them.
    tables: &'a [TableId],
    /// Whether the names of the select's own items are in scope.
    sees_aliases: bool,
    /// Whether something that we could not read may bring more names into scope.
    is_open: bool,
}

impl<'a> Resolver<'a> {
    fn query(&mut self, id: QueryId) {
        let (depth, may_lack_tables) = (self.ctes.len(), self.may_lack_tables);
        self.input(id);
        self.ctes.truncate(depth);
        self.may_lack_tables = may_lack_tables;
    }

    /// Resolves a query, and leaves its CTEs in scope for the pipe operators that follow.
    fn input(&mut self, id: QueryId) {
        let query = &self.tree[id];
        if let Some(with) = &query.with {
            self.with(with);
        }
        self.body(id, &query.body);
        self.order_by(id);
        let select = query.limit.and_then(|_| self.query.selects_of(id).first().copied());
        query.limit.iter().flat_map(Limit::exprs).for_each(|count| self.row_count(select, count));
    }

    fn with(&mut self, with: &With) {
        let tree = self.tree;
        self.may_lack_tables |= with.incomplete || with.ctes.iter().any(|cte| tree[*cte].name.is_unknown());
        let depth = self.ctes.len();
        let visible_early = with.ctes.iter().filter(|_| with.recursive);
        self.ctes.push(visible_early.map(|cte| (tree[*cte].name.key(), *cte)).collect());
        let mut seen = FxHashSet::default();
        for &cte in &with.ctes {
            let name = &tree[cte].name;
            self.query(tree[cte].query);
            self.ctes[depth].insert(name.key(), cte);
            if let (false, Some(&select)) = (seen.insert(name.key()), self.query.selects_of(tree[cte].query).first()) {
                self.report(select, name, ProblemKind::DuplicateAlias);
            }
        }
    }

    fn body(&mut self, query: QueryId, body: &'a Body) {
        match body {
            Body::Select(select) => self.select(query, *select),
            Body::Nested(inner) => self.query(*inner),
            Body::SetOperation(set) => self.set_operation(query, set),
            Body::Unknown => {}
        }
    }

    fn select(&mut self, query: QueryId, id: SelectId) {
        let select = &self.tree[id];
        let outer = self.frames.iter().rev().find(|frame| !frame.tables.is_empty()).map(|frame| frame.place.select);
        self.query.scopes[id.index()] = Some(Scope { outer, query });
        self.from(id);
        self.within(self.frame(id, Part::Items), |resolver| match &select.form {
            Form::Standard | Form::Pipe(_) | Form::Statement => resolver.items(id),
            Form::Pivot(pivot) => resolver.pivot(id, pivot),
            Form::Unpivot(unpivot) => resolver.unpivot(id, unpivot),
            Form::MatchRecognize(matching) => resolver.match_recognize(id, matching),
        });
        // In a pipe, the keys are items.
        for &key in select.group_by.iter().filter(|_| select.is_standard()).flat_map(|group_by| &group_by.keys) {
            // Only a whole key can name an item: in `UPPER(a) AS a … GROUP BY UPPER(a)`, both read the column.
            let sees_aliases = matches!(self.tree[self.tree.unnested(key)].kind, ExprKind::Path(_));
            self.within(Frame { sees_aliases, ..self.frame(id, Part::GroupBy) }, |resolver| resolver.key(id, key));
        }
        self.conditions(id);
        for named in &select.windows {
            self.within(self.frame(id, Part::Window), |resolver| {
                resolver.check_window(&named.window);
                named.window.exprs().for_each(|expr| resolver.expr(expr));
            });
        }
    }

    fn conditions(&mut self, id: SelectId) {
        let select = &self.tree[id];
        let clauses = [(Part::Where, select.filter), (Part::Having, select.having), (Part::Qualify, select.qualify)];
        let conditions = clauses.into_iter().filter_map(|(part, clause)| Some((part, clause?.condition)));
        let asserted = select.pipe_operators().iter().flat_map(|operator| match &operator.kind {
            PipeKind::Assert(exprs) => &exprs[..],
            _ => &[],
        });
        for (part, expr) in conditions.chain(asserted.map(|expr| (Part::Where, *expr))) {
            let sees_aliases = part.sees_aliases() && select.is_standard();
            self.within(Frame { sees_aliases, ..self.frame(id, part) }, |resolver| resolver.expr(expr));
        }
    }

    fn order_by(&mut self, id: QueryId) {
        let query = &self.tree[id];
        if query.order_by.is_empty() {
            return;
        }
        let Some(&select) = self.query.selects_of(id).first() else { return };
        let mut frame = self.frame(select, Part::OrderBy);
        let sees_tables = !query.is_order_piped || self.tree[select].implied_star().is_some();
        if !matches!(query.body, Body::Select(_)) || !sees_tables {
            frame = Frame { tables: &[], is_open: !self.query.output_of(id).complete, ..frame };
        }
        // Matching by name can add the columns of later branches.
        frame.is_open |= matches!(&query.body, Body::SetOperation(set) if set.by_name);
        self.within(frame, |resolver| query.order_by.iter().for_each(|key| resolver.key(select, key.expr)));
    }

    /// A key of `GROUP BY` or `ORDER BY`, where a number is the position of an item.
    fn key(&mut self, select: SelectId, key: ExprId) {
        self.expr(key);
        let output = self.query.select_output(select);
        if let (ExprKind::Literal(Literal::Number(number)), true) = (&self.tree[key].kind, output.complete) {
            let position = number.parse::<usize>().ok().and_then(|position| position.checked_sub(1));
            let column = position.and_then(|position| output.columns.get(position));
            self.query.bindings[key.index()] = column.map_or(Binding::None, |column| Binding::Alias(*column));
        }
    }

    fn expr(&mut self, id: ExprId) {
        let expr = &self.tree[id];
        self.query.places[id.index()] = self.frames.last().map(|frame| frame.place);
        match &expr.kind {
            ExprKind::Path(parts) => self.query.bindings[id.index()] = self.path(parts),
            ExprKind::Subquery { query, .. } => self.query(*query),
            ExprKind::Call(call) => call.window.iter().for_each(|window| self.check_window(window)),
            _ => {}
        }
        self.operands(id);
        self.follow_fields(id);
        typing::infer(self.query, &self.declarations, id);
    }

    /// Resolves each with the names in scope that a lambda or a `WITH` expression binds for it.
    fn operands(&mut self, id: ExprId) {
        let (expr, locals) = (&self.tree[id], self.declarations.locals.len());
        let limit = if let ExprKind::Call(call) = &expr.kind { call.limit } else { None };
        for (position, &operand) in expr.operands.iter().enumerate() {
            let outside_lambda = self.declarations.locals.len();
            if let ExprKind::Lambda(names) = &self.tree[operand].kind {
                self.declarations.bind_lambda(names, self.query.type_of(expr.operands[0]));
            }
            match limit.filter(|limit| limit.exprs().any(|count| count == operand)) {
                Some(_) => self.row_count(self.frames.last().map(|frame| frame.place.select), operand),
                None => self.expr(operand),
            }
            self.declarations.locals.truncate(outside_lambda);
            if let ExprKind::With(names) = &expr.kind
                && let Some(name) = names.get(position)
            {
                // Whether a bare `NULL` still adapts here is not documented.
                let is_null = matches!(self.tree[operand].kind, ExprKind::Literal(Literal::Null));
                self.declarations.locals.push((name.key(), self.query.type_of(operand).filter(|_| !is_null).cloned()));
            }
        }
        self.declarations.locals.truncate(locals);
    }

    /// Resolves a limit, which can name a script's variable but no column.
    fn row_count(&mut self, select: Option<SelectId>, count: ExprId) {
        let frame =
            select.map(|select| Frame { tables: &[], sees_aliases: false, ..self.frame(select, Part::OrderBy) });
        let enclosing = std::mem::replace(&mut self.frames, Vec::from_iter(frame));
        self.expr(count);
        self.frames = enclosing;
    }

    /// Resolves expressions that stand outside any select.
    fn constants(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        let enclosing = std::mem::take(&mut self.frames);
        exprs.into_iter().for_each(|expr| self.expr(expr));
        self.frames = enclosing;
    }

    fn check_window(&mut self, window: &Window) {
        let (Some(name), Some(frame)) = (&window.base, self.frames.last()) else { return };
        let select = frame.place.select;
        let may_be_it = |defined: &Ident| defined.is(&name.name) || defined.is_unknown();
        if !self.tree[select].incomplete && !self.tree[select].windows.iter().any(|named| may_be_it(&named.name)) {
            self.report(select, name, ProblemKind::UnknownWindow);
        }
    }

    fn frame(&self, select: SelectId, part: Part) -> Frame<'a> {
        Frame {
            place: Place { select, part },
            tables: self.tree[select].tables(),
            sees_aliases: part.sees_aliases(),
            is_open: self.tree[select].incomplete,
        }
    }

    fn within<T>(&mut self, frame: Frame<'a>, resolve: impl FnOnce(&mut Self) -> T) -> T {
        self.frames.push(frame);
        let result = resolve(self);
        self.frames.pop();
        result
    }

    fn add_column(&mut self, column: Column) -> ColumnId {
        let id = ColumnId(self.query.columns.len() as u32);
        let fields = match column.origin {
            Origin::Item { expr, .. } | Origin::Field { expr, .. } => self.query.fields_of(expr),
            Origin::Star { column, .. } | Origin::Unpacked { column, .. } => self.query.fields_of_column(column),
            Origin::Stored(_) | Origin::Branches { .. } | Origin::Unpivoted { .. } => None,
        };
        self.query.structs.of_columns.extend(fields.map(|fields| (id, fields)));
        self.query.columns.push(column);
        id
    }

    fn report(&mut self, select: SelectId, name: &Ident, kind: ProblemKind) {
        if !name.is_unknown() {
            self.report_at(select, name.name.clone(), name.range, kind);
        }
    }

    fn report_at(&mut self, select: SelectId, name: Name, range: TextRange, kind: ProblemKind) {
        // Beside a syntax error, a word may not be meant as what it now reads as.
        let next = self.tree.errors.partition_point(|error| error.range.start() < range.start());
        let mut neighbours = self.tree.errors[next.saturating_sub(1)..].iter().take(2);
        let is_garbled = neighbours.any(|error| share_line(&self.tree.text, error.range, range));
        // A `USING` list looks each name up on both sides.
        let is_repeat = self.query.problems.last().is_some_and(|last| last.range == range);
        if !is_garbled && !is_repeat && self.query.problems.len() < MAX_PROBLEMS {
            self.query.problems.push(Problem { select, name, range, kind });
        }
    }
}
