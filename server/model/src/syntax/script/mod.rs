//! JavaScript and SQLX.
//!
//! Both become one JavaScript tree whose offsets are the file's: the SQL of a SQLX file is blanked out, and so is
//! whatever cannot be parsed, which leaves the rest of a half-typed file to be analysed.

mod exports;
mod influence;
mod literal;
mod names;
mod node;
mod repair;
mod sqlx;
mod tree;

use std::sync::Arc;

pub use exports::{Export, HelperParameter};
pub use influence::{ACTION_FUNCTIONS, Arm, Influence};
pub use literal::{Literal, LiteralPart, PartKind, Quoting};
pub use names::{Declaration, Import, Require};
pub use node::Node;
pub use sqlx::{Block, BlockKind, Sqlx};
pub use tree::Trees;

use crate::text::{TextRange, TextSize, range};

/// Fifty times the largest definition that ships with Cortex.
pub const SIZE_LIMIT: usize = 2 << 20;
pub const DEPTH_LIMIT: usize = 1000;

#[derive(Debug, Default)]
pub struct Script {
    pub errors: Vec<SyntaxError>,
    /// The JavaScript comments. SQL comments are in the rendered SQL.
    pub comments: Vec<TextRange>,
    /// Strings and untagged templates, in order of their start.
    pub literals: Vec<Literal>,
    pub requires: Vec<Require>,
    pub sqlx: Option<Sqlx>,
    /// What was blanked out to make the rest parse.
    pub gaps: Vec<TextRange>,
    /// False where no repair helped, so that the tree is empty.
    pub is_runnable: bool,
    /// Whether some gap lies outside every `${…}` and template, so that declarations or options may be missing.
    pub has_lost_code: bool,
    names: names::Names,
    source: Arc<str>,
    trees: Trees,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub range: TextRange,
    pub message: String,
}

impl Script {
    /// `previous` are the trees of an earlier version of the file, which make parsing faster.
    pub fn parse(source: Arc<str>, is_sqlx: bool, previous: &Trees) -> Self {
        Self::read(source, is_sqlx, previous, |root| root.has_error())
    }

    /// The same text without what the engine refuses in it, even if the tree has no error.
    pub fn repaired(&self) -> Self {
        Self::read(self.source.clone(), self.sqlx.is_some(), &self.trees, |_| true)
    }

    fn read(source: Arc<str>, is_sqlx: bool, previous: &Trees, needs_repair: fn(Node) -> bool) -> Self {
        if source.len() > SIZE_LIMIT {
            let message = format!("the file is larger than {} MB, so it is not analysed", SIZE_LIMIT >> 20);
            return Self::refused(source, vec![SyntaxError { range: TextRange::default(), message }]);
        }
        let outer = is_sqlx.then(|| tree::parse_sqlx(source.clone(), previous)).flatten();
        let (sqlx, mut repair) = match &outer {
            Some(outer) => {
                let (sqlx, repair) = Sqlx::read(outer.root());
                (Some(sqlx), repair)
            }
            None => (None, repair::Repair::of(&source)),
        };

        let mut javascript = tree::parse_javascript(&repair.text, &source, previous);
        if javascript.as_ref().is_none_or(|parsed| needs_repair(parsed.root())) {
            javascript =
                repair.run(sqlx.as_ref()).then(|| tree::parse_javascript(&repair.text, &source, previous)).flatten();
        }
        if javascript.is_none() {
            return Self { trees: previous.clone(), ..Self::refused(source, repair.errors) };
        }
        let trees = Trees { javascript, sqlx: outer };
        Self { sqlx, gaps: repair.gaps, trees, is_runnable: true, ..Self::refused(source, repair.errors) }.outlined()
    }

    fn refused(source: Arc<str>, errors: Vec<SyntaxError>) -> Self {
        Self { errors, has_lost_code: true, source, ..Self::default() }
    }

    /// Collects, in one walk, what every later stage asks for.
    fn outlined(mut self) -> Self {
        let trees = self.trees.clone();
        let Some(root) = trees.javascript.as_ref().map(tree::Parsed::root) else { return self };
        self.has_lost_code = self.widen_gaps(root);

        let mut path: Vec<Node> = Vec::new();
        for (depth, node) in root.walk() {
            if depth > DEPTH_LIMIT {
                let message =
                    format!("the JavaScript nests more than {DEPTH_LIMIT} levels deep, so it is not analysed");
                return Self::refused(self.source, vec![SyntaxError { range: range(0..0), message }]);
            }
            path.truncate(depth);
            match node.kind() {
                "comment" => self.comments.push(node.range()),
                "string" | "template_string" => self.literals.extend(Literal::read(node, path.last(), &self.gaps)),
                "call_expression" => self.requires.extend(Require::read(node, &path)),
                _ => self.names.visit(node, &path),
            }
            path.push(node);
        }
        if let Some(sqlx) = &mut self.sqlx {
            sqlx.forget_expressions_in(&self.gaps);
        }
        self
    }

