//! Compares what a definition builds before a change and after it.

use std::sync::Arc;

use cortex_model::path::FilePath;
use cortex_model::project::Build;
use cortex_model::render::{Action, Named, RenderProblemKind, RenderedSql, Rendering};
use cortex_model::text::{Name, TextRange, fold_case};
use cortex_model::workspace::Snapshot;
use cortex_sql::syntax::{self, Cte, Token, TokenKind, Tree};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Whether each build still gives the same actions. One that Dataform refused had no meaning to keep.
pub(super) fn is_kept(snapshot: &Snapshot, changed: &Snapshot, path: &FilePath) -> bool {
    let Some(before) = snapshot.rendered(path).filter(|it| it.file.script().errors.is_empty()) else { return true };
    let Some(after) = changed.rendered(path) else { return false };
    let mut compiled = before.builds.iter().filter(|(_, rendering)| !has_failed(rendering));
    compiled.all(|(build, old)| {
        let same = after.builds.iter().find(|(other, _)| is_same_build(build, other));
        same.is_some_and(|(_, new)| {
            Arc::ptr_eq(old, new) || !has_failed(new) && all_pairs(&old.actions, &new.actions, is_same_action)
        })
    })
}

fn has_failed(rendering: &Rendering) -> bool {
    rendering.problems.iter().any(|problem| problem.kind != RenderProblemKind::UndefinedInSql)
}

fn is_same_build(old: &Build, new: &Build) -> bool {
    (&old.instance.id, old.version, &old.environment, old.is_enabled)
        == (&new.instance.id, new.version, &new.environment, new.is_enabled)
}

fn is_same_action(old: &Action, new: &Action) -> bool {
    let has_same_name = |old: &Named, new: &Named| old.name == new.name;
    (old.kind, &old.target, old.is_disabled, old.has_output) == (new.kind, &new.target, new.is_disabled, new.has_output)
        && all_pairs(&old.unique_keys, &new.unique_keys, has_same_name)
        && all_pairs(old.partition_by.as_slice(), new.partition_by.as_slice(), has_same_name)
        && all_pairs(&old.cluster_by, &new.cluster_by, has_same_name)
        && old.overwrites_partitions == new.overwrites_partitions
        && all_pairs(old.update_partition_filter.as_slice(), new.update_partition_filter.as_slice(), has_same_name)
        && all_pairs(&old.incremental_predicates, &new.incremental_predicates, has_same_name)
        && all_pairs(&full_run(old), &full_run(new), is_same_statement)
        && all_pairs(&old.incremental_run, &new.incremental_run, is_same_statement)
}

fn full_run(action: &Action) -> Vec<Arc<RenderedSql>> {
    action.queries.iter().filter(|sql| !sql.incremental).cloned().collect()
}

fn is_same_statement(old: &Arc<RenderedSql>, new: &Arc<RenderedSql>) -> bool {
    old.role == new.role
        && (old.text == new.text
            || effective_tokens(&syntax::parse(&old.text)) == effective_tokens(&syntax::parse(&new.text)))
}

fn all_pairs<T>(old: &[T], new: &[T], agree: impl Fn(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| agree(old, new))
}

/// The tokens without comments, CTEs that nothing reads, and the punctuation of `WITH` lists.
fn effective_tokens(tree: &Tree) -> Vec<&str> {
    let tokens = tree.tokens.iter().filter(|token| token.kind != TokenKind::Comment).collect_vec();
    let positions = |range: TextRange| {
        tokens.partition_point(|it| it.range.start() < range.start())
            ..tokens.partition_point(|it| it.range.start() < range.end())
    };
    let mut is_idle = vec![false; tokens.len()];
    let mentions = names_by_key(tree, &tokens);
    let mut is_read = |cte: &Cte| {
        let own = positions(cte.range);
        let is_read = mentions.get(&cte.name.key()).into_iter().flatten().any(|at| !own.contains(at) && !is_idle[*at]);
        if !is_read {
            is_idle[own].fill(true);
        }
        is_read
    };
    // A CTE is read only by what follows it, so going backwards finds those that only an unread one reads.
    let last_first = tree.ctes.iter().sorted_by_key(|cte| std::cmp::Reverse(cte.range.end()));
    let read: Vec<_> = last_first.filter(|cte| is_read(cte)).map(|cte| cte.range.start()).sorted().collect();
    for with in tree.queries.iter().filter_map(|query| query.with.as_ref()) {
        let ctes = with.ctes.iter().map(|cte| tree[*cte].range).collect_vec();
        if ctes.iter().all(|cte| read.binary_search(&cte.start()).is_err()) {
            is_idle[positions(with.keyword)].fill(true);
        }
        for (before, after) in ctes.iter().tuple_windows() {
            for at in positions(TextRange::new(before.end(), after.start())) {
                is_idle[at] |= &(*tree.text)[tokens[at].range] == ",";
            }
        }
    }
    tokens.iter().zip(is_idle).filter(|(_, is_idle)| !is_idle).map(|(token, _)| &(*tree.text)[token.range]).collect()
}

/// The positions of each name among `tokens`.
fn names_by_key(tree: &Tree, tokens: &[&Token]) -> FxHashMap<Name, Vec<usize>> {
    let mut found = FxHashMap::<_, Vec<_>>::default();
    for (position, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Name) {
        found.entry(fold_case(&(*tree.text)[token.range].trim_matches('`').into())).or_default().push(position);
    }
    found
}
