//! Finds an include that never finishes loading, so that it costs its time limit once and not for each definition.

use super::evaluator::{Evaluator, Failure, Job};
use super::inputs::{Include, Inputs};
use super::rendering::{RenderProblem, RenderProblemKind};
use crate::syntax::script::Script;

/// The problem of a script that names an include which is already known to stick.
pub(super) fn known(script: &Script, inputs: &Inputs) -> Option<RenderProblem> {
    find(script, inputs, is_known)
}

pub(super) fn is_any_known(inputs: &Inputs) -> bool {
    inputs.includes.iter().any(is_known)
}

fn is_known(include: &Include) -> bool {
    include.sticks.get() == Some(&true)
}

/// For a script that ran out of time: loads each include that it names alone.
pub(super) fn search(script: &Script, inputs: &Inputs, evaluator: &dyn Evaluator) -> Option<RenderProblem> {
    find(script, inputs, |include| {
        *include.sticks.get_or_init(|| {
            let program = format!("require({})", serde_json::Value::from(format!("includes/{}", include.name)));
            let job = Job { program, variables: inputs.variables.clone(), ..Job::default() };
            matches!(evaluator.evaluate(&job, &inputs.config, &inputs.includes), Err(Failure::Time(_)))
        })
    })
}

fn find(script: &Script, inputs: &Inputs, sticks: impl Fn(&Include) -> bool) -> Option<RenderProblem> {
    let includes = &inputs.includes;
    let required = script.requires.iter().filter_map(|it| Some((includes.resolve(&it.path)?, it.path_range)));
    let globals = includes.global_names().filter(|name| script.source().contains(name));
    let used = globals.filter_map(|name| Some((includes.global(name)?, script.global_uses(name).next()?)));
    let (include, range) = required.chain(used).find(|(include, _)| sticks(include))?;
    let message = format!("`includes/{}` ran past its time limit as it loaded; look for an endless loop", include.name);
    Some(RenderProblem { kind: RenderProblemKind::Limit, message, range })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::files::File;
    use crate::path::FilePath;
    use crate::render::{InProcess, Includes, InjectedConfig, Trace, render};

    /// Times out on any job that loads `slow.js`, and counts those.
    #[derive(Default)]
    struct Sticking(AtomicUsize);

    impl Evaluator for Sticking {
        fn evaluate(
            &self,
            job: &Job,
            config: &Arc<InjectedConfig>,
            includes: &Arc<Includes>,
        ) -> Result<Trace, Failure> {
            if job.program.contains("slow") {
                self.0.fetch_add(1, Ordering::Relaxed);
                return Err(Failure::Time(None));
            }
            InProcess.evaluate(job, config, includes)
        }
    }

    #[test]
    fn an_include_that_sticks_is_named_and_not_loaded_again() {
        let file = |name: &str, text: &str| File::new(FilePath::new(&format!("/ws/{name}")), text.into());
        let includes = Includes::new([("slow.js", &file("slow.js", ""))], false).into();
        let (inputs, evaluator) = (Inputs { includes, ..Inputs::default() }, Sticking::default());
        for code in
            ["require('includes/date.js'); require('includes/slow.js');", "slow.f();", "require('includes/slow');"]
        {
            let rendering = render(&file("a.js", code), &inputs, &evaluator);
            assert!(rendering.problems[0].message.starts_with("`includes/slow.js` ran past its time limit"), "{code}");
        }
        assert_eq!(evaluator.0.into_inner(), 2);
    }
}
