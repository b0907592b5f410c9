//! A rule's page, for the command line and the manual.

use itertools::Itertools;

use super::Rule;

impl Rule {
    /// The rule's page in Markdown, without a heading.
    pub fn documentation(&self) -> String {
        let (wrong, right) = (example_blocks(self.wrong), example_blocks(self.right));
        let (severity, explanation) = (self.severity.name(), textwrap::dedent(self.explanation));
        format!(
            "{} Default: {severity}.\n\n{}\n\nWrong:\n\n{wrong}\nRight:\n\n{right}",
            self.summary,
            explanation.trim()
        )
    }
}

/// The files of an example: each name, and the text that follows its `//- name` line. Text before any is a query.
pub(crate) fn example_files(example: &str) -> Vec<(String, String)> {
    let example = format!("\n{}", textwrap::dedent(example).trim_start_matches('\n').trim_end_matches(' '));
    let mut parts = example.split("\n//- ");
    let query = parts.next().filter(|query| !query.trim().is_empty()).map(|query| ("", &query[1..]));
    let named = parts.map(|part| part.split_once('\n').unwrap_or((part, "")));
    query
        .into_iter()
        .chain(named)
        .map(|(name, text)| (name.to_owned(), format!("{}\n", text.trim_end_matches('\n'))))
        .collect()
}

fn example_blocks(example: &str) -> String {
    let block = |(header, text): (String, String)| {
        let name = header.split(' ').next().unwrap_or_default();
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            None => format!("```sql\n{text}```\n"),
            Some("yaml") => format!("```yaml\n# {header}\n{text}```\n"),
            Some("js") => format!("```js\n// {header}\n{text}```\n"),
            Some("sql" | "sqlx") => format!("```sql\n-- {header}\n{text}```\n"),
            Some(_) => format!("`{header}`:\n\n```text\n{text}```\n"),
        }
    };
    example_files(example).into_iter().map(block).join("\n")
}
