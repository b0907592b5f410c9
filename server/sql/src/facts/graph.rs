//! Values, and the functional dependencies among them.
//!
//! `a` determines `b` if any two rows that agree in `a` agree in `b`, where two NULLs agree. Filters and joins keep such
//! a dependency, so a select starts from copies of its tables' graphs and only adds to them. The values behind a
//! `GROUP BY` stay in the graph, as those of any one row of the group.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut, Range};

use crate::resolve::ColumnId;
use crate::syntax::TableId;
use crate::text::Name;

/// A column, an expression, or the identity of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Value(NonZeroU32);

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    /// One for each node. None where the graph has left its statement, in which alone they have a meaning.
    labels: Vec<Label>,
    dependencies: Vec<Dependency>,
    lists: Vec<Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Node {
    pub role: Role,
    /// Whether it is NULL in the rows that its guard leaves alone.
    pub null: Null,
    /// The match of the innermost outer join that may make it NULL.
    pub guard: Option<Value>,
    /// The row that it is a property of. A computed value has those of its inputs.
    pub home: Option<Value>,
    /// Whether it is a stored or aggregated number, or a multiple of one, rather than a flag or a literal.
    pub is_measure: bool,
    /// Whether it is computed, and a condition ties it to another value.
    pub is_compared: bool,
    inputs: List,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Plain,
    /// Its inputs are a table's key, or the rows that it is made of.
    Row,
    /// A row of a `GROUP BY` or `DISTINCT`. Its inputs are the keys.
    Group,
    /// Whether an outer join has found a row, or which branch of a union has given it.
    Match,
    /// `ROW_NUMBER`, `RANK` or `DENSE_RANK`.
    Rank,
    /// Made from any other window function, so that a condition on it may keep one row of several.
    Windowed,
    /// Made from `MIN`, `MAX` or a subquery, so that a row that equals it may be the only one.
    Extreme,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Null {
    Never,
    #[default]
    Unknown,
    /// A stored column that is known to hold NULLs.
    Stored,
    Literal,
    /// A match that may fail, and then makes all that it guards NULL.
    Unmatched,
    /// NULL at least where this other value is, which is of one of the three kinds above.
    Like(Value),
}

/// What a value is called in its statement.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Label {
    #[default]
    None,
    Row(TableId),
    Match(TableId),
    /// A column of a stored table.
    Stored {
        table: TableId,
        name: Name,
    },
    /// What an item or a set operation makes.
    Computed(ColumnId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Dependency {
    premises: List,
    conclusions: List,
    /// A further premise: the match of an outer join, or the branch of a union, within which it holds.
    pub guard: Option<Value>,
    pub certainty: Certainty,
    /// Whether it matters only where its premises matter anyway, as the inverse of an expression does.
    is_incidental: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Certainty {
    Certain,
    /// Certain among the rows for which its guard has found a match.
    IfMatched,
    Possible,
}

/// A stretch of [`Graph::lists`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct List {
    start: u32,
    len: u32,
}

/// How far a graph had grown at some time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    nodes: usize,
    pub dependencies: usize,
}

impl Value {
    fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl Mark {
    /// Where a value is found in the copy of its graph that was made at this mark.
    pub fn copy_of(self, value: Value) -> Value {
        Value::at(self.nodes + value.index())
    }

    pub fn values_until(self, end: Self) -> Range<Value> {
        Value::at(self.nodes)..Value::at(end.nodes)
    }
}

impl Node {
    pub fn new(role: Role, null: Null) -> Self {
        Self { role, null, ..Self::default() }
    }

    pub fn is_row(&self) -> bool {
        matches!(self.role, Role::Row | Role::Group)
    }

    fn renumbered(self, inputs: List, new: impl Fn(Value) -> Value) -> Self {
        let null = if let Null::Like(cause) = self.null { Null::Like(new(cause)) } else { self.null };
        Self { null, guard: self.guard.map(&new), home: self.home.map(&new), inputs, ..self }
    }
}

impl Graph {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn mark(&self) -> Mark {
        Mark { nodes: self.nodes.len(), dependencies: self.dependencies.len() }
    }

    pub fn values_since(&self, mark: Mark) -> impl Iterator<Item = Value> + use<> {
        (mark.nodes..self.nodes.len()).map(Value::at)
    }

    pub fn label(&self, value: Value) -> &Label {
        &self.labels[value.index()]
    }

    pub fn labels(&self) -> impl Iterator<Item = (Value, &Label)> {
        self.labels.iter().enumerate().map(|(index, label)| (Value::at(index), label))
    }

    pub fn inputs(&self, value: Value) -> &[Value] {
        self.listed(self[value].inputs)
    }

    pub fn dependencies(&self) -> &[Dependency] {
        &self.dependencies
    }

    /// Its guard is among them.
    pub fn premises(&self, dependency: &Dependency) -> impl Iterator<Item = Value> + use<'_> {
        self.listed(dependency.premises).iter().copied().chain(dependency.guard)
    }

    pub fn conclusions(&self, dependency: &Dependency) -> &[Value] {
        self.listed(dependency.conclusions)
    }

    pub fn add(&mut self, node: Node, inputs: &[Value]) -> Value {
        let inputs = self.list(inputs.iter().copied());
        self.nodes.push(Node { inputs, ..node });
        self.labels.push(Label::None);
        Value::at(self.nodes.len() - 1)
    }

    /// A row that determines its parts, and that they determine with this certainty.
    pub fn add_row(&mut self, role: Role, parts: &[Value], certainty: Certainty) -> Value {
        let row = self.add(Node::new(role, Null::Never), parts);
        self.depend(parts, &[row], certainty);
        self.depend(&[row], parts, Certainty::Certain);
        row
    }

    pub fn set_label(&mut self, value: Value, label: Label) {
        self.labels[value.index()] = label;
    }

    pub fn depend(&mut self, premises: &[Value], conclusions: &[Value], certainty: Certainty) -> &mut Dependency {
        let (premises, conclusions) = (self.list(premises.iter().copied()), self.list(conclusions.iter().copied()));
        self.dependencies.push_mut(Dependency { premises, conclusions, guard: None, certainty, is_incidental: false })
    }

    /// Like `depend`, but no reason for [`Self::pruned`] to keep the premise.
    pub fn depend_incidentally(&mut self, premise: Value, conclusions: &[Value], certainty: Certainty) {
        self.depend(&[premise], conclusions, certainty).is_incidental = true;
    }

    /// Confines some dependencies to rows that agree in `guard`. One that has a guard is confined already.
    pub fn confine(&mut self, dependencies: Range<usize>, guard: Value) {
        for dependency in &mut self.dependencies[dependencies] {
            dependency.guard.get_or_insert(guard);
        }
    }

    /// Among some dependencies, makes each guess that a value is constant wait for `premise`.
    pub fn postpone_guesses(&mut self, dependencies: Range<usize>, premise: Value) {
        let premises = self.list(std::iter::once(premise));
        for position in dependencies {
            let dependency = &self.dependencies[position];
            let is_guess = dependency.premises.len == 0 && dependency.certainty == Certainty::Possible;
            if is_guess && self.conclusions(dependency).iter().all(|value| self[*value].role != Role::Match) {
                self.dependencies[position].premises = premises;
            }
        }
    }

    /// Leaves nothing certain.
    pub fn weaken(&mut self) {
        self.dependencies.iter_mut().for_each(|dependency| dependency.certainty = Certainty::Possible);
    }

    /// Adds a copy of another graph. See [`Mark::copy_of`].
    pub fn append(&mut self, other: &Self) -> Mark {
        let (mark, listed) = (self.mark(), self.lists.len() as u32);
        let moved = |list: List| List { start: list.start + listed, ..list };
        self.lists.extend(other.lists.iter().map(|value| mark.copy_of(*value)));
        self.nodes.extend(other.nodes.iter().map(|node| node.renumbered(moved(node.inputs), |it| mark.copy_of(it))));
        self.labels.extend_from_slice(&other.labels);
        self.labels.resize(self.nodes.len(), Label::None);
        self.dependencies.extend(other.dependencies.iter().map(|dependency| Dependency {
            premises: moved(dependency.premises),
            conclusions: moved(dependency.conclusions),
            guard: dependency.guard.map(|guard| mark.copy_of(guard)),
            ..*dependency
        }));
        mark
    }

    /// A copy without labels, of only what bears on some values. These are changed to their places in it.
    pub fn pruned(&self, wanted: &mut [Value]) -> Self {
        let mut count = 0;
        let mut next = || {
            count += 1;
            Value::at(count - 1)
        };
        let places: Vec<_> = self.bearing_on(wanted).into_iter().map(|is_kept| is_kept.then(&mut next)).collect();
        let place = |value: Value| places[value.index()];
        let kept = |list: List| self.listed(list).iter().filter_map(|value| place(*value));

        let mut pruned = Self::default();
        for (node, _) in self.nodes.iter().zip(&places).filter(|(_, place)| place.is_some()) {
            let inputs = pruned.list(kept(node.inputs));
            pruned.nodes.push(node.renumbered(inputs, |value| place(value).unwrap_or(value)));
        }
        for dependency in &self.dependencies {
            let can_apply = self.premises(dependency).all(|premise| place(premise).is_some());
            if can_apply && kept(dependency.conclusions).next().is_some() {
                let (premises, conclusions) =
                    (pruned.list(kept(dependency.premises)), pruned.list(kept(dependency.conclusions)));
                let guard = dependency.guard.and_then(place);
                pruned.dependencies.push(Dependency { premises, conclusions, guard, ..*dependency });
            }
        }
        wanted.iter_mut().for_each(|value| *value = place(*value).unwrap_or(*value));
        pruned
    }

    pub fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.dependencies.shrink_to_fit();
        self.lists.shrink_to_fit();
    }

    /// For each value, whether a chain of dependencies or inputs leads from it to a wanted one.
    fn bearing_on(&self, wanted: &[Value]) -> Vec<bool> {
        let concluding = DependencyIndex::new(self, |dependency| self.conclusions(dependency).iter().copied());
        let (mut is_kept, mut is_followed) = (vec![false; self.size()], vec![false; self.dependencies.len()]);
        let compared = self.values_since(Mark::default()).filter(|value| self[*value].is_compared);
        let mut pending: Vec<_> = compared.chain(wanted.iter().copied()).collect();
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut is_kept[value.index()], true) {
                continue;
            }
            let node = &self[value];
            let cause = if let Null::Like(cause) = node.null { Some(cause) } else { None };
            pending.extend(self.inputs(value).iter().copied().chain(node.guard).chain(node.home).chain(cause));
            for position in concluding.of(value) {
                let dependency = &self.dependencies[position];
                if !dependency.is_incidental && !std::mem::replace(&mut is_followed[position], true) {
                    pending.extend(self.premises(dependency));
                }
            }
        }
        is_kept
    }

    fn list(&mut self, values: impl Iterator<Item = Value>) -> List {
        let start = self.lists.len();
        self.lists.extend(values);
        List { start: start as u32, len: (self.lists.len() - start) as u32 }
    }

    fn listed(&self, list: List) -> &[Value] {
        &self.lists[list.start as usize..][..list.len as usize]
    }
}

impl Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl IndexMut<Value> for Graph {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.index()]
    }
}

/// For each value, the positions of the dependencies that mention it in some way.
#[derive(Clone, Debug)]
pub(super) struct DependencyIndex {
    starts: Vec<u32>,
    positions: Vec<u32>,
}

impl DependencyIndex {
    pub fn new<I: Iterator<Item = Value>>(graph: &Graph, mentioned: impl Fn(&Dependency) -> I) -> Self {
        let mut starts = vec![0; graph.size() + 1];
        graph.dependencies.iter().flat_map(&mentioned).for_each(|value| starts[value.index()] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Each entry is now the end of its stretch, which is filled from the back.
        let mut positions = vec![0; total as usize];
        for (position, dependency) in graph.dependencies.iter().enumerate().rev() {
            for value in mentioned(dependency) {
                starts[value.index()] -= 1;
                positions[starts[value.index()] as usize] = position as u32;
            }
        }
        Self { starts, positions }
    }

    pub fn of(&self, value: Value) -> impl Iterator<Item = usize> {
        let stretch = self.starts[value.index()] as usize..self.starts[value.index() + 1] as usize;
        self.positions[stretch].iter().map(|position| *position as usize)
    }
}
