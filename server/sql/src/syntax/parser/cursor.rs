//! Looking at tokens, and taking them.

use std::mem::discriminant;

use sqlparser::dialect::BigQueryDialect;

use super::*;

/// The most tokens that a usual type has.
const MAX_PHRASE: usize = 8;

impl<'a> Parser<'a> {
    pub(super) fn position(&self) -> usize {
        self.position
    }

    /// The token `ahead` places after the next one.
    pub(super) fn token(&self, ahead: usize) -> &T {
        self.lexeme(ahead).token(&self.tokens)
    }

    pub(super) fn keyword(&self, ahead: usize) -> K {
        self.lexeme(ahead).keyword
    }

    /// A word without its backticks, or nothing for any other token.
    pub(super) fn word(&self, ahead: usize) -> &str {
        self.lexeme(ahead).word(&self.tokens, self.text)
    }

    pub(super) fn is_word_among(&self, ahead: usize, words: &[&str]) -> bool {
        words.iter().any(|word| word.eq_ignore_ascii_case(self.word(ahead)))
    }

    pub(super) fn lexeme(&self, ahead: usize) -> Lexeme {
        *self.lexemes.get(self.position + ahead).unwrap_or(&self.end)
    }

    pub(super) fn is_name(&self, ahead: usize) -> bool {
        self.lexeme(ahead).kind == TokenKind::Name && matches!(self.token(ahead), T::Word(_))
    }

    /// For tokens that carry no text.
    pub(super) fn is_ahead(&self, ahead: usize, token: &T) -> bool {
        discriminant(self.token(ahead)) == discriminant(token)
    }

    pub(super) fn at(&self, token: &T) -> bool {
        self.is_ahead(0, token)
    }

    pub(super) fn at_keyword(&self, keyword: K) -> bool {
        self.keyword(0) == keyword
    }

    pub(super) fn at_hole(&self) -> bool {
        self.lexeme(0).is_opaque
    }

    /// Where the next token starts.
    pub(super) fn start(&self) -> TextSize {
        self.lexeme(0).range.start()
    }

    pub(super) fn last_range(&self) -> TextRange {
        self.position().checked_sub(1).map(|last| self.lexemes[last].range).unwrap_or_default()
    }

    /// From `start` to the end of the last token read. If none has been since, the empty range after that token.
    pub(super) fn range_from(&self, start: TextSize) -> TextRange {
        let end = self.last_range().end();
        TextRange::new(start.min(end), end)
    }

