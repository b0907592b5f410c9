//! Positions and edits in UTF-16, worked out apart from the server's own code.

use itertools::Itertools;
use serde_json::{Value, json};

/// The position of the `|` in `marked`, where the rest of `marked` first stands in `text`. By default it is its start.
pub fn position_of(text: &str, marked: &str) -> Value {
    let start = text.find(&marked.replace('|', "")).unwrap_or_else(|| panic!("{marked:?} is not in:\n{text}"));
    position_at(text, start + marked.find('|').unwrap_or(0))
}

pub fn position_at(text: &str, offset: usize) -> Value {
    let (line, start) = line_starts(text).take_while(|&start| start <= offset).enumerate().last().unwrap();
    json!({ "line": line, "character": text[start..offset].encode_utf16().count() })
}

/// `edits` are all against `text`, and those at one place apply in their order.
pub fn edited(text: &str, edits: &[Value]) -> String {
    let with_range = |edit| (offset_of(text, edit, "start"), offset_of(text, edit, "end"), edit);
    let mut text = text.to_owned();
    for (start, end, edit) in edits.iter().map(with_range).sorted_by_key(|(start, ..)| *start).rev() {
        text.replace_range(start..end, edit["newText"].as_str().unwrap());
    }
    text
}

fn offset_of(text: &str, edit: &Value, edge: &str) -> usize {
    let number = |name: &str| edit["range"][edge][name].as_u64().unwrap() as usize;
    let start = line_starts(text).nth(number("line")).unwrap();
    start + String::from_utf16(&text[start..].encode_utf16().take(number("character")).collect_vec()).unwrap().len()
}

fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let breaks = text.match_indices(['\r', '\n']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
    std::iter::once(0).chain(breaks.map(|(at, _)| at + 1))
}
