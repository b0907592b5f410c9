//! `workspace/executeCommand`.

use serde_json::json;

use crate::support::*;

#[test]
fn compiled_sql_is_that_of_the_buffer_in_the_variant_asked_for() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let mut compile = |argument| editor.execute("cortex.compiledSql", argument)["result"].take();
    let sql = folder.run(&["compile", ORDERS, "--sap-version", "ecc", "--incremental"]).stdout;
    assert_eq!(
        compile(json!({ "uri": folder.uri(ORDERS), "sapVersion": "ecc", "incremental": true })),
        json!({ "sql": sql, "sapVersion": "ecc", "incremental": true, "sapVersions": ["ecc", "s4"], "hasIncremental": true })
    );
    assert_eq!(compile(json!({ "uri": folder.uri(ORDERS) }))["sapVersion"], "s4");

    editor.replace(ORDERS, "filters.isOrder", "nothing.isOrder");
    let broken = editor.execute("cortex.compiledSql", json!({ "uri": folder.uri(ORDERS) }))["result"].take();
    assert_contains(broken["problem"].as_str().unwrap(), "nothing");
    assert_contains(broken["sql"].as_str().unwrap(), "AS customer_kunnr");
}

#[test]
fn a_code_action_opens_the_compiled_sql_in_a_file_that_ends_with_the_server() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let offered = editor.ask("codeAction", ORDERS, "const keys");
    let action = items(&offered).iter().find(|action| action["title"] == "Show compiled SQL (S/4, full)").unwrap();
    editor.request("workspace/executeCommand", action["command"].clone());
    let shown = folder.name(&editor.sent("window/showDocument").next().unwrap()["uri"]);
    assert_eq!(folder.read(&shown), folder.run(&["compile", ORDERS]).stdout);
    drop(editor);
    assert!(!folder.path(shown).exists());
}

#[test]
fn a_client_that_cannot_show_a_document_is_sent_an_edit_of_it() {
    let folder = Folder::workspace();
    let mut editor = Editor::with_capabilities(&folder, json!({ "workspace": { "applyEdit": true } }));
    editor.execute("cortex.compiledSql", json!({ "uri": folder.uri(ORDERS), "show": true }));
    let changes = &editor.sent("workspace/applyEdit").next().unwrap()["edit"]["changes"];
    assert!(changes.as_object().unwrap().keys().all(|uri| uri.ends_with("/orders.s4.sql")));
}

#[test]
fn lineage_is_a_graph_whose_edges_point_downstream() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let graph = editor.execute("cortex.lineage", json!({ "uri": folder.uri(ORDERS) }))["result"].take();
    let node = |table| items(&graph["nodes"]).iter().find(|node| node["table"] == table).unwrap();
    assert_eq!(graph["focus"], node("orders")["id"]);
    assert_eq!(
        (&node("vbak")["kind"], folder.name(&node("totals")["location"]["uri"])),
        (&json!("sap"), TOTALS.into())
    );
    assert!(items(&graph["edges"]).contains(&json!({ "from": node("orders")["id"], "to": node("totals")["id"] })));
}

#[test]
fn a_command_that_cannot_be_met_says_why() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    for (command, argument, cause) in [
        ("cortex.nothing", json!({}), "no command"),
        ("cortex.compiledSql", json!({}), "`uri`"),
        ("cortex.compiledSql", json!({ "uri": folder.uri(MANIFEST) }), "not a definition"),
        ("cortex.compiledSql", json!({ "uri": "untitled:1" }), "not in a Cortex workspace"),
    ] {
        assert_contains(editor.execute(command, argument)["error"]["message"].as_str().unwrap(), cause);
    }
}
