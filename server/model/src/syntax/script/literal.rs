//! Strings, templates and SQLX statements, cut into parts whose values are known.

use super::Node;
use crate::text::{Name, TextRange, TextSize, offset, range};

#[derive(Debug)]
pub struct Literal {
    /// With its quotes.
    pub range: TextRange,
    pub quoting: Quoting,
    pub parts: Vec<LiteralPart>,
}

#[derive(Debug)]
pub struct LiteralPart {
    pub range: TextRange,
    pub kind: PartKind,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PartKind {
    /// Its value is its text.
    Text,
    /// An escape sequence or a CRLF, with its value.
    Escape(Name),
    /// A `${…}`. One that is broken cannot be evaluated.
    Interpolation { is_broken: bool },
}

/// The kind of literal that SQL is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Template,
    /// A JavaScript string between these quotes.
    String(char),
    /// SQLX or `String.raw`, where a backslash is only a backslash.
    Raw,
}

impl Quoting {
    /// What to type there so that the SQL reads `sql`.
    pub fn escape(self, sql: &str) -> String {
        match self {
            Self::Template => sql.replace('\\', r"\\").replace('`', r"\`").replace("${", r"\${"),
            Self::String(quote) => {
                sql.replace('\\', r"\\").replace(quote, &format!(r"\{quote}")).replace('\n', r"\n").replace('\r', r"\r")
            }
            Self::Raw => sql.replace("${", r#"${"$"}{"#),
        }
    }

    /// Whether `${…}` is evaluated there.
    pub fn interpolates(self) -> bool {
        !matches!(self, Self::String(_))
    }
}

impl Literal {
    /// Nothing for a tagged template, whose value is up to its tag.
    pub(super) fn read(node: Node, parent: Option<&Node>, gaps: &[TextRange]) -> Option<Self> {
        let tag = parent.filter(|parent| parent.is("call_expression") && parent.field("arguments") == Some(node));
        let quoting = match (node.text().chars().next()?, tag.and_then(|call| call.field("function"))) {
            ('`', None) => Quoting::Template,
            ('`', Some(tag)) => (tag.text() == "String.raw").then_some(Quoting::Raw)?,
            (quote, _) => Quoting::String(quote),
        };

        let inner = node.inner_range();
        let mut interpolations = Vec::new();
        if quoting.interpolates() {
            interpolations.extend(node.children().filter(|child| child.is("template_substitution")).map(Node::range));
            let is_own = |gap: &&TextRange| {
                inner.contains_range(**gap) && !interpolations.iter().any(|it| it.contains_range(**gap))
            };
            let own_gaps: Vec<_> = gaps.iter().filter(is_own).copied().collect();
            interpolations.extend(own_gaps);
            interpolations.sort_by_key(|range| range.start());
        }

        let mut literal = Self { range: node.range(), quoting, parts: Vec::new() };
        let (text, has_escapes) = (node.whole_text(), quoting != Quoting::Raw);
        let mut done = inner.start();
        for range in interpolations {
            literal.push_text(text, TextRange::new(done.min(range.start()), range.start()), has_escapes);
            literal
                .parts
                .push(LiteralPart { range, kind: PartKind::Interpolation { is_broken: gaps.contains(&range) } });
            done = range.end();
        }
        literal.push_text(text, TextRange::new(done.min(inner.end()), inner.end()), has_escapes);
        Some(literal)
    }

    pub(super) fn push_text(&mut self, text: &str, within: TextRange, has_escapes: bool) {
        let special = if has_escapes { b'\\' } else { b'\r' };
        let (mut done, end) = (usize::from(within.start()), usize::from(within.end()));
        while let Some(found) = memchr::memchr2(b'\r', special, &text.as_bytes()[done..end]) {
            let start = done + found;
            let (length, value) = escape(&text[start..end]);
            self.push_verbatim(range(done..start));
            self.parts.push(LiteralPart { range: range(start..start + length), kind: PartKind::Escape(value) });
            done = start + length;
        }
        self.push_verbatim(range(done..end));
    }

