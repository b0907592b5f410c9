//! Hover on a helper, an include, a method of `ctx`, an option, an injected value, or a column of the calendar helper.

use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::render::{HelperCall, Include};
use cortex_model::syntax::script::Node;
use cortex_model::text::{TextRange, TextSize};
use cortex_model::workspace::{Definition, Snapshot};
use cortex_sql::syntax::HOLE_PREFIX;
use itertools::Itertools;

use super::documentation::{calendar_column, documented, guide, signature, summary};
use super::options::OptionsObject;
use super::{Helper, context, definition_file, injected};
use crate::ide::{Hover, markdown};

const SHOWN_LINES: usize = 24;
/// A call in a loop has many results.
const SHOWN_RESULTS: usize = 4;

pub fn hover(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    let script = definition_file(snapshot, path)?.script();
    let definition = snapshot.definition(path)?;
    let Some(token) = script.token_at(offset) else { return calendar(snapshot, &definition, offset) };
    let markdown = match Helper::of(token, script, snapshot.includes(), None) {
        Some(Helper { include, member: Some(member) }) => {
            helper(snapshot, &definition, include, &member, token.range())
        }
        Some(Helper { include, member: None }) => Some(exports(snapshot, include)),
        None => injected_value(snapshot, &definition, token),
    };
    context_method(&definition.file, token)
        .or_else(|| option(snapshot, &definition.file, token))
        .or(markdown)
        .map(|markdown| Hover { range: token.range(), markdown })
        .or_else(|| calendar(snapshot, &definition, offset))
}

fn context_method(file: &File, name: Node) -> Option<String> {
    let call = name.ancestors().take(3).find(|call| call.is("call_expression") && call.callee_name() == Some(name))?;
    let method = context::called_by(file, call)?;
    Some(format!("{}\n\n{}", markdown::code_block("js", &signature(&method)), summary(&method)))
}

fn option(snapshot: &Snapshot, file: &File, key: Node) -> Option<String> {
    let member = key.parent().filter(|pair| pair.field("key") == Some(key))?;
    OptionsObject::holding(snapshot, file, file.script(), member)?.documentation(member)
}

fn helper(
    snapshot: &Snapshot,
    definition: &Definition,
    include: &Include,
    name: &str,
    at: TextRange,
) -> Option<String> {
    let export = documented(include, name)?;
    let parts = [
        markdown::code_block("js", &format!("{}.{}", include.stem(), signature(&export))),
        summary(&export),
        results(definition, at),
        if name == "getPublishConfig" { published(definition) } else { String::new() },
        guide(include, name).unwrap_or_default().to_owned(),
        origin(snapshot, include),
    ];
    Some(parts.iter().filter(|part| !part.is_empty()).join("\n\n"))
}

/// The SQL that one call yields, for each variant in which it differs.
fn results(definition: &Definition, name: TextRange) -> String {
    let mut found = Vec::new();
    for variant in &definition.variants {
        let in_queries =
            variant.rendering.queries().flat_map(|sql| sql.helper_calls.iter().map(|call| (call, sql.incremental)));
        let calls = in_queries.chain(variant.rendering.helper_calls.iter().map(|call| (call, false)));
        let result =
            |call: &HelperCall| call.result.clone().filter(|it| call.name_range == name && !it.contains(HOLE_PREFIX));
        found.extend(calls.filter_map(|(call, incremental)| Some((result(call)?, variant.build.version, incremental))));
    }
    let distinct = found.iter().unique_by(|(result, ..)| result).collect_vec();
    let differ_by_run = distinct.iter().any(|(.., incremental)| *incremental);
    let shown = distinct.into_iter().take(SHOWN_RESULTS).map(|(result, version, incremental)| {
        let is_in = |other| found.iter().any(|(same, version, _)| same == result && *version == other);
        let version = version.filter(|_| !definition.variants.iter().all(|variant| is_in(variant.build.version)));
        let run = differ_by_run.then_some(if *incremental { " on an incremental run" } else { " on a full run" });
        let when = format!("{}{}", run.unwrap_or_default(), version.map(|it| format!(" for {it}")).unwrap_or_default());
        match result.trim() {
            "" => format!("This call yields nothing{when}."),
            sql => format!("This call yields{when}:\n\n{}", markdown::code_block("sql", &shortened(sql))),
        }
    });
    shown.collect_vec().join("\n\n")
}

