//! Walks a plan's queries down to its sources, to find their [`QueryShape`].

use std::sync::Arc;

use cortex_model::conventions::{SOURCE_STAMP, SapQuery};
use cortex_model::render::Role;
use cortex_model::text::Name;
use cortex_model::workspace::Snapshot;
use cortex_sql::resolve::{ColumnId, Origin, Read};
use cortex_sql::syntax::{ExprId, ExprKind, Literal, QueryId, SelectId, TableId, Tree};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::{QueryShape, SlotField};
use crate::plan::{Plan, table_key};

/// CTEs that each read the one before twice would need exponentially many. Past these, tables get no rows.
const MOST_FRAMES: usize = 400;
const MOST_SLOTS: usize = 80;
const MOST_SHAPES: usize = 6;

/// Functions that give their first argument, at least for the values that we make.
const PASSING_ON: [&str; 13] = [
    "ifnull",
    "coalesce",
    "nullif",
    "any_value",
    "max",
    "min",
    "trim",
    "rtrim",
    "upper",
    "lpad",
    "left",
    "date",
    "first_value",
];

/// One shape for each branch of the plan's unions. A row that is in two of them may be one that SAP cannot hold.
pub fn shapes(snapshot: &Snapshot, plan: &Plan) -> Vec<QueryShape> {
    let (first, branches) = Walk::all_of(snapshot, plan, 0);
    let others = (1..branches.min(MOST_SHAPES)).map(|turn| Walk::all_of(snapshot, plan, turn).0);
    std::iter::once(first).chain(others).collect()
}

pub(super) struct Walk<'a> {
    pub plan: &'a Plan,
    pub shape: QueryShape,
    pub frames: Vec<Frame>,
    /// The selects that are being entered, by the address of their query.
    open: Vec<(usize, SelectId)>,
    /// How many turns it takes to reach every branch that was seen.
    branches: usize,
}

/// One use of a select.
pub(super) struct Frame {
    pub query: Arc<SapQuery>,
    pub select: SelectId,
    position: Position,
    tables: FxHashMap<TableId, Filler>,
    pub subqueries: FxHashMap<QueryId, usize>,
}

#[derive(Clone, Copy)]
struct Position {
    /// The frame whose tables a correlated subquery may read.
    outer: Option<usize>,
    is_optional: bool,
    is_direct: bool,
    /// Picks the branch of the next union, which has one of `stride` branches of those around it.
    turn: usize,
    stride: usize,
}

#[derive(Clone, Copy)]
enum Filler {
    Slot(usize),
    /// With the query whose output the frame gives.
    Frame(usize, QueryId),
}

/// Where a column of a relation comes from, one step back.
enum Step {
    Cell(SlotField),
    Expr(usize, ExprId),
    Read(usize, Read),
}

impl<'a> Walk<'a> {
    fn all_of(snapshot: &Snapshot, plan: &'a Plan, turn: usize) -> (QueryShape, usize) {
        let mut walk = Self { plan, shape: QueryShape::default(), frames: Vec::new(), open: Vec::new(), branches: 1 };
        let position = Position { outer: None, is_optional: false, is_direct: true, turn, stride: 1 };
        let query = plan.table.query().and_then(|statement| statement.query.as_ref());
        if let Some((root, output)) = query.and_then(|it| walk.enter(it, it.root()?, position).zip(it.root())) {
            for frame in 0..walk.frames.len() {
                walk.note_conditions(frame);
                walk.mark_deciding(frame);
            }
            let asserted = plan.assertions.iter().filter_map(|assertion| assertion.check.columns()).flatten();
            for name in plan.table.unique_key.iter().chain(asserted) {
                walk.named_cells(root, output, name).into_iter().for_each(|cell| walk.decide(cell, true));
            }
            walk.mark_keys(root, output);
            walk.mark_incremental_conditions(snapshot);
            walk.mark_followed(snapshot, root, output);
        }
        (walk.shape, walk.branches)
    }

