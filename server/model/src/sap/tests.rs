use cortex_sql::types::Type;
use expect_test::{Expect, expect};

use super::*;
use crate::files::Content;
use crate::path::FilePath;

const HEADER: &str = "tabname,fieldname,as4local,position,keyflag,datatype,leng,decimals,reftable,reffield,ddtext";
const ROWS: [&str; 7] = [
    "ZBONUS,BONUS,A,0005,,CURR,000013,000002,T001,WAERS,Prämie",
    "ZBONUS,MANDT,A,0001,X,CLNT,000003,000000,,,Client",
    "ZBONUS,.INCLUDE,A,0002,X,,0,0,,,",
    "ZBONUS,BUKRS,A,0003,X,CHAR,4,0,,,Company Code",
    "ZBONUS,/ACME/PAID,A,0004, ,DATS,8,0,,,Paid On",
    "ZBONUS,DRAFT,N,0006,,CHAR,1,0,,,Inactive",
    "ZOTHER,MANDT,A,0001,X,CLNT,3,0,,,Client",
];

fn dictionary(files: &[(&str, &[u8])]) -> Dictionary {
    let file = |(name, bytes): &(&str, &[u8])| {
        Arc::new(File::new(FilePath::new("/exports").join(name), Content::Bytes(bytes.to_vec().into())))
    };
    Dictionary::new(&files.iter().map(file).collect_vec())
}

fn summary(table: &Table) -> String {
    let line = |field: &Field| {
        let key = if field.is_key { " key" } else { "" };
        let sap_type = field.sap_type.as_ref().map_or("-".to_owned(), SapType::to_string);
        let currency = field.currency_keys.iter().map(|key| format!(" in {}.{}", key.table, key.field)).join("");
        format!("{} {:?} {}{key}{currency}\n", field.alias(), field.kind, sap_type)
    };
    let fields = table.fields().filter(|field| field.kind != Kind::Technical);
    format!("{:?}\n{}", table.listing, fields.map(line).join(""))
}

fn check(files: &[(&str, &[u8])], table: &str, expected: Expect) {
    let dictionary = dictionary(files);
    assert_eq!(dictionary.problems(), []);
    expected.assert_eq(&summary(&dictionary.table(table, None)));
}

fn lines(header: &str, write: impl Fn(&str) -> String) -> String {
    std::iter::once(header).chain(ROWS).map(write).join("")
}

fn objects() -> Vec<String> {
    let object = |row: &str| {
        let cells = HEADER.split(',').zip(row.split(',')).filter(|(_, cell)| !cell.is_empty());
        serde_json::Value::from_iter(cells).to_string()
    };
    ROWS.map(object).into()
}

