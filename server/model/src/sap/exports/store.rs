//! The rows of one export, kept small: a whole DD03L has millions, of which a workspace asks for a few thousand.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::StrExt;

use super::Failure;
use super::record::{Column, Header, Record};
use crate::path::FilePath;
use crate::sap::{SapType, flatten};
use crate::text::Name;

/// `bq query` stops at the first of these by default, and SE16 and SE16N at the others.
const DEFAULT_ROW_LIMITS: [usize; 3] = [100, 200, 500];

/// What one row says about a field.
#[derive(Debug)]
pub(in crate::sap) struct ExportedField {
    pub source: Source,
    /// Whether its file is taken to list every field of the table.
    pub is_listing: bool,
    /// As the export spells it.
    pub name: Name,
    pub label: Option<Name>,
    pub is_key: bool,
    /// In upper case. This and the names below are empty where the export lacks them.
    pub type_name: Name,
    pub length: u16,
    pub decimals: u16,
    pub element: Name,
    pub domain: Name,
    pub check_table: Name,
    pub reference_table: Name,
    pub reference_field: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::sap) enum Source {
    Sap,
    BigQuery,
}

#[derive(Debug)]
pub(super) struct Label {
    pub text: Name,
    pub is_foreign: bool,
    stamp: u64,
}

/// An index into [`Export::texts`].
type Text = u32;

#[derive(Debug)]
struct Row {
    stamp: u64,
    name: Text,
    label: Text,
    type_name: Text,
    element: Text,
    domain: Text,
    check_table: Text,
    reference_table: Text,
    reference_field: Text,
    position: u16,
    length: u16,
    decimals: u16,
    source: Source,
    is_key: bool,
    is_foreign: bool,
    is_deleted: bool,
}

#[derive(Debug, Default)]
pub(super) struct Export {
    /// Whether a label was left out, as some of its characters are lost.
    is_garbled: bool,
    misread_headings: Vec<String>,
    /// The table of rows that name none.
    implied_table: Name,
    lacks_table: bool,
    /// Rows that name their table, as those of a query do, whether kept or not.
    queried_rows: usize,
    /// The tables with a row that names no field, and what stands there instead.
    damaged: BTreeMap<Name, Name>,
    texts: IndexSet<Name, FxBuildHasher>,
    rows: FxHashMap<Name, Vec<Row>>,
    element_labels: FxHashMap<Name, Label>,
    table_labels: FxHashMap<Name, Label>,
    /// The label of each fixed value, by domain.
    value_labels: FxHashMap<Name, FxHashMap<Name, Label>>,
}

impl Export {
    pub fn new(path: &FilePath) -> Self {
        let stem = path.stem().to_ascii_lowercase();
        let is_filler = |word: &&str| matches!(*word, "schema" | "ddic" | "data" | "columns" | "export");
        let table = stem.rsplit('.').map(|part| part.split(['_', '-']).filter(|word| !is_filler(word)).join("_"));
        let implied_table = table.map(|table| flatten(&table)).find(|table| !table.is_empty()).unwrap_or_default();
        Self { implied_table, texts: IndexSet::from_iter([Name::default()]), ..Self::default() }
    }

    /// Names the table of the rows that follow.
    pub fn describe(&mut self, table: &str) {
        self.implied_table = flatten(table);
    }

    pub fn note_header(&mut self, header: &Header) {
        self.misread_headings.extend(header.misread());
    }

