//! The keys, rules, levels and variables in `cortex-lsp.yaml`.

use std::collections::BTreeSet;

use cortex_model::files::File;
use cortex_model::path::FilePath;
use cortex_model::settings::{FILE_NAME, Level};
use cortex_model::syntax::yaml::{Node, Style};
use cortex_model::text::{Name, TextSize};
use cortex_model::workspace::Snapshot;

use super::cursor::Cursor;
use crate::ide::{Completion, CompletionKind, Hover};
use crate::rules::{self, Rule};

const KEYS: [(&str, &str); 6] = [
    ("rules", "A level for each rule."),
    ("overrides", "Rule levels for some paths only."),
    ("exclude", "Globs of files that are read, but get no findings."),
    ("dictionary", "Globs of SAP dictionary exports."),
    ("framework", "The folder of the Cortex Framework, where it is not in this workspace."),
    ("vars", "The values of `dataform.projectConfig.vars`: one map, or a list with a map for each environment."),
];

pub(in crate::ide) fn completions(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Vec<Completion>> {
    let file = settings_file(snapshot, path)?;
    let cursor = Cursor::readings(file, offset).into_iter().next()?;
    let node = cursor.node()?;
    let is_in_rules = node.parent().is_some_and(|map| is_value_of(map, "rules"));
    if is_in_rules && !node.is_key() {
        return Some(Level::NAMES.map(|level| Completion::new(level, CompletionKind::Value, cursor.word)).into());
    }

    // The first key of a map reads as the map itself until the colon is typed.
    let map = if node.is_key() { node.parent()? } else { Some(node).filter(|_| cursor.may_be_key(file))? };
    let keys: Vec<(String, Option<String>)> = match map.parent() {
        None => KEYS.iter().map(|(key, text)| ((*key).to_owned(), Some((*text).to_owned()))).collect(),
        Some(_) if is_value_of(map, "rules") => {
            rules::ALL.iter().map(|it| (it.name.to_owned(), Some(summary(it)))).collect()
        }
        Some(list) if is_value_of(map, "vars") || is_value_of(list, "vars") => {
            variables(snapshot).map(|it| (it, None)).collect()
        }
        Some(_) => return None,
    };
    let colon = if node.style() == Style::Plain && !cursor.has_colon(file) { ": " } else { "" };
    let entry = |(key, documentation): (String, _)| Completion {
        text: format!("{key}{colon}"),
        documentation,
        ..Completion::new(key, CompletionKind::Key, cursor.word)
    };
    Some(keys.into_iter().filter(|(key, _)| map.get(key).is_none()).map(entry).collect())
}

/// The variables that definitions read and that some environment lacks, and those that any environment sets.
fn variables(snapshot: &Snapshot) -> impl Iterator<Item = String> {
    let mut names = BTreeSet::new();
    for rendered in snapshot.outline_all() {
        for (build, rendering) in &rendered.builds {
            names.extend(
                rendering.unset_variables.iter().chain(build.environment.variables.keys()).map(Name::to_string),
            );
        }
    }
    names.into_iter()
}

pub(in crate::ide) fn hover(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    let node = settings_file(snapshot, path)?.yaml().scalar_at(offset)?;
    Some(Hover { range: node.range(), markdown: summary(rules::by_name(node.scalar())?) })
}

fn settings_file<'a>(snapshot: &'a Snapshot, path: &FilePath) -> Option<&'a File> {
    snapshot.files().get(path).filter(|_| *path == snapshot.root().join(FILE_NAME)).map(AsRef::as_ref)
}

fn is_value_of(node: Node, key: &str) -> bool {
    !node.is_key() && node.owning_entry().is_some_and(|entry| entry.name() == key)
}

fn summary(rule: &Rule) -> String {
    format!("{} Default: {}.", rule.summary, rule.severity.name())
}
