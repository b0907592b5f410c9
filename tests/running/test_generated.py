"""Generated tests find the faults that need no knowledge of intent, and pass on sound tables."""

import shutil

import pytest

import rig
from project import Project, changed, cortex, line_of, not_passed, results, stamp

pytestmark = pytest.mark.usefixtures("engine")

ITEM_KEY = "mandt vbeln posnr"
ITEM = "vbap.mandt, vbap.vbeln, vbap.posnr"
WITH_HEADER = "FROM sap.vbap JOIN sap.vbak ON vbak.mandt = vbap.mandt AND vbak.vbeln = vbap.vbeln"
DELIVERIES = "LEFT JOIN sap.lips ON lips.mandt = vbap.mandt AND lips.vgbel = vbap.vbeln AND lips.vgpos = vbap.posnr"
TEXTS = "FROM sap.mara LEFT JOIN sap.makt ON makt.mandt = mara.mandt AND makt.matnr = mara.matnr"
LINE_KEY = "mandt bukrs belnr gjahr buzei"
LINE = LINE_KEY.replace(" ", ", ")


def query(columns: str, source: str, stamped: str, condition: str = "TRUE", filtered: str = "") -> str:
    aliases = stamped.split()
    return (
        f"SELECT {columns},\n{stamp(*aliases)}\n{source}\nWHERE {condition} AND {changed(*filtered.split() or aliases)}"
    )


# The query, its key, and what the failure says.
FAULTS = {
    "no_item_in_key": (query(ITEM, "FROM sap.vbap", "vbap"), "mandt vbeln", "share their unique key"),
    "no_client_in_key": (query(ITEM, "FROM sap.vbap", "vbap"), "vbeln posnr", "share their unique key"),
    "no_client_in_join": (
        query(ITEM, "FROM sap.vbap JOIN sap.vbak ON vbak.vbeln = vbap.vbeln", "vbap vbak"),
        ITEM_KEY,
        "share their unique key",
    ),
    "two_deliveries": (
        query(f"{ITEM}, lips.lfimg", f"FROM sap.vbap {DELIVERIES}", "vbap lips"),
        ITEM_KEY,
        "share their",
    ),
    "two_ledgers": (
        query("rclnt, rbukrs, gjahr, belnr, docln", "FROM sap.acdoca", "acdoca"),
        "rclnt rbukrs gjahr belnr docln",
        "share their unique key",
    ),
    "two_languages": (query("mara.mandt, mara.matnr, makt.maktx", TEXTS, "mara makt"), "mandt matnr", "share their"),
    "missing_text": (
        query("mara.mandt, mara.matnr, makt.spras", TEXTS, "mara makt"),
        "mandt matnr spras",
        "`spras` is NULL",
    ),
    "blank_date_in_key": (
        query(f"{LINE}, kunnr, umsks, umskz, augdt, augbl, zuonr", "FROM sap.bsid", "bsid"),
        f"{LINE_KEY} kunnr umsks umskz augdt augbl zuonr",
        "`augdt` is NULL",
    ),
    "frozen_column": (
        query("mandt, vbeln, bnddt < CURRENT_DATE() AS is_expired", "FROM sap.vbak", "vbak"),
        "mandt vbeln",
        "as time passes, the table's `is_expired`",
    ),
    "frozen_filter": (
        query("mandt, vbeln", "FROM sap.vbak", "vbak", "bnddt < CURRENT_DATE()"),
        "mandt vbeln",
        "as time passes, the table lacks 1 row",
    ),
    "cleared_item": (query(LINE, "FROM sap.bseg", "bseg", "augdt IS NULL"), LINE_KEY, "bseg.augdt of"),
    "rejected_item": (query(ITEM, "FROM sap.vbap", "vbap", "IFNULL(abgru, '') = ''"), ITEM_KEY, "keeps 1 row"),
    "zero_value": (
        query(f"{ITEM}, wavwr / netwr AS cost_share", "FROM sap.vbap", "vbap"),
        ITEM_KEY,
        "division by zero",
    ),
    "lettered_material": (query(f"{ITEM}, CAST(matnr AS INT64) AS n", "FROM sap.vbap", "vbap"), ITEM_KEY, "Bad int64"),
    "unfiltered_header": (
        query(f"{ITEM}, vbak.kunnr", WITH_HEADER, "vbap vbak", filtered="vbap"),
        ITEM_KEY,
        "in `vbak`, the table",
    ),
    "unstamped_header": (query(f"{ITEM}, vbak.kunnr", WITH_HEADER, "vbap"), ITEM_KEY, "in `vbak`, the table"),
    "partial_sum": (
        f"""SELECT mandt, vbeln, SUM(kwmeng) AS total, MAX(recordstamp) AS source_last_updated_at
        FROM sap.vbap WHERE {changed("vbap")} GROUP BY 1, 2""",
        "mandt vbeln",
        "`total` is not what a full load gives",
    ),
    "no_key": (query(ITEM, "FROM sap.vbap", "vbap"), "", "keeps 1 row"),
}

