//! The input of `new effective-dates`: a raw table or a product's, whose rows are versions of a key.

use cortex_model::conventions::SOURCE_STAMP;
use cortex_model::project::annotation::KEY_MARK;
use cortex_model::project::{Instance, SapVersion};
use cortex_model::render::Quoting;
use cortex_model::sap::{self, CLIENT_NAMES, Field, Kind, RECORD_STAMP};
use cortex_model::workspace::{Publication, Snapshot, TableView};
use cortex_sql::keywords;
use cortex_sql::types::Type;
use itertools::Itertools;

use super::foundation::{Foundation, RawTable};
use super::selection::{MAIN, Selection};
use super::table::{NewQuery, reference};
use super::{EffectiveDates, unknown};
use crate::edits::patterns::{self, NewColumn};
use crate::edits::{Refusal, audit, columns};

/// The column that Data Services takes for the effective date by itself.
const USUAL_DATE: &str = "effdt";

pub(super) struct History {
    pub name: String,
    /// Its columns, up to its last join.
    pub query: NewQuery,
    pub versions: Vec<SapVersion>,
    /// The table and its alias, as they follow `FROM`.
    pub relation: String,
    /// The client first.
    pub keys: Vec<NewColumn>,
    pub effective: NewColumn,
    /// What makes a date of `effective`, where it is none.
    pub as_date: Option<String>,
    pub sequence: Option<NewColumn>,
    /// The stamp's column, and what `getFilter` takes for it.
    pub stamp: Option<(String, String)>,
    /// What holds for a row that is not deleted.
    pub live_conditions: Vec<String>,
}

impl History {
    /// Looks among the module's own tables, then in each of its dependencies.
    pub fn find(snapshot: &Snapshot, instance: &Instance, request: &EffectiveDates) -> Result<Self, Refusal> {
        let dependencies = instance.sources.iter().map(|(key, source)| (Some(key.as_str()), &source.dataset));
        let datasets = dependencies.chain([(None, &instance.target)]).collect_vec();
        let dependency_of = |publication: &Publication| {
            let homes =
                datasets.iter().filter(|(_, dataset)| publication.target.dataset.as_ref() == Some(&dataset.name));
            let module = snapshot.project().module_at(&publication.path).map(|module| &module.path);
            // Products often share a dataset, so the module decides which dependency a table is read through.
            let module_of = |key: Option<&str>| match key {
                Some(key) => snapshot.project().provider(&instance.sources[key]).map(|provider| &provider.module_path),
                None => Some(&instance.module_path),
            };
            homes.map(|(key, _)| *key).find(|key| module_of(*key) == module)
        };
        snapshot.find_publications();
        let published = snapshot.publications_named(&request.from).iter();
        let published =
            published.filter_map(|publication| Some((publication, dependency_of(publication)?))).collect_vec();
        if let Some(&(publication, dependency)) = published.first() {
            let serves =
                |version: &SapVersion| published.iter().any(|(publication, _)| publication.serves(Some(*version)));
            let versions = instance.versions.iter().copied().filter(serves).collect();
            return Self::of_publication(snapshot, publication, dependency, versions, request);
        }

        let is_foundation =
            |source: &&_| snapshot.project().provider(source).is_some_and(|provider| provider.is_foundation);
        let foundations = instance.sources.iter().filter(|(_, source)| is_foundation(source));
        let foundations = foundations.map(|(key, source)| Foundation::new(snapshot, key, Some(&source.dataset)));
        let tables = foundations.map(|foundation| (foundation.table(&request.from), foundation));
        let Some((table, foundation)) = tables.find_or_first(|(table, _)| table.is_ok()) else {
            let names = snapshot.publications().filter(|publication| dependency_of(publication).is_some());
            let statement = format!("Neither the module nor its dependencies have a table `{}`", request.from);
            return Err(unknown(statement, &request.from, names.map(|publication| &publication.target.name).sorted()));
        };
        Self::of_raw_table(&foundation, table?, &instance.versions, request)
    }

    fn of_raw_table(
        foundation: &Foundation,
        table: RawTable,
        versions: &[SapVersion],
        request: &EffectiveDates,
    ) -> Result<Self, Refusal> {
        let (sap, reference) = (table.sap.clone(), table.reference.clone());
        let mut selection = Selection::new(foundation, table, versions)?;
        let alias = selection.sources[MAIN].alias.clone();
        let date_name = request.effective_date.as_deref().or(sap.field(USUAL_DATE).map(|_| USUAL_DATE));
        let date_name = date_name.ok_or_else(no_date)?;
        let mut select = |name: &str| {
            let (source, field) = selection.find(name)?;
            if field.kind == Kind::Amount {
                return Err(Refusal(format!("`{name}` is an amount, so it cannot be a key, a date or a sequence.")));
            }
            Ok((selection.add(source, &field)?, field))
        };
        let key_names = sap.client.iter().map(AsRef::as_ref).chain(request.key.iter().map(String::as_str));
        let keys: Vec<_> = key_names.map(|name| select(name).map(|(column, _)| column)).try_collect()?;
        let (effective, field) = select(date_name)?;
        let sequence = request.sequence.as_deref().map(select).transpose()?.map(|(column, _)| column);
        selection.add_fields(&request.fields)?;

        let deletion_marks = [
            ("operation_flag", patterns::is_not_deletion(Some(&alias))),
            ("is_deleted", format!("{alias}.is_deleted IS NOT TRUE")),
        ];
        let is_usable = |name: &str| {
            sap.field(name).is_some_and(|field| name != "is_deleted" || field.bigquery_type == Some(Type::Bool))
        };
        let (query, versions) = selection.finish()?;
        Ok(Self {
            name: sap.name.to_uppercase(),
            query,
            versions,
            relation: format!("${{{reference}}} AS {alias}"),
            keys,
            as_date: field_as_date(&field, &effective)?,
            effective,
            sequence,
            stamp: sap.field(RECORD_STAMP).map(|_| (format!("{alias}.{RECORD_STAMP}"), alias.clone())),
            live_conditions: deletion_marks
                .into_iter()
                .filter(|(name, _)| is_usable(name))
                .map(|(_, sql)| sql)
                .collect(),
        })
    }

