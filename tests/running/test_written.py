"""Written tests, `run` and `new test`, on the real engine."""

import csv
import datetime
import io
import json
import shutil
from xml.etree import ElementTree

import openpyxl
import pytest

import rig
from project import Project, changed, cortex, line_of, not_passed, results, stamp

pytestmark = pytest.mark.usefixtures("engine")

SALES = "src/data_modules/acme/sap/products/sales"
ITEMS = f"""
SELECT vbap.mandt, vbap.vbeln, vbap.posnr, vbap.netwr, vbap.arktx, vbak.audat, {stamp("vbap", "vbak")}
FROM sap.vbap JOIN sap.vbak USING (mandt, vbeln)
WHERE {changed("vbap", "vbak")}"""
ITEM_KEY = "mandt vbeln posnr"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def clean(tmp_path):
    return shutil.copytree(rig.ROOT / "tests/workspaces/clean", tmp_path / "clean")


def written(project):
    return project.results("--only", "written")


def test_yen_are_shifted_on_both_runs_and_products_are_given_or_computed(clean):
    (clean / SALES / "tests").mkdir()
    (clean / SALES / "tests/order_items.yaml").write_text("""
tests:
  - name: yen are shifted
    today: 2026-03-31
    given:
      vbak: [{ vbeln: 0000000001, vbtyp: C, audat: 2026-03-30 }]
      vbap: [{ vbeln: 0000000001, posnr: 000010, waerk: JPY, netwr: 12.34 }]
    expect: [{ item_posnr: 000010, net_value_netwr: 1234, quarter_of_document_date_audat: 1 }]
    then:
      - given: { vbap: [{ vbeln: 0000000001, posnr: 000010, netwr: 20 }] }
        expect: [{ net_value_netwr: 2000, bq_loaded_at: 2026-03-31 09:00:00 }]
  - name: keys may be left out, and a date outside the calendar finds no day
    given:
      vbak: [{ vbtyp: C, audat: 9999-12-31 }]
      vbap: [{ netwr: 1, waerk: JPY }, { netwr: 2 }]
      tcurx: []
    expect: [{ net_value_netwr: 1, year_of_document_date_audat: null }, { net_value_netwr: 2 }]
""")
    revenue = clean / SALES / "../revenue/tests"
    revenue.mkdir()
    (revenue / "any name.yml").write_text("""
table: customer_revenue
tests:
  - given: { order_items: [{ net_value_netwr: 5, is_rejected: false }, { net_value_netwr: 7, is_rejected: false }] }
    expect: [{ revenue: 12 }]
  - given: { vbak: [{ vbtyp: C, kunnr: 7 }], vbap: [{ netwr: 5 }, { netwr: 7, abgru: 01 }], kna1: [{ name1: Acme }] }
    expect: [{ revenue: 5, customer_name_name1: Acme }]
""")
    found = results(clean, "--only", "written")
    assert (not_passed(found), len(found)) == ("", 4)
    assert list(found[0]) == ["name", "table", "path", "kind", "status", "message"]
    assert [it["name"] for it in results(clean, f"{SALES}/definitions", "--filter", "YEN")] == ["yen are shifted"]
    cortex(clean, "check")


def test_values_survive_exactly(project):
    project.define("items", ITEMS, ITEM_KEY)
    hostile = "'); DROP TABLE x; --\\ ${1} `a` ü\n"
    project.write(
        "tests/items.yaml",
        f"""
        rows: &rows
          - {{ posnr: 000010, netwr: 99999999999999999999999999999.999999999, arktx: "" }}
          - {{ posnr: 010, netwr: -0.000000001, arktx: null }}
          - {{ posnr: 1e3, netwr: 0, arktx: {json.dumps(hostile)} }}
          - {{ posnr: NO, netwr: null, arktx: "null" }}
        tests:
          - {{ name: same, given: {{ vbak: [{{ audat: 0001-01-01 }}], vbap: *rows }}, expect: *rows }}
          - {{ name: empty, given: {{ vbak: [{{}}], vbap: [{{ arktx: "" }}] }}, expect: [{{ arktx: null }}] }}
          - {{ name: zeros, given: {{ vbak: [{{}}], vbap: [{{ posnr: 010 }}] }}, expect: [{{ posnr: 10 }}] }}
        """,
    )
    assert [it["status"] for it in written(project)] == ["passed", "failed", "failed"]
    file = project.root / "src/data_modules/acme/sap/products/shop/definitions/items.js"
    rows = json.loads(project.run("run", file, "--test", "same", "--format", "json"))
    assert [row["arktx"] for row in rows] == ["", None, hostile, "null"]
    assert (rows[0]["netwr"], rows[0]["audat"]) == ("99999999999999999999999999999.999999999", "0001-01-01")
    listed = list(csv.DictReader(io.StringIO(project.run("run", file, "--test", "same", "--format", "csv"))))
    assert [row["posnr"] for row in listed] == ["000010", "010", "1e3", "NO"]

    # The query that is printed for BigQuery holds the same rows, whatever they say.
    sql = project.run("run", file, "--test", "same", "--format", "sql")
    pasted = project.write("definitions/pasted.js", f'publish("pasted").query({json.dumps(sql)});'.encode())
    assert json.loads(project.run("run", pasted, "--format", "json")) == rows


