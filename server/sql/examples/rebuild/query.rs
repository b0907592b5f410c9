//! Queries, selects and pipes.

use cortex_sql::syntax::*;
use itertools::Itertools;

use crate::{Printer, alias, list, name, names, optional, when};

impl Printer<'_> {
    pub fn query(&self, id: QueryId) -> String {
        let query = &self.0[id];
        [
            optional(query.with.as_ref(), |with| self.with(with)),
            self.body(&query.body),
            when(query.is_order_piped, " |>") + &self.order_by(&query.order_by),
            optional(query.limit, |limit| when(limit.is_piped, "|> ") + &self.limit(limit)),
        ]
        .concat()
    }

    fn with(&self, with: &With) -> String {
        let ctes =
            list(&with.ctes, |cte| format!("{} AS ({})", name(&self.0[*cte].name), self.query(self.0[*cte].query)));
        format!("WITH {}{ctes} ", when(with.recursive, "RECURSIVE "))
    }

    fn body(&self, body: &Body) -> String {
        match body {
            Body::Select(select) if self.0[*select].is_standard() => self.select(&self.0[*select]),
            Body::Select(select) => self.pipe(&self.0[*select]),
            Body::Nested(inner) => format!("({})", self.query(*inner)),
            Body::SetOperation(set) => match &set.branches[..] {
                [Body::Nested(input), rest @ ..] if set.is_piped => {
                    format!("{} |> {} {}", self.query(*input), link(&set.links[0]), list(rest, |it| self.body(it)))
                }
                branches => branches.iter().map(|it| self.body(it)).interleave(set.links.iter().map(link)).join(" "),
            },
            Body::Unknown => "?".to_owned(),
        }
    }

    fn select(&self, select: &Select) -> String {
        [
            self.select_list(select),
            optional(select.from.as_ref(), |from| format!("FROM {}", self.joined(from, 0..from.tables.len()))),
            self.clause("WHERE", select.filter),
            optional(select.group_by.as_ref(), |group_by| self.group_by(group_by)),
            self.clause("HAVING", select.having),
            self.clause("QUALIFY", select.qualify),
            self.windows(select),
        ]
        .concat()
    }

    fn select_list(&self, select: &Select) -> String {
        let privacy = optional(select.privacy.as_ref(), |it| {
            format!("WITH {}{}", it.name.name, self.options(it.options.as_deref()))
        });
        let row = when(select.row != RowForm::Columns, format!(" AS {:?}", select.row));
        format!("SELECT{privacy}{}{row} {}", when(select.distinct.is_some(), " DISTINCT"), self.items(&select.items))
    }

    fn windows(&self, select: &Select) -> String {
        let windows = list(&select.windows, |named| format!("{} AS {}", name(&named.name), self.window(&named.window)));
        when(!windows.is_empty(), format!(" WINDOW {windows}"))
    }

    pub fn items(&self, items: &[Item]) -> String {
        list(items, |item| match &item.kind {
            ItemKind::Expr { expr, alias: given } => self.expr(*expr) + &alias(given.as_ref()) + &order(item.order),
            ItemKind::Star(star) => {
                let except = when(!star.except.is_empty(), format!(" EXCEPT ({})", names(&star.except)));
                let replace = when(!star.replace.is_empty(), format!(" REPLACE ({})", self.aliased(&star.replace)));
                format!("{}*{except}{replace}", optional(star.qualifier, |qualifier| self.expr(qualifier) + "."))
            }
            ItemKind::Unknown => "?".to_owned(),
        })
    }

    fn aliased(&self, pairs: &[(ExprId, Ident)]) -> String {
        list(pairs, |(expr, given)| self.expr(*expr) + &alias(Some(given)))
    }

    fn pipe(&self, select: &Select) -> String {
        let Some(from) = &select.from else { return "?".to_owned() };
        let is_piped =
            |table: &TableId| self.0[*table].join.as_ref().is_some_and(|it| it.spelling == JoinSpelling::Piped);
        let starts = from.tables.iter().positions(is_piped).chain([from.tables.len()]).collect_vec();
        let mut joins = starts.iter().tuple_windows().map(|(start, end)| self.joined(from, *start..*end));
        let first = &self.0[from.tables[0]];
        let start = match self.input_of(first) {
            Some(input) => self.query(input),
            None => when(from.range.start() < first.range.start(), "FROM ") + &self.joined(from, 0..starts[0]),
        };
        let operators = select.pipe_operators().iter().map(|operator| match operator.kind {
            PipeKind::Join => joins.next().unwrap_or_default(),
            _ => self.pipe_operator(&operator.kind, select, first),
        });
        [start].into_iter().chain(operators).join(" |> ")
    }

    fn pipe_operator(&self, kind: &PipeKind, select: &Select, first: &FromItem) -> String {
        let unchanged = Star::default();
        let star = select.implied_star().unwrap_or(&unchanged);
        match kind {
            PipeKind::As | PipeKind::Sample | PipeKind::Call | PipeKind::Reshape | PipeKind::Join => self.table(first),
            PipeKind::With(with) => self.with(with),
            PipeKind::Assert(parts) => format!("ASSERT {}", self.exprs(parts)),
            PipeKind::Where => self.clause("WHERE", select.filter.or(select.qualify)),
            PipeKind::Select => self.select_list(select) + &self.windows(select),
            PipeKind::Extend | PipeKind::Window => {
                format!("{kind:?} {}{}", self.items(&select.items[1..]), self.windows(select))
            }
            PipeKind::Set => {
                format!("SET {}", list(&star.replace, |(value, it)| format!("{} = {}", name(it), self.expr(*value))))
            }
            PipeKind::Drop => format!("DROP {}", names(&star.except)),
            PipeKind::Rename => format!("RENAME {}", self.aliased(&star.rename)),
            PipeKind::Aggregate => self.aggregate(select),
            PipeKind::Distinct => "DISTINCT".to_owned(),
        }
    }

    fn aggregate(&self, select: &Select) -> String {
        let Some(group_by) = &select.group_by else { return format!("AGGREGATE {}", self.items(&select.items)) };
        let is_key = |item: &Item| item.exprs().any(|expr| group_by.keys.contains(&expr));
        let (keys, aggregates) = select.items.split_at(select.items.partition_point(is_key));
        let groupings = list(&group_by.groupings, |grouping| {
            let item = keys.iter().find(|item| matches!(grouping, Grouping::Key(key) if item.exprs().contains(key)));
            item.map_or_else(|| self.grouping(grouping), |item| self.items(std::slice::from_ref(item)))
        });
        format!("AGGREGATE {} GROUP {}BY {groupings}", self.items(aggregates), when(group_by.also_sorts, "AND ORDER "))
    }

    pub fn clause(&self, keyword: &str, clause: Option<Clause>) -> String {
        optional(clause, |clause| format!("{keyword} {}", self.expr(clause.condition)))
    }

    pub fn group_by(&self, group_by: &GroupBy) -> String {
        format!("GROUP BY {}{}", when(group_by.all, "ALL"), list(&group_by.groupings, |it| self.grouping(it)))
    }

    fn grouping(&self, grouping: &Grouping) -> String {
        let (word, inner) = match grouping {
            Grouping::Key(key) => return self.expr(*key),
            Grouping::List(inner) => ("", inner),
            Grouping::Rollup(inner) => ("ROLLUP", inner),
            Grouping::Cube(inner) => ("CUBE", inner),
            Grouping::Sets(inner) => ("GROUPING SETS", inner),
        };
        format!("{word}({})", list(inner, |it| self.grouping(it)))
    }

    pub fn order_by(&self, keys: &[SortKey]) -> String {
        let key = |key: &SortKey| {
            self.expr(key.expr)
                + &optional(key.collation, |it| format!("COLLATE {}", self.expr(it)))
                + &order(key.order)
        };
        when(!keys.is_empty(), format!(" ORDER BY {}", list(keys, key)))
    }

    pub fn limit(&self, limit: Limit) -> String {
        let count = limit.count.map_or("ALL".to_owned(), |count| self.expr(count));
        format!("LIMIT {count}{}", optional(limit.offset, |offset| format!("OFFSET {}", self.expr(offset))))
    }
}

