//! `cortex-lsp.yaml`: rule levels, excluded paths, Dataform's variables, and where dictionary exports and the framework lie.

use std::collections::BTreeMap;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::files::{File, Files};
use crate::path::FilePath;
use crate::syntax::yaml::{Kind, Node};
use crate::text::{BYTE_ORDER_MARK, Name, TextRange, offset};

pub const FILE_NAME: &str = "cortex-lsp.yaml";
const DEFAULT_DICTIONARY: &str = "config/sap_dictionary/*";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Hint,
    Info,
    Warning,
    Error,
}

impl Level {
    /// As the file spells them.
    pub const NAMES: [&str; 5] = ["off", "hint", "info", "warning", "error"];
}

/// One set of values for `dataform.projectConfig.vars`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Environment {
    /// Among those of the settings.
    pub position: usize,
    pub variables: BTreeMap<Name, String>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    rules: Levels,
    overrides: Vec<(Vec<Pattern>, Levels)>,
    exclude: Vec<Pattern>,
    dictionary: Vec<Pattern>,
    /// Whether the file says where the exports lie.
    pub names_dictionary: bool,
    environments: Vec<Arc<Environment>>,
    /// A checkout of the framework outside the workspace.
    pub framework: Option<FilePath>,
    /// What is wrong in the file. Whatever could not be understood keeps its default.
    pub errors: Vec<SettingsError>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsError {
    pub range: TextRange,
    pub message: String,
}

type Levels = BTreeMap<String, Level>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a map of settings")]
struct Written {
    rules: Levels,
    overrides: Vec<WrittenOverride>,
    exclude: Vec<String>,
    dictionary: Option<Vec<String>>,
    framework: Option<String>,
    /// Read from our own tree, which keeps `010` and `no` as they are written.
    #[serde(rename = "vars")]
    _vars: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `paths` and `rules`")]
struct WrittenOverride {
    paths: Vec<String>,
    rules: Levels,
}

impl Settings {
    /// Reads the settings file of the workspace at `root`, if it has one.
    pub fn load(root: &FilePath, files: &Files) -> Self {
        let path = root.join(FILE_NAME);
        let absent = File::new(path.clone(), "".into());
        let file = files.get(&path).map_or(&absent, |file| file);
        let mut reader = Reader { root, file, errors: Vec::new() };
        let written = reader.written();
        let overrides = written.overrides.into_iter();
        Self {
            rules: written.rules,
            overrides: overrides.map(|written| (reader.patterns(&written.paths), written.rules)).collect(),
            exclude: reader.patterns(&written.exclude),
            names_dictionary: written.dictionary.is_some(),
            dictionary: reader.patterns(&written.dictionary.unwrap_or_else(|| vec![DEFAULT_DICTIONARY.to_owned()])),
            framework: written.framework.map(|folder| root.join(&folder)),
            environments: reader.environments(),
            errors: reader.errors,
        }
    }

    /// The level that `rules` sets for the whole workspace.
    pub fn workspace_level(&self, rule: &str) -> Option<Level> {
        self.rules.get(rule).copied()
    }

    /// The level that the last matching entry of `overrides` sets.
    pub fn override_level(&self, rule: &str, path: &FilePath) -> Option<Level> {
        let mut last_first = self.overrides.iter().rev();
        last_first.find_map(|(paths, levels)| levels.get(rule).copied().filter(|_| matches_any(paths, path)))
    }

    /// Whether any entry of `overrides` matches.
    pub fn is_overridden(&self, path: &FilePath) -> bool {
        self.overrides.iter().any(|(paths, _)| matches_any(paths, path))
    }

    /// At least one: without `vars`, that in which no variable is set.
    pub fn environments(&self) -> Vec<Arc<Environment>> {
        if self.environments.is_empty() { vec![Arc::default()] } else { self.environments.clone() }
    }

    pub fn is_excluded(&self, path: &FilePath) -> bool {
        matches_any(&self.exclude, path)
    }

    pub fn is_dictionary(&self, path: &FilePath) -> bool {
        matches_any(&self.dictionary, path) && !lies_beside_exports(path)
    }