def test_every_type_comes_back_as_it_went_in(project):
    columns = {
        "BIGNUMERIC '-1.00000000000000000000000000000000000001'": "-1.00000000000000000000000000000000000001",
        "TIME '01:02:03.000004'": "01:02:03.000004",
        "DATETIME '1969-12-31 23:59:59.5'": "1969-12-31 23:59:59.5",
        "TIMESTAMP '1969-12-31 23:59:59.5'": "1969-12-31 23:59:59.5 UTC",
        "DATETIME(TIMESTAMP '2026-07-01 00:00:00', 'Europe/Berlin')": "2026-07-01 02:00:00",
        "INTERVAL '-1-2 3 4:5:6.7' YEAR TO SECOND": "-1-2 3 4:5:6.7",
        "[STRUCT(1 AS a, b'x' AS b)]": [{"a": 1, "b": "78"}],
        "RANGE(DATE '2020-01-01', NULL)": ["2020-01-01", None],
        "CAST(9007199254740993 AS BIGINT)": "9007199254740993",
        "(SELECT MAX_BY(x, -x) FROM UNNEST([3, 1, 2]) AS x)": 1,
    }
    project.define("made", "SELECT " + ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(columns)))
    reader = project.define("read", "SELECT * FROM own.made")
    assert list(json.loads(project.run("run", reader, "--format", "json"))[0].values()) == list(columns.values())


def test_a_difference_is_shown_at_its_expectation(project):
    project.define("items", ITEMS, ITEM_KEY)
    file = project.write(
        "tests/items.yaml",
        """
        tests:
          - name: a <b> & c
            given: { vbak: [{}], vbap: [{ posnr: 10, netwr: 1 }, { posnr: 20, netwr: 2 }] }
            expect: [{ posnr: 10, netwr: 1 }, { posnr: 20, netwr: 2.5 }]
        """,
    )
    (result,) = written(project)
    assert line_of(file, "expect") in result["message"]
    rows = [line.split() for line in result["message"].splitlines()[-2:]]
    assert [(row[0], row[-2:]) for row in rows] == [("expected", ["20", "2.5"]), ("actual", ["20", "2"])]
    assert "expect: [" in project.run("test", status=1)
    report = ElementTree.fromstring(project.run("test", "--output-format", "junit", status=1))
    assert (report.get("tests"), report.get("failures")) == ("2", "1")
    assert [case.get("name") for case in report.iter("testcase") if len(case)] == ["a <b> & c"]


@pytest.mark.parametrize(
    ("culprit", "status", "cause"),
    [
        ("vbap.netwr / vbap.kwmeng", "failed", "division by zero"),
        ("CAST(vbap.matnr AS INT64)", "failed", "Bad int64 value: A1"),
        ("vbap.posnr + 1", "failed", "No matching signature"),
        ("APPROX_COUNT_DISTINCT(vbap.posnr)", "not-run", "engine"),
    ],
)
def test_an_engine_error_points_at_the_line_that_was_typed(project, culprit, status, cause):
    query = f"""WITH days AS (${{date.getDateDimension()}})
        SELECT vbap.netwr / 2 AS half, CAST(vbap.posnr AS INT64) AS number,
        \t{culprit} AS culprit,
        CAST(vbap.posnr AS NUMERIC) / 3 AS third FROM sap.vbap GROUP BY ALL"""
    definition = project.define("items", query)
    project.write("tests/items.yaml", "tests: [{ given: { vbap: [{ netwr: 1, kwmeng: 0, matnr: A1 }] }, expect: [] }]")
    (result,) = written(project)
    assert (result["status"], cause in result["message"]) == (status, True), result["message"]
    assert status == "not-run" or line_of(definition, "culprit") in result["message"]


