//! Turns a traced action into its options and its SQL, each tied to its source.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::evaluator::{Options, SiteId, TracedAction, TracedTest, TracedText};
use super::options::{self, OptionQuery, SqlOption, WrittenOptions};
use super::origins::{Origins, Scope};
use super::placement::Placement;
use super::program::Site;
use super::{Action, Assertions, Named, NamedTarget, RenderProblem, RenderedSql, Role, SourceMap, Target, UnitTest};
use crate::syntax::script::{BlockKind, Node};
use crate::text::{Name, TextRange, TextSize, range};

pub(super) fn from_trace(traced: TracedAction, origins: &Origins, problems: &mut Vec<RenderProblem>) -> Action {
    let (options, script) = (traced.options, origins.script);
    let place = OptionPlace::new(options.site, origins);
    let range = place.range;
    let mut option_faults = options::action_faults(&options, script, &place.written, range);
    option_faults.extend(options::method_faults(&options.given, origins.program, range));
    let all = |path: &[&str], names: Vec<Name>| names.into_iter().map(|name| place.named(path, name)).collect_vec();
    let key_option =
        if place.written.member(&["assertions", "uniqueKeys"]).is_some() { "uniqueKeys" } else { "uniqueKey" };
    let calls = options.given.calls.iter().filter(|call| !call.argument.is_empty());
    let where_block = script.sqlx.as_ref().and_then(|sqlx| sqlx.block(BlockKind::IncrementalWhere));
    let options_text = std::iter::once(options.given.options.to_string())
        .chain(calls.map(|call| format!(".{}({})", call.method, call.argument)))
        .chain(where_block.map(|block| script.source()[block.range].to_owned()))
        .join("\n");
    let has_incremental_where = where_block.is_some() || options.given.calls.iter().any(|call| call.method == "where");
    let option_queries = place.queries(&options, key_option);
    let asserted = options.assertions;

    let mut queries: Vec<Arc<RenderedSql>> = Vec::new();
    let mut incremental_run = Vec::new();
    for mut text in traced.texts {
        if text.role == Role::Query {
            text.statements.truncate(1);
        }
        let (role, in_incremental_run) = (text.role, text.incremental.then(|| text.statements.clone()));
        let is_shared = |sql: &String| {
            queries.iter().any(|full| (full.role, full.incremental, &full.text) == (text.role, false, sql))
        };
        text.statements.retain(|sql| {
            !(text.incremental && is_shared(sql)) && (text.role == Role::Query || !sql.trim().is_empty())
        });
        queries.extend(statements(text, origins, range, problems).into_iter().map(Arc::new));
        let rendered = |text: &String| queries.iter().find(|sql| sql.role == role && sql.text == *text).cloned();
        incremental_run.extend(in_incremental_run.iter().flatten().filter_map(rendered));
    }
    Action {
        kind: options.kind,
        target: options.target,
        has_known_options: options.is_known && !script.has_lost_code,
        has_output: options.has_output,
        is_disabled: options.is_disabled,
        unique_keys: all(&["uniqueKey"], options.unique_keys),
        partition_by: options.partition_by.map(|sql| place.named(&["partitionBy"], sql)),
        cluster_by: all(&["clusterBy"], options.cluster_by),
        requires_partition_filter: options.requires_partition_filter,
        on_schema_change: options.on_schema_change,
        is_protected: options.is_protected,
        update_partition_filter: options
            .update_partition_filter
            .map(|sql| place.named(&["updatePartitionFilter"], sql)),
        incremental_predicates: all(&["incrementalPredicates"], options.incremental_predicates),
        assertions: Assertions {
            unique_keys: asserted.unique_keys.into_iter().map(|key| all(&["assertions", key_option], key)).collect(),
            non_null: all(&["assertions", "nonNull"], asserted.non_null),
            row_conditions: all(&["assertions", "rowConditions"], asserted.row_conditions),
        },
        dependencies: options
            .dependencies
            .into_iter()
            .map(|target| place.named_target("dependencies", target))
            .collect(),
        overwrites_partitions: options.overwrites_partitions,
        is_materialized_view: options.is_materialized_view,
        has_incremental_where,
        options_text,
        option_faults,
        option_queries,
        range,
        queries,
        incremental_run,
    }
}

pub(super) fn test_from_trace(traced: TracedTest, origins: &Origins) -> UnitTest {
    let (place, script) = (OptionPlace::new(traced.site, origins), origins.script);
    let blocks = script.sqlx.iter().flat_map(|sqlx| sqlx.blocks(BlockKind::Input));
    let labelled =
        blocks.map(|block| input_target(&script.source()[TextRange::new(block.range.start(), block.body.start())]));
    UnitTest {
        subject: traced.subject.map(|target| place.named_target("dataset", target)),
        inputs: traced.inputs.into_iter().chain(labelled).collect(),
        option_faults: options::test_faults(&traced.options, script, &place.written, place.range),
        range: place.range,
    }
}

/// Reads the head of a block such as `input "dataset", "name" {`.
fn input_target(head: &str) -> Option<Target> {
    let labels: Vec<_> = head.split('"').skip(1).step_by(2).collect();
    let mut parts = labels.into_iter().rev().map(Name::from);
    Some(Target { name: parts.next()?, dataset: parts.next(), project: parts.next() })
}

/// Where the options of one action or test are in the source.
struct OptionPlace<'a> {
    origins: &'a Origins<'a>,
    written: WrittenOptions<'a>,
    /// The arguments of the call and of the methods chained to it, or the `config` block.
    sources: Vec<TextRange>,
    /// The function's name, or the word `config`.
    range: TextRange,
}

