//! The small edits between a text and its formatted form, any of which can be made without the others.

use cortex_model::text::{BYTE_ORDER_MARK, TextEdit, TextSize, range};

/// Both texts have the same visible characters, up to their case and to commas and operators that pass a comment.
/// Nothing if one has more of them.
pub(super) fn edits(old: &str, new: &str, start: TextSize) -> Option<Vec<TextEdit>> {
    let mut edits: Vec<TextEdit> = Vec::new();
    let mut done = (0, 0);
    let mut settle = |until: (usize, usize)| {
        let from = std::mem::replace(&mut done, until);
        if old[from.0..until.0] == new[from.1..until.1] {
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
    let (mut old_end, mut new_end) = (0, 0);
    loop {
        if balance == 0 {
            settle((old_end, new_end));
            let shared = shared_length(&old[old_end..], &new[new_end..]);
            (old_end, new_end) = (old_end + shared, new_end + shared);
            settle((old_end, new_end));
        }
        let ((old_at, old_character), (new_at, new_character)) = match (visible(old, old_end), visible(new, new_end)) {
            (Some(old), Some(new)) => (old, new),
            (None, None) => break,
            _ => return None,
        };
        if balance == 0 {
            settle((old_at, new_at));
        }
        let weight = |character: char| i64::from(u32::from(character.to_ascii_uppercase())).pow(2);
        balance += weight(old_character) - weight(new_character);
        (old_end, new_end) = (old_at + old_character.len_utf8(), new_at + new_character.len_utf8());
    }
    settle((old.len(), new.len()));
    Some(edits)
}

/// The next visible character, with its offset.
fn visible(text: &str, from: usize) -> Option<(usize, char)> {
    text[from..].char_indices().find(|(_, next)| !is_blank(*next)).map(|(at, next)| (from + at, next))
}

/// How far both texts start alike, up to the end of a visible character.
fn shared_length(old: &str, new: &str) -> usize {
    let length = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    old[..old.floor_char_boundary(length)].trim_end_matches(is_blank).len()
}

pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == BYTE_ORDER_MARK
}
