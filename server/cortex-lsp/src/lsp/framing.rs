//! Messages as bytes: a `Content-Length` header, an empty line, and JSON.

use std::io::{self, BufRead, Read, Write};

use serde::Serialize;
use serde_json::Value;

/// The next message, or why it is not JSON. `None` once the input has ended.
pub fn read(input: &mut impl BufRead) -> Option<serde_json::Result<Value>> {
    let length = content_length(input)?;
    let mut body = Vec::new();
    let received = input.take(length).read_to_end(&mut body).ok()?;
    if (received as u64) < length {
        return None;
    }
    let body = String::from_utf8_lossy(&body);
    Some(serde_json::from_str(&body).or_else(|_| serde_json::from_str(&without_lone_surrogates(&body))))
}

pub fn write(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let body = serde_json::to_string(message)?;
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    output.flush()
}

/// Reads past the headers. Whatever precedes the length is skipped, so that stray bytes cost one message at most.
fn content_length(input: &mut impl BufRead) -> Option<u64> {
    let mut length = None;
    for line in input.split(b'\n') {
        let line = String::from_utf8_lossy(&line.ok()?).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if line.trim().is_empty() && length.is_some() {
            return length;
        }
    }
    None
}

/// Replaces each half of a surrogate pair that stands alone by U+FFFD, which is as long in UTF-16.
///
/// An editor's buffer can hold one. Dropping its edit would leave our copy of the file wrong from then on.
fn without_lone_surrogates(json: &str) -> String {
    let code_unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        repaired.push_str(&rest[..at]);
        rest = &rest[at..];
        let mut units = Vec::new();
        while let Some(unit) = code_unit(rest) {
            units.push(unit);
            rest = &rest[r"\u0000".len()..];
        }
        if units.is_empty() {
            let length = if rest.starts_with(r"\\") { 2 } else { 1 };
            repaired.push_str(&rest[..length]);
            rest = &rest[length..];
        }
        repaired.extend(String::from_utf16_lossy(&units).encode_utf16().map(|unit| format!(r"\u{unit:04x}")));
    }
    repaired + rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn framed(body: &str) -> String {
        format!("Content-Length: {}\r\n\r\n{body}", body.len())
    }

    #[test]
    fn a_lone_surrogate_becomes_a_replacement_character() {
        let input = framed(r#""\ud83d \ud83d\ude00 \\ud83d \" \ude00""#);
        assert_eq!(read(&mut input.as_bytes()).unwrap().unwrap(), json!("\u{fffd} 😀 \\ud83d \" \u{fffd}"));
    }

    #[test]
    fn reading_goes_on_after_a_wrong_length() {
        let input = format!("Content-Length: 3\r\n\r\n[1, 2]{}", framed("7"));
        let mut input = input.as_bytes();
        assert!(read(&mut input).unwrap().is_err());
        assert_eq!(read(&mut input).unwrap().unwrap(), json!(7));
        assert!(read(&mut input).is_none());
    }
}
