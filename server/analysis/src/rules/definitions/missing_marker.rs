use itertools::Itertools;

use crate::edits::{Change, layout, script};
use crate::files::File;
use crate::rules::{Check, Findings, Rule, Severity};
use crate::snapshot::Snapshot;
use crate::syntax::script::Node;
use crate::text::{TextEdit, TextRange, TextSize, nearest};

pub(super) static RULE: Rule = Rule {
    name: "missing-marker",
    severity: Severity::Error,
    summary: "`moduleContext` or `tableConfig` without its exact marker comment before it, or with two.",
    explanation: "
        The build replaces `// ___MODULE_CONTEXT___` and `// ___TABLE_CONFIG___`, letter for letter, with the
        declarations of these names. In SQLX the markers belong in a `js` block, and `config` cannot see them.",
    wrong: "
        //- definitions/codes.js
        //___TABLE_CONFIG___
        publish(tableConfig.tableName).query('SELECT 1 AS one');",
    right: "
        //- definitions/codes.js
        // ___TABLE_CONFIG___
        publish(tableConfig.tableName).query('SELECT 1 AS one');",
    checks: &[Check::File(check)],
};

const MARKERS: [(&str, &str); 2] =
    [("moduleContext", "// ___MODULE_CONTEXT___"), ("tableConfig", "// ___TABLE_CONFIG___")];

fn check(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    if !super::is_definition(snapshot, file) {
        return;
    }
    for (name, marker) in MARKERS {
        for (range, message, fix) in faults(file, name, marker) {
            let report = findings.report(range, message);
            if let Some((title, edits)) = fix {
                let change = Change::of(&file.path, edits);
                report.safe_change(title, change);
            }
        }
    }
}

