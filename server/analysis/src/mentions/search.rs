//! Everywhere that a subject is mentioned.

use std::sync::Arc;

use cortex_model::path::FilePath;
use cortex_model::project::annotation::Annotation;
use cortex_model::project::table_settings::layout_columns;
use cortex_model::project::{Build, SapVersion};
use cortex_model::render::RenderedSql;
use cortex_model::text::{Location, Name, TextRange, fold_case};
use cortex_model::workspace::{Definition, QueryView, Snapshot, VariantView};
use cortex_sql::resolve::{Occurrence, Referent, Usage};
use cortex_sql::syntax::ItemKind;
use indexmap::IndexSet;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Local, Product, Stored, Subject, filter_mentions, option_mentions};

/// A search for one thing, which may be a different subject in each variant, or for several columns of one table.
pub struct Search<'a> {
    snapshot: &'a Snapshot,
    /// The one that was asked for comes first.
    subjects: IndexSet<Subject, FxBuildHasher>,
    /// In lower case.
    names: FxHashSet<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    pub location: Location,
    pub kind: MentionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MentionKind {
    Declaration,
    Annotation,
    Use,
}

impl<'a> Search<'a> {
    pub fn new(snapshot: &'a Snapshot, subject: &Subject) -> Self {
        let siblings = |product: &Product| product.with_siblings(snapshot).into_iter().map(Stored::Product);
        let subjects = match subject {
            Subject::Table(Stored::Product(product)) => {
                siblings(product).filter(|table| *table.name() == product.name).map(Subject::Table).collect()
            }
            Subject::Column(Stored::Product(product), name) => {
                let tables = product.with_same_columns(snapshot).into_iter();
                tables.map(|table| Subject::Column(Stored::Product(table), name.clone())).collect()
            }
            Subject::Local(local) => with_alternatives(snapshot, local),
            Subject::Table(Stored::Sap(_)) | Subject::Column(Stored::Sap(_), _) => vec![subject.clone()],
        };
        Self::of(snapshot, subjects)
    }

