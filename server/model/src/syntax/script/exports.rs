//! What an include exports, with the JSDoc of each.

use itertools::Itertools;

use super::{Node, Script};
use crate::text::{Name, TextRange};

#[derive(Clone, Debug, Default)]
pub struct Export {
    pub name: Name,
    /// The name where it is defined.
    pub range: TextRange,
    /// Nothing unless it is a function.
    pub parameters: Option<Vec<HelperParameter>>,
    /// The comment's text before its first tag.
    pub description: String,
    /// The text after `@deprecated`, which may be empty.
    pub deprecation: Option<String>,
}

#[derive(Clone, Debug)]
pub struct HelperParameter {
    /// As written, with any default value.
    pub label: String,
    pub description: String,
}

impl Script {
    pub fn exports(&self) -> Vec<Export> {
        let statements = self.root().into_iter().flat_map(Node::children);
        let assignments =
            statements.filter_map(|statement| statement.children().next()).filter(|it| it.is("assignment_expression"));
        let mut exports = Vec::new();
        for (left, right) in assignments.filter_map(|it| it.field("left").zip(it.field("right"))) {
            let is_exports = |node: Node| matches!(node.text(), "exports" | "module.exports");
            if is_exports(left) {
                let members =
                    Some(self.value_of(right)).filter(|it| it.is("object")).into_iter().flat_map(Node::children);
                exports.extend(members.filter_map(|member| match member.kind() {
                    "shorthand_property_identifier" => Some(self.export(member, member)),
                    "pair" => Some(self.export(member.field("key")?, member.field("value")?)),
                    _ => Some(self.export(member.field("name")?, member)),
                }));
            } else if left.field("object").is_some_and(is_exports) {
                exports.extend(left.field("property").map(|name| self.export(name, right)));
            }
        }
        exports
    }

    fn export(&self, key: Node, value: Node) -> Export {
        let declared = self.resolve(value.text(), value.range().start()).map(|declaration| declaration.range);
        let value = self.value_of(value);
        let comment = [value, key].into_iter().find_map(documentation).unwrap_or_default();
        let mut sections = comment.split("\n@").map(str::trim);
        let description = sections.next().unwrap_or_default().to_owned();
        let tags = sections.map(|tag| tag.split_once(char::is_whitespace).unwrap_or((tag, ""))).collect_vec();

        let parameter = |node: Node| {
            let name = node.field("left").unwrap_or(node).text().trim_start_matches("...");
            let described =
                tags.iter().filter(|(tag, _)| *tag == "param").find_map(|(_, text)| described_parameter(text, name));
            HelperParameter {
                label: node.text().split_whitespace().join(" "),
                description: described.unwrap_or_default(),
            }
        };
        let listed = value.field("parameters").into_iter().flat_map(Node::children).chain(value.field("parameter"));
        Export {
            name: key.string_content().unwrap_or(key.text()).into(),
            range: declared.unwrap_or(key.range()),
            parameters: value.is_function().then(|| listed.map(parameter).collect()),
            description,
            deprecation: tags
                .iter()
                .find(|(tag, _)| *tag == "deprecated")
                .map(|(_, text)| text.split_whitespace().join(" ")),
        }
    }
}

/// The JSDoc before the member or statement that holds `node`, without its stars and with each tag on a new line.
fn documentation(node: Node) -> Option<String> {
    let owner =
        node.ancestors().find(|it| it.parent().is_some_and(|parent| parent.is("object") || parent.is("program")))?;
    let text = owner.comment_before()?.text().strip_prefix("/**")?.strip_suffix("*/")?;
    let lines = text
        .lines()
        .map(|line| line.trim_start().trim_start_matches('*'))
        .map(|line| line.strip_prefix(' ').unwrap_or(line));
    Some(lines.map(|line| format!("\n{line}")).join("").replace(" @deprecated", "\n@deprecated"))
}

/// The description in `{type} name description`, if it is of this parameter.
fn described_parameter(tag: &str, parameter: &str) -> Option<String> {
    let mut depth = 0;
    let after_type = tag.trim_start_matches(|next| {
        let was_inside = depth > 0;
        depth += i32::from(next == '{') - i32::from(next == '}');
        was_inside || depth > 0 || next == ' '
    });
    let (name, description) = match after_type.strip_prefix('[') {
        Some(optional) => optional.split_once("] ")?,
        None => after_type.split_once(char::is_whitespace)?,
    };
    let is_it = name.split('=').next()?.trim() == parameter;
    is_it.then(|| description.trim_start_matches(['-', ' ']).split_whitespace().join(" "))
}

#[cfg(test)]
mod tests {
    use super::super::Trees;
    use super::*;

    #[test]
    fn every_way_to_export_keeps_its_documentation() {
        let text =
            "/**\n * Adds.\n * @param {{ a: number }} left - The first.\n * @param {number} [right=1] The second.\n */
            function add(left, right = 1) {}
            module.exports = { add, /** @deprecated Use add. */ plus(a) {}, 'one': 1 };
            /** Negates. */
            exports.negate = (value) => -value;";
        let exports = Script::parse(text.into(), false, &Trees::default()).exports();
        let summary = exports.iter().map(|export| {
            let parameters =
                export.parameters.iter().flatten().map(|it| format!("{}: {}", it.label, it.description)).join("; ");
            format!("{}({parameters}) {} {:?}", export.name, export.description, export.deprecation)
        });
        let expected = [
            "add(left: The first.; right = 1: The second.) Adds. None",
            "plus(a: )  Some(\"Use add.\")",
            "one()  None",
            "negate(value: ) Negates. None",
        ];
        assert_eq!(summary.collect_vec(), expected);
    }
}