type Fault = (TextRange, String, Option<(&'static str, Vec<TextEdit>)>);

fn faults(file: &File, name: &str, marker: &str) -> Vec<Fault> {
    let (script, text) = (file.script(), file.text());
    let written = script.comments.iter().copied().filter(|comment| text[*comment].starts_with(marker)).collect_vec();
    let (in_config, uses): (Vec<_>, Vec<_>) =
        script.global_uses(name).partition(|it| script.is_in_sqlx_config(it.start()));
    let hidden =
        |range| (range, format!("`config` cannot see `{name}`; name the module, as in `config.product.ID`"), None);
    let mut faults = in_config.into_iter().take(1).map(hidden).collect_vec();

    let is_declared = script
        .root()
        .is_some_and(|root| script.resolve(name, root.range().start()).is_some_and(|it| it.scope == root.range()));
    for (position, &comment) in written.iter().enumerate() {
        let end = comment.start() + TextSize::of(marker);
        if text[comment].trim_end() != marker {
            let split =
                TextEdit::insert(end, format!("{}{}//", layout::line_break(text), layout::indentation(file, end)));
            faults.push((
                comment,
                "the text after this marker becomes code".to_owned(),
                Some(("Move the text to its own line", vec![split])),
            ));
        } else if position > 0 || is_declared {
            let fix = (!is_declared).then(|| ("Remove the marker", vec![script::remove_statement(file, comment)]));
            faults.push((comment, format!("this marker declares `{name}` a second time"), fix));
        }
    }

    match (written.first(), uses.first()) {
        (None, Some(&first)) => faults.push(missing(file, name, marker, first)),
        (Some(&comment), _) => {
            let runs_at_once = |used: &&TextRange| {
                let statement = script.statements().find(|statement| statement.range().contains_range(**used));
                statement.is_some_and(|it| !it.covering(**used).ancestors().any(Node::is_function))
            };
            if let Some(&early) = uses.iter().take_while(|used| used.start() < comment.start()).find(runs_at_once) {
                let edits = vec![script::insert_first(file, marker), script::remove_statement(file, comment)];
                faults.push((
                    early,
                    format!("`{name}` is used before its marker declares it"),
                    Some(("Move the marker up", edits)),
                ));
            }
        }
        (None, None) => {}
    }
    faults
}

fn missing(file: &File, name: &str, marker: &str, used: TextRange) -> Fault {
    let (script, text) = (file.script(), file.text());
    let letters = |text: &str| text.replace(|letter: char| !letter.is_alphabetic(), "");
    let first_statement = script.statements().next().map(|statement| statement.range().start());
    let mut leading =
        script.comments.iter().copied().filter(|comment| first_statement.is_none_or(|first| comment.end() <= first));
    let is_misspelt = |comment: &TextRange| {
        text[*comment].contains('_') && nearest(&letters(marker), [letters(&text[*comment])]).is_some()
    };
    if let Some(comment) = leading.clone().find(is_misspelt) {
        let message = format!("the marker for `{name}` must be exactly `{marker}`");
        return (comment, message, Some(("Correct the marker", vec![TextEdit::replace(comment, marker)])));
    }
    let edit = match leading.find(|comment| MARKERS.iter().any(|(_, other)| text[*comment].starts_with(other))) {
        Some(other) if name == MARKERS[0].0 => script::insert_before(file, other.start(), marker),
        Some(other) => script::insert_after(file, other, marker),
        None => script::insert_first(file, marker),
    };
    (used, format!("`{name}` is defined only by the comment `{marker}`"), Some(("Add the marker", vec![edit])))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_fix, check_silent};

    fn definition(head: &str) -> String {
        format!("//- definitions/a.js\n{head}\npublish(tableConfig.tableName).query('SELECT 1 AS a');")
    }

    #[test]
    fn adds_corrects_and_removes_markers() {
        check_fix(
            &RULE,
            &definition("// ___MODULE_CONTEXT___\n"),
            expect![[r#"
            definitions/a.js
            +// ___TABLE_CONFIG___
        "#]],
        );
        check_fix(
            &RULE,
            &definition("/* __table_config__ */"),
            expect![[r#"
            definitions/a.js
            -/* __table_config__ */
            +// ___TABLE_CONFIG___
        "#]],
        );
        check_fix(
            &RULE,
            &definition("// ___TABLE_CONFIG___\n// ___TABLE_CONFIG___"),
            expect![[r#"
            definitions/a.js
            -// ___TABLE_CONFIG___
        "#]],
        );
        check_fix(
            &RULE,
            &definition("// ___TABLE_CONFIG___ is replaced"),
            expect![[r#"
            definitions/a.js
            -// ___TABLE_CONFIG___ is replaced
            +// ___TABLE_CONFIG___
            +// is replaced
        "#]],
        );
        check_fix(
            &RULE,
            &definition("const name = tableConfig.tableName;\n// ___TABLE_CONFIG___"),
            expect![[r#"
            definitions/a.js
            +// ___TABLE_CONFIG___
            -// ___TABLE_CONFIG___
        "#]],
        );
    }

    #[test]
    fn sqlx_has_its_markers_in_a_js_block() {
        let file = |config: &str| {
            format!("//- definitions/a.sqlx\nconfig {{ {config} }}\nSELECT '${{tableConfig.tableName}}' AS a")
        };
        check(
            &RULE,
            &file("type: tableConfig.materializationType"),
            expect![[r#"
            a.sqlx: config { type: tableConfig.materializationType }
                                   ^^^^^^^^^^^ error: `config` cannot see `tableConfig`; name the module, as in `config.product.ID`
            a.sqlx: SELECT '${tableConfig.tableName}' AS a
                              ^^^^^^^^^^^ error: `tableConfig` is defined only by the comment `// ___TABLE_CONFIG___` [safe: Add the marker]
        "#]],
        );
        check_fix(
            &RULE,
            &file("type: 'view'"),
            expect![[r#"
            definitions/a.sqlx
            +
            +js {
            +  // ___TABLE_CONFIG___
            +}
        "#]],
        );
    }

    #[test]
    fn a_name_that_is_unused_or_the_files_own_needs_no_marker() {
        check_silent(&RULE, &definition("const tableConfig = { tableName: 'a' };"));
        check_silent(&RULE, &definition("const name = () => tableConfig.tableName;\n// ___TABLE_CONFIG___"));
    }
}
