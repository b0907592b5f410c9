//! What the two rules on output names share: the name that a column should have, and the fix that gives it.

use std::cell::OnceCell;

use cortex_model::conventions::{LOAD_STAMP, SOURCE_STAMP, SapField};
use cortex_model::project::annotation::{AnnotatedField, Annotation};
use cortex_model::sap::{self, CLIENT_NAMES, Kind, has_suffix};
use cortex_model::text::Name;
use cortex_model::workspace::QueryView;
use cortex_sql::resolve::ColumnId;
use cortex_sql::syntax::{Item, ItemKind};
use itertools::Itertools;

use crate::mentions::{Product, Unseen, Within};
use crate::rules::Report;
use crate::rules::report::ColumnRename;

/// S/4 fields, each with the ECC field after which it may be named so that both versions of a table agree.
const ECC_NAMES: [(&str, &str); 5] =
    [("anbwa", "bwasl"), ("bdatj", "lfgja"), ("poper", "lfmon"), ("pvprs", "verpr"), ("racct", "hkont")];
const HIERARCHY_TABLES: [&str; 3] = ["set", "hrrp_", "fagl_011"];
const HIERARCHY_WORDS: [&str; 6] = ["node", "parent", "child", "level", "leaf", "hierarchy"];
/// The fields that hold the member at a node, which is a cost center in one hierarchy and an account in another.
const MEMBER_FIELDS: [&str; 3] = ["valfrom", "valto", "nodevalue"];
/// A field name that is made of these words needs no label, whatever its own says.
#[rustfmt::skip]
const PLAIN_WORDS: [&str; 40] = [
    "activity", "amount", "box", "building", "child", "client", "country", "currency", "date", "down", "fax", "floor",
    "from", "high", "id", "left", "level", "location", "low", "name", "nation", "number", "parent", "partner", "po",
    "price", "region", "right", "sign", "source", "status", "tel", "text", "timestamp", "title", "to", "type", "up",
    "valid", "version",
];
/// A shorter word of a label is found in a cryptic name by chance.
const SHORTEST_TELLING_WORD: usize = 4;

pub(super) fn is_snake_case(name: &str) -> bool {
    let is_ascii_snake_case = name.bytes().fold(true, |is, byte| is & matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    is_ascii_snake_case
        || name.chars().all(|letter| !letter.is_uppercase() && (letter.is_alphanumeric() || letter == '_'))
}

/// Whether the query spells a column's name, in an item that is finished. A star passes on the names of another table.
pub(super) fn is_named_here(view: QueryView, column: ColumnId) -> bool {
    let awaits_alias =
        |item: &Item| matches!(item.kind, ItemKind::Expr { alias: None, .. }) && view.tree.lacks_comma(item);
    view.query.name_of(column).is_some_and(|name| !name.is_unknown())
        && view.query.item_of(column).is_none_or(|(_, item)| !awaits_alias(item))
}

/// The field that a column would have to end in, if its name is `name` and does not.
pub(super) fn missing_suffix(view: QueryView, column: ColumnId, name: &str) -> Option<SapField> {
    // A syntax error may have cut the name short.
    let is_intact = view.query.item_of(column).is_none_or(|(select, _)| !view.tree.is_broken(select));
    let field = view.query.copied_or_shifted_field(column).filter(|_| is_intact)?;
    let is_exempt = || {
        matches!(field.kind(), Some(Kind::Technical | Kind::ValidFrom | Kind::ValidTo))
            || [SOURCE_STAMP, LOAD_STAMP].contains(&name)
    };
    let is_named = if name == field.name { is_readable(&field) } else { is_named_after(name, &field) };
    (!is_named && !is_exempt()).then_some(field)
}

/// Finds and offers new names for the output columns of one query.
pub(super) struct Renamer<'a> {
    view: QueryView<'a>,
    unclaimed: OnceCell<Vec<&'a str>>,
    /// Nothing where every run has been seen.
    unseen: OnceCell<Option<Unseen<'a>>>,
}

impl<'a> Renamer<'a> {
    pub fn new(view: QueryView<'a>) -> Self {
        Self { view, unclaimed: OnceCell::new(), unseen: OnceCell::new() }
    }

    /// The name for a column that lacks its field's suffix: the one that its annotation expects, or else a new one.
    pub fn suffixed_name(&self, name: &str, field: &SapField) -> String {
        let expected = self.unclaimed().iter().filter(|name| **name != field.name && is_named_after(name, field));
        expected.exactly_one().map_or_else(|_| with_suffix(name, field), |name| (*name).to_owned())
    }

