mod sql;
mod targets;
#[cfg(test)]
mod tests;

use cortex_model::project::Workflow;
use cortex_model::render::options::{Holds, OptionFault};
use cortex_model::text::TextEdit;
use cortex_model::workspace::VariantView;

use crate::edits::Change;
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "invalid-option",
    severity: Severity::Error,
    summary: "An option of an action or a unit test that Dataform or BigQuery refuses.",
    explanation: "
        Dataform refuses the whole project for a key that it does not know, a key that is for another type of action, a
        value of the wrong kind, or a method that the action lacks. `operate` takes `dataset` and `project`, but `schema`
        and `database` only beside a `type`. A key newer than the `dataformCoreVersion` of `src/workflow_settings.yaml`
        counts as unknown.

        Also reported are a table with no dataset, unless that file has a `defaultDataset`; a label, name or description
        that BigQuery refuses; a dependency that names no action; and a unit test whose table is missing or incremental,
        or that lacks the input for one of its refs. The fix takes the nearest key, value or name.

        The SQL in `assertions`, `partitionBy`, `clusterBy`, `updatePartitionFilter` and `incrementalPredicates` is checked
        for syntax, names and types, over the table's own columns. Dataform qualifies only the first word of
        `updatePartitionFilter`, so that must be a column, and no other may stand without an alias.",
    wrong: "
        //- definitions/days.sqlx
        config { type: 'view', schema: 'products', descripton: 'One day' }
        SELECT CURRENT_DATE() AS today",
    right: "
        //- definitions/days.sqlx
        config { type: 'view', schema: 'products', description: 'One day' }
        SELECT CURRENT_DATE() AS today",
    checks: &[Check::Variant(check), Check::Table(sql::check), Check::Workspace(targets::check)],
};

fn check(findings: &mut Findings, view: VariantView) {
    // A failed statement may have been the one that completes the action.
    if !view.has_sound_script() {
        return;
    }
    let of_actions = view.rendering.actions.iter().flat_map(|action| &action.option_faults);
    let faults = of_actions.chain(view.rendering.tests.iter().flat_map(|test| &test.option_faults));
    for OptionFault { range, message, replacement, .. } in
        faults.filter(|it| holds(it, &view.snapshot.project().workflow))
    {
        let report = findings.report(*range, message);
        if let Some(text) = replacement {
            report.unsafe_change(
                format!("Change to `{text}`"),
                Change::of(view.path(), [TextEdit::replace(*range, text)]),
            );
        }
    }
}

fn holds(fault: &OptionFault, workflow: &Workflow) -> bool {
    match fault.holds {
        Holds::Always => true,
        Holds::WithoutDefaultDataset => workflow.default_dataset.is_none(),
        Holds::WithoutDefaultBucket => !workflow.has_default_bucket,
        Holds::UpTo(major, minor, patch) => workflow.dataform_version.is_some_and(|it| it <= (major, minor, patch)),
    }
}
