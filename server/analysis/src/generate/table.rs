//! Adds a table to a module: its definition, annotation, settings entry and the manifest's tables.

use std::collections::BTreeSet;

use cortex_model::conventions::{LOAD_STAMP, SOURCE_STAMP};
use cortex_model::path::FilePath;
use cortex_model::project::annotation::KEY_MARK;
use cortex_model::project::layout::{ANNOTATIONS, DEFINITIONS};
use cortex_model::project::table_settings::table_entries;
use cortex_model::project::{Module, SapVersion, version_folder};
use cortex_model::text::Name;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::definition::NewDefinition;
use super::{Generated, check_name};
use crate::edits::annotation::{self, NewField};
use crate::edits::patterns::{self, NewColumn, script_string};
use crate::edits::yaml::New;
use crate::edits::{Change, Draft, Refusal, audit, layout, manifest, script, table_settings};

pub(super) struct NewTable {
    pub name: String,
    pub description: String,
    pub is_incremental: bool,
    pub versions: Vec<SapVersion>,
    pub keys: Vec<String>,
    /// Settings that the definition reads from `tableConfig`.
    pub variables: Vec<(&'static str, String)>,
    /// JavaScript that follows the requires.
    pub constants: String,
    pub pre_operations: Option<String>,
    pub query: NewQuery,
}

/// A query as it is typed in a template.
#[derive(Default)]
pub(super) struct NewQuery {
    /// Names and bodies.
    pub ctes: Vec<(String, String)>,
    pub columns: Vec<NewColumn>,
    /// All that follows the select list.
    pub clauses: Vec<String>,
    /// The standard includes that it calls.
    pub helpers: BTreeSet<&'static str>,
    /// What the manifest must list: dependency keys and tables.
    pub reads: Vec<(Name, Name)>,
    pub notes: Vec<String>,
}

impl NewTable {
    pub fn add_to(self, mut draft: Draft, module_path: &str) -> Result<Generated, Refusal> {
        let snapshot = draft.snapshot().clone();
        let module = snapshot.project().module(module_path).ok_or_else(|| unfit("its folder is out of reach"))?;
        check_table_name(&snapshot, module, &self.name, &self.versions)?;
        let path = definition_path(&snapshot, module, &self.name, &self.versions);

        let model = snapshot.files().get(&module.manifest.path).map_or("", |file| file.text());
        let mut change = Change::default();
        change.create(&path, layout::with_line_breaks_of(model, &self.definition(&snapshot)));
        let entry = table_settings::add_entry(snapshot.files(), module, &self.name, &self.versions, &self.settings());
        change.merge(entry.ok_or_else(|| unfit("the module's table settings do not parse"))?);
        draft.apply(&change);

        for (key, table) in self.query.reads.iter().unique() {
            let listed = draft.step(|snapshot| {
                let module = snapshot.project().module(module_path)?;
                manifest::add_table(snapshot.files(), module, key, table, &self.versions)
            });
            listed.ok_or_else(|| unfit("its sources cannot be added to the manifest"))?;
        }
        let annotated = draft.step(|snapshot| {
            let build = snapshot.project().builds(&path).first()?;
            annotation::create(snapshot.files(), build, &self.description, &self.fields())
        });
        annotated.ok_or_else(|| unfit("the build would not see its definition"))?;

        let mut notes = self.query.notes;
        notes.extend(own_settings_notes(&snapshot, module_path));
        Ok(Generated { change: draft.finish(), definition: path, notes })
    }

    fn materialization(&self) -> &'static str {
        if self.is_incremental { "incremental" } else { "table" }
    }

    fn definition(&self, snapshot: &Snapshot) -> String {
        let definition = NewDefinition {
            materialization: self.materialization(),
            own_name: None,
            keys: &self.keys,
            helpers: &self.query.helpers,
            constants: &self.constants,
            pre_operations: self.pre_operations.as_deref(),
            query: &self.query.text(),
        };
        definition.text(snapshot)
    }

    fn settings(&self) -> New {
        let variables = self.variables.iter().map(|(key, value)| (*key, New::Quoted(value.clone())));
        settings_entry(self.materialization(), variables)
    }

    fn fields(&self) -> Vec<NewField> {
        let field = |column: &NewColumn| {
            let mark = if self.keys.contains(&column.name) { KEY_MARK } else { "" };
            NewField::new(&column.name, format!("{}{mark}", column.description))
        };
        self.query.columns.iter().map(field).collect()
    }
}

impl NewQuery {
    pub fn text(&self) -> String {
        let ctes = self.ctes.iter().map(|(name, body)| format!("{name} AS (\n{}\n)", indented(body))).join(",\n");
        if ctes.is_empty() { self.select() } else { format!("WITH {ctes}\n{}", self.select()) }
    }

    /// Without its CTEs.
    pub fn select(&self) -> String {
        let items = self.columns.iter().map(NewColumn::item).join(",\n");
        format!("SELECT\n{}\n{}", indented(&items), self.clauses.join("\n"))
    }

    /// Ends the select list. Without a source's stamp, both columns hold the time of the load.
    pub fn add_audit_columns(&mut self, source_stamp: Option<String>) {
        self.columns.push(audit_column(SOURCE_STAMP, source_stamp.as_deref().unwrap_or(audit::LOAD_TIME)));
        self.columns.push(audit_column(LOAD_STAMP, audit::LOAD_TIME));
    }

