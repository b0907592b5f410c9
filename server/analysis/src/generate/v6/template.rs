//! Renders a file of version 6 for one SAP version, and remembers the line that each piece came from.

use std::sync::Arc;

use cortex_model::path::FilePath;
use cortex_model::project::SapVersion;
use cortex_model::text::TextSize;
use cortex_model::workspace::Snapshot;
use indexmap::IndexMap;
use itertools::Itertools;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, OutputSpan, OutputSpanKind, UndefinedBehavior};
use parking_lot::Mutex;

use super::variables::{self, Meaning, Setting, Values};

/// Jinja's steps for one rendering. It counts 64 bytes of data as a step too, so this bounds both time and memory.
const MOST_STEPS: u64 = 200_000;
const MOST_NESTING: usize = 100;

/// Gives the text at a path below a folder, `None` if there is no file, or why it cannot be read.
pub type Reader = Arc<dyn Fn(&FilePath, &str) -> Option<Result<String, String>> + Send + Sync>;

/// The files read so far, by the name that a template gives them.
type Sources = IndexMap<String, (FilePath, String)>;

pub(super) struct Template<'a> {
    snapshot: &'a Snapshot,
    pub path: FilePath,
    environment: Environment<'static>,
    sources: Arc<Mutex<Sources>>,
}

pub(super) struct Rendering {
    /// SQL with the marks of variables.
    pub text: String,
    /// The settings that the template computes with, so that their values stand in the text.
    pub fixed: Vec<Setting>,
    spans: Vec<OutputSpan>,
}

impl<'a> Template<'a> {
    pub fn new(snapshot: &'a Snapshot, path: &FilePath, text: &str, reader: &Reader) -> Self {
        let sources = Sources::from_iter([(path.to_string(), (path.clone(), tidy(text)))]);
        let sources = Arc::new(Mutex::new(sources));
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_debug(true);
        environment.set_fuel(Some(MOST_STEPS));
        environment.set_recursion_limit(MOST_NESTING);
        let (known, reader, folders) = (sources.clone(), reader.clone(), include_folders(snapshot, path));
        environment.set_loader(move |name: &str| {
            let mut known = known.lock();
            if !known.contains_key(name) {
                known.extend(find_include(&reader, &folders, name)?.map(|found| (name.to_owned(), found)));
            }
            Ok(known.get(name).map(|(_, text)| text.clone()))
        });
        Self { snapshot, path: path.clone(), environment, sources }
    }

    /// On failure, a sentence that starts with the place.
    pub fn render(&self, version: SapVersion, values: &Values) -> Result<Rendering, String> {
        let render = |marked: &[Setting]| {
            let template = self.environment.get_template(self.path.as_str())?;
            template.render_with_spans(variables::context(version, values, marked))
        };
        let (expected, _) = render(&[]).map_err(|error| self.explain(&error))?;
        let is_only_printed =
            |setting: &Setting| render(&[*setting]).is_ok_and(|(text, _)| with_values(&text, values) == expected);
        let (marked, fixed): (Vec<_>, Vec<_>) = Setting::ALL.into_iter().partition(is_only_printed);
        let (text, spans) = render(&marked).map_err(|error| self.explain(&error))?;
        let rendering = Rendering { text, fixed, spans };
        match variables::damaged_mark(&rendering.text) {
            Some(start) => {
                let place = self.place(&rendering, cortex_model::text::offset(start));
                Err(format!("{place}: the name of a project or dataset is changed by a filter"))
            }
            None => Ok(rendering),
        }
    }

    /// The file and line that printed what stands at `offset`.
    pub fn place(&self, rendering: &Rendering, offset: TextSize) -> String {
        let offset = usize::from(offset);
        let before = &rendering.spans[..rendering.spans.partition_point(|span| span.output_range().start <= offset)];
        let Some(span) = before.last() else { return self.line(self.path.as_str(), 1) };
        let printed = &rendering.text[span.output_range().start..offset.min(span.output_range().end)];
        let below = if span.kind() == OutputSpanKind::Raw { printed.matches('\n').count() } else { 0 };
        self.line(span.name(), span.line() + below)
    }

