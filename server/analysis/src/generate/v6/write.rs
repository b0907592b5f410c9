//! Adds translated views to a module: definitions, settings, the manifest's tables and annotations.

use std::collections::{BTreeMap, BTreeSet};

use cortex_model::path::FilePath;
use cortex_model::project::{Module, SapVersion};
use cortex_model::workspace::Snapshot;
use heck::ToTitleCase;
use itertools::Itertools;

use super::files::Flavour;
use super::translate::Translation;
use super::variables::Values;
use crate::edits::{Change, Draft, Refusal, annotation, columns, layout, manifest, table_settings};
use crate::generate::definition::NewDefinition;
use crate::generate::table::{check_table_name, definition_path, publisher, settings_entry, unfit};

type Translated<'a> = (&'a Flavour<'a>, Translation);

/// Gives the first definition.
pub(super) fn add_views(
    draft: &mut Draft,
    module_path: &str,
    sap_key: &str,
    translated: &[Translated],
    values: &Values,
) -> Result<FilePath, Refusal> {
    let snapshot = draft.snapshot().clone();
    let module = snapshot.project().module(module_path).ok_or_else(|| unfit("its folder is out of reach"))?;
    let model = snapshot.files().get(&module.manifest.path).map_or("", |file| file.text());
    let by_stem: BTreeMap<_, _> =
        translated.iter().into_group_map_by(|(flavour, _)| flavour.stem()).into_iter().collect();
    let (mut definitions, mut descriptions) = (Change::default(), Vec::new());
    for (stem, flavours) in &by_stem {
        let versions = flavours.iter().map(|(flavour, _)| flavour.version).collect_vec();
        check_free(&snapshot, module, stem, flavours, &versions)?;
        let texts = flavours.iter().map(|translated| definition(&snapshot, translated, values)).collect_vec();
        for ((flavour, _), text) in flavours.iter().zip(&texts) {
            let served = if texts.iter().all_equal() { &versions[..] } else { &[flavour.version] };
            let path = definition_path(&snapshot, module, stem, served);
            definitions.create(&path, layout::with_line_breaks_of(model, text));
            descriptions.push((path, flavour.view.description.clone().unwrap_or_else(|| stem.to_title_case())));
        }
        let settings: BTreeSet<_> = flavours.iter().flat_map(|(_, translation)| &translation.settings).collect();
        let variables = settings.into_iter().map(|setting| (setting.key(), values.yaml(*setting)));
        let entry = settings_entry(materialization(flavours[0].0), variables);
        let added = draft.step(|snapshot| table_settings::add_entry(snapshot.files(), module, stem, &versions, &entry));
        added.ok_or_else(|| unfit("the module's table settings do not parse"))?;
    }
    draft.apply(&definitions).ok_or_else(|| unfit("its folder is out of reach"))?;
    list_tables(draft, module_path, sap_key, translated)?;
    draft.step(|snapshot| Some(annotations(snapshot, &descriptions)));
    descriptions.into_iter().next().map(|(path, _)| path).ok_or_else(|| unfit("there is none"))
}

/// What the user must look at, each with its place, and the values that the settings were given.
pub(super) fn notes(translated: &[Translated], values: &Values) -> Vec<String> {
    let mut notes = Vec::new();
    for (flavour, translation) in translated {
        let remarks = flavour.view.remarks.iter().chain(&translation.remarks).sorted_by_key(|remark| remark.offset);
        notes.extend(remarks.map(|remark| format!("{}: {}.", flavour.place(remark.offset), remark.text)));
        notes.extend(flavour.rendering.fixed.iter().map(|setting| {
            let (file, key, codes) = (flavour.template.path.file_name(), setting.key(), values.of(*setting).join(", "));
            format!("{file} computes with `{key}`, so its SQL is fixed for {codes}.")
        }));
    }
    let settings: BTreeSet<_> = translated.iter().flat_map(|(_, translation)| &translation.settings).collect();
    notes.extend(settings.into_iter().map(|setting| {
        let (key, codes) = (setting.key(), values.of(*setting).join(", "));
        format!("`{key}` is {codes} in the table settings. Hold that against version 6's config.json.")
    }));
    notes
}

fn check_free(
    snapshot: &Snapshot,
    module: &Module,
    stem: &str,
    flavours: &[&Translated],
    versions: &[SapVersion],
) -> Result<(), Refusal> {
    let mut pairs = flavours.iter().map(|(flavour, _)| *flavour).array_combinations();
    if let Some([one, other]) = pairs.find(|[one, other]| one.version == other.version || one.name != other.name) {
        let [one, other] = [one, other].map(|flavour| snapshot.shown(&flavour.template.path));
        return Err(Refusal(format!("{one} and {other} would both be the table `{stem}`.")));
    }
    check_table_name(snapshot, module, stem, versions)?;
    let name = &flavours[0].0.name;
    match publisher(snapshot, module, name, versions) {
        Some(path) => Err(Refusal(format!("The name `{name}` is taken by {}.", snapshot.shown(path)))),
        None => Ok(()),
    }
}

fn materialization(flavour: &Flavour) -> &'static str {
    if flavour.view.is_stored { "table" } else { "view" }
}

fn definition(snapshot: &Snapshot, (flavour, translation): &Translated, values: &Values) -> String {
    let comments = flavour.template.comments(&flavour.rendering).into_iter().map(|line| format!("// {line}\n"));
    let constants: String =
        translation.settings.iter().map(|setting| values.constant(*setting)).chain(comments).collect();
    let definition = NewDefinition {
        materialization: materialization(flavour),
        own_name: Some(flavour.name.as_str()).filter(|name| *name != flavour.stem()),
        keys: &[],
        helpers: &translation.helpers,
        constants: &if constants.is_empty() { constants } else { format!("\n{constants}") },
        pre_operations: None,
        query: &translation.query,
    };
    definition.text(snapshot)
}

fn list_tables(draft: &mut Draft, module_path: &str, key: &str, translated: &[Translated]) -> Result<(), Refusal> {
    let reads = translated.iter().flat_map(|(flavour, it)| it.reads.iter().map(|table| (table, flavour.version)));
    let by_table: BTreeMap<_, _> = reads.unique().into_group_map().into_iter().collect();
    for (table, versions) in by_table {
        let listed = draft.step(|snapshot| {
            manifest::add_table(snapshot.files(), snapshot.project().module(module_path)?, key, table, &versions)
        });
        listed.ok_or_else(|| unfit("its sources cannot be added to the manifest"))?;
    }
    Ok(())
}

fn annotations(snapshot: &Snapshot, descriptions: &[(FilePath, String)]) -> Change {
    let annotate = |(path, description): &(FilePath, String)| {
        let definition = snapshot.definition(path)?;
        let table = definition.views(snapshot).find_map(|variant| variant.main_table())?;
        annotation::create(snapshot.files(), table.build, description, &columns::fields(table))
    };
    descriptions.iter().unique_by(|(path, _)| path).filter_map(annotate).collect()
}
