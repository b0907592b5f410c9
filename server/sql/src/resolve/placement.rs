//! Where aggregates and window functions may stand.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binding, ColumnId, Part, Place, ResolvedSql};
use crate::functions::FunctionKind;
use crate::syntax::{Body, ExprId, ExprKind, Form, Item, ItemKind, PipeKind, SelectId};
use crate::text::TextRange;

/// How a call takes several rows together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    Aggregate,
    Window,
}

#[derive(Clone, Debug)]
pub struct Misplaced {
    pub select: SelectId,
    /// The call, or the name or position of an item that holds one. An idle clause has none.
    pub expr: Option<ExprId>,
    /// The function's name, the item's, or the clause's keyword.
    pub range: TextRange,
    pub folding: Folding,
    pub obstacle: Obstacle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    MissingWindow,
    Clause(Part),
    Inside(Folding),
    Lambda,
    /// The select has no `FROM`.
    NoRows,
    /// An aggregate in `HAVING` or `ORDER BY` of a select that makes no groups.
    Ungrouped,
    PipeOperator,
    /// `HAVING` in a select without aggregates, or `QUALIFY` in one without windows.
    IdleClause,
}

/// What stands around an expression, within its select.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    aggregate: bool,
    window: bool,
    lambda: bool,
    /// A call that is itself misplaced.
    fault: bool,
}

/// What the expressions of a select hold. What we cannot read may hold anything.
#[derive(Clone, Copy, Default)]
struct Contents {
    aggregate_in_list: bool,
    aggregate_elsewhere: bool,
    window: bool,
}

impl ResolvedSql {
    /// Of several in one clause for the same reason, only the first.
    pub fn misplaced_foldings(&self) -> Vec<Misplaced> {
        let contents = self.contents();
        let mut surroundings = vec![Surroundings::default(); self.tree.exprs.len()];
        let (mut found, mut of_items) = (Vec::new(), FxHashMap::default());
        // An expression is stored after its operands, so this goes from the outside in.
        for id in (0..self.tree.exprs.len() as u32).rev().map(ExprId) {
            let (expr, mut around) = (&self.tree[id], surroundings[id.index()]);
            let Some(place) = self.place(id).filter(|place| self.is_judged(place.select)) else { continue };
            if let Some((folding, range)) = self.folding(id, place, &mut of_items) {
                let obstacle = self.obstacle(id, folding, place, around, contents[place.select.index()]);
                if let Some(obstacle) = obstacle.filter(|_| !around.fault) {
                    found.push(Misplaced { select: place.select, expr: Some(id), range, folding, obstacle });
                    around.fault = true;
                }
                // `SUM(MAX(a) GROUP BY b)` aggregates in two steps.
                let has_levels = matches!(&expr.kind, ExprKind::Call(call) if call.group_by.is_some());
                around.aggregate = (around.aggregate || folding == Folding::Aggregate) && !has_levels;
                around.window |= folding == Folding::Window;
            }
            around.lambda |= matches!(expr.kind, ExprKind::Lambda(_));
            expr.operands.iter().for_each(|operand| surroundings[operand.index()] = around);
        }
        let faulty: FxHashSet<_> = found.iter().map(|misplaced| misplaced.select).collect();
        let sound = self.selects().map(|(select, _)| select).filter(|it| self.is_judged(*it) && !faulty.contains(it));
        found.extend(sound.filter_map(|select| self.idle_clause(select, contents[select.index()])));
        found.sort_by_key(|misplaced| misplaced.range.start());
        found.dedup_by(|later, first| {
            let is_about_clause =
                !matches!(first.obstacle, Obstacle::MissingWindow | Obstacle::Inside(_) | Obstacle::Lambda);
            is_about_clause
                && (first.select, first.folding, first.obstacle) == (later.select, later.folding, later.obstacle)
        });
        found
    }

    /// Pivots and patterns have aggregates by rules of their own.
    fn is_judged(&self, select: SelectId) -> bool {
        matches!(self.tree[select].form, Form::Standard | Form::Pipe(_) | Form::Statement)
            && !self.tree.is_broken(select)
    }

    fn contents(&self) -> Vec<Contents> {
        let mut contents = vec![Contents::default(); self.tree.selects.len()];
        for (id, expr) in self.tree.all_exprs() {
            let Some(place) = self.place(id) else { continue };
            let (aggregate, window) = match &expr.kind {
                ExprKind::Call(call) if call.window.is_some() => (false, true),
                ExprKind::Call(call) => (call.function().is_none_or(|function| function.is_aggregate()), false),
                ExprKind::Unknown => (true, true),
                _ => continue,
            };
            let contents = &mut contents[place.select.index()];
            contents.aggregate_in_list |= aggregate && place.part == Part::Items;
            contents.aggregate_elsewhere |=
                aggregate && matches!(place.part, Part::Having | Part::Qualify | Part::Window);
            contents.window |= window && place.part != Part::OrderBy;
        }
        for (select, contents) in self.tree.selects.iter().zip(&mut contents) {
            let is_open = select.incomplete || select.items.iter().any(|item| matches!(item.kind, ItemKind::Unknown));
            contents.aggregate_in_list |= is_open || select.group_by.is_some();
            contents.window |= is_open;
        }
        contents
    }

