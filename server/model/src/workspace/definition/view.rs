//! A variant, a table or a query together with all that surrounds it. Each view derefs to the one around it.

use std::ops::Deref;
use std::sync::Arc;

use cortex_sql::resolve::ColumnId;
use cortex_sql::syntax::{Ddl, Ident, Item, ItemKind, Tree};
use itertools::Itertools;

use super::{Definition, ResolvedAction, Variant};
use crate::conventions::{LOAD_STAMP, SapQuery};
use crate::files::File;
use crate::path::FilePath;
use crate::project::Build;
use crate::project::annotation::Annotation;
use crate::render::options::OptionQuery;
use crate::render::{Action, ActionKind, Ref, RefKind, Rendering, Role};
use crate::text::{TextRange, TextSize};
use crate::workspace::{Resolution, Snapshot};

#[derive(Clone, Copy)]
pub struct VariantView<'a> {
    pub snapshot: &'a Snapshot,
    pub definition: &'a Definition,
    pub file: &'a File,
    pub variant: &'a Variant,
    pub build: &'a Build,
    pub rendering: &'a Rendering,
    position: usize,
}

#[derive(Clone, Copy)]
pub struct TableView<'a> {
    pub action: &'a Action,
    pub table: &'a ResolvedAction,
    around: VariantView<'a>,
    position: usize,
}

#[derive(Clone, Copy)]
pub struct QueryView<'a> {
    pub query: &'a Arc<SapQuery>,
    pub tree: &'a Tree,
    around: TableView<'a>,
    position: usize,
}

impl Definition {
    pub fn views<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = VariantView<'a>> {
        self.variants.iter().enumerate().map(move |(position, variant)| {
            let Variant { build, rendering, .. } = variant;
            VariantView { snapshot, definition: self, file: &self.file, variant, build, rendering, position }
        })
    }

    /// Each distinct resolved text, with the first build that has it. A full run comes before its incremental one.
    pub fn query_views<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = QueryView<'a>> {
        let all = self.views(snapshot).flat_map(VariantView::tables).flat_map(TableView::queries);
        all.unique_by(|view| Arc::as_ptr(view.query))
    }

    /// Each place in the SQL, in any variant, where the text typed at a source offset lands.
    pub fn sql_positions<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        source: TextSize,
    ) -> impl Iterator<Item = (QueryView<'a>, TextSize)> {
        let views = self.query_views(snapshot);
        views.flat_map(move |view| view.query.sql.map.to_sql(source).into_iter().map(move |offset| (view, offset)))
    }
}

impl<'a> VariantView<'a> {
    pub fn path(&self) -> &'a FilePath {
        &self.file.path
    }

    pub fn annotation(&self) -> Option<Annotation<'a>> {
        Some(Annotation::new(self.snapshot.files().get(self.build.annotation.as_ref()?)?))
    }

    /// Whether its JavaScript parses and ran without a failure, which could have cost it a column or an option.
    pub fn has_sound_script(&self) -> bool {
        self.rendering.problems.is_empty() && self.file.script().errors.is_empty()
    }

    /// Each `ref` and `resolve` of every query, with what it names.
    pub fn resolved_refs(self) -> impl Iterator<Item = (&'a Ref, &'a Resolution)> {
        let refs = self.rendering.queries().flat_map(|sql| &sql.refs).filter(|found| found.kind != RefKind::Own);
        refs.filter_map(move |found| Some((found, self.variant.resolution(&found.arguments)?)))
    }

    pub fn tables(self) -> impl Iterator<Item = TableView<'a>> {
        let pairs = self.rendering.actions.iter().zip(&self.variant.tables).enumerate();
        pairs.map(move |(position, (action, table))| TableView { action, table, around: self, position })
    }

    /// The table that the file's annotation and settings are for: the one named after it, else the first.
    pub fn main_table(self) -> Option<TableView<'a>> {
        self.tables()
            .filter(TableView::is_published)
            .find_or_first(|table| table.name().eq_ignore_ascii_case(self.build.stem()))
    }

    /// For the title of a fix that also edits the annotation: ` here and in orders.yaml`, or nothing without one.
    pub fn also_in_annotation(&self) -> String {
        self.build.annotation.iter().map(|path| format!(" here and in {}", path.file_name())).collect()
    }

    /// Turns a function of this view into one of a snapshot, which finds the view there again. Fixes are made this way.
    pub fn defer<T, F: Fn(VariantView) -> Option<T>>(&self, compute: F) -> impl Fn(&Snapshot) -> Option<T> + use<T, F> {
        let (path, position) = (self.path().clone(), self.position);
        move |snapshot| compute(snapshot.definition(&path)?.views(snapshot).nth(position)?)
    }
}

