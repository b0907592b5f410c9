//! Whole definitions that keep the standards, in which no rule may find an error or a warning.

use itertools::Itertools;

use crate::fixture::Fixture;
use crate::rules::Severity;

#[track_caller]
fn check_sound(query: &str) {
    let fixture = Fixture::new(query);
    let faults = fixture.all_findings().into_iter().filter(|finding| finding.severity > Severity::Info);
    assert_eq!(fixture.show_findings(&faults.collect_vec()), "");
}

#[test]
fn valued_stock() {
    check_sound(
        "
        WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))}),
        stock AS (
          SELECT mandt, matnr, werks, lgort, CAST(NULL AS STRING) AS charg, '' AS sobkz, labst AS qty, recordstamp
          FROM ${source('mard')}
          UNION ALL SELECT mandt, matnr, werks, lgort, charg, sobkz, kalab, recordstamp FROM ${source('mska')}
          UNION ALL SELECT mandt, matnr, werks, NULL, charg, sobkz, lblab, recordstamp FROM ${source('mslb')}
          UNION ALL SELECT mandt, matnr, werks, lgort, charg, sobkz, slabs, recordstamp FROM ${source('mkol')}),
        prices AS (
          SELECT mandt, matnr, bwkey, bwtar, lfgja, lfmon, vprsv, stprs, verpr, peinh, recordstamp
          FROM ${source('mbew')}
          UNION ALL SELECT mandt, matnr, bwkey, bwtar, lfgja, lfmon, vprsv, stprs, verpr, peinh, recordstamp
          FROM ${source('mbewh')}),
        latest AS (
          SELECT * FROM prices WHERE bwtar = ''
          QUALIFY ROW_NUMBER() OVER (PARTITION BY mandt, matnr, bwkey ORDER BY lfgja DESC, lfmon DESC) = 1)
        SELECT
          stock.mandt AS client_mandt,
          stock.matnr AS material_matnr,
          stock.werks AS plant_werks,
          stock.qty AS quantity,
          t001.waers AS currency_waers,
          mara.meins AS unit_meins,
          SAFE_DIVIDE(
            stock.qty * IF(latest.vprsv = 'S',
              ${currency.amountWithDecimalShift('latest.stprs', 'currency_decimal')},
              ${currency.amountWithDecimalShift('latest.verpr', 'currency_decimal')}),
            latest.peinh) AS stock_value,
          GREATEST(
            IFNULL(stock.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(latest.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(mara.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
          ) AS source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM stock
        JOIN ${source('mara')} AS mara ON mara.mandt = stock.mandt AND mara.matnr = stock.matnr
        JOIN ${source('t001w')} AS t001w ON t001w.mandt = stock.mandt AND t001w.werks = stock.werks
        JOIN ${source('t001k')} AS t001k ON t001k.mandt = t001w.mandt AND t001k.bwkey = t001w.bwkey
        JOIN ${source('t001')} AS t001 ON t001.mandt = t001k.mandt AND t001.bukrs = t001k.bukrs
        LEFT JOIN latest ON latest.mandt = stock.mandt AND latest.matnr = stock.matnr AND latest.bwkey = t001w.bwkey
        LEFT JOIN currency_decimal ON t001.waers = currency_decimal.currkey",
    );
}

#[test]
fn purchase_order_history() {
    check_sound(
        "
        WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))}),
        history AS (
          SELECT ekbe.mandt, ekbe.ebeln, ekbe.ebelp,
            SUM(IF(ekbe.vgabe = '1', IF(ekbe.shkzg = 'S', ekbe.menge, -ekbe.menge), 0)) AS received,
            SUM(IF(ekbe.shkzg = 'H', -1, 1)
              * IF(ekbe.vgabe = '2', ${currency.amountWithDecimalShift('ekbe.dmbtr', 'lc')}, 0)) AS invoiced_local,
            SUM(IF(ekbe.shkzg = 'H', -1, 1)
              * IF(ekbe.vgabe = '2', ${currency.amountWithDecimalShift('ekbe.wrbtr', 'dc')}, 0)) AS invoiced,
            MAX(IF(ekbe.bwart = '101', ekbe.budat, NULL)) AS last_receipt, MAX(ekbe.recordstamp) AS recordstamp
          FROM ${source('ekbe')} AS ekbe
          LEFT JOIN currency_decimal AS lc ON ekbe.hswae = lc.currkey
          LEFT JOIN currency_decimal AS dc ON ekbe.waers = dc.currkey
          GROUP BY 1, 2, 3),
        schedule AS (
          SELECT mandt, ebeln, ebelp, MIN(eindt) AS eindt, SUM(menge) AS menge, MAX(recordstamp) AS recordstamp
          FROM ${source('eket')} GROUP BY mandt, ebeln, ebelp)
        SELECT
          ekpo.mandt AS client_mandt,
          ekpo.ebeln AS document_ebeln,
          ekpo.ebelp AS item_ebelp,
          ekko.waers AS currency_waers,
          ${currency.amountWithDecimalShift('ekpo.netwr', 'currency_decimal')} AS net_value_netwr,
          history.received AS received_quantity,
          history.invoiced AS invoiced_amount,
          history.invoiced_local AS invoiced_local_amount,
          DATE_DIFF(history.last_receipt, schedule.eindt, DAY) AS days_late,
          t161t.batxt AS type_text_batxt,
          lfa1.name1 AS vendor_name1,
          GREATEST(
            IFNULL(ekpo.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(ekko.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(history.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(schedule.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(t161t.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(lfa1.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
          ) AS source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM ${source('ekko')} AS ekko
        JOIN ${source('ekpo')} AS ekpo ON ekko.mandt = ekpo.mandt AND ekko.ebeln = ekpo.ebeln
        LEFT JOIN history ON history.mandt = ekpo.mandt AND history.ebeln = ekpo.ebeln AND history.ebelp = ekpo.ebelp
        LEFT JOIN schedule ON schedule.mandt = ekpo.mandt AND schedule.ebeln = ekpo.ebeln
          AND schedule.ebelp = ekpo.ebelp
        LEFT JOIN ${source('t161t')} AS t161t
          ON t161t.mandt = ekko.mandt AND t161t.bsart = ekko.bsart AND t161t.bstyp = ekko.bstyp
          AND t161t.spras = ekko.spras
        LEFT JOIN ${source('lfa1')} AS lfa1 ON lfa1.mandt = ekko.mandt AND lfa1.lifnr = ekko.lifnr
        LEFT JOIN currency_decimal ON ekko.waers = currency_decimal.currkey",
    );
}

#[test]
fn payables_and_receivables() {
    check_sound(
        "
        WITH currency_decimal AS (${currency.currencyDecimalShift(source('tcurx'))})
        SELECT
          bseg.mandt AS client_mandt,
          bseg.bukrs AS company_code_bukrs,
          bseg.belnr AS document_belnr,
          bseg.gjahr AS year_gjahr,
          bseg.buzei AS item_buzei,
          ${currency.amountWithDecimalShift('bseg.dmbtr', 'lc')} AS local_amount_dmbtr,
          ${currency.amountWithDecimalShift('bseg.wrbtr', 'dc')} AS amount_wrbtr,
          ${currency.amountWithDecimalShift('bseg.wskto', 'dc')} AS discount_wskto,
          ${currency.amountWithDecimalShift('bseg.sknto', 'lc')} AS local_discount_sknto,
          ${currency.amountWithDecimalShift('bseg.dmbe2', 'gc')} AS group_amount_dmbe2,
          ${currency.amountWithDecimalShift('bseg.pswbt', 'gl')} AS ledger_amount_pswbt,
          ${currency.amountWithDecimalShift('rbkp.rmwwr', 'ic')} AS gross_rmwwr,
          DATE_ADD(COALESCE(bseg.zfbdt, bkpf.bldat),
            INTERVAL CAST(COALESCE(NULLIF(bseg.zbd3t, 0), NULLIF(bseg.zbd2t, 0), bseg.zbd1t, 0) AS INT64) DAY
          ) AS net_due_date,
          SUM(IF(bseg.shkzg = 'H', -1, 1)
            * IF(bseg.augdt IS NULL, ${currency.amountWithDecimalShift('bseg.dmbtr', 'lc')}, 0))
            OVER (PARTITION BY bseg.mandt, bseg.bukrs, bseg.lifnr ORDER BY bkpf.budat
              ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS running_open,
          clearing.blart AS clearing_type_blart,
          invoice.zterm AS invoice_terms_zterm,
          GREATEST(
            IFNULL(bseg.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(bkpf.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(rbkp.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(clearing.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(invoice.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
          ) AS source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM ${source('bseg')} AS bseg
        JOIN ${source('bkpf')} AS bkpf ON bkpf.mandt = bseg.mandt AND bkpf.bukrs = bseg.bukrs
          AND bkpf.belnr = bseg.belnr AND bkpf.gjahr = bseg.gjahr
        JOIN ${source('t001')} AS t001 ON t001.mandt = bseg.mandt AND t001.bukrs = bseg.bukrs
        LEFT JOIN ${source('bkpf')} AS clearing
          ON clearing.mandt = bseg.mandt AND clearing.bukrs = bseg.bukrs AND clearing.belnr = bseg.augbl
          AND clearing.gjahr = bseg.auggj
        LEFT JOIN ${source('bseg')} AS invoice
          ON invoice.mandt = bseg.mandt AND invoice.bukrs = bseg.bukrs AND invoice.belnr = bseg.rebzg
          AND invoice.gjahr = bseg.rebzj AND invoice.buzei = bseg.rebzz
        LEFT JOIN ${source('rbkp')} AS rbkp
          ON rbkp.mandt = bkpf.mandt AND bkpf.awtyp = 'RMRP' AND bkpf.awkey = CONCAT(rbkp.belnr, rbkp.gjahr)
        LEFT JOIN currency_decimal AS lc ON t001.waers = lc.currkey
        LEFT JOIN currency_decimal AS dc ON bkpf.waers = dc.currkey
        LEFT JOIN currency_decimal AS gc ON bkpf.hwae2 = gc.currkey
        LEFT JOIN currency_decimal AS gl ON bseg.pswsl = gl.currkey
        LEFT JOIN currency_decimal AS ic ON rbkp.waers = ic.currkey
        WHERE bseg.koart IN ('K', 'D')",
    );
}

#[test]
fn fiscal_calendar() {
    check_sound(
        "
        WITH date_dimension AS (${date.getDateDimension()}),
        periods AS (
          SELECT t009.mandt, t009.periv, d.date, d.cal_year AS fiscal_year, d.cal_month AS period, t009.recordstamp
          FROM ${source('t009')} AS t009 CROSS JOIN date_dimension AS d WHERE t009.xkale = 'X'
          UNION ALL
          SELECT t009.mandt, t009.periv, d.date, d.cal_year + CAST(t009b.reljr AS INT64), CAST(t009b.poper AS INT64),
            GREATEST(t009.recordstamp, t009b.recordstamp)
          FROM ${source('t009')} AS t009 JOIN ${source('t009b')} AS t009b
            ON t009.mandt = t009b.mandt AND t009.periv = t009b.periv
          JOIN date_dimension AS d ON (t009b.bdatj = '0000' OR t009b.bdatj = CAST(d.cal_year AS STRING))
            AND FORMAT_DATE('%m%d', d.date) <= t009b.bumon || t009b.butag
          WHERE t009.xkale IS NULL
          QUALIFY ROW_NUMBER() OVER (PARTITION BY t009.mandt, t009.periv, d.date ORDER BY t009b.bumon, t009b.butag) = 1)
        SELECT
          mandt AS client_mandt,
          periv AS variant_periv,
          date,
          fiscal_year,
          period AS fiscal_period,
          MIN(date) OVER w AS period_start,
          MAX(date) OVER w AS period_end,
          CAST(CEIL(period / 3) AS INT64) AS quarter_of_fiscal_year,
          DATE_DIFF(date, MIN(date) OVER (PARTITION BY mandt, periv, fiscal_year),
            WEEK(SUNDAY)) + 1 AS week_of_fiscal_year,
          GREATEST(
            IFNULL(periods.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
          ) AS source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM periods WINDOW w AS (PARTITION BY mandt, periv, fiscal_year, period)",
    );
}

#[test]
fn set_hierarchy() {
    check_sound(
        "
        WITH RECURSIVE tree AS (
          SELECT h.mandt, h.setclass, h.subclass, h.setname AS root, h.setname AS node, 0 AS level,
            [h.setname] AS path, h.recordstamp FROM ${source('setheader')} AS h
          WHERE h.setclass IN ('0101', '0106') AND NOT EXISTS (
            SELECT 1 FROM ${source('setnode')} AS n
            WHERE n.mandt = h.mandt AND n.subsetcls = h.setclass
              AND n.subsetscls = h.subclass AND n.subsetname = h.setname)
          UNION ALL
          SELECT n.mandt, n.setclass, n.subclass, tree.root, n.subsetname, tree.level + 1,
            ARRAY_CONCAT(tree.path, [n.subsetname]), GREATEST(tree.recordstamp, n.recordstamp)
          FROM tree JOIN ${source('setnode')} AS n
            ON n.mandt = tree.mandt AND n.setclass = tree.setclass AND n.subclass = tree.subclass
            AND n.setname = tree.node WHERE tree.level < 20)
        SELECT
          tree.mandt AS client_mandt,
          tree.root AS hierarchy,
          tree.node,
          tree.level,
          tree.path[SAFE_OFFSET(1)] AS level_1,
          t.langu AS language_langu,
          t.descript AS node_text,
          csks.kostl AS cost_center_kostl,
          cskt.ltext AS description_ltext,
          GREATEST(
            IFNULL(tree.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(t.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(leaf.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(csks.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(cskt.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
          ) AS source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM tree
        LEFT JOIN ${source('setheadert')} AS t
          ON t.mandt = tree.mandt AND t.setclass = tree.setclass AND t.subclass = tree.subclass
          AND t.setname = tree.node
        LEFT JOIN ${source('setleaf')} AS leaf
          ON leaf.mandt = tree.mandt AND leaf.setclass = tree.setclass AND leaf.subclass = tree.subclass
          AND leaf.setname = tree.node
        LEFT JOIN ${source('csks')} AS csks
          ON csks.mandt = leaf.mandt AND csks.kokrs = leaf.subclass
          AND csks.kostl BETWEEN leaf.valfrom AND leaf.valto AND csks.datbi = '9999-12-31'
        LEFT JOIN ${source('cskt')} AS cskt
          ON cskt.mandt = csks.mandt AND cskt.kokrs = csks.kokrs AND cskt.kostl = csks.kostl
          AND cskt.datbi = csks.datbi AND cskt.spras = t.langu",
    );
}

#[test]
fn daily_exchange_rates() {
    check_sound(
        "
        WITH rates AS (
          SELECT mandt, kurst, fcurr, tcurr, IF(ukurs < 0, SAFE_DIVIDE(1, ABS(ukurs)), ukurs) AS ukurs,
            PARSE_DATE('%Y%m%d', CAST(99999999 - CAST(gdatu AS INT64) AS STRING)) AS start_date, recordstamp
          FROM ${source('tcurr')}),
        factors AS (
          SELECT mandt, kurst, fcurr, tcurr, ffact, tfact,
            PARSE_DATE('%Y%m%d', CAST(99999999 - CAST(gdatu AS INT64) AS STRING)) AS start_date, recordstamp
          FROM ${source('tcurf')}),
        spans AS (
          SELECT rates.*, COALESCE(LEAD(start_date)
            OVER (PARTITION BY mandt, kurst, fcurr, tcurr ORDER BY start_date) - 1,
            CURRENT_DATE()) AS end_date FROM rates)
        SELECT
          spans.mandt AS client_mandt,
          spans.kurst AS rate_type_kurst,
          spans.fcurr AS from_currency_fcurr,
          spans.tcurr AS to_currency_tcurr,
          day AS conversion_date,
          spans.ukurs * SAFE_DIVIDE(factors.tfact, factors.ffact) AS rate_ukurs,
          tcurt.ltext AS currency_name_ltext,
          tcurx.currdec AS decimals_currdec,
          GREATEST(
            IFNULL(spans.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(factors.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(tcurt.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00')),
            IFNULL(tcurx.recordstamp, TIMESTAMP('1900-01-01 00:00:00+00'))
          ) AS source_last_updated_at,
          CURRENT_TIMESTAMP() AS bq_loaded_at
        FROM spans, UNNEST(GENERATE_DATE_ARRAY(spans.start_date, spans.end_date)) AS day
        LEFT JOIN factors ON factors.mandt = spans.mandt AND factors.kurst = spans.kurst
          AND factors.fcurr = spans.fcurr AND factors.tcurr = spans.tcurr AND factors.start_date <= day
        LEFT JOIN ${source('tcurt')} AS tcurt
          ON tcurt.mandt = spans.mandt AND tcurt.waers = spans.tcurr AND tcurt.spras = 'E'
        LEFT JOIN ${source('tcurx')} AS tcurx ON tcurx.currkey = spans.tcurr
        QUALIFY ROW_NUMBER() OVER (
          PARTITION BY spans.mandt, spans.kurst, spans.fcurr, spans.tcurr, day ORDER BY factors.start_date DESC) = 1",
    );
}

#[test]
fn no_fix_puts_one_value_in_the_place_of_the_javascript_that_chose_it() {
    for (columns, table, code) in [
        ("${['hsl', 'wsl'].map((a) => `${a} AS amount_${a}`).join(', ')}", "acdoca", "${a} AS"),
        ("${['netwr', 'kwmeng'].map((f, i) => `SUM(${f}) AS total_${i}`).join(', ')}", "vbap", "SUM(${f})"),
        ("${tableConfig.isGroup ? 'ksl' : 'hsl'} AS amount_hsl", "acdoca", "isGroup ? 'ksl' :"),
        (
            "${['EN', 'DE'].map((l) => `MAX(IF(spras = '${l}', maktx, NULL)) AS text_${l}`).join(', ')}",
            "makt",
            "'${l}'",
        ),
        ("spras = '${tableConfig.language ?? 'EN'}' AS is_wanted", "makt", "tableConfig.language ??"),
        ("${['bk_valid_from', 'bk_valid_to'].map((f) => `${f} AS bank_${f}`).join(', ')}", "but0bk", "${f} AS"),
    ] {
        let fixture = Fixture::new(&format!("SELECT {columns} FROM ${{source('{table}')}} AS t"));
        let fixed = fixture.changed(&fixture.fix_all(|_| true));
        let text = fixed.snapshot.files().get(&Fixture::path("definitions/example.js")).unwrap().text();
        assert!(text.contains(code), "{text}");
    }
}

#[test]
fn an_amount_in_a_list_of_columns_keeps_its_name_when_it_is_shifted() {
    let fixture = Fixture::new("SELECT ${['vbeln', 'netwr', 'waerk'].join(', ')} FROM ${source('vbak')} AS vbak");
    let diff = fixture.diff(&fixture.fix_all(|finding| finding.rule.name == "unshifted-amount"));
    assert!(diff.contains(" AS netwr', 'waerk']"), "{diff}");
}

fn fixed_text(query: &str, rule: &str) -> String {
    let fixture = Fixture::new(query);
    assert!(fixture.all_findings().iter().any(|finding| finding.rule.name == rule), "{query}");
    fixture.diff(&fixture.fix_all(|finding| finding.rule.name == rule))
}

#[test]
fn text_that_is_printed_twice_is_fixed_only_if_both_printings_need_it() {
    let twice = |values: &str, branch: &str| format!("${{{values}.map((x) => `{branch}`).join(' UNION ALL ')}}");
    let join = "FROM ${source('vbak')} k LEFT JOIN ${source('kna1')} c ON c.mandt = k.mandt AND c.kunnr = k.kunnr";
    for (rule, values, branch) in [
        ("undone-outer-join", "['c.land1', 'k.vkorg']", &*format!("SELECT k.vbeln {join} WHERE ${{x}} = 'A'")),
        (
            "ungrouped-column",
            "['vtweg', 'spart']",
            "SELECT vkorg, ${x} AS b FROM ${source('vbak')} GROUP BY vkorg HAVING TRUE",
        ),
        ("impossible-value", "['kunnr', 'vkorg']", "SELECT vbeln FROM ${source('vbak')} WHERE ${x} = '1000'"),
    ] {
        assert_eq!(fixed_text(&twice(values, branch), rule), "", "{rule}");
    }
    let both = twice("[1, 2]", "SELECT ${x} AS turn FROM ${source('vbak')} WHERE kunnr = '1000'");
    assert!(fixed_text(&both, "impossible-value").contains("'0000001000'"));
}

#[test]
fn no_fix_breaks_what_another_setting_prints() {
    let texts =
        "SELECT t.maktx FROM ${source('mara')} m JOIN ${source('makt')} t ON t.mandt = m.mandt AND t.matnr = m.matnr";
    for (rule, query) in [
        ("incomplete-key-join", &*format!("{texts} ${{tableConfig.german ? `AND t.spras = 'D'` : ''}}")),
        ("ungrouped-column", "SELECT ${tableConfig.few ? '' : 'spart,'} vkorg FROM ${source('vbak')} GROUP BY vkorg"),
        (
            "sql-syntax",
            "SELECT k.vbeln AS a ${tableConfig.all ? ', 1 AS b,' : ''}\nk.vkorg AS c FROM ${source('vbak')} k",
        ),
    ] {
        assert_eq!(fixed_text(query, rule), "", "{rule}");
    }
}
