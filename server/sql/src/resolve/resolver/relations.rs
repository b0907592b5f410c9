//! The `FROM` clause: what each table is, and what its joins can read.

use super::{Frame, Resolver};
use crate::resolve::{Binding, Part, ProblemKind, Relation, RelationKind, UsingColumn};
use crate::syntax::{Ident, JoinKind, PipeKind, SelectId, TableFunction, TableId, TableSource};

impl<'a> Resolver<'a> {
    pub(super) fn from(&mut self, select: SelectId) {
        let whole = self.frame(select, Part::From);
        let join_kind = |table: &TableId| self.tree[*table].join.as_ref().map(|join| join.kind);
        let last_right_join =
            whole.tables.iter().rposition(|table| matches!(join_kind(table), Some(JoinKind::Right | JoinKind::Full)));
        let mut optional_until = 0;
        for (position, &id) in whole.tables.iter().enumerate() {
            let table = &self.tree[id];
            let kind = self.source(id, Frame { tables: &whole.tables[..position], ..whole });
            self.constants(table.system_time);
            let alias = table.alias.as_ref().or(table.name());
            if let Some(alias) = alias {
                let named = self.aliases.entry((select, alias.key())).or_default();
                named.push(id);
                // Two arrays may share their name if it is the column that joins them.
                let is_merged = table.join.iter().flat_map(|join| &join.using).any(|name| name.is(&alias.name));
                if named[0] != id && !(is_merged && matches!(kind, RelationKind::Array(_))) {
                    self.report(select, alias, ProblemKind::DuplicateAlias);
                }
            }
            if let Some(join) = table.join.as_ref().filter(|join| matches!(join.kind, JoinKind::Left | JoinKind::Full))
            {
                optional_until = optional_until.max(join.right_end);
            }
            let is_optional = position < optional_until || last_right_join.is_some_and(|join| position < join);
            let alias = alias.map(|alias| alias.name.clone()).unwrap_or_default();
            self.query.relations[id.index()] = Some(Relation { alias, kind, select, is_optional });
        }
        for position in 0..whole.tables.len() {
            self.join(whole, position);
        }
    }

    fn source(&mut self, table: TableId, before: Frame<'a>) -> RelationKind {
        match &self.tree[table].source {
            TableSource::Path { parts, .. } => self.named_source(table, parts, before),
            TableSource::Subquery(query) if self.tree[table].is_lateral => {
                self.within(before, |resolver| resolver.query(*query));
                RelationKind::Subquery(*query)
            }
            TableSource::Subquery(query) => {
                self.query(*query);
                RelationKind::Subquery(*query)
            }
            TableSource::Reshaped(query) => {
                // The array of `UNNEST(t.items) UNPIVOT (…)` may read the tables before it.
                self.within(before, |resolver| resolver.input(*query));
                RelationKind::Subquery(*query)
            }
            TableSource::Input(query) => {
                self.input(*query);
                if let Some(PipeKind::With(with)) =
                    self.tree[before.place.select].pipe_operators().first().map(|it| &it.kind)
                {
                    self.with(with);
                }
                RelationKind::Subquery(*query)
            }
            TableSource::Unnest { array } => {
                self.within(before, |resolver| resolver.expr(*array));
                self.array(table)
            }
            TableSource::Function(function) => {
                self.table_function(function, before);
                RelationKind::Unknown
            }
            TableSource::Unknown => RelationKind::Unknown,
        }
    }

    fn array(&self, table: TableId) -> RelationKind {
        RelationKind::Array(self.element_type(table).map(|element| element.of).filter(|of| !of.has_fields()))
    }

    fn table_function(&mut self, function: &TableFunction, before: Frame<'a>) {
        function.input.into_iter().for_each(|input| self.input(input));
        // A bare word may be a table, a model or a connection.
        self.within(Frame { is_open: true, ..before }, |resolver| {
            function.arguments.iter().for_each(|(_, argument)| resolver.expr(*argument));
        });
    }

    fn named_source(&mut self, table: TableId, parts: &[Ident], before: Frame<'a>) -> RelationKind {
        let Some(first) = parts.first().filter(|_| !parts.iter().any(Ident::is_unknown)) else {
            return RelationKind::Unknown;
        };
        if parts.len() > 1 {
            let is_array = self.frames.iter().chain([&before]).any(|frame| self.table_named(frame, first).is_some());
            return match self.catalog.table(parts) {
                Some(schema) => RelationKind::Stored(schema),
                None if is_array => {
                    self.within(before, |resolver| resolver.array_path(table, parts));
                    self.array(table)
                }
                None => RelationKind::Unknown,
            };
        }
        let key = first.key();
        if let Some(cte) = self.ctes.iter().rev().find_map(|visible| visible.get(&key)) {
            return RelationKind::Cte(*cte);
        }
        if !self.may_lack_tables && !self.script.reshaped_tables.contains(&key) {
            self.report(before.place.select, first, ProblemKind::UnknownCte);
        }
        RelationKind::Unknown
    }

    /// Notes the column or the field that `FROM t, t.items` unnests.
    fn array_path(&mut self, table: TableId, parts: &[Ident]) {
        let Binding::Column { column, part, .. } = self.path(parts) else { return };
        let names = &parts[usize::from(part) + 1..];
        let fields = self.nested_fields(self.query.fields_of_column(column), names);
        if fields.is_empty() || fields.len() == names.len() {
            self.query.array_columns.insert(table, fields.last().copied().unwrap_or(column));
        }
    }

    fn join(&mut self, whole: Frame<'a>, position: usize) {
        let id = whole.tables[position];
        let Some(join) = &self.tree[id].join else { return };
        let (end, right_side) = (join.right_end, &whole.tables[position..join.right_end]);
        if let Some(on) = join.on {
            self.within(Frame { tables: &whole.tables[..end], ..whole }, |resolver| resolver.expr(on.condition));
        }
        for name in &join.using {
            let left = self.using_side(Frame { tables: &whole.tables[join.left_start..position], ..whole }, name);
            let right = self.using_side(Frame { tables: right_side, ..whole }, name);
            self.query.using_columns[id.index()].push(UsingColumn { name: name.clone(), left, right });
        }
    }

    fn using_side(&mut self, side: Frame<'a>, name: &Ident) -> Binding {
        let enclosing = std::mem::replace(&mut self.frames, vec![side]);
        let binding = self.path(std::slice::from_ref(name));
        self.frames = enclosing;
        binding
    }

    pub(super) fn table_named(&self, frame: &Frame<'a>, alias: &Ident) -> Option<TableId> {
        let own = self.aliases.get(&(frame.place.select, alias.key())).into_iter().flatten().copied();
        let carried = frame.tables.first().into_iter().flat_map(|input| self.query.carried_tables(*input));
        let mut named = own
            .filter(|table| frame.tables.binary_search(table).is_ok())
            .chain(carried.filter(|table| alias.is(self.query.alias(*table))));
        named.next().filter(|_| !alias.name.is_empty())
    }
}
