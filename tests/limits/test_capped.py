"""Under a cap on memory and processor time, a hostile file gets a clear answer, and the rest is still checked."""

import json

import pytest

import rig

MODULE = "src/data_modules/acme/sap/products/sales"


def capped(folder, *words, status, gigabytes=4):
    """Standard output, and then standard error."""
    script = f'ulimit -v {gigabytes}000000 -t 60 && exec "$0" "$@" 2>&1'
    return rig.run("bash", "-c", script, rig.BINARY, *words, cwd=folder, status=status, timeout=600)


def findings_in(folder):
    return json.JSONDecoder().raw_decode(capped(folder, "check", "--output-format", "json", status=1))[0]


def view(sql):
    return f'publish("hostile", {{ type: "view" }}).query(`{sql}`);'


DOUBLING = "".join(f", t{n + 1} AS (SELECT a + b AS a, a - b AS b FROM t{n})" for n in range(500))
ALIASES = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}, *k{n}]\n" for n in range(40))
NESTING = "".join(f", t{n + 1} AS (SELECT STRUCT(a AS x, [a] AS y) AS a FROM t{n})" for n in range(500))
TEST = "table: order_items\ntests:\n  - name: hostile\n    expect: []\n"
DEFINITION = "definitions/hostile.js"
CASES = {
    "loop": (DEFINITION, "while (true) {}", "evaluation-failed"),
    "allocation": (DEFINITION, "const all = []; for (;;) all.push('x'.repeat(1e6) + all.length);", "evaluation-failed"),
    "built-in": (DEFINITION, "new Array(2 ** 32 - 1).join('');", "evaluation-failed"),
    "brackets": (DEFINITION, view(f"SELECT {'(' * 10_000}1{')' * 10_000} AS a"), "unreadable-file"),
    "chain": (DEFINITION, view(f"SELECT {'1 + ' * 50_000}nope AS a"), "unknown-column"),
    "doubling": (
        DEFINITION,
        view(f"WITH t0 AS (SELECT 1 AS a, 2 AS b){DOUBLING} SELECT c FROM t500"),
        "unknown-column",
    ),
    "aliases": ("annotations/hostile.yaml", f"k0: &k0 x\n{ALIASES}", "yaml-syntax"),
    "types": (
        DEFINITION,
        view(f"WITH t0 AS (SELECT STRUCT(1 AS b) AS a){NESTING} SELECT c FROM t500"),
        "unknown-column",
    ),
    "rows": ("tests/hostile.yaml", f"{TEST}    given:\n      vbap: [{'{posnr: 1}, ' * 10_001}]\n", "invalid-test"),
    "runs": ("tests/hostile.yaml", f"{TEST}    then: [{'{expect: []}, ' * 100}]\n", "invalid-test"),
    "test aliases": ("tests/hostile.yaml", f"k0: &k0 x\n{ALIASES}{TEST}", "yaml-syntax"),
}


@pytest.mark.parametrize(("name", "text", "rule"), CASES.values(), ids=CASES)
def test_hostile_file(demo, name, text, rule):
    (demo / MODULE / name).parent.mkdir(exist_ok=True)
    (demo / MODULE / name).write_text(text)
    findings = findings_in(demo)
    assert rule in {finding["rule"] for finding in findings if finding["path"].endswith(name)}
    assert "missing-audit-column" in {finding["rule"] for finding in findings}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a\n" + "1" * (17 << 20), "larger than 16 MiB"), (f"{'a,' * 1000}a\n" * 1000, "more than 500000 cells")],
    ids=["bytes", "cells"],
)
def test_hostile_rows(demo, text, cause):
    (demo / MODULE / "tests").mkdir()
    (demo / MODULE / "tests/rows.csv").write_text(text)
    (demo / MODULE / "tests/hostile.yaml").write_text(f"{TEST}    given: {{ vbap: rows.csv }}\n")
    assert any(cause in finding["message"] for finding in findings_in(demo))


def test_a_statement_that_needs_too_much_is_stopped(demo, engine):
    numbers = "UNNEST(GENERATE_ARRAY(1, 10000))"
    sql = f"SELECT COUNT(*) AS n FROM {numbers} AS a, {numbers} AS b, {numbers} AS c"
    (demo / MODULE / DEFINITION).write_text(view(sql))
    # WebAssembly reserves addresses that it never uses.
    assert "within the limit of 15 seconds" in capped(demo, "test", f"{MODULE}/{DEFINITION}", status=0, gigabytes=24)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "200000 steps"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "recursion limit"),
        ("{% set a = 'x' %}" + "{% set a = a ~ a %}" * 60, "200000 steps"),
    ],
    ids=["loops", "recursion", "doubling"],
)
def test_hostile_jinja(demo, template, cause):
    (demo / "Hostile.sql").write_text(template)
    assert cause in capped(demo, "new", "from-v6", "acme.sap.products.old", "Hostile.sql", status=2)


@pytest.mark.parametrize("size", [1_000_000, 600 << 20], ids=["nesting", "bytes"])
def test_hostile_baseline(demo, size):
    with (demo / "cortex-lsp.baseline.json").open("w") as baseline:
        baseline.write('{"version": 1, "files": ' + "[" * 100_000)
        baseline.truncate(size)
    assert "cortex-lsp.baseline.json" in capped(demo, "check", status=2)


@pytest.mark.parametrize("old", ["while (true) {}", " " * (5 << 20)], ids=["loop", "bytes"])
def test_a_hostile_revision_is_one_unknown_change(demo, old):
    (demo / MODULE / DEFINITION).write_text(old)
    rig.commit_all(demo)
    (demo / MODULE / DEFINITION).write_text(view("SELECT 1 AS a"))
    changes = json.JSONDecoder().raw_decode(capped(demo, "diff", "--output-format", "json", status=0))[0]
    assert [(change["table"], change["change"]) for change in changes] == [("hostile", "unknown")]
