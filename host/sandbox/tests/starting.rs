//! Limits that a component meets while it is instantiated, before any call.

use std::time::{Duration, Instant};

use subwarden_sandbox::{Limits, Sandbox, Source};

fn start(module: &str) -> Result<(), String> {
    let component =
        wat::parse_str(format!("(component (core module $m {module}) (core instance (instantiate $m)))")).unwrap();
    let limits = Limits { time: Duration::from_secs(2), memory: 1 << 20, output: 1024 };
    let guest = Sandbox::new(None).start(Source::new(component), limits, |_, _| Ok(()));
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
        assert_eq!(start(under), Ok(()));
        let error = start(over).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