    pub fn add(&mut self, record: &Record) {
        let (source, name) = match record.get(Column::SapField) {
            "" => (Source::BigQuery, record.get(Column::BigQueryField)),
            name => (Source::Sap, name),
        };
        let table = record.get(Column::Table);
        self.queried_rows += usize::from(!table.is_empty() && !name.is_empty());
        // A dot marks an include of SAP's, or a member of a BigQuery record.
        if !record.is(Column::Status, &["", "A"]) || record.is(Column::Hidden, &["YES"]) || name.contains('.') {
            return;
        }
        let table = if table.is_empty() { self.implied_table.clone() } else { flatten(table) };
        let is_about_a_field = [Column::Position, Column::Type].iter().any(|&column| !record.get(column).is_empty());
        if name.is_empty() && (!is_about_a_field || record.get(Column::Table).is_empty()) {
            return self.add_label(record);
        }
        if !is_technical_name(name) {
            self.damaged.entry(table).or_insert_with(|| name.into());
            return;
        }

        let label = self.whole_label(record);
        let row = Row {
            stamp: stamp(record),
            name: self.intern(name),
            label: self.intern(label),
            type_name: self.intern(record.get(Column::Type)),
            element: self.intern(record.get(Column::Element)),
            domain: self.intern(record.get(Column::Domain)),
            check_table: self.intern(record.get(Column::CheckTable)),
            reference_table: self.intern(record.get(Column::ReferenceTable)),
            reference_field: self.intern(record.get(Column::ReferenceField)),
            position: record.number(Column::Position),
            length: record.number(Column::Length),
            decimals: record.number(Column::Decimals),
            source,
            is_key: record.is(Column::Key, &["X", "TRUE", "1", "YES"]),
            is_foreign: is_foreign(record),
            is_deleted: is_deleted(record),
        };
        let is_named_for_its_origin = source == Source::Sap && self.implied_table.starts_with("dd03");
        self.lacks_table |= record.get(Column::Table).is_empty() && (table.is_empty() || is_named_for_its_origin);
        self.rows.entry(table).or_default().push(row);
    }

    /// Takes a row of DD02T, DD04T or DD07T.
    fn add_label(&mut self, record: &Record) {
        let text = self.whole_label(record);
        let (labels, subject) = match [Column::DomainValue, Column::Element].map(|column| record.get(column)) {
            ["", ""] => (&mut self.table_labels, flatten(record.get(Column::Table))),
            ["", element] => (&mut self.element_labels, flatten(element)),
            [value, _] => (self.value_labels.entry(flatten(record.get(Column::Domain))).or_default(), value.into()),
        };
        if subject.is_empty() || text.is_empty() || is_deleted(record) {
            return;
        }
        let label = Label { text: text.into(), is_foreign: is_foreign(record), stamp: stamp(record) };
        let merit = |label: &Label| (!label.is_foreign, label.stamp);
        if labels.get(&subject).is_none_or(|known| merit(&label) > merit(known)) {
            labels.insert(subject, label);
        }
    }

