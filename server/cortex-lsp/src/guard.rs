//! Keeps a panic in the analysis of one file from ending that of the others. Standard error gets its details.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cortex_analysis::rules::{self, Checker, Finding, Reach};
use cortex_model::path::FilePath;
use cortex_model::text::{Location, TextRange};
use cortex_model::workspace::Snapshot;

/// `None` after a panic. Snapshots stay sound through one, as they store only finished results.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// The findings in a file, or else one that says that it went unchecked.
pub fn findings(checker: &Checker, snapshot: &Snapshot, path: &FilePath, reach: Reach) -> Vec<Finding> {
    guarded(|| checker.findings(snapshot, path, reach)).unwrap_or_else(|| {
        let message = "this file was not checked, as cortex-lsp ran into a fault of its own; please report it";
        vec![unreadable(path, message.into())]
    })
}

pub fn unreadable(path: &FilePath, message: String) -> Finding {
    let rule = rules::by_name("unreadable-file").expect("the rule exists");
    let location = Location::new(path, TextRange::default());
    Finding { rule, severity: rule.severity, lowered: false, message, others: Vec::new(), location, fix: None }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use cortex_model::render::{Evaluator, Failure, InProcess, Includes, InjectedConfig, Job, Trace};
    use cortex_model::workspace::Workspace;

    use super::*;

    struct Faulty;

    impl Evaluator for Faulty {
        fn evaluate(
            &self,
            job: &Job,
            config: &Arc<InjectedConfig>,
            includes: &Arc<Includes>,
        ) -> Result<Trace, Failure> {
            assert!(!job.program.contains("fault"));
            InProcess.evaluate(job, config, includes)
        }
    }

    #[test]
    fn a_panic_costs_one_file_its_check_until_it_is_edited() {
        let path = |name| FilePath::new("/ws/src/data_modules/acme/sap/products/sales").join(name);
        let (faulty, other) = (path("definitions/a.js"), path("definitions/b.js"));
        let mut workspace = Workspace::new(FilePath::new("/ws"), Arc::new(Faulty));
        workspace.set_file(path("manifest.yaml"), "type: sales\nbuilder: sap_product\n".into());
        workspace.set_file(faulty.clone(), "const fault = 1;".into());
        workspace.set_file(other.clone(), "nope();".into());
        let rules_in = |workspace: &Workspace, path| {
            let found = findings(&Checker::default(), &workspace.snapshot(), path, Reach::File);
            found.iter().map(|finding| finding.rule.name).collect::<Vec<_>>()
        };

        assert_eq!(rules_in(&workspace, &faulty), ["unreadable-file"]);
        assert!(rules_in(&workspace, &other).contains(&"evaluation-failed"));
        workspace.set_file(faulty.clone(), "const mended = 1;".into());
        assert!(!rules_in(&workspace, &faulty).contains(&"unreadable-file"));
    }
}
