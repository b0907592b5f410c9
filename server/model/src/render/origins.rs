//! Finds the literal or the event that a string came from.
//!
//! Strings carry no tags, so the search is by value, among what the expression in question can reach: the events
//! inside it, the literals written in it, and those of the constants and functions that it names.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::evaluator::{Event, EventKind};
use super::program::{Program, Site};
use super::recorder::EVENT_BYTES_LIMIT;
use crate::syntax::script::{Literal, Node, Script};
use crate::text::{TextRange, TextSize};

/// How many declarations or earlier events one search follows.
const REACH: usize = 64;
/// How many candidates all searches for parts of strings may collect, which keeps generated SQL linear.
const BUDGET: usize = 200_000;

pub(super) struct Origins<'a> {
    pub script: &'a Script,
    pub program: &'a Program<'a>,
    pub events: &'a [Event],
    /// What each event gave. The last interpolation of a template stands for the whole template.
    texts: Vec<Option<Arc<str>>>,
    parents: Vec<Option<usize>>,
    /// By their values without the white space around them, which scripts often trim.
    events_by_value: FxHashMap<Arc<str>, Vec<usize>>,
    literals_by_value: FxHashMap<String, Vec<&'a Literal>>,
    budget: Cell<usize>,
}

#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub text: Arc<str>,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// One without interpolations.
    Literal(&'a Literal),
    Event(usize),
    /// The expression that gave a helper this string.
    Argument {
        call: usize,
        range: TextRange,
    },
}

/// An expression while it was evaluated.
#[derive(Clone)]
pub(super) struct Scope {
    pub source: TextRange,
    pub events: Range<usize>,
    /// The event that it is, or is a part of.
    pub owner: Option<usize>,
}

impl<'a> Origins<'a> {
    pub fn new(script: &'a Script, program: &'a Program<'a>, events: &'a [Event]) -> Self {
        let mut origins = Self {
            script,
            program,
            events,
            texts: Vec::with_capacity(events.len()),
            parents: vec![None; events.len()],
            events_by_value: FxHashMap::default(),
            literals_by_value: FxHashMap::default(),
            budget: Cell::new(BUDGET),
        };
        let mut bytes = 0;
        for (index, event) in events.iter().enumerate() {
            for child in outermost(events, event.first..index) {
                origins.parents[child] = Some(index);
            }
            let text = (bytes <= 2 * EVENT_BYTES_LIMIT).then(|| origins.text_of(index)).flatten();
            if let Some(text) = &text {
                bytes += text.len();
                origins.events_by_value.entry(text.trim_ascii().into()).or_default().push(index);
            }
            origins.texts.push(text);
        }
        for literal in script.literals.iter().chain(script.sqlx.iter().flat_map(|sqlx| sqlx.all_statements())) {
            if let Some(value) = literal.value(script.source()) {
                origins.literals_by_value.entry(value.trim_ascii().to_owned()).or_default().push(literal);
            }
        }
        origins.literals_by_value.values_mut().for_each(|literals| literals.sort_by_key(|it| it.range.start()));
        origins
    }

    fn text_of(&self, index: usize) -> Option<Arc<str>> {
        let EventKind::Interpolation { .. } = self.events[index].kind else { return self.events[index].text.clone() };
        let (literal, interpolations) = self.template_ending_at(index)?;
        let mut values = interpolations.iter().map(|&index| self.events[index].text.as_deref());
        let parts = literal.parts.iter().map(|part| part.value(self.script.source()).or_else(|| values.next()?));
        parts.collect::<Option<String>>().map(Arc::from)
    }

    /// The template whose last interpolation this event is, and the events of all its interpolations.
    pub fn template_ending_at(&self, index: usize) -> Option<(&'a Literal, Vec<usize>)> {
        let Site::Interpolation { literal, is_last: true, .. } = self.site_of(index) else { return None };
        let mut siblings: Vec<_> =
            outermost(self.events, 0..index + 1).take(literal.interpolations().count()).collect();
        siblings.reverse();
        let ranges = siblings.iter().map(|&index| self.site_of(index).range());
        ranges.eq(literal.interpolations().map(|part| part.range)).then_some((literal, siblings))
    }

