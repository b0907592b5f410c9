//! `cortex-lsp dictionary-query`.

use std::path::Path;

use anyhow::Result;
use cortex_analysis::generate::{dictionary_query, raw_dataset};

use super::output::{print, remark};
use super::workspaces::open;

const PLACEHOLDER: &str = "PROJECT.RAW_DATASET";

#[derive(clap::Args)]
pub struct Arguments {
    /// The dataset that SAP is replicated into [default: that of the SAP foundation]
    #[arg(long, value_name = "PROJECT.DATASET")]
    dataset: Option<String>,
    /// One more table to export; may be repeated
    #[arg(long = "table", value_name = "NAME", value_delimiter = ',')]
    tables: Vec<String>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let snapshot = open(Path::new("."))?;
    let dataset = arguments.dataset.or_else(|| raw_dataset(snapshot.project()));
    print(&dictionary_query(&snapshot, dataset.as_deref().unwrap_or(PLACEHOLDER), &arguments.tables)?)?;
    if dataset.is_none() {
        remark(&format!("The config does not tell the raw dataset. Replace {PLACEHOLDER}, or give --dataset."))?;
    }
    remark(
        "Run it with `bq query --use_legacy_sql=false --format=csv --max_rows=1000000`, and save the result in config/sap_dictionary/.",
    )
}
