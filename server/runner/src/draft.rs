//! New written tests, as text for a test file.

use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::project::layout::TESTS;
use cortex_model::syntax::yaml::{Kind, Style, plain_kind};
use cortex_model::test_files::{TableHandle, TestFile};
use cortex_model::text::{Name, TextEdit, TextRange, TextSize};
use cortex_model::value::Value;
use cortex_model::workspace::Snapshot;
use cortex_sql::types::Type;
use itertools::Itertools;
use jiff::civil::Date;

use crate::plan::Plan;
use crate::relation::{Column, RowSet};
use crate::run::SourceRows;

/// A longer row is written with one line for each column.
const LINE_WIDTH: usize = 110;

#[derive(Clone, PartialEq)]
pub struct TestDraft {
    pub name: String,
    pub sap_version: Option<SapVersion>,
    pub(crate) steps: Vec<DraftStep>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct DraftStep {
    pub today: Option<Date>,
    pub given: Vec<(Name, RowSet)>,
    pub expect: Option<RowSet>,
}

/// How drafts get into a table's test file.
pub enum Addition {
    NewFile(FilePath, String),
    Edit(FilePath, TextEdit),
}

impl DraftStep {
    /// The currencies' decimals go without saying.
    pub fn giving(plan: &Plan, rows: &SourceRows, has_stamps: bool) -> Self {
        let tables = plan
            .sources
            .iter()
            .zip(rows)
            .filter(|(source, rows)| !rows.is_empty() && !source.holds_currency_decimals());
        let given = tables.map(|(source, rows)| {
            let is_filled = |at: &usize| source.primary_key.contains(at) || rows.iter().any(|row| !row[*at].is_null());
            let columns = (0..source.fields.len()).filter(|at| source.stamp != Some(*at)).filter(is_filled);
            let columns = columns.chain(source.stamp.filter(|_| has_stamps)).collect_vec();
            (source.name.clone(), source.relation(rows.clone()).project(&columns))
        });
        Self { today: None, given: given.collect(), expect: None }
    }
}

/// Adds tests to the file that is named after a table, and keeps all that it holds. The error says why it cannot.
pub fn add(snapshot: &Snapshot, table: &TableHandle, drafts: &[TestDraft]) -> Result<Addition, String> {
    let view = table.view(snapshot);
    let stem = if table.is_main(snapshot) { view.build.stem() } else { view.name() };
    let named =
        |extension| view.build.module.folder.join(&format!("{TESTS}/{}.{extension}", stem.replace(['/', '\\'], "_")));
    let Some(file) = ["yaml", "yml"].into_iter().find_map(|extension| snapshot.files().get(&named(extension))) else {
        return Ok(Addition::NewFile(named("yaml"), format!("tests:{}\n", items(drafts, &[], 2))));
    };
    let refusal = || format!("{} is not a test file of `{stem}` to which a test can be added", file.path.file_name());
    let is_ours = |read: &TestFile| read.problems.is_empty() && read.tested.iter().any(|it| it.name() == table.name());
    let read = TestFile::read(snapshot, file).filter(is_ours).ok_or_else(refusal)?;
    let entry = file.yaml().root().entry("tests").filter(|entry| !entry.value.is_alias()).ok_or_else(refusal)?;
    let (text, lines, list) = (file.text(), file.lines(), entry.value);
    let column_of = |offset: TextSize| lines.before(text, offset).1.len();
    let (range, column) = match list.items().last() {
        _ if file.yaml().root().style() != Style::Block => return Err(refusal()),
        Some(last) if list.style() == Style::Block => {
            let end = TextSize::of(text[TextRange::up_to(last.range().end())].trim_end());
            (TextRange::empty(lines.range(text, lines.line_of(end)).end()), column_of(last.item_range().start()))
        }
        Some(_) => return Err(refusal()),
        None => (list.range(), column_of(entry.key.range().start()) + 2),
    };
    let taken = read.tests.iter().map(|test| test.name.as_str()).collect_vec();
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(Addition::Edit(
        file.path.clone(),
        TextEdit::replace(range, items(drafts, &taken, column).replace('\n', line_break)),
    ))
}

/// Each line comes after a line break.
fn items(drafts: &[TestDraft], taken: &[&str], column: usize) -> String {
    let mut taken = taken.iter().map(ToString::to_string).collect_vec();
    let lines = drafts.iter().flat_map(|draft| {
        let mut names =
            std::iter::once(draft.name.clone()).chain((2..).map(|number| format!("{} ({number})", draft.name)));
        let name = names.find(|name| !taken.contains(name)).unwrap_or_default();
        taken.push(name.clone());
        let mut lines = vec![format!("name: {}", scalar(&name, true))];
        lines.extend(draft.sap_version.map(|version| format!("sapVersion: {}", version.as_str())));
        let mut steps = draft.steps.iter().map(step_lines);
        lines.extend(steps.next().into_iter().flatten());
        lines.extend(under("then", steps.flat_map(item).collect()).filter(|_| draft.steps.len() > 1));
        item(lines)
    });
    lines.map(|line| format!("\n{:column$}{line}", "")).collect()
}

fn step_lines(step: &DraftStep) -> Vec<String> {
    let given = step.given.iter().flat_map(|(name, rows)| rows_lines(&scalar(name, false), rows)).collect_vec();
    let today = step.today.map(|today| format!("today: {today}"));
    let given = under("given", given).filter(|_| !step.given.is_empty());
    today.into_iter().chain(given).chain(step.expect.iter().flat_map(|rows| rows_lines("expect", rows))).collect()
}

fn rows_lines(key: &str, relation: &RowSet) -> Vec<String> {
    if relation.rows.is_empty() {
        return vec![format!("{key}: []")];
    }
    let rows = relation.rows.iter().map(|row| entries(&relation.columns, row)).collect_vec();
    let fits = rows.iter().all(|entries| entries.iter().map(|entry| entry.len() + 2).sum::<usize>() <= LINE_WIDTH);
    let lines = rows.into_iter().flat_map(|entries| item(if fits { vec![in_braces(&entries)] } else { entries }));
    under(key, lines.collect()).collect()
}

fn entries(columns: &[Column], values: &[Value]) -> Vec<String> {
    columns
        .iter()
        .zip(values)
        .enumerate()
        .map(|(position, (it, value))| format!("{}: {}", scalar(&it.label(position), false), flow(value, &it.of)))
        .collect()
}

fn in_braces(entries: &[String]) -> String {
    if entries.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", entries.join(", ")) }
}

fn flow(value: &Value, of: &Type) -> String {
    match (value, of) {
        (Value::Null, _) => "null".to_owned(),
        (Value::List(values), Type::Struct(fields)) => in_braces(&entries(fields, values)),
        (Value::List(values), Type::Array(of) | Type::Range(of)) => {
            format!("[{}]", values.iter().map(|it| flow(it, of)).join(", "))
        }
        _ => scalar(&value.to_string(), false),
    }
}

/// A value is read from its text, so a number needs no quotes to keep its zeros.
fn scalar(text: &str, is_prose: bool) -> String {
    let is_safe = |character: char| {
        character.is_alphanumeric() || "_-. ".contains(character) || is_prose && "(),'".contains(character)
    };
    let is_plain = text.trim_start_matches('-').starts_with(char::is_alphanumeric)
        && !text.starts_with("--")
        && !text.ends_with(' ')
        && text.chars().all(is_safe)
        && plain_kind(text) != Kind::Null;
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

fn under(key: &str, lines: Vec<String>) -> impl Iterator<Item = String> + use<> {
    std::iter::once(format!("{key}:")).chain(lines.into_iter().map(|line| format!("  {line}")))
}

fn item(lines: Vec<String>) -> Vec<String> {
    lines.into_iter().enumerate().map(|(at, line)| format!("{} {line}", if at == 0 { '-' } else { ' ' })).collect()
}
