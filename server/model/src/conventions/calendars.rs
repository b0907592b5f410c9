//! Date breakdowns: the columns that hold the year, month, quarter or week of a date.

use cortex_sql::resolve::{ColumnId, Read};
use cortex_sql::syntax::{ExprId, ExprKind};
use rustc_hash::FxHashSet;

use super::SapQuery;

pub const DATE_PARTS: [&str; 4] = ["year", "month", "quarter", "week"];

#[derive(Clone, Copy, Debug)]
pub struct CalendarPart {
    /// One of [`DATE_PARTS`].
    pub part: &'static str,
    /// The `EXTRACT`, or the path that reads a calendar.
    pub expr: ExprId,
    /// What it is extracted from, or what the calendar is joined on.
    pub date: ExprId,
}

impl SapQuery {
    /// The part of a date that a column copies, be it from a joined calendar or from `EXTRACT`.
    pub fn date_part(&self, column: ColumnId) -> Option<CalendarPart> {
        let copies = std::iter::successors(Some(column), |column| self.copied(*column));
        copies.filter_map(|column| self.expr_of(column)).find_map(|(_, expr)| {
            let expr = self.tree.unnested(expr);
            match self.plain_read(expr) {
                Some(read) => {
                    Some(CalendarPart { part: self.calendar_part(read)?, expr, date: self.lookup_key(read.table)? })
                }
                None => self.extracted(expr),
            }
        })
    }

    /// The stored columns from which an expression's date comes.
    pub fn dates_in(&self, expr: ExprId) -> impl Iterator<Item = ColumnId> {
        self.sources(self.columns_in(expr)).map(|(_, column)| column)
    }

    /// The parts of an output column's date that the output lacks, given `date_parts`.
    pub fn missing_date_parts(&self, date: ColumnId, present: &FxHashSet<(ColumnId, &str)>) -> Vec<&'static str> {
        let origin = self.original(date);
        let is_named = |part| self.output().is_some_and(|output| output.has(&format!("{part}_of_{}", self[date].name)));
        DATE_PARTS.into_iter().filter(|part| !present.contains(&(origin, part)) && !is_named(*part)).collect()
    }

    /// Each stored date that the output breaks down, with each of its parts.
    pub fn date_parts(&self) -> FxHashSet<(ColumnId, &'static str)> {
        let parts = self.named_columns().filter_map(|(column, _)| self.date_part(column));
        parts.flat_map(|found| self.dates_in(found.date).map(move |date| (date, found.part))).collect()
    }

    /// A calendar has the standard one's names, or is generated without reading a table.
    fn calendar_part(&self, read: Read) -> Option<&'static str> {
        let name = self[read.column].name.as_str();
        let named = name.split_at_checked("cal_".len()).filter(|(prefix, _)| prefix.eq_ignore_ascii_case("cal_"));
        match named.filter(|_| self.sap_table(read.table).is_none()) {
            Some((_, rest)) => known_part(rest.split('_').next()?).filter(|_| self.is_calendar_column(read)),
            None => {
                let extracted = self.extracted(self.expr_of(self.original(read.column))?.1)?;
                self.base_tables(read.table).is_empty().then_some(extracted.part)
            }
        }
    }

    /// Not so where a CTE only passes on what it has read from a calendar.
    fn is_calendar_column(&self, read: Read) -> bool {
        self.inner_query(read.table).is_none()
            || self.base_tables(read.table).iter().all(|it| self.sap_table(*it).is_none())
    }

    fn extracted(&self, expr: ExprId) -> Option<CalendarPart> {
        let ExprKind::Extract { part } = &self.tree[expr].kind else { return None };
        Some(CalendarPart {
            part: known_part(part.name.trim_start_matches("ISO"))?,
            expr,
            date: *self.tree[expr].operands.first()?,
        })
    }
}

fn known_part(word: &str) -> Option<&'static str> {
    DATE_PARTS.into_iter().find(|part| part.eq_ignore_ascii_case(word))
}
