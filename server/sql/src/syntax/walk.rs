//! Questions about a SQL tree that need no name resolution.

use super::tree::*;
use crate::functions;
use crate::text::TextSize;

impl Tree {
    /// An expression without the brackets around it.
    pub fn unnested(&self, mut expr: ExprId) -> ExprId {
        while let (ExprKind::Nested, [inner]) = (&self[expr].kind, self[expr].operands.as_slice()) {
            expr = *inner;
        }
        expr
    }

    /// An expression and all inside it, in source order, without entering subqueries.
    pub fn descendants(&self, expr: ExprId) -> impl Iterator<Item = ExprId> {
        let mut pending = smallvec::SmallVec::<[ExprId; 8]>::from_slice(&[expr]);
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(self[next].operands.iter().rev().copied());
            Some(next)
        })
    }

    /// The terms of a condition that must all hold.
    pub fn conjuncts(&self, condition: ExprId) -> Vec<ExprId> {
        let condition = self.unnested(condition);
        match self[condition].kind {
            ExprKind::Binary(Operator::And) => {
                self[condition].operands.iter().flat_map(|term| self.conjuncts(*term)).collect()
            }
            _ => vec![condition],
        }
    }

    /// The call and its arguments, if the expression calls a built-in function.
    pub fn builtin_call(&self, expr: ExprId) -> Option<(&Call, &[ExprId])> {
        match &self[expr].kind {
            ExprKind::Call(call) if !call.qualified => Some((call, self[expr].operands.get(..call.argument_count)?)),
            _ => None,
        }
    }

    /// Whether an expression is a call that folds rows into one.
    pub fn is_aggregate(&self, expr: ExprId) -> bool {
        let folds = |call: &Call| call.function().is_some_and(functions::Function::is_aggregate);
        matches!(&self[expr].kind, ExprKind::Call(call) if call.window.is_none() && folds(call))
    }

    pub fn is_window_call(&self, expr: ExprId) -> bool {
        matches!(&self[expr].kind, ExprKind::Call(call) if call.window.is_some())
    }

    /// Every expression in a select's list, `HAVING` and `QUALIFY`: the places for aggregates and windows.
    pub fn late_exprs(&self, select: SelectId) -> impl Iterator<Item = ExprId> {
        let select = &self[select];
        let conditions = [select.having, select.qualify].into_iter().flatten().map(|clause| clause.condition);
        select.items.iter().flat_map(Item::exprs).chain(conditions).flat_map(|expr| self.descendants(expr))
    }

    /// Whether a select folds its rows, with `GROUP BY` or with aggregates alone.
    pub fn aggregates(&self, select: SelectId) -> bool {
        let has_aggregate = || self.late_exprs(select).any(|expr| self.is_aggregate(expr));
        self[select].group_by.is_some() || *self[select].has_aggregate.get_or_init(has_aggregate)
    }

    /// The operand whose run-time errors an expression catches, if it is a call of `IFERROR` or its kin.
    pub fn caught_by(&self, expr: ExprId) -> Option<ExprId> {
        let (call, arguments) = self.builtin_call(expr)?;
        arguments.first().copied().filter(|_| ["IFERROR", "ISERROR", "NULLIFERROR"].iter().any(|it| call.name.is(it)))
    }

    pub fn may_be_group_key(&self, item: ExprId) -> bool {
        !self.descendants(item).any(|part| self.is_aggregate(part) || self.is_window_call(part))
    }

    /// A hole in a list may stand for any number of its members.
    pub fn has_hole_among(&self, list: &[ExprId]) -> bool {
        list.iter().any(|member| matches!(self[*member].kind, ExprKind::Unknown))
    }

    /// The keys of `GROUP BY` as written, or the items that `GROUP BY ALL` stands for.
    pub fn group_keys(&self, select: SelectId) -> Vec<ExprId> {
        let Some(group_by) = &self[select].group_by else { return Vec::new() };
        let is_key = |expr: &ExprId| group_by.all && self.may_be_group_key(*expr);
        let items = self[select].items.iter().flat_map(|item| item.exprs()).filter(is_key);
        group_by.keys.iter().copied().chain(items).collect()
    }

    /// Whether a syntax error leaves doubt about what a select was meant to say.
    pub fn is_broken(&self, select: SelectId) -> bool {
        self[select].incomplete && !self.errors.is_empty()
    }

    /// The expression that has this one as an operand.
    pub fn parent(&self, expr: ExprId) -> Option<ExprId> {
        self.all_exprs().skip(expr.index()).find(|(_, outer)| outer.operands.contains(&expr)).map(|(id, _)| id)
    }

    /// Whether the comma after an item is missing.
    pub fn lacks_comma(&self, item: &Item) -> bool {
        let next = self.errors.partition_point(|error| error.range.start() < item.range.end());
        let last = self.errors[..next].last();
        last.is_some_and(|error| error.kind == SyntaxErrorKind::MissingComma && error.range.end() == item.range.end())
    }

    /// The keys that a window in a select is partitioned by, be they its own or those of the named window behind it.
    pub fn window_partition<'a>(&'a self, select: SelectId, window: &'a Window) -> &'a [ExprId] {
        let mut chain = self.window_chain(select, window);
        chain.find(|window| !window.partition_by.is_empty()).map_or(&[], |window| &window.partition_by)
    }

    /// A window, and the named ones that it builds on.
    pub fn window_chain<'a>(&'a self, select: SelectId, window: &'a Window) -> impl Iterator<Item = &'a Window> {
        let named = &self[select].windows;
        let base = |window: &&'a Window| {
            Some(&named.iter().find(|it| window.base.as_ref().is_some_and(|base| base.is(&it.name.name)))?.window)
        };
        std::iter::successors(Some(window), base).take(named.len() + 1)
    }

    /// Every statement, also those inside blocks, branches, loops and procedures, in source order.
    pub fn all_statements(&self) -> impl Iterator<Item = &Statement> {
        let mut pending: Vec<_> = self.statements.iter().rev().collect();
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.kind.inner_statements().into_iter().rev());
            Some(next)
        })
    }

    /// Every statement that creates something, with the last part of that name.
    pub fn creations(&self) -> impl Iterator<Item = (&Ident, &Ddl)> {
        self.all_statements().filter_map(|statement| match &statement.kind {
            StatementKind::Ddl(ddl) if !matches!(ddl.verb, Verb::Alter | Verb::Drop) => {
                Some((ddl.name.last()?, &**ddl))
            }
            _ => None,
        })
    }

    /// Where an item of a select, or a field of a struct, ends that is only this path and has no alias.
    pub fn end_of_item_named_by(&self, select: &Select, path: ExprId) -> Option<TextSize> {
        let items = select.items.iter().filter_map(|item| match item.kind {
            ItemKind::Expr { expr, alias: None } => Some(expr),
            _ => None,
        });
        let fields = self.exprs.iter().filter_map(|expr| match &expr.kind {
            ExprKind::Struct(fields) if fields.of.is_none() => Some(expr.operands.iter().zip(&fields.aliases)),
            _ => None,
        });
        let mut unnamed = items.chain(fields.flatten().filter(|(_, alias)| alias.is_none()).map(|(value, _)| *value));
        unnamed.find(|expr| self.unnested(*expr) == path).map(|expr| self[expr].range.end())
    }

    /// The name that an expression has without an alias.
    pub fn implicit_name(&self, expr: ExprId) -> Option<&Ident> {
        match &self[self.unnested(expr)].kind {
            ExprKind::Path(parts) => parts.last(),
            ExprKind::Field(field) => Some(field),
            _ => None,
        }
    }
}

