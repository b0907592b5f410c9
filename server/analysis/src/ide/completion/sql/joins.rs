//! The whole condition of a join, after `ON`.

use std::cmp::Reverse;

use cortex_model::conventions::{OfferedColumn, SapField, SapQuery};
use cortex_model::sap::{self, Kind, StandardJoin};
use cortex_sql::keywords::identifier;
use cortex_sql::syntax::{SelectId, TableId};
use itertools::Itertools;

use super::Cursor;
use crate::edits::patterns;
use crate::ide::{Completion, CompletionKind};

/// Each condition that joins the table before the cursor to one of those before it.
pub(super) fn completions(cursor: Cursor, select: SelectId) -> Vec<Completion> {
    let [earlier @ .., joined] = tables_before(cursor, select) else { return Vec::new() };
    // A term on each line would leave the editor to guess at the indentation.
    let entry = |terms: Vec<String>| {
        let condition = terms.join(" AND ");
        Some(Completion {
            text: cursor.written(&condition)?,
            detail: Some("Join condition".to_owned()),
            ..cursor.entry(condition, CompletionKind::Snippet)
        })
    };
    earlier.iter().flat_map(|earlier| conditions(cursor.view.query, *earlier, *joined)).filter_map(entry).collect()
}

/// The tables of a select up to the one whose join holds the cursor.
pub(super) fn tables_before<'a>(cursor: Cursor<'a>, select: SelectId) -> &'a [TableId] {
    let tables = cursor.view.query.tables_of(select);
    &tables[..tables.partition_point(|table| cursor.view.tree[*table].range.end() < cursor.marker.start())]
}

fn conditions(query: &SapQuery, earlier: TableId, joined: TableId) -> Vec<Vec<String>> {
    let (from, to) = (query.alias(earlier), query.alias(joined));
    let (left, right) = (query.offered_columns(earlier), query.offered_columns(joined));
    if let Some(rates) = query.sap_table(joined).filter(|raw| sap::EXCHANGE_RATES == raw.name) {
        return rate_conditions(&Side { alias: from, columns: &left }, to, rates);
    }
    if let (Some(left), Some(right)) = (query.sap_table(earlier), query.sap_table(joined)) {
        let joins = left.joins_to(right).into_iter().filter(|join| join.fits(left, right));
        return joins.map(|join| patterns::join_conditions(&join, (left, from), (right, to))).collect();
    }
    let of_kind = |kind: Kind| {
        let columns = left.iter().filter(move |column| known(column).is_some_and(|field| field.kind == kind));
        columns.map(|column| format!("{from}.{}", column.name))
    };
    let has = |name: &str| right.iter().any(|column| column.name.eq_ignore_ascii_case(name));
    if has("currfix") {
        return of_kind(Kind::Currency).map(|key| vec![patterns::factors_condition(&key, to)]).collect();
    }
    if has("cal_year") && query.sap_table(joined).is_none() {
        let dates = of_kind(Kind::PrimaryDate).chain(of_kind(Kind::Date));
        return dates.map(|date| vec![patterns::calendar_condition(&date, to)]).collect();
    }
    carried_joins(&Side { alias: from, columns: &left }, &Side { alias: to, columns: &right })
}

/// One of the two relations of a join.
struct Side<'a> {
    alias: &'a str,
    columns: &'a [OfferedColumn],
}

impl Side<'_> {
    fn fields(&self) -> impl Iterator<Item = (&OfferedColumn, &SapField)> {
        self.columns.iter().filter_map(|column| Some((column, column.field.as_ref()?)))
    }

    /// The raw tables whose fields it carries.
    fn tables(&self) -> Vec<&sap::Table> {
        self.fields().map(|(_, field)| &*field.table).unique_by(|table| &table.name).collect()
    }

    fn qualified(&self, column: &OfferedColumn) -> String {
        format!("{}.{}", self.alias, identifier(&column.name))
    }

    /// The column that carries a field of a raw table, under any name.
    fn carrying(&self, table: &str, name: &str) -> Option<String> {
        let (column, _) = self.fields().find(|(_, field)| field.table.name == table && field.name == name)?;
        Some(self.qualified(column))
    }

    fn client(&self) -> Option<String> {
        let (column, _) = self.fields().find(|(_, field)| field.kind() == Some(Kind::Client))?;
        Some(self.qualified(column))
    }
}

