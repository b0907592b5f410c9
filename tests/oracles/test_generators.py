"""What `cortex-lsp new` writes, compiled by Dataform and executed by ZetaSQL."""

from pathlib import Path

import pytest

import rig
from dataform_oracle import Action, compile_workspace
from zetasql_oracle import rows, run

MODULE = "acme.sap.products.sales"
FOUNDATION = "acme-data.sap_foundation"
REPLICATION = {"operation_flag": "STRING", "is_deleted": "BOOL", "recordstamp": "TIMESTAMP"}


def generate(workspace: Path, name: str, *words: str) -> Action:
    rig.run(rig.BINARY, "new", *words, cwd=workspace)
    compilation = compile_workspace(workspace, "s4")
    assert compilation.errors == []
    action = compilation.action(name)
    rig.run(rig.BINARY, "check", action.source, cwd=workspace)
    return action


def test_a_product_shifts_yen_and_breaks_down_its_date(demo):
    words = ["product", "north.sap.products.invoices", "--table", "vbrp", "--join", "vbrk", "--fields", "netwr,fkdat"]
    action = generate(demo, "invoices", *words)
    (today,) = run("SELECT CURRENT_DATE() AS day")
    document = {"mandt": "STRING", "vbeln": "STRING"} | REPLICATION
    items = [{"mandt": "100", "vbeln": number, "posnr": "10", "netwr": "12.34"} for number in "12"]
    headers = [
        {"mandt": "100", "vbeln": "1", "waerk": "JPY", "fkdat": today["day"]},
        {"mandt": "100", "vbeln": "2", "waerk": "EUR"},
        {"mandt": "200", "vbeln": "2", "waerk": "JPY"},
    ]
    data = {
        f"{FOUNDATION}.vbrp": rows(document | {"posnr": "STRING", "netwr": "NUMERIC"}, items),
        f"{FOUNDATION}.vbrk": rows(document | {"waerk": "STRING", "fkdat": "DATE"}, headers),
        f"{FOUNDATION}.tcurx": rows({"currkey": "STRING", "currdec": "INT64"}, [{"currkey": "JPY", "currdec": 0}]),
    }
    found = {
        row["document_currency_waerk"]: (float(row["net_value_netwr"]), row["year_of_billing_date_fkdat"])
        for row in run(action.query(), data)
    }
    assert found == {"JPY": (1234, int(today["day"][:4])), "EUR": (12.34, None)}


def calendar(workspace: Path, start: str, end: str, *options: str) -> dict[str, dict]:
    action = generate(workspace, "days", "date-dimension", MODULE, "days", "--start", start, "--end", end, *options)
    return {row["generated_date"]: row for row in run(action.query())}


def test_the_calendar_has_the_documented_values(demo):
    days = calendar(demo, "1996.02.29", "1997.04.20")
    assert (min(days), max(days), len(days)) == ("1996-02-29", "1997-04-20", 417)
    assert list(days["1997-04-19"].values())[:8] == ["1997-04-19", 729436, 1997, 2, 4, 6, 1, "1997.04.19"]
    weekdays = {"1997-01-22": (3, 0), "1996-02-29": (4, 0), "1996-12-31": (2, 0), "1997-04-20": (7, 1)}
    assert {day: (days[day]["day_in_week"], days[day]["is_weekend"]) for day in weekdays} == weekdays


@pytest.mark.parametrize(
    ("increment", "start", "end", "expected"),
    [
        ("monthly", "2000-01-31", "2000-05-30", ["2000-01-31", "2000-02-29", "2000-03-31", "2000-04-30"]),
        ("weekly", "9999.12.18", "9999.12.31", ["9999-12-18", "9999-12-25"]),
        ("daily", "1997.01.01", "1997.01.01", ["1997-01-01"]),
    ],
)
def test_steps_count_from_the_start(demo, increment, start, end, expected):
    assert sorted(calendar(demo, start, end, "--increment", increment)) == expected


def test_the_settings_are_the_calendars_variables(demo):
    calendar(demo, "1997.01.01", "1997.01.02")
    settings = demo / "src/data_modules/acme/sap/products/sales/table_settings.default.yaml"
    settings.write_text(settings.read_text().replace("1997-01-02", "1997.02.01").replace("daily", "monthly"))
    days = run(compile_workspace(demo, "s4").action("days").query())
    assert sorted(row["generated_date"] for row in days) == ["1997-01-01", "1997-02-01"]