    pub fn site_of(&self, index: usize) -> Site<'a> {
        self.program.site(self.events[index].site)
    }

    pub fn scope_of(&self, index: usize) -> Scope {
        Scope {
            source: self.site_of(index).operands(),
            events: self.events[index].first.min(index)..index,
            owner: Some(index),
        }
    }

    /// Where to look for the `text` that a method was called on. A parameter may have it from anywhere in the file.
    pub fn scope_of_receiver(&self, call: usize, receiver: Node, text: &str) -> Scope {
        let own = Scope { source: receiver.range(), ..self.scope_of(call) };
        let declaration = self.script.resolve(receiver.text(), receiver.range().start());
        let is_parameter = declaration.is_some_and(|declaration| declaration.value.is_none());
        let anywhere = Scope { source: TextRange::up_to(TextSize::of(self.script.source())), ..own.clone() };
        let is_far = is_parameter && self.of_whole(text, &own).is_none() && self.of_whole(text, &anywhere).is_some();
        if is_far { anywhere } else { own }
    }

    /// What gave all of `text`.
    pub fn of_whole(&self, text: &str, scope: &Scope) -> Option<Candidate<'a>> {
        let events = self.events_by_value.get(text.trim_ascii()).map_or(&[][..], Vec::as_slice);
        let events = &events[..events.partition_point(|&index| index < scope.events.end)];
        if let Some(&inside) = events.last().filter(|index| scope.events.contains(index)) {
            return self.event_candidate(inside);
        }
        if events.is_empty() && !self.literals_by_value.contains_key(text.trim_ascii()) {
            return None;
        }
        self.reached_from(scope).find_map(|range| {
            let earlier =
                || events.iter().rev().take(REACH).find(|&&index| range.contains_range(self.site_of(index).range()));
            self.literal_in(text, range)
                .and_then(|it| self.literal_candidate(it))
                .or_else(|| self.event_candidate(*earlier()?))
        })
    }

    /// The string literal that spells `text`.
    pub fn literal_of(&self, text: &str, scope: &Scope) -> Option<&'a Literal> {
        self.literals_by_value.get(text)?;
        self.reached_from(scope).find_map(|range| self.literal_in(text, range))
    }

    /// What may have given some of a string.
    pub fn of_parts(&self, scope: &Scope) -> Vec<Candidate<'a>> {
        if self.budget.get() == 0 {
            return Vec::new();
        }
        let mut candidates = self.of_events(scope);
        let mut work = scope.events.len();
        for range in self.named_by(scope.source) {
            // The literals inside a template are found through it.
            let mut skip_until = range.start();
            let literals = self.script.literals_in(range);
            work += literals.len();
            for literal in literals {
                if literal.range.start() >= skip_until && !self.program.name_arguments.contains(&literal.range.start())
                {
                    candidates.extend(self.literal_candidate(literal));
                }
                skip_until = skip_until.max(literal.range.end());
            }
            if range != scope.source {
                let earlier = outermost(self.events, 0..scope.events.start).inspect(|_| work += 1);
                let here: Vec<_> = earlier.filter(|&index| range.contains_range(self.site_of(index).range())).collect();
                candidates.extend(here.into_iter().rev().filter_map(|index| self.event_candidate(index)));
            }
        }
        self.budget.set(self.budget.get().saturating_sub(work));
        candidates
    }

    /// The results of the outermost events in a scope, in order.
    pub fn of_events(&self, scope: &Scope) -> Vec<Candidate<'a>> {
        let mut candidates: Vec<_> =
            outermost(self.events, scope.events.clone()).filter_map(|index| self.event_candidate(index)).collect();
        candidates.reverse();
        candidates
    }

    fn event_candidate(&self, index: usize) -> Option<Candidate<'a>> {
        Some(Candidate { text: self.texts[index].clone()?, origin: Origin::Event(index) })
    }

    fn literal_candidate(&self, literal: &'a Literal) -> Option<Candidate<'a>> {
        Some(Candidate { text: literal.value(self.script.source())?.into(), origin: Origin::Literal(literal) })
    }

    fn literal_in(&self, text: &str, range: TextRange) -> Option<&'a Literal> {
        let literals = self.literals_by_value.get(text.trim_ascii())?;
        let first = literals.get(literals.partition_point(|literal| literal.range.start() < range.start()))?;
        range.contains_range(first.range).then_some(*first)
    }

    /// The code that a scope names, then that of the events around it, which may have passed it a value.
    fn reached_from(&self, scope: &Scope) -> impl Iterator<Item = TextRange> {
        let around =
            std::iter::successors(scope.owner.and_then(|index| self.parents[index]), |&index| self.parents[index]);
        let sources =
            std::iter::once(scope.source).chain(around.take(REACH).map(|index| self.site_of(index).operands()));
        sources.flat_map(|source| self.named_by(source))
    }

    /// `source`, then the value of each name in it, and so on.
    pub fn named_by(&self, source: TextRange) -> impl Iterator<Item = TextRange> {
        let mut ranges = vec![source];
        (0..REACH).map_while(move |index| {
            if let Some(&previous) = index.checked_sub(1).and_then(|index| ranges.get(index)) {
                for (name, range) in self.script.uses_in(previous).take(REACH) {
                    let value = self.script.resolve(name, range.start()).and_then(|declaration| declaration.value);
                    ranges.extend(value.filter(|value| !ranges.iter().any(|known| known.contains_range(*value))));
                }
            }
            ranges.get(index).copied()
        })
    }
}