    fn enter(&mut self, query: &Arc<SapQuery>, id: QueryId, position: Position) -> Option<usize> {
        let address = Arc::as_ptr(query) as usize;
        // Inside a recursive branch, the CTE stands for its first rows.
        let selects = query.selects_of(id).into_iter().filter(|it| !self.open.contains(&(address, *it))).collect_vec();
        let select =
            *selects.get(position.turn.checked_rem(selects.len())?).filter(|_| self.frames.len() < MOST_FRAMES)?;
        let position = Position {
            turn: position.turn / selects.len(),
            stride: position.stride.saturating_mul(selects.len()),
            ..position
        };
        self.branches = self.branches.max(position.stride);

        let frame = self.frames.len();
        let (tables, subqueries) = Default::default();
        self.frames.push(Frame { query: query.clone(), select, position, tables, subqueries });
        self.open.push((address, select));
        for &table in query.tables_of(select) {
            let is_optional = position.is_optional || query.may_be_unmatched(table);
            let filler = self.fill(query, table, Position { is_optional, ..position });
            self.frames[frame].tables.extend(filler.map(|filler| (table, filler)));
        }
        let exprs =
            query.terms(select).flat_map(|term| query.tree.descendants(term)).chain(query.tree.late_exprs(select));
        for expr in exprs {
            if let ExprKind::Subquery { query: inner, .. } = query.tree[expr].kind {
                let entered = self.enter(query, inner, Position { outer: Some(frame), is_optional: true, ..position });
                self.frames[frame].subqueries.extend(entered.map(|entered| (inner, entered)));
            }
        }
        self.open.pop();
        Some(frame)
    }

    fn fill(&mut self, query: &Arc<SapQuery>, table: TableId, position: Position) -> Option<Filler> {
        if let Some(inner) = query.inner_query(table) {
            return Some(Filler::Frame(self.enter(query, inner, position)?, inner));
        }
        let key = table_key(query.stored_table(table)?);
        if let Some(source) = self.plan.source(&key) {
            let is_wanted = !self.plan.sources[source].holds_currency_decimals() && self.shape.slots.len() < MOST_SLOTS;
            let slot =
                is_wanted.then(|| self.shape.add_slot(self.plan, source, position.is_optional, position.is_direct));
            return slot.map(Filler::Slot);
        }
        let (_, program) = self.plan.upstream.iter().find(|(_, program)| program.key == key)?;
        let upstream = program.query()?.query.as_ref()?;
        let root = upstream.root()?;
        Some(Filler::Frame(self.enter(upstream, root, Position { outer: None, is_direct: false, ..position })?, root))
    }

    /// The cell that an expression copies, if it is no more than that.
    pub fn cell(&self, frame: usize, expr: ExprId) -> Option<SlotField> {
        self.follow(Step::Expr(frame, expr))
    }

    pub fn read_cell(&self, frame: usize, read: Read) -> Option<SlotField> {
        self.follow(Step::Read(frame, read))
    }

    /// The cell that the one column of a subquery copies.
    pub fn subquery_cell(&self, frame: usize, subquery: QueryId) -> Option<SlotField> {
        let inner = *self.frames[frame].subqueries.get(&subquery)?;
        let Frame { query, select, .. } = &self.frames[inner];
        self.follow(self.step_into(inner, *query.select_output(*select).columns.first()?)?)
    }

    fn follow(&self, mut step: Step) -> Option<SlotField> {
        loop {
            step = match step {
                Step::Cell(cell) => return Some(cell),
                Step::Read(frame, read) => self.step_back(frame, read)?,
                Step::Expr(frame, expr) => {
                    let (query, tree) = (&self.frames[frame].query, &self.frames[frame].query.tree);
                    let expr = tree.unnested(expr);
                    match (query.plain_read(expr), &tree[expr].kind) {
                        (Some(read), _) => Step::Read(frame, read),
                        (_, ExprKind::Cast { .. }) => Step::Expr(frame, *tree[expr].operands.first()?),
                        (_, ExprKind::Call(call))
                            if PASSING_ON.iter().any(|name| call.name.is(name)) || is_prefix(tree, expr) =>
                        {
                            Step::Expr(frame, *tree[expr].operands.first()?)
                        }
                        _ => self.step_into(frame, query.plain_column(expr)?)?,
                    }
                }
            };
        }
    }