    /// Gives up all of a `${…}` that lost some of its code, and tells whether code was lost anywhere else.
    fn widen_gaps(&mut self, root: Node) -> bool {
        let mut has_lost_code = false;
        for gap in &mut self.gaps {
            let covering = root.covering(*gap);
            let owner =
                covering.ancestors().find(|node| node.is("template_substitution") || node.is("template_string"));
            let in_sqlx = self.sqlx.as_ref().and_then(|sqlx| sqlx.interpolations().find(|it| it.contains_range(*gap)));
            match (owner, in_sqlx) {
                (Some(owner), _) if owner.is("template_substitution") => *gap = owner.range(),
                (Some(_), _) => {}
                (None, Some(interpolation)) => *gap = interpolation,
                (None, None) => has_lost_code = true,
            }
        }
        self.gaps.sort_by_key(|gap| (gap.start(), std::cmp::Reverse(gap.end())));
        self.gaps.dedup_by(|later, earlier| later.start() < earlier.end());
        has_lost_code
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The text of the tree: the source with its SQL and its gaps blanked out.
    pub fn javascript(&self) -> &str {
        self.root().map_or("", Node::whole_text)
    }

    pub fn root(&self) -> Option<Node<'_>> {
        self.trees.javascript.as_ref().filter(|_| self.is_runnable).map(tree::Parsed::root)
    }

    /// The smallest named node that holds `range`.
    pub fn covering(&self, range: TextRange) -> Option<Node<'_>> {
        Some(self.root()?.covering(range))
    }

    /// The top-level statements: in SQLX, those of the `js` blocks.
    pub fn statements(&self) -> impl Iterator<Item = Node<'_>> {
        let all = self.root().into_iter().flat_map(Node::children);
        all.filter(|node| {
            !node.is("empty_statement") && (self.sqlx.is_none() || self.js_block_at(node.range()).is_some())
        })
    }

    /// A statement without what the tree counts in where it has no semicolon: comments, or the end of a SQLX block.
    pub fn as_typed(&self, statement: TextRange) -> TextRange {
        let trimmed =
            |range: TextRange| TextRange::at(range.start(), TextSize::of(self.javascript()[range].trim_end()));
        let typed =
            trimmed(self.js_block_at(statement).and_then(|body| body.intersect(statement)).unwrap_or(statement));
        starting_in(&self.comments, typed, |comment| comment.start()).iter().rev().fold(typed, |typed, comment| {
            let is_last = comment.end() >= typed.end() && comment.start() > typed.start();
            if is_last { trimmed(TextRange::new(typed.start(), comment.start())) } else { typed }
        })
    }

    pub fn is_in_sqlx_config(&self, offset: TextSize) -> bool {
        self.sqlx.iter().flat_map(|sqlx| sqlx.blocks(BlockKind::Config)).any(|block| block.body.contains(offset))
    }

    fn js_block_at(&self, range: TextRange) -> Option<TextRange> {
        self.sqlx.as_ref()?.blocks(BlockKind::Js).map(|block| block.body).find(|body| body.contains(range.start()))
    }

    /// The name or string under a cursor, which may also stand at its end.
    pub fn token_at(&self, offset: TextSize) -> Option<Node<'_>> {
        let starts = [Some(offset), offset.checked_sub(1.into())].into_iter().flatten();
        starts.filter_map(|start| self.covering(TextRange::at(start, 1.into()))).find_map(|node| match node.kind() {
            "string_fragment" | "escape_sequence" => node.parent().filter(|parent| parent.is("string")),
            "string" => Some(node),
            kind => kind.contains("identifier").then_some(node),
        })
    }

    /// The literals that start within `range`.
    pub fn literals_in(&self, range: TextRange) -> &[Literal] {
        starting_in(&self.literals, range, |literal| literal.range.start())
    }

    /// What the engine says of a text that the tree accepts, such as one that declares a name twice.
    pub fn engine_error(&self) -> Option<SyntaxError> {
        let error = repair::first_error(self.javascript())?;
        // The engine notices a faulty declaration only at the token after its name.
        let earlier = self.declarations().filter(|declaration| declaration.range.start() <= error.range.start());
        let Some(declaration) = earlier.max_by_key(|declaration| declaration.range.start()) else { return Some(error) };
        let complaint = if error.message.contains("redefinition") {
            "is declared twice"
        } else if error.message.contains("missing initializer") {
            "needs a value"
        } else {
            return Some(error);
        };
        Some(SyntaxError { range: declaration.range, message: format!("`{}` {complaint}", declaration.name) })
    }

    pub fn trees(&self) -> &Trees {
        &self.trees
    }
}

