use cortex_model::project::layout::BASELINE;
use expect_test::expect;

use super::*;
use crate::fixture::Fixture;
use crate::rules::Reach;

fn stored(fixture: &str) -> String {
    let fixture = Fixture::new(fixture);
    let mut baseline = Baseline::default();
    for finding in fixture.all_findings() {
        baseline.accept(fixture.snapshot.files().get(&finding.location.path).unwrap(), &finding);
    }
    baseline.save(&fixture.snapshot).created.into_values().next().unwrap()
}

fn with_baseline(fixture: &Fixture, text: &str) -> Result<Baseline, Refusal> {
    Baseline::load(&fixture.snapshot.with_files([(fixture.snapshot.root().join(BASELINE), Some(text.into()))]))
}

/// The findings of `after` that the baseline of `before` does not hold.
fn new_findings(before: &str, after: &str) -> String {
    let fixture = Fixture::new(after);
    let baseline = with_baseline(&fixture, &stored(before)).unwrap();
    let new =
        |file: &File| baseline.sort(file, fixture.checker.findings(&fixture.snapshot, &file.path, Reach::Workspace));
    fixture.snapshot.files().iter().map(|file| fixture.show_findings(&new(file).new)).collect()
}

#[test]
fn the_first_format_opens() {
    let text = r#"{"version": 1, "files": {"src/data_modules/acme/sap/products/shop/definitions/a.js": [
        {"rule": "unknown-alias", "code": "x bukrs as a", "message": "no table is called `x` here", "count": 1}]}}"#;
    let fixture = Fixture::new("//- a.sql view\nSELECT x.bukrs AS a FROM ${source('t001')} AS t001");
    let file = fixture.snapshot.files().get(&Fixture::path("definitions/a.js")).unwrap();
    let findings = fixture.findings(crate::rules::by_name("unknown-alias").unwrap());
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        assert_eq!(with_baseline(&fixture, &text).unwrap().sort(file, findings.clone()).accepted.len(), 1);
    }
}

#[test]
fn a_finding_about_several_amounts_may_lose_one_but_not_gain_one() {
    let query = |amounts: &str| format!("//- a.sql view\nSELECT {amounts} FROM ${{source('vbap')}} AS vbap");
    let is_new = |before, after| new_findings(&query(before), &query(after)).contains("not shifted");
    assert!(!is_new("netwr, wavwr, netpr", "netwr, wavwr") && !is_new("netwr, wavwr", "netwr"));
    assert!(is_new("netwr, wavwr", "netwr, wavwr, netpr") && is_new("netwr", "netwr, wavwr"));
    assert!(is_new("netwr, wavwr", "netwr, netpr"));
    assert!(!is_new("netwr, wavwr, netpr", "wavwr, netpr") && !is_new("netwr, wavwr, netpr", "netpr"));
    assert!(!is_new("netwr, wavwr, netpr", "wavwr, netwr, netpr"));
    assert!(is_new("netwr, wavwr", "wavwr, netpr") && is_new("netwr, wavwr", "netpr"));

    let fixture = Fixture::new(&query("netwr, wavwr"));
    let unlisted = stored(&query("netwr, wavwr")).replace("\"others\"", "\"unread\"");
    let file = fixture.snapshot.files().get(&Fixture::path("definitions/a.js")).unwrap();
    let findings = fixture.findings(crate::rules::by_name("unshifted-amount").unwrap());
    assert_eq!(with_baseline(&fixture, &unlisted).unwrap().sort(file, findings).accepted.len(), 1);
}

#[test]
fn moved_and_reformatted_findings_stay_accepted() {
    let before = "//- a.sql view\nselect x.bukrs as a, y.waers as b from ${source('t001')} AS t001";
    let after =
        "//- a.sql view\n-- Codes\nSELECT\n  y.waers\n    AS b,\n  x.bukrs AS a\nFROM ${source('t001')} AS codes";
    assert_eq!(new_findings(before, after), "");
    assert_eq!(stored(before), stored(after));
}

#[test]
fn a_new_finding_does_not_take_the_place_of_a_fixed_one() {
    let query = |columns| format!("//- a.sql view\nSELECT {columns}\nFROM ${{source('t001')}} AS t001");
    let new = new_findings(&query("x.bukrs AS a"), &query("x.waers AS a"));
    assert!(new.contains("no table is called `x`"), "{new}");
    let new = new_findings(&query("CONCAT(nope(1), 'a') AS a"), &query("CONCAT(nope(1), nope(1)) AS a"));
    assert_eq!(new.matches("no function `nope`").count(), 1, "{new}");
}

#[test]
fn settings_are_told_apart_by_their_keys() {
    let project = |first, second| {
        format!(
            "//- a.sql view\nSELECT 1 AS one\n//- b.sql view\nSELECT 1 AS one\n//- table_settings.default.yaml\n\
             common:\n  a:\n    materializationType: view\n{first}  b:\n    materializationType: view\n{second}"
        )
    };
    let wrong = "    enabled: maybe\n";
    assert_eq!(new_findings(&project(wrong, ""), &project(wrong, "\n")), "");
    assert!(new_findings(&project(wrong, ""), &project("", wrong)).contains("`enabled` must be"));
}

#[test]
fn messages_lose_line_numbers_and_advice() {
    let messages = ["`a` is repeated, so its value on line 12 is lost", "no `x` here; did you mean `y`? (ECC only)"];
    expect![[r#"
        `a` is repeated, so its value on line … is lost
        no `x` here (ECC only)"#]]
    .assert_eq(&messages.map(identity::statement).join("\n"));
    let identity = |message| Identity::new("rule", "code", message);
    assert_eq!(identity("`a` lacks `b`"), identity("the table `a` has no `b`"));
    assert_ne!(identity("`a` lacks `b`"), identity("`a` lacks `b` and `c`"));
    assert_ne!(identity("`a` lacks `b`"), identity("`a` lacks `b` (ECC only)"));
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    let fixture = Fixture::new("SELECT 1 AS one");
    for (text, cause) in [
        ("{\"version\": 2, \"entries\": []}", "format 2"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
        ("{\"version\": 1}", "missing field `files`"),
    ] {
        assert!(with_baseline(&fixture, text).unwrap_err().0.contains(cause));
    }
}

#[test]
fn paths_outside_the_root_are_relative_too() {
    assert_eq!(relative(&FilePath::new("/repo/acme/a.js"), &FilePath::new("/repo/ws")), "../acme/a.js");
}
