//! The settings under which all components are compiled and run. The build compiles the built-in
//! components with this same file.

use wasmtime::{Config, Engine, WasmFeatures};

/// WebAssembly 2.0 and the component model, with two additions: linkers emit extended constants,
/// and a component that is composed of others has several memories.
const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::COMPONENT_MODEL);

/// Bytes of addresses that a memory starts with. wasmtime's default of 4 GiB spares the code its
/// bounds checks, but no component can start with it under a limit such as `ulimit -v`.
const MEMORY_RESERVATION: u64 = 16 << 20;

/// Bytes of addresses added when a memory outgrows its place and is moved. A move holds the memory twice, so
/// this is enough for a large audit to move only once, while it is small.
const GROWTH_RESERVATION: u64 = 192 << 20;

/// Bytes of unmapped addresses around a memory. Accesses at offsets within it share one bounds check.
const GUARD: u64 = 64 << 10;

pub(crate) fn config() -> Config {
    let mut config = Config::new();
    config.wasm_features(FEATURES.complement(), false).wasm_features(FEATURES, true);
    // Epochs stop an abandoned guest, which would otherwise burn a core until we exit.
    config.epoch_interruption(true);
    config.memory_reservation(MEMORY_RESERVATION).memory_reservation_for_growth(GROWTH_RESERVATION);
    config.memory_guard_size(GUARD);
    // An image of a memory would be written to a file, which a limit on file sizes can refuse.
    config.memory_init_cow(false);
    config.wasm_backtrace_max_frames(None).generate_address_map(false).debug_symbols(false);
    config
}

/// Settings for code that runs on every processor of a target, such as `x86_64-unknown-linux-musl`.
pub(crate) fn config_for(target: &str) -> wasmtime::Result<Config> {
    let mut config = config();
    // Windows cannot do without unwinding information.
    config.target(target)?.native_unwind_info(target.contains("windows"));
    Ok(config)
}

/// The same component and target always give the same bytes.
pub(crate) fn precompile(component: &[u8], target: &str) -> wasmtime::Result<Vec<u8>> {
    Engine::new(&config_for(target)?)?.precompile_component(component)
}
