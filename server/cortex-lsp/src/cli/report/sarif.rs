//! SARIF 2.1.0, which code scanning services read.

use cortex_analysis::rules::{self, Rule, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::ListedFinding;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

pub fn log(entries: &[ListedFinding]) -> Value {
    let rules: Value = rules::ALL.iter().copied().map(rule).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": crate::NAME, "version": crate::VERSION, "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": entries.iter().map(result).collect::<Value>(),
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary },
        "help": { "text": rule.summary, "markdown": rule.documentation() },
        "defaultConfiguration": { "level": level(rule.severity) },
    })
}

fn result(entry: &ListedFinding) -> Value {
    json!({
        "ruleId": entry.rule,
        "level": level(entry.severity),
        "message": { "text": entry.message },
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": utf8_percent_encode(&entry.path, ESCAPED_IN_PATHS).to_string() },
                "region": {
                    "startLine": entry.line,
                    "startColumn": entry.column,
                    "endLine": entry.end_line,
                    "endColumn": entry.end_column,
                },
            },
        }],
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "note",
    }
}
