//! What a real adapter makes of captured payloads, as text for snapshots.

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use subwarden_runtime::Adapter;
use subwarden_world::Request;

use super::{User, files_in, fixture};

/// Every captured payload of a client, decoded. Some mean what they do only after others of their
/// session, which `preludes` names for them.
pub fn each_payload(client: &str, preludes: &[(&str, &[&str])]) -> String {
    let user = User::new();
    let host = user.host();
    let mut adapter = Adapter::start(&host, client, Instant::now() + Duration::from_secs(600)).unwrap();
    adapter.grant_access(None, &host.config(None));
    let request = |name: &str| {
        let payload = std::fs::read(fixture(&format!("{client}/payloads/{name}.json"))).unwrap();
        Arc::new(Request {
            payload,
            event_name: name.trim_start_matches("claude-format.").split('.').next().map(str::to_owned),
        })
    };
    let mut text = String::new();
    for file in files_in(&fixture(&format!("{client}/payloads"))).into_iter().filter(|path| path.is_file()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let prelude = preludes.iter().find(|(later, _)| *later == name).map_or(&[][..], |(_, earlier)| earlier);
        let state = prelude.iter().fold(None, |state: Option<String>, earlier| {
            adapter.decode(&request(earlier), state.clone()).unwrap().state.or(state)
        });
        writeln!(text, "{name}{}", prelude.iter().map(|earlier| format!(", after {earlier}")).collect::<String>())
            .unwrap();
        let Some((location, _)) = adapter.locate(&request(name)).unwrap() else {
            writeln!(text, "    (not for this adapter)").unwrap();
            continue;
        };
        for event in adapter.decode(&request(name), state).unwrap().events {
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
                (!value.is_null() || name == "Search")
                    && !["input", "output", "isolation_advice"].contains(&name.as_str())
            });
            fields.values_mut().for_each(prune);
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(prune),
        serde_json::Value::String(text) => text.truncate(text.floor_char_boundary(60)),
        _ => {}
    }
}
