use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;

use cortex_model::render::Side;
use cortex_model::text::{Name, TextEdit, fold_case};
use cortex_model::workspace::QueryView;
use cortex_sql::functions;
use cortex_sql::resolve::{Binding, ColumnId, Fields, Origin, Read, RelationKind};
use cortex_sql::syntax::{Body, ExprId, ExprKind, Form, Item, Select, SelectId, TableId};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::edits::{Change, sql};
use crate::rules::{Check, Findings, Rule, Severity, quoted_few};

pub(super) static RULE: Rule = Rule {
    name: "ungrouped-column",
    severity: Severity::Error,
    summary: "A column that is neither grouped nor aggregated.",
    explanation: "
        There is one finding for each `SELECT`. The fix groups by all such columns, which may split rows; an aggregate
        such as `ANY_VALUE` keeps them together.",
    wrong: "
        SELECT vbap.mandt AS client_mandt, vbap.vbeln AS sales_document_vbeln, COUNT(*) AS item_count
        FROM ${source('vbap')} AS vbap
        GROUP BY vbap.mandt",
    right: "
        SELECT vbap.mandt AS client_mandt, vbap.vbeln AS sales_document_vbeln, COUNT(*) AS item_count
        FROM ${source('vbap')} AS vbap
        GROUP BY vbap.mandt, vbap.vbeln",
    checks: &[Check::Query(check)],
};

fn check(findings: &mut Findings, view: QueryView) {
    let is_checked = |select: &Select| matches!(select.form, Form::Standard | Form::Pipe(_));
    for (select, _) in view.query.selects().filter(|(id, select)| is_checked(select) && view.tree.aggregates(*id)) {
        let Some(mut grouping) = Grouping::of(view, select) else { continue };
        let columns = grouping.ungrouped_columns();
        let Some(&first) = columns.first() else {
            check_stars(findings, view, &grouping.ungrouped_behind_stars());
            continue;
        };
        let texts = columns.iter().map(|column| view.sql()[view.tree[*column].range].to_owned()).collect_vec();
        let names = quoted_few(&texts);
        let report = findings.report(view.source(view.tree[first].range), complaint(&names, texts.len()));
        let is_unfit = |column: &ExprId| {
            is_shadowed(view, select, *column)
                || sql::may_be_left_out(view, view.tree[*column].range, view.tree[select].keyword)
        };
        let is_fixable = view.tree[select].is_standard() && !columns.iter().any(is_unfit);
        if let Some(edits) = add_keys(view, select, &texts).filter(|_| is_fixable) {
            report.unsafe_change(format!("Group by {names}"), Change::of(view.path(), edits));
        }
    }
}

fn check_stars(findings: &mut Findings, view: QueryView, columns: &[ColumnId]) {
    let Some((_, star)) = columns.first().and_then(|first| view.query.item_of(*first)) else { return };
    let names = quoted_few(columns.iter().map(|column| &view.query[*column].name));
    findings.report(view.source(star.range), format!("behind this `*`, {}", complaint(&names, columns.len())));
}

fn complaint(names: &str, count: usize) -> String {
    format!("{names} {} neither grouped nor aggregated", if count == 1 { "is" } else { "are" })
}

/// The keys of a select. Expressions are compared by a fingerprint that errs towards calling them equal.
struct Grouping<'a> {
    view: QueryView<'a>,
    select: SelectId,
    /// Whether to compare columns by name alone, where it is not clear which table a key is from.
    ignores_tables: bool,
    fingerprints: FxHashMap<ExprId, u64>,
    keys: FxHashSet<u64>,
    /// The arrays that a key reads. A field of their elements has several spellings, which we cannot compare.
    grouped_arrays: Vec<TableId>,
}