    /// A row's label, unless characters of it are lost: labels end up in the user's files.
    fn whole_label<'a>(&mut self, record: &'a Record) -> &'a str {
        let text = record.get(Column::Label);
        let is_garbled = text.contains(char::REPLACEMENT_CHARACTER);
        self.is_garbled |= is_garbled;
        if is_garbled { "" } else { text }
    }

    fn intern(&mut self, text: &str) -> Text {
        let known = if text.is_empty() { Some(0) } else { self.texts.get_index_of(text) };
        known.unwrap_or_else(|| self.texts.insert_full(text.into()).0) as Text
    }

    pub fn finish(mut self) -> Result<Self, Failure> {
        if self.lacks_table {
            return Err(Failure::NoTable);
        }
        let has_labels =
            !(self.element_labels.is_empty() && self.table_labels.is_empty() && self.value_labels.is_empty());
        if self.rows.is_empty() && !has_labels {
            return Err(Failure::NoRows);
        }
        self.rows.values_mut().for_each(Vec::shrink_to_fit);
        Ok(self)
    }

    /// What is suspect about this export, to follow its file's name in a sentence.
    pub fn doubt(&self) -> Option<String> {
        if self.is_cut_short() {
            let rows = self.queried_rows;
            return Some(format!(
                "has exactly {rows} rows, where `bq query` or SE16 stops by default, so its tables count as \
                 incomplete; export it with a higher row limit"
            ));
        }
        if let Some((table, name)) = self.damaged.first_key_value() {
            return Some(format!("has {name:?} in place of a field of `{table}`, so that table counts as incomplete"));
        }
        if !self.misread_headings.is_empty() {
            let headings = self.misread_headings.iter().unique().map(|heading| format!("`{heading}`")).join(", ");
            return Some(format!(
                "has columns that were not understood: {headings}; head them with SAP's technical names, such as \
                 KEYFLAG, DATATYPE, REFTABLE, REFFIELD and DDTEXT"
            ));
        }
        self.is_garbled
            .then(|| "has labels with lost characters, which are left out; export it again as UTF-8".to_owned())
    }

    fn is_cut_short(&self) -> bool {
        DEFAULT_ROW_LIMITS.contains(&self.queried_rows)
    }

    pub fn table_names(&self) -> impl Iterator<Item = &Name> {
        self.rows.keys()
    }

    pub fn table_label(&self, table: &str) -> Option<&Label> {
        self.table_labels.get(table)
    }

    pub fn element_label(&self, element: &str) -> Option<&Label> {
        self.element_labels.get(element)
    }

    pub fn value_labels(&self, domain: &str) -> impl Iterator<Item = (&Name, &Label)> {
        self.value_labels.get(domain).into_iter().flatten()
    }

    /// A table's current fields in order, each with its English label where there is one.
    pub fn fields(&self, table: &str) -> Vec<ExportedField> {
        let rows = self.rows.get(table).map_or(&[][..], Vec::as_slice);
        // A replicated dictionary holds each version of a row, and a delete wins a tie.
        let newest_first = rows.iter().sorted_by_key(|row| Reverse((row.stamp, row.is_deleted)));
        let current = newest_first.unique_by(|row| (row.source, row.name, row.position, row.is_foreign));
        let fields = current
            .filter(|row| !row.is_deleted)
            .sorted_by_key(|row| row.is_foreign)
            .unique_by(|row| (row.source, row.name));
        let is_whole = !self.is_cut_short() && !self.damaged.contains_key(table);
        fields.sorted_by_key(|row| row.position).map(|row| self.field(row, is_whole)).collect()
    }

    fn field(&self, row: &Row, is_whole: bool) -> ExportedField {
        let text = |index: Text| &self.texts[index as usize];
        // DD03T has rows with a label alone, and only for a few fields.
        let is_only_label = row.source == Source::Sap && row.type_name == 0 && row.position == 0;
        ExportedField {
            source: row.source,
            is_listing: is_whole && !is_only_label,
            name: text(row.name).clone(),
            label: Some(text(row.label).clone()).filter(|label| !label.is_empty()),
            is_key: row.is_key,
            type_name: text(row.type_name).to_ascii_uppercase_smolstr(),
            length: row.length,
            decimals: row.decimals,
            element: flatten(text(row.element)),
            domain: flatten(text(row.domain)),
            check_table: flatten(text(row.check_table)),
            reference_table: flatten(text(row.reference_table)),
            reference_field: flatten(text(row.reference_field)),
        }
    }
}

impl ExportedField {
    pub fn sap_type(&self) -> SapType {
        SapType { name: self.type_name.clone(), length: self.length, longest: self.length, decimals: self.decimals }
    }
}

fn is_technical_name(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_graphic()) && name.bytes().any(|byte| byte.is_ascii_alphanumeric())
}

fn is_foreign(record: &Record) -> bool {
    !matches!(record.get(Column::Language), "" | "E" | "EN" | "en")
}

fn is_deleted(record: &Record) -> bool {
    record.is(Column::Operation, &["D"])
}

/// A number that orders the timestamps of one export: their first nineteen digits, which are as many as fit.
fn stamp(record: &Record) -> u64 {
    let digits = record.get(Column::Stamp).bytes().filter(u8::is_ascii_digit).map(|digit| u64::from(digit - b'0'));
    digits.pad_using(19, |_| 0).take(19).fold(0, |number, digit| number * 10 + digit)
}
