//! The raw tables that one SAP dependency offers.

use std::sync::Arc;

use cortex_model::project::{Dataset, DatasetId, SapVersion};
use cortex_model::sap::{self, Field, Listing};
use cortex_model::text::Name;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::table::reference;
use super::unknown;
use crate::edits::Refusal;

pub(super) struct Foundation<'a> {
    snapshot: &'a Snapshot,
    /// Its key in the manifest.
    pub key: Name,
    /// Absent where no foundation is at hand.
    dataset: Option<&'a Dataset>,
}

pub(super) struct RawTable {
    pub sap: Arc<sap::Table>,
    pub versions: Vec<SapVersion>,
    /// Its `ctx.ref(…)`.
    pub reference: String,
    /// Its name in the foundation's dataset.
    pub built_name: Name,
    /// The name by which a manifest lists it.
    pub listed_name: Name,
}

impl<'a> Foundation<'a> {
    pub fn new(snapshot: &'a Snapshot, key: &str, dataset: Option<&DatasetId>) -> Self {
        Self { snapshot, key: key.into(), dataset: dataset.and_then(|id| snapshot.project().dataset(id)) }
    }

    pub fn table(&self, name: &str) -> Result<RawTable, Refusal> {
        let name = sap::flatten(name);
        let tables = self.dataset.into_iter().flat_map(Dataset::foundation_tables);
        let listed = tables
            .filter(|table| table.sap_name.as_deref().map(sap::flatten).as_ref() == Some(&name) || table.name == name);
        let listed = listed.collect_vec();
        let Some(first) = listed.first() else { return self.unlisted_table(name) };

        let exists_in = |version: &SapVersion| listed.iter().any(|table| table.exists_in(Some(*version)));
        Ok(RawTable {
            sap: self.snapshot.annotated_sap_table(first.sap_name.as_ref().unwrap_or(&name), first.annotation(None)),
            versions: SapVersion::ALL.into_iter().filter(exists_in).collect(),
            reference: reference(Some(&self.key), &first.name),
            built_name: first.name.clone(),
            listed_name: first.source_name.clone(),
        })
    }

    /// The tables that it builds, or where that is unknown, all that the dictionary describes.
    pub fn table_names(&self) -> Vec<Name> {
        match self.complete_dataset() {
            Some(dataset) => dataset.foundation_tables().map(|table| table.name.clone()).dedup().collect(),
            None => self.snapshot.dictionary().table_names(),
        }
    }

    fn unlisted_table(&self, name: Name) -> Result<RawTable, Refusal> {
        let sap = self.snapshot.sap_table(&name, None);
        if !sap.is_known() {
            return Err(unknown(
                format!("There is no table `{name}` whose fields are known"),
                &name,
                self.table_names(),
            ));
        }
        if let Some(other) = self.complete_dataset().and_then(|dataset| dataset.foundation_tables().next()) {
            let settings = self.snapshot.shown(&other.location.path);
            return Err(Refusal(format!("The foundation does not build `{name}`. List it in {settings} first.")));
        }
        let versions = sap.only_in.map_or(SapVersion::ALL.into(), |version| vec![version]);
        Ok(RawTable {
            sap,
            versions,
            reference: reference(Some(&self.key), &name),
            built_name: name.clone(),
            listed_name: name,
        })
    }

    /// Whether it is known to build no tables but those that it lists.
    pub fn is_complete(&self) -> bool {
        self.complete_dataset().is_some()
    }

    fn complete_dataset(&self) -> Option<&'a Dataset> {
        self.dataset.filter(|dataset| !dataset.has_unlisted_sap_tables)
    }
}

impl RawTable {
    /// A field that the user asks for. Only an export would list a custom one, so that is otherwise taken on trust.
    pub fn field(&self, name: &str) -> Option<Field> {
        let is_trusted = sap::is_custom(name) && self.sap.listing != Listing::Export;
        let trusted = || is_trusted.then(|| Field { name: sap::flatten(name), ..Field::default() });
        self.sap.field(name).cloned().or_else(trusted)
    }

    /// Holds that there is something to select.
    pub fn check_known(&self) -> Result<(), Refusal> {
        let advice = "Export the dictionary first, with `cortex-lsp dictionary-query`.";
        match self.sap.fields().any(|field| self.is_usual(field)) {
            true => Ok(()),
            false => Err(Refusal(format!("The fields of `{}` are unknown. {advice}", self.sap.name))),
        }
    }

    /// Whether a field is taken when the user names none. Of built-in fields, only the main ones have a label.
    pub fn is_usual(&self, field: &Field) -> bool {
        let is_main = self.sap.listing != Listing::BuiltIn || field.label.is_some() || field.is_key;
        field.kind != sap::Kind::Technical && is_main
    }

    /// The primary key, if it is known and the table has all its fields.
    pub fn key(&self) -> Option<Vec<&Field>> {
        let fields: Vec<_> = self.sap.keys.iter().map(|key| self.sap.field(key)).collect::<Option<_>>()?;
        (!fields.is_empty()).then_some(fields)
    }

    /// What to tell a user who gets every field of this table.
    pub fn listing_note(&self) -> Option<String> {
        let name = &self.sap.name;
        match self.sap.listing {
            Listing::Export => None,
            Listing::Annotation => Some(format!(
                "The fields of `{name}` come from the foundation's annotation, which mixes ECC and S/4 and has no \
                 custom fields. Remove those that your system lacks, or export your dictionary first."
            )),
            Listing::BuiltIn => Some(format!(
                "Only the main fields of `{name}` are built in. Export your dictionary to get all of them."
            )),
        }
    }
}
