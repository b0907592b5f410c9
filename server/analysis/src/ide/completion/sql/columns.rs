//! Columns. As a whole item of the output, a SAP field comes with its suffixed alias.

use cortex_model::conventions::{OfferedColumn, SapField};
use cortex_model::sap::{self, Kind};
use cortex_model::text::{TextRange, TextSize, fold_case, share_line};
use cortex_model::workspace::UsualAliases;
use cortex_sql::keywords::is_plain_identifier;
use cortex_sql::syntax::{ExprKind, ItemKind, SelectId, TableId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::commas::Commas;
use super::patterns::Pick;
use super::ranking::{TypedEntry, ranked};
use super::{Cursor, Match, filter_text};
use crate::edits::sql;
use crate::ide::{Completion, CompletionKind};

pub(super) fn qualified(cursor: Cursor, select: SelectId, qualifier: TextRange) -> Option<Vec<Completion>> {
    let (query, alias) = (cursor.view.query, cursor.view.sql()[qualifier].trim_matches('`'));
    let lister = Lister::new(cursor, select, qualifier.start());
    // In a broken statement the table may have fallen out of scope, and in a new one it may not be joined yet.
    let anywhere =
        || query.relations().find(|(_, relation)| relation.alias.eq_ignore_ascii_case(alias)).map(|(table, _)| table);
    if let Some(table) = query.table_in_scope(select, alias).or_else(anywhere) {
        return Some(ranked(cursor, lister.columns_of(table, "")));
    }
    let raw = cursor.view.snapshot.sap_table(&alias.into(), cursor.view.build.version);
    raw.is_known().then(|| {
        OfferedColumn::all_of(&raw)
            .filter_map(|column| lister.entry(&column, "", lister.alias(&column).as_deref()))
            .map(|entry| lister.commas.add(entry))
            .collect()
    })
}

/// The columns of every table in scope, each with the qualifier that the query would give it.
pub(super) fn unqualified(cursor: Cursor, select: SelectId) -> Vec<Completion> {
    let query = cursor.view.query;
    let lister = Lister::new(cursor, select, cursor.marker.start());
    let tables = query.tables_in_scope(select).collect_vec();
    let of_table = |table: &TableId| {
        let alias = query.alias(*table);
        let is_qualified = !alias.is_empty() && (tables.len() > 1 || cursor.view.tree[*table].alias.is_some());
        let qualifier = if is_qualified { cursor.name(alias).map(|alias| alias + ".") } else { Some(String::new()) };
        qualifier.map(|qualifier| lister.columns_of(*table, &qualifier)).unwrap_or_default()
    };
    let sees_items = query
        .expr_at(cursor.marker.start())
        .and_then(|expr| query.place(expr))
        .is_some_and(|place| place.part.sees_aliases());
    let own = query.select_output(select).columns.iter().map(|column| &query[*column]);
    let own = own.filter(|column| sees_items && !column.name.is_empty()).filter_map(|column| {
        let of = column.value_type.clone().map(|found| found.of);
        let detail = of.as_ref().map(|of| of.name().to_owned());
        Some((
            lister.commas.add(Completion { detail, ..cursor.named_entry(&column.name, CompletionKind::Column)? }),
            of,
        ))
    });
    ranked(cursor, own.chain(tables.iter().flat_map(of_table)).collect())
}

/// The names of the tables' columns, for a list that takes no qualifiers.
pub(super) fn bare(cursor: Cursor, tables: &[TableId]) -> Vec<Completion> {
    let columns = tables.iter().flat_map(|table| cursor.view.query.offered_columns(*table));
    let entries = columns.unique_by(|column| fold_case(&column.name)).filter_map(|column| {
        Some(Completion {
            detail: column.field.as_ref().and_then(|field| Some(field.known()?.label.as_ref()?.to_string())),
            ..cursor.named_entry(&column.name, CompletionKind::Column)?
        })
    });
    entries.collect()
}

/// The columns that the last table has in common with those before it.
pub(super) fn shared(cursor: Cursor, tables: &[TableId]) -> Vec<Completion> {
    let [earlier @ .., joined] = tables else { return Vec::new() };
    let name = |entry: &Completion| entry.label.to_ascii_lowercase();
    let on_left: FxHashSet<_> = bare(cursor, earlier).iter().map(name).collect();
    bare(cursor, &[*joined]).into_iter().filter(|entry| on_left.contains(&name(entry))).collect()
}

struct Lister<'a> {
    cursor: Cursor<'a>,
    select: SelectId,
    /// Where the path with the marker starts.
    start: TextSize,
    /// Present where an entry names its column.
    aliases: Option<UsualAliases>,
    keyword: String,
    commas: Commas,
}

