//! Tokens to a tree, by recursive descent.
//!
//! sqlparser's own tree lacks exact ranges, stops at the first error, and takes other dialects' syntax. So the
//! grammar is here, and sqlparser supplies the tokens, the keywords and the parameters of types.
//! No function here fails. Each reports what is missing and returns what it could read; see `recovery`.

mod call;
mod cursor;
mod ddl;
mod dml;
mod expression;
mod from;
mod grouping;
mod names;
mod operand;
mod pattern;
mod pipe;
mod query;
mod recovery;
mod reshape;
mod schema;
mod script;
mod select;
mod statement;
#[cfg(test)]
mod tests;
mod types;
mod window;

use itertools::Itertools;
use smallvec::SmallVec;
use sqlparser::keywords::Keyword as K;
use sqlparser::tokenizer::Token as T;

use self::recovery::{Brackets, Recovery};
use super::lexer::{self, Lexeme};
use super::tree::*;
use crate::text::{TextRange, TextSize, share_line};

/// Twice what BigQuery accepts.
const MAX_BYTES: usize = 2 << 20;
/// Brackets, subqueries and operands inside each other. With `MAX_CHAIN`, it bounds the depth of a tree.
const MAX_NESTING: usize = 150;
/// In one `FROM` clause, where the work grows with the pairs of tables.
const MAX_JOINED: usize = 1000;
/// A longer chain of operators becomes one flat node.
const MAX_CHAIN: usize = 32;

type Operands = SmallVec<[ExprId; 2]>;

/// Parses a script of any number of statements. Past a limit, the tree holds only the error that says so.
pub fn parse(text: &str) -> Tree {
    Tree { text: text.into(), ..nodes_of(text) }
}

fn nodes_of(text: &str) -> Tree {
    if text.len() > MAX_BYTES {
        return refusal(TextRange::default(), format!("the SQL is longer than the limit of {} MiB", MAX_BYTES >> 20));
    }
    let lexed = lexer::lex(text);
    let mut parser = Parser {
        text,
        brackets: Brackets::new(&lexed),
        position: 0,
        end: Lexeme::end(lexed.lexemes.last().map(|last| last.range.end()).unwrap_or_default()),
        tokens: lexed.tokens,
        tree: Tree { exprs: Vec::with_capacity(lexed.lexemes.len() / 4), ..Tree::default() },
        lexemes: lexed.lexemes,
        recovery: Recovery::default(),
    };
    parser.statements();
    if let Some(range) = parser.recovery.too_deep {
        return refusal(range, format!("the SQL is nested deeper than the limit of {MAX_NESTING} levels"));
    }
    let mut clauses = parser.tree.selects.iter().flat_map(|select| &select.from);
    if let Some(surplus) = clauses.find_map(|from| from.tables.get(MAX_JOINED)) {
        return refusal(
            parser.tree[*surplus].range,
            format!("the SQL joins more than the limit of {MAX_JOINED} tables"),
        );
    }

    let Parser { mut tree, lexemes, .. } = parser;
    tree.tokens = lexer::in_order(&lexemes, lexed.comments);
    tree.errors.extend(lexed.errors);
    // Any quote on that line may be the one at fault, and what follows it may be meant as a string.
    if let Some((error, line_start)) = lexed.first_unclosed {
        tree.errors.retain(|other| other.range.end() < line_start);
        tree.errors.push(error);
    }
    tree.errors.sort_by_key(|error| error.range.start());
    // Two errors on one line are nearly always one mistake.
    tree.errors.dedup_by(|later, earlier| {
        later.kind != SyntaxErrorKind::SlashInName && share_line(text, earlier.range, later.range)
    });
    tree
}

fn refusal(range: TextRange, message: String) -> Tree {
    Tree { errors: vec![SyntaxError { range, message, kind: SyntaxErrorKind::Limit }], ..Tree::default() }
}

struct Parser<'a> {
    text: &'a str,
    lexemes: Vec<Lexeme>,
    tokens: Vec<T>,
    /// That of the next lexeme.
    position: usize,
    end: Lexeme,
    brackets: Brackets,
    tree: Tree,
    recovery: Recovery,
}

impl Parser<'_> {
    /// Adds an expression that ends with the last token read.
    fn add_expr(&mut self, start: TextSize, kind: ExprKind, operands: impl IntoIterator<Item = ExprId>) -> ExprId {
        let expr = Expr { range: self.range_from(start), kind, operands: operands.into_iter().collect() };
        ExprId(push(&mut self.tree.exprs, expr))
    }

    fn add_table(&mut self, table: FromItem) -> TableId {
        TableId(push(&mut self.tree.tables, table))
    }

    fn add_select(&mut self, select: Select) -> SelectId {
        SelectId(push(&mut self.tree.selects, select))
    }

    fn add_query(&mut self, query: Query) -> QueryId {
        QueryId(push(&mut self.tree.queries, query))
    }
}

fn push<Node>(nodes: &mut Vec<Node>, node: Node) -> u32 {
    nodes.push(node);
    (nodes.len() - 1) as u32
}
