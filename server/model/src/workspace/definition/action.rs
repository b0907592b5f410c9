//! The resolved texts of one action.

use std::sync::{Arc, OnceLock};

use cortex_sql::syntax::{self, Ddl};

use super::catalog::{Reads, Surroundings};
use crate::conventions::{SapQuery, StoredTable, Summary};
use crate::project::Build;
use crate::render::{Action, ActionKind, RenderedSql, Role, Target};
use crate::text::Name;
use crate::workspace::Snapshot;

pub struct ResolvedAction {
    pub summary: Arc<Summary>,
    target: Target,
    /// The options on which the summary rests.
    storage: Storage,
    texts: Vec<Arc<RenderedSql>>,
    reads: Reads,
    /// These take most of the memory. They can be dropped, as the other fields are enough to make them again.
    queries: OnceLock<Vec<Arc<SapQuery>>>,
}

impl ResolvedAction {
    /// `parsed` are queries whose trees can be used again for an equal text.
    pub(super) fn resolve(snapshot: &Snapshot, build: &Build, action: &Action, parsed: &[&Arc<SapQuery>]) -> Self {
        let summarise =
            |query: Option<&SapQuery>| Summary::new(action.target.name.clone(), build.definition.clone(), query);
        let mut surroundings = Surroundings::asking(snapshot, build, &action.target, Arc::new(summarise(None)));
        let queries = resolve_texts(&action.queries, parsed, &mut surroundings, |full, is_reshaped| {
            let mut summary = summarise(Some(full)).with_facts(full, action);
            summary.complete &= !is_reshaped;
            Arc::new(summary)
        });
        Self {
            summary: surroundings.own.clone(),
            target: action.target.clone(),
            storage: storage(action),
            texts: action.queries.clone(),
            reads: surroundings.into_reads(),
            queries: queries.into(),
        }
    }

    /// One for each of the action's rendered texts.
    pub fn queries(&self) -> &[Arc<SapQuery>] {
        self.queries.get_or_init(|| {
            let unknown = Summary::new(self.summary.name.clone(), self.summary.path.clone(), None);
            let mut surroundings = Surroundings::recalling(self.reads.clone(), &self.target, Arc::new(unknown));
            resolve_texts(&self.texts, &[], &mut surroundings, |_, _| self.summary.clone())
        })
    }

    /// Resolves a query that reads nothing but the table itself.
    pub(super) fn resolve_over_own_table(&self, sql: &Arc<RenderedSql>) -> SapQuery {
        let surroundings = Surroundings::recalling(Reads::default(), &self.target, self.summary.clone());
        surroundings.resolve(sql.clone(), Arc::new(syntax::parse(&sql.text)))
    }

    /// The tables outside it that its texts read. Unlike `queries`, this never has to resolve anything.
    pub fn reads(&self) -> impl Iterator<Item = (&Target, Option<&StoredTable>)> {
        self.reads.iter()
    }

    pub(super) fn queries_at_hand(&self) -> &[Arc<SapQuery>] {
        self.queries.get().map_or(&[], Vec::as_slice)
    }

    pub(super) fn without_queries(&self) -> Self {
        let Self { summary, target, texts, reads, .. } = self;
        let (summary, target, texts, reads) = (summary.clone(), target.clone(), texts.clone(), reads.clone());
        Self { summary, target, storage: self.storage.clone(), texts, reads, queries: OnceLock::new() }
    }

    pub(super) fn is_current(&self, snapshot: &Snapshot, build: &Build) -> bool {
        self.reads.are_current(snapshot, build)
    }

    /// Whether resolving an action of another build of the same file would give this again.
    pub(super) fn stands_for(&self, snapshot: &Snapshot, build: &Build, action: &Action) -> bool {
        let [own, other] =
            [&self.texts, &action.queries].map(|texts| texts.iter().map(|sql| (sql.role, sql.incremental, &sql.text)));
        self.target == action.target
            && self.storage == storage(action)
            && own.eq(other)
            && self.is_current(snapshot, build)
    }
}

/// The kind of an action, and the key on which it merges.
type Storage = (ActionKind, Vec<Name>);

fn storage(action: &Action) -> Storage {
    (action.kind, action.merge_key())
}

/// `summarise` gets the full run's query, and whether a post-operation gives the table further columns.
fn resolve_texts(
    texts: &[Arc<RenderedSql>],
    parsed: &[&Arc<SapQuery>],
    surroundings: &mut Surroundings,
    summarise: impl FnOnce(&SapQuery, bool) -> Arc<Summary>,
) -> Vec<Arc<SapQuery>> {
    let tree_of = |sql: &Arc<RenderedSql>| match parsed.iter().find(|query| query.sql.text == sql.text) {
        Some(query) => query.tree.clone(),
        None => Arc::new(syntax::parse(&sql.text)),
    };
    let trees: Vec<_> = texts.iter().map(tree_of).collect();
    let resolve = |position: usize, surroundings: &mut Surroundings| {
        // A full run knows nothing of what only an incremental one declares.
        let is_in_run =
            |sql: &RenderedSql| sql.role != Role::Query && (texts[position].incremental || !sql.incremental);
        let scripts = texts.iter().zip(&trees).filter(|(sql, _)| is_in_run(sql));
        surroundings.scripts = scripts.map(|(_, tree)| tree.clone()).collect();
        Arc::new(surroundings.resolve(texts[position].clone(), trees[position].clone()))
    };

    // An incremental run reads the table that the full run has made, so that goes first.
    let full = texts.iter().position(|sql| sql.role == Role::Query);
    let full = full.map(|position| (position, resolve(position, surroundings)));
    if let Some((_, query)) = &full {
        let after = texts.iter().zip(&trees).filter(|(sql, _)| sql.role == Role::PostOp);
        let is_reshaped = after.flat_map(|(_, tree)| surroundings.target.ddl_in(tree)).any(Ddl::may_add_columns);
        surroundings.own = summarise(query, is_reshaped);
    }
    let queries = (0..texts.len()).map(|position| match &full {
        Some((at, query)) if *at == position => query.clone(),
        _ => resolve(position, surroundings),
    });
    queries.collect()
}
