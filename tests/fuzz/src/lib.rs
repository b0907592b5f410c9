//! What the fuzz targets share: a small module with one file replaced, and what must hold for any text in it.

use std::sync::Arc;

use cortex_analysis::path::FilePath;
use cortex_analysis::render::InProcess;
use cortex_analysis::rules::{self, Reach};
use cortex_analysis::{Snapshot, Workspace};

const MODULE: &str = "/workspace/src/data_modules/acme/sap/products/sales";

macro_rules! module_files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../workspaces/clean/src/data_modules/acme/sap/products/sales/", $name)))),*]
    };
}

/// `name` is relative to the module.
pub fn check(name: &str, text: &str) {
    let mut workspace = Workspace::new(FilePath::new("/workspace"), Arc::new(InProcess));
    let files = module_files!("manifest.yaml", "table_settings.default.yaml", "annotations/order_items.yaml");
    for (name, text) in files.into_iter().chain([(name, text)]) {
        workspace.set_file(FilePath::new(MODULE).join(name), text.into());
    }
    let (snapshot, path) = (workspace.snapshot(), FilePath::new(MODULE).join(name));
    for finding in rules::findings(&snapshot, &path, Reach::Workspace) {
        assert!(text.get(std::ops::Range::from(finding.location.range)).is_some(), "{finding:?}");
    }
    check_source_maps(&snapshot, &path, text);
}

fn check_source_maps(snapshot: &Snapshot, path: &FilePath, text: &str) {
    let Some(definition) = snapshot.definition(path) else { return };
    for query in definition.queries() {
        for (sql, source) in query.sql.map.verbatim() {
            assert_eq!(query.sql.text[sql], text[source]);
        }
        let tokens = query.tree.tokens.iter().map(|token| token.range);
        for sql in tokens.chain(query.tree.exprs.iter().map(|expr| expr.range)) {
            let (printed, mapped) = (&query.sql.text[sql], query.sql.map.to_source(sql));
            let typed = &text[mapped.range];
            assert!(!mapped.exact || typed == printed || typed.contains(['\\', '\r']), "{typed:?} gave {printed:?}");
        }
    }
}
