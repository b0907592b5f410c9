//! The formats that GitHub and GitLab show beside a diff.

use cortex_analysis::rules::Severity;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::ListedFinding;

pub fn github(entry: &ListedFinding) -> String {
    let ListedFinding { rule, line, column, end_line, end_column, .. } = entry;
    let level = match entry.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "notice",
    };
    // GitHub refuses columns on a range of several lines, and its log shows nothing but the message.
    let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let message = format!("{}:{line}:{column}: {}", entry.path, entry.message);
    annotation(level, rule, &entry.path, &format!("line={line},endLine={end_line}{columns}"), &message)
}

/// One workflow command of GitHub Actions.
pub fn annotation(level: &str, title: &str, path: &str, place: &str, message: &str) -> String {
    let escaped = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let file = escaped(path).replace(':', "%3A").replace(',', "%2C");
    format!("::{level} title={title},file={file},{place}::{}\n", escaped(message))
}

pub fn gitlab(entries: &[ListedFinding]) -> Value {
    let mut repeats: FxHashMap<_, usize> = FxHashMap::default();
    let issue = |entry: &ListedFinding| {
        // GitLab tells new findings from old by the fingerprint, so that holds the marked text and no line number.
        let identity = format!("{}\0{}\0{}", entry.path, entry.rule, &entry.file.text()[entry.range]);
        let repeat = repeats.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let severity = match entry.severity {
            Severity::Error => "critical",
            Severity::Warning => "major",
            Severity::Info => "minor",
            Severity::Hint => "info",
        };
        json!({
            "check_name": entry.rule,
            "description": entry.message,
            "severity": severity,
            "fingerprint": format!("{:016x}", xxh3_64(format!("{identity}\0{repeat}").as_bytes())),
            "location": { "path": entry.path, "lines": { "begin": entry.line, "end": entry.end_line } },
        })
    };
    entries.iter().map(issue).collect()
}
