//! Each editor feature once. The analysis's own tests go into the details.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::*;

fn files_of(folder: &Folder, places: &Value, key: &str) -> Vec<String> {
    items(places).iter().map(|place| folder.name(&place[key])).sorted().dedup().collect()
}

#[test]
fn a_field_completes_with_its_suffixed_alias_while_the_statement_is_broken() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    editor.replace(ORDERS, "  vbak.waerk AS", "  vbak.\n  vbak.waerk AS");
    let offered = editor.ask("completion", ORDERS, "vbak.|\n")["items"].take();
    assert!(strings(&offered, "/sortText").is_sorted());
    let inserts =
        |item: &&Value| item["textEdit"]["newText"].as_str().unwrap().starts_with("vkorg AS sales_organization_vkorg");
    let item = items(&offered).iter().find(inserts).unwrap();
    assert_contains(&item["filterText"].as_str().unwrap().to_lowercase(), "organization");
    editor.apply_edits(ORDERS, &[item["textEdit"].clone()]);
    assert_contains(&editor.text(ORDERS), "  vbak.vkorg AS sales_organization_vkorg");
}

#[test]
fn a_space_asks_for_completions_only_where_few_things_can_follow() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let mut after_space = |marked| {
        let mut params = editor.cursor(ORDERS, marked);
        params["context"] = json!({ "triggerKind": 2, "triggerCharacter": " " });
        editor.request("textDocument/completion", params)
    };
    assert_eq!(after_space("vbak.kunnr AS |")["items"][0]["textEdit"]["newText"], "customer_kunnr");
    assert_eq!(after_space("vbak.waerk = |"), Value::Null);
}

#[test]
fn snippets_and_markdown_go_only_to_clients_that_take_them() {
    let folder = Folder::workspace();
    for (capabilities, is_rich) in [(every_capability(), true), (json!({}), false)] {
        let mut editor = Editor::with_capabilities(&folder, capabilities);
        let hover = editor.ask("hover", ORDERS, "amountWith");
        assert_eq!(hover["contents"]["kind"], if is_rich { "markdown" } else { "plaintext" });
        editor.replace(ORDERS, "  vbak.waerk AS", "  \n  vbak.waerk AS");
        let offered = editor.ask("completion", ORDERS, "  |\n  vbak.waerk AS")["items"].take();
        assert_eq!(items(&offered).iter().any(|item| item["insertTextFormat"] == 2), is_rich);
    }
}

#[test]
fn a_helper_shows_the_sql_of_this_very_call_and_plain_javascript_is_left_alone() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    assert_contains(editor.ask("hover", ORDERS, "amountWith")["contents"]["value"].as_str().unwrap(), "vbak.netwr");
    let own = editor.ask("hover", ORDERS, "isOrder")["contents"]["value"].take();
    assert_contains(own.as_str().unwrap(), "vbak.vbtyp = 'C'");
    assert_contains(own.as_str().unwrap(), "Leaves out quotations");
    for feature in ["hover", "definition", "prepareRename"] {
        assert_eq!(editor.ask(feature, ORDERS, "const |keys"), Value::Null, "{feature}");
    }
}

#[test]
fn signature_help_marks_the_parameter() {
    let folder = Folder::workspace();
    let help = Editor::start(&folder).ask("signatureHelp", ORDERS, "\"vbak.netwr\", |");
    assert_contains(help["signatures"][0]["label"].as_str().unwrap(), "amountWithDecimalShift(");
    assert_eq!((&help["activeParameter"], items(&help["signatures"][0]["parameters"]).len()), (&json!(1), 2));
}

#[test]
fn an_inlay_hint_explains_a_cryptic_field() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    editor.replace(ORDERS, "currency_decimal.currkey", "currency_decimal.currkey AND vbak.vkorg = '1'");
    let mut params = editor.cursor(ORDERS, "LEFT JOIN");
    params["range"]["end"] = json!({ "line": 99, "character": 0 });
    let hints = editor.request("textDocument/inlayHint", params);
    let hint = items(&hints).iter().find(|hint| hint["position"] == position_of(&editor.text(ORDERS), "vbak.vkorg|"));
    assert_contains(hint.unwrap()["label"].as_str().unwrap(), "Sales Organization");
}

