//! JavaScript that never ends, or that reaches for more than it may.

use crate::support::{
    ANNOTATION, Editor, Folder, INCLUDE, LOAD_TIME_FIELD, ORDERS, SALES, assert_contains, items, strings,
};

/// The message for a definition of this code. The mistake in another file shows that the rest is still checked.
#[track_caller]
fn message_for(code: &str) -> String {
    let folder = Folder::workspace();
    folder.replace(ANNOTATION, LOAD_TIME_FIELD, "");
    folder.write(format!("{SALES}/definitions/a_runaway.js"), code);
    let findings = folder.run(&["check", "--output-format", "json", "--ignore", "missing-annotation-file"]).json();
    assert_eq!(items(&findings).len(), 2, "{code:.80}: {findings:#}");
    assert_eq!(strings(&findings, "/rule")[1], "unannotated-column");
    strings(&findings, "/message").swap_remove(0)
}

#[test]
fn a_loop_ends_even_if_it_catches_everything() {
    for code in [
        "while (true) {}",
        "for (;;) { try { for (;;); } catch {} finally { continue; } }",
        "/(a+)+b/.test('a'.repeat(99));",
    ] {
        assert_contains(&message_for(code), "time limit");
    }
}

#[test]
fn a_built_in_that_never_asks_whether_to_stop_is_stopped() {
    for code in [
        "new Array(2 ** 32 - 1).join('');",
        "new Array(2 ** 32 - 1).reverse();",
        "const s = 'a'.repeat(2e7); for (;;) s.toUpperCase();",
    ] {
        assert_contains(&message_for(code), "time limit");
    }
}

#[test]
fn recursion_memory_and_output_have_limits() {
    assert_contains(&message_for("function f() { return [1].map(f) + f(); } f();"), "too deeply");
    assert_contains(&message_for("const all = []; for (;;) all.push('a'.repeat(1e6) + all.length);"), "memory");
    assert_contains(&message_for("publish('a').query(() => 'a'.repeat(1e7));"), "larger than 4 MB");
}

#[test]
fn huge_or_deep_source_is_refused() {
    assert_contains(&message_for(&format!("const a = {}1{};", "(".repeat(10_000), ")".repeat(10_000))), "levels deep");
    assert_contains(&message_for(&format!("const a = 1{};", " + 1".repeat(50_000))), "levels deep");
    assert_contains(&message_for(&"(".repeat(10_000)), "JavaScript");
}

#[test]
fn nothing_but_the_includes_is_in_reach() {
    for name in ["process.env", "fetch('')", "std.open('a')", "os.exec([])"] {
        assert_contains(&message_for(name), "is not defined");
    }
    let folder = Folder::workspace();
    folder.write("src/private.js", "throw new Error('was read');");
    for path in ["includes/../../../private.js", folder.path("src/private.js").to_str().unwrap(), "fs"] {
        folder.write(INCLUDE, format!("require({path:?});"));
        assert!(!folder.run(&["check"]).stdout.contains("was read"));
        assert_contains(&folder.run(&["compile", ORDERS]).stderr, "not among the includes");
    }
}

#[test]
fn the_server_recovers_from_a_stuck_include() {
    let folder = Folder::workspace();
    let mut editor = Editor::start(&folder);
    let stuck = "new Array(2 ** 32 - 1).join('');";
    editor.open(ORDERS);
    editor.open(INCLUDE);
    editor.splice(INCLUDE, 0..0, stuck);
    assert_eq!(editor.rules(ORDERS), ["evaluation-failed"]);
    editor.replace(INCLUDE, stuck, "");
    editor.assert_clean();
}
