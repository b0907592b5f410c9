//! One error for one mistake, and going on after it.
//!
//! An error mutes the parser, as does a hole, which may stand for anything. It speaks again once it has read a whole
//! item or clause without trouble, unless the brackets do not balance, as then any later error may be a consequence.

use super::*;
use crate::keywords;

/// Every open level of nesting may have a few complaints about one token. Only an endless loop has more.
const MAX_REPORTS_AT_ONE_PLACE: usize = 100 * MAX_NESTING;

#[derive(Default)]
pub(super) struct Recovery {
    pub(super) is_muted: bool,
    /// A hole has stood for keywords, so we may be reading one clause as another.
    pub(super) is_adrift: bool,
    /// Counts the errors, reported or not, after which the tree may not show what the author meant.
    pub(super) damage: usize,
    pub(super) too_deep: Option<TextRange>,
    nesting: usize,
    open_brackets: usize,
    /// The position of the latest report, and how many there have been there.
    reports_at: (usize, usize),
}

pub(super) struct Brackets {
    /// For each opening bracket, the position of its closing one.
    closers: Vec<Option<u32>>,
    /// How many more are opened than closed, less those that the parser has supplied.
    unclosed: usize,
    /// How many close nothing, less those that the parser has dropped.
    unopened: usize,
    are_balanced: bool,
}

impl Brackets {
    pub(super) fn new(lexed: &lexer::Lexed) -> Self {
        let (mut closers, mut open, mut unopened) = (vec![None; lexed.lexemes.len()], Vec::new(), 0);
        for (position, lexeme) in lexed.lexemes.iter().enumerate() {
            match lexeme.token(&lexed.tokens) {
                T::LParen | T::LBracket | T::LBrace => open.push(position),
                T::RParen | T::RBracket | T::RBrace => match open.pop() {
                    Some(opener) => closers[opener] = Some(position as u32),
                    None => unopened += 1,
                },
                _ => {}
            }
        }
        Self { closers, unclosed: open.len(), unopened, are_balanced: unopened == 0 && open.is_empty() }
    }
}

