//! How SAP's names are spelled in BigQuery, and in a product's output.

use itertools::Itertools;

use crate::text::Name;

/// The column in which replication notes when a row arrived.
pub const RECORD_STAMP: &str = "recordstamp";

/// The table that lists the currencies that do not have two decimals.
pub const CURRENCY_DECIMALS: &str = "tcurx";

pub const EXCHANGE_RATES: &str = "tcurr";

/// The usual names of a table's client column.
pub const CLIENT_NAMES: [&str; 4] = ["mandt", "client", "rclnt", "mandant"];

/// Long labels are sentences, of which this many words say enough.
const MOST_LABEL_WORDS: usize = 8;

/// The spelling that Cortex expects of replication: `/BEV1/LULEINH` is `bev1_luleinh`, and `_DATAAGING` is `dataaging`.
pub fn flatten(name: &str) -> Name {
    let is_flat = |word: &[u8]| !word.is_empty() && word.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    if name.as_bytes().split(|byte| *byte == b'_').all(is_flat) {
        name.into()
    } else {
        words(name).join("_").to_ascii_lowercase().into()
    }
}

/// The standard output name of a field, such as `company_code_bukrs`. Without a label it is the bare field.
///
/// A field given with its leading slash keeps an underscore for it, as in `description__bev1_luleinh`.
pub fn alias_for(label: &str, field: &str) -> String {
    let suffix = flatten(field);
    let label = deunicode::deunicode(label).replace('\'', "").replace('%', " percent ").replace("G/L", "GL");
    let mut label_words = words(&label).take(MOST_LABEL_WORDS).collect_vec();
    // A name cannot start with a digit.
    let Some(first_word) = label_words.iter().position(|word| word.starts_with(char::is_alphabetic)) else {
        return suffix.into();
    };
    label_words.rotate_left(first_word);

    let stem = label_words.join("_").to_ascii_lowercase();
    if stem == suffix || stem.ends_with(&format!("_{suffix}")) {
        return stem;
    }
    let separator = if field.starts_with('/') { "__" } else { "_" };
    format!("{stem}{separator}{suffix}")
}

/// Whether the last words of `alias`, or all of them, spell `field`. Case and underscores do not count.
pub fn has_suffix(alias: &str, field: &str) -> bool {
    let mut letters = alias.bytes().rev();
    let mut wanted = field.bytes().rev().filter(u8::is_ascii_alphanumeric);
    let spells_field = wanted
        .all(|letter| letters.find(|&found| found != b'_').is_some_and(|found| found.eq_ignore_ascii_case(&letter)));
    spells_field && letters.next().is_none_or(|before| before == b'_')
}

pub fn has_client_suffix(alias: &str) -> bool {
    CLIENT_NAMES.iter().any(|client| has_suffix(alias, client))
}

/// Whether a field is a customer's own. Many standard fields start with a single `z`.
pub fn is_custom(field: &str) -> bool {
    field.get(..2).is_some_and(|prefix| prefix.eq_ignore_ascii_case("zz") || prefix.eq_ignore_ascii_case("yy"))
}

/// Whether a table is a customer's own, where SAP's conventions for field names need not hold.
pub fn is_custom_table(table: &str) -> bool {
    table.starts_with(['y', 'z'])
}

/// Whether a field says for how many units a price is.
pub fn is_price_unit(field: &str) -> bool {
    matches!(field, "peinh" | "kpein")
}

pub fn is_data_aging(field: &str) -> bool {
    field.trim_start_matches('_').eq_ignore_ascii_case("dataaging")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_replicators_spelling_flattens_alike() {
        for spelling in ["/BEV1/LULEINH", "_bev1_luleinh", "__BEV1__LULEINH", "bev1_luleinh"] {
            assert_eq!(flatten(spelling), "bev1_luleinh");
        }
    }

    #[test]
    fn an_alias_is_the_label_then_the_field() {
        assert_eq!(alias_for("Company Code", "BUKRS"), "company_code_bukrs");
        assert_eq!(alias_for("Description", "/BEV1/LULEINH"), "description__bev1_luleinh");
        assert_eq!(alias_for("Customer's G/L Account (%)", "hkont"), "customers_gl_account_percent_hkont");
        assert_eq!(alias_for("2nd Währung", "hwae2"), "wahrung_2nd_hwae2");
        assert_eq!(alias_for("Local Currency", "currency"), "local_currency");
        assert_eq!(alias_for("Process Indicator", "process_indicator"), "process_indicator");
        assert_eq!(alias_for("", "zz_reg_cd"), "zz_reg_cd");
    }

    #[test]
    fn a_suffix_is_made_of_whole_words() {
        assert!(has_suffix("company_code_bukrs", "BUKRS"));
        assert!(has_suffix("branch_j_1_bbranch", "j_1bbranch"));
        assert!(has_suffix("tare_abc_weight", "/ABC/WEIGHT"));
        assert!(!has_suffix("company_code_rbukrs", "bukrs"));
        assert!(!has_suffix("krs", "bukrs"));
    }
}