#[test]
fn every_format_of_an_export_reads_alike() {
    let csv = lines(HEADER, |row| format!("{row}\n"));
    let labels = "Table Name,Field Name,Activation Status,Table position,Key field,Data Type,No. of Characters,\
                  Decimal Places,Reference table,Ref. field,Short Description,Table,Table position";
    let sheet = lines(labels, |row| format!("{}\r\n", row.replace(',', "\t")));
    let bars = |row: &str| format!("| |{}|\n", row.replace(',', "  |"));
    let forms: [(&str, Vec<u8>); 10] = [
        ("dd03l.xlsx", include_bytes!("samples/dd03l.xlsx").into()),
        ("dd03l.xls", include_bytes!("samples/dd03l.xls").into()),
        ("bq.csv", format!("Waiting on bqjob_1 ... (0s)\n{csv}").into()),
        ("excel.csv", format!("\u{feff}sep=;\r\n{}", csv.replace(',', ";").replace('\n', "\r\n")).into()),
        ("quoted.csv", lines(HEADER, |row| format!("\"{}\"\n", row.replace(',', "\",\""))).into()),
        ("se16.xls", format!("\u{feff}{sheet}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("list.txt", format!("Table: DD03L\n-----\n{}-----\n{}", lines(HEADER, bars), bars(HEADER)).into()),
        ("array.json", format!("[{}]", objects().join(",\n")).into()),
        ("lines.json", format!("{}\n", objects().join("\n")).into()),
        ("rows.yaml", objects().iter().map(|object| format!("- {object}\n")).join("").into()),
    ];
    let expected = "Export
client_mandt Client CLNT(3) key
company_code_bukrs Other CHAR(4) key
paid_on__acme_paid Date DATS(8)
pramie_bonus Amount CURR(13,2) in t001.waers
";
    for (name, bytes) in forms {
        let dictionary = dictionary(&[(name, &bytes)]);
        assert_eq!(dictionary.problems(), [], "{name}");
        assert_eq!(summary(&dictionary.table("ZBONUS", None)), expected, "{name}");
    }
}

#[test]
fn texts_come_from_another_file_and_english_wins() {
    let fields = b"TABNAME,FIELDNAME,POSITION,KEYFLAG,DATATYPE,ROLLNAME,DOMNAME
ZRATE,ZZ_REG,1,X,CHAR,ZREGION,
ZRATE,RATE_VALID_TO,2,,DEC,ZUNTIL,TZNTSTMPS";
    let texts = b"ROLLNAME,DDLANGUAGE,DDTEXT\nZREGION,D,Gebiet\nZREGION,E,Region\nZUNTIL,D,Bis";
    check(
        &[("dd03l.csv", fields), ("dd04t.csv", texts)],
        "zrate",
        expect![[r#"
            Export
            region_zz_reg Other CHAR key
            bis_rate_valid_to ValidTo DEC
        "#]],
    );
}

#[test]
fn a_quote_between_tabs_is_text_unless_it_encloses_its_cell() {
    let rows = "TABNAME\tFIELDNAME\tDDTEXT\nZT\tA\t\"Goods rec\nZT\tB\t\"Pipe, 3\"\" wide\"\nZT\tC\tLast\n";
    let table = dictionary(&[("se16.xls", rows.as_bytes())]).table("zt", None);
    let labels = ["a", "b", "c"].map(|name| table.field(name).unwrap().description());
    assert_eq!(labels, ["\"Goods rec", "Pipe, 3\" wide", "Last"]);
}

#[test]
fn a_replicated_dictionary_gives_the_latest_version_of_each_row() {
    let rows = b"tabname,fieldname,position,keyflag,datatype,operation_flag,recordstamp
ZT,A,1,X,NUMC,U,2024-02-01 00:00:00.5 UTC
ZT,A,1,X,CHAR,L,2024-02-01 00:00:00 UTC
ZT,GONE,2,,CHAR,L,2024-01-01 00:00:00 UTC
ZT,GONE,2,,CHAR,D,2024-03-01 00:00:00 UTC
ZT,MOVED,3,,CHAR,D,2024-03-01 00:00:00 UTC
ZT,MOVED,2,,CHAR,I,2024-03-01 00:00:00 UTC";
    check(
        &[("dd03l.csv", rows)],
        "zt",
        expect![[r#"
            Export
            field_a Other NUMC key
            field_moved Other CHAR
        "#]],
    );
}

#[test]
fn cortex_json_takes_its_table_from_the_file_name() {
    let rows = br#"[
        {"Field": "MANDT", "KEYFLAG": "X", "Datatype": "CLNT", "Length": 3, "Description": null},
        {"Field": "FEE", "Datatype": "CURR", "Description": "Fee", "Ref_Table": "ZFEE", "Ref_Field": "CUR"},
        {"Field": "CUR", "Datatype": "CUKY", "Description": "", "Long_Description": "Fee Currency"},
        {"Field": "TAX", "Datatype": "CURR", "Ref_Table": "RF61E", "Ref_Field": "WAERS"}]"#;
    check(
        &[("zfee_ddic_data.json", rows)],
        "zfee",
        expect![[r#"
            Export
            client_mandt Client CLNT(3) key
            fee Amount CURR in zfee.cur
            fee_currency_cur Currency CUKY
            amount_tax Amount CURR
        "#]],
    );
}

#[test]
fn a_real_schema_gives_the_columns_and_their_types() {
    let fields = r#"[{"name": "mandt", "type": "STRING"}, {"name": "FLDATE", "type": "STRING"},
        {"name": "price", "type": "NUMERIC"}, {"name": "_acme_seat", "type": "RECORD", "fields": [{"name": "x"}]}]"#;
    let shown = format!(r#"{{"schema": {{"fields": {fields}}}, "tableReference": {{"tableId": "sflight"}}}}"#);
    let columns = "table_name,column_name,ordinal_position,data_type,is_hidden
sflight,_PARTITIONTIME,,TIMESTAMP,YES
sflight,_acme_seat,4,STRUCT<x INT64>,NO
sflight,price,3,\"NUMERIC(13, 2)\",NO
sflight,fldate,2,STRING,NO
sflight,mandt,1,STRING,NO";
    for (name, text) in [("raw.sflight.schema.json", fields), ("shown.json", &shown), ("columns.csv", columns)] {
        let table = dictionary(&[(name, text.as_bytes())]).table("sflight", None);
        let names = table.fields().map(|field| field.name.as_str()).collect_vec();
        assert_eq!(names, ["mandt", "fldate", "price", "_acme_seat"], "{name}");
        let date = table.field("fldate").unwrap();
        assert_eq!(
            (date.kind, date.bigquery_type.clone(), date.is_type_exported),
            (Kind::Date, Some(Type::String), true)
        );
        assert_eq!(table.field("price").unwrap().kind, Kind::Amount);
    }
}

#[test]
fn an_export_of_some_fields_adds_to_what_is_known() {
    let rows = b"TABNAME,FIELDNAME,KEYFLAG,DATATYPE\nVBAK,ZZ_REG,,CHAR";
    let table = dictionary(&[("custom.csv", rows)]).table("vbak", None);
    assert_eq!(table.listing, Listing::BuiltIn);
    assert!(table.field("zz_reg").is_some() && table.field("vbeln").is_some());
}

#[test]
fn an_export_at_a_default_row_limit_counts_as_incomplete() {
    let rows = (0..100).map(|number| format!("ZT,F{number},X,CHAR\n")).join("");
    let dictionary = dictionary(&[("cut.csv", format!("tabname,fieldname,keyflag,datatype\n{rows}").as_bytes())]);
    assert!(matches!(dictionary.problems(), [problem] if problem.is_warning && problem.message.contains("100 rows")));
    assert_eq!(dictionary.table("zt", None).listing, Listing::BuiltIn);
}

#[test]
fn a_row_without_a_field_name_makes_its_table_incomplete() {
    for name in ["", "Поле", "two words"] {
        let rows = format!("tabname,fieldname,keyflag,datatype,ddtext\nZT,A,X,CHAR,\nZT,{name},,CHAR,Label\n");
        let dictionary = dictionary(&[("fields.csv", rows.as_bytes())]);
        assert!(matches!(dictionary.problems(), [problem] if problem.is_warning), "{name}");
        let table = dictionary.table("zt", None);
        assert_eq!((summary(&table).as_str(), &table.label), ("BuiltIn\nfield_a Other CHAR\n", &None));
    }
}

#[test]
fn an_export_that_cannot_be_understood_says_why_and_adds_nothing() {
    let dictionary = dictionary(&[
        ("empty.csv", b""),
        ("header.csv", b"tabname,fieldname\n"),
        ("sales.csv", b"region,total\nnorth,1"),
        ("dd03l.csv", b"fieldname,datatype\nA,CHAR"),
        ("shifted.csv", b"tabname,fieldname,ddtext\r\nZT,A,One\r\nZT,B,Two, or three\r\n"),
        ("quote.csv", b"tabname,fieldname,ddtext\nZT,A,\"One\nZT,B,Two\n"),
        ("cut.json", br#"[{"tabname": "ZT", "fieldname": "A"}, {"tab"#),
        ("numbers.json", b"[1, 2]"),
        ("page.xls", b"MIME-Version: 1.0"),
        ("broken.xlsx", b"PK\x03\x04"),
    ]);
    let messages = dictionary.problems().iter().map(|problem| format!("{}\n", problem.message)).join("");
    expect![[r#"
        `empty.csv`: it has no rows about fields
        `header.csv`: it has no rows about fields
        `sales.csv`: no header names a field column, such as FIELDNAME, column_name or ROLLNAME
        `dd03l.csv`: it does not say which table it describes; add a TABNAME column, or name the file after the table
        `shifted.csv`: line 3 has 4 cells, but the header has 3
        `quote.csv`: the quote that opens on line 2 is not closed
        `cut.json`: it is not the JSON of an export: EOF while parsing a string at line 1 column 43
        `numbers.json`: it is not the JSON of an export: invalid type: integer `1`, expected an object for each field at line 1 column 2
        `page.xls`: it is a web page or XML; save it as XLSX or CSV
        `broken.xlsx`: it is not a valid XLSX workbook: Zip error: invalid Zip archive: Could not find EOCD
    "#]].assert_eq(&messages.replace(" cannot be used as a dictionary export", ""));
    assert!(!dictionary.table("zt", None).is_known());
}

#[test]
fn an_annotation_lists_and_labels_what_is_built_in() {
    let fields = vec![("BELNR", None), ("dmbtr", Some("Amount in LC")), ("mandt", None), ("dataaging", None)];
    let table = Dictionary::default().table("bseg", Some(&Labels { description: None, fields }));
    expect![[r#"
        Annotation
        document_number_belnr Other CHAR(10) key
        amount_in_lc_dmbtr Amount CURR in bkpf.hwaer in t001.waers in bseg.h_hwaer
        client_mandt Client CLNT(3) key
    "#]]
    .assert_eq(&summary(&table));
    assert_eq!(table.field(RECORD_STAMP).unwrap().bigquery_type, Some(Type::Timestamp));
}

#[test]
fn the_client_is_the_annotations_unless_the_table_has_none() {
    let annotated = |table, client| {
        Dictionary::default().table(table, Some(&Labels { description: None, fields: vec![(client, None)] }))
    };
    let decimals = annotated("tcurx", "mandt");
    assert_eq!((&decimals.client, decimals.field("mandt")), (&None, None));
    assert_eq!(annotated("zbonus", "mandt").client.as_deref(), Some("mandt"));
    assert_eq!(annotated("but0bk", "client").keys, ["client", "partner", "bkvid"]);
}

#[test]
fn a_currency_key_may_lie_several_joins_away() {
    let table = Dictionary::default().table("mbew", None);
    let path = &table.field("stprs").unwrap().currency_keys[0].path;
    let steps = path.iter().map(|join| (join.to.as_str(), join.fields[0].0.as_str())).collect_vec();
    assert_eq!(steps, [("t001k", "bwkey"), ("t001", "bukrs")]);
}

#[test]
fn a_german_excel_export_is_read_with_its_headers_and_its_encoding() {
    let text = "Tabelle;Feldname;TabPos;Schlüssel;Datentyp;Ref.Tabelle;Ref.Feld;Kurztext\r
ZFEE;MANDT;1;X;CLNT;;;Mandant\r
ZFEE;CUR;2;;CUKY;;;Währung für Größe\r
ZFEE;FEE;3;;CURR;ZFEE;CUR;Gebühr\r
";
    for bytes in [&*encoding_rs::WINDOWS_1252.encode(text).0, text.as_bytes()] {
        check(
            &[("felder.csv", bytes)],
            "zfee",
            expect![[r#"
                Export
                client_mandt Client CLNT key
                wahrung_fur_grosse_cur Currency CUKY
                gebuhr_fee Amount CURR in zfee.cur
            "#]],
        );
    }
}

#[test]
fn other_legacy_encodings_are_told_too() {
    let labels = [
        (encoding_rs::WINDOWS_1251, "Валюта документа продажи"),
        (encoding_rs::SHIFT_JIS, "販売伝票の通貨コード"),
        (encoding_rs::WINDOWS_1252, "Numéro de référence"),
    ];
    for (encoding, label) in labels {
        let text = format!("tabname,fieldname,ddtext\nZT,A,{label}\n");
        let table = dictionary(&[("labels.csv", &encoding.encode(&text).0)]).table("zt", None);
        assert_eq!(table.field("a").unwrap().description(), label);
    }
}

#[test]
fn a_label_with_lost_characters_is_left_out() {
    let dictionary = dictionary(&[("fields.csv", "tabname,fieldname,ddtext\nZT,A,W\u{fffd}hrung\n".as_bytes())]);
    assert!(matches!(dictionary.problems(), [problem] if problem.message.contains("lost characters")));
    assert_eq!(dictionary.table("zt", None).field("a").unwrap().label, None);
}

#[test]
fn columns_that_may_matter_and_were_not_understood_are_named() {
    let csv = "TABNAME;FIELDNAME;DATATYPE;INTLEN;Clé;Libellé\nZT;A;CHAR;1;X;Un\n";
    let json = r#"[{"TABNAME": "ZT", "FIELDNAME": "A", "DATATYPE": "CHAR", "Clé": "X", "Libellé": "Un"}]"#;
    for (name, text) in [("champs.csv", csv), ("champs.json", json)] {
        let dictionary = dictionary(&[(name, text.as_bytes())]);
        let [problem] = dictionary.problems() else { panic!("{name}") };
        assert!(problem.is_warning && problem.message.contains("not understood: `Clé`, `Libellé`;"), "{problem:?}");
    }
}

#[test]
fn a_name_gives_a_type_only_in_a_built_in_table() {
    let type_of = |table: &str, field: &str| {
        let table = Dictionary::default().table(table, None);
        Some(table.described(field)?.sap_type.as_ref()?.to_string())
    };
    assert_eq!(type_of("vbap", "posnr").as_deref(), Some("NUMC(6)"));
    assert_eq!(type_of("afpo", "posnr").as_deref(), Some("NUMC(4)"));
    assert_eq!(type_of("vbap", "matnr").as_deref(), Some("CHAR(18 to 40)"));
    assert_eq!(type_of("vbap", "mvgr1").as_deref(), Some("CHAR(3)"));
    assert_eq!(type_of("vbap", "nope"), None);
    assert_eq!(type_of("zorders", "posnr"), None);
}

fn join_fields(dictionary: &Dictionary, from: &str, to: &str) -> String {
    let joins = dictionary.table(from, None).joins_to(&dictionary.table(to, None));
    joins.iter().map(|join| join.pairs().map(|(from, to)| format!("{from}={to}")).join(" ")).join(" | ")
}

#[test]
fn tables_join_by_what_their_fields_identify_and_never_by_name() {
    let dictionary = Dictionary::default();
    assert_eq!(join_fields(&dictionary, "vbrp", "lips"), "vgbel=vbeln vgpos=posnr");
    assert_eq!(join_fields(&dictionary, "vbap", "marc"), "matnr=matnr werks=werks");
    assert_eq!(join_fields(&dictionary, "t001l", "vbap"), "werks=werks lgort=lgort");
    assert_eq!(join_fields(&dictionary, "kna1", "t002t"), "spras=sprsl");
    for (from, to) in [("vbak", "likp"), ("likp", "vbrk"), ("vbap", "vbrk"), ("bkpf", "rbkp"), ("coep", "bkpf")] {
        assert_eq!(join_fields(&dictionary, from, to), "", "{from} to {to}");
    }
}

#[test]
fn check_tables_data_elements_and_domains_give_a_custom_table_its_meaning() {
    let fields = b"TABNAME,FIELDNAME,KEYFLAG,DATATYPE,ROLLNAME,DOMNAME,CHECKTABLE
ZDEAL,DEAL,X,CHAR,ZDEAL,,
ZLINE,HEAD,X,CHAR,ZDEAL,,ZDEAL
ZLINE,BUYER,,CHAR,ZBUYER,,KNA1
ZLINE,VBELN,,CHAR,VBELN_VL,VBELN,
ZLINE,MATNR,,CHAR,ZOWN,ZOWN,
ZLINE,SIDE,,CHAR,ZSIDE,SHKZG,
ZLINE,TIER,,CHAR,ZTIER,ZTIER,";
    let values = b"DOMNAME,DDLANGUAGE,DOMVALUE_L,DDTEXT\nZTIER,D,S,Silber\nZTIER,E,S,Silver\nZTIER,E,G,Gold";
    let dictionary = dictionary(&[("dd03l.csv", fields), ("dd07t.csv", values)]);
    assert_eq!(dictionary.problems(), []);
    let joins = ["zdeal", "kna1", "likp", "vbak", "mara"].map(|to| join_fields(&dictionary, "zline", to));
    assert_eq!(joins, ["head=deal", "buyer=kunnr", "vbeln=vbeln", "", ""]);
    let table = dictionary.table("zline", None);
    let labels = |name| table.field(name).unwrap().values.as_ref().unwrap().values.iter().map(|it| &it.label).join(" ");
    assert_eq!([labels("side"), labels("tier")], ["Debit Credit", "Gold Silver"]);
}

#[test]
fn a_column_in_capitals_does_not_replace_its_sap_field() {
    let rows = b"tabname,fieldname,position,keyflag,datatype,column_name,data_type
ZT,CODE,1,X,CHAR,,
zt,,1,,,CODE,STRING
zt,,2,,,recordstamp,TIMESTAMP";
    check(
        &[("export.csv", rows)],
        "zt",
        expect![[r#"
        Export
        field_code Other CHAR key
    "#]],
    );
}
