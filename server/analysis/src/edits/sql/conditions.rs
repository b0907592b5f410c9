//! Adds a condition where a table's rows are filtered, and takes one away.

use cortex_model::render::Side;
use cortex_model::text::{TextEdit, TextRange, TextSize};
use cortex_model::workspace::QueryView;
use cortex_sql::syntax::{Clause, ExprId, ExprKind, JoinKind, Operator, TableId};

use super::{add_clause, add_conditions, has_comment, replace, token_before, unprinted_after};
use crate::edits::layout;

/// Filters the rows of a table: in its `ON` if it is left-joined, and else in the `WHERE` of its select.
pub fn add_filter_condition(view: QueryView, table: TableId, condition: &str) -> Option<Vec<TextEdit>> {
    let relation = view.query.relation(table)?;
    let select = Some(&view.tree[relation.select]).filter(|select| select.is_standard())?;
    let clause = match relation.is_optional {
        true => Some(view.tree[table].join.as_ref().filter(|join| join.kind == JoinKind::Left)?.on?),
        false => select.filter,
    };
    if let Some(clause) = clause {
        return add_conditions(view, clause, &[condition.to_owned()], Side::Right);
    }
    let from = select.from.as_ref()?.range;
    // A `${…}` that is empty here may be a `WHERE` in another run.
    let may_have_clause = unprinted_after(view, from.end()).is_some();
    let edit = add_clause(view, from.end(), from.start(), &format!("WHERE {condition}"))?;
    (!may_have_clause).then(|| vec![edit])
}

/// Removes one term of a `WHERE`, be it typed in the SQL or given to `buildDynamicWhere`. The last takes the clause along.
pub fn remove_condition(view: QueryView, clause: Clause, term: ExprId) -> Option<TextEdit> {
    let condition = &view.tree[clause.condition];
    let terms = match condition.kind {
        ExprKind::Binary(Operator::And) => condition.operands.as_slice(),
        _ => std::slice::from_ref(&clause.condition),
    };
    let position = terms.iter().position(|it| view.tree.unnested(*it) == term)?;
    let range = |position: usize| Some(view.tree[*terms.get(position)?].range);
    let own = range(position)?;
    remove_from_builder(view, own).or_else(|| {
        let removed = match (position.checked_sub(1).and_then(range), range(position + 1)) {
            (Some(previous), _) => TextRange::new(previous.end(), own.end()),
            (None, Some(next)) => TextRange::new(own.start(), next.start()),
            (None, None) => TextRange::new(token_before(view, clause.range.start())?.range.end(), own.end()),
        };
        replace(view, removed, "").filter(|_| !has_comment(view, removed))
    })
}

fn remove_from_builder(view: QueryView, term: TextRange) -> Option<TextEdit> {
    let mut builders = view.query.sql.helper_calls.iter().filter(|call| call.function == "buildDynamicWhere");
    let list = builders.find(|call| call.sql.is_some_and(|result| result.contains_range(term)))?.arguments.first()?;
    let item = list.items().iter().find(|item| item.text().map(str::trim) == Some(&view.sql()[term]))?;
    let literal = view
        .file
        .script()
        .covering(item.range)?
        .ancestors()
        .find(|node| node.is("string") || node.is("template_string"));
    let literal = literal.map(|node| node.range()).filter(|it| list.range.contains_range(*it))?;

    let text = view.file.text();
    let (before, after) = (text[..literal.start().into()].trim_end(), &text[literal.end().into()..]);
    let removed = match (before.chars().last()?, after.trim_start().chars().next()?) {
        (',', ',' | ']') => TextRange::new(TextSize::of(before) - TextSize::of(','), literal.end()),
        ('[', ',') => {
            let rest = after.trim_start()[1..].trim_start_matches(' ');
            layout::with_own_lines(view.file, TextRange::new(literal.start(), TextSize::of(text) - TextSize::of(rest)))
        }
        ('[', ']') => literal,
        _ => return None,
    };
    Some(TextEdit::replace(removed, ""))
}
