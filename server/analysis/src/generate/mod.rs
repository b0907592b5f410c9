//! New modules and definitions. Each generator gives one change, or refuses and gives none.

pub mod answers;
mod catalog;
mod clone;
mod conversion;
mod date_dimension;
mod definition;
mod dictionary_query;
mod effective_dates;
mod foundation;
mod further_table;
mod history;
mod module;
mod product;
mod selection;
mod snippets;
mod table;
#[cfg(test)]
mod tests;
mod v6;

use std::sync::Arc;

use cortex_model::path::FilePath;
use cortex_model::project::manifest::BDC_BUILDER;
use cortex_model::project::{Instance, Module, Project};
use cortex_model::text::nearest;
use cortex_sql::keywords;
use jiff::civil::Date;

pub use self::catalog::{Choices, catalog};
pub use self::clone::ProductClone;
pub use self::conversion::{ConversionInputs, group_currency_snippet};
pub use self::date_dimension::{DateDimension, Increment};
pub use self::dictionary_query::{dictionary_query, raw_dataset};
pub use self::effective_dates::EffectiveDates;
pub use self::further_table::FurtherTable;
pub use self::product::NewProduct;
pub use self::snippets::{date_dimension_snippet, effective_dates_snippet};
pub use self::v6::{Reader, V6Import};
use crate::edits::{Change, Refusal};

#[derive(Debug)]
pub struct Generated {
    pub change: Change,
    pub definition: FilePath,
    /// What the user should know or do next, as sentences.
    pub notes: Vec<String>,
}

/// An existing product whose manifest can be read.
fn product_module<'a>(project: &'a Project, module_path: &str) -> Result<&'a Module, Refusal> {
    let Some(module) = project.module(module_path) else {
        let paths = project.modules().map(|module| &module.path);
        return Err(unknown(format!("There is no module `{module_path}`"), module_path, paths));
    };
    if module.is_foundation() {
        return Err(Refusal(format!("`{module_path}` is a foundation, which has no definitions. Name a product.")));
    }
    if !module.manifest.is_sound {
        return Err(Refusal(format!(
            "The manifest of `{module_path}` does not parse or is laid out wrongly. Mend it first."
        )));
    }
    Ok(module)
}

/// The instance of an existing product through which a new table sees its sources.
fn sap_product<'a>(project: &'a Project, module_path: &str) -> Result<&'a Arc<Instance>, Refusal> {
    let module = product_module(project, module_path)?;
    let instance = project.registered_instance_of(module_path).or_else(|| project.instances_of(module_path).next());
    instance.filter(|instance| instance.is_sap && !module.manifest.is_built_by(BDC_BUILDER)).ok_or_else(|| {
        Refusal(format!("`{module_path}` does not depend on SAP, as the `sap_product` builder requires."))
    })
}

/// Holds that `name` suits Cortex and BigQuery alike as the name of `what`.
fn check_name(what: &str, name: &str) -> Result<(), Refusal> {
    let is_snake_case = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    let advice = "Use lower-case letters, digits and underscores, starting with a letter.";
    if is_snake_case { Ok(()) } else { Err(Refusal(format!("`{name}` cannot name {what}. {advice}"))) }
}

fn check_column_name(name: &str) -> Result<(), Refusal> {
    check_name("a column", name)?;
    match keywords::is_reserved(name) {
        true => Err(Refusal(format!("`{name}` cannot name a column, as it is a keyword of BigQuery."))),
        false => Ok(()),
    }
}

/// Reads `1997.01.31`, as Data Services writes dates, or `1997-01-31`.
fn parse_date(option: &str, text: &str) -> Result<Date, Refusal> {
    let date = Date::strptime("%Y-%m-%d", text.replace('.', "-")).ok();
    let has_full_year = text.find(['.', '-']) == Some(4);
    date.filter(|date| has_full_year && date.year() > 0).ok_or_else(|| {
        Refusal(format!("`{text}` is no date. Give {option} as 1997.01.31 or 1997-01-31, in the years 1 to 9999."))
    })
}

/// A refusal of a name that is none of `candidates`, with the nearest of them.
fn unknown<S: AsRef<str>>(statement: String, name: &str, candidates: impl IntoIterator<Item = S>) -> Refusal {
    let suggestion = nearest(name, candidates).map(|near| format!(" Did you mean `{}`?", near.as_ref()));
    Refusal(format!("{statement}.{}", suggestion.unwrap_or_default()))
}
