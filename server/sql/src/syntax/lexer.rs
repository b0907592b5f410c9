//! Text to tokens with byte ranges.
//!
//! White space, comments, parameters, quoted text and plain words are cut out here, and sqlparser tokenizes what lies
//! between. A mistake therefore spoils one token only, and no token is made for each blank.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sqlparser::dialect::Dialect;
use sqlparser::keywords::{ALL_KEYWORDS, ALL_KEYWORDS_INDEX, Keyword};
use sqlparser::tokenizer::{Token as T, TokenWithSpan, Tokenizer};

use super::{HOLE_PREFIX, SyntaxError, SyntaxErrorKind, Token, TokenKind, has_hole, quoted};
use crate::keywords;
use crate::text::{BYTE_ORDER_MARK, TextRange, TextSize, offset, range};

/// Past this many, the text is not SQL, and the rest of it is left unread.
const MAX_ERRORS: usize = 100;
/// Of BigQuery's, `ASSERT_ROWS_MODIFIED`.
const LONGEST_KEYWORD: usize = 20;

/// For each byte.
const IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The first of every text's tokens. Nearly all of a definition is `table.field AS name,`, and shares these.
#[derive(Clone, Copy)]
enum Usual {
    End,
    Word,
    Comma,
    Period,
    Open,
    Close,
}

#[derive(Default)]
pub(super) struct Lexed {
    pub(super) lexemes: Vec<Lexeme>,
    /// What the lexemes point to.
    pub(super) tokens: Vec<T>,
    pub(super) comments: Vec<Token>,
    pub(super) errors: Vec<SyntaxError>,
    /// The error for the first unclosed quote or comment, and where its line starts.
    pub(super) first_unclosed: Option<(SyntaxError, TextSize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Lexeme {
    pub(super) range: TextRange,
    pub(super) kind: TokenKind,
    /// A hole, or the start of an unclosed quote.
    pub(super) is_opaque: bool,
    pub(super) keyword: Keyword,
    token: u32,
}

impl Lexeme {
    /// What follows the last one.
    pub(super) fn end(at: TextSize) -> Self {
        Self::usual(Usual::End, TokenKind::Punctuation, TextRange::empty(at))
    }

    fn usual(token: Usual, kind: TokenKind, range: TextRange) -> Self {
        Self { range, kind, is_opaque: false, keyword: Keyword::NoKeyword, token: token as u32 }
    }

    /// Of a word, it tells only that it is one.
    pub(super) fn token(self, tokens: &[T]) -> &T {
        &tokens[self.token as usize]
    }

    /// A word without its backticks, or nothing for any other token.
    pub(super) fn word<'a>(self, tokens: &'a [T], text: &'a str) -> &'a str {
        match self.token(tokens) {
            _ if self.token == Usual::Word as u32 => &text[self.range],
            T::Word(word) => &word.value,
            _ => "",
        }
    }
}

/// The tokens and comments alone, which is quicker than a tree. Only reserved words count as keywords here.
pub fn tokens(text: &str) -> Vec<Token> {
    let lexed = lex(text);
    in_order(&lexed.lexemes, lexed.comments)
}

pub(super) fn in_order(lexemes: &[Lexeme], comments: Vec<Token>) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(lexemes.len() + comments.len());
    tokens.extend(lexemes.iter().map(|lexeme| Token { kind: lexeme.kind, range: lexeme.range }));
    if !comments.is_empty() {
        // It finds the two sorted stretches, and merges them.
        tokens.extend(comments);
        tokens.sort_by_key(|token| token.range.start());
    }
    tokens
}

pub(super) fn lex(text: &str) -> Lexed {
    let tokens = vec![T::EOF, T::make_word("", None), T::Comma, T::Period, T::LParen, T::RParen];
    let lexed = Lexed { tokens, lexemes: Vec::with_capacity(text.len() / 4), ..Lexed::default() };
    let mut lexer = Lexer { text, lexed, buffer: Vec::new(), has_holes: text.contains(HOLE_PREFIX) };
    let mut at = 0;
    while at < text.len() && lexer.lexed.errors.len() < MAX_ERRORS {
        at = lexer.step(at);
    }
    lexer.name_words_after_dots();
    lexer.lexed
}

#[derive(Debug)]
struct Words;

impl Dialect for Words {
    /// Accents are not allowed, but a name that has them should stay one token.
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_alphanumeric() || character == '_'
    }

