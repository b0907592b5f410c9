//! The words that follow `cortex-lsp new`, which the server's `cortex.new` command takes too.

use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};
use cortex_analysis::edits::Refusal;
use cortex_analysis::formatting::keep_formatted;
use cortex_analysis::generate::{
    DateDimension, EffectiveDates, FurtherTable, Generated, Increment, NewProduct, ProductClone, V6Import, answers,
};
use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::workspace::Snapshot;

use crate::disk;

#[derive(Parser)]
#[command(name = "new", no_binary_name = true)]
struct Words {
    #[command(subcommand)]
    generator: Generator,
}

#[derive(Subcommand)]
pub enum Generator {
    /// A module with one table from SAP, following the modelling standards
    Product {
        /// Such as acme.sap.products.billing
        module_path: String,
        #[command(flatten)]
        selection: SelectionArguments,
        /// The name of the table [default: that of the module]
        #[arg(long)]
        name: Option<String>,
    },
    /// A further table from SAP in an existing module, or a table's variant for the other SAP version
    Table {
        /// An existing product that depends on SAP
        module_path: String,
        /// The name of the new table
        name: String,
        #[command(flatten)]
        selection: SelectionArguments,
        /// Only for this version [default: each of the module's that has the tables]
        #[arg(long, value_name = "VERSION", ignore_case = true, value_parser = version_parser())]
        sap_version: Option<SapVersion>,
    },
    /// A copy of a product in your own namespace, which an upgrade leaves alone
    Clone {
        /// Such as cortex.sap.products.customers
        source_module: String,
        /// Such as acme.sap.products.customers
        target_module: String,
    },
    /// Definitions from the Jinja SQL files of Cortex 6
    #[command(name = "from-v6")]
    FromV6(ImportArguments),
    /// A table with one row for each date, like Data Services' Date_Generation
    DateDimension {
        /// An existing product that depends on SAP
        module_path: String,
        /// The name of the new table
        name: String,
        /// The first date, as 1997.01.01 or 1997-01-01
        #[arg(long, value_name = "DATE")]
        start: String,
        /// The last date
        #[arg(long, value_name = "DATE")]
        end: String,
        /// The step from one date to the next
        #[arg(long, default_value = "daily", ignore_case = true, value_parser = increment_parser())]
        increment: Increment,
    },
    /// A table that gives each version of a key its end date, like Data Services' Effective_Date
    EffectiveDates(EffectiveDatesArguments),
    /// A passing test of a table, with a few plausible rows to correct
    Test {
        /// Its name or that of its file, after its module's folder if need be: sales/order_items
        table: String,
    },
}

#[derive(Args)]
pub struct SelectionArguments {
    /// The main SAP table
    #[arg(long)]
    table: String,
    /// A further table, on its standard join; may be repeated
    #[arg(long = "join", value_name = "TABLE", value_delimiter = ',')]
    joins: Vec<String>,
    /// The fields besides the key, as netwr or vbak.netwr [default: all but the technical and repeated ones]
    #[arg(long, value_delimiter = ',')]
    fields: Vec<String>,
}