    fn step_back(&self, frame: usize, read: Read) -> Option<Step> {
        let mut around = std::iter::successors(Some(frame), |frame| self.frames[*frame].position.outer);
        let name = &self.frames[frame].query[read.column].name;
        match around.find_map(|frame| self.frames[frame].tables.get(&read.table))? {
            Filler::Slot(slot) => self.slot_step(*slot, name),
            Filler::Frame(inner, output) => self.step_to_named(*inner, *output, name),
        }
    }

    fn slot_step(&self, slot: usize, name: &str) -> Option<Step> {
        Some(Step::Cell(SlotField { slot, field: self.plan.sources[self.shape.slots[slot].source].position(name)? }))
    }

    /// A union's columns have the names of its first branch, and a star may pass on a field that no list has.
    fn step_to_named(&self, frame: usize, output: QueryId, name: &str) -> Option<Step> {
        let Frame { query, select, tables, .. } = &self.frames[frame];
        let Some(column) = query.output_of(output).get(name) else {
            return query.tables_of(*select).iter().find_map(|table| match tables.get(table)? {
                Filler::Slot(slot) => self.slot_step(*slot, name),
                Filler::Frame(inner, output) => self.step_to_named(*inner, *output, name),
            });
        };
        let position = query.output_of(output).columns.iter().position(|other| *other == column)?;
        self.step_into(frame, *query.select_output(*select).columns.get(position)?)
    }

    fn step_into(&self, frame: usize, column: ColumnId) -> Option<Step> {
        match self.frames[frame].query[column].origin {
            Origin::Item { expr, select, .. } if select == self.frames[frame].select => Some(Step::Expr(frame, expr)),
            Origin::Star { table, column, .. } => Some(Step::Read(frame, Read { table, column })),
            _ => None,
        }
    }

    /// Every cell that feeds a value.
    fn feeding(&self, first: impl IntoIterator<Item = Step>) -> Vec<SlotField> {
        let (mut pending, mut seen, mut cells) = (first.into_iter().collect_vec(), FxHashSet::default(), Vec::new());
        while let Some(step) = pending.pop() {
            match step {
                Step::Cell(cell) => cells.push(cell),
                Step::Read(frame, read) => pending.extend(self.step_back(frame, read)),
                Step::Expr(frame, expr) if seen.insert((frame, expr)) => {
                    let query = &self.frames[frame].query;
                    for part in query.tree.descendants(expr) {
                        if let ExprKind::Subquery { query: inner, .. } = query.tree[part].kind {
                            let inner = self.frames[frame].subqueries.get(&inner).into_iter();
                            pending.extend(inner.flat_map(|inner| self.output_steps(*inner)));
                        } else if let Some(read) = query.binding(part).read() {
                            pending.push(Step::Read(frame, read));
                        } else {
                            pending.extend(query.binding(part).column().and_then(|alias| self.step_into(frame, alias)));
                        }
                    }
                }
                Step::Expr(..) => {}
            }
        }
        cells
    }

    fn output_steps(&self, frame: usize) -> impl Iterator<Item = Step> {
        let Frame { query, select, .. } = &self.frames[frame];
        query.select_output(*select).columns.iter().filter_map(move |column| self.step_into(frame, *column))
    }

    fn named_cells(&self, frame: usize, output: QueryId, name: &str) -> Vec<SlotField> {
        self.feeding(self.step_to_named(frame, output, name))
    }

    /// Marks the cells that decide which rows a select gives, or which rows it takes together.
    fn mark_deciding(&mut self, frame: usize) {
        let Frame { query, select, position, .. } = &self.frames[frame];
        let (tree, node) = (&query.tree, &query.tree[*select]);
        let late = [node.having, node.qualify].into_iter().flatten().map(|clause| clause.condition);
        let mut exprs = query.terms(*select).chain(late).chain(tree.group_keys(*select)).collect_vec();
        let calls = tree
            .late_exprs(*select)
            .filter_map(|it| if let ExprKind::Call(call) = &tree[it].kind { Some(call) } else { None });
        for window in calls.filter_map(|call| call.window.as_ref()).chain(node.windows.iter().map(|it| &it.window)) {
            exprs.extend(window.keys());
        }
        let using = query.tables_of(*select).iter().flat_map(|table| query.equal_by_join(*table));
        let steps =
            exprs.into_iter().map(|expr| Step::Expr(frame, expr)).chain(using.map(|(read, _)| Step::Read(frame, read)));
        let is_direct = position.is_direct;
        self.feeding(steps).into_iter().for_each(|cell| self.decide(cell, is_direct));
    }

