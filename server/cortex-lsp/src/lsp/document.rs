//! The text of a file that is open in the editor.

use ropey::Rope;
use tower_lsp::lsp_types::{Position, TextDocumentContentChangeEvent, Url};

use super::encoding::Encoding;

/// Cloning takes constant time.
#[derive(Clone)]
pub struct Document {
    /// As the client spells it.
    pub uri: Url,
    pub version: i32,
    pub text: Rope,
}

impl Document {
    pub fn apply(&mut self, change: &TextDocumentContentChangeEvent, encoding: Encoding) {
        let Some(range) = change.range else {
            self.text = Rope::from_str(&change.text);
            return;
        };
        let (start, end) = (self.character_at(range.start, encoding), self.character_at(range.end, encoding));
        self.text.remove(start.min(end)..start.max(end));
        self.text.insert(start.min(end), &change.text);
    }

    fn character_at(&self, position: Position, encoding: Encoding) -> usize {
        let number = position.line as usize;
        let Some(line) = self.text.get_line(number) else { return self.text.len_chars() };
        self.text.line_to_char(number) + line.byte_to_char(encoding.byte_in_line(line.chars(), position.character))
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp::lsp_types::Range;

    use super::*;

    fn edited(text: &str, start: (u32, u32), end: (u32, u32), new: &str) -> String {
        let mut document = Document { uri: "file:///a.js".parse().unwrap(), version: 1, text: text.into() };
        let range = Some(Range::new(Position::new(start.0, start.1), Position::new(end.0, end.1)));
        let change = TextDocumentContentChangeEvent { range, range_length: None, text: new.into() };
        document.apply(&change, Encoding::Utf16);
        document.text.to_string()
    }

    #[test]
    fn only_the_protocols_line_breaks_count() {
        assert_eq!(edited("SELECT\r\n  a,\r  b,\n  nope", (1, 4), (2, 0), "\n"), "SELECT\r\n  a,\n  b,\n  nope");
        assert_eq!(edited("a\u{c}b\u{2028}c\nd", (1, 0), (1, 1), "x"), "a\u{c}b\u{2028}c\nx");
    }

    #[test]
    fn a_position_that_does_not_exist_is_clamped() {
        assert_eq!(edited("a😀b", (0, 2), (0, 2), "x"), "ax😀b");
        assert_eq!(edited("a\r\nb", (0, 9), (0, 9), "x"), "ax\r\nb");
        assert_eq!(edited("a\nb", (1, 0), (u32::MAX, u32::MAX), "x"), "a\nx");
        assert_eq!(edited("abc", (0, 2), (0, 1), "x"), "axc");
    }
}
