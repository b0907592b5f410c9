//! The SQL inside options, each piece set in a query as Dataform uses it, so that it is resolved like any other.

use std::sync::Arc;

use cortex_sql::syntax::{self, ExprKind};

use crate::render::{RenderedSql, Target};
use crate::text::TextRange;

#[derive(Debug)]
pub struct OptionQuery {
    pub option: SqlOption,
    /// A query over the action's own table.
    pub sql: Arc<RenderedSql>,
    /// Where the option's text stands in that.
    pub range: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlOption {
    /// The query selects it. So it does an item of `clusterBy`.
    PartitionBy,
    ClusterBy,
    UpdatePartitionFilter,
    IncrementalPredicate,
    /// One column of an assertion's unique key.
    UniqueKey,
    NonNull,
    RowCondition,
}

impl OptionQuery {
    pub fn text(&self) -> &str {
        &self.sql.text[self.range]
    }

    /// Whether it partitions by a pseudocolumn, such as `_PARTITIONDATE`.
    pub fn is_by_ingestion_time(&self) -> bool {
        self.option == SqlOption::PartitionBy
            && crate::text::words(self.text()).any(|(_, word)| word.to_uppercase().starts_with("_PARTITION"))
    }
}

impl SqlOption {
    /// What stands before and after the option's `text` in its query.
    pub(in crate::render) fn surroundings(self, text: &str, target: &Target) -> (String, String) {
        let table = format!("`{}.{}`", target.dataset.as_deref().unwrap_or("dataset"), target.name);
        let merge = || {
            let (stored, new) = if names_short_alias(text) { ("T", "S") } else { ("DATAFORM_DEST", "DATAFORM_SOURCE") };
            (format!("SELECT 1 FROM {table} AS {stored} JOIN {table} AS {new} ON "), stored)
        };
        match self {
            Self::PartitionBy | Self::ClusterBy => ("SELECT ".to_owned(), format!(" FROM {table}")),
            Self::UniqueKey => (format!("SELECT 1 FROM {table} GROUP BY "), String::new()),
            Self::NonNull => (format!("SELECT 1 FROM {table} WHERE ("), " IS NOT NULL)".to_owned()),
            Self::RowCondition => (format!("SELECT 1 FROM {table} WHERE ("), ")".to_owned()),
            Self::IncrementalPredicate => (merge().0 + "(", ")".to_owned()),
            Self::UpdatePartitionFilter => {
                let (join, stored) = merge();
                (format!("{join}{stored}."), String::new())
            }
        }
    }
}

/// Earlier versions of Dataform call the two sides of a merge `T` and `S`, and the service may still run one.
fn names_short_alias(condition: &str) -> bool {
    let tree = syntax::parse(&format!("SELECT {condition}"));
    tree.exprs.iter().any(|expr| match &expr.kind {
        ExprKind::Path(parts) => matches!(&parts[..], [alias, _, ..] if alias.is("T") || alias.is("S")),
        _ => false,
    })
}