#[test]
fn a_column_leads_to_its_upstream_definition_as_a_link_or_a_location() {
    let folder = Folder::workspace();
    let start = position_of(&folder.read(ORDERS), "AS |net_value_netwr");
    let links = Editor::start(&folder).ask("definition", TOTALS, "net_value");
    assert_eq!(
        (folder.name(&links[0]["targetUri"]), &links[0]["targetSelectionRange"]["start"]),
        (ORDERS.into(), &start)
    );
    let locations = Editor::with_capabilities(&folder, json!({})).ask("definition", TOTALS, "net_value");
    assert_eq!(locations[0]["range"]["start"], start);
}

#[test]
fn references_cross_files_and_highlights_do_not() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let references = editor.ask("references", ORDERS, "AS |net_value_netwr");
    assert_eq!(files_of(&folder, &references, "uri"), [TOTALS, ANNOTATION, ORDERS]);
    assert_eq!(items(&editor.ask("documentHighlight", TOTALS, "AS |orders")).len(), 4);
}

#[test]
fn renaming_a_column_leaves_the_workspace_correct_or_is_refused() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let mut params = editor.cursor(ORDERS, "AS cus|tomer_kunnr");
    let range = editor.request("textDocument/prepareRename", params.clone());
    assert_eq!(range["start"], position_of(&folder.read(ORDERS), "customer_kunnr"));
    params["newName"] = json!("currency_waerk");
    let refusal = editor.respond_to("textDocument/rename", params.clone());
    assert_contains(refusal["error"]["message"].as_str().unwrap(), "currency_waerk");

    params["newName"] = json!("buyer_kunnr");
    let edit = editor.request("textDocument/rename", params);
    editor.apply(&edit);
    for name in [ORDERS, ANNOTATION, TABLE_SETTINGS, TOTALS] {
        assert_contains(&editor.text(name), "buyer_kunnr");
    }
    editor.assert_clean();
}

#[test]
fn renaming_a_file_carries_its_annotation_settings_and_refs_along() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let new = ORDERS.replace("orders.js", "headers.js");
    let files = json!([{ "oldUri": folder.uri(ORDERS), "newUri": folder.uri(&new) }]);
    let edit = editor.request("workspace/willRenameFiles", json!({ "files": files }));
    editor.apply(&edit);
    editor.rename(ORDERS, &new);
    assert_contains(&editor.text(TOTALS), "\"headers\"");
    editor.assert_clean();
}

#[test]
fn symbols_are_nested_or_flat_and_can_be_searched() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let nested = editor.ask("documentSymbol", TOTALS, "");
    assert_eq!(strings(&nested[0]["children"], "/name"), ["customer_kunnr", "currency_waerk", "revenue"]);
    let flat = Editor::with_capabilities(&folder, json!({})).ask("documentSymbol", TOTALS, "");
    assert_eq!(strings(&flat, "/name"), ["totals", "customer_kunnr", "currency_waerk", "revenue"]);
    let found = editor.request("workspace/symbol", json!({ "query": "net_value" }));
    assert_eq!(folder.name(&found[0]["location"]["uri"]), ORDERS);
}

#[test]
fn a_cte_folds_and_sql_in_a_template_gets_tokens() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    assert!(items(&editor.ask("foldingRange", ORDERS, "")).iter().any(|fold| fold["startLine"] == 12));
    let tokens = editor.ask("semanticTokens/full", ORDERS, "")["data"].take();
    let legend = &editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    assert_eq!(items(&tokens)[..3], [json!(12), json!(0), json!("WITH".len())]);
    assert_eq!(legend[tokens[3].as_u64().unwrap() as usize], "keyword");
}

#[test]
fn the_call_hierarchy_walks_the_lineage() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let item = editor.ask("prepareCallHierarchy", ORDERS, "AS |customer_kunnr")[0].take();
    let readers = editor.request("callHierarchy/incomingCalls", json!({ "item": item }));
    assert_eq!(strings(&readers, "/from/name"), ["totals.customer_kunnr"]);
    let sources = editor.request("callHierarchy/outgoingCalls", json!({ "item": item }));
    assert_eq!(strings(&sources, "/to/name"), ["vbak.kunnr"]);
    let back = editor.request("callHierarchy/incomingCalls", json!({ "item": sources[0]["to"] }));
    assert_eq!(strings(&back, "/from/name"), ["orders.customer_kunnr"]);
}