impl<'a> Grouping<'a> {
    /// `None` where the keys are not all known.
    fn of(view: QueryView<'a>, select: SelectId) -> Option<Self> {
        let (query, tree) = (view.query, view.tree);
        let group_by = tree[select].group_by.as_ref();
        let has_problems = query.problems.iter().any(|problem| problem.select == select);
        if tree[select].incomplete
            || has_problems
            || !tree.errors.is_empty()
            || group_by.is_some_and(|group_by| group_by.all)
        {
            return None;
        }
        let keys: Vec<_> = group_by
            .iter()
            .flat_map(|group_by| &group_by.keys)
            .filter(|key| starred_by(view, **key).is_none())
            .map(|key| meant_by(view, *key))
            .collect::<Option<_>>()?;
        let parts = || keys.iter().flat_map(|key| tree.descendants(*key));
        if parts()
            .any(|part| matches!(tree[part].kind, ExprKind::Unknown) || matches!(query.binding(part), Binding::Row(_)))
        {
            return None;
        }
        let is_unbound =
            |part: ExprId| matches!(tree[part].kind, ExprKind::Path(_)) && query.binding(part) == Binding::None;
        let has_using = query.tables_of(select).iter().any(|table| !query.using_columns(*table).is_empty());
        let ignores_tables = has_using || parts().chain(tree.late_exprs(select)).any(is_unbound);
        let tables = parts().filter_map(|part| query.binding(part).table());
        let grouped_arrays = tables.filter(|table| matches!(query.kind(*table), RelationKind::Array(None))).collect();
        let mut grouping = Self {
            view,
            select,
            ignores_tables,
            fingerprints: FxHashMap::default(),
            keys: FxHashSet::default(),
            grouped_arrays,
        };
        grouping.keys = keys.iter().map(|key| grouping.fingerprint(*key)).collect();
        let starred = group_by.iter().flat_map(|group_by| &group_by.keys).filter_map(|key| starred_by(view, *key));
        let starred = starred
            .map(|read| grouping.read_fingerprint(Some(&query[read.column].name), Some(read.table)))
            .collect_vec();
        grouping.keys.extend(starred);
        Some(grouping)
    }

    /// The output columns that a written star passes on from the select's own tables.
    fn ungrouped_behind_stars(&self) -> Vec<ColumnId> {
        let query = self.view.query;
        let is_ungrouped = |column: &ColumnId| {
            let Origin::Star { table, .. } = query[*column].origin else { return false };
            query.tables_of(self.select).contains(&table)
                && !matches!(query.kind(table), RelationKind::Array(_))
                && !self.keys.contains(&self.read_fingerprint(Some(&query[*column].name), Some(table)))
        };
        let has_list = self.view.tree[self.select].has_select_list();
        query.select_output(self.select).columns.iter().copied().filter(|it| has_list && is_ungrouped(it)).collect()
    }

    fn read_fingerprint(&self, name: Option<&Name>, table: Option<TableId>) -> u64 {
        FxBuildHasher.hash_one((name.map(fold_case), table.filter(|_| !self.ignores_tables)))
    }

    /// The first use of each.
    fn ungrouped_columns(&mut self) -> Vec<ExprId> {
        let (query, tree) = (self.view.query, self.view.tree);
        let select = &tree[self.select];
        let around = query
            .scope(self.select)
            .map(|scope| &tree[scope.query])
            .filter(|around| matches!(around.body, Body::Select(_)) && !around.is_order_piped);
        let mut pending = itertools::chain!(
            select.items.iter().flat_map(Item::exprs),
            [select.having, select.qualify].into_iter().flatten().map(|clause| clause.condition),
            around.into_iter().flat_map(|around| around.order_by.iter().map(|key| key.expr)),
        )
        .collect_vec();
        let mut found = Vec::new();
        while let Some(expr) = pending.pop() {
            let fingerprint = self.fingerprint(expr);
            if self.keys.contains(&fingerprint) || self.may_aggregate(expr) {
                continue;
            }
            let is_own = |table| query.relation(table).is_some_and(|relation| relation.select == self.select);
            let is_ungrouped = match query.binding(expr) {
                Binding::Column { table, .. } => is_own(table) && !self.grouped_arrays.contains(&table),
                Binding::Row(table) => is_own(table) && query.fields_of(expr) == Some(Fields::Row(table)),
                Binding::Alias(_) | Binding::None => false,
            };
            found.extend(is_ungrouped.then_some(expr));
            pending.extend(&tree[expr].operands);
        }
        found.sort_by_key(|expr| tree[*expr].range.start());
        found.into_iter().unique_by(|expr| self.fingerprints[expr]).collect()
    }

