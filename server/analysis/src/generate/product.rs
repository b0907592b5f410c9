//! `new product`: a source-aligned module with one table.

use cortex_model::project::{SapVersion, USUAL_SAP_KEY};
use cortex_model::sap::RECORD_STAMP;
use cortex_model::workspace::Snapshot;
use heck::ToTitleCase;
use itertools::Itertools;

use super::Generated;
use super::foundation::Foundation;
use super::module::{NewModule, free_folder, sap_provider};
use super::selection::{MAIN, Selection};
use super::table::{NewTable, indented};
use crate::edits::{Draft, Refusal, audit};

#[derive(Clone, Debug, Default)]
pub struct NewProduct {
    pub module_path: String,
    /// The name of its table; by default that of the module.
    pub name: Option<String>,
    pub table: String,
    pub joins: Vec<String>,
    /// Each is `field` or `table.field`. Empty for all the usual fields.
    pub fields: Vec<String>,
}

impl NewProduct {
    pub fn generate(&self, snapshot: &Snapshot) -> Result<Generated, Refusal> {
        let folder = &free_folder(snapshot, &self.module_path)?;
        let provider = sap_provider(snapshot, None, &self.table);
        let foundation = Foundation::new(snapshot, USUAL_SAP_KEY, provider.map(|provider| &provider.target));
        let mut table = self.new_table(&foundation, folder.file_name(), &SapVersion::ALL)?;

        let mut draft = Draft::new(snapshot);
        let tables = table.query.reads.iter().map(|(_, name)| name.as_str()).collect();
        let module = NewModule { folder, description: &table.description, versions: &table.versions, provider, tables };
        let module_path = module.add_to(&mut draft, &mut table.query.notes);
        table.add_to(draft, &module_path)
    }

    /// Its table, for those of `versions` that have all that it reads.
    pub(super) fn new_table(
        &self,
        foundation: &Foundation,
        module_name: &str,
        versions: &[SapVersion],
    ) -> Result<NewTable, Refusal> {
        let mut selection = Selection::new(foundation, foundation.table(&self.table)?, versions)?;
        selection.sources.join(&self.joins)?;
        let key = selection.sources.key();
        // Even where rows cannot be told apart, a reader needs what is known of the key.
        let main = selection.sources[MAIN].table.sap.clone();
        let main_key = main.client.iter().chain(&main.keys).filter_map(|key| main.field(key));
        main_key.map(|field| selection.add(MAIN, field).map(drop)).try_collect::<_, (), _>()?;
        let keys = key.iter().flatten().map(|(source, field)| selection.add(*source, field).map(|column| column.name));
        let keys: Vec<_> = keys.try_collect()?;
        selection.add_fields(&self.fields)?;

        let stamped = selection.sources.stamped();
        let tables = selection.sources.chosen().map(|(_, source)| source.table.sap.name.to_uppercase()).join(", ");
        let pairing_note = selection.sources.pairing_note();
        let obstacle = match selection.sources.losing_rows() {
            Some(source) => Some(format!("rows move out of `{}`", source.alias)),
            None if key.is_none() => Some("no unique key is known for its rows".to_owned()),
            None => stamped.is_empty().then(|| "its source has no recordstamp".to_owned()),
        };
        let (mut query, versions) = selection.finish()?;
        query.notes.extend(pairing_note);
        let stamps = stamped.iter().map(|alias| format!("{alias}.{RECORD_STAMP}")).collect_vec();
        query.add_audit_columns((!stamps.is_empty()).then(|| audit::newest_of(&stamps, indented)));

        let is_incremental = obstacle.is_none();
        if let Some(cause) = obstacle {
            query.notes.push(format!("The table is rebuilt in full on each run, as {cause}."));
        } else {
            let filter = query.incremental_filter(&stamped);
            query.clauses.push(filter);
        }
        let name = self.name.as_deref().unwrap_or(module_name);
        let subject = main.label.as_ref().map_or(name.to_title_case(), |label| label.trim_end_matches('.').to_owned());
        Ok(NewTable {
            name: name.to_owned(),
            description: format!("{subject}, from {tables}."),
            is_incremental,
            versions,
            keys,
            variables: Vec::new(),
            constants: String::new(),
            pre_operations: None,
            query,
        })
    }
}