impl Parser<'_> {
    /// Reports a mistake that leaves no doubt about the text around it.
    pub(super) fn report(&mut self, kind: SyntaxErrorKind, range: TextRange, message: String) {
        self.assert_progress();
        let follows_hole = self.position().checked_sub(1).is_some_and(|last| self.lexemes[last].is_opaque);
        // The hole may finish a phrase of several keywords that starts here.
        let mut phrase = (0..3).take_while(|ahead| !self.word(*ahead).is_empty());
        let precedes_hole = phrase.any(|ahead| self.lexeme(ahead).is_opaque);
        self.recovery.is_adrift |= follows_hole || precedes_hole;
        if !self.recovery.is_muted && !self.recovery.is_adrift {
            self.tree.errors.push(SyntaxError { range, message, kind });
        } else {
            self.tree.muted_error.get_or_insert(SyntaxError { range, message, kind });
        }
        self.recovery.is_muted = true;
    }

    /// A panic costs one file its check, where a loop that reads nothing would hang the server.
    fn assert_progress(&mut self) {
        let (position, earlier) = self.recovery.reports_at;
        let count = if position == self.position() { earlier + 1 } else { 1 };
        assert!(count <= MAX_REPORTS_AT_ONE_PLACE, "the SQL parser is stuck");
        self.recovery.reports_at = (self.position(), count);
    }

    pub(super) fn error(&mut self, range: TextRange, message: impl Into<String>) {
        self.recovery.damage += 1;
        self.report(SyntaxErrorKind::Invalid, range, message.into());
    }

    pub(super) fn expected(&mut self, what: &str) {
        if self.at(&T::EOF) {
            let last = self.last_range();
            return self.error(last, format!("expected {what} after {}", self.excerpt(last)));
        }
        let found = self.lexeme(0).range;
        let advice = self.advice().map(|advice| format!("; {advice}")).unwrap_or_default();
        self.error(found, format!("expected {what}, found {}{advice}", self.excerpt(found)));
    }

    /// What to write in place of another dialect's syntax.
    pub(super) fn advice(&self) -> Option<&'static str> {
        Some(match self.token(0) {
            T::DoubleEq => "BigQuery compares with `=`",
            T::DoubleColon => "BigQuery converts with `CAST(value AS type)`",
            T::Mod => "the remainder is `MOD(a, b)`",
            T::Div if self.is_ahead(1, &T::Div) => "a comment in SQL starts with `--`",
            _ if self.at_keyword(K::ILIKE) => "use `LOWER(text) LIKE pattern`",
            _ => return None,
        })
    }

    pub(super) fn excerpt(&self, range: TextRange) -> String {
        let text = self.text[range].trim_matches('`');
        let start: String = text.chars().take(40).take_while(|next| !next.is_control()).collect();
        format!("`{start}{}`", if start.len() < text.len() { "…" } else { "" })
    }

    /// Whether a reserved word stands where only a name makes sense, as in `AS order,`.
    pub(super) fn at_misused_keyword(&self) -> bool {
        let ends_name = matches!(self.token(1), T::Comma | T::Period | T::RParen | T::EOF)
            || matches!(self.keyword(1), K::FROM | K::AS | K::ON);
        ends_name && !self.at_keyword(K::END) && !self.is_name(0) && keywords::is_reserved(self.word(0))
    }

    /// Lets the parser speak again if nothing has gone wrong since `damage` was counted.
    pub(super) fn resume_if_undamaged(&mut self, damage: usize) {
        self.recovery.is_muted &= damage != self.recovery.damage || !self.brackets.are_balanced;
    }

    /// Guards a recursive step. Past the limit, it ends the parse by skipping all that is left.
    pub(super) fn nested<Node>(&mut self, parse: impl FnOnce(&mut Self) -> Node) -> Node {
        self.recovery.nesting += 1;
        self.check_depth(0);
        let node = parse(self);
        self.recovery.nesting -= 1;
        node
    }

    pub(super) fn check_depth(&mut self, further_levels: usize) {
        if self.recovery.nesting + further_levels > MAX_NESTING && self.recovery.too_deep.is_none() {
            self.recovery.too_deep = Some(self.lexeme(0).range);
            self.skip_to(self.lexemes.len());
        }
    }

    pub(super) fn parenthesized<Node>(&mut self, parse: impl FnOnce(&mut Self) -> Node) -> Node {
        self.bracketed(T::LParen, T::RParen, parse)
    }

    pub(super) fn bracketed<Node>(&mut self, opener: T, closer: T, parse: impl FnOnce(&mut Self) -> Node) -> Node {
        let opened_at = self.position();
        if !self.eat(&opener) {
            self.expected(&format!("`{opener}`"));
            let node = parse(self);
            if !self.brackets.are_balanced {
                self.eat(&closer);
            }
            return node;
        }
        self.recovery.open_brackets += 1;
        let node = parse(self);
        self.recovery.open_brackets -= 1;
        if self.eat(&closer) {
            return node;
        }

        if self.at(&T::EOF) {
            self.error(self.lexemes[opened_at].range, format!("this `{opener}` is never closed"));
        } else {
            self.expected(&format!("`{closer}`"));
        }
        match self.brackets.closers[opened_at] {
            Some(closed_at) if self.brackets.unclosed == 0 => self.skip_to(closed_at as usize + 1),
            _ => self.brackets.unclosed = self.brackets.unclosed.saturating_sub(1),
        }
        node
    }

    /// Drops a `)` in a place where one is unlikely, if the text has one too many.
    pub(super) fn skip_surplus_bracket(&mut self) -> bool {
        let is_surplus = self.at_possible_surplus();
        if is_surplus {
            self.brackets.unopened -= 1;
            self.error(self.lexeme(0).range, "this `)` closes nothing");
            self.advance();
        }
        is_surplus
    }

    pub(super) fn at_possible_surplus(&self) -> bool {
        self.at(&T::RParen) && self.brackets.unopened > 0
    }

    /// How far ahead the bracket closes that opens `ahead` places from here.
    pub(super) fn closer_of(&self, ahead: usize) -> Option<usize> {
        Some((*self.brackets.closers.get(self.position() + ahead)?)? as usize - self.position())
    }

    /// Whether nothing more can belong to the current statement or bracket.
    pub(super) fn at_end(&self) -> bool {
        match self.token(0) {
            T::EOF | T::SemiColon => true,
            T::RParen | T::RBracket => self.recovery.open_brackets > 0,
            _ => false,
        }
    }

    /// Skips tokens and whole brackets, up to the end of the enclosing bracket at most.
    pub(super) fn skip_until(&mut self, stop: impl Fn(&Self) -> bool) {
        while !self.at_end() && !stop(self) {
            self.skip_one();
        }
    }

    /// Skips a token, or a bracket with all that it holds.
    pub(super) fn skip_one(&mut self) {
        self.skip_to(self.position() + self.closer_of(0).unwrap_or(0) + 1);
    }

    /// Skips `@{…}`.
    pub(super) fn skip_hint(&mut self) {
        if self.at(&T::AtSign) && self.is_ahead(1, &T::LBrace) {
            self.advance();
            self.skip_one();
        }
    }

    fn skip_to(&mut self, position: usize) {
        while self.position() < position.min(self.lexemes.len()) {
            self.advance();
        }
    }
}
