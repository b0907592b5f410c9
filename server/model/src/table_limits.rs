//! What BigQuery allows in the names, labels and descriptions of a table. Each function says what is wrong, if anything.

pub const MAX_CLUSTER_COLUMNS: usize = 4;
pub const MAX_COLUMNS: usize = 10_000;
pub const MAX_LABELS: usize = 64;
pub const MAX_PARTITION_RANGES: i128 = 10_000;

const MAX_LABEL: usize = 63;
const MAX_COLUMN_NAME: usize = 300;
const MAX_NAME: usize = 1024;
const MAX_COLUMN_DESCRIPTION: usize = 1024;
const MAX_TABLE_DESCRIPTION: usize = 16_384;

/// They are kept for pseudocolumns, in any case.
const RESERVED_PREFIXES: [&str; 6] =
    ["_PARTITION", "_TABLE_", "_FILE_", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER"];
/// What even a quoted column name may not hold. The slash has a rule of its own.
const NOT_IN_COLUMN_NAMES: &str = "!\"$()*,.;?@[\\]^`{}~";

pub fn label_key_fault(key: &str) -> Option<String> {
    let start = (!key.starts_with(char::is_alphabetic)).then(|| "a label's key must start with a letter".to_owned());
    label_value_fault(key).or(start)
}

pub fn label_value_fault(value: &str) -> Option<String> {
    match value.chars().find(|letter| !is_label_letter(*letter)) {
        Some(letter) => Some(format!("a label takes only lower-case letters, digits, `_` and `-`, not {letter:?}")),
        None => too_long("a label", value, MAX_LABEL),
    }
}

/// The nearest text with only the letters that a label may have.
pub fn as_label(text: &str) -> String {
    text.to_lowercase().replace(|letter| !is_label_letter(letter), "_")
}

fn is_label_letter(letter: char) -> bool {
    matches!(letter, '_' | '-') || letter.is_alphanumeric() && !letter.is_uppercase()
}

pub fn dataset_fault(name: &str) -> Option<String> {
    match name.chars().find(|letter| !letter.is_ascii_alphanumeric() && *letter != '_') {
        Some(letter) => Some(format!("a dataset's name takes only letters, digits and `_`, not {letter:?}")),
        None => too_long("a dataset's name", name, MAX_NAME),
    }
}

/// BigQuery also has ids of the form `example.com:project`, which neither Dataform nor the framework takes.
pub fn project_fault(id: &str) -> Option<String> {
    let letter = id.chars().find(|letter| !letter.is_ascii_alphanumeric() && !matches!(letter, '-' | '_'))?;
    Some(format!("a project's id takes only letters, digits and `-`, not {letter:?}"))
}

pub fn table_name_fault(name: &str) -> Option<String> {
    match name.chars().find(|letter| letter.is_ascii_punctuation() && !matches!(letter, '_' | '-')) {
        Some(letter) => Some(format!("a table's name may not hold {letter:?}")),
        None => too_long("a table's name", name, MAX_NAME),
    }
}

pub fn column_name_fault(name: &str) -> Option<String> {
    let has_prefix = |prefix: &&str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    if let Some(prefix) = RESERVED_PREFIXES.into_iter().find(has_prefix) {
        return Some(format!("BigQuery reserves column names that start with `{prefix}`"));
    }
    match name.chars().find(|letter| NOT_IN_COLUMN_NAMES.contains(*letter)) {
        Some(letter) => Some(format!("a column's name may not hold {letter:?}")),
        None => too_long("a column's name", name, MAX_COLUMN_NAME),
    }
}

pub fn table_description_fault(text: &str) -> Option<String> {
    too_long("a table's description", text, MAX_TABLE_DESCRIPTION)
}

pub fn column_description_fault(text: &str) -> Option<String> {
    too_long("a column's description", text, MAX_COLUMN_DESCRIPTION)
}

/// For the ranges of `RANGE_BUCKET(column, GENERATE_ARRAY(start, end, interval))`.
pub fn partition_range_fault(start: i64, end: i64, interval: i64) -> Option<String> {
    let (span, interval) = (i128::from(end) - i128::from(start), i128::from(interval));
    if span <= 0 || interval <= 0 {
        return Some("a partition's range must end above its start, in steps of at least 1".to_owned());
    }
    let ranges = (span + interval - 1) / interval;
    (ranges > MAX_PARTITION_RANGES)
        .then(|| format!("this makes {ranges} ranges, and BigQuery allows {MAX_PARTITION_RANGES}"))
}

fn too_long(what: &str, text: &str, most: usize) -> Option<String> {
    let length = (text.len() > most).then(|| text.chars().count())?;
    (length > most).then(|| format!("BigQuery allows {most} characters in {what}, and this has {length}"))
}
