//! Runs a job in QuickJS. The script gets a context that no other has left a trace in, and no way to reach a disk, a
//! network or a process.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rquickjs::context::intrinsic::{Date, Eval, Json, MapSet, Promise, Proxy, RegExp, RegExpCompiler, TypedArrays};
use rquickjs::{Context, Ctx, Function, Object, Persistent, Value};

use super::evaluator::{Evaluator, Failure, Job, MEMORY_LIMIT, SiteId, Trace};
use super::host::{Host, compile_include, limit_of};
use super::recorder::{DEFINITION, Recorder};
use super::{Includes, InjectedConfig, program};
use crate::quickjs::{self, RewindingContext, Thrown};
use crate::text::Name;

const STACK_LIMIT: usize = 1 << 20;
/// QuickJS asks whether to stop after every 10,000 calls and loop turns. Counting these is fair under any load.
const POLL_LIMIT: u32 = 500;
/// The bytes of includes that stay compiled. They count against a script's memory, and are rewound after each job.
const KEPT_INCLUDES_LIMIT: usize = 512 << 10;

const DATAFORM: &str = concat!(include_str!("environment.js"), include_str!("dataform.js"), "return { run, culprit };");

type BuiltIns = (Date, Eval, Json, MapSet, Promise, Proxy, RegExp, RegExpCompiler, TypedArrays);

thread_local!(static ENGINE: RefCell<Option<Engine>> = const { RefCell::new(None) });

/// Evaluates on the calling thread. Some built-in functions never ask whether to stop, so only a process that can be
/// killed is safe from every script.
#[derive(Clone, Copy, Debug, Default)]
pub struct InProcess;

impl InProcess {
    /// Does now what this thread's next job would have to do first. That job reports any failure.
    pub fn prepare(self) {
        ENGINE.set(Engine::ready(ENGINE.take()).ok());
    }
}

impl Evaluator for InProcess {
    fn evaluate(&self, job: &Job, config: &Arc<InjectedConfig>, includes: &Arc<Includes>) -> Result<Trace, Failure> {
        let mut engine = Engine::ready(ENGINE.take()).map_err(crash)?;
        let result = engine.evaluate(job, config, includes);
        ENGINE.set(Some(engine));
        result
    }
}

struct Engine {
    /// The functions `run` and `culprit` of dataform.js.
    api: Persistent<Object<'static>>,
    host: Host,
    polls: Rc<Cell<u32>>,
    kept_bytes: usize,
    context: RewindingContext,
}

impl Engine {
    /// Editing an include leaves its old versions behind, so an engine that is full makes way for a new one.
    fn ready(earlier: Option<Self>) -> rquickjs::Result<Self> {
        let mut engine =
            earlier.filter(|engine| engine.kept_bytes <= KEPT_INCLUDES_LIMIT).map_or_else(Self::new, Ok)?;
        engine.keep_missed_includes()?;
        Ok(engine)
    }

    fn new() -> rquickjs::Result<Self> {
        let (host, polls) = (Host::default(), Rc::new(Cell::new(0)));
        let mut context = RewindingContext::new(|runtime| {
            runtime.set_memory_limit(MEMORY_LIMIT);
            runtime.set_max_stack_size(STACK_LIMIT);
            // Most scripts end long before this, and their garbage is rewound.
            runtime.set_gc_threshold(MEMORY_LIMIT / 8);
            let counted = polls.clone();
            runtime.set_interrupt_handler(Some(Box::new(move || counted.replace(counted.get() + 1) >= POLL_LIMIT)));
            Context::custom::<BuiltIns>(runtime)
        })?;
        let api = context.set_up(|context| {
            let dataform = quickjs::run(&quickjs::compile_function(&context, "dataform", "host", DATAFORM)?)?;
            let api: Object = dataform.get::<Function>()?.call((host.object(&context)?,))?;
            Ok::<_, rquickjs::Error>(Persistent::save(&context, api))
        })?;
        Ok(Self { api, host, polls, kept_bytes: 0, context })
    }

    fn keep_missed_includes(&mut self) -> rquickjs::Result<()> {
        let includes = self.host.recorder.borrow().includes.clone();
        let missed = std::mem::take(&mut self.host.compiled.borrow_mut().missed);
        let small =
            missed.iter().filter_map(|name| includes.get(name)).filter(|it| it.text.len() < KEPT_INCLUDES_LIMIT);
        let small: Vec<_> = small.collect();
        if small.is_empty() {
            return Ok(());
        }
        self.context.set_up(|context| {
            for include in small {
                let script = Persistent::save(&context, compile_include(&context, include)?);
                self.host.compiled.borrow_mut().kept.insert((include.name.clone(), include.hash), script);
                self.kept_bytes += include.text.len();
            }
            Ok(())
        })
    }

    fn evaluate(
        &mut self,
        job: &Job,
        config: &Arc<InjectedConfig>,
        includes: &Arc<Includes>,
    ) -> Result<Trace, Failure> {
        self.host.recorder.replace(Recorder::new(job, config, includes));
        let work = |context: Ctx| {
            let api = self.api.clone().restore(&context).map_err(crash)?;
            let program = quickjs::compile_function(&context, DEFINITION, program::PARAMETERS, &job.program)
                .map_err(|_| failure_of(&context.catch(), None, Failure::Syntax))?;
            run(&api, &program, job, includes).map_err(|error| {
                let thrown = context.catch();
                let culprit = api.get::<_, Function>("culprit").and_then(|culprit| culprit.call(())).ok();
                match error {
                    _ if self.polls.get() > POLL_LIMIT => Failure::Time(culprit),
                    rquickjs::Error::Exception => failure_of(&thrown, culprit, Failure::Crash),
                    error => crash(error),
                }
            })
        };
        // SAFETY: only plain data comes back. `api` holds the host's functions in an object that dataform.js freezes.
        let outcome = unsafe { self.context.borrow(work) };
        let is_long = self.polls.take() > POLL_LIMIT / 100;
        let trace = self.host.recorder.borrow_mut().finish();
        Ok(Trace { has_used_unknown: outcome?, is_long, ..trace? })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // The host's functions share these values, which must go before the context does.
        self.host.compiled.borrow_mut().kept.clear();
    }
}

/// Tells whether the script used a value that is not known.
fn run<'js>(api: &Object<'js>, program: &Value<'js>, job: &Job, includes: &Includes) -> rquickjs::Result<bool> {
    let given = Object::new(api.ctx().clone())?;
    for (name, json) in [
        ("moduleContext", &job.module_context),
        ("tableConfig", &job.table_config),
        ("variables", &job.variables),
        ("defaults", &job.defaults),
    ] {
        given.set(name, if json.is_empty() { "{}" } else { json })?;
    }
    given.set("hasColumns", job.columns.is_some())?;
    given.set("withholdsAnnotation", job.withholds_annotation)?;
    given.set("skipsSql", job.skips_sql)?;
    given.set("holeVariables", job.hole_variables.iter().map(Name::as_str).collect::<Vec<_>>())?;
    given.set("globals", includes.global_names().collect::<Vec<_>>())?;
    given.set("texts", &job.texts[..])?;
    api.get::<_, Function>("run")?.call((quickjs::run(program)?, given))
}

fn crash(error: rquickjs::Error) -> Failure {
    Failure::Crash(error.to_string())
}

fn failure_of(error: &Value, culprit: Option<SiteId>, otherwise: fn(String) -> Failure) -> Failure {
    limit_of(error).map_or_else(|| otherwise(Thrown::from(error).message), |limit| limit(culprit))
}
