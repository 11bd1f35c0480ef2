//! The stages inside a warm hook call, in one long-lived process.

mod session;

use std::sync::Arc;
use std::time::{Duration, Instant};

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use subwarden::hook::Call;
use subwarden::{BUILT_INS, open_host};
use subwarden_engine::HookResults;
use subwarden_runtime::{Adapter, Places, Registry, Roots};
use subwarden_store::Storage;
use subwarden_world::{Request, SessionRecord};

fn request(call: &session::Call) -> Request {
    Request { payload: call.payload.clone(), event_name: Some(call.event.into()) }
}

fn stages(criterion: &mut Criterion) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let home = folder.path();
    session::furnish(home);
    let project = home.join("project");
    let host = open_host(Places::under(home)).unwrap();
    let client = &session::CLIENTS[0];
    let deadline = Instant::now() + Duration::from_secs(3600);

    criterion.bench_function("manifests", |b| b.iter(|| Registry::load(BUILT_INS, &host.places).unwrap()));
    criterion.bench_function("configuration", |b| b.iter(|| host.config(Some(&project))));
    criterion.bench_function("lock, read and replace the state", |b| {
        b.iter(|| {
            let mut stored = Storage(&host.places.state).open(client.name, "stage");
            stored.record.turn += 1;
            stored.save().unwrap();
        });
    });

    let config = host.config(Some(&project));
    let mut adapter = Adapter::start(&host, client.name, deadline).unwrap();
    adapter.grant_access(Some(&project), &config);
    let profile = adapter.describe().unwrap();
    let context = host.context(&config, &profile, Roots::default(), deadline);
    let mut engine = host.engine();
    for (label, call) in ["prompt", "spawn"].into_iter().zip(client.turn(home, 0)) {
        let shared = Arc::new(request(&call));
        criterion.bench_function(&format!("decode a {label}"), |b| b.iter(|| adapter.decode(&shared, None).unwrap()));
        let event = adapter.decode(&shared, None).unwrap().events.pop().unwrap();
        criterion.bench_function(&format!("decide and commit a {label}"), |b| {
            b.iter(|| {
                engine.evaluate(&context, event.clone(), &mut SessionRecord::new("stage"), &mut HookResults::default())
            });
        });
    }

    let mut turn = 0;
    criterion.bench_function("a prompt and a spawn, end to end", |b| {
        let next_turn = || {
            turn += 1;
            client.turn(home, turn)
        };
        let answer = |[prompt, spawn, _]: [session::Call; 3]| {
            [prompt, spawn].map(|call| Call::start(&host, client.name).unwrap().answer(request(&call)))
        };
        b.iter_batched(next_turn, answer, BatchSize::SmallInput);
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = stages
}
criterion_main!(benches);
