//! Rewrites a definition so that it reports to the hooks in `dataform.js`, and survives its own errors.
//!
//! `${a.b}` becomes `${__hooks.show(1, () => (a.b))}`, and `f(x)` becomes `__hooks.call(2, null, () => [f, x])`.
//! Every string keeps its true value, as a helper may look into it.

mod branches;
mod sqlx;

use rustc_hash::FxHashSet;

use super::evaluator::SiteId;
use crate::syntax::script::{ACTION_FUNCTIONS, Arm, Literal, LiteralPart, Node, Script};
use crate::text::{TextEdit, TextRange, TextSize};

/// The markers' values are always there: a missing marker is for its own rule to report, once.
pub(super) const PARAMETERS: &str = "__hooks, __texts, require, module, exports, moduleContext, tableConfig";

/// An inner function lets a file declare the parameters' names itself. The engine would scan all that is in brackets
/// twice.
const OPENING: &str = "void function () {\n";
const CLOSING: &str = "\n}.call(this)";

/// The members of `ctx` that SQLX declares as constants.
pub const SQLX_NAMES: [&str; 8] = ["self", "ref", "resolve", "name", "when", "incremental", "schema", "database"];

/// From this many bytes on, a stretch of a template goes into `Program::texts`.
const LONG_TEXT: u32 = 100;

pub(super) struct Program<'a> {
    pub text: String,
    /// Long stretches of SQL, which the program reads from `__texts`. The engine would scan each several times.
    pub texts: Vec<String>,
    sites: Vec<Site<'a>>,
    /// Where the arguments of `ref` and `require` start, which are names and not SQL.
    pub name_arguments: FxHashSet<TextSize>,
    watched_arms: Vec<branches::WatchedArm>,
}

#[derive(Clone, Copy)]
pub(super) enum Site<'a> {
    Interpolation { literal: &'a Literal, part: &'a LiteralPart, is_last: bool },
    Call(Node<'a>),
    Code(TextRange),
}

impl Site<'_> {
    pub fn range(self) -> TextRange {
        match self {
            Self::Interpolation { part, .. } => part.range,
            Self::Call(call) => call.range(),
            Self::Code(range) => range,
        }
    }

    /// The code that gives it its values: not the receiver, which in a chain is all that came before.
    pub fn operands(self) -> TextRange {
        match self {
            Self::Call(call) => call.field("arguments").unwrap_or(call).range(),
            Self::Interpolation { .. } | Self::Code(_) => self.range(),
        }
    }

    /// A short range to report on.
    pub fn name_range(self) -> TextRange {
        match self {
            Self::Call(call) => call.callee_name().unwrap_or(call).range(),
            Self::Interpolation { .. } | Self::Code(_) => self.range(),
        }
    }
}

impl<'a> Program<'a> {
    /// `arms` are those of which the trace is to tell whether they ran.
    pub fn new(script: &'a Script, root: Node<'a>, stem: &str, arms: &[Arm]) -> Self {
        let program = Self::with_text(String::new());
        let mut writer = Writer { script, program, edits: Vec::new(), untouchable: Vec::new() };
        script
            .statements()
            .filter(|statement| statement.is_whole())
            .for_each(|statement| writer.guard_statement(statement));
        writer.rewrite_code(root);
        writer.rewrite_templates();
        writer.watch_arms(arms);
        writer.edits.sort_by_key(|(order, edit)| (edit.range.start(), edit.range.end(), *order));

        writer.program.text.push_str(OPENING);
        match &script.sqlx {
            Some(sqlx) => writer.write_sqlx(sqlx, stem),
            None => writer.copy(TextRange::up_to(TextSize::of(script.javascript()))),
        }
        writer.program.text.push_str(CLOSING);
        writer.program
    }

    /// One that reports nothing, and ends at its first error.
    pub fn plain(source: &str) -> Self {
        Self::with_text([OPENING, source, CLOSING].concat())
    }

    fn with_text(text: String) -> Self {
        let (texts, name_arguments, watched_arms) = Default::default();
        Self { text, texts, sites: vec![Site::Code(TextRange::default())], name_arguments, watched_arms }
    }

