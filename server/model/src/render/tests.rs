use expect_test::expect;
use itertools::Itertools;
use serde_json::json;

use super::*;
use crate::path::FilePath;
use crate::text::{TextRange, offset, range};

const OWN_INCLUDES: &[(&str, &str)] = &[
    ("circle_a.js", "exports.a = 'a'; exports.b = require('./deep/circle_b').b;"),
    ("deep/circle_b.js", "exports.b = require('../circle_a.js').a + 'b';"),
    ("failing.js", "exports.fail = () => {\n  throw new Error('no');\n};"),
    ("deep/unbalanced.js", "}; globalThis.escaped = 1; 0, function () {"),
    ("counter.js", "let count = 0; exports.next = () => ++count; global.shared = 1;"),
];

fn file(name: &str, text: &str) -> File {
    File::new(FilePath::new(&format!("/ws/{name}")), text.into())
}

fn inputs() -> Inputs {
    let includes = OWN_INCLUDES.iter().map(|(name, text)| (*name, file(name, text))).collect_vec();
    let module =
        json!({ "targetProjectId": "p", "targetDatasetId": "out", "sources": { "sap": { "datasetId": "raw" } } });
    Inputs {
        module_context: r#"{"moduleId": "m"}"#.into(),
        table_config: r#"{"tableName": "t"}"#.into(),
        config: InjectedConfig::new(&json!({ "product": { "m": module } }), [("raw".into(), "source".into())]).into(),
        includes: Includes::new(includes.iter().map(|(name, file)| (*name, file)), false).into(),
        ..Inputs::default()
    }
}

fn rendering(name: &str, text: &str) -> Rendering {
    render(&file(name, text), &inputs(), &InProcess)
}

fn definition(code: &str, sql: &str) -> String {
    format!(
        "const moduleConfig = config.product[moduleContext.moduleId];\n{code}\n\
         publish('x', publish_config.getPublishConfig('incremental', tableConfig, moduleConfig, ['id']))\n\
         .query((ctx) => `{sql}`);"
    )
}

/// Each text, then each problem with the source that it points at.
fn summary(name: &str, text: &str) -> String {
    let rendering = rendering(name, text);
    let texts = rendering
        .queries()
        .map(|sql| format!("{:?}{}: {}", sql.role, if sql.incremental { "+" } else { "" }, sql.text.trim()));
    texts
        .chain(rendering.problems.iter().map(|problem| format!("[{}] {}", &text[problem.range], problem.message)))
        .join("\n")
}

fn of_js(code: &str, sql: &str) -> String {
    summary("t.js", &definition(code, sql))
}

/// The source of each occurrence of `needle` in the incremental query, with `~` where it is not exact.
fn sources(code: &str, sql: &str, needle: &str) -> Vec<String> {
    let text = definition(code, sql);
    let rendering = rendering("t.js", &text);
    let query = rendering.actions[0].query(true).unwrap();
    let mapped = query.text.match_indices(needle).map(|(at, _)| query.map.to_source(range(at..at + needle.len())));
    mapped.map(|mapped| format!("{}{}", if mapped.exact { "" } else { "~" }, &text[mapped.range])).collect()
}

#[test]
fn an_action_has_its_target_keys_and_both_texts() {
    let text = definition("", "SELECT 1 ${ctx.when(ctx.incremental(), `FROM ${ctx.self()}`)}");
    let action = &rendering("t.js", &text).actions[0];
    assert_eq!(action.target, Target { project: Some("p".into()), dataset: Some("out".into()), name: "t".into() });
    assert_eq!((&text[action.range], &text[action.unique_keys[0].range.unwrap()]), ("publish", "id"));
    assert_eq!(
        [false, true].map(|it| action.query(it).unwrap().text.as_str()),
        ["SELECT 1 ", "SELECT 1 FROM `p.out.t`"]
    );
}

#[test]
fn an_action_has_its_options_for_merges_and_checks() {
    let text = "publish('t', { type: 'incremental', uniqueKey: ['id'], onSchemaChange: 'extend', protected: true,
        bigquery: { updatePartitionFilter: 'day > 1' }, dependencies: ['raw.a'],
        assertions: { nonNull: 'id', uniqueKeys: [['a', 'b']], rowConditions: ['a > 0'] } }).query('Q');";
    let action = &rendering("t.js", text).actions[0];
    assert_eq!((action.on_schema_change, action.is_protected), (OnSchemaChange::Extend, true));
    let Assertions { unique_keys, non_null, row_conditions } = &action.assertions;
    let named =
        unique_keys.iter().flatten().chain(non_null).chain(row_conditions).chain(&action.update_partition_filter);
    assert_eq!(named.map(|it| &text[it.range.unwrap()]).collect_vec(), ["a", "b", "id", "a > 0", "day > 1"]);
    assert_ne!(non_null[0].range, action.unique_keys[0].range);
    assert_eq!(action.dependencies[0].target, Target { project: None, dataset: Some("raw".into()), name: "a".into() });
}

