//! Getting a component's native code: from the binary if it is built in, and otherwise from the
//! cache or the compiler.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Config, Engine};

use crate::cache::Entry;
use crate::{Confinement, EmbeddedCode, Error, Sandbox, Source, TARGET, deadline, engine, native, wasi};

/// A component that is ready to be instantiated.
pub(crate) type Linked = InstancePre<Confinement>;

#[derive(Default)]
pub(crate) struct Loader {
    cache: Option<PathBuf>,
    cache_error: OnceLock<String>,
    /// Once this is set, guests run only if they are already compiled. It lists the components that were not.
    deferred: OnceLock<Mutex<Vec<Source>>>,
    added: OnceLock<Result<Runtime, Error>>,
    /// Added components, by digest.
    loaded: Mutex<HashMap<String, Result<Linked, Error>>>,
}

/// Built-in and added components are confined in the same way. Their engines differ only in where code is loaded from.
struct Runtime {
    engine: Engine,
    linker: OnceLock<Result<Linker<Confinement>, Error>>,
}

impl Runtime {
    fn new(config: &Config) -> Result<Self, Error> {
        Ok(Self { engine: Engine::new(config).map_err(Error::of_loading)?, linker: OnceLock::new() })
    }

    fn linker(&self) -> Result<&Linker<Confinement>, Error> {
        self.linker.get_or_init(|| wasi::linker(&self.engine).map_err(Error::of_loading)).as_ref().map_err(Clone::clone)
    }

    fn link(&self, component: &Component) -> Result<Linked, Error> {
        self.linker()?.instantiate_pre(component).map_err(|error| {
            wasi::forbidden_import(&self.engine, component).map_or_else(|| Error::load(error), Error::ForbiddenImport)
        })
    }
}

fn built_in_runtime() -> Result<&'static Runtime, Error> {
    static RUNTIME: OnceLock<Result<Runtime, Error>> = OnceLock::new();
    let config = || engine::config_for(TARGET).map(native::for_embedded_code).map_err(Error::load);
    let start = || Runtime::new(&config()?).inspect(|runtime| deadline::keep_ticking(runtime.engine.clone()));
    RUNTIME.get_or_init(start).as_ref().map_err(Clone::clone)
}

/// Embedded code runs where it lies, and wasmtime lets one component own an address. So a process
/// loads each built-in component once, for all its sandboxes and threads.
fn load_built_in(code: EmbeddedCode) -> Result<Linked, Error> {
    type Slot = Arc<OnceLock<Result<Linked, Error>>>;
    static BY_ADDRESS: Mutex<BTreeMap<usize, Slot>> = Mutex::new(BTreeMap::new());
    let address = code.0.as_ptr().addr();
    let slot = Arc::clone(BY_ADDRESS.lock().unwrap_or_else(PoisonError::into_inner).entry(address).or_default());
    let load = || {
        let runtime = built_in_runtime()?;
        runtime.link(&native::load_embedded(&runtime.engine, code).map_err(Error::of_loading)?)
    };
    slot.get_or_init(load).clone()
}

impl Loader {
    pub(crate) fn new(cache: Option<PathBuf>) -> Self {
        Self { cache, ..Self::default() }
    }

    pub(crate) fn for_guest(&self, source: &Source) -> Result<Linked, Error> {
        let linked = self.load(source, self.deferred.get().is_none());
        if let (Err(Error::NotCompiled), Some(deferred)) = (&linked, self.deferred.get()) {
            deferred.lock().unwrap_or_else(PoisonError::into_inner).push(source.clone());
        }
        linked
    }

    fn load(&self, source: &Source, may_compile: bool) -> Result<Linked, Error> {
        if let Some(code) = source.embedded_code() {
            return load_built_in(code);
        }
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loaded().get(source.digest()) {
            return known.clone();
        }
        let runtime = self.added()?;
        let linked = match self.cached(&runtime.engine, source) {
            Some(component) => runtime.link(&component),
            None if may_compile => self.compile(&runtime.engine, source).and_then(|code| runtime.link(&code)),
            None => return Err(Error::NotCompiled),
        };
        loaded().insert(source.digest().to_owned(), linked.clone());
        linked
    }

    fn added(&self) -> Result<&Runtime, Error> {
        self.added.get_or_init(|| Runtime::new(&engine::config())).as_ref().map_err(Clone::clone)
    }

    fn entry(&self, engine: &Engine, source: &Source) -> Option<Entry<'_>> {
        Some(Entry::new(self.cache.as_ref()?, engine, source.digest()))
    }

    fn cached(&self, engine: &Engine, source: &Source) -> Option<Component> {
        native::load_cached(engine, self.entry(engine, source)?.verify().ok()?).ok()
    }

    fn compile(&self, engine: &Engine, source: &Source) -> Result<Component, Error> {
        let entry = self.entry(engine, source);
        // Hooks start in bursts. Without the lock each would compile, and all would be late.
        let lock = entry.as_ref().map(Entry::lock);
        if let Some(component) = self.cached(engine, source) {
            return Ok(component);
        }
        let component = Component::from_binary(engine, source.bytes()).map_err(Error::of_loading)?;
        if let (Some(entry), Some(lock), Some(folder)) = (entry, lock, &self.cache)
            && let Err(error) = lock.and_then(|_held| entry.write(&component))
        {
            self.cache_error.get_or_init(|| format!("{}: {error}", folder.display()));
        }
        Ok(component)
    }
}

impl Sandbox {
    /// Makes a component ready to start. An added one is compiled and cached if need be; if another
    /// process is compiling it, this waits for that one.
    ///
    /// # Errors
    /// If it is not a valid component, or imports something that is never offered.
    pub fn load(&self, source: &Source) -> Result<(), Error> {
        self.0.loader.load(source, true).map(drop)
    }

    /// From now on, a guest whose code has yet to be compiled fails at once with
    /// [`Error::NotCompiled`]. [`Self::load`] still compiles.
    pub fn defer_compiling(&self) {
        self.0.loader.deferred.get_or_init(Mutex::default);
    }

    /// The components that have failed with [`Error::NotCompiled`] since the last call.
    pub fn take_deferred(&self) -> Vec<Source> {
        let take =
            |list: &Mutex<Vec<Source>>| std::mem::take(&mut *list.lock().unwrap_or_else(PoisonError::into_inner));
        self.0.loader.deferred.get().map(take).unwrap_or_default()
    }

    /// Whether another process could compile this component into the cache, and none is doing so.
    pub fn needs_compiling(&self, source: &Source) -> bool {
        let loader = &self.0.loader;
        let entry = loader.added().ok().and_then(|runtime| loader.entry(&runtime.engine, source));
        entry.is_some_and(|entry| entry.needs_compiling())
    }

    /// Why compiled code could not be kept, if that happened. Added components still run, slowly.
    pub fn cache_error(&self) -> Option<&str> {
        self.0.loader.cache_error.get().map(String::as_str)
    }
}

impl Source {
    /// Compiles the component as the build compiles a built-in one, for comparing with
    /// [`Self::native_code`].
    ///
    /// # Errors
    /// If it is not a valid component.
    pub fn precompile(&self) -> Result<Vec<u8>, Error> {
        engine::precompile(self.bytes(), TARGET).map_err(Error::of_loading)
    }
}