def test_the_merge_is_bigquerys(project):
    query = "SELECT vbap.matnr, vbap.netwr, vbap.erdat FROM sap.vbap"
    project.define("keyed", query, "matnr")
    project.define("appended", query, "")
    project.define("recent", query, "matnr", bigquery={"updatePartitionFilter": "erdat >= '2026-01-01'"})
    twice = "{ given: { vbap: [%s] }, then: [{ expect: %s }] }"
    cases = {
        "keyed": [
            twice % ("{ matnr: null }, { matnr: A }", "[{ matnr: null }, { matnr: null }, { matnr: A }]"),
            twice % ("{ matnr: A }, { matnr: A }", "[{}, {}]"),
        ],
        "appended": [twice % ("{ matnr: A }", "[{}, {}]")],
        "recent": [
            twice
            % (
                "{ matnr: A, erdat: 2025-12-31 }, { matnr: B, erdat: 2026-01-01 }",
                "[{ matnr: A }, { matnr: A }, { matnr: B }]",
            )
        ],
    }
    for table, tests in cases.items():
        project.write(f"tests/{table}.yaml", f"tests: [{', '.join(tests)}]")
    found = written(project)
    assert [it["status"] for it in found] == ["passed", "passed", "failed", "passed"], not_passed(found)
    assert "at most one source row for each target row" in found[2]["message"]


def test_operations_run_around_the_load_and_assertions_after_it(project):
    before = """DECLARE floor NUMERIC DEFAULT 1; SET floor = floor + 1;
        CREATE TEMP TABLE wanted AS SELECT posnr FROM sap.vbap WHERE netwr >= floor;
        ${ctx.when(ctx.incremental(), `DELETE FROM ${ctx.self()} WHERE posnr NOT IN (SELECT posnr FROM wanted)`)}"""
    after = """UPDATE ${ctx.self()} SET netwr = netwr * 10 WHERE netwr < 10;
        IF (SELECT COUNT(*) FROM ${ctx.self()}) = 1 THEN INSERT ${ctx.self()} (posnr, netwr) VALUES ('sum', 0); END IF;
        ALTER TABLE ${ctx.self()} SET OPTIONS (description = 'x')"""
    query = "SELECT posnr, vbap.netwr, floor FROM sap.vbap JOIN wanted USING (posnr)"
    calls = f".preOps((ctx) => `{before}`).postOps((ctx) => `{after}`)"
    project.define("items", query, "posnr", calls, assertions={"rowConditions": ["netwr < 1000"]})
    project.write(
        "definitions/is_positive.js",
        'assert("is_positive").query((ctx) => `SELECT * FROM ${ctx.ref("items")} WHERE netwr = 77`);',
    )
    project.write(
        "tests/items.yaml",
        """
        tests:
          - given: { vbap: [{ posnr: 1, netwr: 1 }, { posnr: 2, netwr: 2 }] }
            expect: [{ posnr: 2, netwr: 20, floor: 2 }, { posnr: sum, floor: null }]
            then:
              - given: { vbap: [{ posnr: 2, netwr: 0 }, { posnr: 3, netwr: 30 }, { posnr: 4, netwr: 40 }] }
                expect: [{ posnr: 3 }, { posnr: 4 }]
          - { given: { vbap: [{ netwr: 1000 }] }, expect: [{}, {}] }
          - { given: { vbap: [{ netwr: 77 }] }, expect: [{}, {}] }
        """,
    )
    first, second, third = written(project)
    assert first["status"] == "passed", first["message"]
    assert "the assertion `netwr < 1000` fails on 1 row" in second["message"]
    assert "the assertion `is_positive` fails on 1 row" in third["message"]


def test_files_as_people_save_them(project):
    project.define("items", ITEMS, ITEM_KEY)
    project.write("tests/items.csv", "POSNR\tNETWR\tARKTX\r\n000010\t12.5-\tGröße für Türen\r\n\r\n".encode("cp1252"))
    workbook = openpyxl.Workbook()
    for row in [["VBELN", "AUDAT"], ["0000000001", datetime.date(2026, 3, 31)]]:
        workbook.active.append(row)
    workbook.save(project.write("tests/data/Headers.XLSX", b""))
    text = """\ufefftests:
  - name: sheets
    given: { VBAK: data/Headers.XLSX, VBAP: items.csv }
    expect: [{ VBELN: 0000000001, POSNR: 000010, AUDAT: 31.03.2026, NETWR: -12.50, ARKTX: Größe für Türen }]
"""
    project.write("tests/items.yaml", text.replace("\n", "\r\n").encode())
    assert not_passed(written(project)) == ""

    project.write("tests/items.csv", "posnr;netwr\n10;1\n20;1,234\n")
    (result,) = written(project)
    assert result["status"] == "not-run"
    assert "items.csv, row 3: `netwr`: `1,234` is no NUMERIC; write it with a decimal point" in result["message"]

    project.write("tests/items.csv", "posnr\n" + "1\n" * 10_001)
    assert "at most 10000 rows" in written(project)[0]["message"]
    project.write("tests/items.yaml", "tests:\n\t- name: a tab")
    assert [it["status"] for it in written(project)] == ["not-run"]
    for text in ["tests:\n\t- name: a tab", "tests:\n\t- name: a tab\n\t\tgiven: {}", ""]:
        assert "items.yaml" in project.refusal("run", project.write("tests/items.yaml", text))


