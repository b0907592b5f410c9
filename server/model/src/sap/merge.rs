//! Lays the sources of knowledge about one table over each other, the least trusted first.

use std::sync::Arc;

use cortex_sql::types::Type;
use itertools::Itertools;
use smol_str::StrExt;

use super::exports::{ExportedField, Exports, Source};
use super::names::{CLIENT_NAMES, RECORD_STAMP, flatten, is_custom, is_data_aging};
use super::table::{CurrencyKey, Field, Kind, Listing, Table};
use super::{FixedValue, Labels, built_in};
use crate::text::Name;

pub(super) fn table(name: &Name, annotation: Option<&Labels>, exports: &Exports) -> Table {
    let mut table = built_in::table(name).cloned().unwrap_or_else(|| Table { name: name.clone(), ..Table::default() });
    if let Some(annotation) = annotation {
        apply_annotation(&mut table, annotation);
    }
    table.label = exports.table_label(name).or(table.label);
    let (sap, schema): (Vec<_>, Vec<_>) = exports.fields(name).into_iter().partition(|row| row.source == Source::Sap);
    apply_sap_export(&mut table, &sap, exports);
    add_replication_columns(&mut table);
    apply_schema(&mut table, &schema);
    settle_keys(&mut table);
    name_items_after_documents(&mut table);
    table.fields.shrink_to_fit();
    table
}

fn apply_annotation(table: &mut Table, annotation: &Labels) {
    let label = |text: Option<&str>| text.map(str::trim).filter(|text| !text.is_empty()).map(Name::from);
    table.label = label(annotation.description).or(table.label.take());
    // Google's annotation gives the cross-client `tcurx` a client column that it does not have.
    let is_cross_client = table.client.is_none() && !table.keys.is_empty();
    let is_real = |(name, _): &&(&str, _)| !(is_cross_client && name.eq_ignore_ascii_case("mandt"));
    let fields = annotation.fields.iter().filter(is_real).collect_vec();
    for &&(name, text) in &fields {
        describe(table, name, label(text));
    }
    list_only(table, fields.iter().map(|&&(name, _)| name), Listing::Annotation);
}

fn apply_sap_export(table: &mut Table, rows: &[ExportedField], exports: &Exports) {
    // An export filtered down to some fields, such as the custom ones, only adds to the rest.
    let keys = rows.iter().filter(|row| row.is_key).map(|row| flatten(&row.name)).unique().collect_vec();
    let has_known_keys = || table.keys.iter().all(|key| rows.iter().any(|row| flatten(&row.name) == *key));
    let is_whole = !keys.is_empty() || (has_known_keys() && !rows.iter().all(|row| is_custom(&row.name)));
    if is_whole && rows.iter().any(|row| row.is_listing) {
        if !keys.is_empty() {
            table.keys = keys;
        }
        for row in rows {
            describe(table, &row.name, None);
        }
        list_only(table, rows.iter().map(|row| row.name.as_str()), Listing::Export);
    }

    for row in rows {
        let field = describe(table, &row.name, row.label.clone());
        field.is_exported = true;
        if !row.type_name.is_empty() {
            apply_type(field, row);
        }
        apply_meaning(field, row, exports);
    }
    for row in rows.iter().filter(|row| row.type_name == "CURR") {
        let Some(key) = currency_key(table, row, exports) else { continue };
        let keys = &mut describe(table, &row.name, None).currency_keys;
        if !keys.iter().any(|known| (&known.table, &known.field) == (&key.table, &key.field)) {
            keys.insert(0, key);
        }
    }
}

fn apply_type(field: &mut Field, row: &ExportedField) {
    field.kind = exported_kind(field, row);
    let mut sap_type = row.sap_type();
    match field.sap_type.take().filter(|known| known.name == sap_type.name) {
        Some(known) if sap_type.length == 0 => sap_type = known,
        // A definition may serve another release than the one that was exported.
        Some(known) if known.longest > known.length => sap_type.longest = sap_type.longest.max(known.longest),
        Some(_) => {}
        None => field.is_zero_padded = false,
    }
    field.set_type(sap_type);
}

