//! Definitions of, and references to, includes, helpers, tables and dependencies.

use itertools::Itertools;

use super::{Helper, definition_file};
use crate::definition::Definition;
use crate::files::File;
use crate::ide::{Navigation, Reference};
use crate::path::FilePath;
use crate::project::SapVersion;
use crate::render::Target;
use crate::snapshot::{Resolution, Snapshot};
use crate::syntax::script::Node;
use crate::text::{Location, TextRange, TextSize};

pub fn definition(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Navigation> {
    let file = definition_file(snapshot, path)?;
    let token = file.script().token_at(offset)?;
    let targets = match Helper::of(token, file.script(), snapshot.includes(), None) {
        // The JavaScript server already leads from a constant to its require.
        Some(Helper { member: None, .. }) if file.script().resolve(token.text(), offset).is_some() => return None,
        Some(helper) => helper_location(&helper).into_iter().collect(),
        None => dependency(snapshot, file, token).map_or_else(
            || {
                tables_at(snapshot, path, offset)
                    .iter()
                    .flat_map(|(table, version)| table_location(snapshot, table, *version))
                    .unique()
                    .collect()
            },
            |entry| vec![entry],
        ),
    };
    Some(Navigation { origin: name_range(token), targets }).filter(|navigation| !navigation.targets.is_empty())
}

pub fn references(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Vec<Reference>> {
    let (declarations, uses) = match helper_at(snapshot, path, offset) {
        Some(helper) => (helper_location(&helper).into_iter().collect_vec(), helper_uses(snapshot, &helper)),
        None => {
            let tables = tables_at(snapshot, path, offset);
            let declared =
                tables.iter().flat_map(|(table, version)| table_location(snapshot, table, *version)).unique();
            (declared.collect(), if tables.is_empty() { return None } else { table_uses(snapshot, &tables) })
        }
    };
    let mark = |is_declaration| move |location| Reference { location, is_declaration };
    let all = declarations.into_iter().map(mark(true)).chain(uses.into_iter().map(mark(false)));
    Some(all.unique_by(|reference| reference.location.clone()).collect())
}

/// In a definition, any mention of an include or an export. In an include, also the name of an export.
fn helper_at<'a>(snapshot: &'a Snapshot, path: &FilePath, offset: TextSize) -> Option<Helper<'a>> {
    let includes = snapshot.includes();
    let own = includes.iter().find(|include| include.path.as_ref() == Some(path));
    if let Some((include, export)) =
        own.and_then(|it| Some((it, it.exports().iter().find(|it| it.range.contains_inclusive(offset))?)))
    {
        return Some(Helper { include, member: Some(export.name.clone()) });
    }
    let script =
        own.map_or(definition_file(snapshot, path), |_| snapshot.files().get(path).map(AsRef::as_ref))?.script();
    let token = script.token_at(offset)?;
    let helper = Helper::of(token, script, includes, own.map(|include| include.name.as_str()))?;
    (helper.member.is_some() || script.resolve(token.text(), offset).is_none()).then_some(helper)
}

fn helper_location(Helper { include, member }: &Helper) -> Option<Location> {
    let range = match member {
        Some(member) => include.export(member)?.range,
        None => TextRange::default(),
    };
    Some(Location::new(include.path.as_ref()?, range))
}

fn helper_uses(snapshot: &Snapshot, wanted: &Helper) -> Vec<Location> {
    let includes = snapshot.includes();
    let in_includes = includes.iter().filter_map(|include| Some((include.path.as_ref()?, Some(include.name.as_str()))));
    let name = wanted.member.as_deref().unwrap_or(wanted.include.stem());
    let mut uses = Vec::new();
    for (path, from) in snapshot.project().definitions().map(|path| (path, None)).chain(in_includes) {
        let Some(file) = snapshot.files().get(path) else { continue };
        let script = file.script();
        // Only a token that spells the name can mention it, and looking at just those is much faster than a walk.
        let tokens = file.text().match_indices(name).filter_map(|(at, _)| script.token_at(crate::text::offset(at)));
        let is_mention = |token: &Node| {
            let is_constant = wanted.member.is_none() && script.resolve(token.text(), token.range().start()).is_some();
            let helper = Helper::of(*token, script, includes, from).filter(|_| !is_constant);
            helper.is_some_and(|it| it.include.name == wanted.include.name && it.member == wanted.member)
        };
        uses.extend(tokens.filter(is_mention).map(|token| Location::new(path, name_range(token))));
    }
    uses
}

/// The manifest's entry for the key in `sources.key`.
fn dependency(snapshot: &Snapshot, file: &File, key: Node) -> Option<Location> {
    let owner = file.script().value_of(key.parent()?.field("object").filter(|object| *object != key)?);
    owner.field("property").filter(|property| property.text() == "sources")?;
    let manifest = snapshot.files().get(&snapshot.project().module_at(&file.path)?.manifest.path)?;
    let entry = manifest.yaml().root().get("dependencies")?.entry(key.string_content().unwrap_or(key.text()))?;
    Some(Location::new(&manifest.path, entry.key.range()))
}

/// In each variant, the table that the ref at `offset` names, or that the `publish` there makes.
fn tables_at(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Vec<(Target, Option<SapVersion>)> {
    let Some(definition) = snapshot.definition(path) else { return Vec::new() };
    let mut tables = Vec::new();
    for view in definition.views(snapshot) {
        let refs = view.resolved_refs().filter(|(found, _)| found.is_exact && found.range.contains_inclusive(offset));
        let named = refs.filter_map(|(found, resolution)| resolution.target(&found.arguments.name));
        let published =
            view.rendering.actions.iter().filter(|action| action.has_output && action.range.contains_inclusive(offset));
        tables.extend(
            named.chain(published.map(|action| action.target.clone())).map(|table| (table, view.build.version)),
        );
    }
    tables
}

fn table_location(snapshot: &Snapshot, table: &Target, version: Option<SapVersion>) -> Option<Location> {
    let start_of = |path: &FilePath| Location::new(path, TextRange::default());
    match snapshot.resolve(table, version) {
        Resolution::Foundation(dataset) => {
            let listed = snapshot.foundation_table(&dataset, &table.name, version)?;
            Some(listed.annotation(version).map_or_else(|| listed.location.clone(), start_of))
        }
        Resolution::UnlistedSap(_) => {
            snapshot.project().sap_annotation(snapshot.files(), &table.name, version).as_ref().map(start_of)
        }
        Resolution::Published(publication) => {
            let definition = snapshot.definition(&publication.path)?;
            let action = definition.variants.get(publication.variant)?.rendering.actions.get(publication.action)?;
            Some(Location::new(&publication.path, action.range))
        }
        Resolution::Ambiguous(_) | Resolution::Missing | Resolution::Unknown => None,
    }
}

fn table_uses(snapshot: &Snapshot, tables: &[(Target, Option<SapVersion>)]) -> Vec<Location> {
    let uses_in = |definition: &Definition| {
        let refs = definition.views(snapshot).flat_map(|view| view.resolved_refs());
        let namesakes = refs.filter(|(found, _)| tables.iter().any(|(table, _)| table.name == found.arguments.name));
        let is_it = |target: Target| tables.iter().any(|(table, _)| *table == target);
        let ours = namesakes.filter(|(found, resolution)| resolution.target(&found.arguments.name).is_some_and(is_it));
        ours.map(|(found, _)| Location::new(&definition.file.path, found.range)).collect_vec()
    };
    snapshot.index().iter().flat_map(|definition| uses_in(definition)).collect()
}

fn name_range(token: Node) -> TextRange {
    if token.is("string") { token.inner_range() } else { token.range() }
}
