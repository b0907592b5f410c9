//! Makes a plan: follows a table's reads upstream, and keeps only the columns that are needed.

use cortex_model::conventions::{SOURCE_STAMP, SapQuery, StoredTable};
use cortex_model::render::{ActionKind, Role};
use cortex_model::test_files::{NamedSource, TableHandle};
use cortex_model::text::{Location, Name, TextRange, fold_case};
use cortex_model::workspace::{Snapshot, TableView};
use cortex_sql::resolve::{Listed, Schema};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::options::{self, Assertion, Check};
use super::program::Program;
use super::script::{self, table_key};
use super::sources::{SourceTable, holder};
use super::{Needs, Plan, guessing, pruning};
use crate::fault::Fault;

/// No real chain of products is nearly this long.
const MOST_UPSTREAM_TABLES: usize = 200;

impl Plan {
    pub fn new(snapshot: &Snapshot, tested: &TableHandle, needs: &Needs) -> Result<Self, Fault> {
        let mut planner =
            Planner { snapshot, needs, sources: Vec::new(), computed: Vec::new(), wanted: FxHashMap::default() };
        planner.visit(tested, &mut Vec::new())?;
        planner.computed.pop();

        let view = tested.view(snapshot);
        let own_key = script::own_key(view);
        let mut assertions = options::assertions(view, &own_key);
        if needs.has_module_assertions {
            assertions.extend(planner.module_assertions(tested)?);
        }
        let asserted = assertions.iter().map(|assertion| assertion.check.columns()).collect::<Option<Vec<_>>>();
        let named = needs.columns.iter().copied().chain(asserted.iter().flatten().copied().flatten().map(Name::as_str));
        planner.wanted.entry(own_key).or_default().extend(named.map(|name| fold_case(&name.into())));
        let table = planner.program(view, needs.copies.filter(|_| asserted.is_some()))?;

        // A table's readers have said which of its columns they need by the time that its turn comes.
        let mut upstream = Vec::new();
        for handle in std::mem::take(&mut planner.computed).into_iter().rev() {
            let program = planner.program(handle.view(snapshot), Some(0));
            let program = program.map_err(|fault| fault.during(&format!("in `{}`, upstream: ", handle.name())))?;
            upstream.push((handle, program));
        }
        upstream.reverse();
        Ok(Self { tested: tested.clone(), sources: planner.sources, upstream, table, assertions })
    }
}

struct Planner<'a> {
    snapshot: &'a Snapshot,
    needs: &'a Needs<'a>,
    sources: Vec<SourceTable>,
    computed: Vec<TableHandle>,
    /// The columns that are read of each computed table, by its key. `*` stands for whole rows.
    wanted: FxHashMap<Name, FxHashSet<Name>>,
}

const WHOLE_ROWS: &str = "*";

