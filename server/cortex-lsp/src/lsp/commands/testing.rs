//! `cortex.tests`, which lists tests, `cortex.test`, which runs them, and `cortex.rows`, which previews a query.

use cortex_analysis::ide::Refusal;
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::text::counted;
use cortex_model::value::Value;
use cortex_runner::{Case, Fault, FaultKind, Preview, RowSet, TestKind, grid};
use itertools::Itertools;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tower_lsp::jsonrpc::Result;

use super::show_text;
use crate::engine::{Engines, Stage};
use crate::lsp::progress::Progress;
use crate::lsp::refused;
use crate::lsp::server::Server;
use crate::lsp::view::View;
use crate::testing::{self, ResultCache, SubjectRequest, TestSubject};

/// An editor's grid gets no more rows than this.
const MOST_SENT_ROWS: usize = 1000;

#[derive(Deserialize)]
pub struct TestArguments {
    /// Without these, all the tests of the file are run.
    only: Option<Vec<Chosen>>,
    show: Option<bool>,
}

#[derive(Deserialize)]
struct Chosen {
    name: String,
    table: String,
    kind: TestKind,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RowsArguments {
    table: Option<String>,
    cte: Option<String>,
    test: Option<String>,
    sap_version: Option<SapVersion>,
    show: Option<bool>,
}

/// Those of every open workspace.
pub async fn list(server: &Server) -> Result<Json> {
    drop(server.search.lock().await);
    let views = server.session.lock().views();
    let of_view =
        |view: &View| testing::cases(&view.snapshot, None, &|_| true).iter().map(|it| describe(view, it)).collect_vec();
    server.compute(move || views.iter().flat_map(of_view).collect()).await
}

pub async fn test(server: &Server, (view, path): (View, FilePath), arguments: TestArguments) -> Result<Json> {
    let (engines, own_view, name) = (engines(server), view.clone(), format!("{}.tests.txt", path.stem()));
    let run = move || run_tests(&own_view, &engines, &path, arguments.only.as_deref());
    let (results, text) = server.compute(run).await?.map_err(refused)?;
    if arguments.show == Some(true) {
        show_text(server, &view, "The result", &name, &text).await?;
    }
    Ok(json!({ "results": results, "text": text }))
}

fn run_tests(
    view: &View,
    engines: &Engines,
    path: &FilePath,
    only: Option<&[Chosen]>,
) -> std::result::Result<(Vec<Json>, String), Refusal> {
    let (snapshot, cache) = (&view.snapshot, ResultCache::open(&view.snapshot));
    let mut cases = testing::cases(snapshot, None, &|other| other.is_within(path));
    let is = |case: &Case, chosen: &Chosen| {
        chosen.name == case.name && chosen.table == case.table && chosen.kind == case.kind()
    };
    cases.retain(|case| only.is_none_or(|only| only.iter().any(|chosen| is(case, chosen))));
    if cases.is_empty() {
        return Err(Refusal(format!("{} has no such test.", path.file_name())));
    }
    let (mut results, mut text) = (Vec::new(), String::new());
    for case in &cases {
        let outcome = engines.with(|engine| case.run(engine, &cache.results, snapshot));
        let mut result = describe(view, case);
        result["status"] = json!(outcome.status());
        text += &format!("{} {}: {}\n", outcome.status().word(), case.table, case.name);
        match &outcome.result {
            Ok(summary) => result["message"] = json!(summary),
            Err(fault) if fault.kind == FaultKind::NoEngine => return Err(refusal(view, fault)),
            Err(fault) => {
                result["message"] = json!(fault.message);
                result["details"] = json!(fault.details);
                result["failure"] = json!(view.location(&fault.location));
                text += &format!("\n{}\n\n", testing::explained(snapshot, fault, |it| view.snapshot.shown(it).into()));
            }
        }
        results.push(result);
    }
    cache.save();
    Ok((results, text))
}

pub async fn rows(server: &Server, (view, path): (View, FilePath), arguments: RowsArguments) -> Result<Json> {
    let (engines, own_view, name) = (engines(server), view.clone(), format!("{}.rows.txt", path.stem()));
    let is_shown = arguments.show == Some(true);
    let answer = server.compute(move || preview(&own_view, &engines, &path, &arguments)).await?.map_err(refused)?;
    if is_shown {
        show_text(server, &view, "The result", &name, answer["text"].as_str().unwrap_or_default()).await?;
    }
    Ok(answer)
}

fn preview(
    view: &View,
    engines: &Engines,
    path: &FilePath,
    arguments: &RowsArguments,
) -> std::result::Result<Json, Refusal> {
    let RowsArguments { table, cte, test, sap_version, .. } = arguments;
    let request = SubjectRequest { path, table: table.as_deref(), test: test.as_deref(), sap_version: *sap_version };
    let subject = TestSubject::find(&view.snapshot, &request)?;
    let preview =
        Preview { snapshot: &view.snapshot, table: &subject.table, test: subject.test(), cte: cte.as_deref() };
    let RowSet { columns, mut rows } =
        engines.with(|engine| preview.rows(engine)).map_err(|fault| refusal(view, &fault))?;
    let count = rows.len();
    rows.truncate(MOST_SENT_ROWS);
    let relation = RowSet { columns, rows };

    let (title, test) = (cte.as_deref().unwrap_or(subject.table.name()), subject.test().map(|(_, test)| &test.name));
    let input = test.map_or("made-up rows".to_owned(), |name| format!("the input of \"{name}\""));
    let cut =
        if count > MOST_SENT_ROWS { format!(", of which these are the first {MOST_SENT_ROWS}") } else { String::new() };
    let cells = |row: &Vec<Value>| {
        row.iter()
            .zip(&relation.columns)
            .map(|(value, it)| (!value.is_null()).then(|| grid::shown(value, &it.of)))
            .collect_vec()
    };
    let columns = relation
        .columns
        .iter()
        .map(|it| json!({ "name": it.name, "type": it.of.to_string(), "isNumber": it.of.is_number() }));
    Ok(json!({
        "title": title,
        "columns": columns.collect_vec(),
        "rows": relation.rows.iter().map(cells).collect_vec(),
        "count": count,
        "test": test,
        "tests": subject.test_files.iter().flat_map(|file| &file.tests).map(|test| &test.name).collect_vec(),
        "text": format!("{title} on {input}: {}{cut}\n\n{}", counted(count, "row"), grid::table(&relation)),
    }))
}

/// They end with the request, so that the server holds no more memory for having run a test.
fn engines(server: &Server) -> Engines {
    let (client, runtime, has_bars) =
        (server.client.clone(), server.runtime.clone(), server.session.lock().support.progress);
    let bar = Mutex::new(None);
    Engines::new(move |stage| {
        let is_shown = has_bars && !matches!(stage, Stage::Ended);
        *bar.lock() = is_shown.then(|| Progress::titled(&client, &runtime, stage.description()));
    })
}

fn describe(view: &View, case: &Case) -> Json {
    let module = view.snapshot.project().module_at(&case.location.path).map(|module| &module.path);
    json!({ "name": case.name, "table": case.table, "module": module, "kind": case.kind(), "location": view.location(&case.location) })
}

fn refusal(view: &View, fault: &Fault) -> Refusal {
    Refusal(testing::placed(&view.snapshot, fault, |path| view.snapshot.shown(path).into()))
}