    /// The clause that keeps the rows that changed since the last load. `stamped` is what `getFilter` takes.
    pub fn incremental_filter(&mut self, stamped: &[String]) -> String {
        self.helpers.extend(["incremental", "sql_helper"]);
        patterns::dynamic_where("sql_helper", &indented(&filter_call(stamped)))
    }
}

/// Where a definition goes: in a version's folder, unless it serves all of the module's.
pub(super) fn definition_path(snapshot: &Snapshot, module: &Module, name: &str, versions: &[SapVersion]) -> FilePath {
    let built = snapshot.project().instances_of(&module.path).flat_map(|instance| &instance.versions);
    let supported = module.manifest.dependencies.iter().flat_map(|dependency| &dependency.supported_versions);
    let serves_all = built.chain(supported).all(|version| versions.contains(version));
    let folder = versions.first().filter(|_| !serves_all).map_or("", |version| version.as_str());
    module.folder.join(&format!("{DEFINITIONS}/{folder}/{name}.js"))
}

pub(super) fn settings_entry(materialization: &str, variables: impl Iterator<Item = (&'static str, New)>) -> New {
    let tags = New::FlowList(vec![New::text("sap"), New::text("dataproduct")]);
    New::map([("materializationType", New::text(materialization)), ("dataformTags", tags)].into_iter().chain(variables))
}

pub(super) fn own_settings_notes(snapshot: &Snapshot, module_path: &str) -> Vec<String> {
    let paths = snapshot.project().instances_of(module_path).filter_map(|instance| instance.settings_path.as_ref());
    let note =
        |path| format!("The module is configured with {path}, so copy the new entry of the default settings there.");
    paths.unique().map(|path| note(snapshot.shown(path))).collect()
}

/// Holds that a module can take a new table of this name for `versions`, or without any, for some version.
pub(super) fn check_table_name(
    snapshot: &Snapshot,
    module: &Module,
    name: &str,
    versions: &[SapVersion],
) -> Result<(), Refusal> {
    check_name("a table", name)?;
    let is_namesake = |path: &&FilePath| path.stem().eq_ignore_ascii_case(name);
    let is_wanted = |version: Option<SapVersion>| version.is_none_or(|version| versions.contains(&version));
    let namesakes = module.definitions.iter().filter(|(path, _)| is_namesake(&path)).collect_vec();
    // A variant shares its name with the definition for the other version.
    let is_variant = !namesakes.is_empty() && !namesakes.iter().any(|(_, version)| is_wanted(*version));
    let annotations = module.folder.join(ANNOTATIONS);
    let is_in_the_way = |path: &&FilePath| match is_variant {
        true => version_folder(path, &annotations).flatten().is_some_and(|version| versions.contains(&version)),
        false => path.parent().as_ref() != Some(&module.folder),
    };
    let own_files = snapshot.files().below(&module.folder).map(|file| &file.path);
    let taken = own_files.filter(is_namesake).find(is_in_the_way).or(publisher(snapshot, module, name, versions));
    if let Some(path) = taken {
        return Err(Refusal(format!("The name `{name}` is taken by {}. Choose another.", snapshot.shown(path))));
    }
    let settings = snapshot.files().get(&module.default_settings_path());
    let mut entries = settings.into_iter().flat_map(|file| table_entries(file.yaml().root()));
    if !is_variant && entries.any(|(entry, _)| entry.name().eq_ignore_ascii_case(name)) {
        return Err(Refusal(format!("The module's table settings already have an entry `{name}`.")));
    }
    Ok(())
}

/// The definition that has a table of this name in a dataset of the module. Its own count only for `versions`.
pub(super) fn publisher<'a>(
    snapshot: &'a Snapshot,
    module: &Module,
    name: &str,
    versions: &[SapVersion],
) -> Option<&'a FilePath> {
    let targets = snapshot.project().instances_of(&module.path).map(|instance| &instance.target).collect_vec();
    snapshot.find_publications();
    let found = snapshot.publications_named(name).iter().find(|publication| {
        let counts = !publication.path.is_within(&module.folder)
            || versions.iter().any(|version| publication.serves(Some(*version)));
        counts && targets.iter().any(|target| publication.target.dataset.as_ref() == Some(&target.name))
    });
    found.map(|publication| &publication.path)
}

pub(super) fn audit_column(name: &str, sql: &str) -> NewColumn {
    NewColumn::new(sql, name, audit::description(name).unwrap_or_default())
}

pub(super) fn filter_call(stamped: &[String]) -> String {
    patterns::filter_call("incremental", "ctx", stamped)
}

/// The `ctx.ref(…)` of a table of a dependency, or without one, of the module itself.
pub(super) fn reference(dependency: Option<&str>, table: &str) -> String {
    let dataset = match dependency {
        Some(key) if script::is_identifier(key) => format!("sources.{key}.datasetId"),
        Some(key) => format!("sources[{}].datasetId", script_string(key)),
        None => "targetDatasetId".to_owned(),
    };
    format!("ctx.ref(moduleConfig.{dataset}, {})", script_string(table))
}

pub(super) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).join("\n")
}

pub(super) fn unfit(cause: &str) -> Refusal {
    Refusal(format!("The table cannot be added, as {cause}."))
}
