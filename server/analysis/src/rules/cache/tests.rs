//! What an edit makes a snapshot work out again, and what it leaves alone.

use std::sync::Arc;

use cortex_model::conventions::SapQuery;
use cortex_model::files::Content;

use crate::edits::Change;
use crate::fixture::Fixture;
use crate::rules::Reach;

const TWO_TABLES: &str = "
//- codes.sql incremental company_code_bukrs
SELECT bukrs AS company_code_bukrs, nope.x FROM ${source('t001')} WHERE land1 = 'DE'
${ctx.when(ctx.incremental(), `AND bukrs NOT IN (SELECT company_code_bukrs FROM ${ctx.self()})`)}
//- reader.sql view
SELECT codes.company_code_bukrs FROM ${product('codes')} AS codes";

fn edited(fixture: &Fixture, name: &str, old: &str, new: &str) -> Fixture {
    let file = fixture.snapshot.files().get(&Fixture::path(name)).unwrap();
    let mut change = Change::default();
    change.rewrite(file, &file.text().replacen(old, new, 1));
    assert!(!change.is_empty());
    fixture.changed(&change)
}

#[test]
fn an_edit_reaches_readers_only_through_the_summary() {
    let fixture = Fixture::new(TWO_TABLES);
    let reader = |fixture: &Fixture| fixture.snapshot.definition(&Fixture::path("definitions/reader.js")).unwrap();
    let before = reader(&fixture);
    assert!(Arc::ptr_eq(&before, &reader(&edited(&fixture, "definitions/codes.js", "'DE'", "'FR'"))));

    let after = reader(&edited(&fixture, "definitions/codes.js", "AS company_code_bukrs", "AS code_bukrs"));
    assert_eq!(after.queries().flat_map(|query| &query.problems).count(), 1);
    assert!(Arc::ptr_eq(&before.variants[0].rendering, &after.variants[0].rendering));
}

#[test]
fn only_an_include_that_was_loaded_renders_a_definition_again() {
    let fixture = Fixture::new(TWO_TABLES);
    let rendering = |fixture: &Fixture| {
        fixture.snapshot.definition(&Fixture::path("definitions/codes.js")).unwrap().variants[0].rendering.clone()
    };
    let before = rendering(&fixture);
    let after_editing =
        |include: &str| rendering(&edited(&fixture, &format!("/src/dataform_includes/{include}"), "\n", "\n\n"));
    assert!(Arc::ptr_eq(&before, &after_editing("date.js")));
    assert!(!Arc::ptr_eq(&before, &after_editing("publish_config.js")));
}

#[test]
fn only_a_part_of_the_config_that_was_read_renders_a_definition_again() {
    let fixture =
        Fixture::new(&format!("{TWO_TABLES}\n//- ../other/definitions/one.js\npublish('one').query('SELECT 1');"));
    let rendering =
        |fixture: &Fixture, name: &str| fixture.snapshot.rendered(&Fixture::path(name)).unwrap().builds[0].1.clone();
    let moved = edited(&fixture, "/config/config.yaml", "datasetId: products", "datasetId: elsewhere");
    for (name, is_kept) in [("definitions/codes.js", false), ("../other/definitions/one.js", true)] {
        assert_eq!(Arc::ptr_eq(&rendering(&fixture, name), &rendering(&moved, name)), is_kept, "{name}");
    }
}

#[test]
fn sap_versions_with_equal_inputs_share_all_the_work() {
    let definition = Fixture::new(TWO_TABLES).snapshot.definition(&Fixture::path("definitions/codes.js")).unwrap();
    let [s4, ecc] = &definition.variants[..] else { panic!("two variants") };
    assert!(Arc::ptr_eq(&s4.rendering, &ecc.rendering) && Arc::ptr_eq(&s4.tables[0], &ecc.tables[0]));
}

#[test]
fn a_prepared_definition_gives_the_same_queries_and_findings() {
    let (fresh, prepared) = (Fixture::new(TWO_TABLES), Fixture::new(TWO_TABLES));
    prepared.checker.prepare_all(&prepared.snapshot, &prepared.paths());
    let queries = |fixture: &Fixture| {
        let definitions = fixture.snapshot.index();
        let queries = definitions.iter().flat_map(|definition| definition.queries());
        let meaning = |query: &Arc<SapQuery>| {
            let exprs = query.tree.all_exprs().map(|(expr, _)| (query.binding(expr), query.type_of(expr)));
            format!("{:?} {:?} {:?}", query.sql.text, query.problems, exprs.collect::<Vec<_>>())
        };
        queries.map(meaning).collect::<Vec<_>>()
    };
    assert_eq!(prepared.show_findings(&prepared.all_findings()), fresh.show_findings(&fresh.all_findings()));
    assert_eq!(queries(&prepared), queries(&fresh));
}

#[test]
fn an_unreadable_definition_may_publish_what_its_readers_name() {
    let fixture = Fixture::new(TWO_TABLES);
    let snapshot = fixture
        .snapshot
        .with_files([(Fixture::path("definitions/codes.js"), Some(Content::Unreadable("denied".into())))]);
    let findings = fixture.checker.findings(&snapshot, &Fixture::path("definitions/reader.js"), Reach::Workspace);
    assert!(findings.is_empty(), "{findings:?}");
}

#[test]
fn an_annotation_is_checked_again_only_after_an_edit_that_concerns_it() {
    let fixture = Fixture::new(TWO_TABLES);
    let is_checked_again = |fixture: &Fixture| {
        let mut is_checked = false;
        let file = fixture.snapshot.files().get(&Fixture::path("annotations/reader.yaml")).unwrap();
        fixture.checker.cache.of_annotation(&fixture.snapshot, file, || {
            is_checked = true;
            Vec::new()
        });
        is_checked
    };
    for (name, old, new, is_concerned) in [
        ("definitions/codes.js", "'DE'", "'FR'", false),
        ("annotations/codes.yaml", "\n", "\n\n", false),
        ("definitions/codes.js", "AS company_code_bukrs", "AS code_bukrs", true),
        ("definitions/reader.js", "SELECT", "SELECT DISTINCT", true),
        ("annotations/reader.yaml", "\n", "\n\n", true),
        ("manifest.yaml", "\n", "\n\n", true),
    ] {
        is_checked_again(&fixture);
        assert_eq!(is_checked_again(&edited(&fixture, name, old, new)), is_concerned, "{name}: {new}");
    }
}

#[test]
fn a_long_chain_of_tables_needs_no_more_stack_than_one() {
    const LENGTH: usize = 500;
    let snapshot = Fixture::new("//- t0.sql view\nSELECT 1 AS one").snapshot;
    let path = |number: usize| Fixture::path(&format!("definitions/t{number}.js"));
    let snapshot = snapshot.with_files((1..=LENGTH).map(|number| {
        let query = format!("(ctx) => `SELECT * FROM ${{ctx.ref('products', 't{}')}}`", number - 1);
        let text = format!("publish('t{number}', {{ schema: 'products' }}).query({query});");
        (path(number), Some(text.as_str().into()))
    }));
    let last = snapshot.definition(&path(LENGTH)).unwrap();
    assert!(last.variants[0].tables[0].summary.column(&"one".into()).is_some());
}
