//! What an action's options add to its queries: conditions on the merge, and assertions.

use cortex_model::render::Named;
use cortex_model::text::{Location, Name};
use cortex_model::workspace::TableView;
use cortex_sql::keywords::identifier;
use itertools::Itertools;

use super::statement::{Input, Piece, PlannedStatement};

/// The keys under which a merge's condition reads the stored rows and the new ones, each with a last column of this
/// name that numbers them.
pub const MERGE_SIDES: [&str; 2] = ["_session.stored", "_session.new"];
pub const ROW_NUMBER: &str = "cortex_row";

pub struct Assertion {
    /// As the subject of a sentence.
    pub description: String,
    pub check: Check,
    pub location: Location,
}

#[derive(Hash)]
pub enum Check {
    Unique(Vec<Name>),
    NotNull(Vec<Name>),
    NoRows(PlannedStatement),
}

impl Check {
    /// The columns that it reads, where they are known.
    pub fn columns(&self) -> Option<&[Name]> {
        match self {
            Self::Unique(columns) | Self::NotNull(columns) => Some(columns),
            Self::NoRows(_) => None,
        }
    }
}

pub(super) fn has_merge_condition(table: TableView) -> bool {
    table.action.update_partition_filter.is_some() || !table.action.incremental_predicates.is_empty()
}

/// The query of the numbers of the rows that match, under the `ON` that Dataform writes.
pub(super) fn merge_condition(table: TableView) -> Option<PlannedStatement> {
    let action = table.action;
    let first = action.update_partition_filter.iter().chain(&action.incremental_predicates).next()?;
    let keys = action.unique_keys.iter().map(|key| format!("DATAFORM_DEST.{0} = DATAFORM_SOURCE.{0}", key.name));
    let filter = action.update_partition_filter.iter().map(|filter| format!("DATAFORM_DEST.{}", filter.name));
    let predicates = action.incremental_predicates.iter().filter(|it| !it.name.trim().is_empty());
    let condition = keys.chain(filter).chain(predicates.map(|it| format!("({})", it.name))).join(" AND ");
    let [stored, new] = MERGE_SIDES.map(|key| Piece::Input(Input::Table(key.into())));
    let pieces = vec![
        Piece::Text(format!("SELECT DATAFORM_DEST.{ROW_NUMBER}, DATAFORM_SOURCE.{ROW_NUMBER} FROM ")),
        stored,
        Piece::Text(" AS DATAFORM_DEST JOIN ".into()),
        new,
        Piece::Text(format!(" AS DATAFORM_SOURCE ON {condition}")),
    ];
    Some(PlannedStatement::of_pieces(pieces, &locate(table, std::slice::from_ref(first))))
}

pub(super) fn assertions(table: TableView, key: &Name) -> Vec<Assertion> {
    let wanted = &table.action.assertions;
    let names = |columns: &[Named]| columns.iter().map(|column| column.name.trim_matches('`').into()).collect();
    let unique = wanted.unique_keys.iter().map(|columns| Assertion {
        description: "the assertion `uniqueKey`".into(),
        check: Check::Unique(names(columns)),
        location: locate(table, columns),
    });
    let not_null = wanted.non_null.chunks(1).map(|column| Assertion {
        description: format!("the assertion that `{}` is not NULL", column[0].name),
        check: Check::NotNull(names(column)),
        location: locate(table, column),
    });
    let conditions = wanted.row_conditions.chunks(1).map(|condition| {
        let location = locate(table, condition);
        let filter = format!(" AS {} WHERE NOT ({}\n)", identifier(table.name()), condition[0].name);
        let check = Check::NoRows(PlannedStatement::over_table("SELECT * FROM ".into(), key, filter, &location));
        Assertion { description: format!("the assertion `{}`", condition[0].name), check, location }
    });
    unique.chain(not_null).chain(conditions).collect()
}

/// Where some options are typed, or else the call that they reach.
pub(super) fn locate(table: TableView, options: &[Named]) -> Location {
    let typed = options.iter().filter_map(|named| named.range).reduce(|all, range| all.cover(range));
    Location::new(table.path(), typed.unwrap_or(table.action.range))
}
