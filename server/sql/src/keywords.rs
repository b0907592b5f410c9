//! BigQuery's reserved words, and how to write names and strings so that it reads them back unchanged.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use smol_str::StrExt;

/// What completion offers between expressions.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "AND", "AS", "ASC", "BETWEEN", "CASE", "CROSS JOIN", "DESC", "DISTINCT", "ELSE", "END", "EXCEPT",
    "EXCEPT DISTINCT", "EXISTS", "FALSE", "FROM", "FULL JOIN", "GROUP BY", "HAVING", "IGNORE NULLS", "IN",
    "INNER JOIN", "INTERSECT DISTINCT", "INTERVAL", "IS NOT NULL", "IS NULL", "JOIN", "LEFT JOIN", "LIKE", "LIMIT",
    "NOT", "NULL", "ON", "OR", "ORDER BY", "OVER", "PARTITION BY", "QUALIFY", "REPLACE", "RIGHT JOIN", "ROWS BETWEEN",
    "SELECT", "THEN", "TRUE", "UNION ALL", "UNION DISTINCT", "UNNEST", "USING", "WHEN", "WHERE", "WINDOW", "WITH",
];

/// What can follow `|>`, the usual ones first.
#[rustfmt::skip]
pub const PIPE_OPERATORS: &[&str] = &[
    "WHERE", "SELECT", "EXTEND", "AGGREGATE", "JOIN", "LEFT JOIN", "ORDER BY", "LIMIT", "SET", "DROP", "RENAME", "AS",
    "DISTINCT", "UNION ALL", "INTERSECT DISTINCT", "EXCEPT DISTINCT", "PIVOT", "UNPIVOT", "WITH", "CALL", "TABLESAMPLE",
    "MATCH_RECOGNIZE",
];

#[rustfmt::skip]
pub const DATE_PARTS: &[&str] = &[
    "YEAR", "ISOYEAR", "QUARTER", "MONTH", "WEEK", "ISOWEEK", "DAY", "DAYOFWEEK", "DAYOFYEAR", "HOUR", "MINUTE",
    "SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND", "DATE", "DATETIME", "TIME",
];

#[rustfmt::skip]
pub(crate) const RESERVED: &[&str] = &[
    "ALL", "AND", "ANY", "ARRAY", "AS", "ASC", "ASSERT_ROWS_MODIFIED", "AT", "BETWEEN", "BY", "CASE", "CAST",
    "COLLATE", "CONTAINS", "CREATE", "CROSS", "CUBE", "CURRENT", "DEFAULT", "DEFINE", "DESC", "DISTINCT", "ELSE",
    "END", "ENUM", "ESCAPE", "EXCEPT", "EXCLUDE", "EXISTS", "EXTRACT", "FALSE", "FETCH", "FOLLOWING", "FOR", "FROM",
    "FULL", "GROUP", "GROUPING", "GROUPS", "HASH", "HAVING", "IF", "IGNORE", "IN", "INNER", "INTERSECT", "INTERVAL",
    "INTO", "IS", "JOIN", "LATERAL", "LEFT", "LIKE", "LIMIT", "LOOKUP", "MERGE", "NATURAL", "NEW", "NO", "NOT", "NULL",
    "NULLS", "OF", "ON", "OR", "ORDER", "OUTER", "OVER", "PARTITION", "PRECEDING", "PROTO", "QUALIFY", "RANGE",
    "RECURSIVE", "RESPECT", "RIGHT", "ROLLUP", "ROWS", "SELECT", "SET", "SOME", "STRUCT", "TABLESAMPLE", "THEN", "TO",
    "TREAT", "TRUE", "UNBOUNDED", "UNION", "UNNEST", "USING", "WHEN", "WHERE", "WINDOW", "WITH", "WITHIN",
];

/// Whether a word needs backticks to be a name, anywhere but after a dot.
pub fn is_reserved(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| RESERVED.iter().copied().collect());
    WORDS.contains(word.to_ascii_uppercase_smolstr().as_str())
}

pub fn is_date_part(word: &str) -> bool {
    DATE_PARTS.iter().any(|part| part.eq_ignore_ascii_case(word))
}

/// Whether a name can be written without backticks.
pub fn is_plain_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !is_reserved(name)
}

/// A name as SQL, in backticks if it needs them.
pub fn identifier(name: &str) -> String {
    if is_plain_identifier(name) { name.to_owned() } else { quote(name, '`') }
}

pub fn string_literal(text: &str) -> String {
    quote(text, '\'')
}

fn quote(text: &str, mark: char) -> String {
    let escaped = text.replace('\\', r"\\").replace(mark, &format!(r"\{mark}"));
    format!("{mark}{}{mark}", escaped.replace('\n', r"\n").replace('\r', r"\r"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_reserved_word_in_any_case() {
        assert!(RESERVED.iter().all(|word| is_reserved(&word.to_lowercase())));
        assert!(!is_reserved("date"));
    }

    #[test]
    fn quotes_only_what_needs_it() {
        assert_eq!(["bukrs", "order", "1st", "a`b"].map(identifier), ["bukrs", "`order`", "`1st`", r"`a\`b`"]);
        assert_eq!(string_literal("it's\n\\"), r"'it\'s\n\\'");
    }
}