impl<'a> OptionPlace<'a> {
    fn new(site: SiteId, origins: &'a Origins<'a>) -> Self {
        const METHODS: [&str; 6] = ["config", "uniqueKey", "bigquery", "assertions", "dependencies", "dataset"];
        let (site, script) = (origins.program.site(site), origins.script);
        let config = script.sqlx.as_ref().and_then(|sqlx| sqlx.block(BlockKind::Config));
        let mut sources = vec![site.operands()];
        let written = match site {
            Site::Call(call) => {
                let chain =
                    call.ancestors().take_while(|node| node.is("call_expression") || node.is("member_expression"));
                sources.extend(chain.filter(|node| node.calls(&METHODS)).map(|it| Site::Call(it).operands()));
                WrittenOptions::of_call(script, call)
            }
            _ => WrittenOptions::of_sqlx(script),
        };
        Self { origins, written, sources, range: config.map_or(site.name_range(), |block| block.keyword) }
    }

    fn named(&self, path: &[&str], name: Name) -> Named {
        Named { range: self.literal(path, &name), name }
    }

    fn named_target(&self, option: &str, target: Target) -> NamedTarget {
        let dotted = target.project.iter().chain(&target.dataset).chain([&target.name]).join(".");
        let range = self.literal(&[option], &dotted).or_else(|| self.literal(&[option], &target.name));
        NamedTarget { target, range }
    }

    fn literal(&self, path: &[&str], text: &str) -> Option<TextRange> {
        let literal = self.scopes(path).find_map(|scope| self.origins.literal_of(text, &scope));
        literal.map(|literal| literal.content_range())
    }

    /// Several options may name one column, so the option's own value is searched first.
    fn scopes(&self, path: &[&str]) -> impl Iterator<Item = Scope> {
        let member = self.written.member(&[&["bigquery"], path].concat()).or_else(|| self.written.member(path));
        let sources = member.map(Node::range).into_iter().chain(self.sources.iter().copied());
        let after_all = self.origins.events.len();
        sources.map(move |source| Scope { source, events: after_all..after_all, owner: None })
    }

    /// `key_option` is the key under which the assertions list their unique keys.
    fn queries(&self, options: &Options, key_option: &str) -> Vec<OptionQuery> {
        let Assertions { unique_keys, non_null, row_conditions } = &options.assertions;
        let groups: [(SqlOption, &[&str], &[Name]); 7] = [
            (SqlOption::PartitionBy, &["partitionBy"], options.partition_by.as_slice()),
            (SqlOption::ClusterBy, &["clusterBy"], &options.cluster_by),
            (SqlOption::UpdatePartitionFilter, &["updatePartitionFilter"], options.update_partition_filter.as_slice()),
            (SqlOption::IncrementalPredicate, &["incrementalPredicates"], &options.incremental_predicates),
            (SqlOption::UniqueKey, &["assertions", key_option], &unique_keys.concat()),
            (SqlOption::NonNull, &["assertions", "nonNull"], non_null),
            (SqlOption::RowCondition, &["assertions", "rowConditions"], row_conditions),
        ];
        let pieces =
            groups.iter().flat_map(|(option, path, texts)| texts.iter().map(move |text| (*option, *path, text)));
        pieces.map(|(option, path, text)| self.query(option, path, text, &options.target)).collect()
    }

    fn query(&self, option: SqlOption, path: &[&str], text: &str, target: &Target) -> OptionQuery {
        let (before, after) = option.surroundings(text, target);
        let (sql, own) = ([&before, text, &after].concat(), before.len()..before.len() + text.len());
        let scope = self.scopes(path).find(|scope| self.origins.of_whole(text, scope).is_some());
        let runs = scope.map(|scope| Placement::new(self.origins, &sql).fill(own.clone(), &scope)).unwrap_or_default();
        let mut map = SourceMap { runs, fallback: self.range };
        // What is wrong around the text is the text's fault.
        map.fallback = map.to_source(range(own.clone())).range;
        let (refs, helper_calls) = Default::default();
        let sql = RenderedSql { role: Role::PostOp, incremental: false, text: sql, map, refs, helper_calls };
        OptionQuery { option, sql: Arc::new(sql), range: range(own) }
    }
}

fn statements(
    traced: TracedText,
    origins: &Origins,
    action: TextRange,
    problems: &mut Vec<RenderProblem>,
) -> Vec<RenderedSql> {
    let TracedText { site, role, incremental, statements, events } = traced;
    let site = origins.program.site(site);
    let (source, fallback) = match &origins.script.sqlx {
        None if !site.range().is_empty() => (site.operands(), site.name_range()),
        _ => (TextRange::up_to(TextSize::of(origins.script.source())), action),
    };
    let scope = Scope { source, events, owner: None };

    let mut unplaced: BTreeSet<_> = scope.events.clone().collect();
    let last = statements.len().saturating_sub(1);
    let statement = |(index, text): (usize, String)| {
        let mut placement = Placement::new(origins, &text);
        let runs = placement.fill(0..text.len(), &scope);
        for event in &placement.placed {
            unplaced.remove(event);
        }
        if index == last {
            unplaced.iter().for_each(|&event| placement.note(event, None));
        }
        let Placement { mut refs, mut helper_calls, problems: found, .. } = placement;
        // These are kept for every definition.
        refs.shrink_to_fit();
        helper_calls.shrink_to_fit();
        problems.extend(found);
        RenderedSql { role, incremental, text, map: SourceMap { runs, fallback }, refs, helper_calls }
    };
    statements.into_iter().enumerate().map(statement).collect()
}
