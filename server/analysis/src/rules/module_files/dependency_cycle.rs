use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::render::RefKind;
use cortex_model::text::{Name, TextRange};
use cortex_model::workspace::{Resolution, Snapshot};
use itertools::Itertools;
use pathfinding::prelude::{bfs, strongly_connected_components};
use rustc_hash::FxHashMap;

use super::common;
use crate::rules::{Check, Findings, Rule, Severity};

pub(super) static RULE: Rule = Rule {
    name: "dependency-cycle",
    severity: Severity::Error,
    summary: "Modules or tables that depend on each other in a circle.",
    explanation: "
        There is no order in which to build them. A table that reads its own earlier rows must do so with `ctx.self()`,
        which is no dependency.",
    wrong: "SELECT one FROM ${product('example')}",
    right: "SELECT 1 AS one",
    checks: &[Check::File(check_modules), Check::Workspace(check_tables)],
};

/// How many members of a circle a message names.
const MAX_SHOWN: usize = 8;

fn check_modules(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let Some(module) = common::as_manifest(snapshot, file) else { return };
    let project = snapshot.project();
    let dependencies = |path: &&Name| {
        let module = project.module(path).filter(|_| project.instances_of(path).any(|instance| instance.is_enabled));
        module
            .into_iter()
            .flat_map(|module| &module.manifest.dependencies)
            .flat_map(|dependency| &dependency.module_path)
            .collect_vec()
    };
    for node in
        file.yaml().root().entries_of("dependencies").filter_map(|dependency| dependency.value.get("modulePath"))
    {
        let Some(first) = dependencies(&&module.path).into_iter().find(|path: &&Name| *path == node.scalar()) else {
            continue;
        };
        if let Some(way) = bfs(&first, dependencies, |path| **path == module.path) {
            findings.report(node.range(), message(&module.path, way));
        }
    }
}

/// One action of one build of a definition, and its name.
type Table = (FilePath, usize, usize, Name);

fn check_tables(findings: &mut Findings, snapshot: &Snapshot, file: &File) {
    let Some(rendered) = snapshot.rendered(&file.path) else { return };
    let may_lead_back = |path: &FilePath| snapshot.share_circle(&file.path, path);
    if !snapshot.upstream(&file.path).iter().any(may_lead_back) {
        return;
    }
    let own_tables = rendered.builds.iter().enumerate().flat_map(|(variant, (_, rendering))| {
        let actions = rendering.actions.iter().enumerate();
        actions.map(move |(position, action)| (file.path.clone(), variant, position, action.target.name.clone()))
    });
    let own_tables = own_tables.collect_vec();
    let tables_read_by =
        |table: &Table| reads(snapshot, table).into_iter().map(|(_, read)| read).filter(|read| may_lead_back(&read.0));
    // Files in a circle need not put their tables in one.
    let circles = strongly_connected_components(&own_tables, tables_read_by).into_iter().enumerate();
    let circle_of: FxHashMap<_, _> =
        circles.flat_map(|(circle, tables)| tables.into_iter().map(move |table| (table, circle))).collect();

    for own in &own_tables {
        let in_circle = reads(snapshot, own).into_iter().filter(|(_, read)| circle_of.get(read) == circle_of.get(own));
        for (range, first) in in_circle {
            if let Some(way) = bfs(&first, tables_read_by, |table| table == own) {
                let advice = if way.len() == 1 { "; read the table itself with `self()`" } else { "" };
                findings.report(range, message(&own.3, way.iter().map(|table| &table.3)) + advice);
            }
        }
    }
}

fn reads(snapshot: &Snapshot, (path, variant, action, _): &Table) -> Vec<(TextRange, Table)> {
    let Some(rendered) = snapshot.rendered(path) else { return Vec::new() };
    let (build, rendering) = &rendered.builds[*variant];
    let Some(action) = rendering.actions.get(*action) else { return Vec::new() };
    let refs = action.queries.iter().flat_map(|sql| &sql.refs).filter(|found| found.kind == RefKind::Ref);
    let listed = action.dependencies.iter().map(|named| (named.range.unwrap_or(action.range), &named.target));
    let wanted = refs.map(|found| (found.range, &found.arguments)).chain(listed);
    wanted
        .filter_map(|(range, wanted)| match snapshot.resolve_for(wanted, build) {
            Resolution::Published(table) => Some((range, (table.path, table.variant, table.action, table.target.name))),
            _ => None,
        })
        .collect()
}

fn message<'a>(own: &'a Name, way: impl IntoIterator<Item = &'a Name>) -> String {
    let mut names = std::iter::once(own).chain(way).map(|name| format!("`{name}`")).collect_vec();
    if names.len() > MAX_SHOWN {
        names.splice(MAX_SHOWN - 1..names.len() - 1, ["…".to_owned()]);
    }
    format!("this closes a circle: {}", names.join(" → "))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::RULE;
    use crate::fixture::{check, check_silent};

    #[test]
    fn reports_each_table_of_a_circle() {
        check(
            &RULE,
            "
            //- a.sql
            SELECT one FROM ${product('b')}
            //- b.sql
            SELECT one FROM ${product('a')}
            //- reader.sql
            SELECT one FROM ${product('a')}",
            expect![[r#"
                a.js: SELECT one FROM ${ctx.ref(moduleConfig.targetDatasetId, 'b')}
                                                                               ^ error: this closes a circle: `a` → `b` → `a`
                b.js: SELECT one FROM ${ctx.ref(moduleConfig.targetDatasetId, 'a')}
                                                                               ^ error: this closes a circle: `b` → `a` → `b`
            "#]],
        );
    }

    #[test]
    fn files_that_read_each_other_need_not_put_their_tables_in_a_circle() {
        check_silent(
            &RULE,
            "
            //- definitions/a.js
            publish('a').query('SELECT 1 AS one');
            publish('c').query((ctx) => `SELECT one FROM ${ctx.ref('b')}`);
            //- definitions/b.js
            publish('b').query((ctx) => `SELECT one FROM ${ctx.ref('a')}`);",
        );
    }

    #[test]
    fn reports_a_circle_of_modules() {
        check(
            &RULE,
            "
            //- manifest.yaml
            dependencies:
              totals: {modulePath: acme.sap.products.totals}
            //- ../totals/manifest.yaml
            dependencies:
              shop: {modulePath: acme.sap.products.shop}",
            expect![[r#"
                manifest.yaml: totals: {modulePath: acme.sap.products.totals}
                                                    ^^^^^^^^^^^^^^^^^^^^^^^^ error: this closes a circle: `acme.sap.products.shop` → `acme.sap.products.totals` → `acme.sap.products.shop`
                manifest.yaml: shop: {modulePath: acme.sap.products.shop}
                                                  ^^^^^^^^^^^^^^^^^^^^^^ error: this closes a circle: `acme.sap.products.totals` → `acme.sap.products.shop` → `acme.sap.products.totals`
            "#]],
        );
    }

    #[test]
    fn self_and_another_table_of_the_same_file_are_no_circle() {
        check_silent(
            &RULE,
            "//- a.sql incremental one\nSELECT 1 AS one ${ctx.when(ctx.incremental(), `FROM ${ctx.self()}`)}",
        );
        check_silent(
            &RULE,
            "//- definitions/a.js\npublish('a').query('SELECT 1 AS one');\npublish('b').query((ctx) => `SELECT one FROM ${ctx.ref('a')}`);",
        );
    }
}
