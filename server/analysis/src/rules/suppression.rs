//! `cortex: ignore[rule]` and `cortex: file-ignore[rule]` comments.

use cortex_model::files::File;
use cortex_model::text::{TextEdit, TextRange, offset};
use cortex_model::workspace::{Definition, Snapshot};
use cortex_sql::syntax::TokenKind;
use itertools::Itertools;

use super::module_files::unused_suppression;
use super::{Checker, Finding, Findings, Reach, Report, by_name};
use crate::edits::{Change, layout};

const PREFIX: &str = crate::formatting::DIRECTIVE;

pub(super) struct Suppression {
    pub comment: TextRange,
    /// From `cortex:` to the closing bracket.
    pub directive: TextRange,
    pub rules: Vec<TextRange>,
    /// The line that it silences, or nothing for the whole file.
    line: Option<usize>,
}

/// Removes the reports that comments silence, and reports the comments that silence nothing.
pub(super) fn apply(
    checker: &Checker,
    snapshot: &Snapshot,
    reports: &mut Vec<Report>,
    file: &File,
    definition: Option<&Definition>,
    reach: Reach,
) {
    if !file.text().contains(PREFIX) {
        return;
    }
    let suppressions = suppressions(file, definition);
    let is_all_checked = !reports.iter().any(|report| report.is_unchecked || report.is_sole);
    let mut used = Vec::new();
    reports.retain(|report| {
        let before = used.len();
        used.extend(silencing(&suppressions, file, report));
        used.len() == before
    });

    // A fault can hide the finding that a comment is there for, and so can a check that has not run yet.
    if !is_all_checked || !is_understood(snapshot, file, definition) {
        return;
    }
    let has_waited =
        |name: TextRange| reach == Reach::File && by_name(&file.text()[name]).is_some_and(|rule| rule.needs_index());
    let mut unused = Findings { checker, rule: &unused_suppression::RULE, reports: Vec::new() };
    for suppression in &suppressions {
        let names = suppression.rules.iter().filter(|name| !used.contains(name) && !has_waited(**name));
        names.for_each(|name| unused_suppression::report(&mut unused, file, suppression, *name));
    }
    reports.extend(unused.reports.into_iter().filter(|report| silencing(&suppressions, file, report).next().is_none()));
}

fn is_understood(snapshot: &Snapshot, file: &File, definition: Option<&Definition>) -> bool {
    match definition {
        Some(definition) => definition.is_sound() && definition.queries().all(|query| query.problems.is_empty()),
        // Any other script is never run.
        None if is_script(file) => {
            file.script().errors.is_empty() && snapshot.project().includes.all().any(|(_, path)| *path == file.path)
        }
        None => file.yaml().is_sound(),
    }
}

fn is_script(file: &File) -> bool {
    matches!(file.path.extension(), "js" | "sqlx")
}

impl Checker {
    /// Adds a comment that silences a finding.
    pub fn ignore_here(&self, snapshot: &Snapshot, finding: &Finding) -> Option<Change> {
        let path = &finding.location.path;
        let file = snapshot.files().get(path)?;
        let start = finding.location.range.start();
        let (line, indentation) = (layout::line_at(file, start), layout::indentation(file, start));
        let markers: &[&str] = if path.is_yaml() { &["#"] } else { &["--", "//"] };
        let mut candidates = markers.iter().map(|marker| {
            let (rule, line_break) = (finding.rule.name, layout::line_break(file.text()));
            Change::of(
                path,
                [TextEdit::insert(line.start(), format!("{indentation}{marker} {PREFIX} ignore[{rule}]{line_break}"))],
            )
        });
        // A line may start in SQL, in JavaScript or inside a string; trying is the surest way to tell.
        let count = |snapshot: &Snapshot| self.findings(snapshot, path, Reach::Workspace).len();
        let before = count(snapshot);
        candidates.find(|change| {
            change.applied_to(snapshot).is_some_and(|changed| count(&changed) < before)
                && crate::edits::is_harmless(snapshot, change)
        })
    }
}

/// The rule names, in any comment, that silence a report.
fn silencing<'a>(all: &'a [Suppression], file: &'a File, report: &'a Report) -> impl Iterator<Item = TextRange> {
    let line = file.lines().line_of(report.range.start());
    let covering = all.iter().filter(move |suppression| suppression.line.is_none_or(|silenced| silenced == line));
    covering.flat_map(|suppression| &suppression.rules).copied().filter(|name| &file.text()[*name] == report.rule.name)
}

fn suppressions(file: &File, definition: Option<&Definition>) -> Vec<Suppression> {
    let mut found = comments(file, definition).into_iter().filter_map(|comment| read(file, comment)).collect_vec();
    // Comments that are stacked above one line all silence that line.
    for later in (1..found.len()).rev() {
        let own_line = file.lines().line_of(found[later].comment.start());
        if found[later - 1].line == Some(own_line) && found[later].line.is_some() {
            found[later - 1].line = found[later].line;
        }
    }
    found
}

fn comments(file: &File, definition: Option<&Definition>) -> Vec<TextRange> {
    if definition.is_none() && !is_script(file) {
        return if file.path.is_yaml() { file.yaml().comments().to_vec() } else { Vec::new() };
    }
    let in_sql = definition.into_iter().flat_map(Definition::queries).flat_map(|query| {
        let comments = query.tree.tokens.iter().filter(|token| token.kind == TokenKind::Comment);
        comments.filter_map(|comment| Some(query.sql.map.editable(comment.range)?.range))
    });
    let all = in_sql.chain(file.script().comments.iter().copied());
    all.sorted_by_key(|comment| comment.start()).dedup_by(|first, second| first.start() == second.start()).collect()
}

fn read(file: &File, comment: TextRange) -> Option<Suppression> {
    let text = &file.text()[comment];
    let position = |rest: &str| comment.end() - offset(rest.len());
    let directive = &text[text.find(PREFIX)?..];
    let (verb, list) = directive[PREFIX.len()..].split_once('[')?;
    let line = match verb.trim() {
        "ignore" if layout::with_own_lines(file, comment) == comment => Some(file.lines().line_of(comment.start())),
        "ignore" => Some(file.lines().line_of(comment.end()) + 1),
        "file-ignore" => None,
        _ => return None,
    };
    let (names, after) = list.split_once(']')?;
    let mut start = position(list);
    let mut rules = Vec::new();
    for name in names.split(',') {
        let padding = offset(name.len() - name.trim_start().len());
        rules.push(TextRange::at(start + padding, offset(name.trim().len())));
        start += offset(name.len() + 1);
    }
    rules.retain(|name| !name.is_empty());
    Some(Suppression { comment, directive: TextRange::new(position(directive), position(after)), rules, line })
}