/// The items of a sorted list that start within `range`.
pub fn starting_in<T>(items: &[T], range: TextRange, start: impl Fn(&T) -> TextSize) -> &[T] {
    let first = items.partition_point(|item| start(item) < range.start());
    &items[first..items.partition_point(|item| start(item) < range.end())]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Script {
        Script::parse(text.into(), false, &Trees::default())
    }

    fn gaps(text: &str) -> Vec<&str> {
        let script = parse(text);
        assert!(script.is_runnable, "{:?}", script.errors);
        script.gaps.iter().map(|gap| &text[*gap]).collect()
    }

    #[test]
    fn a_broken_interpolation_is_the_only_gap() {
        let around =
            |broken: &str| format!("publish('t').query((ctx) => `\nSELECT ${{1}}, {broken}\nFROM ${{ctx.self()}}\n`);");
        for broken in ["${currency.}", "${}", "${f(}", "${", "${currency.shift(\"a.", "${f([\n  'a'\n  'b'\n])}"] {
            let text = around(broken);
            assert_eq!(gaps(&text), [broken]);
            assert_eq!(parse(&text).errors.len(), 1);
            assert!(!parse(&text).has_lost_code);
        }
    }

    #[test]
    fn a_broken_statement_loses_only_its_line() {
        let text = "const a = 1;\nconst b = require(\"includes/\nconst c = 3;";
        assert_eq!(gaps(text), ["const b = require(\"includes/"]);
        assert!(parse(text).has_lost_code);
    }

    #[test]
    fn a_mistake_in_a_statement_of_several_lines_spares_the_query() {
        let query = "publish(name, options).query(\n  () => `\nSELECT 1\n`\n);";
        for options in ["const options = helper.(\n  'a',\n  ['b']\n);", "const options f(\n  'a',\n  ['b']\n);"] {
            let text = format!("const name = 'a';\n{options}\n\n{query}");
            assert_eq!((gaps(&text), parse(&text).errors.len()), (vec![options], 1));
        }
        let text = query.replace("name,", "name +,");
        assert_eq!((gaps(&text), parse(&text).errors.len()), (vec!["name +, options"], 1));
    }

    #[test]
    fn the_other_half_of_a_lost_bracket_is_no_second_error() {
        assert_eq!(parse("publish('t').(\n  () => `SELECT 1`\n);").errors.len(), 1);
    }

    #[test]
    fn a_missing_end_is_supplied() {
        for text in [
            "publish('t').query(\n  () => `SELECT 1`\n;\n",
            "publish('t').query(() => `\nSELECT 1\n);\n",
            "publish('t').query(() => `SELECT 1`\n",
        ] {
            assert_eq!(gaps(text), [""; 0]);
            assert_eq!(parse(text).errors.len(), 1);
        }
    }

    #[test]
    fn a_stray_backtick_is_reported_on_its_line() {
        let text = "publish('t').query(() => `\nSELECT 1\n-- see `x` here\nFROM t\n`);";
        assert_eq!(gaps(text), ["-- see `x` here"]);
        assert_eq!(&text[parse(text).errors[0].range], "x");
    }

    #[test]
    fn deep_nesting_is_refused() {
        let script = parse(&format!("const a = {}1{};", "[".repeat(10_000), "]".repeat(10_000)));
        assert!(!script.is_runnable);
        assert!(script.errors[0].message.contains("levels deep"));
    }

    #[test]
    fn any_sequence_of_edits_equals_a_fresh_parse() {
        let mut random = fastrand::Rng::with_seed(7);
        let snippets = ["`", "${", "}", "(", ")", "'", "\r\n", "ä", "a.b", ";", "js {", "// c\n", ""];
        let starts =
            [(false, "const a = f('x');\npublish('t').query(() => `S ${a} ä`);"), (true, "config { a: 1 }\nS ${a}")];
        for (is_sqlx, start) in starts.into_iter().cycle().take(60) {
            let (mut text, mut trees) = (start.to_owned(), Trees::default());
            for _ in 0..4 {
                let at = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(at + random.usize(..3));
                text.replace_range(at..end, snippets[random.usize(..snippets.len())]);
                let [edited, fresh] = [&trees, &Trees::default()].map(|it| Script::parse((*text).into(), is_sqlx, it));
                let summary = |script: &Script| format!("{:?}", (&script.errors, &script.literals, &script.sqlx));
                assert_eq!(summary(&edited), summary(&fresh), "{text}");
                trees = edited.trees;
            }
        }
    }
}
