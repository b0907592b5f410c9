//! `INSERT`, `UPDATE` and `MERGE`: which columns of the target they write, and with what.

use super::{Frame, Resolver};
use crate::resolve::{ColumnId, Part, ProblemKind, Write, Written};
use crate::syntax::{Assignment, Dml, ExprId, Insert, InsertedRows, MergeCase, SelectId};
use crate::text::{Name, TextRange};

impl<'a> Resolver<'a> {
    pub(super) fn dml(&mut self, scope: SelectId, kind: &'a Dml) {
        let all = self.frame(scope, Part::Values);
        let (target, sources) = all.tables.split_at(1);
        let seeing = |tables| Frame { tables, ..all };
        let Dml::Merge(clauses) = kind else {
            let values = if matches!(kind, Dml::Insert(_)) { seeing(sources) } else { all };
            return self.action(kind, seeing(target), values);
        };
        for clause in clauses {
            let values = match clause.case {
                MergeCase::Matched => all,
                MergeCase::NotMatchedByTarget => seeing(sources),
                MergeCase::NotMatchedBySource => seeing(target),
            };
            if let Some(condition) = clause.condition {
                let place = self.frame(scope, Part::Where).place;
                self.within(Frame { place, ..values }, |resolver| resolver.expr(condition.condition));
            }
            self.action(&clause.action, seeing(target), values);
        }
    }

    /// `target` is the scope of the columns that are written, and `values` that of what is written into them.
    fn action(&mut self, action: &'a Dml, target: Frame<'a>, values: Frame<'a>) {
        match action {
            Dml::Insert(insert) => self.insert(insert, target, values),
            Dml::Update(assignments) => {
                for &Assignment { target: path, value } in assignments {
                    let column = self.written_column(path, target);
                    self.within(values, |resolver| resolver.expr(value));
                    self.query.writes.extend(column.map(|column| Write { column, value: Written::Expr(value) }));
                }
            }
            Dml::Delete | Dml::Merge(_) => {}
        }
    }

    fn written_column(&mut self, path: ExprId, target: Frame<'a>) -> Option<ColumnId> {
        self.within(target, |resolver| resolver.expr(path));
        self.query.binding(path).column()
    }

    fn insert(&mut self, insert: &'a Insert, target: Frame<'a>, values: Frame<'a>) {
        let (columns, is_whole) = if insert.columns.is_empty() {
            let (columns, complete) = self.all_columns(target.tables[0]);
            (columns.into_iter().map(Some).collect::<Vec<_>>(), complete)
        } else {
            (
                insert.columns.iter().map(|path| self.written_column(*path, target)).collect(),
                !self.tree.has_hole_among(&insert.columns),
            )
        };
        for (range, row) in self.inserted_rows(&insert.rows, values) {
            // A hole may stand for any number of either.
            let Some(row) = row.filter(|_| is_whole && !target.is_open) else { continue };
            if row.len() == columns.len() {
                let writes =
                    columns.iter().zip(row).filter_map(|(column, value)| Some(Write { column: (*column)?, value }));
                self.query.writes.extend(writes);
            } else {
                let kind = ProblemKind::ValueCount { columns: columns.len(), values: row.len() };
                self.report_at(target.place.select, Name::default(), range, kind);
            }
        }
    }

    /// Each row's place, and its values if they are all known.
    fn inserted_rows(&mut self, rows: &'a InsertedRows, frame: Frame<'a>) -> Vec<(TextRange, Option<Vec<Written>>)> {
        let copied = |columns: &[ColumnId]| columns.iter().copied().map(Written::Column).collect();
        match rows {
            InsertedRows::Values(rows) => {
                let values = rows.iter().flat_map(|row| &row.values);
                self.within(frame, |resolver| values.for_each(|value| resolver.expr(*value)));
                let known = |values: &[ExprId]| {
                    (!self.tree.has_hole_among(values)).then(|| values.iter().copied().map(Written::Expr).collect())
                };
                rows.iter().map(|row| (row.range, known(&row.values))).collect()
            }
            InsertedRows::Query(query) => {
                self.query(*query);
                let (output, first) = (self.query.output_of(*query), self.query.selects_of(*query).first().copied());
                let row =
                    |select: SelectId| (self.tree[select].keyword, output.complete.then(|| copied(&output.columns)));
                first.map(row).into_iter().collect()
            }
            InsertedRows::SourceRow => {
                let [source] = *frame.tables else { return Vec::new() };
                let (columns, complete) = self.all_columns(source);
                vec![(self.tree[frame.place.select].keyword, complete.then(|| copied(&columns)))]
            }
        }
    }
}
