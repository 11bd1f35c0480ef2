//! Limits that a component, added or built in, meets while it is instantiated, before any call.

use std::time::{Duration, Instant};

use subwarden_sandbox::{Limits, PageAligned, Sandbox, Source};

fn added(module: &str) -> Source {
    let text = format!("(component (core module $m {module}) (core instance (instantiate $m)))");
    Source::new(wat::parse_str(text).unwrap())
}

/// Lays the compiled code out as the build does.
fn built_in(module: &str) -> Source {
    let source = added(module);
    let (code, pages) = (source.precompile().unwrap(), Box::leak(Box::new(PageAligned([0; 1 << 18]))));
    pages.0[..code.len()].copy_from_slice(&code);
    Source::embedded(source.bytes().to_vec().leak(), source.digest().to_owned().leak(), pages)
}

fn start(source: Source) -> Result<(), String> {
    let limits = Limits { time: Duration::from_secs(2), memory: 1 << 20, output: 1024 };
    let guest = Sandbox::new(None).start(source, limits, |_, _| Ok(()));
    guest.call(|_, ()| Ok(())).wait(Instant::now() + Duration::from_secs(60)).map_err(|error| error.to_string())
}

#[test]
fn each_stops_a_component_over_it_and_not_one_under_it() {
    let growing =
        |by| format!("(table 0 funcref) (func $f (drop (table.grow (ref.null func) (i32.const {by})))) (start $f)");
    for (under, over, cause) in [
        ("(func $f (loop)) (start $f)", "(func $f (loop (br 0))) (start $f)", "deadline"),
        ("(memory 8) (memory 8)", "(memory 8) (memory 9)", "1 MiB"),
        (&growing(1_000_000), &growing(1_000_001), "tables grew"),
    ] {
        for source in [added, built_in] {
            assert_eq!(start(source(under)), Ok(()));
            let error = start(source(over)).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
