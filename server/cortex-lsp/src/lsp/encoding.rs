//! The unit in which a client counts the characters of a line.

use tower_lsp::lsp_types::PositionEncodingKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// UTF-16 wherever it is offered, as the other servers of the same buffer use it and Neovim warns of a mix.
    pub fn choose(offered: &[PositionEncodingKind]) -> Self {
        let mut preferred = [Self::Utf16, Self::Utf8, Self::Utf32].into_iter();
        preferred.find(|encoding| offered.contains(&encoding.kind())).unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    pub fn length(self, text: &str) -> u32 {
        if text.is_ascii() { text.len() as u32 } else { text.chars().map(|character| self.width(character)).sum() }
    }

    /// The byte at which `column` starts. One inside a character, or past the end of the line, moves back.
    pub fn byte_in_line(self, line: impl Iterator<Item = char>, column: u32) -> usize {
        let mut units = 0;
        let before = line.take_while(|&character| {
            units += self.width(character);
            units <= column && !matches!(character, '\r' | '\n')
        });
        before.map(char::len_utf8).sum()
    }

    pub fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}
