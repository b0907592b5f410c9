//! `cortex-lsp rule`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cortex_analysis::rules::{self, Group, Rule};
use itertools::Itertools;

use super::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// The rule to explain
    #[arg(value_parser = parser(), hide_possible_values = true)]
    name: Option<&'static Rule>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    print(&match arguments.name {
        Some(rule) => format!("# {}\n\n{}", rule.name, rule.documentation()),
        None => rules::GROUPS.iter().map(list).join("\n"),
    })
}

/// Reads a rule's name. Given all the names, clap suggests the nearest and shells complete them.
pub fn parser() -> impl TypedValueParser<Value = &'static Rule> {
    PossibleValuesParser::new(rules::ALL.iter().map(|rule| rule.name)).try_map(|name| rules::by_name(&name).ok_or(name))
}

fn list(group: &Group) -> String {
    let width = rules::ALL.iter().map(|rule| rule.name.len()).max().unwrap_or_default();
    let row = |rule: &&Rule| format!("  {:width$}  {:7}  {}\n", rule.name, rule.severity.name(), rule.summary);
    format!("{}\n{}", group.title, group.rules.iter().map(row).join(""))
}