/// Products and CTEs join as the raw tables behind them do, or else on what the keys of the later one identify.
fn carried_joins(left: &Side, right: &Side) -> Vec<Vec<String>> {
    let written = |join: StandardJoin| {
        let pairs = join.fields.iter().map(|(from, to)| equality(left, right, &join, from, to));
        let further = join.further.iter().filter_map(|(from, to)| equality(left, right, &join, from, to));
        let constants = join.constants.iter().map(|constant| {
            let side = if constant.table == join.from { left } else { right };
            Some(patterns::constant_condition(&side.carrying(&constant.table, &constant.field)?, &constant.values))
        });
        pairs.chain(further.map(Some)).chain(constants).collect::<Option<Vec<_>>>()
    };
    let tables = left.tables().into_iter().cartesian_product(right.tables());
    let joins = tables.flat_map(|(from, to)| from.joins_to(to)).filter_map(written);
    let mut joins = joins.sorted_by_key(|terms| Reverse(terms.len())).unique().collect_vec();
    if joins.is_empty() {
        joins.extend(Some(shared_keys(left, right)).filter(|terms| !terms.is_empty()));
    }
    let client = left.client().zip(right.client()).map(|(left, right)| format!("{left} = {right}"));
    joins.into_iter().map(|terms| client.iter().cloned().chain(terms).collect()).collect()
}

fn equality(left: &Side, right: &Side, join: &StandardJoin, from: &str, to: &str) -> Option<String> {
    Some(format!("{} = {}", left.carrying(&join.from, from)?, right.carrying(&join.to, to)?))
}

/// The key fields of `right` that `left` carries too, or of which it carries one that identifies the same thing.
fn shared_keys(left: &Side, right: &Side) -> Vec<String> {
    let keys = right.fields().filter_map(|(column, field)| Some((column, field, field.known()?)));
    let keys = keys.filter(|(.., known)| known.is_key && known.kind != Kind::Client);
    let terms = keys.unique_by(|(_, field, _)| (&field.table.name, &field.name)).filter_map(|(column, field, key)| {
        let is_alike = |own: &SapField| own == field || own.known().is_some_and(|own| own.identifies_one_of(key));
        let (own, _) = left.fields().find(|(_, own)| is_alike(own))?;
        Some(format!("{} = {}", left.qualified(own), right.qualified(column)))
    });
    terms.collect()
}

/// The rates from each currency into one that the user fills in, up to each primary date.
///
/// That finds every rate so far; the one in force has the lowest `gdatu`.
fn rate_conditions(left: &Side, alias: &str, rates: &sap::Table) -> Vec<Vec<String>> {
    let of_kind = |kind: Kind| {
        left.fields()
            .filter(|(_, field)| field.kind() == Some(kind))
            .map(|(column, _)| left.qualified(column))
            .collect_vec()
    };
    let dates = Some(of_kind(Kind::PrimaryDate)).filter(|dates| !dates.is_empty());
    let dates = dates.unwrap_or_else(|| of_kind(Kind::Date).into_iter().take(1).collect());
    let client = left.client().zip(rates.client.as_ref()).map(|(own, client)| format!("{own} = {alias}.{client}"));
    let conditions = |(currency, date): (String, String)| {
        let rate = [
            format!("{currency} = {alias}.fcurr"),
            format!("{alias}.tcurr = 'USD'"),
            format!("{alias}.kurst = 'M'"),
            format!("{} <= {date}", patterns::date_from_inverted(&format!("{alias}.gdatu"))),
        ];
        client.iter().cloned().chain(rate).collect()
    };
    of_kind(Kind::Currency).into_iter().cartesian_product(dates).map(conditions).collect()
}

fn known(column: &OfferedColumn) -> Option<&sap::Field> {
    column.field.as_ref()?.known()
}
