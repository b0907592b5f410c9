//! Runs a definition that reads variables which are not set.
//!
//! Such a variable is `undefined`, as in Dataform, so that branches and defaults go as they do there. Where its value is
//! needed instead, whoever compiles the project must be passing one, so the definition runs again with a hole for it.

use super::evaluator::{Evaluator, Failure, Job, Trace, TracedAction};
use super::inputs::{ConfigRead, Inputs};

/// Each costs one more run.
const MOST_VARIABLES_TRIED: usize = 32;

pub(super) fn evaluate(mut job: Job, inputs: &Inputs, evaluator: &dyn Evaluator) -> Result<Trace, Failure> {
    let run = |job: &Job| evaluator.evaluate(job, &inputs.config, &inputs.includes);
    let mut best = run(&job)?;
    let mut tried = Vec::new();
    while tried.len() < MOST_VARIABLES_TRIED {
        let untried = best.unset_variables.iter().find(|name| !tried.contains(*name));
        let Some(name) = untried.filter(|_| missing_values(&best) > 0).cloned() else { break };
        tried.push(name.clone());
        job.hole_variables.push(name);
        match run(&job) {
            Ok(trace) if missing_values(&trace) < missing_values(&best) => best = trace,
            _ => drop(job.hole_variables.pop()),
        }
        // The runs that were not kept have had a say too.
        best.config_reads.insert(ConfigRead::All);
    }
    Ok(best)
}

/// Counts the signs that an `undefined` was used as a value: errors, the word itself, and targets that lack a part.
fn missing_values(trace: &Trace) -> usize {
    let in_text = |text: &str| text.matches("undefined").count() + text.matches("NaN").count();
    let in_action = |action: &TracedAction| {
        let target = &action.options.target;
        let path = [target.project.as_ref(), target.dataset.as_ref(), Some(&target.name)];
        let in_target = path.map(|part| part.map_or(1, |part| in_text(part)));
        let statements = action.texts.iter().flat_map(|text| &text.statements);
        statements.map(|statement| in_text(statement)).chain(in_target).sum::<usize>()
    };
    trace.faults.len() + trace.actions.iter().map(in_action).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::files::File;
    use crate::path::FilePath;
    use crate::render::{InProcess, Includes, Inputs, Rendering, render};

    fn rendering(text: &str) -> Rendering {
        let file = |name: &str, text: &str| File::new(FilePath::new(&format!("/ws/{name}")), text.into());
        let include = file("stage.js", "exports.name = dataform.projectConfig.vars.stage ?? 'dev';");
        let includes = Includes::new([("stage.js", &include)], false).into();
        let inputs = Inputs { variables: r#"{"env": "prod"}"#.into(), includes, ..Inputs::default() };
        render(&file("t.js", &format!("const {{ vars }} = dataform.projectConfig;\n{text}")), &inputs, &InProcess)
    }

    /// The SQL with `?` for a hole, and then the problems.
    fn shown(text: &str) -> String {
        let rendering = rendering(text);
        let texts = rendering.queries().map(|sql| sql.text.replace(cortex_sql::syntax::HOLE_PREFIX, "?"));
        texts.chain(rendering.problems.iter().map(|problem| problem.message.clone())).join(" | ")
    }

    fn sql(template: &str) -> String {
        shown(&format!("publish('t').query((ctx) => `{template}`);"))
    }

    #[test]
    fn an_unset_variable_is_undefined_in_branches_and_defaults() {
        assert_eq!(sql("${vars.env} ${vars.dev ? 'a' : 'b'} ${ctx.when(vars.dev, 'c', 'd')}"), "prod b d");
        assert_eq!(sql("${vars.a || 1} ${vars.b ?? 2} ${vars.c === undefined} ${stage.name}"), "1 2 true dev");
        assert_eq!(shown("const { days = 7 } = vars; publish('t').query(`${days} ${'env' in vars}`);"), "7 true");
    }

    #[test]
    fn an_unset_variable_is_a_hole_where_its_value_is_needed() {
        assert_eq!(sql("${vars.a} ${'x_' + vars.b} ${vars.c.trim()} ${vars.d * 2} ${vars.e ?? 5}"), "? x_? ? ? 5");
        assert_eq!(sql("${vars.a ? 'yes' : 'no'} ${vars.a} ${{ prod: 1 }[vars.b]}"), "no ? ?");
        assert_eq!(shown("const set = vars.set; publish('t').query((ctx) => `1 ${ctx.ref(set, 'a')}`);"), "1 ?");
    }

    #[test]
    fn a_variable_hides_no_other_mistake() {
        assert_eq!(sql("${vars.a} ${tableConfig.b}"), "? undefined | this writes `undefined` into the SQL");
        assert_eq!(sql("${vars.a ? '' : nope}"), "? | `nope` is not defined");
    }

    #[test]
    fn a_variable_as_a_dataset_leaves_the_other_options_known() {
        for schema in ["vars.set", "vars.set + '_out'"] {
            let text = format!("publish('up', {{ schema: {schema} }}).query((ctx) => `${{ctx.self()}}`);");
            assert_eq!(shown(&text), "`?.up`");
            assert!(rendering(&text).actions[0].has_known_options);
        }
    }

    #[test]
    fn the_branches_that_variables_select_are_known_to_have_run_or_not() {
        let idle = |text: &str| {
            let source = format!("const {{ vars }} = dataform.projectConfig;\n{text}");
            let rendering = rendering(text);
            assert_eq!(rendering.problems, []);
            rendering.branches.iter().filter(|it| !it.has_run).map(|it| &source[it.range]).join(" | ")
        };
        assert_eq!(
            idle("publish('t').query((c) => `${vars.a ? 'A' : 'B'} ${c.when(vars.env, 'C', 'D')}`)"),
            "'A' | 'D'"
        );
        assert_eq!(idle("const dev = vars.env === 'dev'; if (dev) publish('a'); else publish('b');"), "publish('a');");
        assert_eq!(idle("function f(on) { if (!on) return ''; return 'A'; } f(vars.a);"), "return 'A';");
        assert_eq!(idle("switch (vars.env) { case 'prod': break; default: publish('a'); }"), "publish('a');");
        assert_eq!(
            idle("const { projectConfig } = global.dataform; if (projectConfig.vars.a) publish('a');"),
            "publish('a');"
        );
        assert_eq!(idle("stage.name === 'qa' && publish('a');"), "publish('a')");
        assert_eq!(idle("const a = tableConfig.a ? 'A' : 'B', b = vars.a ? '' : 'C', c = vars.env || 'dev';"), "");
    }

    #[test]
    fn what_depends_on_the_locale_is_as_in_node_or_a_hole() {
        let sorted = |list: &str| sql(&format!("${{{list}.sort((a, b) => a.localeCompare(b))}}"));
        assert_eq!(sorted("['b', 'B', 'a1', 'A', 'a_b', 'ab', 'a', 'Aa']"), "a,A,a_b,a1,Aa,ab,b,B");
        assert_eq!(sorted("['z', 'ä']"), "?,?");
        assert_eq!(sql("${new Date(0).toLocaleDateString('en-CA')} ${(1234.5).toLocaleString()}"), "? ?");
        assert_eq!(sql("${'i'.toLocaleUpperCase()} ${'i'.toLocaleUpperCase('tr')} ${[2, 1].sort()}"), "I ? 1,2");
    }
}