impl Select {
    /// The tables of its `FROM` clause.
    pub fn tables(&self) -> &[TableId] {
        self.from.as_ref().map_or(&[], |from| &from.tables)
    }

    /// Whether it is written as `SELECT … FROM …`, so that any clause can be added to it.
    pub fn is_standard(&self) -> bool {
        matches!(self.form, Form::Standard)
    }

    /// Whether its items are a written list that gives all its columns, after `SELECT` or `|> SELECT`.
    pub fn has_select_list(&self) -> bool {
        self.is_standard() || matches!(self.pipe_operators().last(), Some(PipeOperator { kind: PipeKind::Select, .. }))
    }

    pub fn pipe_operators(&self) -> &[PipeOperator] {
        if let Form::Pipe(operators) = &self.form { operators } else { &[] }
    }

    /// The star by which it passes its tables' columns on without one being written.
    pub fn implied_star(&self) -> Option<&Star> {
        match &self.items.first()?.kind {
            ItemKind::Star(star) if star.is_implied => Some(star),
            _ => None,
        }
    }

    pub(super) fn has_unknown_item(&self) -> bool {
        self.items.iter().any(|item| matches!(item.kind, ItemKind::Unknown))
    }
}

impl Item {
    /// Its own expression, or those that a star replaces or renames columns with.
    pub fn exprs(&self) -> impl Iterator<Item = ExprId> {
        let (own, star) = match &self.kind {
            ItemKind::Expr { expr, .. } => (Some(*expr), None),
            ItemKind::Star(star) => (None, Some(star)),
            ItemKind::Unknown => (None, None),
        };
        own.into_iter().chain(star.into_iter().flat_map(|star| star.changes()).map(|(expr, _)| *expr))
    }

    /// The name under which this item outputs `expr`, which is one of its `exprs`.
    pub fn name<'a>(&'a self, tree: &'a Tree, expr: ExprId) -> Option<&'a Ident> {
        match &self.kind {
            ItemKind::Expr { alias, .. } => alias.as_ref().or_else(|| tree.implicit_name(expr)),
            ItemKind::Star(star) => star.changes().find(|(changed, _)| *changed == expr).map(|(_, name)| name),
            ItemKind::Unknown => None,
        }
    }
}

