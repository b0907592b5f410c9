//! Positions, bad messages, and the end of a session.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn positions_count_in_the_agreed_encoding() {
    for (offered, agreed, column) in [
        (json!(["utf-8"]), "utf-8", 15),
        (json!(["utf-8", "utf-16"]), "utf-16", 12),
        (json!(["utf-32"]), "utf-32", 11),
        (json!(["morse"]), "utf-16", 12),
    ] {
        let folder = Folder::workspace();
        folder.replace(ORDERS, "vbak.kunnr AS", "/* ä😀 */ vbek.kunnr AS");
        let mut editor = Editor::with_capabilities(&folder, json!({ "general": { "positionEncodings": offered } }));
        assert_eq!(editor.capabilities["positionEncoding"], agreed);
        editor.open(ORDERS);
        let at = |column| json!({ "line": 18, "character": column });
        let range = editor.diagnostics(ORDERS)[0]["range"].take();
        assert_eq!(range, json!({ "start": at(column), "end": at(column + 4) }));

        let document = json!({ "uri": folder.uri(ORDERS), "version": 2 });
        editor.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": "vbak" }] }),
        );
        editor.assert_clean();
        let hover = editor.request("textDocument/hover", editor.cursor_at(ORDERS, at(column + 6)));
        assert_eq!(hover["range"]["end"], at(column + 10));
        for nowhere in [at(7), at(8), at(9999), json!({ "line": u32::MAX, "character": u32::MAX })] {
            assert_eq!(editor.request("textDocument/hover", editor.cursor_at(ORDERS, nowhere)), Value::Null);
        }
    }
}

#[test]
fn lines_end_in_any_break() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    editor.replace(
        ORDERS,
        "client_mandt,\n  vbak.vbeln AS sales_document_vbeln,\n  vbak",
        "client_mandt,\r\n  vbak.vbeln AS sales_document_vbeln,\r  vbek",
    );
    assert_eq!(editor.diagnostics(ORDERS)[0]["range"]["start"], json!({ "line": 18, "character": 2 }));
    editor.replace(ORDERS, "\r  vbek", "\n  vbak");
    editor.assert_clean();
}

#[test]
fn a_byte_order_mark_counts_only_where_the_client_sent_it() {
    let folder = Folder::workspace();
    folder.replace(MANIFEST, "type: sales", "\u{feff}type: 12345");
    let mut editor = Editor::start(&folder);
    assert_eq!(editor.diagnostics(MANIFEST)[0]["range"]["start"]["character"], 6);
    editor.open(MANIFEST);
    assert_eq!(editor.diagnostics(MANIFEST)[0]["range"]["start"]["character"], 7);
    editor.replace(MANIFEST, "12345", "sales");
    editor.assert_clean();
}

#[test]
fn a_bad_message_gets_an_error_and_the_next_is_answered() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let deep = "[".repeat(100_000);
    for (body, code) in [("{nope", -32700), ("", -32700), (&deep, -32700), ("[]", -32600), (r#"{"method":1}"#, -32600)]
    {
        editor.send_body(body);
        assert_eq!(editor.response(&Value::Null)["error"]["code"], code);
    }
    assert_eq!(editor.respond_to("cortex/nothing", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.respond_to("textDocument/codeAction", json!({ "range": 1 }))["error"]["code"], -32602);
    editor.notify("cortex/nothing", json!({}));
    editor.notify("$/cancelRequest", json!({ "id": 999 }));
    editor.send_body(r#"{"jsonrpc":"2.0","id":999,"result":null}"#);
    let unopened = json!({ "uri": folder.uri(ORDERS), "version": 7 });
    editor.notify("textDocument/didChange", json!({ "textDocument": unopened, "contentChanges": [{ "text": "(" }] }));
    editor.close(TOTALS);
    editor.assert_clean();
}

#[test]
fn a_burst_of_edits_ends_in_the_diagnostics_of_the_last() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    for _ in 0..500 {
        editor.replace(ORDERS, "vbak.kunnr", "\nvbak.kunnr(");
        editor.replace(ORDERS, "vbak.kunnr(", "vbak.kunnr");
    }
    editor.replace(ORDERS, "vbak.kunnr", "vbek.kunnr");
    let diagnostics = editor.diagnostics(ORDERS);
    assert_eq!(strings(&diagnostics, "/code"), ["unknown-alias"]);
    assert_eq!(diagnostics[0]["range"]["start"], json!({ "line": 518, "character": 0 }));
    assert!(editor.published().filter_map(|params| params["version"].as_i64()).is_sorted());
}

#[test]
fn a_request_sees_the_edits_before_it_and_none_after() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    editor.replace(TOTALS, "AS revenue", "AS before");
    let id = editor.begin(
        "workspace/executeCommand",
        json!({ "command": "cortex.compiledSql", "arguments": [{ "uri": folder.uri(TOTALS) }] }),
    );
    editor.replace(TOTALS, "AS before", "AS after");
    assert_contains(editor.response(&id)["result"]["sql"].as_str().unwrap(), "AS before");
}

#[test]
fn a_request_that_waits_for_a_script_can_be_cancelled() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    editor.replace(ORDERS, "const keys", "while (true) {}\nconst keys");
    let id = editor.begin("textDocument/codeAction", editor.cursor(ORDERS, "vbak.kunnr"));
    editor.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.response(&id)["error"]["code"], -32800);
    editor.replace(ORDERS, "while (true) {}\n", "");
    editor.assert_clean();
}

#[test]
fn exit_ends_the_server_though_its_input_stays_open() {
    for (shuts_down, code) in [(true, 0), (false, 1)] {
        let folder = Folder::workspace();
        let mut editor = Editor::start(&folder);
        editor.open(ORDERS);
        editor.settle();
        if shuts_down {
            editor.send_body(r#"{"jsonrpc":"2.0","id":"last","method":"shutdown","params":null}"#);
            assert_eq!(editor.response(&json!("last")).get("result"), Some(&Value::Null));
        }
        editor.notify("exit", Value::Null);
        let _input = editor.server.stdin.take();
        assert_eq!(editor.server.wait().unwrap().code(), Some(code));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_outlives_a_killed_server() {
    use std::fs;
    use std::time::{Duration, Instant};

    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    editor.open(ORDERS);
    editor.settle();
    editor.replace(ORDERS, "const keys", "new Array(2 ** 32 - 1).join('');\nconst keys");
    let threads = fs::read_dir(format!("/proc/{}/task", editor.server.id())).unwrap();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("children")).ok()).collect();
    assert_ne!(children, "");

    editor.server.kill().unwrap();
    let is_running = |id| fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|status| !status.contains(") Z "));
    let start = Instant::now();
    while children.split_whitespace().any(is_running) {
        assert!(start.elapsed() < PATIENCE, "{children} are still running");
        std::thread::sleep(Duration::from_millis(10));
    }
}
