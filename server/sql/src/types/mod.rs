//! BigQuery's types, and which of them convert to which. Parameters, as in `NUMERIC(13, 2)`, are no part of a type.

mod coercion;
mod literals;
mod names;
mod patterns;

use std::sync::Arc;

pub use self::coercion::{Conflict, Operand, supertype};
pub use self::literals::{is_literal_of, is_time_zone, respelled, time_zones};
pub use self::names::split_list;
pub(crate) use self::names::split_type;
pub use self::patterns::{FormatFault, Placeholder, RegexFault, capturing_groups, date_format_for, placeholders};
use crate::text::Name;

/// BigQuery stores 15 levels of structs, each of which may be in an array.
const MAX_DEPTH: usize = 32;
/// A chain of CTEs can double a struct at each step.
const MAX_PARTS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int,
    Float,
    Numeric,
    BigNumeric,
    String,
    Bytes,
    Date,
    Datetime,
    Time,
    Timestamp,
    Interval,
    Geography,
    Json,
    Array(Arc<Type>),
    /// Without fields where they are not known.
    Struct(Arc<[StructField]>),
    Range(Arc<Type>),
    /// It fits everything. A column or an expression has no type rather than this one, but its elements may have it.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructField {
    /// Empty for a field without a name.
    pub name: Name,
    pub of: Type,
}

impl StructField {
    /// Its name, or the one that BigQuery gives a nameless field at this position.
    pub fn label(&self, position: usize) -> Name {
        if self.name.is_empty() { format!("_field_{}", position + 1).into() } else { self.name.clone() }
    }
}

/// What a place may need of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// For `=`, `IN` and `USING`.
    Comparable,
    /// For `<` and `ORDER BY`.
    Orderable,
    /// For `GROUP BY` and `DISTINCT`.
    Groupable,
    /// For `PARTITION BY`.
    Partitionable,
    /// To be an array's element.
    NoArray,
}

impl Type {
    pub fn array(element: Self) -> Self {
        Self::Array(Arc::new(element)).within_limits()
    }

    pub fn range(element: Self) -> Self {
        Self::Range(Arc::new(element)).within_limits()
    }

    pub fn structure(fields: impl IntoIterator<Item = (Name, Self)>) -> Self {
        Self::Struct(fields.into_iter().map(|(name, of)| StructField { name, of }).collect()).within_limits()
    }

    /// The type of an array's elements.
    pub fn element(&self) -> Option<&Self> {
        if let Self::Array(element) = self { Some(element) } else { None }
    }

    /// The fields of a struct, if they are known.
    pub fn fields(&self) -> Option<&[StructField]> {
        if let Self::Struct(fields) = self { Some(&fields[..]).filter(|fields| !fields.is_empty()) } else { None }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Float | Self::Numeric | Self::BigNumeric)
    }

    /// Whether it is one of the types that a string literal turns into by itself.
    pub fn is_date_or_time(&self) -> bool {
        matches!(self, Self::Date | Self::Datetime | Self::Time | Self::Timestamp)
    }

    /// Whether `value.name` can mean anything. A path may lead through an array in a `FROM` clause.
    pub fn has_fields(&self) -> bool {
        matches!(self, Self::Struct(_) | Self::Json | Self::Array(_) | Self::Unknown)
    }

    /// Whether no part of it is unknown.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Struct(fields) if fields.is_empty() => false,
            _ => self.parts().all(Self::is_known),
        }
    }

    pub fn has(&self, property: Property) -> bool {
        match (property, self) {
            (Property::NoArray, _) => !matches!(self, Self::Array(_)),
            (_, Self::Geography | Self::Json)
            | (Property::Comparable | Property::Orderable, Self::Array(_))
            | (Property::Orderable, Self::Struct(_))
            | (Property::Partitionable, Self::Float) => false,
            _ => self.parts().all(|part| part.has(property)),
        }
    }

    /// The types directly inside.
    fn parts(&self) -> impl Iterator<Item = &Self> {
        let element = if let Self::Array(element) | Self::Range(element) = self { Some(&**element) } else { None };
        element.into_iter().chain(self.fields().into_iter().flatten().map(|field| &field.of))
    }

    fn within_limits(self) -> Self {
        if self.fits_in(MAX_DEPTH, &mut { MAX_PARTS }) { self } else { Self::Unknown }
    }

    fn fits_in(&self, depth: usize, parts_left: &mut usize) -> bool {
        *parts_left = parts_left.saturating_sub(1);
        depth > 0 && *parts_left > 0 && self.parts().all(|part| part.fits_in(depth - 1, parts_left))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_holds_only_if_it_does_for_every_part() {
        let has = |name, property| Type::from_name(name).unwrap().has(property);
        assert!(has("STRUCT<a INT64>", Property::Comparable) && !has("STRUCT<a ARRAY<INT64>>", Property::Comparable));
        assert!(has("ARRAY<FLOAT64>", Property::Groupable) && !has("ARRAY<FLOAT64>", Property::Partitionable));
        assert!(has("RANGE<DATE>", Property::Orderable) && !has("STRUCT<a INT64>", Property::Orderable));
    }

    #[test]
    fn a_type_that_is_too_deep_or_too_large_is_unknown() {
        let grown = |copies: usize| {
            let wrap = |inner: &Type| Some(Type::structure(vec![(Name::default(), inner.clone()); copies]));
            std::iter::successors(Some(Type::Int), wrap).position(|of| of == Type::Unknown)
        };
        assert_eq!((grown(1), grown(2)), (Some(MAX_DEPTH), Some(10)));
    }
}
