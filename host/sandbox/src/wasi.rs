//! The part of WASI that a component gets. Sockets and HTTP are not linked at all.

use std::sync::Arc;

use wasmtime::Engine;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, HasData, Linker, Resource, ResourceTable, ResourceType};
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksView};
use wasmtime_wasi::p2::bindings::sync::io;
use wasmtime_wasi::p2::bindings::{cli, clocks, random};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::Recorder;
use crate::files::{self, Files, Grant};
use crate::limits::{MAX_HANDLES, MAX_LOG_BYTES, Meter};

const OFFERED_PACKAGES: [&str; 5] = ["wasi:cli/", "wasi:clocks/", "wasi:filesystem/", "wasi:io/", "wasi:random/"];

/// Bytes of randomness per call. Seeding needs a few dozen.
const MAX_RANDOM_BYTES: u64 = 64 << 10;

/// The host's side of one component: its handles, grants and meters.
pub struct Confinement {
    wasi: WasiCtx,
    table: ResourceTable,
    grants: Vec<Arc<Grant>>,
    log: MemoryOutputPipe,
    /// Bytes of the log that the recorder has.
    recorded: usize,
    recorder: Arc<Recorder>,
    pub(crate) meter: Meter,
}

impl Confinement {
    pub(crate) fn new(meter: Meter, recorder: Arc<Recorder>) -> Self {
        let log = MemoryOutputPipe::new(MAX_LOG_BYTES);
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self {
            // The builder starts with no variables, no arguments and a closed standard input.
            wasi: WasiCtx::builder().stdout(log.clone()).stderr(log.clone()).max_random_size(MAX_RANDOM_BYTES).build(),
            table,
            grants: Vec::new(),
            log,
            recorded: 0,
            recorder,
            meter,
        }
    }

    pub(crate) fn grant(&mut self, grants: Vec<Grant>) {
        self.grants = grants.into_iter().map(Arc::new).collect();
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&self.log.contents()).into_owned()
    }

    pub(crate) fn record_log(&mut self) {
        self.recorder.record(|activity| {
            let log = self.log.contents();
            activity.printed += &String::from_utf8_lossy(&log[std::mem::replace(&mut self.recorded, log.len())..]);
        });
    }

    fn files(&mut self) -> Files<'_> {
        Files { table: &mut self.table, grants: &self.grants, recorder: &self.recorder }
    }
}

impl WasiView for Confinement {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

struct HasTable;

impl HasData for HasTable {
    type Data<'a> = &'a mut ResourceTable;
}

/// Interfaces are added one by one, because wasmtime's helper for all of them includes sockets.
pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<Confinement>> {
    type C = Confinement;
    let mut linker = Linker::new(engine);
    let l = &mut linker;
    io::error::add_to_linker::<C, HasTable>(l, |c| &mut c.table)?;
    io::poll::add_to_linker::<C, HasTable>(l, |c| &mut c.table)?;
    io::streams::add_to_linker::<C, HasTable>(l, |c| &mut c.table)?;
    clocks::wall_clock::add_to_linker::<C, WasiClocks>(l, C::clocks)?;
    clocks::monotonic_clock::add_to_linker::<C, WasiClocks>(l, C::clocks)?;
    random::random::add_to_linker::<C, WasiRandom>(l, C::random)?;
    random::insecure::add_to_linker::<C, WasiRandom>(l, C::random)?;
    random::insecure_seed::add_to_linker::<C, WasiRandom>(l, C::random)?;
    cli::environment::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::exit::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::stdin::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::stdout::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::stderr::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::terminal_input::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::terminal_output::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::terminal_stdin::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::terminal_stdout::add_to_linker::<C, WasiCli>(l, C::cli)?;
    cli::terminal_stderr::add_to_linker::<C, WasiCli>(l, C::cli)?;
    files::add_to_linker(l, C::files)?;
    read_without_a_runtime(l)?;
    Ok(linker)
}

/// wasmtime's own versions of these two start a thread for each core, to wait on. The only input
/// streams here are regular files and a closed standard input, which never have to wait.
fn read_without_a_runtime(linker: &mut Linker<Confinement>) -> wasmtime::Result<()> {
    use io::streams::{Host, HostInputStream, InputStream};
    let mut streams = linker.allow_shadowing(true).instance("wasi:io/streams@0.2.12")?;
    streams.func_wrap(
        "[method]input-stream.blocking-read",
        |mut store, (stream, size): (Resource<InputStream>, u64)| {
            let table = &mut store.data_mut().table;
            Ok((match table.read(stream, size) {
                Ok(bytes) => Ok(bytes),
                Err(error) => Err(table.convert_stream_error(error)?),
            },))
        },
    )?;
    streams.resource("input-stream", ResourceType::host::<InputStream>(), |mut store, handle| {
        store.data_mut().table.delete(Resource::<InputStream>::new_own(handle))?;
        Ok(())
    })
}

/// Whether an import of this name is among the parts of WASI that components get.
pub fn is_offered(import: &str) -> bool {
    OFFERED_PACKAGES.iter().any(|package| import.starts_with(package))
}

/// Names the import that keeps a component from being linked, if it is one that is never offered.
pub(crate) fn forbidden_import(engine: &Engine, component: &Component) -> Option<String> {
    let shape = component.component_type();
    let forbidden =
        shape.imports(engine).find(|(name, import)| !is_offered(name) && !is_only_types(engine, &import.ty));
    forbidden.map(|(name, _)| name.to_owned())
}

/// A component imports the interfaces whose records it uses, though they give it no power.
fn is_only_types(engine: &Engine, item: &ComponentItem) -> bool {
    match item {
        ComponentItem::Type(_) => true,
        ComponentItem::ComponentInstance(instance) => {
            instance.exports(engine).all(|(_, export)| is_only_types(engine, &export.ty))
        }
        _ => false,
    }
}
