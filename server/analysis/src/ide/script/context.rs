//! The methods of Dataform's `ctx`, which SQLX also has as plain functions.

use cortex_model::files::File;
use cortex_model::syntax::script::{Export, HelperParameter, Node};

use crate::edits::script::context;

const METHODS: [(&str, &[&str], &str); 8] = [
    ("ref", &["dataset", "name"], "A table's quoted name, which becomes a dependency. The dataset may be left out."),
    ("self", &[], "This table's quoted name."),
    ("when", &["condition", "then", "otherwise = \"\""], "One of two pieces of SQL."),
    ("incremental", &[], "Whether this run adds to the stored table."),
    ("resolve", &["dataset", "name"], "Like `ref`, without the dependency."),
    ("name", &[], "This table's name."),
    ("schema", &[], "This table's dataset."),
    ("database", &[], "This table's project."),
];

pub(super) fn methods() -> impl Iterator<Item = Export> {
    let parameter = |label: &&str| HelperParameter { label: (*label).to_owned(), description: String::new() };
    METHODS.into_iter().map(move |(name, parameters, description)| Export {
        name: name.into(),
        parameters: Some(parameters.iter().map(parameter).collect()),
        description: description.to_owned(),
        ..Export::default()
    })
}

/// Whether an expression is the context, under whatever name the query gives it.
pub(super) fn is_context(file: &File, expression: Node) -> bool {
    let name = context(file, expression.range().start());
    expression.text() == name.as_ref().map_or("ctx", |name| &name.text)
}

/// The method that a call calls.
pub(super) fn called_by(file: &File, call: Node) -> Option<Export> {
    let is_method = match call.field("function")?.field("object") {
        Some(object) => is_context(file, object),
        None => file.script().sqlx.is_some(),
    };
    let name = call.callee_name().filter(|_| is_method)?;
    methods().find(|method| method.name == name.text())
}
