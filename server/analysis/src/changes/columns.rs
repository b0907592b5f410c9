//! Compares what a table's SQL computes: its columns, their types and values, and its rows.

use cortex_model::render::{OnSchemaChange, Role};
use cortex_model::text::{Name, TextRange, TextSize, fold_case};
use cortex_model::workspace::{QueryView, TableView};
use cortex_sql::syntax::{Alteration, DdlClause, Statement, StatementKind, Verb};
use indexmap::IndexMap;
use itertools::Itertools;

use super::effects::{Effect, Effects, products};
use super::fingerprint::{Fingerprint, Fingerprints};
use super::tables::{Pair, failure, formerly_unknown, unknown};
use super::{ChangeKind, Difference, Impact, code, is_incremental};

struct Computed {
    rows: Fingerprint,
    /// The statements before and after the query that could change its rows, and all of them.
    operations: [Fingerprint; 2],
    /// By name in lower case.
    columns: IndexMap<Name, Column>,
    is_complete: bool,
}

struct Column {
    name: Name,
    of: Option<String>,
    values: Fingerprint,
    offset: TextSize,
}

pub(super) fn compare(pair: Pair, upstream: &Effects, effect: &mut Effect) -> Vec<Difference> {
    if let Some(differences) = compare_faulty(pair, upstream) {
        // A definition that fails writes nothing.
        effect.has_other_rows |= differences.iter().any(|it| it.impact != Impact::Breaking) || upstream.reach(pair.new);
        return differences;
    }
    let with_incremental_run = is_incremental(pair.old) && is_incremental(pair.new);
    let old = Computed::of(pair.old, with_incremental_run, &Effects::default());
    let new = Computed::of(pair.new, with_incremental_run, upstream);
    let mut differences = compare_names(pair, &old, &new, effect);

    // With the same SQL, whatever differs comes from another table.
    let is_edited = !pair.has_same_sql();
    let mut reads_change = false;
    let mut is_recomputed = |old: Fingerprint, new: Fingerprint| {
        let differs = old.hash != new.hash;
        reads_change |= new.reads_change && !differs || differs && !is_edited;
        (differs || new.reads_change, differs && is_edited)
    };
    let stale = |what: &str| if pair.keeps_rows() { format!("; stored rows keep {what}") } else { String::new() };
    for (key, before) in &old.columns {
        let Some(after) = new.columns.get(key) else { continue };
        let (has_other_values, is_own) = is_recomputed(before.values, after.values);
        let retyped = before.of.as_ref().zip(after.of.as_ref()).filter(|(before, after)| before != after);
        if let Some((before, of)) = retyped {
            let message = format!("{} changes from {} to {}", code(&after.name), code(before), code(of));
            differences.push(after.difference(ChangeKind::Retyped, Impact::Breaking, message + &stale("the old type")));
        } else if is_own {
            let message = format!("{} is computed differently{}", code(&after.name), stale("their old values"));
            differences.push(after.difference(ChangeKind::Recomputed, pair.impact_on_rows(), message));
        }
        effect.columns.extend((has_other_values || retyped.is_some()).then(|| key.clone()));
    }
    for (before, after, what) in [
        (old.rows, new.rows, "its tables, joins, filters or grouping change"),
        (old.operations[0], new.operations[0], "the statements that run with it change"),
    ] {
        let (has_other_rows, is_own) = is_recomputed(before, after);
        effect.has_other_rows |= has_other_rows;
        let message = format!("{what}{}", stale("what the old ones gave"));
        differences.extend(is_own.then(|| Difference::new(ChangeKind::Recomputed, pair.impact_on_rows(), message)));
    }
    if old.operations[0].hash == new.operations[0].hash && old.operations[1].hash != new.operations[1].hash {
        differences.push(Difference::new(ChangeKind::Options, Impact::Safe, "its grants or options change"));
    }
    differences.extend((reads_change && pair.keeps_rows()).then(|| from_upstream(pair, upstream)));
    differences
}

