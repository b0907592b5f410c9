//! The small edits between a text and its formatted form, any of which can be made without the others.

use cortex_model::text::{TextEdit, TextSize, range};

use super::templates::is_blank;

/// Both texts have the same visible characters, up to their case and to commas and operators that pass a comment.
pub(super) fn edits(old: &str, new: &str, start: TextSize) -> Vec<TextEdit> {
    let visible = |text| str::char_indices(text).filter(|(_, character)| !is_blank(*character));
    let mut edits: Vec<TextEdit> = Vec::new();
    let mut done = (0, 0);
    let mut settle = |until: (usize, usize)| {
        let from = std::mem::replace(&mut done, until);
        // Nearly every stretch is one byte long, or none.
        if old.as_bytes()[from.0..until.0].iter().eq(&new.as_bytes()[from.1..until.1]) {
            return;
        }
        let (replaced, text) = (range(from.0..until.0), &new[from.1..until.1]);
        match edits.last_mut() {
            Some(last) if last.range.end() == replaced.start() + start => {
                last.range = last.range.cover(replaced + start);
                last.text.push_str(text);
            }
            _ => edits.push(TextEdit::replace(replaced + start, text)),
        }
    };
    // Zero wherever both texts have come past the same characters.
    let mut balance = 0;
    for ((old_at, old_character), (new_at, new_character)) in visible(old).zip(visible(new)) {
        if balance == 0 {
            settle((old_at, new_at));
        }
        let weight = |character: char| i64::from(u32::from(character.to_ascii_uppercase())).pow(2);
        balance += weight(old_character) - weight(new_character);
        if balance == 0 {
            settle((old_at + old_character.len_utf8(), new_at + new_character.len_utf8()));
        }
    }
    settle((old.len(), new.len()));
    edits
}