def test_endless_recursion_ends_and_the_next_test_runs(project):
    endless = "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n FROM r) SELECT MAX(n) AS n FROM r"
    definition = project.define("endless", endless)
    project.define("long_sum", f"SELECT {' + '.join(['1'] * 400)} AS n")
    endless_result, sum_result = project.results()
    assert line_of(definition, "RECURSIVE") in endless_result["message"]
    assert "the recursion seems never to end" in endless_result["message"]
    assert sum_result["status"] == "passed"


def test_run_shows_a_cte(clean):
    prices = "src/data_modules/acme/sap/products/controlling/definitions/standard_prices.js"
    rows = json.loads(cortex(clean, "run", prices, "--cte", "AREA_CURRENCIES", "--format", "json"))
    assert {"EUR", "JPY", "KWD"} <= {row["waers"] for row in rows}
    assert {row["mandt"] for row in rows} == {"100", "200"}
    assert cortex(clean, "run", prices).split()[0] == "client_mandt"
    cortex(clean, "run", prices, "--cte", "nope", status=2)


def test_new_tests_pass_and_are_clean(clean):
    tables = sorted({it["table"] for it in results(clean, "--only", "generated")})
    for table in [*tables, "sales/order_items"]:
        cortex(clean, "new", "test", table)
    found = results(clean, "--only", "written")
    assert not_passed(found) == ""
    assert sorted({it["table"] for it in found}) == tables
    assert [it["name"] for it in found if it["table"] == "order_items"] == [
        "sample rows are loaded",
        "sample rows are loaded (2)",
    ]
    assert not [file for file in clean.rglob("tests/*.yaml") if "expect: []" in file.read_text()]
    cortex(clean, "check")


def test_only_what_changed_needs_the_engine(project, tmp_path_factory, monkeypatch):
    project.define("items", ITEMS, ITEM_KEY)
    project.write(
        "tests/items.yaml", "tests: [{ given: { vbak: [{}], vbap: [{ netwr: 1 }] }, expect: [{ netwr: 1 }] }]"
    )
    cache, shared = tmp_path_factory.mktemp("cache"), rig.CACHE
    for compiled in shared.glob("*.cwasm"):
        (cache / compiled.name).symlink_to(compiled)
    monkeypatch.setenv("CORTEX_CACHE_DIR", str(cache))
    project.define("faulty", ITEMS, "mandt vbeln")
    first = project.results()
    assert [it["status"] for it in first] == ["failed", "passed", "passed"]

    for compiled in cache.glob("*.cwasm"):
        compiled.unlink()
    monkeypatch.setenv("CORTEX_ZETASQL_WASM", __file__)
    assert project.results() == first
    project.define("items", ITEMS.replace("vbap.netwr", "-vbap.netwr AS netwr"), ITEM_KEY)
    assert "SHA-256" in project.refusal("test")

    monkeypatch.delenv("CORTEX_ZETASQL_WASM")
    monkeypatch.setenv("PATH", str(cache))
    advice = project.refusal("test")
    assert "neither uv nor pip is installed" in advice and "set CORTEX_ZETASQL_WASM" in advice
    project.run("check", "--exit-zero")


def test_fields_without_names_keep_their_values(project):
    file = project.define("pairs", "SELECT STRUCT(1, 2) AS pair, [(3, 4)] AS pairs")
    [row] = json.loads(project.run("run", file, "--format", "json"))
    assert row == {"pair": {"_field_1": 1, "_field_2": 2}, "pairs": [{"_field_1": 3, "_field_2": 4}]}
    project.run("new", "test", "pairs")
    assert not_passed(project.results("--only", "written")) == ""


def test_a_damaged_engine_is_not_run(project, tmp_path_factory, monkeypatch):
    project.define("items", ITEMS, ITEM_KEY)
    project.results()
    cache = tmp_path_factory.mktemp("cache")
    for compiled in rig.CACHE.glob("*.cwasm"):
        damaged = bytearray(compiled.read_bytes())
        damaged[-1000] ^= 1
        (cache / compiled.name).write_bytes(damaged)
    monkeypatch.setenv("CORTEX_CACHE_DIR", str(cache))
    # It is made again, which with this module fails at once.
    monkeypatch.setenv("CORTEX_ZETASQL_WASM", __file__)
    assert "SHA-256" in project.refusal("test")