    /// A script can call the hooks itself, so any id may come back.
    pub fn site(&self, id: SiteId) -> Site<'a> {
        self.sites.get(id as usize).copied().unwrap_or(Site::Code(TextRange::default()))
    }
}

struct Writer<'a> {
    script: &'a Script,
    program: Program<'a>,
    /// Each with its order among insertions at one place: inner ends, outer ends, outer starts, inner starts.
    edits: Vec<(i64, TextEdit)>,
    /// Functions whose `await` or `yield` would not work inside an arrow function, and broken interpolations.
    untouchable: Vec<TextRange>,
}

impl<'a> Writer<'a> {
    fn rewrite_code(&mut self, root: Node<'a>) {
        let mut skip_until = TextSize::new(0);
        for (depth, node) in root.walk() {
            let (range, kind) = (node.range(), node.kind());
            if range.start() < skip_until {
                continue;
            }
            let is_suspendable =
                node.is_function() && node.all_children().take(3).any(|it| it.is("async") || it.is("*"));
            if is_suspendable || (kind == "template_substitution" && self.script.gaps.contains(&range)) {
                self.untouchable.push(range);
                skip_until = range.end();
                continue;
            }
            match kind {
                "call_expression" if node.is_whole() => self.rewrite_call(node, depth),
                "while_statement" | "do_statement" | "for_statement" if node.is_whole() => self.watch_loop(node, depth),
                "try_statement" => {
                    let body = node.field("body").unwrap_or(node).range();
                    self.wrap(
                        body,
                        depth,
                        "{__hooks.trying(1);try".to_owned(),
                        "finally{__hooks.trying(-1)}}".to_owned(),
                    );
                }
                _ => {}
            }
        }
    }

    fn guard_statement(&mut self, statement: Node<'a>) {
        match statement.kind() {
            "lexical_declaration" | "variable_declaration" => {
                let values = statement.children().filter_map(|declarator| declarator.field("value"));
                for value in values.filter(|value| !value.is_function() && !value.calls(&["require"])) {
                    self.guard_value(value, 2);
                }
            }
            "expression_statement"
            | "if_statement"
            | "for_statement"
            | "for_in_statement"
            | "while_statement"
            | "throw_statement" => {
                let is_directive = statement.children().next().is_some_and(|first| first.is("string"));
                if !is_directive {
                    let range = self.script.as_typed(statement.range());
                    let site = self.site(Site::Code(range));
                    self.wrap(
                        range,
                        1,
                        ";try{".to_owned(),
                        format!("}}catch(error){{__hooks.statementFailed({site},error)}}"),
                    );
                }
            }
            _ => {}
        }
    }

    fn guard_value(&mut self, value: Node<'a>, depth: usize) {
        let site = self.site(Site::Code(value.range()));
        self.wrap(value.range(), depth, format!("__hooks.guard({site},()=>("), "))".to_owned());
    }

    /// Lets a loop take the blame for a limit that is reached while it runs.
    fn watch_loop(&mut self, statement: Node<'a>, depth: usize) {
        // `continue name` needs its label right before the loop.
        let has_label = statement.parent().is_some_and(|parent| parent.is("labeled_statement"));
        let Some(keyword) = statement.all_children().next().filter(|_| !has_label) else { return };
        let site = self.site(Site::Code(keyword.range()));
        let range = self.script.as_typed(statement.range());
        self.wrap(range, depth + 1, format!("{{__hooks.loopStarts({site});"), format!(";__hooks.loopEnds({site})}}"));
    }

