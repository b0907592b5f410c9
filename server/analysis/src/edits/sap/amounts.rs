//! Shifts amounts by the factor of their own currency.

use cortex_model::conventions::{Flow, SapField};
use cortex_model::sap::{CurrencyKey, Listing, has_suffix};
use cortex_model::text::{Name, TextRange};
use cortex_sql::keywords::identifier;
use cortex_sql::syntax::{ExprId, SelectId, TableId};
use itertools::Itertools;

use super::{Extension, Lookup};
use crate::edits::{patterns, sql};

impl Extension<'_> {
    /// The fragment for the column `name` of a relation, shifted. Nothing if its currency is unknown or out of reach.
    pub fn shifted(&mut self, table: TableId, name: &Name) -> Option<String> {
        let factors = self.factors(table, name)?;
        let helper = self.helper("currency", "amountWithDecimalShift")?;
        Some(patterns::shifted(&helper, &self.column(table, name)?, &factors))
    }

    /// Shifts an amount where it is still as stored, and so before any sum.
    ///
    /// That is as late as its currency is in scope, or else where its table is read.
    pub fn shift_flow(&mut self, flow: &Flow) -> Option<()> {
        let query = self.view.query;
        let [first, last] = flow.reads?;
        let read = query.plain_read(last)?;
        let has_key = self.keys_in_scope(read.table, &query[read.column].name).is_some_and(|it| !it.is_empty());
        let path = if has_key { last } else { first };
        let mut shifted_later = query.amounts().shifts.iter().flat_map(|shift| &shift.flows).filter_map(|it| it.reads);
        if shifted_later.any(|[start, end]| start == path || end == path) || self.is_group_key(path)? {
            return None;
        }
        let read = query.plain_read(path)?;
        let name = &query[read.column].name;
        let fragment = self.shifted(read.table, name)?;
        self.replace_path(path, &fragment).or_else(|| {
            // A string that is given to a helper cannot hold a call.
            let by_hand = patterns::shifted_by_hand(&self.column(read.table, name)?, &self.factors(read.table, name)?);
            let (tree, range) = (self.view.tree, self.view.tree[path].range);
            let text = match tree.end_of_item_named_by(&tree[query.place(path)?.select], path) {
                Some(end) => (end == range.end()).then(|| format!("{by_hand} AS {}", identifier(name)))?,
                None => by_hand,
            };
            self.edits.push(sql::replace(self.view, range, &text)?);
            Some(())
        })
    }

    /// The column that holds the currency of an amount, as `alias.column`. The joins that lead to it are added.
    pub fn currency_key(&mut self, table: TableId, name: &Name) -> Option<String> {
        if let Some(key) = self.keys_in_scope(table, name)?.into_iter().next() {
            self.alias(table)?;
            return Some(key);
        }
        let key =
            self.usable_keys(&self.view.query.offered_field(table, name)?).into_iter().find(|key| !key.is_partial)?;
        Some(format!("{}.{}", self.join_path(table, &key.path)?, key.field))
    }

    /// Points the alias of a helper's factor, which names no table, at the factors for the amount beside it.
    pub fn supply_factors(&mut self, alias: TextRange) -> Option<()> {
        let (query, tree) = (self.view.query, self.view.tree);
        let calls = query.sql.helper_calls.iter().filter(|call| call.function == "amountWithDecimalShift");
        let call = calls.filter_map(|call| call.sql).find(|call| call.contains_range(alias))?;
        let inside = tree.all_exprs().filter(|(_, expr)| call.contains_range(expr.range));
        let mut reads = inside.filter_map(|(expr, _)| query.plain_read(expr));
        let amount = reads.find(|read| !query.amounts().flows(read.column).is_empty())?;
        let factors = self.factors(amount.table, &query[amount.column].name)?;
        self.edits.push(sql::replace(self.view, alias, &factors)?);
        Some(())
    }

    fn factors(&mut self, table: TableId, name: &Name) -> Option<String> {
        let (select, amount) = (self.select_of(table)?, self.view.query.offered_field(table, name)?);
        // A key that the query already joins on is as good as one that every SAP version is known to have.
        let in_scope = self.columns_holding(table, amount.currency_keys())?;
        if let Some(alias) = self.joined_lookup(Lookup::Factors, select, &in_scope) {
            return Some(alias);
        }
        let key = self.currency_key(table, name)?;
        let field = key.rsplit('.').next()?;
        let accepted = self.usable_keys(&amount);
        let suffix = accepted.iter().find(|it| has_suffix(field, &it.field)).map_or(field, |it| &it.field);
        self.join_lookup(Lookup::Factors, select, &key, suffix)
    }

    /// The columns that hold an amount's currency and that its select can read as it is.
    fn keys_in_scope(&mut self, table: TableId, name: &Name) -> Option<Vec<String>> {
        self.columns_holding(table, &self.usable_keys(&self.view.query.offered_field(table, name)?))
    }

    fn columns_holding(&mut self, table: TableId, keys: &[CurrencyKey]) -> Option<Vec<String>> {
        let (query, select) = (self.view.query, self.select_of(table)?);
        let mut found = Vec::new();
        for key in keys {
            let (reached, rest) = self.follow_joined(table, &key.path);
            let holder = match query.sap_table(table) {
                Some(_) if rest.is_empty() => Some((reached, key.field.clone())),
                _ => self.passed_on(select, table, key),
            };
            found.extend(holder.and_then(|(holder, column)| self.column(holder, &column)));
        }
        Some(found)
    }

    /// A key that a CTE or a product passes on, or that is joined to one. The amount's own relation comes first.
    fn passed_on(&self, select: SelectId, own: TableId, key: &CurrencyKey) -> Option<(TableId, Name)> {
        let query = self.view.query;
        let is_candidate = |table: &TableId| query.sap_table(*table).is_none() || query.sap_table(own).is_none();
        let offering = |table: TableId| Some((table, query.offered_copy(table, &key.table, &key.field)?));
        let others = query.tables_of(select).iter().copied().filter(is_candidate).filter(|_| !key.path.is_empty());
        offering(own).filter(|_| is_candidate(&own)).or_else(|| others.filter_map(offering).exactly_one().ok())
    }

    fn usable_keys(&self, amount: &SapField) -> Vec<CurrencyKey> {
        let exists = |key: &&CurrencyKey| {
            self.raw_table(&key.table).is_some_and(|raw| {
                raw.field(&key.field)
                    .map_or(raw.listing == Listing::BuiltIn, |it| self.view.definition.serves_only(it.only_in))
            })
        };
        amount.currency_keys().iter().filter(exists).cloned().collect()
    }

    /// Whether a path stands outside any aggregate in a select that lists its groups, which a factor is not among.
    fn is_group_key(&self, path: ExprId) -> Option<bool> {
        let (query, tree) = (self.view.query, self.view.tree);
        let select = query.place(path)?.select;
        let Some(group_by) = &tree[select].group_by else { return Some(false) };
        let is_around = |expr: ExprId| tree.is_aggregate(expr) && tree[expr].range.contains_range(tree[path].range);
        let is_listed = |key: &ExprId| query.reads_in(*key).any(|read| Some(read) == query.plain_read(path));
        Some(group_by.keys.iter().any(is_listed) && !tree.late_exprs(select).any(is_around))
    }
}
