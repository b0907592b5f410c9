//! From edits to a text, and from two texts to their edits or their patch.

use std::time::Duration;

use cortex_model::text::{TextEdit, TextRange, TextSize, offset, range};
use similar::{DiffTag, TextDiff};

pub(super) fn apply(text: &str, edits: &[TextEdit]) -> Option<String> {
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for edit in edits {
        result.push_str(text.get(done..edit.range.start().into())?);
        result.push_str(&edit.text);
        done = edit.range.end().into();
    }
    result.push_str(text.get(done..)?);
    Some(result)
}

/// What `patch` needs to make one text of the other, under these two names.
pub fn unified_diff([old_name, new_name]: [&str; 2], old: &str, new: &str) -> String {
    compare_lines(old, new).unified_diff().header(old_name, new_name).to_string()
}

/// Past the timeout the differences are coarser, but still right.
fn compare_lines<'old, 'new>(old: &'old str, new: &'new str) -> TextDiff<'old, 'new, str> {
    TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(old, new)
}

pub(super) fn difference(old: &str, new: &str) -> Vec<TextEdit> {
    let diff = compare_lines(old, new);
    let (old_starts, new_starts) = (starts(diff.iter_old_slices()), starts(diff.iter_new_slices()));
    let changed = diff.ops().iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changed
        .map(|operation| {
            let (old_lines, new_lines) = (operation.old_range(), operation.new_range());
            let replaced = range(old_starts[old_lines.start]..old_starts[old_lines.end]);
            narrowed(old, replaced, &new[new_starts[new_lines.start]..new_starts[new_lines.end]])
        })
        .collect()
}

fn starts<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let ends = lines.scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// Leaves out what the old and the new text share at both ends, without splitting a line break.
fn narrowed(text: &str, replaced: TextRange, new: &str) -> TextEdit {
    fn shared(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
        old.zip(new)
            .take_while(|(old, new)| old == new && !matches!(old, '\r' | '\n'))
            .map(|(old, _)| old.len_utf8())
            .sum()
    }
    let old = &text[replaced];
    let prefix = shared(old.chars(), new.chars());
    let (old, new) = (&old[prefix..], &new[prefix..]);
    let line_break = ["\r\n", "\n"].into_iter().find(|end| old.ends_with(end) || new.ends_with(end)).unwrap_or("");
    let (old, new) = old.strip_suffix(line_break).zip(new.strip_suffix(line_break)).unwrap_or((old, new));
    let suffix = shared(old.chars().rev(), new.chars().rev());
    let kept = TextRange::at(replaced.start() + offset(prefix), TextSize::of(old) - offset(suffix));
    TextEdit::replace(kept, &new[..new.len() - suffix])
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_difference_turns_the_old_text_into_the_new() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || (0..random.usize(0..12)).map(|_| ["a", "ä", ",", "\n", "\r\n"][random.usize(..5)]).join("");
        for _ in 0..2000 {
            let (old, new) = (text(), text());
            assert_eq!(apply(&old, &difference(&old, &new)), Some(new));
        }
    }

    #[test]
    fn a_difference_touches_only_what_changed() {
        assert_eq!(difference("a\r\nb x\r\n", "a\r\nb, x\r\n"), [TextEdit::insert(4.into(), ",")]);
    }

    #[test]
    fn overlapping_edits_are_refused() {
        assert_eq!(apply("abc", &[TextEdit::delete(range(0..2)), TextEdit::delete(range(1..3))]), None);
    }
}
