//! Hover in SQL: on fields, columns, tables, CTEs, functions, and any other expression for its type.

use cortex_model::conventions::SapField;
use cortex_model::path::FilePath;
use cortex_model::render::ActionKind;
use cortex_model::sap::{self, Kind};
use cortex_model::text::TextSize;
use cortex_model::workspace::{QueryView, Snapshot, TableView};
use cortex_sql::functions::Function;
use cortex_sql::resolve::{ColumnId, Origin, Referent, RelationKind, ValueType};
use cortex_sql::syntax::{ExprId, ExprKind, QueryId, TableId, Token, TokenKind};
use itertools::Itertools;

use crate::data_services;
use crate::edits::columns::known_label;
use crate::edits::sql::token_after;
use crate::ide::markdown::{code, code_block, text};
use crate::ide::{Hover, calls};
use crate::mentions::{self, Product, Stored, Subject};

const MOST_LISTED: usize = 12;

pub(super) fn hover(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    in_sql(snapshot, path, offset)
        .or_else(|| on_function(snapshot, path, offset))
        .or_else(|| elsewhere(snapshot, path, offset))
        .or_else(|| on_expression(snapshot, path, offset))
}

fn in_sql(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    let definition = snapshot.definition(path)?;
    let (view, occurrences) = mentions::occurrences_at(snapshot, &definition, offset)?;
    let occurrence = occurrences.first()?;
    let markdown = match occurrence.referent {
        Referent::Column(id) => column(view, id),
        Referent::Alias(table) | Referent::Table(table) => relation(view, table),
        Referent::Cte(cte) => Some(inner_query(view, &view.tree[cte].name.name, view.tree[cte].query)),
    }?;
    Some(Hover { range: view.source(occurrence.ident.range), markdown })
}

/// In a ref, a key list, an annotation or the settings.
fn elsewhere(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    let hit = mentions::at(snapshot, path, offset).pop()?;
    let markdown = match hit.subject {
        Subject::Table(Stored::Sap(name)) => raw_table(&snapshot.sap_table(&name, None)),
        Subject::Table(Stored::Product(product)) => {
            with_product(snapshot, &product, |table| Some(product_table(table)))?
        }
        Subject::Column(Stored::Sap(table), name) => {
            field(&SapField { table: snapshot.sap_table(&table, None), name })?
        }
        Subject::Column(Stored::Product(product), name) => product_column(snapshot, &product, &name)?,
        Subject::Local(_) => return None,
    };
    Some(Hover { range: hit.range, markdown })
}

fn on_function(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    let definition = snapshot.definition(path)?;
    definition.sql_positions(snapshot, offset).find_map(|(view, at)| {
        let is_name = |token: &&Token| token.kind != TokenKind::Punctuation && token.range.contains_inclusive(at);
        let name = view.tree.tokens.iter().find(is_name)?;
        let is_call = |expr: &ExprId| view.tree.builtin_call(*expr).is_some_and(|(it, _)| it.name.range == name.range);
        let call = view.query.expr_at(at).filter(is_call);
        let has_brackets = token_after(view, name.range.end()).is_some_and(|next| &view.sql()[next.range] == "(");
        let translated = call.and_then(|call| data_services::called(view.tree, call));
        let markdown = translated.map(super::data_services::describe).or_else(|| {
            let function = calls::function_named(view, name).filter(|_| has_brackets || call.is_some())?;
            Some(called_function(view, function, name))
        })?;
        let source = Some(view.query.sql.map.to_source(name.range)).filter(|source| source.exact)?;
        Some(Hover { range: source.range, markdown })
    })
}

