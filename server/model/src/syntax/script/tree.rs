//! Incremental parsing with tree-sitter.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use tree_sitter::{InputEdit, Language, ParseOptions, ParseState, Parser, Point, Tree};

use super::Node;

/// Error recovery can take seconds on text that is not JavaScript at all. A step is about a hundred tokens.
const RECOVERY_STEPS: usize = 3000;

/// What the next version of a file can reuse.
#[derive(Clone, Debug, Default)]
pub struct Trees {
    pub(super) javascript: Option<Parsed>,
    pub(super) sqlx: Option<Parsed>,
}

#[derive(Clone, Debug)]
pub(super) struct Parsed {
    text: Arc<str>,
    tree: Tree,
    file_length: usize,
}

impl Parsed {
    pub fn root(&self) -> Node<'_> {
        Node::new(self.tree.root_node(), &self.text, self.file_length)
    }

    /// The tree, with the stretch in which `text` differs marked as edited.
    fn edited_to(&self, text: &str) -> Tree {
        let (old, new) = (self.text.as_bytes(), text.as_bytes());
        let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let kept = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
        let (old_end, new_end) = (old.len() - kept, new.len() - kept);
        let mut tree = self.tree.clone();
        tree.edit(&InputEdit {
            start_byte: start,
            old_end_byte: old_end,
            new_end_byte: new_end,
            start_position: point_after(&old[..start]),
            old_end_position: point_after(&old[..old_end]),
            new_end_position: point_after(&new[..new_end]),
        });
        tree
    }
}

/// `text` is the `source` of a file, or a repair of it.
pub(super) fn parse_javascript(text: &str, source: &Arc<str>, previous: &Trees) -> Option<Parsed> {
    let text = if *text == **source { source.clone() } else { text.into() };
    parse(&tree_sitter_javascript::LANGUAGE.into(), text, previous.javascript.as_ref())
        .map(|parsed| Parsed { file_length: source.len(), ..parsed })
}

pub(super) fn parse_sqlx(text: Arc<str>, previous: &Trees) -> Option<Parsed> {
    parse(&tree_sitter_sqlx::LANGUAGE.into(), text, previous.sqlx.as_ref())
}

fn parse(language: &Language, text: Arc<str>, previous: Option<&Parsed>) -> Option<Parsed> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));

    let old = previous.map(|previous| previous.edited_to(&text));
    let mut steps = 0;
    let mut progress = |state: &ParseState| {
        steps += usize::from(state.has_error());
        if steps > RECOVERY_STEPS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(language).ok()?;
        // The JavaScript grammar stumbles over a NUL in a string or comment, where it is valid.
        let readable = text.replace('\0', "\u{1}");
        let mut read = |at: usize, _| readable.as_bytes().get(at..).unwrap_or_default();
        parser.parse_with_options(&mut read, old.as_ref(), Some(ParseOptions::new().progress_callback(&mut progress)))
    })?;
    Some(Parsed { file_length: text.len(), text, tree })
}

fn point_after(text: &[u8]) -> Point {
    let line_start = memchr::memrchr(b'\n', text).map_or(0, |at| at + 1);
    Point::new(memchr::memchr_iter(b'\n', text).count(), text.len() - line_start)
}