impl<'a> TableView<'a> {
    pub fn name(&self) -> &'a str {
        &self.action.target.name
    }

    /// Whether it is a table, a view or an incremental, rather than an operation, an assertion or a declaration.
    pub fn is_published(&self) -> bool {
        self.action.kind.is_dataset()
    }

    /// Whether it is known to be a table or an incremental.
    pub fn is_stored(&self) -> bool {
        self.action.has_known_options && matches!(self.action.kind, ActionKind::Table | ActionKind::Incremental)
    }

    pub fn follows_standards(&self) -> bool {
        self.is_published() && self.build.follows_modelling_standards() && !self.keeps_version_6_names()
    }

    /// A clone of a compatibility product is there to keep names such as `OrderType_AUART`, in any namespace.
    fn keeps_version_6_names(&self) -> bool {
        let summary = &self.table.summary;
        let is_capitalised = |name: &str| name.starts_with(|first: char| first.is_ascii_uppercase());
        let ends_in_field = |name: &str| name.rsplit_once('_').is_some_and(|(_, field)| is_capitalised(field));
        let capitalised = || summary.columns().filter(|column| is_capitalised(&column.name));
        self.build.module.is_for_consumption()
            && summary.column(&LOAD_STAMP.into()).is_none()
            && capitalised().any(|column| ends_in_field(&column.name))
            && capitalised().count() * 2 > summary.columns().count()
    }

    pub fn queries(self) -> impl Iterator<Item = QueryView<'a>> {
        let queries = self.table.queries().iter().enumerate();
        queries.map(move |(position, query)| QueryView { query, tree: &query.tree, around: self, position })
    }

    /// The SQL of one of its options, over its own columns. It is not kept.
    pub fn resolve_option(&self, option: &OptionQuery) -> Arc<SapQuery> {
        Arc::new(self.table.resolve_over_own_table(&option.sql))
    }

    /// A view of what `resolve_option` gave. Nothing can be deferred from it.
    pub fn option_view(self, query: &'a Arc<SapQuery>) -> QueryView<'a> {
        QueryView { query, tree: &query.tree, around: self, position: usize::MAX }
    }

    /// The main query of a full run, or of an incremental one, which is the same unless their texts differ.
    pub fn main_query(self, incremental: bool) -> Option<QueryView<'a>> {
        self.queries()
            .filter(|view| view.query.sql.role == Role::Query && (incremental || !view.query.sql.incremental))
            .last()
    }

    /// The distinct main queries of an incremental table that is known to merge on a key, that of a full run first.
    pub fn merged_queries(self) -> impl Iterator<Item = QueryView<'a>> {
        let is_merged = !self.action.merge_key().is_empty();
        let queries = is_merged.then(|| self.queries()).into_iter().flatten();
        queries.filter(|view| view.query.sql.role == Role::Query)
    }

    pub fn defer<T, F: Fn(TableView) -> Option<T>>(&self, compute: F) -> impl Fn(&Snapshot) -> Option<T> + use<T, F> {
        let position = self.position;
        self.around.defer(move |variant| compute(variant.tables().nth(position)?))
    }
}

impl<'a> QueryView<'a> {
    pub fn sql(&self) -> &'a str {
        &self.query.sql.text
    }

    /// What the author typed to get this part of the SQL: the same text, or the `${…}` that yields it.
    pub fn source(&self, sql: TextRange) -> TextRange {
        self.query.sql.map.to_source(sql).range
    }

    /// Like `source`, but narrowed to the name of the innermost helper whose call yields this part of the SQL.
    pub fn call_source(&self, sql: TextRange) -> TextRange {
        let calls = self.query.sql.helper_calls.iter().filter(|call| call.sql.is_some_and(|it| it.contains_range(sql)));
        let typed = self.query.sql.map.to_source(sql);
        calls.filter(|_| !typed.exact).min_by_key(|call| call.range.len()).map_or(typed.range, |call| call.name_range)
    }

    /// Like `source`, but a table that a ref prints leads to the name in the ref.
    pub fn source_of_name(&self, sql: TextRange) -> TextRange {
        let printing = self.query.sql.refs.iter().find(|it| it.sql.is_some_and(|printed| printed.contains_range(sql)));
        printing.map_or_else(|| self.source(sql), |found| found.range)
    }

    /// Whether the rows of this query become a table that others can read.
    pub fn is_published_query(&self) -> bool {
        self.is_published() && self.query.sql.role == Role::Query
    }

    /// The output column of this name, if the query publishes one.
    pub fn published_column(&self, name: &str) -> Option<ColumnId> {
        self.query.output().filter(|_| self.is_published_query())?.get(name)
    }

    /// Its statements that create, alter or drop the table that it belongs to.
    pub fn own_ddl(self) -> impl Iterator<Item = &'a Ddl> {
        self.action.target.ddl_in(self.tree)
    }

    /// The names of the table's own columns in its `ALTER` statements.
    pub fn altered_columns(self) -> impl Iterator<Item = &'a Ident> {
        self.own_ddl().flat_map(Ddl::altered_columns).map(|(column, _)| column)
    }

    /// The columns of the table's unique key, if all of them are among the output.
    pub fn key_columns(&self) -> Option<Vec<ColumnId>> {
        self.action.unique_keys.iter().map(|key| self.published_column(key.name.trim_matches('`'))).collect()
    }

    /// Where the author names an output column, or else the star that passes it on.
    pub fn column_source(&self, column: ColumnId) -> TextRange {
        let (item, name) = (self.query.item_of(column).map(|(_, item)| item), self.query.name_of(column));
        let is_written_star = |item: &Item| matches!(&item.kind, ItemKind::Star(star) if !star.is_implied);
        let is_own =
            |name: &TextRange| item.is_none_or(|item| !is_written_star(item) || item.range.contains_range(*name));
        let place = name.map(|name| name.range).filter(is_own).or(item.map(|item| item.range));
        place.map_or(self.action.range, |place| self.source(place))
    }

    /// After an edit, ids and ranges differ, but this still finds the same query.
    pub fn defer<T, F: Fn(QueryView) -> Option<T>>(&self, compute: F) -> impl Fn(&Snapshot) -> Option<T> + use<T, F> {
        let position = self.position;
        self.around.defer(move |table| compute(table.queries().nth(position)?))
    }
}

impl<'a> Deref for TableView<'a> {
    type Target = VariantView<'a>;

    fn deref(&self) -> &VariantView<'a> {
        &self.around
    }
}

impl<'a> Deref for QueryView<'a> {
    type Target = TableView<'a>;

    fn deref(&self) -> &TableView<'a> {
        &self.around
    }
}