    /// One search for at least one column of a table, which costs little more than that for the first.
    pub fn of_columns<'n>(snapshot: &'a Snapshot, table: &Product, names: impl Iterator<Item = &'n Name>) -> Self {
        let tables = table.with_same_columns(snapshot);
        let columns = names.cartesian_product(&tables);
        Self::of(snapshot, columns.map(|(name, table)| Subject::column(Stored::Product(table.clone()), name)).collect())
    }

    fn of(snapshot: &'a Snapshot, subjects: Vec<Subject>) -> Self {
        let names = subjects.iter().map(|subject| fold_case(subject.name())).collect();
        Self { snapshot, subjects: subjects.into_iter().collect(), names }
    }

    /// Of several columns, that of the first.
    pub fn name(&self) -> &Name {
        self.subjects[0].name()
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.names.contains(&fold_case(&name.into()))
    }

    pub fn includes(&self, subject: &Subject) -> bool {
        self.subjects.contains(subject)
    }

    /// The table that it is, or is a column of.
    pub fn table(&self) -> Option<&Stored> {
        self.subjects[0].table()
    }

    pub fn is_local(&self) -> bool {
        matches!(self.subjects[0], Subject::Local(_))
    }

    pub fn everywhere(&self) -> Vec<Mention> {
        let in_sql: Vec<_> = self.definitions().par_iter().flat_map_iter(|it| self.in_definition(it)).collect();
        in_sql.into_iter().chain(self.in_yaml()).collect()
    }

    pub fn in_file(&self, path: &FilePath) -> Vec<Mention> {
        match self.snapshot.definition(path) {
            Some(definition) => self.in_definition(&definition),
            None => self.in_yaml().into_iter().filter(|mention| mention.location.path == *path).collect(),
        }
    }

    /// Where the SQL declares it. Nothing for what is SAP's.
    pub fn declarations(&self) -> Vec<Location> {
        let mentions = self.homes().flat_map(|path| self.in_file(path));
        mentions.filter(|mention| mention.kind == MentionKind::Declaration).map(|mention| mention.location).collect()
    }

    /// Its entries in annotations. For a table, the start of each.
    pub fn annotations(&self) -> Vec<Location> {
        let files = self.annotation_files().into_iter().filter_map(|path| self.snapshot.files().get(&path));
        let places = files.flat_map(|file| {
            let fields = Annotation::new(file).fields().filter(|field| self.is_named(field.name()));
            let ranges = match self.subjects[0] {
                Subject::Table(_) => vec![TextRange::default()],
                _ => fields.map(|field| field.name_node.content_range()).collect(),
            };
            ranges.into_iter().map(|range| Location::new(&file.path, range))
        });
        places.collect()
    }

    /// The definitions that declare it or read its table. Only those are resolved.
    pub fn definitions(&self) -> Vec<Arc<Definition>> {
        let tables = self.subjects.iter().filter_map(Subject::table).unique().collect_vec();
        let homes = self.homes().filter_map(|path| self.snapshot.definition(path));
        let readers = tables.iter().flat_map(|table| table.readers(self.snapshot));
        homes.chain(readers).unique_by(|definition| definition.file.path.clone()).collect()
    }

    /// The builds whose annotations and settings are about it.
    pub fn builds(&self) -> Vec<Build> {
        let mut builds = Vec::new();
        for product in self.subjects.iter().filter_map(Subject::product).unique() {
            let Some(definition) = self.snapshot.definition(&product.path) else { continue };
            let mains = definition.views(self.snapshot).filter_map(VariantView::main_table);
            builds.extend(mains.filter(|main| main.name() == product.name).map(|main| main.build.clone()));
        }
        builds
    }

    pub fn annotation_files(&self) -> Vec<FilePath> {
        let Some(Stored::Sap(table)) = self.subjects[0].table() else {
            return self.builds().into_iter().filter_map(|build| build.annotation).unique().collect();
        };
        let annotation = |version| self.snapshot.project().sap_annotation(self.snapshot.files(), table, Some(version));
        SapVersion::ALL.into_iter().filter_map(annotation).unique().collect()
    }

    /// Every occurrence of its name in a query, and whether that means it.
    pub fn namesakes<'v>(&self, view: QueryView<'v>) -> Vec<(Occurrence<'v>, bool)> {
        let is_meant = |referent| Subject::of(view, referent).is_some_and(|subject| self.includes(&subject));
        let namesakes = view.query.occurrences(|ident| self.is_named(&ident.name)).into_iter();
        namesakes.map(|occurrence| (occurrence, is_meant(occurrence.referent))).collect()
    }

    /// The stars by which a query publishes a stored column as its own, if it is one of the two and not the other.
    pub fn publishing_stars(&self, view: QueryView) -> impl Iterator<Item = (TextRange, MentionKind)> {
        self.names.iter().filter_map(move |name| self.publishing_star(view, name)).unique()
    }

    fn publishing_star(&self, view: QueryView, name: &str) -> Option<(TextRange, MentionKind)> {
        let column = view.published_column(name)?;
        let (_, item) = view.query.item_of(column).filter(|(_, item)| matches!(item.kind, ItemKind::Star(_)))?;
        let is_read = Subject::of(view, Referent::Column(column)).is_some_and(|read| self.includes(&read));
        match (self.includes(&Subject::output_column(*view, name)), is_read) {
            (true, false) => Some((item.range, MentionKind::Declaration)),
            (false, true) => Some((item.range, MentionKind::Use)),
            _ => None,
        }
    }

    fn homes(&self) -> impl Iterator<Item = &FilePath> {
        let homes = self.subjects.iter().filter_map(|subject| match subject {
            Subject::Local(local) => Some(&local.declaration.path),
            _ => Some(&subject.product()?.path),
        });
        homes.unique()
    }

    fn in_definition(&self, definition: &Definition) -> Vec<Mention> {
        let mut found = Vec::new();
        for view in definition.query_views(self.snapshot) {
            for (Occurrence { ident, usage, .. }, _) in self.namesakes(view).into_iter().filter(|(_, is_it)| *is_it) {
                let kind = if usage.is_declaration() { MentionKind::Declaration } else { MentionKind::Use };
                found.push((view.source_of_name(ident.range), kind));
            }
            found.extend(self.publishing_stars(view).map(|(star, kind)| (view.source(star), kind)));
        }
        let published = definition.views(self.snapshot).flat_map(VariantView::tables);
        let own = published.filter(|table| self.includes(&Subject::Table(Stored::Product(Product::of(*table)))));
        found.extend(own.map(|table| (table.action.range, MentionKind::Declaration)));
        found.extend(self.in_script(definition).into_iter().map(|(range, _)| (range, MentionKind::Use)));

        found.sort_by_key(|(range, kind)| (range.start(), *kind != MentionKind::Declaration));
        let distinct = found.into_iter().unique_by(|(range, _)| *range);
        distinct.map(|(range, kind)| Mention { location: Location::new(&definition.file.path, range), kind }).collect()
    }

    /// Where a definition names it outside its SQL, as in the key list.
    pub fn in_script(&self, definition: &Definition) -> Vec<(TextRange, Subject)> {
        let is_home = matches!(self.subjects[0], Subject::Column(..)) && self.homes().contains(&definition.file.path);
        let options = is_home.then(|| option_mentions(self.snapshot, definition)).into_iter().flatten();
        let named = options.chain(filter_mentions(self.snapshot, definition));
        named.filter(|(_, subject)| self.includes(subject)).collect()
    }

    fn in_yaml(&self) -> Vec<Mention> {
        let in_tests = self.in_tests(self.snapshot).into_iter().map(|it| (it.location, MentionKind::Use));
        if !matches!(self.subjects[0], Subject::Column(..)) {
            return in_tests.map(|(location, kind)| Mention { location, kind }).collect();
        }
        let builds = self.builds();
        let entries = builds.iter().flat_map(|build| build.settings_entries(self.snapshot.files()));
        let laid_out = entries.flat_map(|(file, entry)| {
            let columns = layout_columns(entry.value).filter(|node| self.is_named(node.scalar()));
            columns.map(|node| (Location::new(&file.path, node.content_range()), MentionKind::Use))
        });
        let annotated = self.annotations().into_iter().map(|location| (location, MentionKind::Annotation));
        annotated.chain(laid_out).chain(in_tests).map(|(location, kind)| Mention { location, kind }).unique().collect()
    }
}