    /// A function that we do not know may be an aggregate.
    fn may_aggregate(&self, expr: ExprId) -> bool {
        let ExprKind::Call(call) = &self.view.tree[expr].kind else { return false };
        call.qualified || functions::function(&call.name.name).is_none() || self.view.tree.is_aggregate(expr)
    }

    fn fingerprint(&mut self, id: ExprId) -> u64 {
        if let Some(known) = self.fingerprints.get(&id) {
            return *known;
        }
        let QueryView { query, tree, .. } = self.view;
        let expr = &tree[tree.unnested(id)];
        let mut hasher = FxBuildHasher.build_hasher();
        discriminant(&expr.kind).hash(&mut hasher);
        match &expr.kind {
            ExprKind::Path(parts) => {
                let path = tree.unnested(id);
                let name = query.column_ident(path).or(parts.last()).map(|name| &name.name);
                let fingerprint = self.read_fingerprint(name, query.binding(path).table());
                self.fingerprints.insert(id, fingerprint);
                return fingerprint;
            }
            ExprKind::Call(call) => call.name.key().hash(&mut hasher),
            ExprKind::Binary(operator) => discriminant(operator).hash(&mut hasher),
            ExprKind::Extract { part } | ExprKind::DatePart(part) => part.name.hash(&mut hasher),
            _ => {}
        }
        expr.operands.iter().for_each(|operand| hasher.write_u64(self.fingerprint(*operand)));
        self.fingerprints.insert(id, hasher.finish());
        hasher.finish()
    }
}

/// The expression that a key stands for: that of the item whose name or position it gives, or else itself.
fn meant_by(view: QueryView, key: ExprId) -> Option<ExprId> {
    let key = view.tree.unnested(key);
    match (view.query.binding(key), &view.tree[key].kind) {
        (Binding::Alias(column), _) => match view.query[column].origin {
            Origin::Item { expr, .. } => Some(expr),
            _ => None,
        },
        (_, ExprKind::Literal(_)) => None,
        _ => Some(key),
    }
}

/// The column behind a star that a key gives the name or the position of.
fn starred_by(view: QueryView, key: ExprId) -> Option<Read> {
    let Binding::Alias(output) = view.query.binding(view.tree.unnested(key)) else { return None };
    if let Origin::Star { table, column, .. } = view.query[output].origin { Some(Read { table, column }) } else { None }
}

/// Whether `GROUP BY` would read a bare name as an item that computes something else.
fn is_shadowed(view: QueryView, select: SelectId, column: ExprId) -> bool {
    let query = view.query;
    let Some(item) = query.select_output(select).get(&view.sql()[view.tree[column].range]) else { return false };
    query.expr_of(item).is_none_or(|(_, expr)| query.plain_column(expr) != query.plain_column(column))
}