fn published(definition: &Definition) -> String {
    let actions =
        definition.variants.iter().flat_map(|variant| &variant.rendering.actions).filter(|it| it.has_known_options);
    let lines = actions.map(|action| {
        let table = [&action.target.project, &action.target.dataset]
            .into_iter()
            .flatten()
            .chain([&action.target.name])
            .join(".");
        let keys = action.unique_keys.iter().map(|key| markdown::code(&key.name)).join(", ");
        let merged = if keys.is_empty() { keys } else { format!(", merged on {keys}") };
        format!(
            "This publishes {} as `{}`{merged}.",
            markdown::code(&table),
            format!("{:?}", action.kind).to_lowercase()
        )
    });
    lines.unique().join("\n\n")
}

fn exports(snapshot: &Snapshot, include: &Include) -> String {
    let documented = include.exports().iter().filter_map(|export| documented(include, &export.name));
    let mut lines = documented.map(|export| {
        let first_paragraph = export.description.split("\n\n").next().unwrap_or_default().split_whitespace().join(" ");
        let separator = if first_paragraph.is_empty() { "" } else { ": " };
        format!("- {}{separator}{first_paragraph}", markdown::code(&signature(&export)))
    });
    format!("{}\n\n{}", origin(snapshot, include), lines.join("\n"))
}

fn origin(snapshot: &Snapshot, include: &Include) -> String {
    match &include.path {
        Some(path) => format!("From {}.", markdown::code(snapshot.shown(path))),
        None => "The framework is not at hand, so a built-in version of this include stands in. Cortex's own SQL is worded differently.".to_owned(),
    }
}

fn injected_value(snapshot: &Snapshot, definition: &Definition, token: Node) -> Option<String> {
    let member = token.parent().filter(|parent| parent.is("member_expression") && token.is("property_identifier"))?;
    let values = definition
        .variants
        .iter()
        .filter_map(|variant| injected::value(snapshot, &variant.build, definition.file.script(), member));
    let blocks =
        values.map(|value| markdown::code_block("json", &shortened(&format!("{value:#}")))).unique().collect_vec();
    (!blocks.is_empty()).then(|| format!("The build injects:\n\n{}", blocks.join("\n\nor\n\n")))
}

/// A column that comes unchanged, and under its own name, from `getDateDimension`.
fn calendar(snapshot: &Snapshot, definition: &Definition, offset: TextSize) -> Option<Hover> {
    definition.sql_positions(snapshot, offset).find_map(|(view, sql)| {
        let expr = view.query.expr_at(sql)?;
        let name = view.query.column_ident(expr).filter(|name| name.range.contains_inclusive(sql))?;
        let meaning = calendar_column(&name.name)?;
        let column = view.query.binding(expr).column()?;
        let calendars = view.query.sql.helper_calls.iter().filter(|call| call.function == "getDateDimension");
        let calendars = calendars.filter_map(|call| call.sql).collect_vec();
        let mut copies = std::iter::successors(Some(column), |column| view.query.copied(*column));
        let is_in_calendar = |made: TextRange| calendars.iter().any(|sql| sql.contains_range(made));
        copies.find(|column| view.query.item_of(*column).is_some_and(|(_, item)| is_in_calendar(item.range)))?;

        let of_type = view.query[column].value_type.as_ref().map(|it| format!(" {}", it.of.name())).unwrap_or_default();
        let markdown = format!(
            "{}\n\n{meaning}\n\nFrom `date.getDateDimension()`.",
            markdown::code_block("sql", &format!("{}{of_type}", name.name))
        );
        Some(Hover { range: view.source(name.range), markdown })
    })
}

fn shortened(text: &str) -> String {
    match text.lines().count().checked_sub(SHOWN_LINES) {
        None | Some(0) => text.to_owned(),
        Some(more) => format!("{}\n… and {more} more lines", text.lines().take(SHOWN_LINES).join("\n")),
    }
}
