//! Runs a definition as Dataform would, and keeps track of where each piece of its SQL was typed.
//!
//! `program` rewrites the file to report what it does. An `Evaluator` runs that against `dataform.js` and returns a
//! trace. `placement` then lays the trace over the SQL, asking `origins` where each string came from.

mod actions;
mod engine;
mod evaluator;
mod host;
mod inputs;
pub mod options;
mod origins;
mod placement;
mod problems;
mod program;
mod recorder;
mod rendering;
mod replacement;
mod source_map;
mod stuck;
#[cfg(test)]
mod tests;
mod variables;

pub use engine::InProcess;
pub use evaluator::{Evaluator, Failure, Job, MEMORY_LIMIT, OUTPUT_LIMIT, Trace};
pub(crate) use inputs::hash_of;
pub use inputs::{ConfigRead, Include, Includes, InjectedConfig, Inputs};
pub use program::SQLX_NAMES;
pub use rendering::*;
pub use source_map::{Editable, Mapped, Side, SourceMap};

use itertools::Itertools;

use self::origins::Origins;
use self::placement::Placement;
use self::program::Program;
use crate::files::File;
pub use crate::syntax::script::Quoting;
use crate::syntax::script::{SIZE_LIMIT, Script};

pub fn render(file: &File, inputs: &Inputs, evaluator: &dyn Evaluator) -> Rendering {
    let (script, stem) = (file.script(), file.path.stem());
    let problem = match run(script, stem, inputs, evaluator) {
        Ok(rendering) => return rendering,
        Err(problem) => problem,
    };
    // The tree accepts some mistakes that the engine does not, such as a name that is declared twice.
    let of_the_rest =
        (problem.kind == RenderProblemKind::Syntax).then(|| run(&script.repaired(), stem, inputs, evaluator));
    let mut rendering = of_the_rest.and_then(Result::ok).unwrap_or_else(|| {
        // Any include, and anything in the config, may be to blame.
        let includes = inputs.includes.iter().map(|include| (include.name.clone(), Some(include.hash))).collect();
        let config_reads = vec![(ConfigRead::All, inputs.config.hash)];
        Rendering { includes, config_reads, reads_variables: true, ..Rendering::default() }
    });
    rendering.problems.insert(0, problem);
    rendering
}

/// Runs a file as it stands, without parsing it, which is several times quicker than `render`. The result has the same
/// actions, refs and SQL, but no places and no helper calls.
///
/// Nothing where that may not hold: anything went wrong, or is not known.
pub fn outline(file: &File, inputs: &Inputs, evaluator: &dyn Evaluator) -> Option<Rendering> {
    let is_script = file.path.extension() == "js" && (1..=SIZE_LIMIT).contains(&file.text().len());
    if !is_script || stuck::is_any_known(inputs) {
        return None;
    }
    let mut program = Program::plain(file.text());
    let trace = evaluator.evaluate(&take_job(&mut program, inputs), &inputs.config, &inputs.includes).ok()?;
    // Only a rewritten program notices that the arguments of `getPublishConfig` are misplaced, which loses the dataset.
    let is_sound = trace.faults.is_empty()
        && !trace.has_used_unknown
        && !trace.is_long
        && trace.unset_variables.is_empty()
        && trace.actions.iter().all(|action| action.options.target.dataset.is_some());
    is_sound.then(|| from_trace(trace, &Script::default(), &program, inputs))
}

fn take_job(program: &mut Program, inputs: &Inputs) -> Job {
    Job {
        program: std::mem::take(&mut program.text),
        texts: std::mem::take(&mut program.texts),
        module_context: inputs.module_context.clone(),
        table_config: inputs.table_config.clone(),
        columns: inputs.columns.clone(),
        withholds_annotation: inputs.withholds_annotation,
        skips_sql: inputs.skips_sql,
        variables: inputs.variables.clone(),
        defaults: inputs.defaults.clone(),
        hole_variables: Vec::new(),
        resolved_refs: inputs.resolved_refs.clone(),
    }
}

fn run(script: &Script, stem: &str, inputs: &Inputs, evaluator: &dyn Evaluator) -> Result<Rendering, RenderProblem> {
    let Some(root) = script.root() else { return Ok(Rendering::default()) };
    stuck::known(script, inputs).map_or(Ok(()), Err)?;
    let mut program =
        Program::new(script, root, stem, &script.influence(inputs.includes.variable_sources(script)).arms);
    let job = take_job(&mut program, inputs);
    match variables::evaluate(job, inputs, evaluator) {
        Ok(trace) => Ok(from_trace(trace, script, &program, inputs)),
        Err(failure) => {
            let in_include = matches!(failure, Failure::Time(_)).then(|| stuck::search(script, inputs, evaluator));
            Err(in_include.flatten().unwrap_or_else(|| problems::of_failure(&failure, script, &program)))
        }
    }
}

fn from_trace(trace: Trace, script: &Script, program: &Program, inputs: &Inputs) -> Rendering {
    let origins = Origins::new(script, program, &trace.events);
    let mut outside = Placement::new(&origins, "");
    let first_in_query = trace.actions.iter().flat_map(|action| &action.texts).map(|text| text.events.start).min();
    (0..first_in_query.unwrap_or(trace.events.len())).for_each(|index| outside.note(index, None));

    let mut found: Vec<_> =
        trace.faults.iter().map(|fault| problems::of_fault(fault, &origins, &inputs.includes)).collect();
    let is_complete = found.is_empty() && !script.has_lost_code;
    let actions: Vec<_> =
        trace.actions.into_iter().map(|traced| actions::from_trace(traced, &origins, &mut found)).collect();
    if let Some((sqlx, action)) = script.sqlx.as_ref().zip(actions.first()) {
        found.extend(problems::of_sqlx(sqlx, script, action));
    }
    let tests = trace.tests.into_iter().map(|traced| actions::test_from_trace(traced, &origins)).collect();
    let nulls = found.extract_if(.., |problem| problem.kind == RenderProblemKind::NullInSql);
    let nulls = nulls.map(|problem| problem.range).unique().collect();
    Rendering {
        nulls,
        is_complete: is_complete || (!actions.is_empty() && actions.iter().all(|action| action.has_known_options)),
        actions,
        tests,
        // Without some of its code, anything may fail.
        problems: if script.has_lost_code { Vec::new() } else { problems::distinct(found, script) },
        helper_calls: outside.helper_calls,
        includes: trace.includes,
        config_reads: trace
            .config_reads
            .into_iter()
            .map(|read| (read.clone(), inputs.config.hash_of_answer(&read)))
            .collect(),
        reads_variables: trace.reads_variables,
        unset_variables: trace.unset_variables,
        branches: program.branches(&trace.decisions),
    }
}
