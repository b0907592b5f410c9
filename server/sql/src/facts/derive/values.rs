//! The value of an expression, and how it depends on what it reads.

use itertools::Itertools;
use smallvec::SmallVec;

use super::select::Builder;
use super::strictness::strict_operands;
use super::{integer, literal};
use crate::facts::graph::{Certainty, Node, Null, Role, Value};
use crate::facts::rows::FoldingCall;
use crate::resolve::{Binding, Read};
use crate::syntax::{ExprId, ExprKind, Form, Literal, Operator, SelectId, SubqueryKind, TableId};
use crate::text::Name;
use crate::types::Type;

/// The columns, aggregates, window functions and subqueries that an expression is made of.
pub(super) type Leaves = SmallVec<[Value; 4]>;

impl Builder<'_> {
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        let expr = self.tree.unnested(expr);
        if self.pass.has_gap(expr) {
            return self.hide();
        }
        let leaves = self.leaves(expr);
        if let (&[leaf], true) = (&leaves[..], self.is_whole_leaf(expr)) {
            return leaf;
        }
        let is_repeatable = self.is_repeatable(expr);
        let identity = (&self.tree.text[self.tree[expr].range], leaves);
        if let Some(known) = self.computed.as_ref().and_then(|computed| computed.get(&identity)) {
            return *known;
        }
        let value = self.compute(expr, &identity.1, is_repeatable);
        if let Some(computed) = self.computed.as_mut().filter(|_| is_repeatable) {
            computed.insert(identity, value);
        }
        value
    }

    fn compute(&mut self, expr: ExprId, leaves: &[Value], is_repeatable: bool) -> Value {
        let roles = || leaves.iter().map(|leaf| self.graph[*leaf].role);
        let role = match roles().any(|role| matches!(role, Role::Rank | Role::Windowed)) {
            true => Role::Windowed,
            false => roles().find(|role| *role == Role::Extreme).unwrap_or_default(),
        };
        let value = self.graph.add(Node::new(role, self.null_of(expr)), leaves);
        self.graph[value].is_measure = self.measure(expr).is_some();
        if is_repeatable {
            self.repeatable.insert(value);
            self.graph.depend(leaves, &[value], Certainty::Certain);
        } else {
            // It may be a new number for each row, as that of `GENERATE_UUID` is.
            self.graph.depend(leaves, &[value], Certainty::Possible);
            self.hidden.push(value);
        }
        if !leaves.is_empty() {
            self.graph.depend_incidentally(value, leaves, Certainty::Possible);
        }
        let recovered = self.recoverable(expr);
        if !recovered.is_empty() && is_repeatable {
            self.graph.depend_incidentally(value, &recovered, Certainty::Certain);
        }
        // The fallback of `IFNULL(a, '')` hides no `a` that is NULL only without a match.
        if let Some(first) = self.first_choice(expr).filter(|first| self.graph[*first].null == Null::Never) {
            let premises = std::iter::once(value).chain(self.graph[first].guard).collect_vec();
            self.graph.depend(&premises, &[first], Certainty::Certain);
        }
        value
    }

    pub(super) fn leaves(&mut self, expr: ExprId) -> Leaves {
        let (mut pending, mut leaves) = (SmallVec::<[ExprId; 8]>::from_slice(&[expr]), Leaves::new());
        while let Some(part) = pending.pop() {
            match self.leaf(part) {
                Some(leaf) => leaves.push(leaf),
                None => pending.extend(self.tree[part].operands.iter().rev().copied()),
            }
        }
        leaves
    }

    fn leaf(&mut self, expr: ExprId) -> Option<Value> {
        let binding = self.query.binding(expr);
        if matches!(self.tree[expr].kind, ExprKind::Path(_)) || binding != Binding::None {
            return Some(self.bound(binding, self.is_bare(expr)));
        }
        if let Some(known) = self.results.get(&expr) {
            return Some(*known);
        }
        let value = match self.tree[expr].kind {
            ExprKind::Subquery { kind, .. } => self.subquery(expr, kind),
            ExprKind::Call(_) if self.tree.is_window_call(expr) => self.window(expr),
            ExprKind::Call(_) if self.tree.is_aggregate(expr) => self.aggregate(expr),
            _ => return None,
        };
        self.results.insert(expr, value);
        Some(value)
    }

    /// Whether an expression is one leaf, rather than a field of one or a whole row.
    fn is_whole_leaf(&self, expr: ExprId) -> bool {
        match (&self.tree[expr].kind, self.query.binding(expr)) {
            (ExprKind::Path(parts), Binding::Column { part, .. }) => parts.len() == usize::from(part) + 1,
            (ExprKind::Path(parts), Binding::Alias(_)) => parts.len() == 1,
            (_, binding) => matches!(binding, Binding::Alias(_)) || self.results.contains_key(&expr),
        }
    }

    /// Whether a path names a column without its table.
    pub(super) fn is_bare(&self, path: ExprId) -> bool {
        matches!(self.query.binding(path), Binding::Column { part: 0, .. })
    }

    pub(super) fn bound(&mut self, binding: Binding, is_bare: bool) -> Value {
        match binding {
            Binding::Column { table, column, .. } => self.read(Read { table, column }, is_bare),
            Binding::Alias(column) => self.output(column),
            Binding::Row(table) => self.input.row_of(table).unwrap_or_else(|| self.outer_value(table)),
            Binding::None => self.hide(),
        }
    }

    pub(super) fn read(&mut self, read: Read, is_bare: bool) -> Value {
        self.own_read(read, is_bare).unwrap_or_else(|| self.outer_value(read.table))
    }

    fn own_read(&self, read: Read, is_bare: bool) -> Option<Value> {
        let merged = if is_bare { self.merged.get(&read).copied().flatten() } else { None };
        merged.or_else(|| self.input.reads.get(&read).copied())
    }

    /// The column of this select that a path starts with.
    pub(super) fn named(&self, path: ExprId) -> Option<Value> {
        match self.query.binding(path) {
            Binding::Alias(column) => self.outputs.get(&column).copied(),
            binding => self.own_read(binding.read()?, self.is_bare(path)),
        }
    }

    /// What a select reads of one around it is constant for each of its runs.
    fn outer_value(&mut self, table: TableId) -> Value {
        let outer = |select: &SelectId| self.query.scope(*select)?.outer;
        let owner = self.query.relation(table).map(|relation| relation.select);
        if !std::iter::successors(outer(&self.select), outer).any(|select| Some(select) == owner) {
            self.may_pick_rows = true;
            return self.hide();
        }
        let value = self.graph.add(Node::default(), &[]);
        self.graph.depend(&[], &[value], Certainty::Certain);
        value
    }

    /// The paths of an expression, and those in its subqueries that read a table of this select.
    pub(super) fn paths_in(&self, expr: ExprId) -> Vec<ExprId> {
        let own = self.tree.descendants(expr).filter(|part| matches!(self.tree[*part].kind, ExprKind::Path(_)));
        own.chain(self.correlated_paths(expr)).collect()
    }

    fn correlated_paths(&self, expr: ExprId) -> impl Iterator<Item = ExprId> {
        let paths = self.pass.outer_paths_in(self.tree[expr].range).iter().copied();
        paths.filter(|path| self.query.binding(*path).table().is_some_and(|table| self.is_own(table)))
    }

    pub(super) fn has_correlated_subquery(&self, expr: ExprId) -> bool {
        self.correlated_paths(expr).next().is_some()
    }

    /// Whether an expression has the same value whenever its leaves have.
    pub(super) fn is_repeatable(&self, expr: ExprId) -> bool {
        let is_random = |part: ExprId| {
            self.tree.builtin_call(part).is_some_and(|(call, _)| call.name.is("rand") || call.name.is("generate_uuid"))
        };
        !self.pass.has_gap(expr)
            && !self.tree.descendants(expr).any(|it| is_random(it) || self.calls_unknown_function(it))
    }

    pub(super) fn calls_unknown_function(&self, expr: ExprId) -> bool {
        matches!(&self.tree[expr].kind, ExprKind::Call(call) if call.function().is_none())
    }

    fn subquery(&mut self, expr: ExprId, kind: SubqueryKind) -> Value {
        let paths = self.correlated_paths(expr).collect_vec();
        let read = paths.into_iter().map(|path| self.bound(self.query.binding(path), self.is_bare(path))).collect_vec();
        let role = if kind == SubqueryKind::Scalar { Role::Extreme } else { Role::Plain };
        let value = self.graph.add(Node::new(role, Null::Unknown), &read);
        // One that is run for each row need not give the same each time, as with `LIMIT`.
        self.graph.depend(&read, &[value], if read.is_empty() { Certainty::Certain } else { Certainty::Possible });
        self.graph.depend_incidentally(value, &read, Certainty::Possible);
        value
    }

    fn aggregate(&mut self, expr: ExprId) -> Value {
        let Some((mut keys, group)) = self.groups.clone() else { return self.hide() };
        if let Form::Pivot(pivot) = &self.tree[self.select].form {
            keys.push(self.value(pivot.key));
        }
        let name = self.function_name(expr);
        let arguments = self.arguments(expr);
        let role = if matches!(&*name, "min" | "max" | "min_by" | "max_by") { Role::Extreme } else { Role::Plain };
        let is_count = matches!(&*name, "count" | "countif");
        let value = self.graph.add(Node::new(role, if is_count { Null::Never } else { Null::Unknown }), &arguments);
        self.graph[value].home = Some(group);
        self.graph[value].is_measure = true;
        self.graph.depend(&[group], &[value], Certainty::Certain);
        if !is_count && !matches!(&*name, "sum" | "avg") {
            self.representatives.push(value);
        }
        self.input.calls.insert(expr, FoldingCall { keys, arguments, measure: self.summed_measure(expr) });
        value
    }

    fn window(&mut self, expr: ExprId) -> Value {
        let (row, name) = (self.current_row(), self.function_name(expr));
        let window = self.tree.builtin_call(expr).and_then(|(call, _)| call.window.as_ref());
        // BigQuery refuses a window call among the keys, and through a named window it could be this very one.
        let is_plain = |key: &ExprId| !self.tree.descendants(*key).any(|part| self.tree.is_window_call(part));
        let partition = window.map(|window| self.tree.window_partition(self.select, window));
        let Some(partition) = partition.filter(|keys| keys.iter().all(is_plain)) else {
            return self.hide();
        };
        let keys = partition.iter().map(|key| self.value(*key)).collect_vec();
        let arguments = self.arguments(expr);
        let is_rank = matches!(&*name, "row_number" | "rank" | "dense_rank");
        let node = if is_rank { Node::new(Role::Rank, Null::Never) } else { Node::new(Role::Windowed, Null::Unknown) };
        let value = self.graph.add(node, &[]);
        self.graph[value].home = Some(row);
        self.graph.depend(&[row], &[value], Certainty::Certain);
        if is_rank {
            let with_rank = keys.iter().copied().chain([value]).collect_vec();
            let has_no_ties = name == "row_number";
            self.graph.depend(&with_rank, &[row], if has_no_ties { Certainty::Certain } else { Certainty::Possible });
        } else {
            self.graph.depend(&keys, &[value], Certainty::Possible);
        }
        // Above groups, it does not take the input's rows.
        let measure = self.summed_measure(expr).filter(|_| self.groups.is_none());
        self.input.calls.insert(expr, FoldingCall { keys, arguments, measure });
        value
    }

    fn function_name(&self, expr: ExprId) -> Name {
        self.tree.builtin_call(expr).map(|(call, _)| call.name.key()).unwrap_or_default()
    }

    fn arguments(&mut self, call: ExprId) -> Vec<Value> {
        let arguments = self.tree.builtin_call(call).map_or(&[][..], |(_, arguments)| arguments);
        arguments.iter().flat_map(|argument| self.leaves(*argument)).collect()
    }

    fn summed_measure(&self, expr: ExprId) -> Option<ExprId> {
        let (call, &[argument]) = self.tree.builtin_call(expr)? else { return None };
        let takes_all = !call.distinct && call.having.is_none() && call.filter.is_none() && call.group_by.is_none();
        self.measure(argument).filter(|_| takes_all && (call.name.is("sum") || call.name.is("avg")))
    }

    /// The column whose numbers an expression gives, perhaps scaled or only in some rows.
    fn measure(&self, expr: ExprId) -> Option<ExprId> {
        let operands = &self.tree[expr].operands[..];
        // Dividing by another column may well share a header's amount out among its items.
        let dividend =
            || operands.get(..1).filter(|_| operands.iter().skip(1).all(|it| literal(self.tree, *it).is_some()));
        let results = match &self.tree[expr].kind {
            _ if self.is_whole_leaf(expr) => {
                let value = self.named(expr).or_else(|| self.results.get(&expr).copied())?;
                return self.graph[value].is_measure.then_some(expr);
            }
            ExprKind::Binary(Operator::Add | Operator::Subtract | Operator::Multiply)
            | ExprKind::Nested
            | ExprKind::Negate
            | ExprKind::Cast { .. } => operands.to_vec(),
            ExprKind::Binary(Operator::Divide) => dividend()?.to_vec(),
            _ => match &*self.function_name(expr) {
                "abs" | "round" | "safe_multiply" | "nullif" => operands.to_vec(),
                "safe_divide" => dividend()?.to_vec(),
                _ => self.choices(expr)?,
            },
        };
        results.into_iter().find_map(|result| self.measure(result))
    }

    /// The results among which `CASE`, `IF`, `IFNULL` or `COALESCE` chooses.
    fn choices(&self, expr: ExprId) -> Option<Vec<ExprId>> {
        let operands = &self.tree[expr].operands[..];
        if let Some(case) = self.tree[expr].as_case() {
            return Some(case.results().collect());
        }
        match &*self.function_name(expr) {
            "if" => Some(operands.get(1..)?.to_vec()),
            "ifnull" | "coalesce" => Some(operands.to_vec()),
            _ => None,
        }
    }

    /// The column `a` of `IFNULL(a, …)` or `COALESCE(a, …)`.
    fn first_choice(&self, expr: ExprId) -> Option<Value> {
        let first = self.tree.unnested(*self.tree[expr].operands.first()?);
        let is_fallback = matches!(&*self.function_name(expr), "ifnull" | "coalesce");
        self.named(first).filter(|_| is_fallback && self.is_whole_leaf(first))
    }

    fn null_of(&self, expr: ExprId) -> Null {
        let is_never = |expr: &ExprId| self.null_of(*expr) == Null::Never;
        let never_if = |holds: bool| if holds { Null::Never } else { Null::Unknown };
        let operands = &self.tree[expr].operands[..];
        if self.is_whole_leaf(expr) {
            let value = self.named(expr).or_else(|| self.results.get(&expr).copied());
            return value.map_or(Null::Unknown, |value| self.graph.null(value));
        }
        if let Some((strict, is_total)) = strict_operands(self.tree, expr) {
            let nulls = strict.iter().map(|operand| self.null_of(*operand)).collect::<SmallVec<[Null; 4]>>();
            let cause = nulls.iter().copied().find(|null| matches!(null, Null::Like(_) | Null::Literal));
            return cause.unwrap_or(never_if(is_total && nulls.iter().all(|null| *null == Null::Never)));
        }
        match &self.tree[expr].kind {
            ExprKind::Literal(Literal::Null) => Null::Literal,
            ExprKind::Literal(_)
            | ExprKind::DatePart(_)
            | ExprKind::IsNull { .. }
            | ExprKind::IsTruth { .. }
            | ExprKind::Binary(Operator::Distinct | Operator::NotDistinct) => Null::Never,
            ExprKind::Case { .. } => never_if(
                self.tree[expr].as_case().is_some_and(|case| case.has_else() && case.results().all(|it| is_never(&it))),
            ),
            _ => match &*self.function_name(expr) {
                "ifnull" | "coalesce" => never_if(operands.iter().any(is_never)),
                "if" => never_if(operands.iter().skip(1).all(is_never)),
                "current_date" | "current_timestamp" | "generate_uuid" => never_if(operands.iter().all(is_never)),
                _ => Null::Unknown,
            },
        }
    }

    /// The columns whose values can be told from that of an expression, as it is injective in them.
    fn recoverable(&self, expr: ExprId) -> Vec<Value> {
        let (tree, operands) = (self.tree, &self.tree[expr].operands[..]);
        let is_fixed = |expr: &ExprId| match &tree[*expr].kind {
            ExprKind::Interval { part, .. } => {
                part == "DAY" && tree[*expr].operands.iter().all(|it| integer(tree, *it).is_some())
            }
            _ => matches!(literal(tree, *expr), Some(Literal::String(_))) || integer(tree, *expr).is_some(),
        };
        let varying = operands.iter().copied().filter(|operand| !is_fixed(operand)).exactly_one().ok();
        let is_exact = |expr: &ExprId| {
            self.query
                .type_of(*expr)
                .is_some_and(|it| matches!(it.of, Type::Int | Type::Numeric | Type::Date | Type::String))
        };
        let inner = match &tree[expr].kind {
            _ if self.is_whole_leaf(expr) => return self.named(expr).into_iter().collect(),
            ExprKind::Nested | ExprKind::Tuple | ExprKind::Struct(_) => operands.to_vec(),
            ExprKind::Binary(Operator::Concat) | ExprKind::Negate => varying.into_iter().collect(),
            ExprKind::Binary(Operator::Add | Operator::Subtract) => varying.filter(is_exact).into_iter().collect(),
            ExprKind::Cast { to, .. } if to.name == "STRING" && operands.len() == 1 => {
                varying.filter(is_exact).into_iter().collect()
            }
            _ => match &*self.function_name(expr) {
                "concat" | "date_add" | "date_sub" | "to_json_string" if operands.last().is_some() => {
                    let is_amount = |it: &ExprId| matches!(tree[*it].kind, ExprKind::Interval { .. });
                    varying.filter(|it| !is_amount(it)).into_iter().collect()
                }
                _ => Vec::new(),
            },
        };
        inner.into_iter().flat_map(|operand| self.recoverable(operand)).collect()
    }
}
