//! `format`, and formatting in the editor.

use serde_json::json;

use crate::support::*;

fn formatted() -> Folder {
    let folder = Folder::workspace();
    assert_eq!(folder.run(&["format"]).code, 0);
    folder
}

fn untidy() -> Folder {
    let folder = formatted();
    folder.replace(ORDERS, "SELECT\n  vbak.mandt AS", "select vbak.mandt   as");
    folder.replace(ORDERS, "LEFT JOIN currency_decimal\n  ON", "left join currency_decimal on");
    folder
}

#[test]
fn files_in_the_style_do_not_change() {
    let output = Folder::workspace().run(&["format", "--check"]);
    assert_eq!((output.code, output.stdout.as_str()), (0, "Would format 0 files; 2 already formatted.\n"));
}

#[test]
fn check_and_diff_write_nothing() {
    let folder = untidy();
    let before = folder.read(ORDERS);
    let (check, diff) = (folder.run(&["format", "--check"]), folder.run(&["format", "--diff"]));
    assert_eq!((check.code, diff.code, folder.read(ORDERS)), (1, 1, before));
    assert_contains(&check.stdout, &format!("Would format {ORDERS}\n"));
    assert_contains(&diff.stdout, "+  vbak.mandt AS client_mandt,\n");

    assert_eq!(folder.run(&["format", TOTALS, INCLUDE]).stdout, "Formatted 0 files; 1 already formatted.\n");
    assert_eq!(folder.run(&["format", ORDERS]).code, 0);
    assert_eq!(folder.read(ORDERS), formatted().read(ORDERS));
}

#[test]
fn googles_files_are_formatted_only_if_they_are_named() {
    const MODULE: &str = "src/data_modules/cortex/sap/products/shipped";
    let (folder, file) = (Folder::workspace(), format!("{MODULE}/definitions/codes.js"));
    folder.write(format!("{MODULE}/manifest.yaml"), folder.read(MANIFEST));
    folder.write(&file, "publish('codes').query(`select 1 as one`);\n");
    let output = folder.run(&["format", "--check"]);
    assert_eq!(output.code, 0);
    assert_contains(&output.stdout, "Google's namespaces have 1, counted only if");
    folder.run(&["format", MODULE]);
    assert_contains(&folder.read(&file), "SELECT");
}

#[test]
fn broken_sql_is_left_and_named() {
    let folder = untidy();
    folder.replace(TOTALS, "GROUP BY 1, 2", "group by 1 2");
    let output = folder.run(&["format"]);
    assert_contains(&output.stderr, &format!("{TOTALS}:9:"));
    assert_eq!(output.stdout, "Formatted 1 file; 0 already formatted, and 1 with SQL that cannot be formatted.\n");
    assert_contains(&folder.read(TOTALS), "group by 1 2");
}

#[test]
fn the_editor_formats_a_document_a_range_or_by_an_action() {
    let (folder, expected) = (untidy(), formatted().read(ORDERS));
    let mut editor = Editor::start(&folder);
    editor.open(ORDERS);
    let range = json!({ "start": { "line": 15, "character": 0 }, "end": { "line": 16, "character": 0 } });
    let mut params = editor.document(ORDERS);
    params["options"] = json!({ "tabSize": 8, "insertSpaces": false });
    params["range"] = range;
    params["context"] = json!({ "diagnostics": [], "only": ["source.formatSql"] });

    let edits = editor.request("textDocument/rangeFormatting", params.clone());
    editor.apply_edits(ORDERS, items(&edits));
    assert_contains(&editor.text(ORDERS), "SELECT\n  vbak.mandt AS");
    assert_contains(&editor.text(ORDERS), "left join");

    let actions = editor.request("textDocument/codeAction", params.clone());
    assert_eq!(strings(&actions, "/kind"), ["source.formatSql.cortex"]);
    let edits = editor.request("textDocument/formatting", params.clone());
    editor.apply_edits(ORDERS, items(&edits));
    assert_eq!(editor.text(ORDERS), expected);
    assert_eq!(editor.request("textDocument/codeAction", params.clone()), json!(null));

    params["textDocument"]["uri"] = json!(folder.uri(INCLUDE));
    assert_eq!(editor.request("textDocument/formatting", params), json!(null));
}

#[test]
fn what_fixes_and_generators_write_is_formatted() {
    let folder = formatted();
    folder.replace(ORDERS, LOAD_TIME_COLUMN, "");
    folder.replace(
        ORDERS,
        "vbak.kunnr AS customer_kunnr,",
        "vbak.kunnr AS customer_kunnr,\n  vbak.netwr AS gross_netwr,",
    );
    for command in [
        "check --fix --unsafe-fixes",
        "new product acme.sap.products.billing --table vbak",
        "new date-dimension acme.sap.products.sales days --start 2020.01.01 --end 2021.01.01 --increment monthly",
        "new effective-dates acme.sap.products.sales spans --from vbak --key kunnr --effective-date erdat --incremental",
    ] {
        let output = folder.run(&command.split(' ').collect::<Vec<_>>());
        assert_ne!(output.code, 2, "{}", output.stderr);
    }
    let output = folder.run(&["format", "--diff"]);
    assert_eq!(output.stdout + &output.stderr, "Would format 0 files; 5 already formatted.\n");
}