    /// A field may start with a digit, as in `t.1d_click`.
    fn supports_numeric_prefix(&self) -> bool {
        true
    }

    fn supports_pipe_operator(&self) -> bool {
        true
    }
}

struct Lexer<'a> {
    text: &'a str,
    lexed: Lexed,
    buffer: Vec<TokenWithSpan>,
    has_holes: bool,
}

impl Lexer<'_> {
    /// Reads whatever starts at `start`, and returns where it ends.
    fn step(&mut self, start: usize) -> usize {
        let rest = &self.text[start..];
        let end_at = |length: Option<usize>| start + length.unwrap_or(rest.len());
        match rest.as_bytes() {
            [b' ' | b'\n', ..] => start + 1,
            _ if let Some(end) = self.usual_token(start) => end,
            _ if rest.starts_with(is_blank) => end_at(rest.find(|next| !is_blank(next))),
            [b'#', ..] | [b'-', b'-', ..] => self.comment(start..end_at(rest.find(['\n', '\r']))),
            [b'/', b'*', ..] => {
                let length = rest[2..].find("*/").map(|length| length + 4);
                if length.is_none() {
                    self.unclosed(start..start + 2, "comment");
                }
                self.comment(start..end_at(length))
            }
            [b'\'' | b'"' | b'`', ..] => self.quoted(start, ""),
            [b'@', ..] => {
                let after = rest.trim_start_matches('@').trim_start_matches(|next| Words.is_identifier_part(next));
                let end = self.text.len() - after.len();
                self.push(if end == start + 1 { T::AtSign } else { T::Placeholder(String::new()) }, start..end)
            }
            _ => {
                let end = start + plain_length(rest);
                let is_before_string = self.text[end..].starts_with(['\'', '"']);
                let prefix = if is_before_string { quoted::prefix(&self.text[start..end]) } else { "" };
                self.plain(start..end - prefix.len());
                if prefix.is_empty() { end } else { self.quoted(end, prefix) }
            }
        }
    }

    /// Reads a bracket, a comma, a plain word or the dot before one, for which starting the tokenizer costs the most.
    fn usual_token(&mut self, start: usize) -> Option<usize> {
        let rest = &self.text.as_bytes()[start..];
        let punctuation = |token| Lexeme::usual(token, TokenKind::Punctuation, range(start..start + 1));
        let lexeme = match rest {
            [b',', ..] => punctuation(Usual::Comma),
            [b'(', ..] => punctuation(Usual::Open),
            [b')', ..] => punctuation(Usual::Close),
            [b'.', next, ..] if next.is_ascii_alphabetic() => punctuation(Usual::Period),
            [first, ..] if first.is_ascii_alphabetic() => {
                let length = rest.iter().position(|byte| !IS_IN_WORD[usize::from(*byte)]);
                let (word, after) = rest.split_at(length.unwrap_or(rest.len()));
                // What follows a word can change how it is read: `t.1d` holds no number.
                match after {
                    [] | [b' ' | b'\n' | b'\r' | b',' | b'(' | b')', ..] | [b'.', b'a'..=b'z' | b'A'..=b'Z', ..] => {}
                    _ => return None,
                }
                self.word(start..start + word.len())
            }
            _ => return None,
        };
        Some(self.lexed.lexemes.push_mut(lexeme).range.end().into())
    }

    fn word(&self, indices: Range<usize>) -> Lexeme {
        let text = &self.text[indices.clone()];
        let is_field = self.lexed.lexemes.last().is_some_and(|last| last.token == Usual::Period as u32);
        let (keyword, kind) =
            (!is_field).then(|| keyword_of(text)).flatten().unwrap_or((Keyword::NoKeyword, TokenKind::Name));
        let is_opaque = self.has_holes && has_hole(text);
        Lexeme { keyword, is_opaque, ..Lexeme::usual(Usual::Word, kind, range(indices)) }
    }

    fn plain(&mut self, Range { mut start, end }: Range<usize>) {
        let mut buffer = std::mem::take(&mut self.buffer);
        while start < end {
            let plain = &self.text[start..end];
            let outcome = Tokenizer::new(&Words, plain).tokenize_with_location_into_buf(&mut buffer);
            for TokenWithSpan { token, span } in buffer.drain(..) {
                let characters = self.text[start..end].chars().take((span.end.column - span.start.column) as usize);
                start = self.push(token, start..start + characters.map(char::len_utf8).sum::<usize>());
            }
            // sqlparser refuses the dot of `f(x)._name`, and some dollar signs.
            start = match (outcome, self.text[start..end].chars().next()) {
                (Err(_), Some('.')) => self.push(T::Period, start..start + 1),
                (_, Some(other)) => self.push(T::Char(other), start..end),
                (_, None) => end,
            };
        }
        self.buffer = buffer;
    }

    fn quoted(&mut self, quote: usize, prefix: &str) -> usize {
        let (start, rest) = (quote - prefix.len(), &self.text[quote..]);
        let is_name = rest.starts_with('`');
        let Some(quoted) = quoted::read(rest, prefix.contains(['r', 'R'])) else {
            // Most likely only the closing quote is missing, and SQL goes on after the first word.
            let word = rest.find(|next| is_blank(next) || matches!(next, ',' | ')'));
            let end = quote + word.filter(|_| !quoted::is_triple(rest)).unwrap_or(rest.len());
            self.unclosed(start..end, if is_name { "name in backticks" } else { "string" });
            self.push(T::make_word("", Some('`')), start..end);
            if let Some(lexeme) = self.lexed.lexemes.last_mut() {
                lexeme.is_opaque = true;
            }
            return end;
        };
        let (content, end) = (&rest[quoted.content], quote + quoted.end);
        if let Some(backslash) = quoted.bad_escape.filter(|_| !content.contains(HOLE_PREFIX)) {
            let escape: String = rest[backslash..].chars().take(2).collect();
            let message = format!("`{}` is no escape in BigQuery; use a raw string, `r'…'`", escape.trim_end());
            self.error(quote + backslash..quote + backslash + escape.len(), message);
        } else if is_name && content.is_empty() {
            self.error(start..end, "a name cannot be empty".to_owned());
        }
        let token = match is_name {
            true => T::make_word(content, Some('`')),
            false if prefix.contains(['b', 'B']) => T::SingleQuotedByteStringLiteral(content.to_owned()),
            false if prefix.is_empty() => T::SingleQuotedString(quoted::unescaped(content)),
            false => T::SingleQuotedString(content.to_owned()),
        };
        self.push(token, start..end)
    }

    fn comment(&mut self, indices: Range<usize>) -> usize {
        self.lexed.comments.push(Token { kind: TokenKind::Comment, range: range(indices.clone()) });
        indices.end
    }

    fn push(&mut self, token: T, Range { start, end }: Range<usize>) -> usize {
        let text = &self.text[start..end];
        let kind = match &token {
            // Two brackets may close at once, as in `ARRAY<STRUCT<a INT64>>`.
            T::ShiftRight => {
                self.push(T::Gt, start..start + 1);
                return self.push(T::Gt, start + 1..end);
            }
            T::Word(word) if word.quote_style.is_some() => TokenKind::Name,
            T::Word(_) if !text.is_ascii() => {
                self.error(start..end, format!("`{text}` needs backticks, as it has letters outside ASCII"));
                TokenKind::Name
            }
            T::Word(_) if text.starts_with(|first: char| !Words.is_identifier_start(first)) => TokenKind::Number,
            T::Word(_) => keyword_of(text).map_or(TokenKind::Name, |(_, kind)| kind),
            T::Placeholder(_) => TokenKind::Name,
            T::Number(..) | T::HexStringLiteral(_) => TokenKind::Number,
            T::SingleQuotedString(_) | T::SingleQuotedByteStringLiteral(_) => TokenKind::String,
            _ => TokenKind::Punctuation,
        };
        let is_opaque = self.has_holes && kind != TokenKind::String && has_hole(text);
        let keyword = if let T::Word(word) = &token { word.keyword } else { Keyword::NoKeyword };
        let Lexed { tokens, lexemes, .. } = &mut self.lexed;
        lexemes.push(Lexeme { range: range(start..end), kind, is_opaque, keyword, token: tokens.len() as u32 });
        tokens.push(token);
        end
    }

    /// Any word may name a field. But in `bkpf. FROM t` the field is yet to be typed, and `FROM` is a keyword.
    fn name_words_after_dots(&mut self) {
        let Lexed { tokens, lexemes, .. } = &mut self.lexed;
        for index in 1..lexemes.len() {
            let ([.., dot], [word, after @ ..]) = lexemes.split_at_mut(index) else { continue };
            let (T::Period, T::Word(_)) = (dot.token(tokens), word.token(tokens)) else { continue };
            let ends_operand = after.first().is_some_and(|next| {
                matches!(next.keyword, Keyword::AS | Keyword::FROM)
                    || matches!(next.token(tokens), T::Comma | T::Eq | T::RParen)
            });
            let is_spaced = dot.range.end() < word.range.start();
            if !is_spaced || word.kind != TokenKind::Keyword || (ends_operand && word.keyword != Keyword::END) {
                (word.keyword, word.kind) = (Keyword::NoKeyword, TokenKind::Name);
            }
        }
    }

    fn unclosed(&mut self, indices: Range<usize>, what: &str) {
        self.error(indices.clone(), format!("this {what} is never closed"));
        if self.lexed.first_unclosed.is_none() {
            let line_start = self.text[..indices.start].rfind(['\n', '\r']).unwrap_or(0);
            self.lexed.first_unclosed = self.lexed.errors.last().map(|error| (error.clone(), offset(line_start)));
        }
    }

    fn error(&mut self, indices: Range<usize>, message: String) {
        self.lexed.errors.push(SyntaxError { range: range(indices), message, kind: SyntaxErrorKind::Invalid });
    }
}