/// Adds what the check table, the data element and the domain say.
fn apply_meaning(field: &mut Field, row: &ExportedField, exports: &Exports) {
    if !row.check_table.is_empty() {
        field.check_table = Some(row.check_table.clone());
    }
    built_in::add_meaning_of_element(field, &row.element);
    if field.identifies.is_empty() {
        field.identifies =
            built_in::entities_listed_in(&row.check_table).into_iter().at_most_one().into_iter().flatten().collect();
    }
    built_in::add_meaning_of_element(field, &row.domain);
    for FixedValue { value, label } in exports.domain_values(&row.domain) {
        let known = &mut Arc::make_mut(field.values.get_or_insert_default()).values;
        known.retain(|fixed| fixed.value != value);
        known.push(FixedValue { value, label });
    }
}

/// The kind that a SAP type implies, unless the field is already known as a special case of it.
fn exported_kind(field: &Field, row: &ExportedField) -> Kind {
    let is_seconds = row.domain == "tzntstmps";
    match (row.type_name.as_str(), field.kind) {
        (_, Kind::Technical)
        | ("CURR", Kind::Rate)
        | ("DATS", Kind::PrimaryDate)
        | ("CHAR", Kind::InvertedDate)
        | ("DEC", Kind::Timestamp | Kind::ValidFrom | Kind::ValidTo) => field.kind,
        ("CURR", _) if row.element.starts_with("kbetr") => Kind::Rate,
        ("CHAR", _) if row.domain == "datum_inv" || row.element == "gdatu_inv" => Kind::InvertedDate,
        ("DATS", _) if matches!(row.element.as_str(), "budat" | "bldat" | "fkdat" | "audat") => Kind::PrimaryDate,
        ("CLNT", _) => Kind::Client,
        ("LANG", _) => Kind::Language,
        ("DEC", _) if is_seconds && field.name.ends_with("valid_from") => Kind::ValidFrom,
        ("DEC", _) if is_seconds && field.name.ends_with("valid_to") => Kind::ValidTo,
        ("DEC", _) if is_seconds || row.domain == "tzntstmpl" => Kind::Timestamp,
        _ => row.sap_type().kind(),
    }
}

/// SAP names the field that holds an amount's currency but not the way there, and may name a structure with no rows.
fn currency_key(table: &Table, amount: &ExportedField, exports: &Exports) -> Option<CurrencyKey> {
    let (other, field) = (amount.reference_table.clone(), amount.reference_field.clone());
    if other == table.name {
        let key = CurrencyKey { table: other, field, path: Vec::new(), is_partial: false };
        return table.field(&key.field).is_some().then_some(key);
    }
    let mut target = built_in::table(&other).cloned().unwrap_or_else(|| Table { name: other, ..Table::default() });
    if target.keys.is_empty() {
        for row in exports.fields(&target.name).iter().filter(|row| row.is_key && row.type_name != "CLNT") {
            target.keys.push(flatten(&row.name));
            apply_meaning(describe(&mut target, &row.name, None), row, exports);
        }
    }
    let declared = table.joins.iter().find(|join| join.to == target.name && !join.is_flow).cloned();
    let path = vec![declared.or_else(|| table.reference_to(&target))?];
    (!field.is_empty()).then_some(CurrencyKey { table: target.name, field, path, is_partial: false })
}

fn add_replication_columns(table: &mut Table) {
    for (name, bigquery_type) in
        [("operation_flag", Type::String), ("is_deleted", Type::Bool), (RECORD_STAMP, Type::Timestamp)]
    {
        let field = describe(table, name, None);
        field.kind = Kind::Technical;
        field.bigquery_type = Some(bigquery_type);
    }
}