impl Call {
    /// The built-in function that it names, alone or with its family, as in `NET.HOST`.
    pub fn function(&self) -> Option<&'static functions::Function> {
        match &self.qualifiers[usize::from(self.is_safe())..] {
            _ if !self.qualified => functions::function(&self.name.name),
            [family] => functions::function(&format!("{}.{}", family.name, self.name.name)),
            _ => None,
        }
    }
}

impl Star {
    fn changes(&self) -> impl Iterator<Item = &(ExprId, Ident)> {
        self.replace.iter().chain(&self.rename)
    }
}

impl StructFields {
    /// The name of a field: from the written type, its alias, or its value.
    pub fn name<'a>(&'a self, tree: &'a Tree, position: usize, value: ExprId) -> Option<&'a Ident> {
        match &self.of {
            Some(of) => of.elements.get(position)?.0.as_ref(),
            None => self.aliases.get(position)?.as_ref().or_else(|| tree.implicit_name(value)),
        }
    }
}

impl Grouping {
    pub fn keys(&self) -> Vec<ExprId> {
        match self {
            Self::Key(key) => vec![*key],
            Self::List(inner) | Self::Rollup(inner) | Self::Cube(inner) | Self::Sets(inner) => {
                inner.iter().flat_map(Self::keys).collect()
            }
        }
    }
}

impl Window {
    pub fn exprs(&self) -> impl Iterator<Item = ExprId> {
        let bounds = self.frame.iter().flat_map(|frame| [Some(frame.start), frame.end]).flatten();
        let distances = bounds.filter_map(|bound| match bound {
            FrameBound::Preceding(distance) | FrameBound::Following(distance) => distance,
            FrameBound::CurrentRow => None,
        });
        self.partition_by.iter().copied().chain(self.order_by.iter().map(|key| key.expr)).chain(distances)
    }
}

impl Limit {
    pub fn exprs(&self) -> impl Iterator<Item = ExprId> + use<> {
        self.count.into_iter().chain(self.offset)
    }
}

impl StatementKind {
    /// Those directly inside it.
    pub fn inner_statements(&self) -> Vec<&Statement> {
        match self {
            Self::If(Conditional { branches, otherwise })
            | Self::Case { branches: Conditional { branches, otherwise }, .. } => {
                branches.iter().map(|(_, body)| body).chain(otherwise).flatten().collect()
            }
            Self::Loop { body, .. } => body.iter().collect(),
            Self::Block { body, handler } => body.iter().chain(handler.iter().flatten()).collect(),
            Self::Ddl(ddl) => {
                let bodies = ddl.clauses.iter().filter_map(|clause| match clause {
                    DdlClause::Body(body) => Some(&**body),
                    _ => None,
                });
                bodies.collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Ddl {
    /// A table's columns, or a routine's parameters.
    pub fn columns(&self) -> impl Iterator<Item = &ColumnDefinition> {
        self.elements.iter().flatten().filter_map(|element| match element {
            Element::Column(column) => Some(&**column),
            Element::Constraint(_) => None,
        })
    }

    /// The columns that an `ALTER` expects to find, each with whether it has `IF EXISTS`.
    pub fn altered_columns(&self) -> impl Iterator<Item = (&Ident, bool)> {
        self.clauses.iter().flat_map(|clause| match clause {
            DdlClause::Action(
                Alteration::AlterColumn { is_guarded, name, .. }
                | Alteration::DropColumn { is_guarded, name }
                | Alteration::RenameColumn { is_guarded, old: name, .. },
            ) => vec![(name, *is_guarded)],
            DdlClause::Action(Alteration::AddConstraint(key)) => key.columns.iter().map(|name| (name, false)).collect(),
            _ => Vec::new(),
        })
    }

    /// Whether its table may have columns afterwards that it had not before.
    pub fn may_add_columns(&self) -> bool {
        let adds_name = |clause: &DdlClause| {
            matches!(
                clause,
                DdlClause::Action(Alteration::AddColumn { .. } | Alteration::RenameColumn { .. })
                    | DdlClause::Unread(_)
            )
        };
        !matches!(self.verb, Verb::Alter | Verb::Drop) || self.clauses.iter().any(adds_name)
    }

    /// The query after `AS`.
    pub fn query(&self) -> Option<QueryId> {
        self.clauses.iter().find_map(|clause| if let DdlClause::AsQuery(query) = clause { Some(*query) } else { None })
    }
}

impl FromItem {
    /// The last part of the name of a table or CTE.
    pub fn name(&self) -> Option<&Ident> {
        if let TableSource::Path { parts, .. } = &self.source { parts.last() } else { None }
    }
}
