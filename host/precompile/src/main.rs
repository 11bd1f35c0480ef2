//! Compiles one component for a target: `subwarden-precompile TARGET COMPONENT OUTPUT`.
//!
//! The host's build script runs it. It is a program of its own so that the compiler is built once,
//! with optimisation, whatever profile and target the host is built for.

// The sandbox loads only code that was compiled with its own settings.
#[path = "../../sandbox/src/engine.rs"]
mod engine;

use std::{env, fs};

fn main() -> wasmtime::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [target, component, output] = arguments.as_slice() else {
        wasmtime::bail!("usage: subwarden-precompile TARGET COMPONENT OUTPUT");
    };
    Ok(fs::write(output, engine::precompile(&fs::read(component)?, target)?)?)
}