    /// The folders, or single files, where dictionary exports can lie.
    pub fn dictionary_places(&self) -> impl Iterator<Item = &FilePath> {
        self.dictionary.iter().map(|pattern| &pattern.base)
    }
}

/// Notes, the query or script that made an export, and what Excel and Windows leave in a folder.
fn lies_beside_exports(path: &FilePath) -> bool {
    path.file_name().starts_with(['.', '~'])
        || path.stem().eq_ignore_ascii_case("readme")
        || matches!(path.extension(), "md" | "sql" | "sh" | "py" | "ps1" | "bat" | "ini" | "db")
}

/// A glob, split where its wildcards start so that the workspace's own path is never read as one.
#[derive(Clone, Debug)]
struct Pattern {
    base: FilePath,
    rest: Option<GlobMatcher>,
}

impl Pattern {
    fn new(root: &FilePath, glob: &str) -> Result<Self, globset::Error> {
        let Some(wildcard) = glob.find(['*', '?', '[', '{']) else {
            return Ok(Self { base: root.join(glob), rest: None });
        };
        let (base, rest) = glob.split_at(glob[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let rest = GlobBuilder::new(rest.trim_end_matches('/')).literal_separator(true).build()?;
        Ok(Self { base: root.join(base), rest: Some(rest.compile_matcher()) })
    }

    /// A pattern that matches a folder matches all that is in it.
    fn matches(&self, path: &FilePath) -> bool {
        let Some(relative) = path.relative_to(&self.base) else { return false };
        let mut prefixes = relative.match_indices('/').map(|(slash, _)| &relative[..slash]).chain([relative]);
        self.rest.as_ref().is_none_or(|rest| prefixes.any(|prefix| rest.is_match(prefix)))
    }
}

fn matches_any(patterns: &[Pattern], path: &FilePath) -> bool {
    patterns.iter().any(|pattern| pattern.matches(path))
}

/// serde_yaml gives the values; our own tree gives the places for errors.
struct Reader<'a> {
    root: &'a FilePath,
    file: &'a File,
    errors: Vec<SettingsError>,
}

impl Reader<'_> {
    fn written(&mut self) -> Written {
        let document = self.file.yaml();
        // Our parser has limits on depth and aliases, so it goes first.
        if let Some(error) = document.errors.first() {
            self.errors.push(SettingsError { range: error.range, message: error.message.clone() });
            return Written::default();
        }
        let text = self.file.text().trim_start_matches(BYTE_ORDER_MARK);
        serde_yaml::from_str::<Option<Written>>(text).map(Option::unwrap_or_default).unwrap_or_else(|error| {
            let index = self.file.text().len() - text.len() + error.location().map_or(0, |location| location.index());
            let range = document.scalar_at(offset(index)).unwrap_or(document.root()).short_range();
            let message = error.to_string();
            let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
            let message = message.replace(" variant `", " level `").replace(" field `", " key `");
            self.errors.push(SettingsError { range, message });
            Written::default()
        })
    }

    fn environments(&mut self) -> Vec<Arc<Environment>> {
        let file = self.file;
        let written = file.yaml().root().get("vars").filter(|vars| file.yaml().is_sound() && !vars.is_null());
        let maps = written.into_iter().flat_map(|vars| vars.items().chain((vars.kind() != Kind::List).then_some(vars)));
        maps.enumerate()
            .map(|(position, map)| Arc::new(Environment { position, variables: self.variables(map) }))
            .collect()
    }

    fn variables(&mut self, map: Node) -> BTreeMap<Name, String> {
        if !matches!(map.kind(), Kind::Map | Kind::Null) {
            let message = "`vars` takes a map of variables, or a list of such maps".to_owned();
            self.errors.push(SettingsError { range: map.short_range(), message });
        }
        let (texts, collections): (Vec<_>, Vec<_>) = map.entries().partition(|entry| entry.value.is_scalar());
        self.errors.extend(collections.iter().map(|entry| SettingsError {
            range: entry.key.range(),
            message: format!(
                "the variable `{}` must be text; for several environments, make `vars` a list",
                entry.name()
            ),
        }));
        let set = texts.iter().filter(|entry| !entry.value.is_null());
        set.map(|entry| (entry.name().into(), entry.value.scalar().to_owned())).collect()
    }

