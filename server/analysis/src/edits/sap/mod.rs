//! Brings the modelling standards' patterns into a query, each with the requires, CTEs, joins and files that it needs.

mod amounts;
mod dates;
mod fields;
mod filter;
mod joins;
mod lookups;
mod stamps;

use cortex_model::render::Side;
use cortex_model::text::{Name, TextEdit};
use cortex_model::workspace::{QueryView, VariantView};
use cortex_sql::keywords::identifier;
use cortex_sql::resolve::{Read, RelationKind};
use cortex_sql::syntax::{ExprId, Form, SelectId, TableId, TableSource};
use itertools::Itertools;

pub use self::dates::add_breakdown;
pub use self::fields::{add_fields, remove_column, renumber};
pub use self::filter::{add_filter, extend_filter};
pub use self::joins::add_standard_join;
pub use self::lookups::Lookup;
pub use self::stamps::{rewrite_stamp, with_stamps};
use super::script::{self, Code};
use super::{Change, Draft, columns, sql};

/// Collects what new SQL in a query needs around it. Each method gives text to write, and adds only what is missing.
#[derive(Clone)]
pub struct Extension<'a> {
    view: QueryView<'a>,
    edits: Vec<TextEdit>,
    joins: Vec<joins::Added>,
    /// The foundation tables that the manifest must list.
    tables: Vec<Name>,
}

impl<'a> Extension<'a> {
    pub fn new(view: QueryView<'a>) -> Self {
        Self { view, edits: Vec::new(), joins: Vec::new(), tables: Vec::new() }
    }

    /// The edits to the definition itself.
    pub fn edits(mut self) -> Option<Vec<TextEdit>> {
        self.keep_names_unambiguous()?;
        Some(self.edits.into_iter().unique().collect())
    }

    /// The edits, with the manifest's new tables and the annotations of new columns.
    pub fn finish(self) -> Option<Change> {
        let (view, tables) = (self.view, self.tables.clone());
        let mut draft = Draft::new(view.snapshot);
        for table in tables.into_iter().unique() {
            draft.step(VariantView::defer(&view, move |it| script::declare_table(it, &table)))?;
        }
        let change = Change::of(view.path(), self.edits()?);
        draft.step(|snapshot| columns::with_annotations(snapshot, view.path(), &change))?;
        Some(draft.finish())
    }

    /// The other files that `finish` edits for the sake of new tables, for a fix's title.
    pub fn also_in_manifest(&self) -> &'static str {
        let is_new = |table: &Name| script::declare_table(**self.view, table).is_some_and(|it| !it.is_empty());
        if self.tables.iter().any(is_new) { " here and in manifest.yaml" } else { "" }
    }

    /// Writes a fragment in place of a path. An item that had its name from the path keeps that name.
    pub fn replace_path(&mut self, path: ExprId, fragment: &str) -> Option<()> {
        let (view, range) = (self.view, self.view.tree[path].range);
        let select = &view.tree[view.query.place(path)?.select];
        // Only a name can stand in an `UNPIVOT` or after `|> RENAME`, and a pivot groups by what it does not read.
        let renames = select.implied_star().is_some_and(|star| !star.rename.is_empty());
        (matches!(select.form, Form::Standard | Form::Pipe(_)) && !renames).then_some(())?;
        self.edits.push(sql::replace_with_fragment(view, range, fragment)?);
        if let Some(end) = view.tree.end_of_item_named_by(select, path) {
            let alias = format!(" AS {}", identifier(&view.tree.implicit_name(path)?.name));
            self.edits.push(sql::insert(view, end, Side::Left, &alias)?);
        }
        Some(())
    }

    /// The name under which the definition can call a function of one of the framework's helpers.
    pub fn helper(&mut self, stem: &str, function: &str) -> Option<String> {
        Some(self.code(script::helper(self.view.snapshot, self.view.file, stem, function)?))
    }

    fn code(&mut self, code: Code) -> String {
        self.edits.extend(code.edits);
        code.text
    }

    /// The ref to a foundation table, as a JavaScript expression.
    fn reference(&mut self, table: &str) -> Option<String> {
        self.tables.push(table.into());
        Some(self.code(script::sap_reference(self.view, table)?))
    }

    /// A table's alias. One that has none is given one.
    fn alias(&mut self, table: TableId) -> Option<String> {
        let (view, alias) = (self.view, self.view.query.alias(table));
        if view.tree[table].alias.is_some() || matches!(view.query.kind(table), RelationKind::Cte(_)) {
            return Some(identifier(alias));
        }
        // The input of a pipe operator has no place for one.
        if matches!(view.tree[table].source, TableSource::Input(_)) {
            return None;
        }
        let alias = if alias.is_empty() { self.free_alias(self.select_of(table)?, "base") } else { identifier(alias) };
        self.edits.push(sql::insert(view, view.tree[table].range.end(), Side::Left, &format!(" AS {alias}"))?);
        Some(alias)
    }

    fn column(&mut self, table: TableId, name: &str) -> Option<String> {
        Some(format!("{}.{}", self.alias(table)?, identifier(name)))
    }

    fn read(&mut self, read: Read) -> Option<String> {
        self.column(read.table, &self.view.query[read.column].name)
    }

    fn select_of(&self, table: TableId) -> Option<SelectId> {
        Some(self.view.query.relation(table)?.select)
    }

    fn free_alias(&self, select: SelectId, wanted: &str) -> String {
        sql::free_name(wanted, |alias| {
            self.view.query.table_in_scope(select, alias).is_some()
                || self.joins.iter().any(|join| join.select == select && join.alias == alias)
        })
    }
}
