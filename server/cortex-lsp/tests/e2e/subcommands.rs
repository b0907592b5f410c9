//! `compile`, `rule`, `lineage` and `completions`.

use crate::support::*;

#[test]
fn compile_prints_the_very_text_of_the_variant() {
    let folder = Folder::workspace();
    let full = folder.run(&["compile", ORDERS]).stdout;
    assert!(full.starts_with("\nWITH currency_decimal AS (") && full.ends_with("'C'\n"), "{full}");
    assert_contains(&full, "FROM `acme.foundation.vbak` AS vbak");
    assert!(!full.contains("`acme.products.orders`"));
    assert_contains(&folder.run(&["compile", ORDERS, "--incremental"]).stdout, "`acme.products.orders`");
}

#[test]
fn compile_lists_the_statements_of_a_run_in_order() {
    let folder = Folder::workspace();
    folder.replace(ORDERS, ").query(", r#").postOps("SELECT 3").preOps((ctx) => ["SELECT 1", ctx.when(ctx.incremental(), "SELECT 22", "SELECT 2")]).query("#);
    let statements = folder.run(&["compile", ORDERS, "--incremental", "--json"]).json();
    assert_eq!(strings(&statements, "/role"), ["pre-operation", "pre-operation", "query", "post-operation"]);
    assert_eq!(strings(&statements, "/sql")[..2], ["SELECT 1", "SELECT 22"]);
    assert!(folder.run(&["compile", ORDERS]).stdout.starts_with("-- orders: pre-operation\nSELECT 1\n;\n"));
}

#[test]
fn compile_points_out_a_value_that_it_cannot_know() {
    let folder = Folder::workspace();
    assert_eq!(folder.run(&["compile", ORDERS]).stderr, "");
    folder.replace(ORDERS, "vbak.kunnr AS", "'${dataform.projectConfig.vars.customer}' AS");
    let output = folder.run(&["compile", ORDERS]);
    assert_eq!(output.code, 0);
    assert_contains(&output.stderr, "note: line 19: only the built Dataform project has this value");
}

#[test]
fn compile_says_why_it_cannot() {
    let folder = Folder::workspace();
    folder.run(&["compile", MANIFEST]).assert_failed_with("not a definition");
    folder.replace(MANIFEST, "[ecc, s4]", "[s4]");
    folder.run(&["compile", ORDERS, "--sap-version", "ecc"]).assert_failed_with("only for S/4");
    folder.replace(ORDERS, "filters.isOrder", "nothing.isOrder");
    folder.run(&["compile", ORDERS]).assert_failed_with("line 27: ");
}

#[test]
fn rule_lists_and_explains() {
    let folder = Folder::empty();
    assert_contains(&folder.run(&["rule"]).stdout, "  missing-audit-column ");
    assert_contains(&folder.run(&["rule", "missing-audit-column"]).stdout, "bq_loaded_at");
    folder.run(&["rule", "missing-audit-colum"]).assert_failed_with("missing-audit-column");
}

#[test]
fn lineage_goes_up_and_down_in_every_format() {
    let folder = Folder::workspace();
    let run = |format| folder.run(&["lineage", "orders.net_value_netwr", "--format", format]);
    let text = run("text").stdout;
    let (upstream, downstream) = text.split_once("Goes into:").unwrap();
    assert!(text.starts_with(&format!("orders.net_value_netwr  ({ORDERS}:21)\n")), "{text}");
    assert_contains(upstream, "\n  vbak.netwr ");
    assert_contains(downstream, "\n  totals.revenue ");
    assert!(strings(&run("json").json()["nodes"], "/table").contains(&"totals".into()));
    assert_contains(&run("mermaid").stdout, "[(\"vbak.netwr\")]\n");
    folder.run(&["lineage", "ordres"]).assert_failed_with("ordres");
}

#[test]
fn completions_know_the_rules() {
    assert_contains(&Folder::empty().run(&["completions", "bash"]).stdout, "missing-audit-column");
}
