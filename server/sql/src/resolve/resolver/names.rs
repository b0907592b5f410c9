//! What a path means, by BigQuery's rules: from the innermost select outward, and an alias before a column.

use smallvec::SmallVec;

use super::offers::Offer;
use super::{Frame, Resolver};
use crate::resolve::{Binding, ColumnId, ProblemKind, RelationKind};
use crate::syntax::{Ident, JoinKind, SelectId, TableId};

const PSEUDO_COLUMNS: [&str; 4] = ["_partitiontime", "_partitiondate", "_table_suffix", "_file_name"];

impl<'a> Resolver<'a> {
    pub(super) fn path(&mut self, parts: &[Ident]) -> Binding {
        let (Some(first), Some(&innermost)) = (parts.first(), self.frames.last()) else { return Binding::None };
        if first.is_unknown() || self.declarations.locals.iter().any(|(local, _)| first.is(local)) {
            return Binding::None;
        }
        let select = innermost.place.select;
        let mut uncertain = SmallVec::<[TableId; 2]>::new();
        let mut is_open = false;
        for depth in (0..self.frames.len()).rev() {
            let frame = self.frames[depth];
            let table = self.table_named(&frame, first);
            if let Some(item) = self.item_named(&frame, first).filter(|_| parts.len() == 1 || table.is_none()) {
                return Binding::Alias(item);
            }
            if let Some(table) = table {
                let binding = self.qualified(select, table, parts);
                return self.through_input(&frame, binding);
            }
            // A nearer relation of unknown columns may have one of this name too.
            let may_be_hidden = !uncertain.is_empty();
            let found = self.columns_named(&frame, first, &mut uncertain);
            if !found.is_empty() {
                return if may_be_hidden { Binding::None } else { self.unqualified(select, first, &found) };
            }
            is_open |= frame.is_open
                || frame.sees_aliases && self.has_unknown_items(frame.place.select)
                || frame.tables.iter().any(|table| self.tree[*table].alias.as_ref().is_some_and(Ident::is_unknown));
        }

        let key = first.key();
        if is_open || self.script.variables.contains(&key) || PSEUDO_COLUMNS.contains(&key.as_str()) {
            return Binding::None;
        }
        if parts.len() > 1 {
            // The first part could be a struct column of a table whose columns are not all known.
            if !self.script.may_declare_variables && uncertain.iter().all(|table| self.is_flat(*table)) {
                self.report(select, first, ProblemKind::UnknownAlias);
            }
            return Binding::None;
        }
        match uncertain[..] {
            _ if self.script.may_declare_variables => {}
            [] => self.report(select, first, ProblemKind::UnknownColumn { tables: innermost.tables.to_vec() }),
            [table] => return Binding::Column { table, column: self.assumed_column(table, &key), part: 0 },
            _ => {}
        }
        Binding::None
    }

    /// A table that a pipe carries along is read through the input of the select that names it.
    fn through_input(&mut self, frame: &Frame<'a>, binding: Binding) -> Binding {
        match (binding, frame.tables.first()) {
            (Binding::Column { table, column, part }, Some(&input)) if frame.tables.binary_search(&table).is_err() => {
                Binding::Column { table: input, column: self.carried_column(input, table, column), part }
            }
            _ => binding,
        }
    }

    fn item_named(&self, frame: &Frame<'a>, name: &Ident) -> Option<ColumnId> {
        frame.sees_aliases.then(|| self.query.select_output(frame.place.select).get(&name.name))?
    }

    fn qualified(&mut self, select: SelectId, table: TableId, parts: &[Ident]) -> Binding {
        if matches!(self.query.kind(table), RelationKind::Array(_)) {
            return Binding::Column { table, column: self.element(table, &parts[0].name), part: 0 };
        }
        let Some(name) = parts.get(1).filter(|name| !name.is_unknown()) else { return Binding::Row(table) };
        let key = name.key();
        let column = match self.offer(table, &key) {
            Offer::Has(column) => column,
            Offer::Maybe => self.assumed_column(table, &key),
            Offer::Lacks => {
                if !PSEUDO_COLUMNS.contains(&key.as_str()) {
                    self.report(select, name, ProblemKind::UnknownColumn { tables: vec![table] });
                }
                return Binding::Row(table);
            }
        };
        if self.is_repeated(table, column) {
            self.report(select, name, ProblemKind::AmbiguousColumn { tables: vec![table] });
        }
        Binding::Column { table, column, part: 1 }
    }

    /// The columns of this name in the frame's tables. Tables that may have one are added to `uncertain`.
    fn columns_named(
        &mut self,
        frame: &Frame<'a>,
        name: &Ident,
        uncertain: &mut SmallVec<[TableId; 2]>,
    ) -> SmallVec<[(TableId, ColumnId); 2]> {
        let key = name.key();
        let mut found = SmallVec::<[_; 2]>::new();
        let uncertain_before = uncertain.len();
        // The last table of a right side that `USING` merges into the left, and whether only the left has every row.
        let mut merged = None;
        for (position, &table) in frame.tables.iter().enumerate() {
            if let Some(join) = self.tree[table].join.as_ref().filter(|_| position > 0)
                && join.using.iter().any(|name| name.is(&key))
            {
                let last = self.tree[frame.place.select].tables().get(join.right_end - 1).copied();
                merged = Some((last.unwrap_or(table).max(table), matches!(join.kind, JoinKind::Left | JoinKind::Full)));
            }
            let is_on_left = |(last, is_outer): (TableId, bool)| {
                table <= last && (!found.is_empty() || is_outer && uncertain.len() > uncertain_before)
            };
            let is_merged = merged.is_some_and(is_on_left);
            match self.offer(table, &key) {
                Offer::Has(_) if is_merged => {}
                Offer::Has(column) => found.push((table, column)),
                Offer::Maybe => uncertain.push(table),
                Offer::Lacks => {}
            }
        }
        found
    }

    fn unqualified(&mut self, select: SelectId, name: &Ident, found: &[(TableId, ColumnId)]) -> Binding {
        match *found {
            [(table, column)] if !self.is_repeated(table, column) => Binding::Column { table, column, part: 0 },
            _ => {
                let tables = found.iter().map(|(table, _)| *table).collect();
                self.report(select, name, ProblemKind::AmbiguousColumn { tables });
                Binding::None
            }
        }
    }

    fn is_repeated(&self, table: TableId, column: ColumnId) -> bool {
        self.query.inner_query(table).is_some_and(|inner| self.query.output_of(inner).is_repeated(column))
    }

    fn is_flat(&self, table: TableId) -> bool {
        match self.query.passing_select(table) {
            Some(select) => {
                let is_known = !self.tree[select].incomplete && !self.has_unknown_items(select);
                is_known
                    && self
                        .query
                        .tables_of(select)
                        .iter()
                        .all(|source| self.is_flat(*source) || self.is_listed_whole(*source))
            }
            None => self.query.schema(table).is_some_and(|schema| !schema.may_hide_structs()),
        }
    }

    fn is_listed_whole(&self, table: TableId) -> bool {
        match self.query.inner_query(table) {
            Some(inner) => self.query.output_of(inner).complete,
            None => self.query.schema(table).is_some_and(|schema| schema.is_complete()),
        }
    }

    fn has_unknown_items(&self, select: SelectId) -> bool {
        self.query.select_output(select).has_unknown_items
    }
}