/// Nothing if both sides run and parse.
fn compare_faulty(pair: Pair, upstream: &Effects) -> Option<Vec<Difference>> {
    let fault = |table: TableView| {
        let in_sql =
            |view: QueryView| view.tree.errors.first().map(|it| (view.source(it.range).start(), it.message.clone()));
        failure(*table).or_else(|| table.queries().find_map(in_sql))
    };
    let all_tokens = |table: TableView| {
        let texts = table.queries().map(|view| Fingerprints::new(view, upstream).spelling(whole(view)).hash);
        texts.collect_vec()
    };
    Some(match (fault(pair.old), fault(pair.new)) {
        (None, None) => return None,
        _ if all_tokens(pair.old) == all_tokens(pair.new) => {
            Vec::from_iter((pair.keeps_rows() && upstream.reach(pair.new)).then(|| from_upstream(pair, upstream)))
        }
        (_, Some(fault)) => vec![unknown(fault)],
        (Some((_, cause)), None) => vec![formerly_unknown(&cause, pair.impact_on_rows())],
    })
}

fn from_upstream(pair: Pair, upstream: &Effects) -> Difference {
    let changed = products(pair.new).filter(|product| upstream.on(product, pair.new.build.version).next().is_some());
    let changed = changed.map(|product| &product.name).chain(upstream.changed_routines(pair.new));
    let names = changed.map(|name| code(name)).sorted().dedup().join(", ");
    let subject = if names.is_empty() { "a source" } else { &names };
    let message = format!("what it reads from {subject} changes; stored rows keep their old values");
    Difference::new(ChangeKind::Upstream, Impact::Refresh, message)
}

/// The columns that come, go, move or take another name.
fn compare_names(pair: Pair, old: &Computed, new: &Computed, effect: &mut Effect) -> Vec<Difference> {
    let mode = pair.keeps_rows().then_some(pair.new.action.on_schema_change);
    // A star over unknown columns may supply what is not listed. Its change counts as one of the rows.
    let mut added = new.only_in(old).filter(|_| old.is_complete || new.is_complete == old.is_complete).collect_vec();
    let removed = old.only_in(new).filter(|_| new.is_complete || new.is_complete == old.is_complete).collect_vec();
    let mut differences = Vec::new();
    for (key, before) in removed {
        effect.columns.insert(key.clone());
        let is_key = pair.new.action.unique_keys.iter().any(|it| it.name.eq_ignore_ascii_case(key));
        let consequence = match mode {
            None => "",
            Some(OnSchemaChange::Synchronize) if !is_key => "; the next run drops the old column",
            Some(_) => "; the next incremental run fails",
        };
        let Some(position) = added.iter().position(|(_, after)| after.values.hash == before.values.hash) else {
            let message = format!("{} is removed{consequence}", code(&before.name));
            differences
                .push(Difference { offset: None, ..before.difference(ChangeKind::Removed, Impact::Breaking, message) });
            continue;
        };
        let (new_key, after) = added.remove(position);
        effect.old_names.insert(new_key.clone(), key.clone());
        // A renamed column starts empty in the stored rows.
        effect.columns.extend((after.values.reads_change || pair.keeps_rows()).then(|| new_key.clone()));
        let message = format!("{} is renamed to {}{consequence}", code(&before.name), code(&after.name));
        let renamed = after.difference(ChangeKind::Renamed, Impact::Breaking, message);
        differences.push(Difference { column: Some(before.name.clone()), ..renamed });
    }
    for (key, after) in added {
        // It may take the place of a name that a reader found elsewhere.
        effect.columns.insert(key.clone());
        let (impact, consequence) = match mode {
            None => (Impact::Safe, ""),
            Some(OnSchemaChange::Fail) => (Impact::Breaking, "; under `FAIL`, the next incremental run fails"),
            Some(OnSchemaChange::Ignore) => {
                (Impact::Refresh, "; under `IGNORE`, the table lacks it until a full refresh")
            }
            Some(_) => (Impact::Refresh, "; it is NULL in stored rows"),
        };
        differences.push(after.difference(
            ChangeKind::Added,
            impact,
            format!("{} is added{consequence}", code(&after.name)),
        ));
    }
    let shared =
        old.columns.iter().filter_map(|(key, before)| Some((before, new.columns.get_full(key)?))).collect_vec();
    for (before, (_, _, after)) in shared.iter().filter(|(before, (_, _, after))| before.name != after.name) {
        // BigQuery ignores the case of a name, but Dataform's comparison of the schemas does not.
        let impact =
            if mode.is_none_or(|mode| mode == OnSchemaChange::Ignore) { Impact::Safe } else { Impact::Breaking };
        let consequence =
            if impact == Impact::Safe { "" } else { ", which an incremental run takes for another column" };
        let message = format!("{} is now spelled {}{consequence}", code(&before.name), code(&after.name));
        differences.push(Difference {
            column: Some(before.name.clone()),
            ..after.difference(ChangeKind::Renamed, impact, message)
        });
    }
    if !shared.iter().map(|(_, (position, ..))| position).is_sorted() {
        differences.push(Difference::new(ChangeKind::Reordered, Impact::Safe, "its columns come in another order"));
    }
    effect.has_other_shape = !differences.is_empty();
    differences
}