/// The overload that the arguments choose, or all that they leave open.
fn called_function(view: QueryView, function: &Function, name: &Token) -> String {
    let call = calls::call_named(view, name).map(|(call, _)| call);
    let fitting = call.map(|call| view.query.fitting_overloads(call)).unwrap_or_default();
    let result = call.or_else(|| view.query.expr_at(name.range.start())).and_then(|call| view.query.type_of(call));
    let signatures = match fitting.first() {
        Some(chosen) if result.is_some() => chosen.signature.to_owned(),
        _ => function.signatures().join("\n"),
    };
    let result = result.filter(|found| !signatures.ends_with(&format!("-> {}", found.of)));
    let result = result.map(|found| format!("Here its type is {}.", type_name(found)));
    paragraphs([Some(code_block("sql", &signatures)), Some(function.summary.to_owned()), result])
}

/// On an operator, a keyword, a literal or a bracket, the type of the expression that it belongs to.
fn on_expression(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    let definition = snapshot.definition(path)?;
    definition.sql_positions(snapshot, offset).find_map(|(view, at)| {
        let token =
            view.tree.tokens.iter().find(|token| token.range.contains(at) && token.kind != TokenKind::Comment)?;
        let around = view.tree.all_exprs().filter(|(_, expr)| expr.range.contains_range(token.range));
        let (id, expr) = around.min_by_key(|(_, expr)| expr.range.len())?;
        // The words of a subquery's own clauses say nothing of its value.
        let is_inside_query = matches!(expr.kind, ExprKind::Subquery { .. })
            && expr.range.start() != token.range.start()
            && expr.range.end() != token.range.end();
        let is_word = matches!(expr.kind, ExprKind::DatePart(_) | ExprKind::NormalForm(_));
        let found = view.query.type_of(id).filter(|_| !is_inside_query && !is_word)?;
        let is_typed = view.query.sql.map.to_source(token.range).exact;
        is_typed.then(|| Hover {
            range: view.source(expr.range),
            markdown: sentence([Some(type_name(found))]).unwrap_or_default(),
        })
    })
}

fn type_name(found: &ValueType) -> String {
    format!("{}{}", if found.is_assumed { "usually " } else { "" }, code(&found.of.to_string()))
}

fn column(view: QueryView, id: ColumnId) -> Option<String> {
    let (query, namer) = (view.query, view.query.namer(id));
    match Subject::of(view, Referent::Column(id))? {
        // `REPLACE` keeps a name and changes its value.
        _ if matches!(query[query.original(id)].origin, Origin::Item { .. }) => Some(computed_column(view, id)),
        Subject::Column(Stored::Sap(_), _) => field(&query.raw_field(namer)?),
        Subject::Column(Stored::Product(product), name) if query.stored_in(namer).is_some() => {
            product_column(view.snapshot, &product, &name)
        }
        _ => Some(computed_column(view, id)),
    }
}

fn field(field: &SapField) -> Option<String> {
    let known = field.known()?;
    let facts = [
        known.sap_type.as_ref().map(|sap_type| format!("SAP type {}", code(&sap_type.to_string()))),
        known
            .bigquery_type
            .as_ref()
            .map(|found| format!("{} `{found}` in BigQuery", if known.is_type_exported { "is" } else { "usually" })),
        known.is_key.then(|| "part of the key".to_owned()),
        known.only_in.map(|version| format!("only in {version}")),
    ];
    let title = titled(&format!("{}.{}", field.table.name, known.name), known.label.as_deref());
    Some(paragraphs([Some(title), sentence(facts), advice(known), super::values::meaning(known)]))
}

