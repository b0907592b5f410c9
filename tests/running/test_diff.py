"""Where `diff` asks for no refresh, the rows that the old definitions stored are those that the new ones load."""

import json
import re

import pytest

import rig
from project import Project, changed, not_passed, stamp

pytestmark = pytest.mark.usefixtures("engine")

KEY = "mandt vbeln posnr"
QUERIES = {
    "items": f"""
        WITH headers AS (SELECT mandt, vbeln, kunnr, vkorg, ernam, recordstamp FROM sap.vbak WHERE vbtyp = 'C')
        SELECT vbap.mandt, vbap.vbeln, vbap.posnr, headers.kunnr AS buyer, headers.vkorg AS unit,
          vbap.kwmeng * 2 AS pieces, vbap.matnr AS material, {stamp("vbap", "headers")}
        FROM sap.vbap JOIN headers ON headers.mandt = vbap.mandt AND headers.vbeln = vbap.vbeln
        WHERE {changed("vbap", "headers")}""",
    "large": """
        SELECT mandt, vbeln, posnr, pieces + 1 AS packed, LOWER(buyer) AS label, source_last_updated_at
        FROM own.items WHERE unit <> '2000'""",
    "report": f"""
        SELECT mandt, vbeln, posnr, packed, source_last_updated_at
        FROM own.large AS large WHERE {changed("large.source_last_updated_at")}""",
}
INCREMENTAL = ["items", "report"]
ROWS = """
    tests:
      - name: rows
        given:
          vbak:
            - { vbeln: a, vbtyp: C, kunnr: K1, vkorg: 1000, vtweg: 10, ernam: ANN }
            - { vbeln: b, vbtyp: C, kunnr: K2, vkorg: 2000, vtweg: 20, ernam: BOB }
            - { vbeln: c, vbtyp: H, kunnr: K3, vkorg: 1000, vtweg: 10, ernam: CAT }
          vbap:
            - { vbeln: a, posnr: 10, kwmeng: 3, matnr: m1 }
            - { vbeln: b, posnr: 10, kwmeng: 5, matnr: m2 }
            - { vbeln: c, posnr: 10, kwmeng: 7, matnr: m3 }
        expect: []
"""

# The definition, a pattern and its replacement, and the tables whose rows that changes.
EDITS = [
    ("items", r"\bSELECT\b", "select -- all\n", ""),
    ("items", r"\bheaders\b", "heads", ""),
    ("items", r"headers.mandt = vbap.mandt AND (.*)", r"(\1) AND vbap.mandt = headers.mandt", ""),
    ("items", r"ernam,", "LOWER(ernam) AS author,", ""),
    ("items", r"WITH ", "WITH spare AS (SELECT 1 AS one), ", ""),
    ("items", r"kunnr, vkorg", "LOWER(kunnr) AS kunnr, vkorg", "items"),
    ("items", r"vbap.matnr", "UPPER(vbap.matnr)", "items"),
    ("items", r"vkorg, ernam", "vtweg AS vkorg, ernam", "items report"),
    ("items", r"\* 2", "* 3", "items report"),
    ("items", r"'C'", "'H'", "items report"),
    ("large", r"LOWER\(buyer\)", "material", ""),
    ("large", r"AS label", "AS label, material", ""),
    ("large", r"SELECT mandt, vbeln", "SELECT vbeln, mandt", ""),
    ("large", r'"view"', '"table"', ""),
    ("large", r"<>", "!=", ""),
    ("large", r"<>", "=", "report"),
    ("large", r"\+ 1", "- 1", "report"),
    ("report", r"packed,", "packed, label,", "report"),
    ("report", r'"type"', '"description": "Packed items", "type"', ""),
]


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    """The project, with the rows that it has stored."""
    project = Project(tmp_path_factory.mktemp("diff"))
    for name, query in QUERIES.items():
        project.define(name, query, KEY) if name in INCREMENTAL else project.define(name, query, type="view")
    for name in INCREMENTAL:
        project.write(f"tests/{name}.yaml", ROWS)
    rig.commit_all(project.root)
    # So the runs that follow an edit keep equal rows equal.
    assert not not_passed(project.results("--only", "generated"))
    return project, {name: full_load(project, name) for name in INCREMENTAL}


@pytest.mark.parametrize(("edited", "pattern", "replacement", "altered"), EDITS)
def test_a_refresh_is_asked_for_just_where_rows_differ(committed, edited, pattern, replacement, altered):
    project, stored = committed
    rig.run("git", "checkout", ".", cwd=project.root)
    file = next(project.root.rglob(f"definitions/{edited}.js"))
    text, count = re.subn(pattern, replacement, file.read_text())
    assert count
    file.write_text(text)

    changes = json.loads(project.run("diff", "--output-format", "json", "--fail-on", "never"))
    flagged = {change["table"] for change in changes if change["impact"] != "safe"}
    differing = {name for name in INCREMENTAL if full_load(project, name) != stored[name]}
    assert flagged == differing == set(altered.split())


def full_load(project: Project, table: str) -> list[str]:
    file = next(project.root.rglob(f"definitions/{table}.js"))
    rows = json.loads(project.run("run", file, "--test", "rows", "--format", "json"))
    assert rows
    return sorted(json.dumps(row, sort_keys=True) for row in rows)
