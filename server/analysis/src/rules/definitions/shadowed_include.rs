use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::project::Overwritten;
use cortex_model::project::layout::SHARED_INCLUDES;
use cortex_model::workspace::Snapshot;

use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "shadowed-include",
    severity: Severity::Warning,
    summary: "An include that overwrites another of its name in the build.",
    explanation: "
        Release 7.0 copies the framework's helpers and the `includes/` of every listed namespace into one folder, in the
        order of the config, and writes its own `config.js` last. Every definition then gets the last file of a name,
        Google's definitions too. Files with equal text are exempt, and so are other releases.",
    wrong: "
        //- /src/data_modules/acme/includes/date.js
        exports.fiscalYear = (day) => `EXTRACT(YEAR FROM ${day})`;",
    right: "
        //- /src/data_modules/acme/includes/fiscal_date.js
        exports.fiscalYear = (day) => `EXTRACT(YEAR FROM ${day})`;",
    checks: &[Check::File(check)],
};

fn check(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let project = snapshot.project();
    if !project.is_on_7_0() {
        return;
    }
    let first_line = || file.lines().range(file.text(), 0);
    if project.includes.released.get("config.js") == Some(&file.path) {
        findings.report(first_line(), "the build overwrites this file with its own `config.js`; give it another name");
    }
    let is_googles = |path: &FilePath| project.is_in_google_namespace(path) || path.as_str().contains(SHARED_INCLUDES);
    let hash = |path: &FilePath| snapshot.files().get(path).map(|file| file.hash());
    for Overwritten { lost, kept, .. } in &project.includes.overwritten {
        // The finding goes to the file that the user can rename.
        let (own, other) = if is_googles(kept) { (lost, kept) } else { (kept, lost) };
        if *own == file.path && !is_googles(own) && hash(own) != hash(other) {
            let relation = if own == kept { "overwrites" } else { "is overwritten by" };
            let other = snapshot.shown(other);
            findings
                .report(first_line(), format!("in the build, this file {relation} `{other}`; give it another name"));
        }
    }
}

/// For a finding that follows from an overwritten include: why it is gone, and what to do.
pub(in crate::rules) fn explanation(snapshot: &Snapshot, lost: &FilePath) -> Option<String> {
    let Overwritten { kept, .. } = snapshot.project().includes.replacement_of(lost)?;
    let [lost, kept] = [lost, kept].map(|path| snapshot.shown(path));
    snapshot
        .project()
        .is_on_7_0()
        .then(|| format!("the build overwrites `{lost}` with `{kept}`, so rename your own file"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{Fixture, check, check_silent, without_framework};

    #[test]
    fn every_finding_names_the_same_way_out() {
        let [plain, namespaced] = ["date", "cortex/date"]
            .map(|path| format!("SELECT 1 AS one FROM (${{require('includes/{path}.js').getDateDimension()}})"));
        let own = textwrap::dedent(RULE.wrong);
        let fixture = Fixture::new(&format!("//- a.sql view\n{plain}\n//- b.sql view\n{namespaced}{own}"));
        expect![[r#"
            date.js: exports.fiscalYear = (day) => `EXTRACT(YEAR FROM ${day})`;
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ warning: in the build, this file overwrites `src/dataform_includes/date.js`; give it another name
            a.js: SELECT 1 AS one FROM (${require('includes/date.js').getDateDimension()})
                                                                      ^^^^^^^^^^^^^^^^ error: `includes/date.js` exports no function `getDateDimension`; the build overwrites `src/dataform_includes/date.js` with `src/data_modules/acme/includes/date.js`, so rename your own file
            b.js: SELECT 1 AS one FROM (${require('includes/cortex/date.js').getDateDimension()})
                                                   ^^^^^^^^^^^^^^^^^^^^^^^ warning: the released framework has no `includes/cortex/`, and the build overwrites `src/dataform_includes/date.js` with `src/data_modules/acme/includes/date.js`, so rename your own file
        "#]].assert_eq(&fixture.show_findings(&fixture.all_findings()));
    }

    #[test]
    fn the_generated_config_overwrites_a_file_of_its_name() {
        check(
            &RULE,
            "//- /src/data_modules/acme/includes/config.js\nexports.rate = 19;",
            expect![[r#"
            config.js: exports.rate = 19;
                       ^^^^^^^^^^^^^^^^^^ warning: the build overwrites this file with its own `config.js`; give it another name
        "#]],
        );
    }

    #[test]
    fn equal_files_unlisted_namespaces_and_unknown_releases_are_fine() {
        let in_namespace = |name: &str| format!("//- /src/data_modules/{name}/includes/rates.js\nexports.rate = 19;\n");
        check_silent(&RULE, &(in_namespace("cortex") + &in_namespace("acme")));
        check_silent(&RULE, &RULE.wrong.replace("acme", "labs"));
        check_silent(&RULE, &without_framework(RULE.wrong));
    }
}