/// What the modelling standards ask for a field of this kind.
fn advice(field: &sap::Field) -> Option<String> {
    let currency = field.currency_keys.first().map(|key| {
        let joins = key
            .path
            .iter()
            .map(|join| format!("{} on {}", code(&join.to), listed(join.fields.iter().map(|(_, to)| to))));
        let route = if key.path.is_empty() { String::new() } else { format!(" (join {})", joins.format(", then ")) };
        format!(" in the currency {}{route}", code(&format!("{}.{}", key.table, key.field)))
    });
    Some(match field.kind {
        Kind::Amount => format!(
            "An amount{}. It is stored with two decimals, so it needs the decimal shift.",
            currency.unwrap_or_default()
        ),
        Kind::Rate => "An amount in some rows, and a percentage in others.".to_owned(),
        Kind::Date | Kind::PrimaryDate => "A date. A blank one arrives as `NULL`.".to_owned(),
        Kind::InvertedDate => "A date as text, inverted: 99999999 minus its digits YYYYMMDD.".to_owned(),
        Kind::Timestamp => "A time, as the digits YYYYMMDDhhmmss.".to_owned(),
        Kind::ValidFrom => "A time as 14 digits; `parseValidityFromTimestamp` makes it a `TIMESTAMP`.".to_owned(),
        Kind::ValidTo => "A time as 14 digits; `parseValidityToTimestamp` makes it a `TIMESTAMP`.".to_owned(),
        Kind::Client => "The foundation holds every client, so joins must match this field.".to_owned(),
        _ => return None,
    })
}

fn product_column(snapshot: &Snapshot, product: &Product, name: &str) -> Option<String> {
    with_product(snapshot, product, |table| {
        let view = table.main_query(false)?;
        Some(computed_column(view, view.published_column(name)?))
    })
}

fn computed_column(view: QueryView, id: ColumnId) -> String {
    let (query, name) = (view.query, &view.query[id].name);
    let is_output = view.published_column(name).is_some_and(|output| query.namer(output) == query.namer(id));
    let annotated = || Some(view.annotation().filter(|_| is_output)?.field(name)?.label()?.to_owned());
    let label = annotated().or_else(|| known_label(view, id));
    let is_key = is_output && view.action.unique_keys.iter().any(|key| key.name == *name);
    let facts = [
        query[id].value_type.as_ref().map(|found| code(&found.of.to_string())),
        is_key.then(|| "part of the unique key".to_owned()),
    ];

    let sources = query
        .sources([id])
        .filter_map(|(table, source)| Some(format!("{}.{}", view.tree[table].name()?.name, query[source].name)));
    let sources = sources.unique().collect_vec();
    let is_table = |table: TableId| !matches!(query.kind(table), RelationKind::Array(_));
    let verb = if query.stored_in(query.original(id)).is_some_and(is_table) { "Copies" } else { "Computed from" };
    let root = query.upstream_column(id).and_then(|(_, upstream)| upstream.field.as_ref());
    let root = root.map(|field| format!(", which is {}", code(&format!("{}.{}", field.table.name, field.name))));
    let lineage = (!sources.is_empty()).then(|| format!("{verb} {}{}.", listed(sources), root.unwrap_or_default()));
    let title = titled(&if is_output { format!("{}.{name}", view.name()) } else { name.to_string() }, label.as_deref());
    paragraphs([Some(title), sentence(facts), lineage])
}

fn relation(view: QueryView, table: TableId) -> Option<String> {
    match (view.query.kind(table), Stored::read_by(view, table)) {
        (_, Some(Stored::Sap(_))) => view.query.sap_table(table).map(|raw| raw_table(raw)),
        (_, Some(Stored::Product(product))) => {
            with_product(view.snapshot, &product, |table| Some(product_table(table)))
        }
        (RelationKind::Cte(cte), _) => Some(inner_query(view, &view.tree[*cte].name.name, view.tree[*cte].query)),
        (RelationKind::Subquery(inner), _) => Some(inner_query(view, view.query.alias(table), *inner)),
        _ => None,
    }
}

fn raw_table(table: &sap::Table) -> String {
    let facts = [
        Some("a raw SAP table".to_owned()),
        table.only_in.map(|version| format!("only in {version}")),
        table.language.as_ref().map(|language| format!("with a row for each language in {}", code(language))),
    ];
    let key = (!table.keys.is_empty()).then(|| format!("Key: {}", listed(&table.keys)));
    let joins = (!table.joins.is_empty())
        .then(|| format!("Joins to: {}", listed(table.joins.iter().map(|join| &join.to).dedup())));
    paragraphs([Some(titled(&table.name, table.label.as_deref())), sentence(facts), key, joins])
}

