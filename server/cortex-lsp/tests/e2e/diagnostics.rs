//! Diagnostics follow the buffers and the disk.

use std::fs;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn they_follow_each_keystroke() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    editor.replace(ORDERS, "vbak.kunnr", "vbek.kunnr");
    let diagnostic = &editor.diagnostics(ORDERS)[0];
    let range = json!({ "start": { "line": 18, "character": 2 }, "end": { "line": 18, "character": 6 } });
    assert_eq!(diagnostic["range"], range);
    assert_eq!(
        ["code", "source", "severity"].map(|key| diagnostic[key].clone()),
        [json!("unknown-alias"), json!("cortex"), json!(1)]
    );
    editor.replace(ORDERS, "vbek", "vbak");
    editor.assert_clean();
}

#[test]
fn files_that_are_not_open_get_them_too_with_progress() {
    let folder = Folder::workspace();
    folder.replace(TOTALS, "orders.net_value", "orders.net_valeu");
    let mut editor = Editor::start(&folder);
    assert_eq!(editor.rules(TOTALS), ["unknown-column"]);
    while !editor.sent("$/progress").any(|progress| progress["value"]["kind"] == "end") {
        editor.receive();
    }
    assert_eq!(editor.sent("$/progress").next().unwrap()["value"]["kind"], "begin");
}

#[test]
fn an_unsaved_edit_reaches_what_depends_on_it_until_it_is_closed() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    for (edited, old, new, affected, rule) in [
        (ANNOTATION, CUSTOMER_FIELD, "", ORDERS, "unannotated-column"),
        (MANIFEST, "        - vbak\n", "", ORDERS, "undeclared-table"),
        (INCLUDE, "${alias}", "other", ORDERS, "unknown-alias"),
        (ORDERS, "AS currency_waerk", "AS money_waerk", TOTALS, "unknown-column"),
        (CONFIG, "datasetId: products", "datasetId: marts", TOTALS, "unresolved-ref"),
    ] {
        editor.replace(edited, old, new);
        assert_eq!(editor.rules(affected), [rule]);
        editor.close(edited);
        editor.assert_clean();
    }
}

#[test]
fn only_the_edited_file_and_those_that_changed_are_sent() {
    let folder = Folder::workspace();
    folder.replace(TOTALS, "SUM(orders.", "SUM(odrers.");
    let mut editor = Editor::start(&folder);
    editor.open(ORDERS);
    editor.settle();
    editor.received.clear();
    editor.replace(ORDERS, "SELECT", "SELECT ");
    editor.settle();
    let expected = json!({ "uri": folder.uri(ORDERS), "diagnostics": [], "version": 2 });
    assert_eq!(editor.published().collect_vec(), [&expected]);
}

#[test]
fn a_finding_that_needs_the_index_does_not_flicker() {
    let folder = Folder::workspace();
    folder.replace(TOTALS, "type: \"view\"", "type: \"view\", database: \"acme\", name: \"orders\"");
    let mut editor = Editor::start(&folder);
    editor.open(ORDERS);
    assert_eq!(editor.rules(ORDERS), ["duplicate-table"]);
    editor.received.clear();
    editor.replace(ORDERS, "SELECT", "SELECT ");
    editor.settle();
    assert_eq!(
        editor.published().map(|params| strings(&params["diagnostics"], "/code")).collect_vec(),
        [["duplicate-table"]]
    );
}

#[test]
fn the_disk_is_watched_whatever_the_client_announces() {
    for watches in [false, true] {
        let folder = Folder::workspace();
        let (complete, annotations) = (folder.read(ANNOTATION), folder.path(SALES).join("annotations"));
        folder.replace(ANNOTATION, CUSTOMER_FIELD, "");
        let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": watches } } });
        let mut editor = Editor::with_capabilities(&folder, capabilities);
        editor.open(ORDERS);
        editor.await_rules(ORDERS, &["unannotated-column"]);
        folder.write(ANNOTATION, &complete);
        editor.await_rules(ORDERS, &[]);
        fs::remove_dir_all(annotations).unwrap();
        editor.await_rules(ORDERS, &["missing-annotation-file"]);
        folder.write(ANNOTATION, &complete);
        editor.await_rules(ORDERS, &[]);
    }
}

#[test]
fn a_branch_switch_that_replaces_every_file_is_followed_and_so_is_the_next_save() {
    let folder = Folder::workspace();
    folder.replace(TOTALS, "SUM(orders.", "SUM(odrers.");
    let mut editor = Editor::start(&folder);
    editor.await_rules(TOTALS, &["unknown-alias"]);

    ["src", "config"].iter().for_each(|name| fs::remove_dir_all(folder.path(name)).unwrap());
    folder.copy("", "");
    folder.replace(ORDERS, "vbak.kunnr", "vbek.kunnr");
    editor.await_rules(ORDERS, &["unknown-alias"]);
    assert_eq!(editor.all_diagnostics().into_keys().collect_vec(), [ORDERS]);
    folder.replace(ORDERS, "vbek.kunnr", "vbak.kunnr");
    editor.await_rules(ORDERS, &[]);
}

#[test]
fn a_deleted_file_loses_them() {
    let folder = Folder::workspace();
    folder.replace(TOTALS, "SUM(orders.", "SUM(odrers.");
    let mut editor = Editor::start(&folder);
    editor.await_rules(TOTALS, &["unknown-alias"]);
    fs::remove_file(folder.path(TOTALS)).unwrap();
    editor.await_rules(TOTALS, &[]);
}

#[test]
fn a_buffer_wins_over_the_disk() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    editor.open(ORDERS);
    folder.replace(ORDERS, "vbak.kunnr", "vbek.kunnr");
    editor.assert_clean();
    editor.close(ORDERS);
    assert_eq!(editor.rules(ORDERS), ["unknown-alias"]);
}

#[test]
fn any_sequence_of_edits_equals_a_fresh_open() {
    const FILES: [&str; 7] = [ORDERS, TOTALS, ANNOTATION, MANIFEST, TABLE_SETTINGS, INCLUDE, CONFIG];
    const PIECES: [&str; 12] = ["", "", "x", " ", ",", "\n", "\r\n", "ä😀", "`", "${", "vbak.", " AS "];
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let folder = Folder::workspace();
        let mut editor = Editor::start(&folder);
        for _ in 0..30 {
            let name = FILES[random.usize(..FILES.len())];
            let text = editor.text(name);
            // No position lies inside a character or a line break.
            let places =
                (0..=text.len()).filter(|&at| text.is_char_boundary(at) && !text[..at].ends_with('\r')).collect_vec();
            let first = random.usize(..places.len());
            let (start, end) = (places[first], places[(first + random.usize(..6)).min(places.len() - 1)]);
            let piece = PIECES[random.usize(..PIECES.len())];
            editor.splice(name, start..end, piece);
            if random.bool() {
                editor.settle();
            }
            // Most edits are undone, or soon nothing would be left to analyse.
            if random.usize(..6) > 0 {
                editor.splice(name, start..start + piece.len(), &text[start..end]);
            }
        }
        let after_edits = editor.all_diagnostics();
        FILES.iter().for_each(|name| folder.write(name, editor.text(name)));
        assert_eq!(
            after_edits,
            Editor::with_capabilities(&folder, Value::Object(Default::default())).all_diagnostics(),
            "seed {seed}"
        );
    }
}