    /// Only the query of a full run is walked. What the other statements filter on is found by its name.
    fn mark_incremental_conditions(&mut self, snapshot: &Snapshot) {
        let others = self.plan.tested.view(snapshot).queries().map(|view| view.query);
        for query in others.filter(|query| query.sql.incremental || query.sql.role != Role::Query) {
            let read =
                query.selects().flat_map(|(select, _)| query.terms(select)).flat_map(|term| query.columns_in(term));
            for (table, column) in query.sources(read) {
                let source = query.stored_table(table).and_then(|stored| self.plan.source(&table_key(stored)));
                let field = source.and_then(|source| self.plan.sources[source].position(&query[column].name));
                let slots = self.shape.slots.iter_mut().filter(|slot| Some(slot.source) == source);
                slots.filter_map(|slot| slot.uses.get_mut(field?)).for_each(|usage| usage.decides = true);
            }
        }
    }

    fn mark_keys(&mut self, root: usize, output: QueryId) {
        let mut cells =
            self.plan.table.unique_key.iter().flat_map(|name| self.named_cells(root, output, name)).collect_vec();
        let keyed: FxHashSet<_> = cells.iter().map(|cell| self.shape.class_of(*cell)).collect();
        let is_looked_up = |cell: &SlotField| cell.slot > 0 || keyed.contains(&self.shape.class_of(*cell));
        let joined = self.shape.classes.iter().filter(|class| class.cells.len() > 1).flat_map(|class| &class.cells);
        cells.extend(joined.copied().filter(is_looked_up));
        cells.into_iter().for_each(|cell| self.shape.slots[cell.slot].uses[cell.field].is_in_key = true);
    }

    fn decide(&mut self, cell: SlotField, is_direct: bool) {
        let usage = &mut self.shape.slots[cell.slot].uses[cell.field];
        if is_direct { usage.decides = true } else { usage.decides_upstream = true }
    }

    /// A table must follow the sources that it stamps or filters on, and those that the standards want in its stamp.
    fn mark_followed(&mut self, snapshot: &Snapshot, root: usize, output: QueryId) {
        let query = self.frames[root].query.clone();
        let data = query.named_columns().filter(|(_, name)| *name != SOURCE_STAMP).map(|(column, _)| column);
        let mut supplying = query.supplying_tables(data);
        supplying.retain(|table| !query.is_secondary_source(*table));
        let incremental = self.plan.tested.view(snapshot).main_query(true).map(|view| view.query);
        let filtered = incremental.iter().flat_map(|it| {
            it.selects()
                .flat_map(|(select, _)| it.filtered_tables(select))
                .filter_map(|table| it.stored_table(table).map(table_key))
        });
        let filtered: FxHashSet<Name> = filtered.collect();

        let mut cells = self.named_cells(root, output, SOURCE_STAMP);
        for (table, filler) in self.frames.iter().filter(|it| it.position.is_direct).flat_map(|frame| &frame.tables) {
            let Some(key) = query.stored_table(*table).map(table_key) else { continue };
            match *filler {
                _ if !supplying.contains(table) && !filtered.contains(&key) => {}
                Filler::Slot(slot) => cells.extend(self.shape.cells(slot)),
                Filler::Frame(product, output) => cells.extend(self.named_cells(product, output, SOURCE_STAMP)),
            }
        }
        for SlotField { slot, field } in cells {
            let slot = &mut self.shape.slots[slot];
            slot.is_followed |= self.plan.sources[slot.source].stamp == Some(field);
        }
    }
}

/// `SUBSTR(awkey, 1, 10)`, which is how an accounting document names the one that it came from.
fn is_prefix(tree: &Tree, expr: ExprId) -> bool {
    let (ExprKind::Call(call), [_, start, ..]) = (&tree[expr].kind, tree[expr].operands.as_slice()) else {
        return false;
    };
    let is_first = matches!(&tree[*start].kind, ExprKind::Literal(Literal::Number(at)) if at == "0" || at == "1");
    is_first && (call.name.is("substr") || call.name.is("substring"))
}