fn product_table(table: TableView) -> String {
    let kind = match table.action.kind {
        ActionKind::Incremental => "An incremental table",
        ActionKind::View => "A view",
        _ => "A table",
    };
    let keys = &table.action.unique_keys;
    paragraphs([
        Some(titled(table.name(), table.annotation().and_then(|annotation| annotation.description()))),
        Some(format!("{kind} of {}.", code(&table.build.module.path))),
        (!keys.is_empty()).then(|| format!("Key: {}", listed(keys.iter().map(|key| &key.name)))),
        columns(table.table.summary.columns().map(|column| &column.name)),
    ])
}

fn inner_query(view: QueryView, name: &str, inner: QueryId) -> String {
    let query = view.query;
    let tables = query.selects_of(inner).into_iter().flat_map(|select| query.tables_of(select));
    let read = tables.filter_map(|table| Some(&view.tree[*table].name()?.name)).unique().collect_vec();
    let names =
        query.output_of(inner).columns.iter().map(|column| &query[*column].name).filter(|name| !name.is_empty());
    paragraphs([
        Some(titled(name, None)),
        (!read.is_empty()).then(|| format!("Reads {}.", listed(read))),
        super::rows::describe(query, query.facts().of_query(inner), query.output_of(inner)),
        columns(names),
    ])
}

fn with_product(snapshot: &Snapshot, product: &Product, show: impl Fn(TableView) -> Option<String>) -> Option<String> {
    let definition = snapshot.definition(&product.path)?;
    product.tables(snapshot, &definition).find_map(show)
}

fn columns(names: impl Iterator<Item = impl AsRef<str>>) -> Option<String> {
    Some(listed(names)).filter(|names| !names.is_empty()).map(|names| format!("Columns: {names}"))
}

fn titled(name: &str, label: Option<&str>) -> String {
    format!("**{}**{}", code(name), label.map(|label| format!(": {}", text(label))).unwrap_or_default())
}

fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(MOST_LISTED).map(|name| code(name.as_ref())).join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn sentence(facts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let mut sentence = facts.into_iter().flatten().join(", ");
    sentence.get_mut(..1)?.make_ascii_uppercase();
    Some(sentence + ".")
}

