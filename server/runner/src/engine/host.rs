//! ZetaSQL's WebAssembly module, instantiated. It answers calls, and can reach nothing outside its own memory.

use std::hash::{Hash, Hasher};
use std::path::Path;

use serde::{Deserialize, Serialize};
use wasmtime::{Config, Instance, Module, SharedMemory, Store, Trap, format_err};

use super::image;
use super::wasi::{self, System};

/// The stack that a thread needs to run a [`WasmEngine`]. A sum of 300 terms overflows wasmtime's default.
pub const STACK_SIZE: usize = 256 << 20;

/// One call of ZetaSQL's local service.
#[derive(Serialize, Deserialize)]
pub struct ServiceCall {
    pub method: String,
    /// A protocol buffer, as is the answer.
    pub request: Vec<u8>,
    /// What the engine's clock says, in microseconds since 1970.
    pub now: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum HostFailure {
    /// ZetaSQL's own status, as `Code: 3, Message: …`.
    Status(String),
    /// The engine crashed or passed a limit. The next call gets a new one, which has nothing prepared.
    Ended(String),
    /// There is no engine to call.
    Unavailable(String),
}

/// A query may never end, so the binary hosts the engine in a process that it can end.
pub trait Host: Send {
    fn call(&mut self, call: &ServiceCall) -> Result<Vec<u8>, HostFailure>;
}

/// The module as machine code, which takes half a minute and a gigabyte to make, and then an image of its memory.
///
/// ZetaSQL sets up much on its first query. What `warm_up` has it set up is in the image.
pub(super) fn compile(wasm: &[u8], warm_up: impl FnOnce(WasmEngine) -> Result<(), String>) -> Result<Vec<u8>, String> {
    let compile = || {
        let module = Module::new(&runtime()?, wasm)?;
        let mut engine = WasmEngine::instantiate(&module)?;
        let (memory, fresh) = (engine.memory.clone(), image::contents(&engine.memory)?);
        engine.invoke::<(), ()>("_initialize", ())?;
        warm_up(engine).map_err(|cause| format_err!("{cause}"))?;
        wasmtime::Result::<_>::Ok([module.serialize()?, image::take(&memory, &fresh)?].concat())
    };
    compile().map_err(|error| format!("{error:#}"))
}

/// Tells apart machine code for different processors and releases of wasmtime.
pub fn machine_code_id() -> Result<u64, String> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    runtime().map_err(|error| format!("{error:#}"))?.precompile_compatibility_hash().hash(&mut hasher);
    Ok(hasher.finish())
}

fn runtime() -> wasmtime::Result<wasmtime::Engine> {
    let mut config = Config::new();
    config.wasm_threads(true).shared_memory(true).max_wasm_stack(STACK_SIZE / 2).async_stack_size(STACK_SIZE);
    // Nobody reads the module's backtraces, and their tables would slow down every start.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(cfg!(windows));
    wasmtime::Engine::new(&config)
}

pub struct WasmEngine {
    store: Store<System>,
    instance: Instance,
    memory: SharedMemory,
}

impl WasmEngine {
    /// # Safety
    ///
    /// The file must hold what [`super::compile`] gave, as it is run as machine code.
    pub unsafe fn load(compiled: &Path) -> Result<Self, String> {
        let load = || {
            // SAFETY: the caller vouches for the file.
            let engine = Self::instantiate(&unsafe { Module::deserialize_file(&runtime()?, compiled)? })?;
            image::restore(&engine.memory, compiled).map(|()| engine)
        };
        load().map_err(|error| format!("{error:#}"))
    }

    fn instantiate(module: &Module) -> wasmtime::Result<Self> {
        let mut store = Store::new(module.engine(), System::default());
        let instance = wasi::linker(module.engine())?.instantiate(&mut store, module)?;
        let memory = instance.get_shared_memory(&mut store, "memory");
        let memory = memory.ok_or_else(|| format_err!("the module exports no memory"))?;
        Ok(Self { store, instance, memory })
    }

    /// Tells another thread how many bytes the engine has taken. wasmtime cannot cap a shared memory.
    pub fn memory_gauge(&self) -> impl Fn() -> usize + Send + use<> {
        let memory = self.memory.clone();
        move || memory.data_size()
    }

    fn exchange(&mut self, call: &ServiceCall) -> wasmtime::Result<Result<Vec<u8>, String>> {
        self.store.data_mut().now = call.now;
        let size = u32::try_from(call.request.len())?;
        let request: u32 = self.invoke("wasm_malloc", size.max(1))?;
        let length_place: u32 = self.invoke("wasm_malloc", 4_u32)?;
        wasi::write(&self.memory, request, &call.request)?;
        let response: u32 =
            self.invoke(&format!("ZetaSqlLocalService_{}", call.method), (request, size, length_place))?;
        let answer = if response == 0 {
            let (text, length) =
                (self.invoke("wasm_get_last_error", ())?, self.invoke("wasm_get_last_error_size", ())?);
            Err(String::from_utf8_lossy(&wasi::read(&self.memory, text, length)?).into_owned())
        } else {
            Ok(wasi::read(&self.memory, response, wasi::read_number(&self.memory, length_place)?)?)
        };
        for pointer in [request, length_place, response] {
            self.invoke::<u32, ()>("wasm_free", pointer)?;
        }
        Ok(answer)
    }

    fn invoke<Arguments: wasmtime::WasmParams, Answer: wasmtime::WasmResults>(
        &mut self,
        name: &str,
        arguments: Arguments,
    ) -> wasmtime::Result<Answer> {
        self.instance.get_typed_func(&mut self.store, name)?.call(&mut self.store, arguments)
    }
}

impl Host for WasmEngine {
    fn call(&mut self, call: &ServiceCall) -> Result<Vec<u8>, HostFailure> {
        let crash = |error: wasmtime::Error| match error.downcast_ref::<Trap>() {
            // The module's own stack lies at the bottom of its memory.
            Some(Trap::StackOverflow | Trap::MemoryOutOfBounds) => "the SQL is nested too deeply for the engine".into(),
            _ => format!("the engine crashed: {error:#}"),
        };
        self.exchange(call).map_err(|error| HostFailure::Ended(crash(error)))?.map_err(HostFailure::Status)
    }
}