    pub fn offer(&self, report: &mut Report, column: ColumnId, new: &str) {
        let query = self.view.query;
        let is_free = query.output().and_then(|output| output.get(new)).is_none_or(|other| other == column);
        let is_typed = query.name_of(column).is_some_and(|name| query.sql.map.to_source(name.range).exact);
        let old = &query[column].name;
        let is_needed_unseen = || {
            let unseen = self
                .unseen
                .get_or_init(|| Some(Unseen::of(self.view.snapshot, self.view.definition)).filter(Unseen::may_differ));
            !old.eq_ignore_ascii_case(new) && unseen.as_ref().is_some_and(|it| it.mention(old, Within::Sql).is_some())
        };
        if is_free && is_typed && !is_needed_unseen() {
            let is_annotated =
                |name: &Name| self.view.annotation().is_some_and(|annotation| annotation.field(name).is_some());
            let (old, new) = (old.clone(), Name::from(new));
            let restores = is_annotated(&new) && !is_annotated(&old);
            report.rename_column(ColumnRename { table: Product::of(*self.view), old, new, restores });
        }
    }

    /// The annotated names in snake_case that no column has.
    fn unclaimed(&self) -> &[&'a str] {
        self.unclaimed.get_or_init(|| {
            let names = self.view.annotation().into_iter().flat_map(Annotation::fields).map(AnnotatedField::name);
            let is_free = |name: &str| self.view.query.output().is_some_and(|output| !output.has(name));
            names.filter(|name| is_snake_case(name) && is_free(name)).collect()
        })
    }
}

/// `name` with a field's suffix, which replaces that of another field of its table.
fn with_suffix(name: &str, field: &SapField) -> String {
    let is_cryptic = |word: &str| {
        field.table.field(word).is_some() && !is_readable(&SapField { name: word.into(), ..field.clone() })
    };
    let stem = name.rsplit_once('_').filter(|(_, last)| is_cryptic(last)).map_or(name, |(stem, _)| stem);
    // In `home_plantwerks`, only the underscore is missing. A short or plain name may end a word by chance.
    let is_distinctive = field.name.len() >= SHORTEST_TELLING_WORD && !is_readable(field);
    let stem = stem.strip_suffix(field.name.as_str()).filter(|rest| is_distinctive && !rest.is_empty()).unwrap_or(stem);
    if name == field.name || is_cryptic(name) {
        return field.known().map_or_else(|| sap::alias_for("custom field", &field.name), sap::Field::alias);
    }
    let is_namespaced = field.known().is_some_and(|known| known.is_namespaced);
    format!("{stem}{}{}", if is_namespaced { "__" } else { "_" }, sap::flatten(&field.name))
}

fn is_named_after(name: &str, field: &SapField) -> bool {
    let own = field.name.as_str();
    let has_level = || {
        has_suffix(name.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end_matches('_'), own)
            || name.rsplit_once('_').is_some_and(|(stem, last)| last.parse::<u8>().is_ok() && has_suffix(stem, own))
    };
    let is_in_hierarchy = || {
        HIERARCHY_TABLES.iter().any(|prefix| field.table.name.starts_with(prefix))
            && (name.split('_').any(|word| HIERARCHY_WORDS.contains(&word))
                || MEMBER_FIELDS.contains(&own) && name != own)
    };
    has_suffix(name, own)
        || has_level()
        || own.strip_prefix('r').is_some_and(|rest| has_suffix(name, rest))
        || CLIENT_NAMES.contains(&own) && cortex_model::sap::has_client_suffix(name)
        || ECC_NAMES.iter().any(|(s4, ecc)| own == *s4 && has_suffix(name, ecc))
        || is_in_hierarchy()
}

/// Whether a field's name says what its label says. Without a label, only a custom field is known not to.
fn is_readable(field: &SapField) -> bool {
    let label = field.known().and_then(|known| known.label.as_deref()).filter(|_| !sap::is_custom(&field.name));
    let Some(label) = label else { return !sap::is_custom(&field.name) };
    let is_in_name = |word: &str| word.len() >= SHORTEST_TELLING_WORD && field.name.contains(word);
    let words = sap::flatten(label);
    words.split('_').any(is_in_name)
        || format!("_{words}_").contains(&format!("_{}_", field.name))
        || field.name.split('_').all(|word| PLAIN_WORDS.contains(&word))
}
