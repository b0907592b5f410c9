//! Turns a plan into the layout library's document, and that into text.

use std::fmt;

use pretty::{Arena, Doc, DocAllocator, DocBuilder};

use super::plan::{Gap, Plan, SpanKind};
use super::words::{Blank, Word};
use super::{INDENT, Source, WIDTH};
use crate::syntax::TokenKind;

type Document<'a> = DocBuilder<'a, Arena<'a>>;

/// A span whose last word is yet to come.
struct Open<'a> {
    end: usize,
    kind: SpanKind,
    /// All that precedes it in the span around it.
    before: Document<'a>,
}

pub(super) fn print(plan: &Plan, source: &Source) -> String {
    let arena = Arena::new();
    let (mut document, mut open) = (arena.text(" ".repeat(source.indentation)), Vec::<Open>::new());
    let mut spans = plan.spans.iter().peekable();
    // Words between which nothing can break make one text, which spares the library most of its work.
    let mut unbroken = String::new();
    for (position, word) in plan.words.iter().enumerate() {
        let is_on_one_line = !word.text.is_empty() && first_line_break(&word.text).is_none();
        let is_at_edge = open.last().is_some_and(|span| span.end <= position)
            || spans.peek().is_some_and(|span| span.words.start == position);
        if is_on_one_line
            && !is_at_edge
            && !unbroken.is_empty()
            && word.comments.is_empty()
            && let gap @ (Gap::Nothing | Gap::Space) = plan.gaps[position]
        {
            unbroken.extend((gap == Gap::Space).then_some(' '));
            unbroken.push_str(&word.text);
            continue;
        }
        document = document.append(unbroken.clone());
        unbroken.clear();
        while let Some(Open { kind, before, .. }) = open.pop_if(|span| span.end <= position) {
            document = before.append(match kind {
                SpanKind::Indent(columns) => document.nest(columns as isize),
                SpanKind::Group => document.group(),
            });
        }
        let mut gap = Some(gap_before(&arena, word, (position > 0).then(|| plan.gaps[position])));
        while let Some(span) = spans.next_if(|span| span.words.start == position) {
            if span.kind == SpanKind::Group {
                document = document.append(gap.take());
            }
            let end = open.last().map_or(span.words.end, |outer| outer.end.min(span.words.end));
            open.push(Open { end, kind: span.kind, before: std::mem::replace(&mut document, arena.nil()) });
        }
        document = document.append(gap);
        match is_on_one_line {
            true => unbroken.push_str(&word.text),
            false => document = document.append(text(&arena, &word.text)),
        }
    }
    let mut output = Output { text: String::with_capacity(source.sql.len()), line_break: source.line_break };
    document.nest(source.indentation as isize).render_fmt(WIDTH, &mut output).expect("a string takes any text");
    output.text
}

/// With the comments in it. The first word has no gap.
fn gap_before<'a>(arena: &'a Arena<'a>, word: &'a Word, gap: Option<Gap>) -> Document<'a> {
    let is_hanging = gap == Some(Gap::Hanging) && !word.text.is_empty();
    let mut document = arena.nil();
    let mut has_broken = gap.is_none();
    for (index, comment) in word.comments.iter().enumerate() {
        document = if gap.is_none() && index == 0 {
            text(arena, comment.text)
        } else if comment.blank.line_breaks > 0 {
            has_broken = true;
            // A column that is commented out stays in its list, though `FROM` follows it.
            let is_deeper = word.kind == TokenKind::Keyword && comment.blank.indentation > word.blank.indentation;
            let indents = is_hanging || (word.is_closer() || is_deeper) && word.blank.line_breaks > 0;
            document.append(line_break(arena, comment.blank, indents)).append(text(arena, comment.text))
        } else {
            // A comment does not make the code before it too long.
            let padded = " ".repeat(comment.blank.length.max(1)) + comment.text;
            document.append(with_width(arena, arena.alloc(Doc::OwnedText(padded.into())), 0))
        };
    }
    let has_comments = !word.comments.is_empty();
    document.append(match gap {
        _ if word.text.is_empty() => arena.nil(),
        None if !has_comments => arena.nil(),
        _ if has_comments && word.blank.line_breaks > 0 => line_break(arena, word.blank, is_hanging),
        _ if has_broken => arena.space(),
        Some(Gap::Hard | Gap::Hanging) if word.is_closer() => line_break(arena, Blank::default(), false),
        Some(Gap::Hard | Gap::Hanging) => line_break(arena, word.blank, is_hanging),
        Some(Gap::Nothing) if has_comments && !word.is_any(&[",", ")", "]", ";"]) => arena.space(),
        Some(Gap::Nothing) | None => arena.nil(),
        Some(Gap::Space) => arena.space(),
        Some(Gap::Soft) if !has_comments || word.is_closer() => arena.line_(),
        Some(Gap::Soft | Gap::Line) => arena.line(),
        Some(Gap::Fill) => arena.softline(),
    })
}

/// Of several empty lines, one stays.
fn line_break<'a>(arena: &'a Arena<'a>, typed: Blank, indents: bool) -> Document<'a> {
    let empty_line = (typed.line_breaks > 1).then(|| with_width(arena, arena.alloc(Doc::BorrowedText("\n")), 0));
    let indentation = indents.then(|| arena.text(" ".repeat(INDENT)));
    arena.nil().append(empty_line).append(arena.hardline()).append(indentation)
}

/// A token of several lines counts as long as its first.
fn text<'a>(arena: &'a Arena<'a>, text: &'a str) -> Document<'a> {
    match first_line_break(text) {
        Some(width) => with_width(arena, arena.alloc(Doc::BorrowedText(text)), width),
        None if text.is_empty() => arena.nil(),
        None => arena.text(text),
    }
}

fn first_line_break(text: &str) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', text.as_bytes())
}

fn with_width<'a>(arena: &'a Arena<'a>, text: pretty::RefDoc<'a>, width: usize) -> Document<'a> {
    DocBuilder(arena, Doc::RenderLen(width, text).into())
}

/// The library writes each of its line breaks apart, as `\n`. Those inside a token stay as they are.
struct Output<'a> {
    text: String,
    line_break: &'a str,
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(if text == "\n" { self.line_break } else { text });
        Ok(())
    }
}