impl Stored {
    /// The other definitions that read it. A ref counts even in a statement whose names are not resolved.
    fn readers(&self, snapshot: &Snapshot) -> Vec<Arc<Definition>> {
        let (candidates, publisher) = match self {
            Self::Product(product) => (product.possible_readers(snapshot), Some(&product.path)),
            // A foundation may build a raw table under another name than SAP's.
            Self::Sap(_) => (snapshot.index(), None),
        };
        let reads = |definition: &Arc<Definition>| {
            let mut read = definition.tables().flat_map(|table| table.reads());
            read.any(|(_, found)| found.map(Self::of).as_ref() == Some(self))
                || publisher.is_some_and(|path| snapshot.upstream(&definition.file.path).contains(path))
        };
        candidates.into_iter().filter(reads).collect()
    }
}

impl Product {
    /// The definitions whose SQL or refs hold its name. The others are only outlined.
    pub fn possible_readers(&self, snapshot: &Snapshot) -> Vec<Arc<Definition>> {
        let has_name = |sql: &Arc<RenderedSql>| {
            sql.text.contains(self.name.as_str()) || sql.refs.iter().any(|found| found.arguments.name == self.name)
        };
        let mut outlines = snapshot.outline_all();
        outlines.retain(|outline| outline.renderings().any(|rendering| rendering.queries().any(has_name)));
        outlines.par_iter().filter_map(|outline| snapshot.definition(&outline.file.path)).collect()
    }
}

/// A local name, and those that its uses mean in other variants, as where `when` chooses between two CTEs.
fn with_alternatives(snapshot: &Snapshot, local: &Local) -> Vec<Subject> {
    let definition = snapshot.definition(&local.declaration.path);
    let uses = definition.iter().flat_map(|definition| definition.query_views(snapshot)).flat_map(|view| {
        let reads = view.query.occurrences(|ident| ident.is(&local.name)).into_iter();
        reads.filter(|occurrence| occurrence.usage == Usage::Reads).filter_map(move |occurrence| {
            let typed = Some(view.query.sql.map.to_source(occurrence.ident.range)).filter(|mapped| mapped.exact)?;
            let subject = Subject::of(view, occurrence.referent)?;
            matches!(&subject, Subject::Local(other) if other.kind == local.kind).then_some((typed.range, subject))
        })
    });
    let meanings = uses.unique().into_group_map();
    let mut all = vec![Subject::Local(local.clone())];
    let mut done = 0;
    while let Some(subject) = all.get(done) {
        let alternatives = meanings.values().filter(|meant| meant.contains(subject)).flatten();
        all.extend(alternatives.filter(|other| !all.contains(other)).unique().cloned().collect_vec());
        done += 1;
    }
    all
}
