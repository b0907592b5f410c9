//! Runs a definition as Dataform would, and keeps track of where each piece of its SQL was typed.
//!
//! `program` rewrites the file to report what it does. An `Evaluator` runs that against `dataform.js` and returns a
//! trace. `placement` then lays the trace over the SQL, asking `origins` where each string came from.

mod engine;
mod evaluator;
mod inputs;
mod origins;
mod placement;
mod problems;
mod program;
mod recorder;
mod rendering;
mod source_map;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use engine::InProcess;
pub use evaluator::{Evaluator, Failure, Job, MEMORY_LIMIT, OUTPUT_LIMIT, Trace};
pub(crate) use inputs::hash_of;
pub use inputs::{Config, Include, Includes, Inputs};
pub use program::SQLX_NAMES;
pub use rendering::*;
pub use source_map::{Editable, Mapped, Side, SourceMap};

use self::evaluator::{TracedAction, TracedText};
use self::origins::{Origins, Scope};
use self::placement::Placement;
use self::program::{Program, Site};
use crate::files::File;
use crate::syntax::script::BlockKind;
pub use crate::syntax::script::Quoting;
use crate::text::{Name, TextRange, TextSize};

pub fn render(file: &File, inputs: &Inputs, evaluator: &dyn Evaluator) -> Rendering {
    let script = file.script();
    let Some(root) = script.root() else { return Rendering::default() };
    let mut program = Program::new(script, root, file.path.stem());
    let job = Job {
        program: std::mem::take(&mut program.text),
        texts: std::mem::take(&mut program.texts),
        module_context: inputs.module_context.clone(),
        table_config: inputs.table_config.clone(),
        resolved_refs: inputs.resolved_refs.clone(),
    };
    let trace = match evaluator.evaluate(&job, &inputs.config, &inputs.includes) {
        Ok(trace) => trace,
        Err(failure) => {
            // Any include may be to blame.
            let includes = inputs.includes.iter().map(|include| (include.name.clone(), Some(include.hash))).collect();
            return Rendering {
                problems: vec![problems::of_failure(&failure, script)],
                includes,
                ..Rendering::default()
            };
        }
    };

    let origins = Origins::new(script, &program, &trace.events);
    let mut outside = Placement::new(&origins, "");
    let first_in_query = trace.actions.iter().flat_map(|action| &action.texts).map(|text| text.events.start).min();
    (0..first_in_query.unwrap_or(trace.events.len())).for_each(|index| outside.note(index, None));

    let mut found: Vec<_> =
        trace.faults.iter().map(|fault| problems::of_fault(fault, &origins, &inputs.includes)).collect();
    let is_complete = found.is_empty() && !script.has_lost_code;
    let actions: Vec<_> = trace.actions.into_iter().map(|traced| action(traced, &origins, &mut found)).collect();
    if let Some((sqlx, action)) = script.sqlx.as_ref().zip(actions.first()) {
        found.extend(problems::of_sqlx(sqlx, script, action));
    }
    // A new include of that name would define it.
    let undefined = found.iter().filter_map(|problem| match &problem.kind {
        ProblemKind::UndefinedName(name) if inputs.includes.get(name).is_none() => Some((name.clone(), None)),
        _ => None,
    });
    let includes = trace.includes.into_iter().chain(undefined).collect();
    Rendering {
        is_complete: is_complete || (!actions.is_empty() && actions.iter().all(|action| action.has_known_options)),
        actions,
        // Without some of its code, anything may fail.
        problems: if script.has_lost_code { Vec::new() } else { problems::distinct(found) },
        helper_calls: outside.helper_calls,
        includes,
    }
}

fn action(traced: TracedAction, origins: &Origins, problems: &mut Vec<Problem>) -> Action {
    let (options, script) = (traced.options, origins.script);
    let site = origins.program.site(options.site);
    let config = script.sqlx.as_ref().and_then(|sqlx| sqlx.block(BlockKind::Config));
    let range = config.map_or(site.name_range(), |block| block.keyword);

    // The options are in the call or in a method chained to it.
    let mut sources = vec![site.operands()];
    if let Site::Call(call) = site {
        let chain = call.ancestors().take_while(|node| node.is("call_expression") || node.is("member_expression"));
        sources.extend(
            chain.filter(|node| node.calls(&["config", "uniqueKey", "bigquery"])).map(|it| Site::Call(it).operands()),
        );
    }
    let named = |name: Name| {
        let literal =
            sources.iter().find_map(|&source| origins.literal_of(&name, &Scope { source, events: 0..0, owner: None }));
        Named { range: literal.map(|literal| literal.content_range()), name }
    };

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
        unique_keys: options.unique_keys.into_iter().map(named).collect(),
        partition_by: options.partition_by.map(named),
        cluster_by: options.cluster_by.into_iter().map(named).collect(),
        range,
        queries,
        incremental_run,
    }
}

fn statements(
    traced: TracedText,
    origins: &Origins,
    action: TextRange,
    problems: &mut Vec<Problem>,
) -> Vec<RenderedSql> {
    let TracedText { site, role, incremental, statements, events } = traced;
    let site = origins.program.site(site);
    let (source, fallback) = match &origins.script.sqlx {
        None if !site.range().is_empty() => (site.operands(), site.name_range()),
        _ => (TextRange::up_to(TextSize::of(origins.script.source())), action),
    };
    let scope = Scope { source, events, owner: None };

    let mut unplaced: std::collections::BTreeSet<_> = scope.events.clone().collect();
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
        let Placement { refs, helper_calls, problems: found, .. } = placement;
        problems.extend(found);
        RenderedSql { role, incremental, text, map: SourceMap { runs, fallback }, refs, helper_calls }
    };
    statements.into_iter().enumerate().map(statement).collect()
}