SOUND = {
    "with_header": (
        query(f"{ITEM}, vbak.kunnr, vbap.abgru", WITH_HEADER, "vbap vbak", "vbak.auart IN ('TA', 'OR')"),
        ITEM_KEY,
    ),
    "one_language": (
        query("mara.mandt, mara.matnr, makt.maktx", f"{TEXTS} AND makt.spras = 'E'", "mara makt"),
        "mandt matnr",
    ),
    "one_ledger": (
        query("rclnt, rbukrs, gjahr, belnr, docln", "FROM sap.acdoca", "acdoca", "rldnr = '0L' AND gjahr >= '2020'"),
        "rclnt rbukrs gjahr belnr docln",
    ),
    "guarded": (
        query(
            f"{ITEM}, SAFE_DIVIDE(wavwr, netwr) AS a, IF(kwmeng = 0, 0, netwr / kwmeng) AS b,"
            " CAST(posnr AS INT64) AS c",
            "FROM sap.vbap",
            "vbap",
            "matnr LIKE 'F%' AND erdat BETWEEN '2020-01-01' AND '2021-01-01' AND pstyv != 'TAD'",
        ),
        ITEM_KEY,
    ),
    "whole_sum": (
        f"""WITH touched AS (SELECT DISTINCT mandt, vbeln FROM sap.vbap WHERE {changed("vbap")})
        SELECT mandt, vbeln, SUM(kwmeng) AS total, MAX(recordstamp) AS source_last_updated_at
        FROM sap.vbap JOIN touched USING (mandt, vbeln) GROUP BY 1, 2""",
        "mandt vbeln",
    ),
    "valid_today": (
        """SELECT aufk.mandt, aufk.aufnr, csks.verak FROM sap.aufk JOIN sap.csks
        ON csks.mandt = aufk.mandt AND csks.kokrs = aufk.kokrs AND csks.kostl = aufk.kostv
        AND aufk.erdat BETWEEN csks.datab AND csks.datbi""",
        "mandt aufnr",
    ),
    "current_address": (
        """SELECT kna1.mandt, kna1.kunnr, adrc.city1 FROM sap.kna1 LEFT JOIN sap.adrc ON adrc.client = kna1.mandt
        AND adrc.addrnumber = kna1.adrnr AND IFNULL(adrc.nation, '') = '' AND adrc.date_to = '9999-12-31'""",
        "mandt kunnr",
    ),
    "leading_ledger": (
        """SELECT rclnt, rbukrs, gjahr, belnr, docln FROM sap.acdoca JOIN sap.finsc_ledger AS ledger
        ON ledger.mandt = acdoca.rclnt AND ledger.rldnr = acdoca.rldnr AND ledger.xleading = 'X'""",
        "rclnt rbukrs gjahr belnr docln",
    ),
    "invoice_postings": (
        """SELECT bkpf.belnr, rbkp.lifnr FROM sap.bkpf JOIN sap.rbkp
        ON rbkp.mandt = bkpf.mandt AND SUBSTR(bkpf.awkey, 1, 10) = rbkp.belnr AND bkpf.awtyp = 'RMRP'""",
        None,
    ),
    "stock_history": ("SELECT mandt, matnr, werks, lgort, labst, CURRENT_DATE() AS day FROM sap.mard", ""),
    "object_number": (query("mandt, objnr, ktext", "FROM sap.aufk", "aufk"), "mandt objnr"),
    "open_and_cleared": (
        f"SELECT {LINE}, 'open' AS state FROM sap.vbsegd UNION ALL SELECT {LINE}, 'posted' FROM sap.bseg",
        LINE_KEY,
    ),
    "undelivered": (f"SELECT {ITEM} FROM sap.vbap {DELIVERIES} WHERE lips.vbeln IS NULL", None),
    "delivered": (
        f"SELECT {ITEM} FROM sap.vbap"
        " WHERE EXISTS (SELECT 1 FROM sap.lips WHERE vgbel = vbap.vbeln AND lips.werks = '1000')",
        None,
    ),
    "own_table": (
        query("z.mandt, z.docnr, z.amount * 2 AS twice, EXTRACT(YEAR FROM z.day) AS year", "FROM sap.zdocs AS z", "z"),
        "mandt docnr",
    ),
    "new_documents": (
        """SELECT mandt, vbeln, erdat FROM sap.vbak
        ${ctx.when(ctx.incremental(), `WHERE erdat > (SELECT MAX(erdat) FROM ${ctx.self()})`)}""",
        "",
    ),
    "downstream": (
        """SELECT mandt, vbeln, posnr, kunnr, source_last_updated_at FROM own.with_header AS items
        WHERE ${incremental.getFilter(ctx, "items.source_last_updated_at") || "TRUE"}""",
        ITEM_KEY,
    ),
    "piped": ("FROM sap.vbap |> WHERE werks = '1000' |> AGGREGATE SUM(kwmeng) AS total GROUP BY mandt, matnr", None),
}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("faulty"))
    for name, (sql, key, _) in FAULTS.items():
        project.define(name, sql, key)
    return project, {it["table"]: it for it in project.results("--save")}