    /// `of_items` keeps the answer for each item that is named.
    fn folding(
        &self,
        id: ExprId,
        place: Place,
        of_items: &mut FxHashMap<ColumnId, Option<Folding>>,
    ) -> Option<(Folding, TextRange)> {
        match (&self.tree[id].kind, self.binding(id)) {
            (ExprKind::Call(call), _) => Some((self.folding_of_call(id)?, call.name.range)),
            // A pipe's `ORDER BY` reads finished rows.
            (_, Binding::Alias(_))
                if place.part == Part::OrderBy && !self.tree[place.select].pipe_operators().is_empty() =>
            {
                None
            }
            (_, Binding::Alias(column)) => {
                let (_, item) = self.expr_of(column).filter(|(select, _)| *select == place.select)?;
                let outermost = || self.tree.descendants(item).find_map(|part| self.folding_of_call(part));
                Some(((*of_items.entry(column).or_insert_with(outermost))?, self.tree[id].range))
            }
            _ => None,
        }
    }

    fn folding_of_call(&self, id: ExprId) -> Option<Folding> {
        let ExprKind::Call(call) = &self.tree[id].kind else { return None };
        match call.function().map(|function| function.kind) {
            Some(FunctionKind::Scalar) => None,
            _ if call.window.is_some() => Some(Folding::Window),
            Some(FunctionKind::Window) => Some(Folding::Window),
            kind => kind.map(|_| Folding::Aggregate),
        }
    }

    fn obstacle(
        &self,
        id: ExprId,
        folding: Folding,
        place: Place,
        around: Surroundings,
        contents: Contents,
    ) -> Option<Obstacle> {
        let select = &self.tree[place.select];
        let call = if let ExprKind::Call(call) = &self.tree[id].kind { Some(call) } else { None };
        let is_window = folding == Folding::Window;
        let is_piped_aggregate = select.pipe_operators().last().map(|last| matches!(last.kind, PipeKind::Aggregate));
        Some(match place.part {
            _ if is_window && call.is_some_and(|call| call.window.is_none()) => Obstacle::MissingWindow,
            Part::Where | Part::From | Part::GroupBy | Part::Values => Obstacle::Clause(place.part),
            Part::Having if is_window => Obstacle::Clause(place.part),
            _ if around.aggregate => Obstacle::Inside(Folding::Aggregate),
            _ if is_window && (around.window || place.part == Part::Window) => Obstacle::Inside(Folding::Window),
            _ if call.is_none() => return None,
            _ if around.lambda => Obstacle::Lambda,
            Part::Items | Part::Qualify
                if is_piped_aggregate == Some(is_window) && (place.part == Part::Items || !is_window) =>
            {
                Obstacle::PipeOperator
            }
            Part::Items if select.from.is_none() && !select.incomplete => Obstacle::NoRows,
            Part::Having | Part::OrderBy if !is_window && self.is_ungrouped(place, contents) => Obstacle::Ungrouped,
            _ => return None,
        })
    }

    /// Where the select list reads a column, it is that column that lacks its group.
    fn is_ungrouped(&self, place: Place, contents: Contents) -> bool {
        let select = &self.tree[place.select];
        let reads_column =
            || select.items.iter().flat_map(Item::exprs).any(|expr| self.reads_in(expr).next().is_some());
        let is_whole_body =
            self.scope(place.select).is_some_and(|it| matches!(self.tree[it.query].body, Body::Select(_)));
        match place.part {
            _ if contents.aggregate_in_list => false,
            Part::Having => !reads_column(),
            _ => is_whole_body && !contents.aggregate_elsewhere,
        }
    }

    fn idle_clause(&self, id: SelectId, contents: Contents) -> Option<Misplaced> {
        let select = Some(&self.tree[id]).filter(|select| select.is_standard())?;
        let having = select.having.filter(|_| !contents.aggregate_in_list && !contents.aggregate_elsewhere);
        let qualify = select.qualify.filter(|_| !contents.window);
        let (clause, folding) = having.map(|it| (it, Folding::Aggregate)).or(qualify.map(|it| (it, Folding::Window)))?;
        let keyword = self.tree.tokens.partition_point(|token| token.range.start() < clause.range.start());
        Some(Misplaced {
            select: id,
            expr: None,
            range: self.tree.tokens.get(keyword)?.range,
            folding,
            obstacle: Obstacle::IdleClause,
        })
    }
}