    fn push_verbatim(&mut self, range: TextRange) {
        match self.parts.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.kind == PartKind::Text && last.range.end() == range.start() => {
                last.range = last.range.cover(range)
            }
            _ => self.parts.push(LiteralPart { range, kind: PartKind::Text }),
        }
    }

    /// The range between its quotes.
    pub fn content_range(&self) -> TextRange {
        let empty = TextRange::empty(self.range.start() + TextSize::from(u32::from(!self.range.is_empty())));
        self.parts.first().zip(self.parts.last()).map_or(empty, |(first, last)| first.range.cover(last.range))
    }

    pub fn interpolations(&self) -> impl Iterator<Item = &LiteralPart> {
        self.parts.iter().filter(|part| matches!(part.kind, PartKind::Interpolation { .. }))
    }

    /// Its value, unless it has interpolations.
    pub fn value(&self, source: &str) -> Option<String> {
        self.parts.iter().map(|part| part.value(source)).collect()
    }
}

impl LiteralPart {
    /// Nothing for an interpolation.
    pub fn value<'a>(&'a self, source: &'a str) -> Option<&'a str> {
        match &self.kind {
            PartKind::Text => Some(source.get(self.range.start().into()..self.range.end().into()).unwrap_or_default()),
            PartKind::Escape(value) => Some(value),
            PartKind::Interpolation { .. } => None,
        }
    }

    /// What stands between `${` and `}`.
    pub fn expression(&self) -> Option<TextRange> {
        let is_whole = self.kind == PartKind::Interpolation { is_broken: false };
        is_whole.then(|| TextRange::new(self.range.start() + offset(2), self.range.end() - offset(1)))
    }
}

/// The length and the value of the escape sequence or carriage return that starts `text`.
fn escape(text: &str) -> (usize, Name) {
    let line_break = |text: &str| if text.starts_with("\r\n") { 2 } else { 1 };
    let Some(rest) = text.strip_prefix('\\') else { return (line_break(text), "\n".into()) };
    let Some(first) = rest.chars().next() else { return (1, Name::default()) };
    let (length, value) = match first {
        '\r' | '\n' => return (1 + line_break(rest), Name::default()),
        'n' => (1, '\n'),
        'r' => (1, '\r'),
        't' => (1, '\t'),
        'b' => (1, '\u{8}'),
        'f' => (1, '\u{c}'),
        'v' => (1, '\u{b}'),
        '0' => (1, '\0'),
        'x' | 'u' => code_point(rest).unwrap_or((1, first)),
        _ => (first.len_utf8(), first),
    };
    (1 + length, std::iter::once(value).collect())
}

/// The first escape sequence in `text` that a template may not hold, such as the `\1` of a regular expression.
pub(super) fn first_invalid_escape(text: &str) -> Option<TextRange> {
    let mut at = 0;
    loop {
        at += text[at..].find('\\')?;
        let (length, _) = escape(&text[at..]);
        match text.as_bytes()[at + 1..] {
            [b'1'..=b'9', ..] | [b'0', b'0'..=b'9', ..] | [b'x' | b'u', ..] if length == 2 => {
                return Some(range(at..at + 2));
            }
            _ => at += length,
        }
    }
}

/// Reads `x41`, `u0041`, `u{41}`, or a surrogate pair.
fn code_point(text: &str) -> Option<(usize, char)> {
    let number = |digits: std::ops::Range<usize>| u32::from_str_radix(text.get(digits)?, 16).ok();
    if text.starts_with('x') {
        return Some((3, char::from_u32(number(1..3)?)?));
    }
    if text.starts_with("u{") {
        let end = text.bytes().take(12).position(|byte| byte == b'}')?;
        return Some((end + 1, char::from_u32(number(2..end)?)?));
    }
    let units = [1..5, 7..11].into_iter().map_while(|digits| u16::try_from(number(digits)?).ok());
    let value = char::decode_utf16(units).next()?.ok()?;
    Some((value.len_utf16() * 6 - 1, value))
}
