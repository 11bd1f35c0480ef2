//! What a real adapter makes of captured payloads, as text for snapshots.

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use subwarden::components::Adapter;
use subwarden::wit::Request;

use super::{User, files_in, fixture};

/// Every captured payload of a client, each decoded with no earlier state.
pub fn each_payload(client: &str) -> String {
    let user = User::new();
    let host = user.host();
    let mut adapter = Adapter::start(&host, client, Instant::now() + Duration::from_secs(600)).unwrap();
    adapter.enter(None, &host.config(None));
    let mut text = String::new();
    for file in files_in(&fixture(&format!("{client}/payloads"))).into_iter().filter(|path| path.is_file()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let event_name = name.trim_start_matches("claude-format.").split('.').next().map(str::to_owned);
        let request = Arc::new(Request { payload: std::fs::read(&file).unwrap(), event_name });
        writeln!(text, "{name}").unwrap();
        let Some((location, _)) = adapter.locate(&request).unwrap() else { continue };
        for event in adapter.decode(&request, None).unwrap().events {
            let mut json = serde_json::to_value(&event).unwrap();
            prune(&mut json);
            writeln!(text, "    {:.8} {json}", location.session).unwrap();
        }
    }
    text
}

/// Drops what is absent, and the raw JSON that only repeats the payload.
fn prune(json: &mut serde_json::Value) {
    match json {
        serde_json::Value::Object(fields) => {
            fields.retain(|name, value| {
                !value.is_null() && !["input", "output", "isolation_advice"].contains(&name.as_str())
            });
            fields.values_mut().for_each(prune);
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(prune),
        serde_json::Value::String(text) => text.truncate(text.floor_char_boundary(60)),
        _ => {}
    }
}
