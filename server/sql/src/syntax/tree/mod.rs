//! The SQL tree. Every form has a node of its own, and every range is exact.
//!
//! Ranges are bytes of the SQL text, from a node's first token to its last. A node's parts are stored before it.

mod ddl;
mod expr;
mod from;
mod query;
mod statement;

use std::fmt;
use std::ops::Index;

use smallvec::SmallVec;

pub use self::ddl::*;
pub use self::expr::*;
pub use self::from::*;
pub use self::query::*;
pub use self::statement::*;
use crate::text::{Name, TextRange, fold_case};

/// A name with this prefix stands for text that could not be rendered. It may take the place of an expression,
/// an output item, a table, a query, or whole clauses, and is never an error.
pub const HOLE_PREFIX: &str = "__cortex_hole";

/// For names, which are too short to pay for setting up a search.
pub fn has_hole(name: &str) -> bool {
    name.as_bytes().windows(HOLE_PREFIX.len()).any(|part| part == HOLE_PREFIX.as_bytes())
}

#[derive(Debug, Default)]
pub struct Tree {
    pub text: Box<str>,
    /// Those at the top. See [`Tree::all_statements`] for those inside blocks too.
    pub statements: Vec<Statement>,
    pub errors: Vec<SyntaxError>,
    /// The first that was left out of `errors`, as a hole or an earlier error may be its cause.
    pub muted_error: Option<SyntaxError>,
    /// Every token and comment, in order, without white space.
    pub tokens: Vec<Token>,
    pub queries: Vec<Query>,
    pub ctes: Vec<Cte>,
    pub selects: Vec<Select>,
    pub tables: Vec<FromItem>,
    pub exprs: Vec<Expr>,
}

macro_rules! ids {
    ($($id:ident => $nodes:ident: $node:ty, $all:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Tree {
            type Output = $node;

            fn index(&self, id: $id) -> &$node {
                &self.$nodes[id.index()]
            }
        }

        impl Tree {
            pub fn $all(&self) -> impl Iterator<Item = ($id, &$node)> {
                (0..).map($id).zip(&self.$nodes)
            }
        }
    )*};
}

ids! {
    QueryId => queries: Query, all_queries;
    CteId => ctes: Cte, all_ctes;
    SelectId => selects: Select, all_selects;
    TableId => tables: FromItem, all_tables;
    ExprId => exprs: Expr, all_exprs;
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub range: TextRange,
    pub message: String,
    pub kind: SyntaxErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    Invalid,
    /// A comma belongs at the end of the error's range.
    MissingComma,
    /// An SAP name such as `/BEV1/LULEINH`, which the range covers.
    SlashInName,
    /// The text is past a limit on size or nesting, and may well be valid.
    Limit,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub range: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A word that acts as a keyword here: `date` in `t.date` is a name.
    Keyword,
    Name,
    Number,
    String,
    Punctuation,
    Comment,
}

#[derive(Clone, Debug)]
pub struct Ident {
    /// As written, without backticks. Empty where a name is yet to be typed, as after `bkpf.`.
    pub name: Name,
    pub range: TextRange,
}

impl Ident {
    pub fn key(&self) -> Name {
        fold_case(&self.name)
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// Whether the name is missing or a hole, so that nothing can be said about it.
    pub fn is_unknown(&self) -> bool {
        self.name.is_empty() || has_hole(&self.name)
    }
}

/// A name that is split at every dot, also inside backticks: `my-project.sap.bkpf`.
pub type DottedName = SmallVec<[Ident; 1]>;

/// The text that was parsed, with its comments and white space.
impl fmt::Display for Tree {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
