//! Completion in test files: keys, the tables that a test can give, their columns, and a field's fixed values.

use cortex_model::conventions::StoredTable;
use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::sap;
use cortex_model::syntax::yaml::{Kind, Node, Style};
use cortex_model::test_files::{FILE_KEYS, STEP_KEYS, TEST_KEYS, TestFile, TestKey};
use cortex_model::text::{Name, TextSize};
use cortex_model::workspace::Snapshot;
use cortex_sql::resolve::Schema;
use itertools::Itertools;

use super::cursor::Cursor;
use crate::ide::{Completion, CompletionKind};

/// Stands for an item of a list among the keys that lead to a node.
const ITEM: &str = "-";

struct Offer {
    label: Name,
    kind: CompletionKind,
    detail: Option<String>,
}

/// `None` outside a module's `tests/` folder, and in another tool's file there.
pub(in crate::ide) fn completions(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Vec<Completion>> {
    let is_ours =
        |file: &&File| snapshot.is_test_file(file) || file.yaml().root().entries().all(|it| it.name() == "table");
    let file = snapshot.files().get(path).map(|file| &**file).filter(is_ours)?;
    let tests = TestFile::read(snapshot, file)?;
    let all = Cursor::readings(file, offset)
        .into_iter()
        .flat_map(|cursor| at_cursor(snapshot, &tests, &cursor).unwrap_or_default());
    Some(all.unique_by(|completion| completion.label.clone()).collect())
}

fn at_cursor(snapshot: &Snapshot, tests: &TestFile, cursor: &Cursor) -> Option<Vec<Completion>> {
    let node = cursor.node()?;
    let is_key = cursor.may_be_key(tests.file);
    let holder = if node.is_key() { node.parent()? } else { node };
    let keys = keys_to(holder);
    let keys = keys.iter().map(String::as_str).collect_vec();
    let version = holder.ancestors().find_map(|above| SapVersion::parse(above.get("sapVersion")?.scalar()));
    let place = Place { snapshot, tests, version };
    let offers = if is_key { place.keys(&keys) } else { place.values(&keys) };

    let is_taken =
        |offer: &Offer| node.is_key() && holder.entries().any(|entry| entry.name().eq_ignore_ascii_case(&offer.label));
    let colon = if is_key && node.style() == Style::Plain && !cursor.has_colon(tests.file) { ": " } else { "" };
    let completion = |Offer { label, kind, detail }| Completion {
        text: format!("{}{label}{colon}", cursor.prefix),
        detail,
        ..Completion::new(label, kind, cursor.word)
    };
    Some(offers.into_iter().filter(|offer| !is_taken(offer)).map(completion).collect())
}

/// In lower case, from the top of the file.
fn keys_to(node: Node) -> Vec<String> {
    let steps = node.ancestors().filter_map(|above| match above.parent()?.kind() {
        Kind::List => Some(ITEM.to_owned()),
        _ => Some(above.owning_entry()?.name().to_ascii_lowercase()),
    });
    steps.collect_vec().into_iter().rev().collect()
}

struct Place<'a> {
    snapshot: &'a Snapshot,
    tests: &'a TestFile<'a>,
    version: Option<SapVersion>,
}

