//! `plugin compile` and `plugin verify`: the native code that runs for a component.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use subwarden_amounts::counted;
use subwarden_runtime::{Component, Host};
use subwarden_sandbox::TARGET;

use crate::commands::{Status, project_at, warn};

pub fn compile(host: &Host, project: Option<&Path>) -> Result<Status> {
    let extended = host.within(&project_at(host, project)?);
    let host = extended.as_ref().unwrap_or(host);
    host.registry.problems.iter().for_each(|why| warn(why));
    let ready = host.compile_added()?;
    if let Some(why) = host.sandbox.cache_error() {
        bail!("compiled code cannot be kept in {why}");
    }
    match ready.as_slice() {
        [] => writeln!(io::stdout(), "You have added no component, and the built-in ones need no compiling.")?,
        names => writeln!(io::stdout(), "Ready to run: {}", names.join(", "))?,
    }
    Ok(Status::of(host.registry.problems.is_empty()))
}

pub fn verify(host: &Host, name: Option<&str>) -> Result<Status> {
    let is_selected = |component: &&Component| name.is_none_or(|name| component.name() == name);
    let all = host.registry.all().iter().chain(&host.registry.disabled).filter(is_selected);
    let built_in: Vec<_> = all.filter_map(|component| Some((component, component.source.native_code()?))).collect();
    ensure!(!built_in.is_empty(), "there is no such built-in component; see `subwarden plugin list`");
    let (mut out, mut differing) = (io::stdout().lock(), 0);
    for (component, code) in built_in {
        let source = &component.source;
        let holds = format!("{:x}", Sha256::digest(source.bytes())) == source.digest()
            && source.precompile().context(component.name().to_owned())? == code;
        differing += u64::from(!holds);
        let verdict = if holds { "ok" } else { "DIFFERS" };
        writeln!(out, "{verdict:<7} {}\n  component {}", component.name(), source.digest())?;
        writeln!(out, "  code      {:x}", Sha256::digest(code))?;
    }
    match differing {
        0 => writeln!(out, "The code in this program is what those components compile to for {TARGET}.")?,
        _ => writeln!(out, "This program has been altered: {} did not match.", counted(differing, "component"))?,
    }
    Ok(Status::of(differing == 0))
}