    /// The files that the renderings so far have included.
    pub fn includes(&self) -> Vec<FilePath> {
        self.sources.lock().values().skip(1).map(|(path, _)| path.clone()).filter(|path| *path != self.path).collect()
    }

    /// The lines of the `{# … #}` comments in the files behind a rendering, which Jinja leaves out.
    pub fn comments(&self, rendering: &Rendering) -> Vec<String> {
        let sources = self.sources.lock();
        let names = std::iter::once(self.path.as_str()).chain(rendering.spans.iter().map(OutputSpan::name)).unique();
        let texts = names.filter_map(|name| Some(&sources.get(name)?.1));
        let comments =
            texts.flat_map(|text| text.split("{#").skip(1).filter_map(|rest| Some(rest.split_once("#}")?.0)));
        let lines = comments.flat_map(|comment| comment.trim_matches(['-', '+']).split(['\n', '\u{2028}', '\u{2029}']));
        lines.map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    fn line(&self, name: &str, line: usize) -> String {
        let sources = self.sources.lock();
        format!("{}:{line}", self.snapshot.shown(sources.get(name).map_or(&self.path, |(path, _)| path)))
    }

    fn explain(&self, error: &Error) -> String {
        let causes = std::iter::successors(Some(error), |error| std::error::Error::source(*error)?.downcast_ref());
        let error: &Error = causes.filter(|error| error.line().is_some()).last().unwrap_or(error);
        let code = error.template_source().zip(error.range()).and_then(|(source, range)| source.get(range));
        let cause = match (error.kind(), code) {
            (ErrorKind::UndefinedError, Some(code)) if code.starts_with("mandt") => {
                "the config has no client. Give --mandt".to_owned()
            }
            (ErrorKind::UndefinedError, Some(code)) => {
                format!("`{code}` has no value. Give it one with `{{% set … %}}` at the top of the file")
            }
            (ErrorKind::OutOfFuel, _) => format!("it takes more than the limit of {MOST_STEPS} steps"),
            (kind, _) => error.detail().map_or_else(|| kind.to_string(), |detail| format!("{kind}: {detail}")),
        };
        format!("{}: {cause}", self.line(error.name().unwrap_or_default(), error.line().unwrap_or(1)))
    }
}

/// Version 6 looked for includes from the top of its own tree, which is the file's folder or one above it.
fn include_folders(snapshot: &Snapshot, path: &FilePath) -> Vec<FilePath> {
    let above = path.ancestors().skip(1).enumerate();
    above.filter(|(level, folder)| *level < 2 || folder.is_within(snapshot.root())).map(|(_, it)| it).collect()
}

/// Only SQL and Jinja can be included, so that a template from elsewhere cannot copy other files into a definition.
fn find_include(reader: &Reader, folders: &[FilePath], name: &str) -> Result<Option<(FilePath, String)>, Error> {
    let refusal = |cause: &str| Error::new(ErrorKind::BadInclude, format!("`{name}` {cause}"));
    let extension = name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_below = !name.starts_with('/') && !name.contains(['\\', ':']) && !name.split('/').contains("..");
    if !is_below || !matches!(extension.as_str(), "sql" | "jinja" | "jinja2" | "j2") {
        return Err(refusal("is not a SQL or Jinja file below the views' folder"));
    }
    match folders.iter().find_map(|folder| Some((folder.join(name), reader(folder, name)?))) {
        Some((path, Ok(text))) => Ok(Some((path, tidy(&text)))),
        Some((_, Err(cause))) => Err(refusal(&format!("cannot be used: {cause}"))),
        None => Ok(None),
    }
}

fn tidy(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn with_values(text: &str, values: &Values) -> String {
    variables::replace_marks(text, |variable| match variable.meaning {
        Meaning::Setting(setting, spelling) => values.printed(setting, spelling).unwrap_or_default().to_string(),
        _ => variable.mark(),
    })
}