fn order(order: SortOrder) -> String {
    optional(order.descending, |descending| if descending { "DESC" } else { "ASC" }.to_owned())
        + &optional(order.nulls_first, |first| format!("NULLS {}", if first { "FIRST" } else { "LAST" }))
}

fn link(link: &SetLink) -> String {
    let operator = match link.operator {
        SetOperator::UnionAll => "UNION ALL",
        SetOperator::UnionDistinct => "UNION DISTINCT",
        SetOperator::IntersectAll => "INTERSECT ALL",
        SetOperator::IntersectDistinct => "INTERSECT DISTINCT",
        SetOperator::ExceptAll => "EXCEPT ALL",
        SetOperator::ExceptDistinct => "EXCEPT DISTINCT",
    };
    let (matching, before_list) = match link.matching {
        Matching::ByPosition => ("", ""),
        Matching::ByName => ("BY NAME", "ON"),
        Matching::Corresponding => ("CORRESPONDING", "BY"),
    };
    let is_strict = link.kept == Some(KeptColumns::Strict);
    let side = optional(link.kept.filter(|_| !is_strict), |kept| format!("{kept:?}"));
    let columns = when(!link.columns.is_empty(), format!("{before_list} ({})", names(&link.columns)));
    format!("{side} {operator} {} {matching} {columns}", when(is_strict, "STRICT"))
}