impl Place<'_> {
    /// Those of the map that `keys` lead to.
    fn keys(&self, keys: &[&str]) -> Vec<Offer> {
        let known =
            |keys: &[TestKey]| keys.iter().map(|key| offer(key.name, CompletionKind::Key, Some(key.meaning))).collect();
        match keys {
            [] => known(FILE_KEYS),
            ["tests", ITEM] => known(TEST_KEYS),
            ["tests", ITEM, "then", ITEM] => known(STEP_KEYS),
            ["tests", .., ITEM, "given"] => {
                self.sources().into_iter().map(|(name, table)| source_offer(&name, &table)).collect()
            }
            [row @ .., ITEM] => self.tables(row).iter().flat_map(column_offers).collect(),
            _ => Vec::new(),
        }
    }

    fn values(&self, keys: &[&str]) -> Vec<Offer> {
        match keys {
            ["table"] => self
                .tests
                .module
                .definitions
                .iter()
                .map(|(it, _)| offer(it.stem(), CompletionKind::Table, None))
                .collect(),
            ["tests", ITEM, "sapversion"] => {
                SapVersion::ALL.map(|it| offer(it.as_str(), CompletionKind::Value, None)).into()
            }
            [row @ .., ITEM, column] => {
                let fixed = self.tables(row).iter().find_map(|table| field_of(table, column)?.values.clone());
                let values = fixed.iter().flat_map(|fixed| &fixed.values);
                values.map(|it| offer(&it.value, CompletionKind::Value, Some(&it.label))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The table whose rows stand under `keys`, in each build.
    fn tables(&self, keys: &[&str]) -> Vec<StoredTable> {
        match keys {
            ["tests", .., ITEM, "expect"] => self.builds().map(|table| table.schema(self.snapshot)).collect(),
            ["tests", .., ITEM, "given", name] => self
                .sources()
                .into_iter()
                .filter(|(other, _)| other.eq_ignore_ascii_case(name))
                .map(|(_, it)| it)
                .collect(),
            _ => Vec::new(),
        }
    }

    fn builds(&self) -> impl Iterator<Item = &cortex_model::test_files::TableHandle> {
        self.tests.tested.iter().filter(|table| SapVersion::overlap(table.version(), self.version))
    }

    fn sources(&self) -> Vec<(Name, StoredTable)> {
        self.builds().flat_map(|table| table.sources(self.snapshot)).map(|source| (source.name, source.table)).collect()
    }
}

fn source_offer(name: &str, table: &StoredTable) -> Offer {
    let label = if let StoredTable::Sap(raw) = table { raw.label.as_deref() } else { Some("Product") };
    offer(name, CompletionKind::Table, label)
}

fn column_offers(table: &StoredTable) -> Vec<Offer> {
    let columns = table.columns().into_iter().map(|(name, known)| {
        let label = field_of(table, &name).and_then(|field| field.label.as_ref()).map(ToString::to_string);
        let detail = label.into_iter().chain(known.map(|known| known.of.to_string())).join(" · ");
        offer(&name, CompletionKind::Column, Some(detail.as_str()).filter(|it| !it.is_empty()))
    });
    columns.collect()
}

fn field_of<'a>(table: &'a StoredTable, column: &str) -> Option<&'a sap::Field> {
    match table {
        StoredTable::Sap(raw) => raw.described(column),
        StoredTable::Product(summary) | StoredTable::Own(summary) => {
            summary.column(&column.into())?.field.as_ref()?.known()
        }
    }
}

fn offer(label: &str, kind: CompletionKind, detail: Option<&str>) -> Offer {
    Offer { label: label.into(), kind, detail: detail.map(|detail| detail.replace('`', "")) }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;
    use crate::ide::completions;

    fn texts(test_file: &str) -> Vec<String> {
        let query = "SELECT bseg.shkzg AS side_shkzg, bseg.dmbtr AS amount_dmbtr FROM ${source('bseg')} AS bseg";
        let fixture = Fixture::new(&format!("//- items.sql view\n{query}\n//- tests/items.yaml\n{test_file}"));
        let (path, offset) = fixture.cursor();
        completions(&fixture.snapshot, path, offset).into_iter().map(|completion| completion.text).collect()
    }

    #[test]
    fn completes_keys_tables_columns_and_codes() {
        assert_eq!(texts("te$0"), ["tests: ", "table: "]);
        assert_eq!(
            texts("tests:\n  - name: a\n    then:\n      - given: {}\n        $0")[..2],
            ["expect: ", "today: "]
        );
        assert_eq!(texts("tests:\n  - given:\n      b$0"), ["bseg: "]);
        assert_eq!(texts("tests:\n  - expect:\n      - { side_shkzg: S, a$0 }"), ["amount_dmbtr: "]);
        assert!(texts("tests:\n  - given: { BSEG: [{ dm$0 }] }").contains(&"dmbtr: ".to_owned()));
        assert_eq!(texts("tests:\n  - expect:\n      - side_shkzg: $0"), ["S", "H"]);
    }
}