    fn of_publication(
        snapshot: &Snapshot,
        publication: &Publication,
        dependency: Option<&str>,
        versions: Vec<SapVersion>,
        request: &EffectiveDates,
    ) -> Result<Self, Refusal> {
        let name = &publication.target.name;
        let definition = snapshot.definition(&publication.path);
        let variant = definition.as_ref().and_then(|definition| definition.views(snapshot).nth(publication.variant));
        let table = variant.and_then(|variant| variant.tables().nth(publication.action));
        let table = table.filter(|table| table.table.summary.complete && !versions.is_empty());
        let table = table.ok_or_else(|| Refusal(format!("The columns of `{name}` are unknown for this module.")))?;

        let alias = if keywords::is_plain_identifier(name) { name.as_str() } else { "source" };
        let all = product_columns(table, alias);
        let find = |wanted: &str| {
            let found = all.iter().find(|(column, _)| column.name.eq_ignore_ascii_case(wanted)).cloned();
            let names = all.iter().map(|(column, _)| &column.name);
            found.ok_or_else(|| unknown(format!("`{name}` has no column `{wanted}`"), wanted, names))
        };
        let ending_in = |fields: &[&str]| {
            all.iter().find(|(column, _)| fields.iter().any(|field| sap::has_suffix(&column.name, field)))
        };
        let (effective, date_type) = match &request.effective_date {
            Some(wanted) => find(wanted)?,
            None => ending_in(&[USUAL_DATE]).cloned().ok_or_else(no_date)?,
        };
        let named = |names: &[String]| names.iter().map(|name| Ok(find(name)?.0)).collect::<Result<Vec<_>, Refusal>>();
        let client = ending_in(&CLIENT_NAMES).map(|(column, _)| column.clone());
        let keys = client.into_iter().chain(named(&request.key)?).collect_vec();
        let sequence = named(request.sequence.as_slice())?.pop();
        let others = if request.fields.is_empty() {
            all.iter().map(|(column, _)| column.clone()).collect()
        } else {
            named(&request.fields)?
        };
        let columns = keys.iter().chain([&effective]).chain(&sequence).chain(&others).unique_by(|column| &column.name);

        let relation = format!("${{{}}} AS {alias}", reference(dependency, name));
        let query = NewQuery {
            columns: columns.cloned().collect(),
            clauses: vec![format!("FROM {relation}")],
            reads: dependency.map(|key| (key.into(), name.clone())).into_iter().collect(),
            ..NewQuery::default()
        };
        let stamp = table.table.summary.column(&SOURCE_STAMP.into()).map(|_| format!("{alias}.{SOURCE_STAMP}"));
        Ok(Self {
            name: name.to_string(),
            query,
            versions,
            relation,
            keys,
            as_date: as_date(date_type, &effective)?,
            effective,
            sequence,
            stamp: stamp.map(|stamp| (stamp.clone(), stamp)),
            live_conditions: Vec::new(),
        })
    }
}

/// The columns of a product's table but its audit columns, each with its type.
fn product_columns(table: TableView, alias: &str) -> Vec<(NewColumn, Option<Type>)> {
    let fields = columns::fields(table).into_iter().filter(|field| audit::description(&field.name).is_none());
    let annotation = table.build.annotation.as_ref().and_then(|path| table.snapshot.files().get(path));
    let annotation = annotation.map(|file| cortex_model::project::annotation::Annotation::new(file));
    fields
        .map(|field| {
            let written = annotation.and_then(|annotation| annotation.field(&field.name)?.label());
            let description = written.unwrap_or(field.description.trim_end_matches(KEY_MARK));
            let sql = Quoting::Template.escape(&format!("{alias}.{}", keywords::identifier(&field.name)));
            let known_type = table.table.summary.column(&field.name).and_then(|column| column.value_type.clone());
            (NewColumn::new(sql, field.name.as_str(), description), known_type.map(|known| known.of))
        })
        .collect()
}

fn field_as_date(field: &Field, column: &NewColumn) -> Result<Option<String>, Refusal> {
    match (field.kind, field.bigquery_type.clone()) {
        (Kind::ValidFrom | Kind::ValidTo, _) => as_date(Some(Type::Timestamp), column),
        (Kind::Date | Kind::PrimaryDate, Some(Type::String)) => Ok(Some(patterns::date_from_text(&column.sql))),
        (Kind::InvertedDate, Some(Type::String)) => Ok(Some(patterns::date_from_inverted(&column.sql))),
        (_, known_type) => as_date(known_type, column),
    }
}

fn as_date(known_type: Option<Type>, column: &NewColumn) -> Result<Option<String>, Refusal> {
    match known_type {
        None | Some(Type::Date) => Ok(None),
        Some(Type::Timestamp | Type::Datetime) => Ok(Some(format!("DATE({})", column.sql))),
        Some(other) => {
            Err(Refusal(format!("The effective date must be a date, but `{}` is a {}.", column.sql, other.name())))
        }
    }
}

fn no_date() -> Refusal {
    Refusal(format!("The table has no column `{USUAL_DATE}`, so name the effective date with --effective-date."))
}
