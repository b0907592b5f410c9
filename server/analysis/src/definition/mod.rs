//! A definition file, rendered and resolved for each build that it serves. Every feature reads this model.

mod annotated;
mod catalog;
mod rendered;
mod view;

use std::sync::{Arc, OnceLock};

use itertools::Itertools;

pub(crate) use self::annotated::Annotated;
use self::catalog::{Reads, Surroundings};
pub(crate) use self::rendered::Rendered;
pub use self::view::{QueryView, TableView, VariantView};
use crate::files::File;
use crate::project::Build;
use crate::query::{Query, Summary};
use crate::render::{Action, RefKind, Rendering, Role, Target};
use crate::rules::Report;
use crate::snapshot::{Resolution, Snapshot};
use crate::syntax::sql::{self, Tree};

pub struct Definition {
    pub file: Arc<File>,
    /// One for each build, the configured SAP version first.
    pub variants: Vec<Variant>,
    /// What the rules have found in it, which holds for as long as it does.
    pub(crate) reports: OnceLock<Vec<Report>>,
    rendered: Arc<Rendered>,
}

pub struct Variant {
    pub build: Build,
    pub rendering: Arc<Rendering>,
    /// One for each of the rendering's actions. Variants share the tables that come out the same.
    pub tables: Vec<Arc<Table>>,
    /// What each distinct ref names, by its arguments.
    resolutions: Vec<(Target, Resolution)>,
}

pub struct Table {
    /// One for each of the action's rendered texts.
    pub queries: Vec<Arc<Query>>,
    pub summary: Arc<Summary>,
    target: Target,
    reads: Reads,
}

impl Definition {
    /// Returns `earlier` itself if nothing that it rests on has changed.
    pub(crate) fn resolve(snapshot: &Snapshot, rendered: Arc<Rendered>, earlier: Option<Arc<Self>>) -> Arc<Self> {
        if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.is_current(snapshot, &rendered)) {
            return earlier.clone();
        }
        let mut variants: Vec<Variant> = Vec::new();
        for (build, guessed) in &rendered.builds {
            let resolutions = resolutions(snapshot, build, guessed);
            let rendering = rendered.with_resolved_refs(snapshot, build, guessed, &resolutions);
            let same_file = variants.iter().flat_map(|variant| &variant.tables).collect_vec();
            let known = same_file.iter().copied().chain(earlier.iter().flat_map(|earlier| earlier.tables()));
            let parsed = known.flat_map(|table| &table.queries).collect_vec();
            let tables = rendering.actions.iter().map(|action| {
                let same = same_file.iter().find(|table| table.stands_for(snapshot, build, action));
                same.map_or_else(
                    || Arc::new(Table::resolve(snapshot, build, action, &parsed)),
                    |table| (*table).clone(),
                )
            });
            let tables = tables.collect();
            variants.push(Variant { build: build.clone(), rendering, tables, resolutions });
        }
        Arc::new(Self { file: rendered.file.clone(), variants, reports: OnceLock::new(), rendered })
    }

    /// Each distinct resolved text.
    pub fn queries(&self) -> impl Iterator<Item = &Arc<Query>> {
        self.tables().unique_by(|table| Arc::as_ptr(table)).flat_map(|table| &table.queries)
    }

    /// Whether it parses and runs, and all its SQL parses.
    pub fn is_sound(&self) -> bool {
        self.file.script().errors.is_empty()
            && self.variants.iter().all(|variant| variant.rendering.problems.is_empty())
            && self.queries().all(|query| query.tree.errors.is_empty())
    }

    fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.variants.iter().flat_map(|variant| &variant.tables)
    }

    fn is_current(&self, snapshot: &Snapshot, rendered: &Arc<Rendered>) -> bool {
        let is_current = |Variant { build, tables, resolutions, .. }: &Variant| {
            resolutions.iter().all(|(wanted, found)| snapshot.resolve(wanted, build.version) == *found)
                && tables.iter().all(|table| table.reads.are_current(snapshot, build))
        };
        Arc::ptr_eq(&self.rendered, rendered) && self.variants.iter().all(is_current)
    }
}

impl Variant {
    /// What a ref with these arguments names. `self` names nothing.
    pub fn resolution(&self, arguments: &Target) -> Option<&Resolution> {
        self.resolutions.iter().find(|(wanted, _)| wanted == arguments).map(|(_, resolution)| resolution)
    }
}

impl Table {
    /// `parsed` are queries whose trees can be used again for an equal text.
    fn resolve(snapshot: &Snapshot, build: &Build, action: &Action, parsed: &[&Arc<Query>]) -> Self {
        let tree_of = |text: &str| match parsed.iter().find(|query| query.sql.text == text) {
            Some(query) => query.tree.clone(),
            None => Arc::new(sql::parse(text)),
        };
        let texts: Vec<(_, Arc<Tree>)> = action.queries.iter().map(|sql| (sql, tree_of(&sql.text))).collect();
        let scripts = texts.iter().filter(|(sql, _)| sql.role != Role::Query).map(|(_, tree)| tree.clone()).collect();
        let summarise =
            |query: Option<&Query>| Arc::new(Summary::new(action.target.name.clone(), build.definition.clone(), query));

        // An incremental run reads the table that the full run has made, so that goes first.
        let mut surroundings = Surroundings::new(snapshot, build, &action.target, summarise(None), scripts);
        let resolve = |position: usize, surroundings: &Surroundings| {
            Arc::new(Query::resolve(texts[position].0.clone(), texts[position].1.clone(), surroundings))
        };
        let full = texts.iter().position(|(sql, _)| sql.role == Role::Query);
        let full = full.map(|position| (position, resolve(position, &surroundings)));
        surroundings.own = summarise(full.as_ref().map(|(_, query)| query.as_ref()));
        let queries = (0..texts.len()).map(|position| match &full {
            Some((at, query)) if *at == position => query.clone(),
            _ => resolve(position, &surroundings),
        });
        let queries = queries.collect();
        Self {
            queries,
            summary: surroundings.own.clone(),
            target: action.target.clone(),
            reads: surroundings.into_reads(),
        }
    }

    /// Whether resolving an action of another build of the same file would give this again.
    fn stands_for(&self, snapshot: &Snapshot, build: &Build, action: &Action) -> bool {
        let own = self.queries.iter().map(|query| &query.sql).map(|sql| (sql.role, sql.incremental, &sql.text));
        self.target == action.target
            && own.eq(action.queries.iter().map(|sql| (sql.role, sql.incremental, &sql.text)))
            && self.reads.are_current(snapshot, build)
    }
}

fn resolutions(snapshot: &Snapshot, build: &Build, rendering: &Rendering) -> Vec<(Target, Resolution)> {
    let refs = rendering.queries().flat_map(|sql| &sql.refs).filter(|found| found.kind != RefKind::Own);
    let wanted = refs.map(|found| &found.arguments).unique();
    wanted.map(|wanted| (wanted.clone(), snapshot.resolve(wanted, build.version))).collect()
}
