//! `new` and `dictionary-query`, on the command line and as commands of the server.

use serde_json::json;

use crate::support::*;

const NEW_PRODUCT: [&str; 5] = ["new", "product", "north.sap.products.headers", "--table", "vbak"];
const DEFINITION: &str = "src/data_modules/north/sap/products/headers/definitions/headers.js";

#[test]
fn a_new_product_is_written_once_and_passes_the_check() {
    let folder = Folder::workspace();
    folder.replace(CONFIG, "  modules:", "  # Keep this remark.\n  modules:");
    assert_contains(&folder.run(&NEW_PRODUCT).stdout, &format!("created {DEFINITION}"));
    assert_contains(&folder.read(CONFIG), "# Keep this remark.");
    assert_eq!(folder.findings(&["src/data_modules/north", "config"]), [] as [&str; 0]);
    folder.run(&NEW_PRODUCT).assert_failed_with("already exists");
}

#[test]
fn a_diff_or_a_wrong_argument_writes_nothing() {
    let folder = Folder::workspace();
    let before = (folder.files(), folder.read(CONFIG));
    assert_contains(&folder.run(&[&NEW_PRODUCT[..], &["--diff"]].concat()).stdout, &format!("+++ b/{DEFINITION}"));
    folder.run(&[&NEW_PRODUCT[..], &["--fields", "netwr, kunr"]].concat()).assert_failed_with("Did you mean `kunnr`?");
    assert_eq!((folder.files(), folder.read(CONFIG)), before);
}

#[test]
fn the_server_has_the_editor_write_what_the_command_line_does() {
    let (folder, other) = (Folder::workspace(), Folder::workspace());
    other.run(&NEW_PRODUCT);
    let mut editor = Editor::start(&folder);
    let answer = editor.execute("cortex.new", json!({ "uri": folder.uri(CONFIG), "arguments": NEW_PRODUCT[1..] }));
    assert_eq!(folder.name(&answer["result"]["files"][0]), DEFINITION);
    for name in [DEFINITION, CONFIG] {
        assert_eq!(editor.text(name), other.read(name));
    }

    let refused = editor.execute("cortex.new", json!({ "uri": folder.uri(CONFIG), "arguments": ["product", "a.b"] }));
    assert_contains(refused["error"]["message"].as_str().unwrap(), "--table");
}

#[test]
fn the_catalog_lists_the_foundations_tables_and_their_fields() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let catalog =
        editor.execute("cortex.catalog", json!({ "uri": folder.uri(SALES), "table": "vbak" }))["result"].take();
    assert!(strings(&catalog["tables"], "/name").contains(&"vbak".to_owned()));
    assert!(strings(&catalog["fields"], "/name").contains(&"netwr".to_owned()));
}

#[test]
fn the_dictionary_query_names_the_raw_dataset_and_the_tables_in_use() {
    let query = Folder::workspace().run(&["dictionary-query", "--table", "/ACME/BONUS"]).stdout;
    assert_contains(&query, "'acme_bonus', 'tcurx', 'vbak'");
    assert_contains(&query, "raw.dd03l`");
}
