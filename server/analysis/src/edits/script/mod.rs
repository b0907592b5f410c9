//! Edits to the JavaScript of a definition, in its own quotes, semicolons and indentation.

mod keys;
mod refs;
mod requires;

use cortex_model::files::File;
use cortex_model::render::Quoting;
use cortex_model::syntax::script::{BlockKind, Node};
use cortex_model::text::{TextEdit, TextRange, TextSize};

pub use self::keys::{is_key_list, key_list_range, set_unique_keys};
pub use self::refs::{context, declare_table, reference, sap_reference};
pub use self::requires::{add_require, helper, require_path};
use super::layout;

/// Puts brackets around the text of the string or template that stands at exactly this place.
pub fn bracket_literal(file: &File, place: TextRange) -> Option<[TextEdit; 2]> {
    let inside = file.script().literals_in(place).first().filter(|literal| literal.range == place)?.content_range();
    Some([TextEdit::insert(inside.start(), "("), TextEdit::insert(inside.end(), ")")])
}

/// An expression that works in a file once the edits are made.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub text: String,
    pub edits: Vec<TextEdit>,
}

impl Code {
    fn ready(text: impl Into<String>) -> Self {
        Self { text: text.into(), edits: Vec::new() }
    }
}

/// A string literal in the quotes of the file's first one.
pub fn string(file: &File, text: &str) -> String {
    let first = file.script().literals.iter().map(|literal| literal.quoting).find(|quoting| !quoting.interpolates());
    let quote = if let Some(Quoting::String(quote)) = first { quote } else { '"' };
    format!("{quote}{}{quote}", Quoting::String(quote).escape(text))
}

/// Replaces the inside of a string literal, or a name. A name that needs brackets or quotes cannot replace one.
pub fn replace_name(file: &File, range: TextRange, name: &str) -> Option<TextEdit> {
    let literals = &file.script().literals;
    match literals.iter().find(|literal| literal.content_range() == range) {
        Some(literal) => Some(TextEdit::replace(range, literal.quoting.escape(name))),
        None => is_identifier(name).then(|| TextEdit::replace(range, name)),
    }
}

pub fn is_identifier(name: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphabetic() || matches!(letter, '_' | '$');
    name.starts_with(is_letter) && name.chars().all(|letter| is_letter(letter) || letter.is_ascii_digit())
}

/// Removes a top-level statement or comment, with its line if nothing else stands there.
pub fn remove_statement(file: &File, statement: TextRange) -> TextEdit {
    TextEdit::delete(layout::with_own_lines(file, file.script().as_typed(statement)))
}

/// `statement` with a semicolon, unless the file does without.
pub fn terminated(file: &File, statement: &str) -> String {
    let script = file.script();
    let declarations = script.statements().filter(|statement| statement.is("lexical_declaration"));
    let mut endings = declarations.map(|it| file.text()[script.as_typed(it.range())].ends_with(';'));
    if endings.next() == Some(false) { statement.to_owned() } else { format!("{statement};") }
}

/// Adds a line before a top-level statement or comment.
pub fn insert_before(file: &File, next: TextSize, line: &str) -> TextEdit {
    let indentation = layout::indentation(file, next);
    TextEdit::insert(next, format!("{line}{}{indentation}", layout::line_break(file.text())))
}

/// Adds a line after a top-level statement or comment, and after any comment that follows it on its line.
pub fn insert_after(file: &File, previous: TextRange, line: &str) -> TextEdit {
    let (script, line_break) = (file.script(), layout::line_break(file.text()));
    let (start, end) = (previous.start(), script.as_typed(previous).end());
    let rest = TextRange::new(end, layout::line_at(file, end).end().max(end));
    let comment = script.comments.iter().rfind(|comment| rest.contains(comment.start()));
    let end = comment.filter(|comment| comment.end() >= rest.end()).map_or(end, |comment| comment.end());
    TextEdit::insert(end, format!("{line_break}{}{line}", layout::indentation(file, start)))
}

/// Adds a line that runs before all of the file's code. A SQLX file without a `js` block gets one.
pub fn insert_first(file: &File, line: &str) -> TextEdit {
    let script = file.script();
    let in_lines = |text: String| layout::with_line_breaks_of(file.text(), &text);
    if let Some(first) = script.statements().next() {
        return insert_before(file, first.range().start(), line);
    }
    let block = |kind| script.sqlx.as_ref()?.block(kind);
    match (block(BlockKind::Js), block(BlockKind::Config), &script.sqlx) {
        (Some(js), ..) => TextEdit::insert(js.body.end(), in_lines(format!("  {line}\n"))),
        (_, Some(config), _) => TextEdit::insert(config.range.end(), in_lines(format!("\n\njs {{\n  {line}\n}}"))),
        (.., Some(_)) => {
            TextEdit::insert(layout::line_at(file, 0.into()).start(), in_lines(format!("js {{\n  {line}\n}}\n")))
        }
        (.., None) => TextEdit::insert(TextSize::of(file.text()), in_lines(format!("{line}\n"))),
    }
}

/// Adds an item at the end of an argument list or an object, on a line of its own if the last one has that.
pub fn append_item(file: &File, list: Node, item: &str) -> TextEdit {
    let Some(last) = list.children().last().map(Node::range) else {
        return TextEdit::insert(list.inner_range().start(), item);
    };
    let own_line = [layout::line_break(file.text()), layout::indentation(file, last.start())].concat();
    TextEdit::insert(
        last.end(),
        format!(",{}{item}", if layout::starts_line(file, last.start()) { &own_line } else { " " }),
    )
}
