//! `check --fix` and `--diff`.

use crate::support::*;

/// One finding with a safe fix in another file, and one whose fix is a guess.
fn with_two_mistakes() -> Folder {
    let folder = Folder::workspace();
    folder.replace(ANNOTATION, CUSTOMER_FIELD, "");
    folder.replace(ORDERS, "vbak.vbeln AS", "vbek.vbeln AS");
    folder
}

#[test]
fn only_safe_fixes_are_applied_unless_asked() {
    let (folder, correct) = (with_two_mistakes(), Folder::workspace());
    let output = folder.run(&["check", "--fix"]);
    assert_eq!(output.code, 1);
    assert_contains(&output.stdout, "Fixed 1 file.");
    assert_eq!(folder.read(ANNOTATION), correct.read(ANNOTATION));
    assert_eq!(folder.findings(&[]), ["unknown-alias"]);

    assert_eq!(folder.run(&["check", "--fix", "--unsafe-fixes"]).code, 0);
    assert_eq!(folder.read(ORDERS), correct.read(ORDERS));
    assert_contains(&folder.run(&["check", "--fix", "--unsafe-fixes"]).stdout, "Fixed 0 files.");
    assert_eq!(folder.files(), correct.files());
}

#[test]
fn a_diff_writes_nothing() {
    let folder = with_two_mistakes();
    let output = folder.run(&["check", "--fix", "--diff"]);
    assert!(output.stdout.starts_with(&format!("--- a/{ANNOTATION}\n+++ b/{ANNOTATION}\n")), "{}", output.stdout);
    assert_contains(&output.stdout, "+  - name: customer_kunnr\n");
    assert_eq!((output.code, folder.findings(&[]).len()), (1, 2));
}

#[test]
fn a_diff_that_leaves_the_current_folder_starts_at_the_root() {
    let folder = with_two_mistakes();
    let output = Output::of(folder.command(&["check", "--diff", ".."]).current_dir(folder.path("config")));
    assert_contains(&output.stderr, "apply it in");
    folder.write("fix.patch", output.stdout);
    folder.git(&["apply", "fix.patch"]);
    assert_eq!(folder.findings(&[]), ["unknown-alias"]);
}

#[test]
fn a_comment_silences_a_finding_in_a_test_file_of_either_extension() {
    for extension in ["yaml", "yml"] {
        let (folder, file) = (Folder::workspace(), format!("{SALES}/tests/orders.{extension}"));
        folder.write(&file, "tests: [{ given: { vbax: [] }, expect: [] }]\n");
        assert!(!folder.findings(&[]).is_empty());
        folder.write(&file, "# cortex: file-ignore[invalid-test]\ntests: [{ given: { vbax: [] }, expect: [] }]\n");
        assert_eq!(folder.findings(&[]), [""; 0]);
    }
}

#[test]
fn rules_that_are_left_out_are_not_fixed() {
    let folder = with_two_mistakes();
    folder.run(&["check", "--fix", "--unsafe-fixes", "--select", "unknown-alias"]);
    assert_eq!(folder.findings(&[]), ["unannotated-column"]);
}

#[test]
fn a_fix_can_create_a_file_and_its_folder() {
    let folder = Folder::workspace();
    std::fs::remove_dir_all(folder.path(SALES).join("annotations")).unwrap();
    folder.run(&["check", "--fix"]);
    assert_contains(&folder.read(ANNOTATION), CUSTOMER_FIELD);
}

#[test]
fn a_fix_keeps_the_byte_order_mark_and_the_line_ends() {
    let folder = with_two_mistakes();
    let on_windows = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    folder.write(ANNOTATION, on_windows(folder.read(ANNOTATION)));
    folder.run(&["check", "--fix"]);
    assert_eq!(folder.read(ANNOTATION), on_windows(Folder::workspace().read(ANNOTATION)));
}

#[test]
fn a_fix_that_cannot_be_written_changes_no_file() {
    let folder = with_two_mistakes();
    let mut permissions = folder.path(ORDERS).metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path(ORDERS), permissions).unwrap();
    folder.run(&["check", "--fix", "--unsafe-fixes"]).assert_failed_with("orders.js: it is read-only");
    assert_eq!(folder.findings(&[]).len(), 2);
    assert_eq!(folder.files(), Folder::workspace().files());
}

#[test]
fn googles_files_are_fixed_only_if_they_are_named_or_overridden() {
    const MODULE: &str = "src/data_modules/cortex/sap/products/shipped";
    const REQUIRE: &str = "const date = require('includes/date.js');\n";
    let file = format!("{MODULE}/definitions/codes.js");
    let is_fixed_by = |settings: &str, arguments: &[&str]| {
        let folder = Folder::workspace();
        folder.write("cortex-lsp.yaml", settings);
        folder.write(format!("{MODULE}/manifest.yaml"), folder.read(MANIFEST));
        folder.write(&file, format!("{REQUIRE}publish('codes').query('SELECT 1 AS one');\n"));
        let output = folder.run(&[&["check", "--fix", "--select", "unused-require"], arguments].concat());
        assert!(!output.stdout.contains("can be fixed"), "{}", output.stdout);
        !folder.read(&file).contains(REQUIRE)
    };
    assert!(!is_fixed_by("", &[]) && !is_fixed_by("", &["."]) && !is_fixed_by("", &["src/data_modules"]));
    assert!(is_fixed_by("", &[&file]) && is_fixed_by("", &[MODULE]));
    assert!(is_fixed_by("overrides: [{ paths: [src/data_modules/cortex/**], rules: { unused-require: info } }]", &[]));
}
