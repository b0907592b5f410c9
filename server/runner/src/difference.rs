//! Compares a table with the rows that it should hold, in any order.

use cortex_model::value::{Float, Value};
use itertools::Itertools;
use pathfinding::prelude::bfs;
use rustc_hash::FxHashMap;

use crate::grid::{self, Cells};
use crate::relation::{Row, RowSet, pick};

pub struct Difference {
    /// Expected, and not in the table.
    pub missing: Vec<Cells>,
    pub surplus: Vec<Row>,
}

impl Difference {
    /// Each expected row has a cell for each of the table's columns, and only those that are there are compared.
    pub fn between(expected: &[Cells], table: &RowSet) -> Option<Self> {
        let actual = table.rows.iter().map(|row| row.iter().map(rounded).collect_vec()).collect_vec();
        let named = |cells: &Cells| cells.iter().positions(Option::is_some).collect_vec();
        let indexes: FxHashMap<_, _> = (expected.iter().map(named).unique())
            .map(|columns| (columns.clone(), (0..actual.len()).into_group_map_by(|at| pick(&actual[*at], &columns))))
            .collect();
        let candidates = expected.iter().map(|cells| {
            let values = cells.iter().flatten().map(rounded).collect_vec();
            indexes[&named(cells)].get(&values).map_or(&[][..], Vec::as_slice)
        });
        let partners = pair_up(&candidates.collect_vec(), actual.len(), indexes.len() > 1);

        let mut is_found = vec![false; expected.len()];
        partners.iter().flatten().for_each(|partner| is_found[*partner] = true);
        let missing = expected.iter().zip(is_found).filter(|(_, is_found)| !is_found).map(|(cells, _)| cells.clone());
        let surplus = table.rows.iter().zip(&partners).filter(|(_, it)| it.is_none()).map(|(row, _)| row.clone());
        let difference = Self { missing: missing.collect(), surplus: surplus.collect() };
        (!difference.missing.is_empty() || !difference.surplus.is_empty()).then_some(difference)
    }

    /// The rows that differ, with those that agree in their first columns side by side.
    pub fn table(&self, layout: &RowSet, columns: &[usize], [missing_label, surplus_label]: [&str; 2]) -> String {
        let cells = |row: &Cells| columns.iter().map(|at| row[*at].clone()).collect_vec();
        let missing = self.missing.iter().map(|row| (missing_label, cells(row)));
        let surplus =
            self.surplus.iter().map(|row| (surplus_label, pick(row, columns).into_iter().map(Some).collect()));
        let mut rows = missing.chain(surplus).collect_vec();
        if rows.len() > 2 {
            rows.sort_by(|(_, left), (_, right)| left.cmp(right));
        }
        grid::excerpt(&layout.with_rows(Vec::new()).project(columns), "", &rows)
    }
}

/// For each actual row, the expected one that it answers to. `candidates` has the actual rows that suit each.
fn pair_up(candidates: &[&[usize]], actual_rows: usize, may_overlap: bool) -> Vec<Option<usize>> {
    let mut partners = vec![None; actual_rows];
    // Equal expected rows share a list, in which those before have taken the first.
    let mut taken = FxHashMap::<*const usize, usize>::default();
    for (expected, suitable) in candidates.iter().enumerate() {
        let next = taken.entry(suitable.as_ptr()).or_default();
        *next += suitable.iter().skip(*next).take_while(|actual| partners[**actual].is_some()).count();
        if let Some(free) = suitable.get(*next) {
            partners[*free] = Some(expected);
        } else if may_overlap {
            // A row that names fewer columns may have taken the one that this needs, and can move on to another.
            let choices = |held: &Option<usize>| {
                let holder = held.map_or(Some(expected), |actual| partners[actual]);
                holder.into_iter().flat_map(|it| candidates[it]).map(|actual| Some(*actual)).collect_vec()
            };
            let chain = bfs(&None, choices, |held| held.is_some_and(|actual| partners[actual].is_none()));
            let mut mover = Some(expected);
            for actual in chain.into_iter().flatten().flatten() {
                mover = std::mem::replace(&mut partners[actual], mover);
            }
        }
    }
    partners
}

/// The last digits of a FLOAT64 depend on the order in which it was summed.
fn rounded(value: &Value) -> Value {
    match value {
        Value::Float(Float(number)) => Value::Float(Float(format!("{number:.11e}").parse().unwrap_or(*number))),
        Value::List(values) => Value::List(values.iter().map(rounded).collect()),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(expected: &[[Option<i64>; 2]], actual: &[[i64; 2]]) -> Option<(usize, usize)> {
        let expected = expected.iter().map(|row| row.map(|cell| cell.map(Value::Int)).to_vec()).collect_vec();
        let table =
            RowSet { columns: Vec::new(), rows: actual.iter().map(|row| row.map(Value::Int).to_vec()).collect() };
        Difference::between(&expected, &table).map(|it| (it.missing.len(), it.surplus.len()))
    }

    #[test]
    fn rows_count_as_often_as_they_occur() {
        assert_eq!(differs(&[[Some(1), None]; 2], &[[1, 1], [1, 2]]), None);
        assert_eq!(differs(&[[Some(1), None]], &[[1, 1], [1, 2]]), Some((0, 1)));
        assert_eq!(differs(&[[Some(1), None]; 2], &[[1, 1], [2, 2]]), Some((1, 1)));
    }

    #[test]
    fn a_row_that_names_less_leaves_the_row_that_another_needs() {
        assert_eq!(differs(&[[None, None], [Some(1), None], [Some(1), Some(1)]], &[[1, 1], [1, 2], [3, 3]]), None);
    }
}
