//! Builds the trace of a running script, within limits of its own: the engine's do not count this memory.

use std::sync::Arc;

use rquickjs::Array;

use super::evaluator::{
    Cause, Event, EventKind, Failure, Fault, Job, OUTPUT_LIMIT, SiteId, Trace, TracedAction, TracedText, Value,
};
use super::{ConfigRead, Includes, InjectedConfig, RefKind, Role, Target};
use crate::quickjs::Thrown;
use crate::text::Name;

/// The file name of the definition in stack traces.
pub(super) const DEFINITION: &str = "definition";

/// Past these, the SQL is still right, but less of it can be traced to its source.
const EVENT_LIMIT: usize = 100_000;
pub(super) const EVENT_BYTES_LIMIT: usize = 4 * OUTPUT_LIMIT;
const FAULT_LIMIT: usize = 1000;
const INCLUDE_LIMIT: usize = 1000;
const CONFIG_READ_LIMIT: usize = 100;
const VARIABLE_LIMIT: usize = 1000;
const MESSAGE_LIMIT: usize = 500;

#[derive(Default)]
pub(super) struct Recorder {
    config: Arc<InjectedConfig>,
    pub includes: Arc<Includes>,
    pub columns: Option<Arc<str>>,
    resolved_refs: Vec<(Target, Target)>,
    trace: Trace,
    event_bytes: usize,
    output_bytes: usize,
    failure: Option<Failure>,
}

impl Recorder {
    pub fn new(job: &Job, config: &Arc<InjectedConfig>, includes: &Arc<Includes>) -> Self {
        Self {
            config: config.clone(),
            includes: includes.clone(),
            resolved_refs: job.resolved_refs.clone(),
            columns: job.columns.clone(),
            ..Self::default()
        }
    }

    pub fn finish(&mut self) -> Result<Trace, Failure> {
        self.failure.take().map_or_else(|| Ok(std::mem::take(&mut self.trace)), Err)
    }

    /// The name of the include that `require(path)` loads.
    pub fn resolve(&mut self, path: &str, from: Option<&str>) -> Option<String> {
        let name = Includes::name_of(path, from)?;
        if matches!(name.as_str(), "config" | "config.js") {
            return Some("config.js".to_owned());
        }
        let include = self.includes.get(&name);
        if self.trace.includes.len() < INCLUDE_LIMIT && self.trace.includes.iter().all(|(known, _)| *known != name) {
            self.trace.includes.push((name, include.map(|include| include.hash)));
        }
        include.map(|include| include.name.to_string())
    }

    /// The JSON of a module in the config.
    pub fn module(&mut self, section: &str, id: &str) -> Option<String> {
        self.config_read(ConfigRead::Module { section: section.into(), id: id.into() }, id);
        self.config.module(section, id).map(str::to_owned)
    }

    pub fn module_ids(&mut self, section: &str) -> Vec<String> {
        self.trace.config_reads.insert(ConfigRead::All);
        self.config.module_ids(section).map(str::to_owned).collect()
    }

    fn project_of(&mut self, dataset: &Name) -> Option<Name> {
        self.config_read(ConfigRead::ProjectOf { dataset: dataset.clone() }, dataset);
        self.config.project_of(dataset)
    }

    fn config_read(&mut self, read: ConfigRead, name: &str) {
        let has_room = self.trace.config_reads.len() < CONFIG_READ_LIMIT && name.len() <= MESSAGE_LIMIT;
        self.trace.config_reads.insert(if has_room { read } else { ConfigRead::All });
    }

    pub fn variable_read(&mut self, unset: Option<Name>) {
        let Trace { reads_variables, unset_variables, .. } = &mut self.trace;
        *reads_variables = true;
        let is_new = |name: &Name| name.len() <= MESSAGE_LIMIT && !unset_variables.contains(name);
        let new = unset.filter(|_| unset_variables.len() < VARIABLE_LIMIT).filter(is_new);
        unset_variables.extend(new);
    }

    pub fn decided(&mut self, site: SiteId, outcome: bool) {
        if self.trace.decisions.len() < EVENT_LIMIT {
            self.trace.decisions.insert((site, outcome));
        }
    }

    pub fn mark(&self) -> usize {
        self.trace.events.len()
    }

    pub fn interpolated(&mut self, site: SiteId, first: usize, text: Arc<str>, is_nothing: bool) {
        self.push(0, Event { site, first, text: Some(text), kind: EventKind::Interpolation { is_nothing } });
    }

    pub fn helper_called(
        &mut self,
        site: SiteId,
        first: usize,
        name: (String, String),
        arguments: Value,
        result: Value,
        lacks_argument: bool,
    ) {
        let size = arguments.size();
        let Value::List(arguments) = arguments else { return };
        let kind = EventKind::Helper { include: name.0.into(), function: name.1.into(), arguments, lacks_argument };
        self.push(size, Event { site, first, text: result.into_text(), kind });
    }

    pub fn replaced(&mut self, site: SiteId, first: usize, pieces: Value, result: Value) {
        let size = pieces.size();
        let (Value::List(pieces), Some(text)) = (pieces, result.into_text()) else { return };
        let pieces = pieces.into_iter().map_while(Value::into_text).collect();
        self.push(size, Event { site, first, text: Some(text), kind: EventKind::Replacement { pieces } });
    }

