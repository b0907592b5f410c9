//! Turns what a script threw into a message about the very name at fault.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evaluator::{Cause, Failure, Fault};
use super::origins::Origins;
use super::program::{Program, SQLX_NAMES, Site};
use super::{Action, ActionKind, Includes, RenderProblem, RenderProblemKind};
use crate::syntax::script::{ACTION_FUNCTIONS, BlockKind, Node, Script, Sqlx};
use crate::text::TextRange;

pub(super) fn of_fault(fault: &Fault, origins: &Origins, includes: &Includes) -> RenderProblem {
    let (script, site) = (origins.script, origins.program.site(fault.site));
    let exception =
        |message: String| RenderProblem { kind: RenderProblemKind::Exception, message, range: site.name_range() };
    match &fault.cause {
        Cause::UnresolvedInclude { path, from } => {
            let written = script.requires.iter().find(|require| require.range == site.range());
            let message = match from {
                Some(from) => format!("`includes/{from}` requires `{path}`, which is not among the includes"),
                None => format!("`{path}` is not among the includes"),
            };
            let range = written.map_or(site.name_range(), |require| require.path_range);
            RenderProblem { kind: RenderProblemKind::UnresolvedInclude(path.clone()), message, range }
        }
        Cause::NotAFunction => unknown_helper(site, script, includes)
            .unwrap_or_else(|| exception(not_a_function(&script.javascript()[site.name_range()]))),
        Cause::MisplacedPublishArguments => exception(
            "`getPublishConfig` takes the materialization type, `tableConfig`, `moduleConfig` and the keys, in that order".to_owned(),
        ),
        Cause::Thrown { message, origin: Some((include, line)) } => {
            exception(format!("`includes/{include}` failed in line {line}: {message}"))
        }
        Cause::Thrown { message, origin: None } => undefined_name(message, site, script)
            .or_else(|| unreadable_property(message, site, origins))
            .or_else(|| undefined_dataset(message, site, script))
            .unwrap_or_else(|| exception(format!("the JavaScript failed: {message}"))),
    }
}

fn not_a_function(name: &str) -> String {
    let reason = if name == "incremental" { "; only the `ctx` of a table or a view has it" } else { "" };
    format!("`{name}` is not a function{reason}")
}

fn unknown_helper(site: Site, script: &Script, includes: &Includes) -> Option<RenderProblem> {
    let Site::Call(call) = site else { return None };
    let import = script.import_of(call.field("function")?)?;
    let (include, function) = (includes.resolve(&import.path)?, import.member?);
    Some(RenderProblem {
        message: format!("`includes/{}` exports no function `{function}`", include.name),
        kind: RenderProblemKind::UnknownHelper { include: include.name.clone(), function },
        range: site.name_range(),
    })
}

fn undefined_name(message: &str, site: Site, script: &Script) -> Option<RenderProblem> {
    let name = message.strip_suffix(" is not defined")?;
    let here = script.uses_in(site.range()).find(|(used, _)| *used == name).map(|(_, range)| range);
    let range = here.or_else(|| script.global_uses(name).next())?;
    Some(RenderProblem {
        kind: RenderProblemKind::UndefinedName(name.into()),
        message: format!("`{name}` is not defined"),
        range,
    })
}

fn unreadable_property(message: &str, site: Site, origins: &Origins) -> Option<RenderProblem> {
    let script = origins.script;
    let (property, value) = message.strip_prefix("cannot read property '")?.rsplit_once("' of ")?;
    let objects_in = |range: TextRange| {
        let nodes = script.covering(range).into_iter().flat_map(Node::descendants);
        let reads = nodes.filter(|node| range.contains_range(node.range())).filter_map(access);
        let objects = reads.filter(|(_, key, _)| *key == property).map(|(object, ..)| object);
        objects.unique_by(|object| object.text()).collect_vec()
    };
    let nearest = origins.named_by(site.range()).map(objects_in).find(|objects| !objects.is_empty())?;
    // Of several different objects, any may be the one.
    let [object] = nearest[..] else { return None };

    let message = format!("`{}` is {value}, so it has no `{property}`", object.text().split_whitespace().join(" "));
    let Some((owner, key, range)) = access(script.value_of(object)) else {
        return Some(RenderProblem { kind: RenderProblemKind::Exception, message, range: object.range() });
    };
    let kind = match access(script.value_of(owner)) {
        Some((_, "sources", _)) => RenderProblemKind::UnknownDependency(key.into()),
        Some((config, "product" | "foundation", _)) if config.text() == "config" => {
            RenderProblemKind::UnknownInstance(key.into())
        }
        _ => RenderProblemKind::Exception,
    };
    Some(RenderProblem { kind, message, range })
}