EXPORT = """tabname,fieldname,keyflag,datatype,ddtext
ZPAY,MANDT,X,CLNT,Client
ZPAY,CHANGE,X,INT4,Sequence
ZPAY,PERNR,,CHAR,Person
ZPAY,EFFDT,,DATS,Start
"""
PAY = {"mandt": "STRING", "change": "INT64", "pernr": "STRING", "effdt": "DATE"} | REPLICATION
STORED = {"client_mandt": "STRING", "person_pernr": "STRING", "start_effdt": "DATE", "sequence_change": "INT64"}
STORED |= {"valid_to": "DATE", "source_last_updated_at": "TIMESTAMP"}


def history(workspace: Path, *options: str) -> Action:
    (workspace / "config/sap_dictionary").mkdir()
    (workspace / "config/sap_dictionary/pay.csv").write_text(EXPORT)
    with (workspace / "src/data_modules/cortex/sap/foundations/sap/table_settings.default.yaml").open("a") as settings:
        settings.write("  - source:\n      tableName: zpay\n    target: {}\n")
    words = ["effective-dates", MODULE, "pay", "--from", "zpay", "--key", "pernr", "--sequence", "change", *options]
    return generate(workspace, "pay", *words)


def version(change: int, person: str, start: str | None, **rest: object) -> dict:
    return {"mandt": "100", "change": change, "pernr": person, "effdt": start, "recordstamp": "2020-01-01"} | rest


def source(versions: list[dict]) -> dict[str, str]:
    return {f"{FOUNDATION}.zpay": rows(PAY, versions)}


def periods(result: list[dict]) -> list[tuple]:
    return sorted((row["sequence_change"], row["start_effdt"], row["valid_to"]) for row in result)


VERSIONS = [
    version(1, "ann", "2001-01-01"),
    version(2, "ann", "2001-03-01"),
    version(3, "ann", "2001-03-01"),
    version(4, "ann", "2009-01-01"),
    version(5, "bob", "2001-02-01"),
    version(6, "ann", "2001-02-01", mandt="200"),
    version(7, "ann", "2005-01-01", operation_flag="D"),
    version(8, "bob", "2006-01-01", is_deleted=True),
    version(9, "bob", None),
]


@pytest.mark.parametrize(
    ("options", "ends"),
    [
        ([], ["2001-03-01", "2009-01-01", "9999-12-31"]),
        (["--inclusive", "--default-to", "9000.12.31"], ["2001-02-28", "2008-12-31", "9000-12-31"]),
    ],
)
def test_each_version_ends_where_the_next_of_its_key_starts(demo, options, ends):
    first, second, last = ends
    assert periods(run(history(demo, *options).query(), source(VERSIONS))) == [
        (1, "2001-01-01", first),
        (3, "2001-03-01", second),
        (4, "2009-01-01", last),
        (5, "2001-02-01", last),
        (6, "2001-02-01", last),
    ]


def incremental_run(action: Action, stored: list[dict], versions: list[dict]) -> tuple[list[dict], list[dict]]:
    """The table after the run, and the rows that the run merged into it."""
    deletion, query = action.statements(incremental=True)
    survivors = deletion.replace("DELETE FROM", "SELECT * FROM").replace("WHERE EXISTS", "WHERE NOT EXISTS")
    kept = run(survivors, source(versions) | {action.table: rows(STORED, stored)})
    loaded = run(query, source(versions) | {action.table: rows(STORED, kept)})
    merged = {tuple(row[column] for column in action.graph["uniqueKey"]): row for row in kept + loaded}
    return list(merged.values()), loaded


def test_an_incremental_run_merged_into_an_earlier_load_equals_a_full_load(demo):
    action = history(demo, "--incremental")
    earlier = [
        *VERSIONS,
        version(10, "cy", "2002-01-01", recordstamp="2020-03-01"),
        version(11, "di", "2002-01-01", recordstamp="2020-06-01"),
    ]
    stored = run(action.query(), source(earlier))
    changes = [
        version(4, "ann", "2000-06-01", recordstamp="2021-01-01"),
        version(12, "bob", "2010-01-01", recordstamp="2021-01-01"),
        version(13, "bob", "2001-02-01", recordstamp="2021-01-01"),
        version(14, "eve", "2010-01-01", recordstamp="2021-01-01"),
    ]
    later = list({row["change"]: row for row in earlier + changes}.values())
    table, loaded = incremental_run(action, stored, later)

    def content(result: list[dict]) -> list[list]:
        return sorted([row[column] for column in STORED] for row in result)

    assert content(table) == content(run(action.query(), source(later)))
    assert (3, "2001-03-01", "9999-12-31") in periods(table)
    assert content(incremental_run(action, table, later)[0]) == content(table)
    assert "ann" in {row["person_pernr"] for row in loaded}
    assert ("200", "ann") not in {(row["client_mandt"], row["person_pernr"]) for row in loaded}