@pytest.mark.parametrize("name", FAULTS)
def test_finds(faulty, name):
    result = faulty[1][name]
    assert (result["status"], FAULTS[name][2] in result["message"]) == ("failed", True), result["message"]
    assert len(result["message"].splitlines()) < 25, result["message"]


def test_a_saved_failure_fails_until_it_is_mended(faulty):
    project, found = faulty
    definitions = project.root / "src/data_modules/acme/sap/products/shop/definitions"
    assert line_of(definitions / "zero_value.js", "cost_share") in found["zero_value"]["message"]
    assert {it["table"]: it["status"] for it in project.results("--only", "written")} == dict.fromkeys(FAULTS, "failed")

    project.define("unfiltered_header", query(f"{ITEM}, vbak.kunnr", WITH_HEADER, "vbap vbak"), ITEM_KEY)
    project.define("no_item_in_key", FAULTS["no_item_in_key"][0], ITEM_KEY)
    for table in ["unfiltered_header", "no_item_in_key"]:
        assert not_passed(project.results(definitions / f"{table}.js")) == ""
    project.results("--save", "--only", "generated", "--filter", "no_key")
    assert len(project.results("--save", "--filter", "no_key")) == len(project.results("--filter", "no_key")) == 2


def test_sound_tables_pass(tmp_path):
    project = Project(tmp_path)
    for name, (sql, key) in SOUND.items():
        project.define(name, sql, key)
    assert not_passed(project.results()) == ""


def test_what_was_not_tried_has_not_passed(tmp_path):
    project = Project(tmp_path)
    project.define("filtered", "SELECT vbeln FROM sap.vbak WHERE LENGTH(bstnk) = 19")
    project.define("parsed", "SELECT PARSE_DATE('%d.%m.%Y', z.day) AS day FROM sap.zdocs AS z")
    project.define("scripted", "SELECT 1 AS one", calls=".preOps('CALL tools.prepare()')")
    archiving = '.postOps("DELETE FROM archive.shop.archived WHERE TRUE")'
    project.define("archived", "SELECT 1 AS one", calls=archiving, database="live", schema="shop")
    project.write("definitions/broken.js", "publish(nope(")
    reasons = {it["table"]: it["message"] for it in project.results() if it["status"] == "not-run"}
    assert "does not compile" in reasons["broken"]
    assert "none of the made-up rows" in reasons["filtered"]
    assert "a field of unknown format" in reasons["parsed"]
    assert "cannot run `CALL" in reasons["scripted"]
    # Its DELETE is for another project, and leaves its own row alone.
    assert "archived" not in reasons


def test_the_clean_workspace_and_all_that_the_generators_write_pass(tmp_path):
    clean = shutil.copytree(rig.ROOT / "tests/workspaces/clean", tmp_path / "clean")
    sales = "acme.sap.products.sales"
    generators = [
        "product acme.sap.products.items --table vbap --join vbak --join mara --join makt",
        "product acme.sap.products.lines --table bseg --join bkpf --join kna1",
        "product acme.sap.products.ledger --table acdoca",
        "product acme.sap.products.prices --table mbew",
        "product acme.sap.products.banks --table but0bk --join but000",
        f"date-dimension {sales} days --start 1990.01.01 --end 2035.12.31",
        f"effective-dates {sales} orders --from vbak --key kunnr --effective-date audat --sequence vbeln",
        f"effective-dates {sales} steps --from vbak --key kunnr --effective-date audat --sequence vbeln --incremental",
        f"effective-dates {sales} item_history --from order_items --key material_number_matnr --incremental"
        " --effective-date document_date_audat --sequence sales_document_vbeln",
    ]
    for words in generators:
        cortex(clean, "new", *words.split())
    found = results(clean)
    assert not_passed(found) == ""
    assert len(found) >= 10 + len(generators)


def test_the_demo_has_two_second_run_faults(demo):
    failures = {it["table"]: it["message"] for it in results(demo) if it["status"] != "passed"}
    assert list(failures) == ["invoice_items", "ordered_quantities"]
    assert "on the second run, Unrecognized name: vbrk" in failures["invoice_items"]
    assert "changes from 4 to 0" in failures["ordered_quantities"]