fn paragraphs(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().join("\n\n")
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::fixture::Fixture;

    const ITEMS: &str = "
//- items.sql incremental company_code_bukrs
WITH lines AS (SELECT bseg.bukrs, bseg.dmbtr, bseg.wrbtr FROM ${source('bseg')} AS bseg)
SELECT bukrs AS company_code_bukrs, IFNULL(dmbtr + wrbtr, 0) AS total FROM lines
//- totals.sql view
SELECT i.company_code_bukrs AS code FROM ${product('items')} AS i";

    /// Hovers at the bar in `word`.
    #[track_caller]
    fn check(word: &str, expected: Expect) {
        let fixture = Fixture::new(&ITEMS.replacen(&word.replace('|', ""), &word.replace('|', "$0"), 1));
        let (path, offset) = fixture.cursor();
        expected.assert_eq(&super::hover(&fixture.snapshot, path, offset).unwrap().markdown);
    }

    #[test]
    fn a_field_shows_its_label_type_key_and_currency() {
        check(
            "bseg.dm|btr",
            expect![[r#"
                **`bseg.dmbtr`**: Amount in Local Currency

                SAP type `CURR`, usually `NUMERIC` in BigQuery.

                An amount in the currency `bkpf.hwaer` (join `bkpf` on `bukrs`, `belnr`, `gjahr`). It is stored with two decimals, so it needs the decimal shift.

                It has no sign, and counts as negative where `shkzg` is `H`."#]],
        );
        check(
            "bseg.bu|krs",
            expect![[r#"
                **`bseg.bukrs`**: Company Code

                SAP type `CHAR(4)`, usually `STRING` in BigQuery, part of the key."#]],
        );
    }

    #[test]
    fn a_column_shows_its_description_and_lineage() {
        check(
            "AS to|tal",
            expect![[r#"
                **`items.total`**: Total

                `NUMERIC`.

                Computed from `bseg.dmbtr`, `bseg.wrbtr`."#]],
        );
        check(
            "i.comp|any",
            expect![[r#"
            **`items.company_code_bukrs`**: Company Code Bukrs

            `STRING`, part of the unique key.

            Copies `bseg.bukrs`."#]],
        );
        check(
            "AS co|de",
            expect![[r#"
            **`totals.code`**: Code

            `STRING`.

            Copies `items.company_code_bukrs`, which is `bseg.bukrs`."#]],
        );
    }

    #[test]
    fn tables_and_ctes_show_what_they_hold() {
        check(
            "'bs|eg'",
            expect![[r#"
            **`bseg`**: Accounting Document Item

            A raw SAP table.

            Key: `mandt`, `bukrs`, `belnr`, `gjahr`, `buzei`

            Joins to: `bkpf`, `kna1`, `lfa1`, `makt`, `mara`, `t001`, `t001w`"#]],
        );
        check(
            "FROM li|nes",
            expect![[r#"
                **`lines`**

                Reads `bseg`.

                Rows can repeat, as the output lacks `mandt`, `belnr`, `gjahr`, `buzei` of `bseg`.

                Columns: `bukrs`, `dmbtr`, `wrbtr`"#]],
        );
        check(
            "'it|ems'",
            expect![[r#"
            **`items`**: An example

            An incremental table of `acme.sap.products.shop`.

            Key: `company_code_bukrs`

            Columns: `company_code_bukrs`, `total`"#]],
        );
    }

    #[test]
    fn any_expression_shows_its_type() {
        let hover = |item: &str| {
            let fixture = Fixture::new(&format!("SELECT {item} AS a FROM ${{source('bseg')}}"));
            let (path, offset) = fixture.cursor();
            let hover = super::hover(&fixture.snapshot, path, offset)?;
            Some(format!("{}: {}", &fixture.text(path)[hover.range], hover.markdown))
        };
        assert_eq!(hover("1 + 7 $0/ 2").unwrap(), "7 / 2: `FLOAT64`.");
        assert_eq!(hover("dmbtr $0* 1.5").unwrap(), "dmbtr * 1.5: Usually `NUMERIC`.");
        assert_eq!(hover("$0[STRUCT(1 AS n)]").unwrap(), "[STRUCT(1 AS n)]: `ARRAY<STRUCT<n INT64>>`.");
        assert_eq!(hover("CASE WH$0EN TRUE THEN 'x' END").unwrap(), "CASE WHEN TRUE THEN 'x' END: `STRING`.");
        assert_eq!((hover("zzfield $0+ 1"), hover("(SEL$0ECT 1)")), (None, None));
    }

    #[test]
    fn a_function_shows_its_signature() {
        check(
            "IFN|ULL",
            expect![[r#"
                ```sql
                IFNULL(value T, fallback T) -> T
                ```

                The value, or the fallback if it is NULL.

                Here its type is usually `NUMERIC`."#]],
        );
        for (call, signature) in
            [("CA$0ST(1 AS STRING)", "CAST(value AS type)"), ("NET.HO$0ST('a')", "NET.HOST(url STRING)")]
        {
            let fixture = Fixture::new(&format!("SELECT {call} AS a"));
            let (path, offset) = fixture.cursor();
            assert!(super::hover(&fixture.snapshot, path, offset).unwrap().markdown.contains(signature));
        }
    }

    #[test]
    fn a_replaced_column_is_not_the_raw_field() {
        let fixture = Fixture::new(
            "WITH t AS (SELECT * REPLACE (netwr * 100 AS netwr) FROM ${source('vbak')}) SELECT t.net$0wr AS n FROM t",
        );
        let (path, offset) = fixture.cursor();
        let shown = super::hover(&fixture.snapshot, path, offset).unwrap().markdown;
        assert!(shown.contains("Computed from `vbak.netwr`"), "{shown}");
    }
}
