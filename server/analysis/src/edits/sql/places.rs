//! What stands around a place in the SQL, both there and in the source.

use cortex_model::render::{Editable, Side};
use cortex_model::syntax::script::Node;
use cortex_model::text::{TextRange, TextSize};
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::{Token, TokenKind};

use super::fragment::accepts;
use crate::edits::layout;

pub fn token_after<'a>(view: QueryView<'a>, sql: TextSize) -> Option<&'a Token> {
    let following = &view.tree.tokens[view.tree.tokens.partition_point(|token| token.range.start() < sql)..];
    following.iter().find(|token| token.kind != TokenKind::Comment)
}

pub fn token_before<'a>(view: QueryView<'a>, sql: TextSize) -> Option<&'a Token> {
    let preceding = &view.tree.tokens[..view.tree.tokens.partition_point(|token| token.range.end() <= sql)];
    preceding.iter().rfind(|token| token.kind != TokenKind::Comment)
}

pub fn has_comment(view: QueryView, sql: TextRange) -> bool {
    let tokens = &view.tree.tokens[view.tree.tokens.partition_point(|token| token.range.start() < sql.start())..];
    tokens.iter().take_while(|token| token.range.start() < sql.end()).any(|token| token.kind == TokenKind::Comment)
}

/// The source between an offset and the next token. It holds any `${…}` there that is empty in this variant.
pub fn source_after(view: QueryView, sql: TextSize) -> Option<TextRange> {
    let start = view.query.sql.map.insertion_point(sql, Side::Left)?;
    let end = view.query.sql.map.insertion_point(next_token_start(view, sql), Side::Right)?;
    Some(start.range.cover(end.range))
}

/// That source, if it has such a `${…}`, which may print something in another run or under other settings.
pub fn unprinted_after<'a>(view: QueryView<'a>, sql: TextSize) -> Option<&'a str> {
    Some(&view.file.text()[source_after(view, sql)?]).filter(|gap| gap.contains("${"))
}

/// Whether JavaScript chooses to print `part`, so that under other settings `beside` may stand without it.
pub fn may_be_left_out(view: QueryView, part: TextRange, beside: TextRange) -> bool {
    let start = view.query.sql.map.to_source(TextRange::at(part.start(), 1.into()));
    let around = view.file.script().covering(start.range).into_iter().flat_map(Node::ancestors);
    let mut around = around.take_while(|node| !node.range().contains_range(view.source(beside)));
    let chooses = |node: Node| {
        matches!(node.kind(), "ternary_expression" | "binary_expression" | "if_statement") || node.calls(&["when"])
    };
    !start.exact || around.any(chooses)
}

pub(super) fn next_token_start(view: QueryView, sql: TextSize) -> TextSize {
    token_after(view, sql).map_or(TextSize::of(view.sql()), |token| token.range.start())
}

pub(super) fn point(view: QueryView, sql: TextSize, side: Side, fragment: &str) -> Option<Editable> {
    view.query.sql.map.insertion_point(sql, side).filter(|place| accepts(place.quoting, fragment))
}

/// Whether the source from a place up to the SQL offset `end` is plain text, which is the same in every variant.
pub(super) fn is_typed_between(view: QueryView, start: Editable, end: TextSize) -> bool {
    let end =
        view.query.sql.map.insertion_point(end, Side::Left).filter(|end| end.range.start() >= start.range.start());
    end.is_some_and(|end| !view.file.text()[start.range.cover(end.range)].contains("${"))
}

pub(super) fn indentation<'a>(view: QueryView<'a>, sql: TextSize) -> &'a str {
    layout::indentation(view.file, source_offset(view, sql))
}

pub(super) fn starts_line(view: QueryView, sql: TextSize) -> bool {
    layout::starts_line(view.file, source_offset(view, sql))
}

/// The end of the comments that follow an offset on its line, or the offset itself.
pub(super) fn end_of_comments(view: QueryView, sql: TextSize) -> TextSize {
    let tokens = &view.tree.tokens[view.tree.tokens.partition_point(|token| token.range.start() < sql)..];
    let comments = tokens.iter().take_while(|token| {
        token.kind == TokenKind::Comment && !view.sql()[TextRange::new(sql, token.range.start())].contains('\n')
    });
    comments.last().map_or(sql, |comment| comment.range.start() + TextSize::of(view.sql()[comment.range].trim_end()))
}

fn source_offset(view: QueryView, sql: TextSize) -> TextSize {
    let place = view.query.sql.map.insertion_point(sql, Side::Right);
    place.map_or_else(|| view.source(TextRange::at(sql, 1.into())), |place| place.range).start()
}
