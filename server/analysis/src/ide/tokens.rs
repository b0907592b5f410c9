//! Colours for the SQL that is typed in templates, helper arguments and SQLX.

use cortex_model::path::FilePath;
use cortex_model::text::{TextRange, TextSize};
use cortex_model::workspace::{QueryView, Snapshot};
use cortex_sql::syntax::{self, ExprKind, ItemKind, TableSource, Tree};
use cortex_sql::types::Type;
use rustc_hash::FxHashMap;

use super::{Highlight, HighlightKind};

/// In order, and without overlaps. The JavaScript around and inside the SQL has none.
pub fn tokens(snapshot: &Snapshot, path: &FilePath) -> Vec<Highlight> {
    let Some(definition) = snapshot.definition(path) else { return Vec::new() };
    let mut tokens: Vec<_> = definition.query_views(snapshot).flat_map(typed_tokens).collect();
    tokens.sort_by_key(|token| token.range.start());
    tokens.dedup_by(|next, kept| next.range.start() < kept.range.end());
    tokens
}

fn typed_tokens(view: QueryView) -> Vec<Highlight> {
    let names = name_kinds(view.tree);
    let mut typed = Vec::new();
    for (in_sql, in_source) in view.query.sql.map.verbatim() {
        let reached = &view.tree.tokens[view.tree.tokens.partition_point(|it| it.range.end() <= in_sql.start())..];
        for token in reached.iter().take_while(|token| token.range.start() < in_sql.end()) {
            let part = token.range.intersect(in_sql).filter(|part| !part.is_empty());
            let kind = names.get(&token.range.start()).copied().or_else(|| lexical_kind(token, view.sql()));
            let moved = |part: TextRange| part - in_sql.start() + in_source.start();
            typed.extend(part.zip(kind).map(|(part, kind)| Highlight { range: moved(part), kind }));
        }
    }
    typed
}

/// What the tree says of each name, by its start.
fn name_kinds(tree: &Tree) -> FxHashMap<TextSize, HighlightKind> {
    let mut kinds = FxHashMap::default();
    let mut mark = |name: &syntax::Ident, kind| {
        kinds.extend((!name.range.is_empty()).then_some((name.range.start(), kind)));
    };
    for expr in &tree.exprs {
        match &expr.kind {
            ExprKind::Call(call) => mark(&call.name, HighlightKind::Function),
            ExprKind::Path(parts) => {
                parts.iter().for_each(|part| mark(part, HighlightKind::Column));
                parts.iter().rev().skip(1).for_each(|qualifier| mark(qualifier, HighlightKind::Variable));
            }
            _ => {}
        }
    }
    for item in tree.selects.iter().flat_map(|select| &select.items) {
        match &item.kind {
            ItemKind::Expr { alias: Some(alias), .. } => mark(alias, HighlightKind::Column),
            ItemKind::Star(star) => {
                let qualifier = star.qualifier.and_then(|qualifier| tree.implicit_name(qualifier));
                qualifier.into_iter().for_each(|qualifier| mark(qualifier, HighlightKind::Variable));
            }
            _ => {}
        }
    }
    for table in &tree.tables {
        if let TableSource::Path { parts, .. } = &table.source {
            parts.iter().for_each(|part| mark(part, HighlightKind::Table));
        }
        table.alias.iter().for_each(|alias| mark(alias, HighlightKind::Variable));
    }
    tree.ctes.iter().for_each(|cte| mark(&cte.name, HighlightKind::Table));
    kinds
}

fn lexical_kind(token: &syntax::Token, text: &str) -> Option<HighlightKind> {
    let text = &text[token.range];
    Some(match token.kind {
        syntax::TokenKind::Keyword | syntax::TokenKind::Name if Type::from_name(text).is_some() => HighlightKind::Type,
        syntax::TokenKind::Keyword => HighlightKind::Keyword,
        syntax::TokenKind::Name => HighlightKind::Column,
        syntax::TokenKind::Number => HighlightKind::Number,
        syntax::TokenKind::String => HighlightKind::String,
        syntax::TokenKind::Comment => HighlightKind::Comment,
        syntax::TokenKind::Punctuation if ["(", ")", "[", "]", ",", ".", ";"].contains(&text) => return None,
        syntax::TokenKind::Punctuation => HighlightKind::Operator,
    })
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};
    use itertools::Itertools;

    use super::*;
    use crate::fixture::Fixture;

    #[track_caller]
    fn check(fixture: &str, expected: Expect) {
        let fixture = Fixture::new(fixture);
        let (path, text) = (fixture.cursor().0, fixture.text(fixture.cursor().0));
        let by_kind = tokens(&fixture.snapshot, path).into_iter().map(|it| (format!("{:?}", it.kind), &text[it.range]));
        let lines =
            by_kind.into_group_map().into_iter().sorted().map(|(kind, all)| format!("{kind}: {}\n", all.join(" ")));
        expected.assert_eq(&lines.collect::<String>());
    }

    #[test]
    fn sql_in_a_template_and_in_helper_arguments() {
        check(
            "
            //- a.sql incremental date$0
            WITH known AS (SELECT t.* FROM ${source('t001')} AS t) -- all of them
            SELECT CAST(known.bukrs AS INT64) + 1 AS date, UPPER('ä${1}b') AS text,
              ${currency.amountWithDecimalShift('known.dmbtr', 'shift')} AS amount
            FROM known ${ctx.when(ctx.incremental(), `WHERE TRUE`)}",
            expect![[r#"
                Column: bukrs date text dmbtr amount
                Comment: -- all of them
                Function: UPPER
                Keyword: WITH AS SELECT FROM AS SELECT CAST AS AS AS AS FROM WHERE TRUE
                Number: 1
                Operator: * +
                String: 'ä b'
                Table: known known
                Type: INT64
                Variable: t t known known shift
            "#]],
        );
    }

    #[test]
    fn half_typed_sqlx() {
        check(
            "//- definitions/a.sqlx\nconfig { type: 'view' }\nSELECT a.$0, ${nope(} FROM b AS a WHERE",
            expect![[r#"
                Keyword: SELECT FROM AS WHERE
                Table: b
                Variable: a a
            "#]],
        );
    }
}