    /// Prints a ref. `path` is its project, dataset and name; `guess` has a project and dataset for a bare name.
    pub fn referred(&mut self, site: SiteId, kind: &str, path: &[Option<String>], guess: &[Option<String>]) -> String {
        let part = |parts: &[Option<String>], index: usize| {
            parts.get(index)?.as_deref().filter(|it| !it.is_empty()).map(Name::from)
        };
        let arguments =
            Target { project: part(path, 0), dataset: part(path, 1), name: part(path, 2).unwrap_or_default() };
        let kind = match kind {
            "Ref" => RefKind::Ref,
            "Resolve" => RefKind::Resolve,
            _ => RefKind::Own,
        };
        let resolved = self.resolved_refs.iter().find(|(asked, _)| *asked == arguments && kind != RefKind::Own);
        let printed = resolved.map(|(_, target)| target.clone()).unwrap_or_else(|| {
            let of_dataset =
                arguments.dataset.as_ref().filter(|_| kind != RefKind::Own).and_then(|it| self.project_of(it));
            Target {
                project: arguments.project.clone().or(of_dataset).or_else(|| part(guess, 0)),
                dataset: arguments.dataset.clone().or_else(|| part(guess, 1)),
                name: arguments.name.clone(),
            }
        });
        let project = printed.project.as_ref().map(|project| format!("{project}.")).unwrap_or_default();
        let text = format!("`{project}{}.{}`", printed.dataset.as_deref().unwrap_or("undefined"), printed.name);
        let event = Event {
            site,
            first: self.mark(),
            text: Some(text.as_str().into()),
            kind: EventKind::Ref { kind, arguments, printed },
        };
        self.push(0, event);
        text
    }

    fn push(&mut self, more_bytes: usize, event: Event) {
        self.event_bytes += more_bytes + event.text.as_ref().map_or(0, |text| text.len());
        if self.event_bytes <= EVENT_BYTES_LIMIT && self.mark() < EVENT_LIMIT {
            self.trace.events.push(event);
        }
    }

    pub fn fault(&mut self, site: SiteId, cause: Cause) {
        if self.trace.faults.len() < FAULT_LIMIT && self.trace.faults.iter().all(|fault| fault.site != site) {
            self.trace.faults.push(Fault { site, cause });
        }
    }

    pub fn action(&mut self, options: &str) {
        match serde_json::from_str(options) {
            Ok(parsed) if self.has_room_for(options.len()) => {
                self.trace.actions.push(TracedAction { options: parsed, texts: Vec::new() })
            }
            Ok(_) => {}
            Err(error) => self.failure = Some(Failure::Crash(format!("an action's options are invalid: {error}"))),
        }
    }

    pub fn test(&mut self, test: &str) {
        if self.has_room_for(test.len()) {
            self.trace.tests.extend(serde_json::from_str(test).ok());
        }
    }

    pub fn rendered(&mut self, site: SiteId, first: usize, role: &str, incremental: bool, statements: Vec<String>) {
        let role = match role {
            "PreOp" => Role::PreOp,
            "PostOp" => Role::PostOp,
            "Operation" => Role::Operation,
            _ => Role::Query,
        };
        let events = first..self.mark();
        let has_room = self.has_room_for(statements.iter().map(String::len).sum());
        if let Some(action) = self.trace.actions.last_mut().filter(|_| has_room) {
            action.texts.push(TracedText { site, role, incremental, statements, events });
        }
    }

    fn has_room_for(&mut self, bytes: usize) -> bool {
        self.output_bytes += bytes;
        if self.output_bytes > OUTPUT_LIMIT {
            self.failure = Some(Failure::Output);
        }
        self.failure.is_none()
    }

    /// The strings in a value, down to those in a list in a list.
    pub fn read(value: &rquickjs::Value) -> Value {
        let mut room = EVENT_BYTES_LIMIT;
        read(value, 2, &mut room)
    }

    pub fn cause_of(error: &rquickjs::Value, includes: &Includes) -> Cause {
        let property = |name: &str| error.as_object()?.get::<_, Option<String>>(name).ok()?.map(Name::from);
        if let Some(path) = property("missingPath") {
            return Cause::UnresolvedInclude { path, from: property("missingFrom") };
        }
        match property("ownCause").as_deref() {
            Some("NotAFunction") => return Cause::NotAFunction,
            Some("MisplacedPublishArguments") => return Cause::MisplacedPublishArguments,
            _ => {}
        }
        let thrown = Thrown::from(error);
        let innermost = thrown.frames().find(|frame| frame.file == DEFINITION || frame.file.starts_with("includes/"));
        let origin = innermost.and_then(|frame| Some((includes.resolve(frame.file)?.name.clone(), frame.line)));
        Cause::Thrown { message: thrown.message.chars().take(MESSAGE_LIMIT).collect(), origin }
    }
}

fn read(value: &rquickjs::Value, depth: usize, room: &mut usize) -> Value {
    let items = |array: &Array, room: &mut usize| {
        let items = (0..)
            .map_while(|index| array.as_object().contains_key(index).ok()?.then(|| array.get(index as usize).ok())?);
        items.map_while(|item| (*room > 0).then(|| read(&item, depth - 1, room))).collect()
    };
    let read = match (value.as_string(), value.as_array()) {
        (Some(text), _) => text.to_string_lossy().map_or(Value::Other, |text| Value::Text(text.into())),
        (_, Some(array)) if depth > 0 => return Value::List(items(array, room)),
        _ => Value::Other,
    };
    *room = room.saturating_sub(read.size());
    read
}

impl Value {
    fn into_text(self) -> Option<Arc<str>> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) => text.len(),
                Self::List(items) => items.iter().map(Self::size).sum(),
                Self::Other => 0,
            }
    }
}