/// The events in `range` that are inside no other, last first.
fn outermost(events: &[Event], range: Range<usize>) -> impl Iterator<Item = usize> {
    let before = |&index: &usize| events[index].first.min(index).checked_sub(1);
    std::iter::successors(range.end.checked_sub(1), before).take_while(move |&index| index >= range.start)
}

/// Where the candidates occur in `text` as whole words, from the left and longest first, without their outer white space.
pub(super) fn occurrences<'c, 'a>(text: &str, candidates: &'c [Candidate<'a>]) -> Vec<(usize, &'c Candidate<'a>)> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let key = |candidate: &'c Candidate<'a>| candidate.text.trim_ascii().as_bytes();
    // A separator such as ", " is no place to point at or to edit.
    let mut sorted: Vec<_> =
        candidates.iter().filter(|it| it.text.bytes().any(is_word)).map(|it| (key(it), it, 0)).collect();
    sorted.sort_by_key(|(key, ..)| *key);
    let mut starts = [false; 256];
    sorted.iter().for_each(|(key, ..)| starts[usize::from(key[0])] = true);

    let bytes = text.as_bytes();
    let is_boundary = |at: usize| at == 0 || at == bytes.len() || !is_word(bytes[at - 1]) || !is_word(bytes[at]);
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(skipped) = bytes[at..].iter().position(|byte| starts[usize::from(*byte)]) {
        at += skipped;
        let mut rest = if is_boundary(at) { &bytes[at..] } else { &[] };
        let mut length = 1;
        // The longest key that starts `rest` is no later than `rest` in order, and shares a start with each key between.
        while let Some(last) = sorted.partition_point(|(key, ..)| *key <= rest).checked_sub(1) {
            let key = sorted[last].0;
            let shared = key.iter().zip(rest).take_while(|(left, right)| left == right).count();
            if shared == key.len() && is_boundary(at + shared) {
                // Candidates of equal value take turns.
                let first = sorted.partition_point(|(other, ..)| *other < key);
                let turn = sorted[first].2;
                sorted[first].2 += 1;
                found.push((at, sorted[first + turn % (last + 1 - first)].1));
                length = shared;
                break;
            }
            rest = &rest[..shared.min(key.len() - 1)];
        }
        at += length;
    }
    found
}
