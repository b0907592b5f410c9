//! The SQL that Dataform would render for a definition.

use std::fmt;

use cortex_model::files::Content;
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::render::{Action, ActionKind, RenderProblemKind, Role};
use cortex_model::text::{Name, range};
use cortex_model::workspace::{Definition, Snapshot, Variant};
use cortex_sql::syntax::HOLE_PREFIX;
use itertools::Itertools;
use serde::Serialize;

use super::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SqlVariant {
    pub sap_version: Option<SapVersion>,
    pub incremental: bool,
}

#[derive(Debug)]
pub struct CompiledSql {
    pub variant: SqlVariant,
    /// In the order in which they run.
    pub statements: Vec<CompiledStatement>,
    /// Why Dataform would not get this far. The statements then hold placeholders.
    pub problem: Option<String>,
    /// Where a placeholder stands for what only the built Dataform project knows, such as one of its variables.
    pub unknown_part: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct CompiledStatement {
    pub table: Name,
    pub role: &'static str,
    pub sql: String,
}

/// Without a version, it is the configured one. A table that is not incremental has only its full run.
pub fn compiled_sql(
    snapshot: &Snapshot,
    path: &FilePath,
    sap_version: Option<SapVersion>,
    incremental: bool,
) -> Result<CompiledSql, Refusal> {
    let name = path.file_name();
    let definition = snapshot.definition(path).ok_or_else(|| {
        Refusal(format!("{name} is not a definition. Those are the .js and .sqlx files in a module's definitions/."))
    })?;
    let serves = |variant: &&Variant| SapVersion::overlap(sap_version, variant.build.version);
    let variant = definition.variants.iter().find(serves).ok_or_else(|| {
        let served = definition.variants.iter().filter_map(|variant| variant.build.version).unique().join(" and ");
        Refusal(format!("{name} is built only for {served}."))
    })?;
    Ok(CompiledSql {
        variant: SqlVariant { sap_version: variant.build.version, incremental: incremental && is_incremental(variant) },
        statements: variant.rendering.actions.iter().flat_map(|action| statements(action, incremental)).collect(),
        problem: problem(&definition, variant),
        unknown_part: unknown_part(&definition, variant),
    })
}

/// The configured SAP version comes first, and a full run before an incremental one.
pub fn sql_variants(snapshot: &Snapshot, path: &FilePath) -> Vec<SqlVariant> {
    let definition = snapshot.definition(path);
    let variants = definition.iter().flat_map(|definition| &definition.variants).flat_map(|variant| {
        [false, is_incremental(variant)]
            .map(|incremental| SqlVariant { sap_version: variant.build.version, incremental })
    });
    variants.unique().collect()
}

impl CompiledSql {
    /// A single statement is given byte for byte. Several get a comment each that says what they are.
    pub fn text(&self) -> String {
        match &self.statements[..] {
            [only] => only.sql.clone(),
            all => {
                let headed = |each: &CompiledStatement| {
                    format!("-- {}: {}\n{}\n", each.table.escape_debug(), each.role, each.sql)
                };
                all.iter().map(headed).join(";\n\n")
            }
        }
    }
}

impl fmt::Display for SqlVariant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sap_version.iter().try_for_each(|version| write!(formatter, "{version}, "))?;
        formatter.write_str(if self.incremental { "incremental" } else { "full" })
    }
}

fn is_incremental(variant: &Variant) -> bool {
    variant.rendering.actions.iter().any(|action| action.kind == ActionKind::Incremental)
}

fn statements(action: &Action, incremental: bool) -> impl Iterator<Item = CompiledStatement> {
    let roles = [
        (Role::PreOp, "pre-operation"),
        (Role::Query, "query"),
        (Role::Operation, "operation"),
        (Role::PostOp, "post-operation"),
    ];
    let is_incremental = incremental && action.kind == ActionKind::Incremental;
    let run = if is_incremental { &action.incremental_run } else { &action.queries };
    roles.into_iter().flat_map(move |(role, name)| {
        let texts = run.iter().filter(move |sql| sql.role == role && (is_incremental || !sql.incremental));
        texts.map(move |sql| CompiledStatement { table: action.target.name.clone(), role: name, sql: sql.text.clone() })
    })
}

fn problem(definition: &Definition, variant: &Variant) -> Option<String> {
    let file = &definition.file;
    if let Content::Unreadable(reason) = &file.content {
        return Some(reason.to_string());
    }
    // Dataform prints an `undefined` without complaint.
    let failures =
        variant.rendering.problems.iter().filter(|problem| problem.kind != RenderProblemKind::UndefinedInSql);
    let syntax_errors = file.script().errors.iter().map(|error| (error.range, &error.message));
    let (range, message) = syntax_errors.chain(failures.map(|problem| (problem.range, &problem.message))).next()?;
    Some(format!("line {}: {message}", file.lines().line_of(range.start()) + 1))
}

fn unknown_part(definition: &Definition, variant: &Variant) -> Option<String> {
    let source = variant.rendering.queries().find_map(|sql| {
        let start = sql.text.find(HOLE_PREFIX)?;
        Some(sql.map.to_source(range(start..start + HOLE_PREFIX.len())).range)
    })?;
    let line = definition.file.lines().line_of(source.start()) + 1;
    let advice =
        if variant.rendering.unset_variables.is_empty() { "" } else { "; `vars` in cortex-lsp.yaml sets variables" };
    Some(format!(
        "line {line}: only the built Dataform project has this value, so `{HOLE_PREFIX}` stands for it{advice}"
    ))
}