impl Computed {
    fn of(table: TableView, with_incremental_run: bool, upstream: &Effects) -> Self {
        let mut computed = Self {
            rows: Fingerprint::default(),
            operations: Default::default(),
            columns: IndexMap::new(),
            is_complete: table.table.summary.complete,
        };
        let runs = [false, true].into_iter().filter(|is_incremental| with_incremental_run || !is_incremental);
        for view in runs.filter_map(|is_incremental| table.main_query(is_incremental)) {
            let mut fingerprints = Fingerprints::new(view, upstream);
            let rows = view.query.root().map(|root| fingerprints.rows(root));
            computed.rows = computed.rows.and([rows.unwrap_or_else(|| fingerprints.everything(whole(view)))]);
            for (id, name) in view.query.named_columns() {
                let column = computed.columns.entry(fold_case(name)).or_insert_with(|| Column {
                    name: name.clone(),
                    of: view.query[id].value_type.as_ref().map(|found| found.of.to_string()),
                    values: Fingerprint::default(),
                    offset: view.column_source(id).start(),
                });
                column.values = column.values.and([fingerprints.column(id)]);
            }
        }
        let others = table.queries().filter(|view| view.query.sql.role != Role::Query);
        for view in others.filter(|view| with_incremental_run || !view.query.sql.incremental) {
            let mut fingerprints = Fingerprints::new(view, upstream);
            let in_incremental_run = table.action.incremental_run.iter().any(|sql| sql.text == view.query.sql.text);
            let run = (view.query.sql.role, view.query.sql.incremental, with_incremental_run && in_incremental_run);
            for statement in &view.tree.statements {
                let all = [Fingerprint::of(run), fingerprints.everything(statement.range)];
                let [on_rows, any] = computed.operations;
                computed.operations =
                    [if leaves_rows_alone(statement) { on_rows } else { on_rows.and(all) }, any.and(all)];
            }
        }
        computed
    }

    fn only_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Name, &'a Column)> {
        self.columns.iter().filter(|(key, _)| !other.columns.contains_key(*key))
    }
}

impl Column {
    fn difference(&self, kind: ChangeKind, impact: Impact, message: String) -> Difference {
        Difference { kind, column: Some(self.name.clone()), impact, message, offset: Some(self.offset) }
    }
}

fn leaves_rows_alone(statement: &Statement) -> bool {
    let sets_options = |clause: &DdlClause| matches!(clause, DdlClause::Action(Alteration::SetOptions(_)));
    match &statement.kind {
        StatementKind::Grant(_) => true,
        StatementKind::Ddl(ddl) => ddl.verb == Verb::Alter && ddl.clauses.iter().all(sets_options),
        _ => false,
    }
}

fn whole(view: QueryView) -> TextRange {
    TextRange::up_to(TextSize::of(view.sql()))
}
