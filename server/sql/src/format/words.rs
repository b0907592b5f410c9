//! The tokens to lay out, each with its comments and with how it was typed.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use super::{Source, is_among, with_upper_keywords};
use crate::syntax::{Token, TokenKind, Tree};
use crate::text::{TextRange, TextSize};

/// The last word is empty, and holds the comments at the end.
pub(super) struct Words<'a>(Vec<Word<'a>>);

pub(super) struct Word<'a> {
    pub kind: TokenKind,
    pub start: TextSize,
    /// As it is printed.
    pub text: Cow<'a, str>,
    pub is_loose_hole: bool,
    pub blank: Blank,
    /// Those between the word before and this one.
    pub comments: Vec<Comment<'a>>,
}

pub(super) struct Comment<'a> {
    pub text: &'a str,
    pub blank: Blank,
}

/// The white space that was typed before a word or a comment.
#[derive(Clone, Copy, Default)]
pub(super) struct Blank {
    pub length: usize,
    pub line_breaks: usize,
    /// That of the line on which it ends.
    pub indentation: usize,
}

impl<'a> Words<'a> {
    pub fn new(source: &Source<'a>, tree: &Tree, loose_holes: &[TextRange]) -> Self {
        // The tree lacks the loose holes, unless it could not do without one.
        let (mut holes, mut others) = (loose_holes.iter().peekable(), with_upper_keywords(tree).peekable());
        let tokens = std::iter::from_fn(|| {
            match holes.next_if(|hole| others.peek().is_none_or(|(next, _)| hole.start() <= next.range.start())) {
                Some(&range) => {
                    others.next_if(|(next, _)| next.range == range);
                    Some((Token { kind: TokenKind::Name, range }, Cow::Borrowed(""), true))
                }
                None => others.next().map(|(token, cased)| (token, cased, false)),
            }
        });
        let mut words = Vec::<Word>::with_capacity(tree.tokens.len() + loose_holes.len() + 1);
        let mut comments = Vec::new();
        let (mut done, mut indentation, mut owed_breaks) = (TextSize::new(0), 0, 0);
        for (Token { kind, range }, cased, is_loose_hole) in tokens {
            let mut blank = Blank::read(&source.sql[TextRange::new(done, range.start())], indentation);
            blank.line_breaks = blank.line_breaks.max(std::mem::take(&mut owed_breaks));
            (done, indentation) = (range.end(), blank.indentation);
            let typed = (source.typed)(range);
            if kind == TokenKind::Comment {
                comments.push(Comment { text: typed, blank });
                continue;
            }
            let text = match cased {
                Cow::Owned(upper) if upper.eq_ignore_ascii_case(typed) => upper.into(),
                _ => typed.into(),
            };
            let mut word = Word { kind, start: range.start(), text, is_loose_hole, blank, comments: Vec::new() };
            word.comments = std::mem::take(&mut comments);
            // A comma that starts a line goes to the end of the line before, ahead of the comments there.
            if word.is(",") && word.starts_line() {
                owed_breaks = std::mem::take(&mut word.blank).line_breaks;
                comments = std::mem::take(&mut word.comments);
            }
            // An operator that ends a line goes to the start of the next, behind the comments there.
            if let [.., operand, last] = &mut words[..]
                && word.starts_line()
                && last.comments.is_empty()
                && last.is_operator_after(operand)
            {
                last.comments = std::mem::take(&mut word.comments);
                last.blank = Blank { line_breaks: last.blank.line_breaks.max(word.blank.line_breaks), ..word.blank };
                word.blank = Blank { length: 1, line_breaks: 0, ..word.blank };
            }
            words.push(word);
        }
        let (kind, start, blank) = (TokenKind::Punctuation, TextSize::of(source.sql), Blank::default());
        words.push(Word { kind, start, text: "".into(), is_loose_hole: false, blank, comments });
        Self(words)
    }

    /// The position of the empty word at the end.
    pub fn end(&self) -> usize {
        self.0.len() - 1
    }

    /// The position of the first word at or after `offset`.
    pub fn at(&self, offset: TextSize) -> usize {
        self.0.partition_point(|word| word.start < offset).min(self.end())
    }

    pub fn within(&self, range: TextRange) -> Range<usize> {
        self.at(range.start())..self.at(range.end())
    }

    /// Where the loose holes start that stand right before `position`, but not before `floor`.
    pub fn before_holes(&self, position: usize, floor: usize) -> usize {
        (floor..position).rev().take_while(|&before| self[before].is_loose_hole).last().unwrap_or(position)
    }

    /// Whether a word is a hole such as that of `${kind} JOIN t`, which stays beside its `JOIN`.
    pub fn is_join_kind(&self, position: usize) -> bool {
        let (word, next) = (&self[position], &self[position + 1]);
        word.is_loose_hole && !word.text.contains('(') && next.is("JOIN") && !next.starts_line()
    }

    /// Whether a clause that starts at this word was typed at the start of a line.
    pub fn opens_line(&self, position: usize) -> bool {
        position == 0
            || self[position].starts_line()
            || self.is_join_kind(position - 1) && self[position - 1].starts_line()
    }

    pub fn after_holes(&self, position: usize) -> usize {
        (position..self.end()).find(|&next| !self[next].is_loose_hole).unwrap_or(self.end())
    }
}

impl<'a> Deref for Words<'a> {
    type Target = [Word<'a>];

    fn deref(&self) -> &[Word<'a>] {
        &self.0
    }
}

impl Word<'_> {
    /// Whether it is this keyword or punctuation.
    #[inline(always)]
    pub fn is(&self, text: &str) -> bool {
        self.is_any(&[text])
    }

    #[inline(always)]
    pub fn is_any(&self, texts: &[&str]) -> bool {
        matches!(self.kind, TokenKind::Keyword | TokenKind::Punctuation) && is_among(&self.text, texts)
    }

    fn is_operator_after(&self, before: &Self) -> bool {
        let ends_value = before.is_closer() || !matches!(before.kind, TokenKind::Keyword | TokenKind::Punctuation);
        self.is_any(&["AND", "OR", "||"]) || ends_value && self.is_any(&["+", "-", "*", "/"])
    }

    pub fn is_closer(&self) -> bool {
        self.is_any(&[")", "]", "END"])
    }

    pub fn starts_line(&self) -> bool {
        self.blank.line_breaks > 0 || self.comments.iter().any(|comment| comment.blank.line_breaks > 0)
    }

    /// Whether anything parts it from the word before.
    pub fn is_spaced(&self) -> bool {
        self.blank.length + self.blank.line_breaks + self.comments.len() > 0
    }
}

impl Blank {
    fn read(text: &str, indentation: usize) -> Self {
        let Some(last_break) = text.bytes().rposition(|byte| matches!(byte, b'\n' | b'\r')) else {
            return Self { length: text.len(), line_breaks: 0, indentation };
        };
        let count = |wanted: u8| text.bytes().filter(|byte| *byte == wanted).count();
        let line_breaks = count(b'\n').max(count(b'\r'));
        Self { length: text.len(), line_breaks, indentation: text.len() - last_break - 1 }
    }
}
