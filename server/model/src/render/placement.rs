//! Lays the events of a trace over the SQL that they led to.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::evaluator::{EventKind, Value};
use super::origins::{Candidate, Origin, Origins, Scope, occurrences};
use super::program::Site;
use super::replacement::Replacement;
use super::source_map::{Piece, PieceKind, Run};
use super::{ArgumentValue, HelperArgument, HelperCall, Ref, RenderProblem, RenderProblemKind};
use crate::syntax::script::{Literal, Node, PartKind};
use crate::text::{TextRange, offset, range};

/// Text that passed through more templates and helpers than this maps only to the outer ones.
const DEPTH_LIMIT: usize = 32;

pub(super) struct Placement<'a> {
    origins: &'a Origins<'a>,
    sql: &'a str,
    depth: usize,
    pub placed: FxHashSet<usize>,
    pub refs: Vec<Ref>,
    pub helper_calls: Vec<HelperCall>,
    pub problems: Vec<RenderProblem>,
}

impl<'a> Placement<'a> {
    pub fn new(origins: &'a Origins<'a>, sql: &'a str) -> Self {
        Self {
            origins,
            sql,
            depth: 0,
            placed: FxHashSet::default(),
            refs: Vec::new(),
            helper_calls: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// The runs in `sql`, which is the value of the expression `scope`.
    pub fn fill(&mut self, sql: Range<usize>, scope: &Scope) -> Vec<Run> {
        let text = &self.sql[sql.clone()];
        match self.origins.of_whole(text, scope) {
            Some(whole) => {
                let start = if text.trim_ascii().is_empty() { 0 } else { text.len() - text.trim_ascii_start().len() };
                self.place_all(sql, &[(start, &whole)])
            }
            None => self.place_all(sql, &occurrences(text, &self.origins.of_parts(scope))),
        }
    }

    fn place_all(&mut self, sql: Range<usize>, found: &[(usize, &Candidate<'a>)]) -> Vec<Run> {
        let mut runs = Vec::new();
        if self.depth == DEPTH_LIMIT {
            return runs;
        }
        self.depth += 1;
        let mut done = sql.start;
        for &(at, candidate) in found {
            // Take back as much of the white space around the match as is there.
            let core = candidate.text.trim_ascii();
            let leading = candidate.text.trim_ascii_end().len() - core.len();
            let (start, end) = (sql.start + at, sql.start + at + core.len());
            let before = self.sql[done..start].bytes().rev().zip(candidate.text[..leading].bytes().rev());
            let after = self.sql[end..sql.end].bytes().zip(candidate.text[leading + core.len()..].bytes());
            let before = before.take_while(|(left, right)| left == right).count();
            done = end + after.take_while(|(left, right)| left == right).count();
            runs.extend(self.place(start - before..done, leading - before, candidate.origin));
        }
        self.depth -= 1;
        runs
    }

    /// `sql` is the origin's value from its byte `skipped` on.
    fn place(&mut self, sql: Range<usize>, skipped: usize, origin: Origin<'a>) -> Vec<Run> {
        let index = match origin {
            Origin::Literal(literal) => return vec![self.run(sql, skipped, literal, &[])],
            Origin::Argument { call, range } => {
                return self.fill(sql, &Scope { source: range, ..self.origins.scope_of(call) });
            }
            Origin::Event(index) => index,
        };
        match &self.origins.events[index].kind {
            EventKind::Interpolation { .. } => {
                let template = self.origins.template_ending_at(index);
                template.map(|(literal, events)| self.run(sql, skipped, literal, &events)).into_iter().collect()
            }
            EventKind::Ref { .. } => {
                self.note(index, Some(range(sql)));
                Vec::new()
            }
            EventKind::Helper { lacks_argument, .. } => self.helper(sql, index, *lacks_argument),
            EventKind::Replacement { pieces } => self.replacement(sql, skipped, index, pieces),
        }
    }

    fn run(&mut self, sql: Range<usize>, skipped: usize, literal: &Literal, interpolations: &[usize]) -> Run {
        let mut interpolations = interpolations.iter().copied();
        let mut pieces = Vec::with_capacity(literal.parts.len());
        let window = range(skipped..skipped + sql.len());
        let mut done = 0;
        for part in &literal.parts {
            let value = part.value(self.origins.script.source());
            let event = if value.is_none() { interpolations.next() } else { None };
            let length = value.or_else(|| self.origins.events[event?].text.as_deref()).map_or(0, str::len);
            let whole = range(done..done + length);
            done += length;
            let Some(kept) = whole.intersect(window).filter(|kept| !kept.is_empty() || whole.is_empty()) else {
                continue;
            };

            let here = kept - window.start() + offset(sql.start);
            let (source, kind) = match (&part.kind, event) {
                (PartKind::Text, _) => (kept - whole.start() + part.range.start(), PieceKind::Text),
                (_, Some(event)) => (part.range, PieceKind::Interpolation(self.interpolation(here.into(), event))),
                (_, None) => (part.range, PieceKind::Escape),
            };
            pieces.push(Piece { sql: here, source, kind });
        }
        Run { sql: range(sql), quoting: literal.quoting, pieces }
    }

    fn interpolation(&mut self, sql: Range<usize>, index: usize) -> Vec<Run> {
        let (text, scope) = (&self.sql[sql.clone()], self.origins.scope_of(index));
        if let EventKind::Interpolation { is_nothing: true } = self.origins.events[index].kind {
            let range = self.origins.site_of(index).range();
            let what = match text {
                "null" => {
                    self.problems.push(RenderProblem {
                        kind: RenderProblemKind::NullInSql,
                        message: String::new(),
                        range,
                    });
                    return Vec::new();
                }
                "undefined" | "NaN" => format!("`{text}`"),
                _ if text.contains("[object Object]") => "`[object Object]`".to_owned(),
                _ => "the code of a function, which is not called,".to_owned(),
            };
            self.report_nothing(range, format!("this writes {what} into the SQL"));
            return Vec::new();
        }
        // Any blank literal in reach would match a blank value, but a helper that gave nothing still has its place.
        if text.trim_ascii().is_empty() {
            let last = scope.events.clone().next_back();
            if let Some(last) = last.filter(|&last| self.origins.events[last].text.as_deref() == Some(text)) {
                self.note(last, Some(range(sql)));
            }
            return Vec::new();
        }
        self.fill(sql, &scope)
    }

    /// A helper's own text has no source here, but its arguments do.
    fn helper(&mut self, sql: Range<usize>, index: usize, lacks_argument: bool) -> Vec<Run> {
        self.note(index, Some(range(sql.clone())));
        let Some(call) = self.helper_calls.last().cloned() else { return Vec::new() };
        let text = &self.sql[sql.clone()];
        let mut candidates = Vec::new();
        for argument in call.arguments.iter().flat_map(HelperArgument::items) {
            match &argument.value {
                ArgumentValue::Text(text) => {
                    candidates.push(Candidate {
                        text: text.clone(),
                        origin: Origin::Argument { call: index, range: argument.range },
                    });
                }
                _ if self.origins.script.javascript()[argument.range].starts_with('{') => {
                    candidates.extend(self.origins.of_parts(&Scope {
                        source: argument.range,
                        events: 0..0,
                        owner: None,
                    }));
                }
                _ => {}
            }
        }
        let given: FxHashSet<_> = candidates.iter().map(|candidate| candidate.text.clone()).collect();
        candidates.extend(
            self.origins.of_events(&self.origins.scope_of(index)).into_iter().filter(|it| !given.contains(&it.text)),
        );

        let has_undefined =
            |text: &str| text.split(|next: char| !next.is_alphanumeric()).any(|word| word == "undefined");
        if lacks_argument && has_undefined(text) && !given.iter().any(|text| has_undefined(text)) {
            self.report_nothing(
                call.range,
                format!("`{}` lacks an argument, so it writes `undefined` into the SQL", call.function),
            );
        }
        self.place_all(sql, &occurrences(text, &candidates))
    }

    /// Places the text as it was before a call of `replace`, then moves all that was found to where it is now.
    fn replacement(&mut self, sql: Range<usize>, skipped: usize, index: usize, pieces: &[Arc<str>]) -> Vec<Run> {
        let (Site::Call(call), Some(result)) = (self.origins.site_of(index), &self.origins.events[index].text) else {
            return Vec::new();
        };
        let receiver = call.field("function").and_then(|method| method.field("object"));
        let Some((receiver, substitute)) = receiver.zip(call.arguments().nth(1)) else { return Vec::new() };
        let original = pieces.concat();
        let receiver = self.origins.scope_of_receiver(index, receiver, &original);
        let substitute = Scope { source: substitute.range(), ..self.origins.scope_of(index) };

        let mut before = Placement { depth: self.depth, ..Placement::new(self.origins, &original) };
        let runs = before.fill(0..original.len(), &receiver);
        let replacement = Replacement::new(pieces, result, offset(skipped), range(sql));
        let moved = |sql: Option<TextRange>| sql.map(|sql| replacement.moved_range(sql));
        let (first_ref, first_call) = (self.refs.len(), self.helper_calls.len());
        self.placed.extend(before.placed);
        self.problems.extend(before.problems);
        self.refs.extend(before.refs.into_iter().map(|found| Ref { sql: moved(found.sql), ..found }));
        self.helper_calls
            .extend(before.helper_calls.into_iter().map(|call| HelperCall { sql: moved(call.sql), ..call }));

        let runs = replacement.moved_runs(runs, &mut |new| {
            if self.sql[new].trim_ascii().is_empty() { Vec::new() } else { self.fill(new.into(), &substitute) }
        });
        self.refs[first_ref..].sort_by_key(|found| found.sql.map(TextRange::start));
        self.helper_calls[first_call..].sort_by_key(|call| call.sql.map(TextRange::start));
        runs
    }

    fn report_nothing(&mut self, range: TextRange, message: String) {
        self.problems.push(RenderProblem { kind: RenderProblemKind::UndefinedInSql, message, range });
    }

    /// Lists an event, if it is a ref or a helper call.
    pub fn note(&mut self, index: usize, sql: Option<TextRange>) {
        let (event, site) = (&self.origins.events[index], self.origins.site_of(index));
        self.placed.insert(index);
        match &event.kind {
            EventKind::Interpolation { .. } | EventKind::Replacement { .. } => {}
            EventKind::Ref { kind, arguments, printed } => {
                let literal = self.origins.literal_of(&arguments.name, &self.origins.scope_of(index));
                let literal = literal.filter(|_| *kind != super::RefKind::Own);
                let range = literal.map_or(site.range(), Literal::content_range);
                self.refs.push(Ref {
                    kind: *kind,
                    arguments: arguments.clone(),
                    printed: printed.clone(),
                    range,
                    is_exact: literal.is_some(),
                    sql,
                });
            }
            EventKind::Helper { include, function, arguments, .. } => {
                let list = if let Site::Call(call) = site { call.field("arguments") } else { None };
                self.helper_calls.push(HelperCall {
                    include: include.clone(),
                    function: function.clone(),
                    arguments: located(arguments, list, site.operands()),
                    range: site.range(),
                    name_range: site.name_range(),
                    result: event.text.clone(),
                    sql,
                });
            }
        }
    }
}

/// Pairs values with the items of the argument list or array that gave them, unless a spread hides which gave which.
fn located(values: &[Value], list: Option<Node>, whole: TextRange) -> Vec<HelperArgument> {
    let mut items: Vec<_> = list.into_iter().flat_map(Node::children).collect();
    if items.len() != values.len() || items.iter().any(|item| item.is("spread_element")) {
        items.clear();
    }
    let argument = |(index, value): (usize, &Value)| {
        let item = items.get(index).copied();
        let range = item.map_or(whole, Node::range);
        let value = match value {
            Value::Text(text) => ArgumentValue::Text(text.clone()),
            Value::List(values) => ArgumentValue::List(located(values, item.filter(|item| item.is("array")), range)),
            Value::Other => ArgumentValue::Other,
        };
        HelperArgument { value, range }
    };
    values.iter().enumerate().map(argument).collect()
}