fn apply_schema(table: &mut Table, rows: &[ExportedField]) {
    for row in rows {
        let field = describe(table, &row.name, None);
        field.is_exported = true;
        field.name = row.name.to_ascii_lowercase_smolstr();
        // A column's description is often missing or stale, so it only fills a gap.
        if field.label.is_none() || field.label == built_in::usual_label(&field.name) {
            field.label = row.label.clone().or(field.label.take());
        }
        if row.type_name.is_empty() {
            continue;
        }
        field.bigquery_type = Type::from_name(&row.type_name);
        field.is_type_exported = field.bigquery_type.is_some();
        field.kind = match (field.kind, &field.bigquery_type) {
            (Kind::Other, Some(Type::Date)) => Kind::Date,
            // Replication has parsed it already.
            (Kind::Timestamp | Kind::ValidFrom | Kind::ValidTo, Some(Type::Timestamp | Type::Datetime)) => Kind::Other,
            (Kind::InvertedDate, Some(Type::Date)) => Kind::Date,
            (kind, _) => kind,
        };
    }
    if rows.iter().any(|row| row.is_listing) {
        list_only(table, rows.iter().map(|row| row.name.as_str()), Listing::Export);
    }
}

/// Marks the key fields, and finds the client and the language among them.
fn settle_keys(table: &mut Table) {
    let client = find_client(table);
    if let (Some(usual), Some(actual)) = (&table.client, &client) {
        table.keys.iter_mut().filter(|key| *key == usual).for_each(|key| key.clone_from(actual));
    }
    table.client = client.or(table.client.take());
    if built_in::table(&table.name).is_none() {
        table.language = key_of_kind(table, Kind::Language);
    }

    for (name, field) in &mut table.fields {
        field.is_key = table.keys.contains(name);
        if table.client.as_ref() == Some(name) {
            field.kind = Kind::Client;
        }
    }
}

fn find_client(table: &Table) -> Option<Name> {
    let may_be_client = |name: &&str| match &table.client {
        Some(usual) => usual == name || table.field(usual).is_none(),
        None => table.keys.is_empty() || table.keys.iter().any(|key| key == name),
    };
    let by_name = || CLIENT_NAMES.into_iter().filter(may_be_client).find(|name| table.field(name).is_some());
    key_of_kind(table, Kind::Client).or_else(|| by_name().map(Name::from))
}

fn key_of_kind(table: &Table, kind: Kind) -> Option<Name> {
    table.keys.iter().find(|key| table.field(key).is_some_and(|field| field.kind == kind)).cloned()
}

/// SAP's screens show a reference's item beside its document, so many fields are labelled only "Item".
fn name_items_after_documents(table: &mut Table) {
    /// How the names of an item and of its document end, as in `abelp` and `abeln`.
    const ENDINGS: [(&str, &str); 7] =
        [("p", "n"), ("ps", "nr"), ("po", "nr"), ("pos", "bel"), ("pos", "num"), ("pos", "nr"), ("zz", "zg")];
    let is_vague = |field: &&Field| {
        let label = field.description();
        !table.keys.contains(&field.name) && ["item", "line item"].iter().any(|vague| label.eq_ignore_ascii_case(vague))
    };
    let fuller_label = |item: &Field| {
        let mut names =
            ENDINGS.iter().filter_map(|(own, other)| Some(format!("{}{other}", item.name.strip_suffix(own)?)));
        let document = names.find_map(|name| table.field(&name)?.label.as_ref())?;
        Some((item.name.clone(), format!("{} Item", document.trim_end_matches('.'))))
    };
    for (name, label) in table.fields().filter(is_vague).filter_map(fuller_label).collect_vec() {
        describe(table, &name, Some(label.into()));
    }
}

/// The field of this name, added if it is new, with `label` if one is given.
fn describe<'a>(table: &'a mut Table, spelling: &str, label: Option<Name>) -> &'a mut Field {
    let field = table.fields.entry(flatten(spelling)).or_insert_with_key(|name| {
        let usual = built_in::new_field(&table.name, name);
        Field { kind: if is_data_aging(name) { Kind::Technical } else { usual.kind }, ..usual }
    });
    field.label = label.or(field.label.take());
    field.is_namespaced |= spelling.starts_with('/');
    field
}

/// Keeps these fields alone, in this order. An empty list says nothing.
fn list_only<'a>(table: &mut Table, names: impl ExactSizeIterator<Item = &'a str>, listing: Listing) {
    if names.len() > 0 {
        let mut known = std::mem::take(&mut table.fields);
        table.fields = names.filter_map(|name| known.swap_remove_entry(&flatten(name))).collect();
        table.listing = listing;
    }
}