    fn patterns(&mut self, globs: &[String]) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for glob in globs {
            match Pattern::new(self.root, glob) {
                Ok(pattern) => patterns.push(pattern),
                Err(error) => {
                    let node = self.file.yaml().nodes().find(|node| node.scalar() == glob);
                    let message = format!("`{glob}` is not a valid glob: {}", error.kind());
                    self.errors.push(SettingsError { range: node.map(Node::range).unwrap_or_default(), message });
                }
            }
        }
        patterns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(relative: &str) -> FilePath {
        FilePath::new("/my [ws]").join(relative)
    }

    fn load(text: &str) -> Settings {
        let mut files = Files::default();
        files.set(path(FILE_NAME), text.into());
        Settings::load(&path(""), &files)
    }

    #[test]
    fn the_last_matching_override_wins() {
        let settings = load(
            "\u{feff}rules: { unused-cte: off }\r\noverrides:\r\n\
             - { paths: [src/**], rules: { unused-cte: hint } }\r\n\
             - { paths: [src/*/b], rules: { unused-cte: error } }\r\n",
        );
        assert_eq!(settings.errors, []);
        assert_eq!(settings.workspace_level("unused-cte"), Some(Level::Off));
        assert_eq!(settings.override_level("unused-cte", &path("src/a/x.js")), Some(Level::Hint));
        assert_eq!(settings.override_level("unused-cte", &path("src/a/b/x.js")), Some(Level::Error));
        assert_eq!(settings.override_level("field-suffix", &path("src/a/x.js")), None);
    }

    #[test]
    fn paths_are_relative_to_the_workspace() {
        let settings = load("exclude: [src/old]\ndictionary: [../exports/*.csv]\nframework: ../cortex");
        assert!(settings.is_excluded(&path("src/old/a.js")) && !settings.is_excluded(&path("src/older/a.js")));
        assert!(settings.is_dictionary(&path("../exports/dd03l.csv")));
        assert_eq!(settings.framework, Some(FilePath::new("/cortex")));
    }

    #[test]
    fn an_empty_file_gives_the_defaults() {
        for text in ["", "# nothing yet\n", "rules:\nexclude:\n"] {
            let settings = load(text);
            assert_eq!(settings.errors, []);
            assert!(settings.is_dictionary(&path("config/sap_dictionary/dd03l.xlsx")));
            for name in ["notes.md", "README.txt", "export.sh", "Thumbs.db", "~$dd03l.xlsx"] {
                assert!(!settings.is_dictionary(&path("config/sap_dictionary").join(name)), "{name}");
            }
        }
    }

    #[test]
    fn errors_name_their_cause_and_place() {
        for (text, blamed, cause) in [
            ("# é\nrules: { unused-cte: loud }", "loud", "unknown level `loud`"),
            ("excludes: [a]", "excludes", "unknown key `excludes`"),
            ("exclude: src", "src", "expected a sequence"),
            ("exclude: ['a/[b']", "'a/[b'", "not a valid glob"),
            ("exclude: [a", "[a", "not closed"),
            ("vars: prod", "prod", "takes a map"),
            ("vars: [prod]", "prod", "takes a map"),
            ("vars: { prod: { env: a } }", "prod", "make `vars` a list"),
        ] {
            let errors = load(text).errors;
            assert_eq!((errors.len(), &text[errors[0].range]), (1, blamed));
            assert!(errors[0].message.contains(cause), "{}", errors[0].message);
        }
    }

    #[test]
    fn variables_are_text_as_written_in_one_environment_or_several() {
        let shown = |text: &str| -> Vec<_> {
            load(text).environments().iter().map(|it| format!("{:?}", it.variables)).collect()
        };
        assert_eq!(shown("vars: { client: 010, dev: no, gone: }"), [r#"{"client": "010", "dev": "no"}"#]);
        assert_eq!(shown("vars: [{ env: prod }, {}]"), [r#"{"env": "prod"}"#, "{}"]);
        for text in ["", "vars:", "vars: []"] {
            assert_eq!(shown(text), ["{}"]);
        }
    }

    #[test]
    fn an_error_repeats_the_users_own_words() {
        for (text, word) in [("rules: {field-suffix: warn}", "field-suffix"), ("fields: 1", "unknown key `fields`")] {
            let message = &load(text).errors[0].message;
            assert!(message.contains(word), "{message}");
        }
    }
}
