//! The object `host`, through which dataform.js reads the workspace and records. `host.d.ts` describes its members.

use std::cell::RefCell;
use std::rc::Rc;

use cortex_sql::syntax::HOLE_PREFIX;
use rquickjs::convert::List;
use rquickjs::function::{Func, Opt};
use rquickjs::{Ctx, Function, Object, Persistent, Value};
use rustc_hash::FxHashMap;

use super::Include;
use super::evaluator::{Failure, SiteId};
use super::recorder::Recorder;
use crate::quickjs;
use crate::text::Name;

/// What the host's functions share. They outlive the jobs, each of which brings its own recorder.
#[derive(Clone, Default)]
pub(super) struct Host {
    pub recorder: Rc<RefCell<Recorder>>,
    pub compiled: Rc<RefCell<CompiledIncludes>>,
}

#[derive(Default)]
pub(super) struct CompiledIncludes {
    /// By name and the hash of the text. None has been run, as what that does would stay for later jobs.
    pub kept: FxHashMap<(Name, u64), Persistent<Value<'static>>>,
    /// Those that the last job had to compile for itself.
    pub missed: Vec<Name>,
}

impl Host {
    pub fn object<'js>(&self, context: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
        let object = Object::new(context.clone())?;
        object.set("hole", HOLE_PREFIX)?;
        object.set("asFalse", Func::from(|object: Value<'js>| quickjs::as_false(object)))?;
        self.provide_workspace(&object)?;
        provide_recorder(&object, &self.recorder)?;
        Ok(object)
    }

    fn provide_workspace<'js>(&self, host: &Object<'js>) -> rquickjs::Result<()> {
        let recorder = self.recorder.clone();
        let module = move |section: String, id: String| recorder.borrow_mut().module(&section, &id);
        host.set("module", Func::from(module))?;

        let recorder = self.recorder.clone();
        host.set("moduleIds", Func::from(move |section: String| recorder.borrow_mut().module_ids(&section)))?;

        let recorder = self.recorder.clone();
        host.set("columns", Func::from(move || recorder.borrow().columns.as_deref().map(str::to_owned)))?;

        let shared = self.clone();
        host.set("compile", Func::from(move |context: Ctx<'js>, name: String| shared.function_of(&context, &name)))
    }

    fn function_of<'js>(&self, context: &Ctx<'js>, name: &str) -> rquickjs::Result<Function<'js>> {
        let includes = self.recorder.borrow().includes.clone();
        let include = includes.get(name).ok_or(rquickjs::Error::Unknown)?;
        let kept = self.compiled.borrow().kept.get(&(include.name.clone(), include.hash)).cloned();
        let script = match kept {
            Some(kept) => kept.restore(context)?,
            None => {
                let script = compile_include(context, include)?;
                self.compiled.borrow_mut().missed.push(include.name.clone());
                script
            }
        };
        quickjs::run(&script)?.get()
    }
}

pub(super) fn compile_include<'js>(context: &Ctx<'js>, include: &Include) -> rquickjs::Result<Value<'js>> {
    let as_script = include.name.ends_with(".json").then(|| format!("module.exports = {}", include.text));
    let (file, body) = (format!("includes/{}", include.name), as_script.as_deref().unwrap_or(&include.text));
    quickjs::compile_function(context, &file, "exports, require, module", body)
}

/// Reading a value that the script made may run its getters, which may call the
/// host again, so each reads its values before it takes the recorder.
fn provide_recorder<'js>(host: &Object<'js>, shared: &Rc<RefCell<Recorder>>) -> rquickjs::Result<()> {
    type Path = Vec<Option<String>>;

    let recorder = shared.clone();
    let resolve = move |path: String, from: Opt<Option<String>>| {
        recorder.borrow_mut().resolve(&path, from.0.flatten().as_deref())
    };
    host.set("resolve", Func::from(resolve))?;

    let recorder = shared.clone();
    let variable_read = move |unset: Option<String>| recorder.borrow_mut().variable_read(unset.map(Name::from));
    host.set("variableRead", Func::from(variable_read))?;

    let recorder = shared.clone();
    host.set("decided", Func::from(move |site, outcome| recorder.borrow_mut().decided(site, outcome)))?;

    let recorder = shared.clone();
    host.set("mark", Func::from(move || recorder.borrow().mark()))?;

    let recorder = shared.clone();
    let interpolated = move |site, first, text: rquickjs::String<'js>, is_nothing| {
        text.to_string_lossy().map(|text| recorder.borrow_mut().interpolated(site, first, text.into(), is_nothing))
    };
    host.set("interpolated", Func::from(interpolated))?;

    let recorder = shared.clone();
    let helper_called =
        move |site, first, name: List<(String, String)>, values: Value<'js>, result: Value<'js>, lacks_argument| {
            let (values, result) = (Recorder::read(&values), Recorder::read(&result));
            recorder.borrow_mut().helper_called(site, first, name.0, values, result, lacks_argument);
        };
    host.set("helperCalled", Func::from(helper_called))?;

    let recorder = shared.clone();
    let replaced = move |site, first, pieces: Value<'js>, result: Value<'js>| {
        let (pieces, result) = (Recorder::read(&pieces), Recorder::read(&result));
        recorder.borrow_mut().replaced(site, first, pieces, result);
    };
    host.set("replaced", Func::from(replaced))?;

    let recorder = shared.clone();
    let referred =
        move |site, kind: String, path: Path, guess: Path| recorder.borrow_mut().referred(site, &kind, &path, &guess);
    host.set("referred", Func::from(referred))?;

    let recorder = shared.clone();
    let fault = move |site, error: Value<'js>| {
        let includes = recorder.borrow().includes.clone();
        let cause = Recorder::cause_of(&error, &includes);
        recorder.borrow_mut().fault(site, cause);
    };
    host.set("fault", Func::from(fault))?;
    host.set("isFatal", Func::from(|error: Value<'js>| limit_of(&error).is_some()))?;

    let recorder = shared.clone();
    host.set("action", Func::from(move |options: String| recorder.borrow_mut().action(&options)))?;

    let recorder = shared.clone();
    host.set("test", Func::from(move |test: String| recorder.borrow_mut().test(&test)))?;

    let recorder = shared.clone();
    let rendered = move |site, first, role: String, incremental, statements: Vec<rquickjs::String<'js>>| {
        let statements: rquickjs::Result<_> = statements.iter().map(rquickjs::String::to_string_lossy).collect();
        statements.map(|statements| recorder.borrow_mut().rendered(site, first, &role, incremental, statements))
    };
    host.set("rendered", Func::from(rendered))
}

pub(super) fn limit_of(error: &Value) -> Option<fn(Option<SiteId>) -> Failure> {
    // Without the memory for an error, QuickJS throws null.
    if error.is_null() {
        return Some(Failure::Memory);
    }
    match error.as_exception()?.message()?.as_str() {
        "out of memory" => Some(Failure::Memory),
        "Maximum call stack size exceeded" => Some(Failure::Stack),
        _ => None,
    }
}