impl Planner<'_> {
    /// `readers` are the keys of the tables that wait for this one.
    fn visit(&mut self, handle: &TableHandle, readers: &mut Vec<Name>) -> Result<(), Fault> {
        let view = handle.view(self.snapshot);
        let refuse = |reason: String| Err(Fault::not_run(&Location::new(view.path(), view.action.range), reason));
        readers.push(script::own_key(view));
        for (target, table) in view.table.reads().filter_map(|(target, table)| Some((target, table?))) {
            let (key, upstream) = (table_key(table), handle.upstream(self.snapshot, target));
            if self.is_known(&key) {
                continue;
            }
            let named = NamedSource { name: target.name.clone(), table: table.clone() };
            let given = self.needs.given.iter().filter(|(name, _)| named.is_called(name)).collect_vec();
            match upstream {
                Some(upstream) if given.is_empty() && upstream.view(self.snapshot).is_published() => {
                    if readers.contains(&key) {
                        return refuse(format!("`{}` and `{}` read each other", view.name(), target.name));
                    }
                    if readers.len() + self.computed.len() > MOST_UPSTREAM_TABLES {
                        return refuse(format!("it reads more than {MOST_UPSTREAM_TABLES} tables of products"));
                    }
                    self.visit(&upstream, readers)?;
                }
                Some(_) if given.is_empty() => {
                    return refuse(format!(
                        "no query builds `{}`, so only a written test can give its rows",
                        target.name
                    ));
                }
                _ => {
                    let product_key = upstream.iter().flat_map(|it| &it.view(self.snapshot).action.unique_keys);
                    let product_key = product_key.map(|named| named.name.clone()).collect_vec();
                    let mut source = SourceTable::new(key, named.name, named.table, &product_key);
                    // A star passes on whatever a table has, listed or not.
                    let columns = given.iter().flat_map(|(_, columns)| columns);
                    for column in
                        columns.filter(|name| matches!(table.column(&fold_case(&(**name).into())), Listed::Maybe))
                    {
                        source.add(&table.spelling(&(*column).into()));
                    }
                    self.sources.push(source);
                }
            }
        }
        readers.pop();
        self.computed.push(handle.clone());
        Ok(())
    }

    fn is_known(&self, key: &Name) -> bool {
        self.sources.iter().any(|source| source.key == *key)
            || self.computed.iter().any(|handle| script::own_key(handle.view(self.snapshot)) == *key)
    }

    fn program(&mut self, table: TableView, copies: Option<usize>) -> Result<Program, Fault> {
        let dropped = copies.map(|copies| self.droppable(table, copies)).unwrap_or_default();
        let removals = |query: &SapQuery| {
            let copies = (query.sql.role == Role::Query && !dropped.is_empty()).then(|| pruning::plain_copies(query));
            let copies = copies.into_iter().flatten().filter(|copy| dropped.contains(&copy.name));
            copies.map(|copy| pruning::removal(query, &copy)).collect_vec()
        };
        for query in table.table.queries() {
            self.note_reads(query, &removals(query).iter().map(|edit| edit.range).collect_vec());
        }
        let is_verbatim = self.needs.is_verbatim && copies.is_none();
        let further_edits = |query: &SapQuery| match is_verbatim {
            true => Vec::new(),
            false => [removals(query), pruning::calendar_edits(query)].concat(),
        };
        Program::new(table, &further_edits)
    }

    /// The output columns that no one needs, in the full and the incremental query alike.
    fn droppable(&self, table: TableView, copies: usize) -> FxHashSet<Name> {
        let own_key = script::own_key(table);
        let mut needed = self.wanted.get(&own_key).cloned().unwrap_or_default();
        needed.extend(table.action.unique_keys.iter().map(|key| fold_case(&key.name)).chain([SOURCE_STAMP.into()]));
        let queries = table.table.queries();
        for query in queries {
            let own = query.columns().filter(|column| query.stored_in(*column).is_some_and(|it| query.is_own(it)));
            needed.extend(own.map(|column| fold_case(&query[column].name)));
        }
        let may_need_all = needed.contains(WHOLE_ROWS)
            || queries
                .iter()
                .any(|query| query.sql.role != Role::Query || !pruning::tables_read_whole(query).is_empty())
            || options::has_merge_condition(table);
        let Some((full, others)) = queries.split_first().filter(|_| !may_need_all) else { return FxHashSet::default() };

        let mut kept = FxHashMap::<_, usize>::default();
        let mut candidates = pruning::plain_copies(full);
        // A select needs an item.
        if full.output().is_some_and(|output| output.columns.len() == candidates.len()) && !candidates.is_empty() {
            candidates.remove(0);
        }
        candidates.retain(|copy| !needed.contains(&copy.name));
        candidates.retain(|copy| {
            let column = full.output().and_then(|output| output.get(&copy.name));
            // One copy of a field that a generated test may change shows a missed change as well as all would.
            let is_telling =
                column.and_then(|it| full.sap_field(it)).is_none_or(|it| it.known().is_none_or(|it| !it.is_key));
            let count = kept.entry((copy.table, column.and_then(|it| full.stored_in(full.original(it))))).or_default();
            let is_dropped = *count >= copies;
            *count += usize::from(is_telling);
            is_dropped
        });
        let mut dropped: FxHashSet<_> = candidates.into_iter().map(|copy| copy.name).collect();
        for query in others {
            let also: FxHashSet<_> = pruning::plain_copies(query).into_iter().map(|copy| copy.name).collect();
            dropped.retain(|name| also.contains(name));
        }
        dropped
    }

    /// Has each table supply the columns that a query reads outside the ranges that are `removed`.
    fn note_reads(&mut self, query: &SapQuery, removed: &[TextRange]) {
        let used = pruning::columns_in_use(query, removed);
        for column in query.columns().filter(|column| used.contains(column)) {
            let table = holder(query, column).and_then(|table| query.stored_table(table));
            table.into_iter().for_each(|table| self.need(table, &query[column].name));
        }
        for (name, tables) in pruning::excepted_names(query) {
            let may_have = |table: &&StoredTable| match table.column(&name.key()) {
                Listed::Yes(_) => true,
                Listed::Maybe => tables.len() == 1,
                Listed::No => false,
            };
            tables
                .iter()
                .filter_map(|table| query.stored_table(*table))
                .filter(may_have)
                .for_each(|table| self.need(table, &name.name));
        }
        for table in pruning::tables_read_whole(query).into_iter().sorted().filter_map(|it| query.stored_table(it)) {
            table.columns().iter().for_each(|(name, _)| self.need(table, name));
            self.wanted.entry(table_key(table)).or_default().insert(WHOLE_ROWS.into());
        }
        for (column, of) in guessing::guessed_types(query).into_iter().sorted_by_key(|(column, _)| *column) {
            let direct = holder(query, column)
                .and_then(|it| query.stored_table(it))
                .map(|it| (table_key(it), query[column].name.clone()));
            let behind = query.upstream_column(column).and_then(|(_, it)| it.field.as_ref());
            for (key, name) in direct.into_iter().chain(behind.map(|it| (it.table.name.clone(), it.name.clone()))) {
                let Some(source) = self.sources.iter_mut().find(|source| source.key == key && used.contains(&column))
                else {
                    continue;
                };
                let position = source.add(&name);
                let field = &mut source.fields[position];
                if field.is_guessed && field.of == cortex_sql::types::Type::String {
                    field.of = of.clone();
                }
            }
        }
    }

    fn need(&mut self, table: &StoredTable, column: &Name) {
        let key = table_key(table);
        match self.sources.iter_mut().find(|source| source.key == key) {
            Some(source) => _ = source.add(column),
            None => _ = self.wanted.entry(key).or_default().insert(fold_case(column)),
        }
    }

    /// The module's assertions that read the table, and otherwise only what the table reads too.
    fn module_assertions(&mut self, tested: &TableHandle) -> Result<Vec<Assertion>, Fault> {
        let (snapshot, view) = (self.snapshot, tested.view(self.snapshot));
        let own_key = script::own_key(view);
        let paths = view.build.module.definitions.iter().map(|(path, _)| path);
        let paths = paths.filter(|path| snapshot.files().get(path).is_some_and(|file| file.text().contains("assert")));
        let mut assertions = Vec::new();
        for handle in paths.flat_map(|path| TableHandle::all_in(snapshot, path)).collect_vec() {
            let assertion = handle.view(snapshot);
            let keys = assertion.table.reads().map(|(_, table)| table.map(table_key)).collect_vec();
            if assertion.action.kind == ActionKind::Assertion
                && !assertion.action.is_disabled
                && handle.version() == tested.version()
                && assertion.build.instance.id == view.build.instance.id
                && keys.contains(&Some(own_key.clone()))
                && keys.iter().all(|key| key.as_ref().is_some_and(|key| *key == own_key || self.is_known(key)))
            {
                let program = self.program(assertion, None)?;
                assertions.extend(program.query().map(|query| Assertion {
                    description: format!("the assertion `{}`", program.name),
                    check: Check::NoRows(query.clone()),
                    location: program.location.clone(),
                }));
            }
        }
        Ok(assertions)
    }
}