/// Points at the property that a ref's first argument was read from, which many refs may share through a constant.
fn undefined_dataset(message: &str, site: Site, script: &Script) -> Option<RenderProblem> {
    let (Site::Call(call), true) = (site, message.contains("but got (undefined,")) else { return None };
    let (object, key, range) = access(script.value_of(call.arguments().next()?))?;
    let message = format!("`{}` has no `{key}`, so the ref is given `undefined`", object.text());
    Some(RenderProblem { kind: RenderProblemKind::Exception, message, range })
}

/// The object, the key and the key's range in `a.b` or `a["b"]`.
fn access(node: Node<'_>) -> Option<(Node<'_>, &str, TextRange)> {
    let object = node.field("object")?;
    match node.field("property") {
        Some(property) => Some((object, property.text(), property.range())),
        None => node.field("index").and_then(|index| Some((object, index.string_content()?, index.inner_range()))),
    }
}

pub(super) fn of_failure(failure: &Failure, script: &Script, program: &Program) -> RenderProblem {
    if let Failure::Syntax(_) = failure
        && let Some(error) = script.engine_error()
    {
        return RenderProblem { kind: RenderProblemKind::Syntax, message: error.message, range: error.range };
    }
    let culprit = match *failure {
        Failure::Time(site) | Failure::Memory(site) | Failure::Stack(site) => site,
        Failure::Syntax(_) | Failure::Output | Failure::Crash(_) => None,
    };
    let range = culprit.map(|site| program.site(site).name_range()).filter(|range| !range.is_empty());
    let range = range.or_else(|| first_action(script)).unwrap_or_default();
    let kind = if matches!(failure, Failure::Syntax(_)) { RenderProblemKind::Syntax } else { RenderProblemKind::Limit };
    RenderProblem { kind, message: failure.to_string(), range }
}

/// The word `config` of a SQLX file, or the first `publish` or the like.
fn first_action(script: &Script) -> Option<TextRange> {
    if let Some(config) = script.sqlx.as_ref().and_then(|sqlx| sqlx.block(BlockKind::Config)) {
        return Some(config.keyword);
    }
    Some(script.root()?.descendants().find(|node| node.calls(ACTION_FUNCTIONS))?.callee_name()?.range())
}

/// What Dataform refuses in a SQLX file, though it parses.
pub(super) fn of_sqlx(sqlx: &Sqlx, script: &Script, action: &Action) -> Vec<RenderProblem> {
    let mut found = Vec::new();
    for declaration in script.top_level_declarations().filter(|it| SQLX_NAMES.contains(&it.name.as_str())) {
        found.push((declaration.range, format!("SQLX declares `{}` itself; choose another name", declaration.name)));
    }
    if action.has_known_options {
        if let [first, second, ..] = sqlx.statements.as_slice()
            && action.kind != ActionKind::Operations
        {
            let separator = TextRange::new(first.range.end(), second.range.start());
            found.push((
                separator,
                "`---` starts a second statement, which only the type `operations` allows".to_owned(),
            ));
        }
        for block in &sqlx.blocks {
            let needs = match block.kind {
                BlockKind::IncrementalWhere if action.kind != ActionKind::Incremental => "an incremental table",
                BlockKind::PreOperations | BlockKind::PostOperations if !action.kind.is_dataset() => {
                    "a table or a view"
                }
                _ => continue,
            };
            found.push((block.keyword, format!("only {needs} can have `{}`", &script.source()[block.keyword])));
        }
    }
    found
        .into_iter()
        .map(|(range, message)| RenderProblem { kind: RenderProblemKind::Syntax, message, range })
        .collect()
}

/// One mistake gives one problem, however often its code ran or its name is used.
pub(super) fn distinct(mut problems: Vec<RenderProblem>, script: &Script) -> Vec<RenderProblem> {
    problems.sort_by_key(|problem| problem.range.start());
    let mut causes = FxHashSet::default();
    let is_new = |problem: &RenderProblem| match problem.kind {
        RenderProblemKind::UndefinedName(_) | RenderProblemKind::UnknownInstance(_) | RenderProblemKind::Exception => {
            causes.insert((problem.message.clone(), &script.source()[problem.range]))
        }
        _ => true,
    };
    problems.into_iter().unique_by(|problem| problem.range).filter(is_new).collect()
}