/// What sqlparser calls a word, and whether BigQuery reserves it. Nothing for one that neither knows.
fn keyword_of(word: &str) -> Option<(Keyword, TokenKind)> {
    static KEYWORDS: LazyLock<FxHashMap<u128, (Keyword, TokenKind)>> = LazyLock::new(|| {
        let known = ALL_KEYWORDS.iter().zip(ALL_KEYWORDS_INDEX);
        let mut all: FxHashMap<_, _> =
            known.filter_map(|(word, it)| Some((packed(word)?, (*it, TokenKind::Name)))).collect();
        for word in keywords::RESERVED.iter().filter_map(|word| packed(word)) {
            all.entry(word).or_insert((Keyword::NoKeyword, TokenKind::Name)).1 = TokenKind::Keyword;
        }
        all
    });
    KEYWORDS.get(&packed(word)?).copied()
}

/// A word of ASCII in any case as one number, which is quicker to look up. Upper case needs only six bits a letter.
fn packed(word: &str) -> Option<u128> {
    let add = |number: u128, letter: u8| number << 6 | u128::from(letter.to_ascii_uppercase().wrapping_sub(b' '));
    (word.len() <= LONGEST_KEYWORD).then(|| word.bytes().fold(0, add))
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == BYTE_ORDER_MARK
}

/// The length of the text before the next blank, comment, parameter or quote.
fn plain_length(text: &str) -> usize {
    let ends_here = |(at, next): &(usize, char)| match next {
        'a'..='z' | '_' => false,
        '\'' | '"' | '`' | '#' | '@' => true,
        '-' => text[*at..].starts_with("--"),
        '/' => text[*at..].starts_with("/*"),
        _ => is_blank(*next),
    };
    text.char_indices().find(ends_here).map_or(text.len(), |(at, _)| at)
}
