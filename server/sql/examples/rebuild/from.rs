//! Tables, joins and pivots.

use std::cmp::Reverse;
use std::ops::Range;

use cortex_sql::syntax::*;
use itertools::Itertools;

use crate::expr::literal;
use crate::{Printer, alias, list, name, names, optional, path, when};

impl Printer<'_> {
    /// Some of a clause's tables, each with the join before it and the brackets and conditions that end after it.
    pub fn joined(&self, from: &From, positions: Range<usize>) -> String {
        let join_at = |position: usize| self.0[from.tables[position]].join.as_ref();
        let mut text = String::new();
        for position in positions {
            let openers = from.brackets.iter().filter(|bracket| bracket.tables.start == position).count();
            text += &[
                optional(join_at(position), join_keywords),
                "(".repeat(openers),
                self.table(&self.0[from.tables[position]]),
            ]
            .join(" ");
            let brackets = from.brackets.iter().filter(|bracket| bracket.tables.end == position + 1);
            let closers =
                brackets.map(|bracket| (bracket.tables.start, format!("){}", self.sample(bracket.sample.as_deref()))));
            let joins = (0..=position)
                .filter_map(|start| Some((start, join_at(start).filter(|it| it.right_end == position + 1)?)));
            let ends = closers.chain(joins.map(|(start, join)| (start, self.join_condition(join))));
            text.extend(ends.sorted_by_key(|(start, _)| Reverse(*start)).map(|(_, end)| end));
        }
        text
    }

    fn join_condition(&self, join: &Join) -> String {
        self.clause("ON", join.on) + &when(!join.using.is_empty(), format!(" USING ({})", names(&join.using)))
    }

    /// What stands before the pipe operator that makes a table. `table` leaves it out.
    pub fn input_of(&self, table: &FromItem) -> Option<QueryId> {
        match &table.source {
            TableSource::Input(input) => Some(*input),
            TableSource::Function(function) => function.input,
            TableSource::Reshaped(query) => self.input_of(&self.0[self.reshaping(*query).tables()[0]]),
            _ => None,
        }
    }

    pub fn table(&self, table: &FromItem) -> String {
        let source = match &table.source {
            TableSource::Path { parts, .. } => path(parts),
            TableSource::Subquery(query) => format!("({})", self.query(*query)),
            TableSource::Unnest { array } => format!("UNNEST({})", self.expr(*array)),
            TableSource::Function(function) => {
                format!(
                    "{}{}({})",
                    when(function.input.is_some(), "CALL "),
                    path(&function.name),
                    self.arguments(&function.arguments)
                )
            }
            TableSource::Reshaped(query) => self.reshaped(self.reshaping(*query)),
            TableSource::Input(_) | TableSource::Unknown => String::new(),
        };
        [
            when(table.is_lateral, "LATERAL ") + &source + &alias(table.alias.as_ref()),
            optional(table.offset.as_ref(), |it| format!("WITH OFFSET{}", alias(it.has_alias.then_some(&it.name)))),
            self.system_time(table.system_time),
            self.sample(table.sample.as_deref()),
        ]
        .concat()
    }

    pub fn arguments(&self, arguments: &[(Option<Ident>, ExprId)]) -> String {
        list(arguments, |(given, value)| optional(given.as_ref(), |it| name(it) + " => ") + &self.expr(*value))
    }

    pub fn system_time(&self, time: Option<ExprId>) -> String {
        optional(time, |time| format!("FOR SYSTEM_TIME AS OF {}", self.expr(time)))
    }

    fn sample(&self, sample: Option<&Sample>) -> String {
        optional(sample, |Sample { method, size, counts_rows, seed }| {
            let seed = optional(*seed, |seed| format!("REPEATABLE ({})", self.expr(seed)));
            format!(
                "TABLESAMPLE {} ({} {}){seed}",
                name(method),
                self.expr(*size),
                if *counts_rows { "ROWS" } else { "PERCENT" }
            )
        })
    }

    fn reshaping(&self, query: QueryId) -> &Select {
        let Body::Select(select) = self.0[query].body else { panic!("a reshaped table is one select") };
        &self.0[select]
    }

    fn reshaped(&self, select: &Select) -> String {
        let input = optional(select.from.as_ref(), |from| self.joined(from, 0..from.tables.len()));
        let operator = match &select.form {
            Form::Pivot(pivot) => self.pivot(pivot, &select.items[1..]),
            Form::Unpivot(unpivot) => self.unpivot(unpivot),
            Form::MatchRecognize(matching) => self.match_recognize(matching, &select.items),
            Form::Standard | Form::Pipe(_) | Form::Statement => "?".to_owned(),
        };
        format!("{input} {operator}")
    }

    fn pivot(&self, pivot: &Pivot, aggregates: &[Item]) -> String {
        let values = list(&pivot.values, |(value, given)| self.expr(*value) + &alias(given.as_ref()));
        format!("PIVOT ({} FOR {} IN ({values}))", self.items(aggregates), self.expr(pivot.key))
    }

    fn unpivot(&self, unpivot: &Unpivot) -> String {
        let nulls = optional(unpivot.includes_nulls, |includes| {
            format!("{} NULLS", if includes { "INCLUDE" } else { "EXCLUDE" })
        });
        let groups = list(&unpivot.groups, |group| {
            format!(
                "({}){}",
                self.exprs(&group.columns),
                optional(group.label.as_ref(), |it| format!("AS {}", literal(it)))
            )
        });
        format!("UNPIVOT{nulls} (({}) FOR {} IN ({groups}))", names(&unpivot.values), name(&unpivot.label))
    }

    fn match_recognize(&self, matching: &MatchRecognize, items: &[Item]) -> String {
        let (keys, measures) = items.split_at(matching.partition_count);
        let definitions =
            list(&matching.definitions, |(variable, it)| format!("{} AS {}", name(variable), self.expr(*it)));
        let clauses = [
            self.partition_by(&keys.iter().flat_map(Item::exprs).collect_vec()),
            self.order_by(&matching.order_by),
            format!(" MEASURES {}", self.items(measures)),
            optional(matching.overlaps, |it| {
                format!("AFTER MATCH SKIP {} ROW", if it { "TO NEXT" } else { "PAST LAST" })
            }),
            format!(" PATTERN ({}) DEFINE {definitions}", self.pattern(&matching.pattern)),
            self.options(matching.options.as_deref()),
        ];
        format!("MATCH_RECOGNIZE ({})", clauses.concat())
    }

    fn pattern(&self, pattern: &RowPattern) -> String {
        let bound = |bound: &Option<ExprId>| optional(*bound, |bound| self.expr(bound));
        match pattern {
            RowPattern::Variable(variable) => name(variable),
            RowPattern::Start => "^".to_owned(),
            RowPattern::End => "$".to_owned(),
            RowPattern::Sequence(parts) => parts.iter().map(|part| self.pattern(part)).join(" "),
            RowPattern::Alternatives(parts) => parts.iter().map(|part| self.pattern(part)).join(" | "),
            RowPattern::Nested(inner) => format!("({})", self.pattern(inner)),
            RowPattern::Repeated { pattern, times, is_reluctant } => {
                let times = match times {
                    Repetition::Any => "*".to_owned(),
                    Repetition::AtLeastOnce => "+".to_owned(),
                    Repetition::AtMostOnce => "?".to_owned(),
                    Repetition::Exactly(count) => format!("{{{}}}", self.expr(*count)),
                    Repetition::Between(least, most) => format!("{{{},{}}}", bound(least), bound(most)),
                };
                format!("{}{times}{}", self.pattern(pattern), when(*is_reluctant, "?"))
            }
        }
    }
}

fn join_keywords(join: &Join) -> String {
    match (join.spelling, join.kind) {
        (JoinSpelling::Comma, _) => ",".to_owned(),
        (JoinSpelling::Statement, JoinKind::Cross) => "FROM".to_owned(),
        (JoinSpelling::Statement, _) => "USING".to_owned(),
        (JoinSpelling::HashJoin, kind) => format!("{kind:?} HASH JOIN"),
        (JoinSpelling::Join | JoinSpelling::Piped, kind) => format!("{kind:?} JOIN"),
    }
}
