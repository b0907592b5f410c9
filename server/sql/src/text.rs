//! Byte ranges and names: the vocabulary that every layer shares.

use smol_str::StrExt;
pub use text_size::{TextRange, TextSize};

/// A short string that is cheap to clone: a table, column, alias or key.
pub type Name = smol_str::SmolStr;

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// An index into a text. The limits on files and rendered SQL keep every index far below 4 GiB.
pub fn offset(index: usize) -> TextSize {
    TextSize::new(u32::try_from(index).unwrap_or(u32::MAX))
}

pub fn range(indices: std::ops::Range<usize>) -> TextRange {
    TextRange::new(offset(indices.start), offset(indices.end))
}

/// Whether no line break parts two ranges of a text.
pub fn share_line(text: &str, one: TextRange, other: TextRange) -> bool {
    memchr::memchr2(b'\n', b'\r', text[one.cover(other)].as_bytes()).is_none()
}

/// The spelling under which BigQuery compares names.
pub fn fold_case(name: &Name) -> Name {
    if has_upper_case(name) { name.to_ascii_lowercase_smolstr() } else { name.clone() }
}

/// Most names have none, so looking at all bytes at once is quicker than stopping early.
pub fn has_upper_case(name: &str) -> bool {
    name.bytes().fold(false, |found, byte| found | byte.is_ascii_uppercase())
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let name = name.to_lowercase();
    let tolerance = (name.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance && *distance < name.len())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearest_takes_a_close_name_only() {
        assert_eq!(nearest("bukrz", ["belnr", "bukrs"]), Some("bukrs"));
        assert_eq!(nearest("BKPF", ["bseg", "bkpf"]), Some("bkpf"));
        assert_eq!(nearest("mara", ["bseg", "bkpf"]), None);
        assert_eq!(nearest("a", ["b"]), None);
    }
}