    fn rewrite_call(&mut self, call: Node<'a>, depth: usize) {
        let Some((callee, arguments)) = call.field("function").zip(call.field("arguments")) else { return };
        let (subject, method) = match callee.kind() {
            "identifier" if callee.text() != "eval" => (Some(callee), None),
            "member_expression" => (callee.field("object"), callee.field("property")),
            _ => return,
        };
        let is_plain = arguments.is("arguments") && method.is_none_or(|name| name.is("property_identifier"));
        let Some(subject) = subject.filter(|it| is_plain && !it.is("super") && !has_optional_link(call)) else {
            return;
        };
        if matches!(method.unwrap_or(callee).text(), "ref" | "resolve" | "require") {
            self.program.name_arguments.extend(arguments.children().map(|argument| argument.range().start()));
        }
        // In `publish(…).tags(…).query(…)`, the query outlives a mistake in the arguments before it.
        if links(call).last().is_some_and(|first| first.is("identifier") && ACTION_FUNCTIONS.contains(&first.text())) {
            for argument in arguments.children().filter(|argument| !argument.is("spread_element")) {
                self.guard_value(argument, depth + 1);
            }
        }

        let site = self.site(Site::Call(call));
        let method = method.map_or("null".to_owned(), |name| format!("\"{}\"", name.text()));
        let inside = arguments.inner_range();
        self.edits.extend([
            (depth as i64, TextEdit::insert(call.range().start(), format!(" __hooks.call({site},{method},()=>["))),
            (0, TextEdit::replace(TextRange::new(subject.range().end(), inside.start()), ",")),
            (0, TextEdit::replace(TextRange::new(inside.end(), call.range().end()), "])")),
        ]);
    }

    fn rewrite_templates(&mut self) {
        for literal in &self.script.literals {
            if self.untouchable.iter().any(|range| range.contains_range(literal.range)) {
                continue;
            }
            if literal.quoting.interpolates() {
                self.move_out_long_texts(literal);
            }
            for (part, opening) in self.openings(literal) {
                match part.expression() {
                    Some(expression) => self.wrap(expression, 1, opening, "))".to_owned()),
                    None => {
                        self.edits.push((0, TextEdit::replace(part.range, format!("${{{opening}__hooks.unknown))}}"))))
                    }
                }
            }
        }
    }

    /// Escape sequences stay, for the engine to judge.
    fn move_out_long_texts(&mut self, literal: &Literal) {
        let source = self.script.source();
        let is_plain = |part: &LiteralPart| part.value(source).is_some() && !source[part.range].starts_with('\\');
        for stretch in literal.parts.split(|part| !is_plain(part)) {
            let Some(range) = stretch.iter().map(|part| part.range).reduce(TextRange::cover) else { continue };
            if range.len() >= LONG_TEXT.into() {
                self.edits.push((0, TextEdit::replace(range, format!("${{__texts[{}]}}", self.program.texts.len()))));
                self.program.texts.push(stretch.iter().filter_map(|part| part.value(source)).collect());
            }
        }
    }

    /// Each interpolation, with the code that goes before its expression.
    fn openings(&mut self, literal: &'a Literal) -> Vec<(&'a LiteralPart, String)> {
        let count = literal.interpolations().count();
        let opening = |(index, part)| {
            let site = self.site(Site::Interpolation { literal, part, is_last: index + 1 == count });
            (part, format!("__hooks.show({site},()=>("))
        };
        literal.interpolations().enumerate().map(opening).collect()
    }

    fn site(&mut self, site: Site<'a>) -> usize {
        self.program.sites.push(site);
        self.program.sites.len() - 1
    }

    fn wrap(&mut self, range: TextRange, depth: usize, opening: String, closing: String) {
        let depth = depth as i64;
        self.edits.extend([
            (depth, TextEdit::insert(range.start(), opening)),
            (-depth, TextEdit::insert(range.end(), format!("\n{closing}"))),
        ]);
    }

    /// Appends the JavaScript in `range`, rewritten.
    fn copy(&mut self, range: TextRange) {
        let text = self.script.javascript();
        let first = self.edits.partition_point(|(_, edit)| edit.range.start() < range.start());
        let mut done = range.start();
        for (_, edit) in self.edits[first..].iter().take_while(|(_, edit)| edit.range.end() <= range.end()) {
            self.program
                .text
                .extend([&text[TextRange::new(done.min(edit.range.start()), edit.range.start())], &edit.text]);
            done = edit.range.end();
        }
        self.program.text.push_str(&text[TextRange::new(done, range.end())]);
    }
}

/// `a?.b.c()` may stop at `a`, so it cannot be cut into a receiver and a method.
fn has_optional_link(call: Node) -> bool {
    links(call).any(|link| link.field("optional_chain").is_some())
}

/// `a.b().c`, then `a.b()`, and so on down to `a`.
fn links(chain: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(chain), |link| link.field("function").or_else(|| link.field("object")))
}
