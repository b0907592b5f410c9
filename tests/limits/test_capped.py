"""Under a cap on memory and processor time, one hostile file gets its finding and the rest is still checked."""

import json

import pytest

import rig

MODULE = "src/data_modules/acme/sap/products/sales"
CAPS = 'ulimit -v 4000000 -t 60 && exec "$0" check --output-format json'


def view(sql):
    return f'publish("hostile", {{ type: "view" }}).query(`{sql}`);'


DOUBLING = "".join(f", t{n + 1} AS (SELECT a + b AS a, a - b AS b FROM t{n})" for n in range(500))
ALIASES = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}, *k{n}]\n" for n in range(40))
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
}


@pytest.mark.parametrize(("name", "text", "rule"), CASES.values(), ids=CASES)
def test_hostile_file(demo, name, text, rule):
    (demo / MODULE / name).write_text(text)
    findings = json.loads(rig.run("bash", "-c", CAPS, rig.BINARY, cwd=demo, status=1))
    assert rule in {finding["rule"] for finding in findings if finding["path"].endswith(name)}
    assert "missing-audit-column" in {finding["rule"] for finding in findings}