    /// What stands between a token and the one before it.
    pub(super) fn gap_before(&self, ahead: usize) -> &'a str {
        let previous = ahead.checked_sub(1).map_or(self.last_range(), |before| self.lexeme(before).range);
        &self.text[TextRange::new(previous.end(), self.lexeme(ahead).range.start())]
    }

    pub(super) fn at_new_line(&self) -> bool {
        self.gap_before(0).contains(['\n', '\r'])
    }

    pub(super) fn advance(&mut self) -> TextRange {
        let lexeme = self.lexeme(0);
        if self.position() < self.lexemes.len() {
            self.recovery.is_muted |= lexeme.is_opaque;
            self.position += 1;
        }
        lexeme.range
    }

    /// Takes a word that acts as a keyword here, although it may not be reserved.
    pub(super) fn advance_keyword(&mut self) -> TextRange {
        let position = self.position();
        if let Some(lexeme) = self.lexemes.get_mut(position) {
            lexeme.kind = TokenKind::Keyword;
        }
        self.advance()
    }

    pub(super) fn eat(&mut self, token: &T) -> bool {
        let found = self.at(token);
        self.position += usize::from(found);
        found
    }

    pub(super) fn eat_keyword(&mut self, keyword: K) -> bool {
        self.eat_keywords(&[keyword])
    }

    /// Takes all these keywords in this order, or none.
    pub(super) fn eat_keywords(&mut self, keywords: &[K]) -> bool {
        let found = keywords.iter().enumerate().all(|(ahead, keyword)| self.keyword(ahead) == *keyword);
        if found {
            self.take_marking_keywords(keywords.len());
        }
        found
    }

    pub(super) fn eat_any_keyword(&mut self, keywords: &[K]) -> Option<K> {
        keywords.iter().copied().find(|keyword| self.eat_keyword(*keyword))
    }

    pub(super) fn expect_keyword(&mut self, keyword: K) -> bool {
        let found = self.eat_keyword(keyword);
        if !found {
            self.expected(&format!("`{keyword:?}`"));
        }
        found
    }

    /// Whether a phrase such as `IF NOT EXISTS` starts here. Its words need not be among sqlparser's keywords.
    pub(super) fn at_phrase(&self, phrase: &str) -> bool {
        phrase
            .split(' ')
            .enumerate()
            .all(|(ahead, word)| self.text[self.lexeme(ahead).range].eq_ignore_ascii_case(word))
    }

    pub(super) fn eat_phrase(&mut self, phrase: &str) -> bool {
        let found = self.at_phrase(phrase);
        for _ in phrase.split(' ').filter(|_| found) {
            self.advance_keyword();
        }
        found
    }

    /// Takes the first of these phrases that stands here, and gives what it means.
    pub(super) fn eat_choice<Meaning: Copy>(&mut self, choices: &[(&str, Meaning)]) -> Option<Meaning> {
        choices.iter().find(|(phrase, _)| self.eat_phrase(phrase)).map(|(_, meaning)| *meaning)
    }

    pub(super) fn expect_phrase(&mut self, phrase: &str) -> bool {
        let found = self.eat_phrase(phrase);
        if !found {
            self.expected(&format!("`{phrase}`"));
        }
        found
    }

    pub(super) fn expect(&mut self, token: &T) {
        if !self.eat(token) {
            self.expected(&format!("`{token}`"));
        }
    }

    pub(super) fn comma_separated(&mut self, mut element: impl FnMut(&mut Self)) {
        element(self);
        while self.eat(&T::Comma) {
            element(self);
        }
    }

    pub(super) fn list<Node>(&mut self, mut element: impl FnMut(&mut Self) -> Node) -> Vec<Node> {
        let mut nodes = Vec::new();
        self.comma_separated(|parser| nodes.push(element(parser)));
        nodes
    }

    /// A list in brackets, which may be empty.
    pub(super) fn bracketed_list<Node>(&mut self, element: impl FnMut(&mut Self) -> Node) -> Vec<Node> {
        self.parenthesized(|parser| if parser.at(&T::RParen) { Vec::new() } else { parser.list(element) })
    }

    /// Lets sqlparser judge a type with parameters, such as `NUMERIC(10, 2)`.
    pub(super) fn parameterized_type(&mut self) {
        let token = |ahead| match self.token(ahead) {
            T::Word(word) => T::make_word(self.word(ahead), word.quote_style),
            other => other.clone(),
        };
        let tokens = (0..MAX_PHRASE.min(self.lexemes.len() - self.position)).map(token).collect_vec();
        let count = tokens.len();
        let mut judge = sqlparser::parser::Parser::new(&BigQueryDialect).with_tokens(tokens);
        if judge.parse_data_type().is_ok() && judge.index() <= count {
            return self.take_marking_keywords(judge.index());
        }
        self.recovery.is_muted |= (0..MAX_PHRASE).any(|ahead| self.lexeme(ahead).is_opaque);
        self.error(self.lexeme(0).range, "this is not a valid type");
    }

    fn take_marking_keywords(&mut self, count: usize) {
        let taken = &mut self.lexemes[self.position..][..count];
        taken.iter_mut().filter(|it| it.keyword != K::NoKeyword).for_each(|it| it.kind = TokenKind::Keyword);
        self.position += count;
    }
}