impl<'a> Lister<'a> {
    fn new(cursor: Cursor<'a>, select: SelectId, start: TextSize) -> Self {
        let aliases =
            is_whole_output_item(cursor, select, start).then(|| cursor.real.usual_aliases(cursor.view.definition));
        Self {
            cursor,
            select,
            start,
            aliases,
            keyword: sql::in_keyword_case(cursor.view, "AS"),
            commas: Commas::around(cursor, start),
        }
    }

    fn columns_of(&self, table: TableId, qualifier: &str) -> Vec<TypedEntry> {
        let mut entries = Vec::new();
        for column in self.cursor.view.query.offered_columns(table) {
            let alias = self.alias(&column);
            let Some(plain) = self.entry(&column, qualifier, alias.as_deref()) else { continue };
            let kind = column.field.as_ref().and_then(SapField::known).map(|known| known.kind).unwrap_or_default();
            // Patterns take longer to work out, and a bare word gets too many entries as it is.
            let is_wanted = Match::of(&plain, self.cursor.typed) != Match::None
                && (qualifier.is_empty() || !self.cursor.typed.is_empty());
            let pick = alias.as_deref().filter(|_| is_wanted);
            let pick = pick.map(|alias| Pick {
                cursor: self.cursor,
                select: self.select,
                start: self.start,
                table,
                column: &column.name,
                alias,
                plain: &plain,
            });
            let pattern = match kind {
                Kind::Amount => pick.and_then(Pick::shifted).map(|entry| self.commas.add(entry)),
                Kind::Date | Kind::PrimaryDate => {
                    pick.and_then(Pick::broken_down).map(|entry| self.commas.add_before(entry))
                }
                _ => None,
            };
            let of = column.value_type.as_ref().map(|found| &found.of);
            entries.extend(
                [Some(self.commas.add(plain)), pattern].into_iter().flatten().map(|entry| (entry, of.cloned())),
            );
        }
        entries
    }

    /// The name that a field needs as an output column, unless it has been given one on its way here.
    fn alias(&self, column: &OfferedColumn) -> Option<String> {
        let field = column.field.as_ref().filter(|field| field.name == column.name)?;
        let aliases =
            self.aliases.as_ref().filter(|_| field.known().is_none_or(|known| known.kind != Kind::Technical))?;
        aliases.of(field).next()
    }

    fn entry(&self, column: &OfferedColumn, qualifier: &str, alias: Option<&str>) -> Option<Completion> {
        let OfferedColumn { name, field, value_type } = column;
        let known = field.as_ref().and_then(SapField::known);
        let version = self.cursor.view.build.version;
        let serves_both = self.cursor.view.definition.variants.iter().any(|other| other.build.version != version);
        let is_absent = known
            .and_then(|known| known.only_in)
            .zip(version)
            .is_some_and(|(only, built)| only != built && !serves_both);
        if is_absent || sap::is_data_aging(name) {
            return None;
        }

        let label = known.and_then(|known| known.label.as_deref());
        // After a dot, even a reserved word needs no backticks.
        let is_bare = !qualifier.is_empty() && is_plain_identifier(name);
        let path = qualifier.to_owned() + &if is_bare { name.to_string() } else { self.cursor.name(name)? };
        let words = [Some(name.as_str()), alias, label].into_iter().flatten();
        let facts = [label, value_type.as_ref().map(|found| found.of.name())].into_iter().flatten().join(", ");
        let detail = [qualifier.trim_end_matches('.'), &facts].into_iter().filter(|part| !part.is_empty()).join(": ");
        Some(Completion {
            text: alias.map_or(path.clone(), |alias| format!("{path} {} {alias}", self.keyword)),
            filter_text: Some(filter_text(words, self.cursor.typed)),
            detail: Some(detail).filter(|detail| !detail.is_empty()),
            ..self.cursor.entry(name.as_str(), CompletionKind::Column)
        })
    }
}

/// Whether the path with the marker is all of an item that the table outputs, and has no alias yet.
fn is_whole_output_item(cursor: Cursor, select: SelectId, start: TextSize) -> bool {
    let (query, tree) = (cursor.view.query, cursor.view.tree);
    let is_output = query.root().is_some_and(|root| query.selects_of(root).contains(&select));
    let is_unnamed_path = |item: &ItemKind| match item {
        // A word on a later line is the next item, whose comma is yet to be typed.
        ItemKind::Expr { expr, alias } => {
            matches!(tree[*expr].kind, ExprKind::Path(_))
                && !alias.as_ref().is_some_and(|alias| share_line(cursor.view.sql(), cursor.marker, alias.range))
        }
        ItemKind::Star(_) | ItemKind::Unknown => false,
    };
    let is_item = tree[select].items.iter().any(|item| item.range.start() == start && is_unnamed_path(&item.kind));
    is_output && is_item && !cursor.is_before("AS") && cursor.view.follows_standards()
}