#[derive(Args)]
pub struct ImportArguments {
    /// A product that depends on SAP; it is made if it does not exist
    module_path: String,
    /// The views. Give those that read each other together
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only for this version [default: each of the module's]
    #[arg(long, value_name = "VERSION", ignore_case = true, value_parser = version_parser())]
    sap_version: Option<SapVersion>,
    /// The client [default: that of the foundation in the config]
    #[arg(long, value_name = "CLIENT")]
    mandt: Option<String>,
    /// The currencies in version 6's config.json [default: USD]
    #[arg(long, value_delimiter = ',')]
    currencies: Vec<String>,
    /// The languages there, as SAP's one-letter keys [default: E]
    #[arg(long, value_delimiter = ',')]
    languages: Vec<String>,
}

#[derive(Args)]
pub struct EffectiveDatesArguments {
    /// An existing product that depends on SAP
    module_path: String,
    /// The name of the new table
    name: String,
    /// A SAP table, or a table of this module or of a product that it depends on
    #[arg(long, value_name = "TABLE")]
    from: String,
    /// The columns that the versions share; the client is added
    #[arg(long, required = true, value_delimiter = ',')]
    key: Vec<String>,
    /// The date on which a version starts [default: a column called effdt]
    #[arg(long, value_name = "COLUMN")]
    effective_date: Option<String>,
    /// Of rows with one date, keep the one with the highest value here
    #[arg(long, value_name = "COLUMN")]
    sequence: Option<String>,
    /// The other columns [default: all]
    #[arg(long, value_delimiter = ',')]
    fields: Vec<String>,
    /// The name of the new column
    #[arg(long, value_name = "NAME", default_value = "valid_to")]
    to_column: String,
    /// The end of each key's last version
    #[arg(long, value_name = "DATE", default_value = "9999.12.31")]
    default_to: String,
    /// End each version on the day before the next one starts
    #[arg(long = "inclusive")]
    is_inclusive: bool,
    /// Reload only the keys that changed, like History_Preserving
    #[arg(long = "incremental")]
    is_incremental: bool,
}

/// What `cortex-lsp new` would write, given the words that follow `new`.
pub fn generate(snapshot: &Snapshot, words: &[String]) -> Result<Generated, Refusal> {
    Words::try_parse_from(words).map_err(refusal)?.generator.generate(snapshot, snapshot.root())
}

/// Refuses what is wrong in the words so far, of which required ones may still be missing.
///
/// Arguments are known by their names, so a new generator that uses those has its answers checked too.
pub fn check(snapshot: &Snapshot, words: &[String]) -> Result<(), Refusal> {
    match Words::try_parse_from(words) {
        Err(error) if error.kind() == ErrorKind::MissingRequiredArgument => {}
        parsed => return parsed.map_err(refusal)?.generator.generate(snapshot, snapshot.root()).map(drop),
    }
    let lenient = Words::command().mut_subcommands(|generator| generator.mut_args(|argument| argument.required(false)));
    let matches = lenient.try_get_matches_from(words).map_err(refusal)?;
    let Some((generator, given)) = matches.subcommand() else { return Ok(()) };
    let text = |name: &str| given.try_get_one::<String>(name).ok().flatten().map(String::as_str);
    let version = given.try_get_one::<SapVersion>("sap_version").ok().flatten().copied();
    match text("module_path") {
        Some(path) if generator == "product" => answers::check_new_product(snapshot, path)?,
        Some(path) if generator == "from-v6" => answers::check_import_target(snapshot, path)?,
        Some(path) => answers::check_new_table(snapshot, path, text("name"), version)?,
        None => {}
    }
    text("from").map_or(Ok(()), |table| answers::check_source(snapshot, table))?;
    text("start").map_or(Ok(()), |date| answers::check_date("--start", date))
}

fn refusal(error: clap::Error) -> Refusal {
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Refusal(cause.split_whitespace().collect::<Vec<_>>().join(" "))
}

impl Generator {
    /// The paths of files are relative to `folder`.
    pub fn generate(self, snapshot: &Snapshot, folder: &FilePath) -> Result<Generated, Refusal> {
        // What someone has written keeps its layout, so that it can be compared with the original.
        let is_copied = matches!(self, Self::Clone { .. } | Self::FromV6(_));
        let generated = self.unformatted(snapshot, folder)?;
        if is_copied {
            return Ok(generated);
        }
        Ok(Generated { change: keep_formatted(snapshot, generated.change), ..generated })
    }

    fn unformatted(self, snapshot: &Snapshot, folder: &FilePath) -> Result<Generated, Refusal> {
        match self {
            Self::Product { module_path, selection, name } => selection.product(module_path, name).generate(snapshot),
            Self::Table { module_path, name, selection, sap_version } => {
                FurtherTable { product: selection.product(module_path, Some(name)), version: sap_version }
                    .generate(snapshot)
            }
            Self::Clone { source_module, target_module } => {
                ProductClone { source: source_module, target: target_module }.generate(snapshot)
            }
            Self::FromV6(given) => given.import(folder)?.generate(snapshot),
            Self::DateDimension { module_path, name, start, end, increment } => {
                DateDimension { module_path, name, start, end, increment }.generate(snapshot)
            }
            Self::Test { table } => crate::testing::new_test(snapshot, &table),
            Self::EffectiveDates(given) => EffectiveDates {
                module_path: given.module_path,
                name: given.name,
                from: given.from,
                key: tidy(given.key),
                effective_date: given.effective_date,
                sequence: given.sequence,
                fields: tidy(given.fields),
                to_column: given.to_column,
                default_to: given.default_to,
                is_inclusive: given.is_inclusive,
                is_incremental: given.is_incremental,
            }
            .generate(snapshot),
        }
    }
}

impl SelectionArguments {
    fn product(self, module_path: String, name: Option<String>) -> NewProduct {
        NewProduct { module_path, name, table: self.table, joins: tidy(self.joins), fields: tidy(self.fields) }
    }
}

impl ImportArguments {
    fn import(self, folder: &FilePath) -> Result<V6Import, Refusal> {
        let read = |given: &PathBuf| {
            let unreadable = |cause: String| Refusal(format!("{}: {cause}.", given.display()));
            let path =
                disk::absolute(&disk::native(folder).join(given)).map_err(|error| unreadable(error.to_string()))?;
            disk::read_text(&path).map(|text| (path, text)).map_err(unreadable)
        };
        Ok(V6Import {
            module_path: self.module_path,
            files: self.files.iter().map(read).collect::<Result<_, _>>()?,
            reader: Arc::new(disk::read_text_below),
            version: self.sap_version,
            client: self.mandt,
            currencies: tidy(self.currencies),
            languages: tidy(self.languages),
        })
    }
}

/// A list as people type it, with spaces after its commas or a comma at its end.
fn tidy(list: Vec<String>) -> Vec<String> {
    list.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
}

pub fn version_parser() -> impl TypedValueParser<Value = SapVersion> {
    PossibleValuesParser::new(SapVersion::ALL.map(SapVersion::as_str))
        .try_map(|name| SapVersion::parse(&name.to_ascii_lowercase()).ok_or(name))
}

fn increment_parser() -> impl TypedValueParser<Value = Increment> {
    PossibleValuesParser::new(Increment::ALL.map(Increment::as_str)).try_map(|name| {
        Increment::ALL.into_iter().find(|increment| increment.as_str().eq_ignore_ascii_case(&name)).ok_or(name)
    })
}