fn add_keys(view: QueryView, id: SelectId, keys: &[String]) -> Option<Vec<TextEdit>> {
    let select = &view.tree[id];
    let Some(group_by) = &select.group_by else {
        let clause = format!("GROUP BY {}", keys.join(", "));
        let edit = match select.having.or(select.qualify) {
            Some(next) => sql::insert(view, next.range.start(), Side::Right, &format!("{clause}\n")),
            None => sql::append_clause(view, id, &clause).filter(|_| select.windows.is_empty()),
        };
        return Some(vec![edit?]);
    };
    let list = group_by.keys.iter().filter(|_| !group_by.has_sets).map(|key| view.tree[*key].range).collect_vec();
    sql::insert_into_list(view, &list, list.len(), keys, view.sql()[group_by.range].contains('\n'))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_no_fix, check_silent};

    #[test]
    fn extends_the_list_in_its_own_style() {
        let query = "
            SELECT vbap.mandt AS client_mandt, UPPER(vbap.matnr) AS material, COUNT(*) AS item_count
            FROM ${source('vbap')} AS vbap
            GROUP BY
              1
            ORDER BY vbap.werks";
        check(
            &RULE,
            query,
            expect![[r#"
            example.js: SELECT vbap.mandt AS client_mandt, UPPER(vbap.matnr) AS material, COUNT(*) AS item_count
                                                                 ^^^^^^^^^^ error: `vbap.matnr` and `vbap.werks` are neither grouped nor aggregated [unsafe: Group by `vbap.matnr` and `vbap.werks`]
        "#]],
        );
        check_fix(
            &RULE,
            query,
            expect![[r#"
            definitions/example.js
            -  1
            +  1,
            +  vbap.matnr,
            +  vbap.werks
        "#]],
        );
    }

    #[test]
    fn adds_the_clause_after_a_filter_that_only_some_runs_have() {
        check_fix(
            &RULE,
            "
            //- counts.sql incremental client_mandt
            select vbap.mandt as client_mandt, max(vbap.recordstamp) as source_last_updated_at
            from ${source('vbap')} as vbap
            ${sql_helper.buildDynamicWhere([incremental.getFilter(ctx, ['vbap'])])}",
            expect![[r#"
                definitions/counts.js
                +group by vbap.mandt
            "#]],
        );
    }

    #[test]
    fn adds_the_clause_before_having() {
        check_fix(
            &RULE,
            "
            SELECT vbeln AS sales_document_vbeln
            FROM ${source('vbap')}
            HAVING COUNT(*) > 1",
            expect![[r#"
                definitions/example.js
                +GROUP BY vbeln
            "#]],
        );
    }

    #[test]
    fn leaves_rollups_and_shadowed_names_to_the_author() {
        check_no_fix(&RULE, "SELECT mandt, vbeln FROM ${source('vbap')} GROUP BY ROLLUP (mandt)");
        check_no_fix(&RULE, "SELECT MAX(posnr) || posnr AS posnr FROM ${source('vbap')}");
    }

    #[test]
    fn knows_every_way_to_group() {
        check_silent(
            &RULE,
            "
            WITH
              by_expression AS (
                SELECT EXTRACT(YEAR FROM v.erdat) + 1 AS next_year, (MANDT), SUM(COUNT(*)) OVER (ORDER BY v.mandt) AS n
                FROM ${source('vbap')} AS v GROUP BY (extract(year from erdat)), v.mandt),
              by_name AS (
                SELECT UPPER(matnr) AS material, werks, LENGTH(UPPER(matnr)) AS size, udfs.median(netwr) AS middle
                FROM ${source('vbap')} GROUP BY material, 2 HAVING size > 1 ORDER BY middle),
              by_all AS (SELECT matnr, COUNT(*) AS n FROM ${source('vbap')} GROUP BY ALL),
              by_struct AS (SELECT s.a FROM (SELECT STRUCT(1 AS a) AS s) GROUP BY s),
              by_using AS (SELECT b.n FROM by_all AS a RIGHT JOIN by_all AS b USING (n) GROUP BY n),
              by_star AS (SELECT *, UPPER(matnr) AS upper FROM by_all GROUP BY 1, n),
              unknown AS (SELECT a.zzone FROM ${source('vbap')} AS a, ${source('vbak')} AS b GROUP BY zzone || '', zzone)
            SELECT (SELECT MAX(inner_row.n) + outer_row.n FROM by_all AS inner_row) AS total, SUM(n) OVER () AS running
            FROM by_all AS outer_row",
        );
    }

    #[test]
    fn a_name_inside_a_key_is_the_column_even_if_an_item_has_it() {
        check_silent(
            &RULE,
            "SELECT UPPER(matnr) AS matnr, IF(v.zzflag = '', 'N', 'Y') AS zzflag, COUNT(*) AS n
            FROM ${source('vbap')} AS v GROUP BY UPPER(matnr), IF(zzflag = '', 'N', 'Y')",
        );
    }

    #[test]
    fn fields_of_elements_and_bound_names_are_no_columns_to_group() {
        check_silent(
            &RULE,
            "
            WITH t AS (SELECT 1 AS a, 2 AS b, [STRUCT(1 AS k)] AS items),
              by_path AS (SELECT k FROM t, UNNEST(items) AS item GROUP BY item.k),
              by_field AS (SELECT item.k + 1 AS n FROM t, UNNEST(items) AS item GROUP BY k)
            SELECT WITH(a AS b + 1, a * 2) AS doubled FROM t GROUP BY b",
        );
    }
}
