//! BigQuery's functions and operators, read from `functions.txt` and `operators.txt`.
//!
//! Start-up only finds where each entry lies. Its overloads are read when they are first asked for.

mod date_parts;
mod matching;
mod overload;

use std::sync::{LazyLock, OnceLock};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smol_str::StrExt;

pub use self::date_parts::{INTERVAL_PARTS, extracted_parts, suitable_parts};
pub use self::matching::{Argument, Chosen, Given, Misfit};
pub use self::overload::{Constancy, Overload, Parameter, Pattern, Presence};

#[derive(Debug)]
pub struct Function {
    /// In upper case, with its family if it has one, as in `NET.HOST`.
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: FunctionKind,
    /// The lines of its entry after the first.
    lines: &'static str,
    overloads: OnceLock<Vec<Overload>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Scalar,
    /// With `OVER`, an aggregate acts as a window function.
    Aggregate,
    /// Needs `OVER`.
    Window,
}

/// What sets a function apart from others of its kind. The head of `functions.txt` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    TakesOrderBy,
    TakesIgnoreNulls,
    TakesFrame,
    NeedsOrderedWindow,
    NeedsUnorderedWindow,
    TakesNoWindow,
    TakesNoDistinct,
    NamesAreOptional,
    TakesOtherNames,
    ReadsTextOnlyFirst,
    CoercesNothing,
}

impl Function {
    /// Syntax that is written like a call, such as `CAST`. It has a signature to show, but no overload to match.
    pub const fn form(name: &'static str, signature: &'static str, summary: &'static str) -> Self {
        Self { name, summary, kind: FunctionKind::Scalar, lines: signature, overloads: OnceLock::new() }
    }

    pub fn is_aggregate(&self) -> bool {
        self.kind == FunctionKind::Aggregate
    }

    /// Each overload as it is shown, with its result.
    pub fn signatures(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.overload_lines().map(|line| overload::split_conditions(line).0)
    }

    /// The names of the parameters, once for each shape of list: `text, position, [length]`.
    pub fn parameter_lists(&self) -> Vec<String> {
        let shape = |overload: &&Overload| overload.parameters.iter().map(|it| it.presence as u8).collect_vec();
        let written = |parameter: &Parameter| match parameter.presence {
            Presence::Required => parameter.name.to_owned(),
            Presence::Optional => format!("[{}]", parameter.name),
            Presence::Repeated => format!("…{}", parameter.name),
        };
        self.overloads()
            .iter()
            .unique_by(shape)
            .map(|overload| overload.parameters.iter().map(written).join(", "))
            .collect()
    }

    pub fn overloads(&self) -> &[Overload] {
        self.overloads.get_or_init(|| self.overload_lines().filter_map(Overload::read).collect())
    }

    pub fn has(&self, wanted: Trait) -> bool {
        let phrase = match wanted {
            Trait::TakesOrderBy => "takes ORDER BY and LIMIT",
            Trait::TakesIgnoreNulls => "takes IGNORE NULLS",
            Trait::TakesFrame => "takes a frame",
            Trait::NeedsOrderedWindow => "needs an ordered window",
            Trait::NeedsUnorderedWindow => "needs an unordered window",
            Trait::TakesNoWindow => "takes no window",
            Trait::TakesNoDistinct => "takes no DISTINCT",
            Trait::NamesAreOptional => "names are optional",
            Trait::TakesOtherNames => "takes other names",
            Trait::ReadsTextOnlyFirst => "reads text only as its own type",
            Trait::CoercesNothing => "coerces nothing",
        };
        let mut traits = self.lines.lines().map_while(|line| line.strip_prefix("  * "));
        traits.any(|written| written == phrase)
    }

    fn overload_lines(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.lines.lines().filter(|line| !line.starts_with("  * ")).map(str::trim_start)
    }
}

/// Finds a function by its name in any case.
pub fn function(name: &str) -> Option<&'static Function> {
    FUNCTIONS.get(name.to_ascii_uppercase_smolstr().as_str())
}

pub fn functions() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.values()
}

/// Finds an operator by its symbol or its words, as in `||` and `IN UNNEST`.
pub fn operator(symbol: &str) -> Option<&'static Function> {
    OPERATORS.get(symbol)
}

type Catalogue = IndexMap<&'static str, Function, FxBuildHasher>;

static FUNCTIONS: LazyLock<Catalogue> = LazyLock::new(|| catalogue(include_str!("functions.txt")));
static OPERATORS: LazyLock<Catalogue> = LazyLock::new(|| catalogue(include_str!("operators.txt")));

fn catalogue(text: &'static str) -> Catalogue {
    entries(text).map(|function| (function.name, function)).collect()
}

fn entries(text: &'static str) -> impl Iterator<Item = Function> {
    let mut kind = FunctionKind::Scalar;
    text.split("\n\n").filter_map(move |paragraph| {
        match paragraph {
            "[scalar]" => kind = FunctionKind::Scalar,
            "[aggregate]" => kind = FunctionKind::Aggregate,
            "[window]" => kind = FunctionKind::Window,
            _ if paragraph.starts_with('#') => {}
            _ => {
                let (head, lines) = paragraph.split_once('\n')?;
                let (name, summary) = head.split_once(':')?;
                return Some(Function { name, summary: summary.trim_start(), kind, lines, overloads: OnceLock::new() });
            }
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_line_and_lists_each_function_once() {
        for text in [include_str!("functions.txt"), include_str!("operators.txt")] {
            assert_eq!(entries(text).map(|function| function.name).duplicates().collect_vec(), [""; 0]);
            let overloads = text.lines().filter(|line| line.starts_with("  ") && !line.starts_with("  * "));
            let read =
                entries(text).flat_map(|it| it.overloads().iter().map(|overload| overload.signature).collect_vec());
            let written = overloads.map(|line| overload::split_conditions(line.trim_start()).0);
            assert_eq!(read.collect_vec(), written.collect_vec());
            assert!(entries(text).all(|it| it.signatures().all(|line| line.starts_with(&format!("{}(", it.name)))));
        }
    }

    #[test]
    fn finds_functions_in_any_case() {
        assert!(function("sum").unwrap().is_aggregate() && function("agg").unwrap().is_aggregate());
        assert_eq!(function("Lead").unwrap().kind, FunctionKind::Window);
        assert!(function("lead").unwrap().has(Trait::NeedsOrderedWindow));
        assert!(function("nvl").is_none());
    }
}
