//! The signature of the BigQuery function whose brackets hold the cursor.

use crate::bigquery::{self, Function};
use crate::definition::QueryView;
use crate::edits::sql::token_before;
use crate::ide::Signature;
use crate::path::FilePath;
use crate::snapshot::Snapshot;
use crate::syntax::sql::{Token, TokenKind};
use crate::text::{TextRange, TextSize, range};

pub(super) fn signature(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Signature> {
    let definition = snapshot.definition(path)?;
    let (function, argument) = definition.sql_positions(snapshot, offset).find_map(|(view, at)| open_call(view, at))?;
    let parameters = parameters(function.signature);
    let last = parameters.len().checked_sub(1);
    Some(Signature {
        label: function.signature.to_owned(),
        active_parameter: if function.signature.contains('…') {
            last.map(|last| last.min(argument))
        } else {
            Some(argument)
        },
        parameters,
        documentation: Some(function.summary.to_owned()),
    })
}

/// A call that is being typed has no closing bracket and so no node, which is why this reads the tokens.
fn open_call(view: QueryView, at: TextSize) -> Option<(&'static Function, usize)> {
    let before = &view.tree.tokens[..view.tree.tokens.partition_point(|token| token.range.end() <= at)];
    let (mut depth, mut commas) = (0_usize, 0);
    for token in before.iter().rev() {
        match (&view.sql()[token.range], depth) {
            (")" | "]", _) => depth += 1,
            ("(" | "[", 1..) => depth -= 1,
            ("(" | "[", 0) => match typed_function(view, token) {
                Some(function) => return Some((function, commas)),
                None => commas = 0,
            },
            (",", 0) => commas += 1,
            (word, 0) if token.kind == TokenKind::Keyword && word.eq_ignore_ascii_case("select") => return None,
            _ => {}
        }
    }
    None
}

/// A call that a helper prints is not the one that the author is typing.
fn typed_function(view: QueryView, bracket: &Token) -> Option<&'static Function> {
    let name =
        token_before(view, bracket.range.start()).filter(|name| view.query.sql.map.to_source(name.range).exact)?;
    bigquery::function(&view.sql()[name.range])
}

fn parameters(signature: &str) -> Vec<TextRange> {
    let mut start = signature.find('(').map_or(signature.len(), |bracket| bracket + 1);
    let mut parameters = Vec::new();
    for part in signature[start..].split(',') {
        let name = part.trim_matches([' ', '[', ']', ')']);
        let at = start + part.find(name).unwrap_or(0);
        parameters.extend((!name.is_empty()).then(|| range(at..at + name.len())));
        start += part.len() + 1;
    }
    parameters
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    fn active(query: &str) -> Option<String> {
        let fixture = Fixture::new(query);
        let (path, offset) = fixture.cursor();
        let found = super::signature(&fixture.snapshot, path, offset)?;
        let parameter = &found.label[found.parameters[found.active_parameter?]];
        Some(format!("{} {parameter}", found.label.split('(').next()?))
    }

    #[test]
    fn marks_the_argument_of_the_innermost_open_call() {
        assert_eq!(active("SELECT SUBSTR(TRIM('a,b'), (1 + 1), $0").unwrap(), "SUBSTR length");
        assert_eq!(active("SELECT SUBSTR(ifnull([1, 2][0], $0), 1) AS a").unwrap(), "IFNULL fallback");
        assert_eq!(active("SELECT COALESCE(1, 2, (3$0)) AS a").unwrap(), "COALESCE …");
    }

    #[test]
    fn stays_out_of_subqueries_and_of_what_helpers_print() {
        assert_eq!(active("SELECT IFNULL((SELECT $0), 1) AS a"), None);
        assert_eq!(active("SELECT ${currency.amountWithDecimalShift('a.$0b', 'c')} AS a"), None);
    }
}
