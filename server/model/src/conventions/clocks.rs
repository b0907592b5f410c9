//! Where the current date or time decides a table's values or rows.

use cortex_sql::resolve::{ColumnId, Origin};
use cortex_sql::syntax::{ExprId, ExprKind, SelectId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LOAD_STAMP, SOURCE_STAMP, SapQuery};
use crate::sap::RECORD_STAMP;

const CLOCKS: [&str; 4] = ["current_date", "current_datetime", "current_time", "current_timestamp"];

/// They make a calendar, whose ends may move with the clock while each of its days stays as it is.
const SERIES: [&str; 2] = ["generate_date_array", "generate_timestamp_array"];

/// The fields that say when a row last changed, by which a load may look back a few days.
const CHANGE_TIMES: [&str; 6] = [RECORD_STAMP, SOURCE_STAMP, LOAD_STAMP, "aedat", "laeda", "upddt"];

#[derive(Clone, Copy, Debug)]
pub struct ClockRead {
    /// The call of `CURRENT_DATE` or its kin.
    pub call: ExprId,
    pub effect: ClockEffect,
}

#[derive(Clone, Copy, Debug)]
pub enum ClockEffect {
    /// This output column is computed from it.
    Value(ColumnId),
    /// This output column is the clock and no more, and so says when its row was loaded.
    LoadTime(ColumnId),
    /// This term of a join or a filter depends on it.
    Condition(ExprId),
}

impl SapQuery {
    /// What the clock decides, other than the audit columns, a calendar's ends and how far a load looks back.
    pub fn clock_reads(&self) -> Vec<ClockRead> {
        let tree = &self.tree;
        let in_series = tree.all_exprs().filter(|(expr, _)| self.calls_any(*expr, &SERIES));
        let in_series: FxHashSet<_> = in_series.flat_map(|(expr, _)| tree.descendants(expr)).collect();
        let calls = tree.all_exprs().map(|(expr, _)| expr).filter(|expr| self.calls_any(*expr, &CLOCKS));
        let calls = calls.filter(|call| !in_series.contains(call)).collect_vec();
        let mut clocks = FxHashMap::default();
        let clock_in = |expr: ExprId, clocks: &FxHashMap<ColumnId, ExprId>| {
            let own = tree.descendants(expr).find(|part| calls.binary_search(part).is_ok());
            let is_inherited = !clocks.is_empty() && !self.calls_any(expr, &SERIES);
            own.or_else(|| is_inherited.then(|| self.columns_in(expr))?.iter().find_map(|it| clocks.get(it).copied()))
        };
        for column in self.columns() {
            let clock = match self[column].origin {
                Origin::Stored(_) => None,
                Origin::Item { expr, .. } | Origin::Field { expr, .. } => clock_in(expr, &clocks),
                _ => self.inputs(column).iter().find_map(|input| clocks.get(input).copied()),
            };
            clocks.extend(clock.map(|clock| (column, clock)));
        }

        let is_audit = |name: &str| [SOURCE_STAMP, LOAD_STAMP].iter().any(|audit| audit.eq_ignore_ascii_case(name));
        let values = self.named_columns().filter(|(_, name)| !is_audit(name)).filter_map(|(column, _)| {
            let call = *clocks.get(&column)?;
            let effect = if self.is_only_clock(column) { ClockEffect::LoadTime } else { ClockEffect::Value };
            Some(ClockRead { call, effect: effect(column) })
        });
        let selects = self.root_selects().into_iter().flat_map(|root| self.selects_behind(root)).unique();
        let terms = selects.flat_map(|select| self.conditions(select).map(move |term| (select, term)));
        let conditions = terms.filter_map(|(select, term)| {
            let call = clock_in(term, &clocks).filter(|_| !self.bounds_load(select, term))?;
            Some(ClockRead { call, effect: ClockEffect::Condition(term) })
        });
        values.chain(conditions).collect()
    }

    fn calls_any(&self, expr: ExprId, names: &[&str]) -> bool {
        self.tree.builtin_call(expr).is_some_and(|(call, _)| names.iter().any(|name| call.name.is(name)))
    }

    /// As with `DATE(CURRENT_TIMESTAMP(), 'Europe/Berlin')` and `DATE_TRUNC(CURRENT_DATE(), MONTH)`, in every branch.
    fn is_only_clock(&self, column: ColumnId) -> bool {
        let is_conversion = |expr: ExprId| {
            matches!(
                self.tree[expr].kind,
                ExprKind::Nested
                    | ExprKind::Cast { .. }
                    | ExprKind::Literal(_)
                    | ExprKind::Path(_)
                    | ExprKind::Interval { .. }
                    | ExprKind::DatePart(_)
            ) || self.calls_any(expr, &CLOCKS)
                || self.calls_any(
                    expr,
                    &["date", "datetime", "timestamp", "date_add", "date_sub", "date_trunc", "last_day"],
                )
        };
        self.ancestors([column]).all(|column| match self[column].origin {
            Origin::Stored(_) => false,
            Origin::Item { expr, .. } => self.tree.descendants(expr).all(is_conversion),
            _ => true,
        })
    }

    /// Whether a term only says how far back to load, or where a calendar ends.
    fn bounds_load(&self, select: SelectId, term: ExprId) -> bool {
        self.field_names_in(term).any(|name| CHANGE_TIMES.contains(&name.as_str()))
            || self.reads_own_table(self.columns_in(term))
            || self.base_tables_of(select).is_empty()
    }
}
