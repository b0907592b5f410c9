//! One workspace at one moment, with what it takes to speak of it in the client's terms.

use std::collections::BTreeMap;
use std::sync::Arc;

use cortex_analysis::rules::Checker;
use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::text::{self, BYTE_ORDER_MARK, TextRange, TextSize};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;
use tower_lsp::lsp_types::{Location, Position, Range, TextEdit, Url};

use super::document::Document;
use super::encoding::Encoding;
use super::support::Support;
use super::uri;

#[derive(Clone)]
pub struct View {
    pub snapshot: Snapshot,
    pub checker: Checker,
    pub documents: Arc<BTreeMap<FilePath, Document>>,
    pub support: Support,
    /// The file that a request is about.
    pub subject: Option<FilePath>,
}

impl View {
    pub fn uri(&self, path: &FilePath) -> Url {
        self.documents.get(path).map_or_else(|| uri::from_path(path), |document| document.uri.clone())
    }

    pub fn version(&self, path: &FilePath) -> Option<i32> {
        self.documents.get(path).map(|document| document.version)
    }

    /// The name under which to edit a file: one that the editor has open, since it holds the text to be saved.
    pub fn name_to_edit<'a>(&'a self, path: &'a FilePath) -> &'a FilePath {
        let files = self.snapshot.files();
        let has_its_text = |name: &&FilePath| {
            self.documents.get(*name).zip(files.get(path)).is_some_and(|(open, file)| open.text == file.text())
        };
        match files.links().names(path) {
            [_] => path,
            names => {
                names.iter().filter(has_its_text).find_or_first(|it| Some(*it) == self.subject.as_ref()).unwrap_or(path)
            }
        }
    }

    pub fn source(&self, path: &FilePath) -> Option<ViewedFile<'_>> {
        let file = self.snapshot.files().get(path)?;
        // Editors drop a byte order mark when they load a file. One that sends it to us counts it too.
        let counts_mark =
            file.text().starts_with(BYTE_ORDER_MARK) && self.documents.contains_key(self.name_to_edit(path));
        let mark_width = if counts_mark { self.support.encoding.width(BYTE_ORDER_MARK) } else { 0 };
        Some(ViewedFile { view: self, file, encoding: self.support.encoding, mark_width })
    }

    pub fn location(&self, location: &text::Location) -> Option<Location> {
        Some(Location::new(self.uri(&location.path), self.source(&location.path)?.range(location.range)))
    }
}

/// One file of a view. It converts between the analysis's bytes and the client's lines and columns.
pub struct ViewedFile<'a> {
    pub view: &'a View,
    pub file: &'a File,
    encoding: Encoding,
    mark_width: u32,
}

impl ViewedFile<'_> {
    pub fn snapshot(&self) -> &Snapshot {
        &self.view.snapshot
    }

    pub fn path(&self) -> &FilePath {
        &self.file.path
    }

    pub fn offset(&self, position: Position) -> TextSize {
        let line = self.file.lines().range(self.file.text(), position.line as usize);
        let column = position.character.saturating_sub(self.margin(position.line));
        line.start() + text::offset(self.encoding.byte_in_line(self.file.text()[line].chars(), column))
    }

    pub fn text_range(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let (line, before) = self.file.lines().before(self.file.text(), offset);
        Position::new(line as u32, self.margin(line as u32) + self.encoding.length(before))
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    /// Where the finding of an unreadable file belongs, if its fault lies at one place.
    pub fn fault(&self) -> Option<Range> {
        let start = self.file.before_fault()?;
        Some(ViewedFile { file: &start, ..*self }.range(TextRange::empty(TextSize::of(start.text()))))
    }

    pub fn edit(&self, edit: text::TextEdit) -> TextEdit {
        TextEdit::new(self.range(edit.range), edit.text)
    }

    fn margin(&self, line: u32) -> u32 {
        if line == 0 { self.mark_width } else { 0 }
    }
}