#[test]
fn equal_texts_are_shared() {
    assert_eq!(of_js("", "SELECT 1"), "Query: SELECT 1");
}

#[test]
fn every_kind_of_action_and_chained_method_renders() {
    let text = "declare({ schema: 'raw', name: 'd' });
        publish('a', { type: 'table' }).schema('s').tags(['x']).preOps(['P', ' ']).postOps((ctx) => ctx.name()).query('Q');
        operate('b', ['O1', 'O2']); operate('c').queries((ctx) => 'O3'); assert('e', (ctx) => ctx.ref('a'));";
    expect![[r#"
        PreOp: P
        PostOp: a
        Query: Q
        Operation: O1
        Operation: O2
        Operation: O3
        Query: `s.a`"#]]
    .assert_eq(&summary("t.js", text));
}

#[test]
fn every_form_of_ref_prints_alike_and_points_at_its_name() {
    let code = "const source = (ctx, table) => ctx.ref('raw', table); const name = 'e';";
    let sql = "${ctx.ref('raw', 'a')} ${ctx.ref(['raw', 'b'])} ${ctx.ref({ schema: 'raw', name: 'c' })} ${source(ctx, 'd')} \
               ${ctx.resolve('source', 'raw', name)} ${ctx.when(false, ctx.ref('f'))}";
    let text = definition(code, sql);
    let rendering = rendering("t.js", &text);
    let query = rendering.actions[0].query(false).unwrap();
    let refs = query
        .refs
        .iter()
        .map(|it| format!("{}={}", &text[it.range], it.sql.map_or("", |sql| &query.text[sql])))
        .join(" ");
    assert_eq!(refs, "a=`source.raw.a` b=`source.raw.b` c=`source.raw.c` d=`source.raw.d` e=`source.raw.e` f=");
}

#[test]
fn escapes_are_cooked_and_later_text_still_maps() {
    assert_eq!(of_js("// \0", "a\0${1}"), "Query: a\x001");
    let sql = r"SELECT r'\d', r'\\d', '\u{e4}\uD83D\uDE00' FROM \`p.d.t\` -- ${1+1}".to_owned() + "\r\nWHERE nope";
    assert_eq!(of_js("", &sql), "Query: SELECT r'd', r'\\d', 'ä😀' FROM `p.d.t` -- 2\nWHERE nope");
    assert_eq!(sources("", &sql, "nope"), ["nope"]);
    assert_eq!(sources("", &sql, "`p.d.t`"), [r"\`p.d.t\`"]);
}

#[test]
fn helper_arguments_map_exactly_and_the_rest_to_the_interpolation() {
    let call = "${currency.amountWithDecimalShift(\"bseg.dmbtr\", 'shift')}";
    assert_eq!(sources("", call, "dmbtr"), ["dmbtr", "dmbtr"]);
    assert_eq!(sources("", call, "currfix"), [format!("~{call}")]);
    let filter = "${sql_helper.buildDynamicWhere([`a.x = ${1}`, incremental.getFilter(ctx, ['vbap', 'vbak'])])}";
    assert_eq!(sources("", filter, "vbak"), ["vbak"]);
    assert_eq!(sources("", filter, "a.x"), ["a.x"]);
}

#[test]
fn text_maps_through_constants_functions_lists_and_trimming() {
    let code = "const fields = ['bukrs', 'belnr']; const tail = `\n  LIMIT ${5}\n`.trim(); const cast = (x) => `CAST(${x} AS DATE)`;";
    let sql = "SELECT ${fields.map((field) => `t.${field}`).join(', ')}, ${cast('budat')}, ${'one' + ' + two'} ${tail}";
    for needle in ["belnr", "LIMIT", "CAST", "budat", "two"] {
        assert_eq!(sources(code, sql, needle), [needle]);
    }
}

#[test]
fn a_name_that_javascript_changed_is_not_exact() {
    assert_eq!(sources("", "${'abc'.toUpperCase()}_x", "ABC_x"), ["~${'abc'.toUpperCase()}_x"]);
}

#[test]
fn insertions_beside_an_empty_interpolation_take_the_chosen_side() {
    let text = definition("", "a${''}b");
    let rendering = rendering("t.js", &text);
    let map = &rendering.actions[0].query(false).unwrap().map;
    let after = |side| &text[usize::from(map.insertion_point(1.into(), side).unwrap().range.start())..][..1];
    assert_eq!([after(Side::Left), after(Side::Right)], ["$", "b"]);
}

#[test]
fn each_failure_is_reported_once_and_leaves_a_hole() {
    let code = "const lost = require('includes/lost.js'); const { nope } = require('includes/cortex/currency');";
    let sql = "${lost.a(1).b} ${typo} ${typo} ${date.nope()} ${nope()} ${failing.fail()} \
               ${ctx.ref(moduleConfig.sources.spa.datasetId, 'a')} ${tableConfig.x} ${currency.} end";
    expect![[r#"
        Query: ? ? ? ? ? ? ? undefined ? end
        [includes/lost.js] `includes/lost.js` is not among the includes
        [typo] `typo` is not defined
        [nope] `includes/date.js` exports no function `nope`
        [nope] `includes/currency.js` exports no function `nope`
        [fail] `includes/failing.js` failed in line 2: no
        [spa] `moduleConfig.sources.spa` is undefined, so it has no `datasetId`
        [${tableConfig.x}] this writes `undefined` into the SQL"#]]
    .assert_eq(&of_js(code, sql).replace(cortex_sql::syntax::HOLE_PREFIX, "?"));
}

#[test]
fn a_query_survives_the_loss_of_its_options() {
    let text = "const options = lost.options(); publish('x', { ...options, name: 'y' }).query(() => `SELECT 1`);";
    assert_eq!(summary("t.js", text), "Query: SELECT 1\n[lost] `lost` is not defined");
    assert!(!rendering("t.js", text).actions[0].has_known_options);
}

#[test]
fn undefined_counts_only_where_it_reaches_the_sql() {
    assert_eq!(of_js("const a = undefined;", "1${ctx.when(a, `${a}`)}"), "Query: 1");
    assert!(of_js("", "${tableConfig.days * 2}").ends_with("this writes `NaN` into the SQL"));
    assert!(of_js("", "${currency.amountWithDecimalShift('a')}").contains("lacks an argument"));
}

#[test]
fn rewriting_keeps_the_meaning_of_the_language() {
    let code = "'use strict'
        let a; try { require('includes/lost.js') } catch { a = 'caught' }
        function* two() { yield `${yield 1}` }
        class A { #p() { return 'p' } q() { return this.#p() } } class B extends A { q() { return super.q() } }
        outer: for (let i = 0; i < 2; i++) while (true) continue outer
        if (a) do a += '!'; while (false); else for (;;) break // Done.";
    assert_eq!(
        of_js(code, "${a} ${[...two()].length} ${new B().q()} ${tableConfig.x?.y.z() ?? 0} ${String.raw`\\d${1}`}"),
        r"Query: caught! 2 p 0 \d1"
    );
}

#[test]
fn includes_may_require_in_a_circle_but_nothing_outside() {
    assert_eq!(of_js("", "${circle_a.b} ${require('../../includes/circle_a').a}"), "Query: ab a");
    for path in ["fs", "/etc/hostname", "includes/../package.json"] {
        assert!(of_js(&format!("require('{path}');"), "1").ends_with("is not among the includes"));
    }
}

#[test]
fn evaluations_are_deterministic_and_share_nothing() {
    let run =
        || of_js("const seen = [counter.next(), globalThis.leak, Math.random(), Date.now()]; leak = 1;", "${seen}");
    assert_eq!(run(), run());
    assert_eq!(of_js("", "${shared}"), "Query: 1");
}

#[test]
fn a_change_to_a_built_in_or_a_helper_ends_with_its_run() {
    let run = || of_js("", "${[1, 2].join('+')} ${date.getDateDimension ? 'there' : 'gone'} ${ctx.name()}");
    let before = run();
    for _ in 0..3 {
        of_js("delete date.getDateDimension;", "${Object.getPrototypeOf(ctx).name = Array.prototype.join = null}");
        assert_eq!(run(), before);
    }
    assert_eq!(before, "Query: 1+2 there t");
}

#[test]
fn the_annotated_columns_behave_as_a_plain_object() {
    let read = |expression: &str| {
        let text = format!("publish('t').query(() => JSON.stringify({expression}));");
        let columns = Some(r#"{"a": "One", "b": "Two"}"#.into());
        let inputs = Inputs { table_config: "{}".into(), columns, ..inputs() };
        render(&file("t.js", &text), &inputs, &InProcess).actions[0].queries[0].text.clone()
    };
    assert_eq!(read("tableConfig"), r#"{"columns":{"a":"One","b":"Two"}}"#);
    assert_eq!(read("{ ...tableConfig.columns, c: 1 }"), r#"{"a":"One","b":"Two","c":1}"#);
    assert_eq!(read("['a' in tableConfig.columns, tableConfig.columns.b]"), r#"[true,"Two"]"#);
    assert_eq!(
        read("(delete tableConfig.columns.a, tableConfig.columns.c = 1, tableConfig.columns)"),
        r#"{"b":"Two","c":1}"#
    );
    assert_eq!(read("Object.keys(Object.freeze(tableConfig.columns))"), r#"["a","b"]"#);
}

#[test]
fn an_include_that_closes_its_own_function_leaves_nothing_behind() {
    for _ in 0..3 {
        assert_eq!(of_js("require('includes/deep/unbalanced.js');", "${escaped}"), "Query: 1");
        assert_eq!(of_js("", "${typeof escaped}"), "Query: undefined");
    }
}

#[test]
fn there_is_no_outline_of_what_looks_at_the_annotation_or_runs_long() {
    let inputs = Inputs { withholds_annotation: true, ..inputs() };
    let has_outline = |code: &str| outline(&file("t.js", &definition(code, "SELECT 1")), &inputs, &InProcess).is_some();
    let options = "publish_config.getPublishConfig('view', tableConfig, moduleConfig)";
    assert!(has_outline("") && has_outline(&format!("publish('y').config({options}).query(tableConfig.tableName);")));
    for code in [
        "if (tableConfig.columns);",
        "typeof tableConfig.description;",
        "'description' in tableConfig;",
        "Object.keys(tableConfig);",
        "const { columns } = tableConfig;",
        &format!("{options}.description ?? 1;"),
        &format!("({{ ...{options} }}).columns;"),
        "for (let i = 0; i < 200000; i++) Math.abs(i);",
    ] {
        assert!(!has_outline(code), "{code}");
    }
}

#[test]
fn the_actions_alone_need_no_query_to_run() {
    let inputs = Inputs { skips_sql: true, ..inputs() };
    let outline = outline(&file("t.js", &definition("", "${failing.fail()}")), &inputs, &InProcess).unwrap();
    assert_eq!(outline.actions[0].target, rendering("t.js", &definition("", "Q")).actions[0].target);
    assert!(outline.is_complete && outline.queries().next().is_none());
}

#[test]
fn typed_arrays_are_there() {
    assert_eq!(of_js("", "${new Uint8Array([1, 257]).join()}"), "Query: 1,1");
}

#[test]
fn a_limit_is_reported_on_what_ran_away() {
    for (code, culprit, message) in [
        ("while (true) { try { } finally { } }", "while", Failure::Time(None)),
        ("const f = () => { for (let i = 0; i < 2; i++); }; f(); do f(); while (true)", "do", Failure::Time(None)),
        ("const f = () => { while (true) return 1; }; f(); for (;;);", "for", Failure::Time(None)),
        ("const f = () => f() + f(); f();", "f", Failure::Stack(None)),
        ("const all = []; while (true) all.push(new Array(100000).fill(1));", "while", Failure::Memory(None)),
        ("publish('big').query('x'.repeat(5e6));", "publish", Failure::Output),
    ] {
        assert_eq!(of_js(code, "1"), format!("[{culprit}] {message}"));
    }
}

#[test]
fn a_statement_that_only_the_engine_refuses_spares_the_rest() {
    for twice in ["const a = 1;\nconst a = 1;", "let a = 1;\n\nconst { a } = {\n  a: 1,\n  b: 2,\n};"] {
        assert_eq!(of_js(twice, "${a}"), "Query: 1\n[a] `a` is declared twice");
    }
    assert!(of_js("import a from 'a';", "1").starts_with("Query: 1\n[a] invalid JavaScript"));
    assert_eq!(of_js("const half\nconst a = 1;", "${a}"), "Query: 1\n[half] `half` needs a value");
}

#[test]
fn sqlx_is_lexed_as_dataform_does() {
    let view = |body: &str| summary("t.sqlx", &format!("config {{ type: \"view\" }}\n{body}"));
    assert_eq!(view("SELECT ${n} AS n ${m}\njs { const n = 7 }js { const m = n; }"), "Query: SELECT 7 AS n 7");
    assert_eq!(view(r"SELECT r'\d', '`' -- `x` ${nope}"), r"Query: SELECT r'\d', '`' -- `x` ${nope}");
    assert_eq!(view("SELECT '''it's\n---\n${1+1} }''' # ${1+2}"), "Query: SELECT '''it's\n---\n2 }''' # 3");
    assert_eq!(view("pre_operations {\n D; -- note }\n}\nSELECT d"), "Query: SELECT d\nPreOp: D; -- note }");
    assert_eq!(view("SELECT ${a.} , ${f(\nFROM t"), "Query: SELECT __cortex_hole , __cortex_hole\nFROM t");
    assert!(view("SELECT 1\n---\nSELECT 2").contains("[---] `---` starts a second statement"));
    assert!(view("js { const name = 1; }\nSELECT ${name}").contains("[name] SQLX declares `name` itself"));
}

#[test]
fn exact_ranges_hold_the_same_text_on_both_sides() {
    let pieces = [
        "a.b",
        &"long $ text, ".repeat(9),
        " ",
        "\n",
        "\r\n",
        "ä😀",
        r"\`",
        r"\\",
        ",",
        "${1}",
        "${''}",
        "${word}",
        "${block.trim()}",
        "${nope}",
        "${ctx.ref('raw', 'a')}",
        "${ctx.when(ctx.incremental(), ` in ${word} `, 'full')}",
        "${currency.amountWithDecimalShift('a.b', `s${1}`)}",
        "${a.}",
        "${` a ${word}ä, b `.replace(/[aw]/g, '<$&>').replaceAll(', ', '').trim()}",
        "${block.replace(/^/gm, '  ').replace('x\\n', word)}",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..120 {
        let (code, sql) = (
            "const word = 'w', block = ` x\r\n${word} `;",
            (0..8).map(|_| pieces[random.usize(..pieces.len())]).join(""),
        );
        let (name, text) = match round % 2 {
            0 => ("t.js", definition(code, &sql)),
            _ => ("t.sqlx", format!("\u{feff}config {{ type: 'incremental' }}\njs {{ {code} }}\n{sql}")),
        };
        let rendering = rendering(name, &text);
        assert!(rendering.queries().count() > 0, "{text}");
        for query in rendering.queries() {
            for (sql, source) in query.map.verbatim() {
                assert_eq!(query.text[sql], text[source], "{text}");
                assert_eq!(query.map.to_source(sql), Mapped { range: source, exact: true }, "{text}");
                assert!(query.map.to_sql(source.start()).contains(&sql.start()), "{text}");
            }
            let ends = query.text.char_indices().map(|(at, _)| offset(at));
            for (start, end) in
                ends.clone().cartesian_product(ends.collect_vec()).filter(|(start, end)| start <= end).step_by(7)
            {
                assert!(
                    text.get(std::ops::Range::<usize>::from(query.map.to_source(TextRange::new(start, end)).range))
                        .is_some()
                );
            }
        }
    }
}

#[test]
fn every_range_is_in_the_file_however_it_is_mangled() {
    let code = "const date = require('includes/date.js');\nconst tail = ` LIMIT ${5} ä`; // é";
    let sql = "\nSELECT ${currency.amountWithDecimalShift('a.ö', `b`)} AS c, r'\\\\d'\nFROM ${ctx.ref('raw', 't')}\n${tail}\n";
    let sqlx = format!("config {{ type: 'incremental' }}\njs {{ {code}\n}}\npre_operations {{ ${{self()}} }}{sql}");
    let snippets = [
        "`", "${", "}", "{", "(", ")", "[", "'", "\"", "\\", "\r", "\n", "ä", ".", ",", ";", "/*", "//", "--", "\0", "",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for (name, mut text) in [("t.js", definition(code, sql)), ("t.sqlx", sqlx)].into_iter().cycle().take(400) {
        for _ in 0..random.usize(1..4) {
            let at = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(at + [0, 1, 3, text.len()][random.usize(..4)]);
            text.replace_range(at..end, snippets[random.usize(..snippets.len())]);
        }
        let rendering = rendering(name, &text);
        let mut ranges = rendering.problems.iter().map(|problem| problem.range).collect_vec();
        ranges.extend(rendering.actions.iter().map(|action| action.range));
        ranges.extend(rendering.all_helper_calls().map(|call| call.range));
        for query in rendering.queries() {
            ranges.extend(query.refs.iter().map(|found| found.range));
            ranges.push(query.map.to_source(range(0..query.text.len())).range);
            assert!(query.map.verbatim().into_iter().all(|(sql, source)| query.text[sql] == text[source]), "{text:?}");
        }
        assert!(ranges.into_iter().all(|range| text.get(std::ops::Range::<usize>::from(range)).is_some()), "{text:?}");
        // Where the file parses, so must what we make of it.
        let file = File::new(FilePath::new(&format!("/{name}")), text.as_str().into());
        let is_ours =
            |problem: &RenderProblem| problem.message.starts_with("invalid") && file.script().engine_error().is_none();
        assert!(!rendering.problems.iter().any(is_ours), "{text:?} {:?}", rendering.problems);
    }
}

#[test]
fn replaced_text_maps_to_its_substitute_and_the_rest_stays_exact() {
    let code = "const base = `\n    SELECT @t.one, @t.two${1} FROM @table LIMIT 1`;";
    let sql = r"${base.replace('@table', ctx.ref('raw', 'x')).replaceAll('@t', 'alias').replace(/^ +/gm, '').trim()}";
    for needle in ["SELECT", "one", "two", "LIMIT"] {
        assert_eq!(sources(code, sql, needle), [needle]);
    }
    assert_eq!(sources(code, sql, "alias"), ["alias", "alias"]);
    assert_eq!(sources(code, sql, "alias.one"), ["~@t.one"]);
    assert_eq!(sources(code, sql, "raw"), ["~@table"]);

    let rendering = rendering("t.js", &definition(code, sql));
    let query = rendering.actions[0].query(false).unwrap();
    assert_eq!(&query.text[query.refs[0].sql.unwrap()], "`source.raw.x`");
}

#[test]
fn a_query_survives_a_mistake_in_the_arguments_of_publish() {
    let text = "publish(tableConfig.a.b, optoins).tags(lost).query(() => `SELECT 1`);";
    expect![[r#"
        Query: SELECT 1
        [a] `tableConfig.a` is undefined, so it has no `b`
        [optoins] `optoins` is not defined
        [lost] `lost` is not defined"#]]
    .assert_eq(&summary("t.js", text));
}

#[test]
fn one_wrong_value_is_reported_at_its_first_use() {
    expect![[r#"
        Query: __cortex_hole __cortex_hole
        [filters] `tableConfig.filters` is undefined, so it has no `a`"#]]
    .assert_eq(&of_js("", "${tableConfig.filters.a} ${tableConfig.filters.a}"));
}

#[test]
fn what_follows_from_a_workflow_variable_is_unknown() {
    let code = "const { env, days } = dataform.projectConfig.vars; if (env !== 'dev') throw new Error('no');";
    assert_eq!(of_js(code, "${parseInt(days) * 2}"), "Query: __cortex_hole");
}

#[test]
fn replace_may_be_called_on_a_parameter() {
    let code = r"const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, key) => values[key]);";
    let text = format!("{code}\npublish('t').query(() => fill(`SELECT one FROM {{t}}`, {{ t: 'x' }}));");
    let rendering = rendering("t.js", &text);
    let mapped = rendering.actions[0].query(false).unwrap().map.to_source(range(7..10));
    assert_eq!((&text[mapped.range], mapped.exact), ("one", true));
}

#[test]
fn logging_hides_no_mistake() {
    let shown = of_js("console.log('x');\nif (moduleConfig) throw new Error('no');", "SELECT 1");
    assert!(shown.contains("the JavaScript failed"), "{shown}");
}

#[test]
fn what_only_dataform_can_read_is_a_hole() {
    for value in ["require('includes/map.yaml').asJson.a", "__filename"] {
        assert_eq!(of_js(&format!("const a = {value};"), "SELECT ${a}"), "Query: SELECT __cortex_hole");
    }
}

#[test]
fn an_action_without_a_place_gets_the_default_one() {
    let inputs = Inputs { defaults: r#"{"project": "dp", "dataset": "dd"}"#.into(), ..inputs() };
    let text = "publish('a').query((ctx) => ctx.self()); publish('b', { schema: 'own' }).query((ctx) => ctx.self());";
    let rendering = render(&file("t.js", text), &inputs, &InProcess);
    assert_eq!(rendering.queries().map(|sql| &sql.text).join(" "), "`dp.dd.a` `dp.own.b`");
}
