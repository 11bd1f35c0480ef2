//! A log reader that makes one thread of each file, and a classifier that counts cache writes.

#![expect(unsafe_code, reason = "the generated exports use it")]

use std::cell::{Cell, RefCell};

use exports::subwarden::plugin0_2_0::{audit, logs};
use subwarden::plugin0_1_0::base::{Environment, Failure};
use subwarden::plugin0_1_0::log_facts::Category;
use subwarden::plugin0_2_0::events::TokenCounts;
use subwarden::plugin0_2_0::log_facts::{FileFacts, Metering, Round, ThreadFacts};

wit_bindgen::generate!({
    path: "../../../wit",
    inline: "
        package subwarden:probe;
        world audit {
            include subwarden:plugin/log-reader@0.2.0;
            include subwarden:plugin/classifier@0.2.0;
        }
    ",
    generate_all,
});

export!(Probe);

struct Probe;

thread_local! {
    static PATH: RefCell<String> = const { RefCell::new(String::new()) };
    /// They are returned as warnings, so that a test sees all that the host gave.
    static ROWS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static BYTES: Cell<u64> = const { Cell::new(0) };
    static TOKENS: RefCell<Vec<TokenCounts>> = const { RefCell::new(Vec::new()) };
}

impl logs::Guest for Probe {
    fn recognise(path: String, _: Vec<u8>) -> bool {
        path.ends_with(".new")
    }

    fn begin(path: String, _: bool) {
        PATH.set(path);
    }

    fn feed(bytes: Vec<u8>) {
        BYTES.set(BYTES.get() + bytes.len() as u64);
    }

    fn feed_rows(table: String, rows: Vec<Vec<logs::Cell>>) {
        ROWS.with_borrow_mut(|all| all.push(format!("{table} {rows:?}")));
    }

    fn finish() -> Result<FileFacts, Failure> {
        let usage = Some(TokenCounts {
            input: BYTES.take(),
            cached_input: 0,
            cache_write: Some(3),
            long_cache_write: 0,
            output: 0,
        });
        let round = Round { mark: 1, at: 1, model: None, usage, tool_calls: 0, mutations: 0, possible_writes: 0 };
        let thread = ThreadFacts {
            id: PATH.take(),
            category: Some(Category::Root),
            session: None,
            parent: None,
            call: None,
            route: None,
            depth: None,
            address: None,
            role: None,
            task_name: None,
            project: None,
            model: None,
            effort: None,
            history: None,
            forked_from: None,
            metering: Metering::Requests,
            doubt: None,
            likeness: None,
            is_second_hand: false,
            models: Vec::new(),
            rounds: vec![round],
            steps: Vec::new(),
        };
        Ok(FileFacts { created: None, marks_are_global: false, threads: vec![thread], warnings: ROWS.take() })
    }
}

impl audit::Guest for Probe {
    fn add(logs: Vec<audit::Log>) {
        let rounds = logs.into_iter().flat_map(|log| log.facts.threads).flat_map(|thread| thread.rounds);
        TOKENS.with_borrow_mut(|tokens| tokens.extend(rounds.filter_map(|round| round.usage)));
    }

    fn report(_: audit::Selection, _: audit::Circumstances, _: Environment) -> Result<String, Failure> {
        let (known, unknown): (Vec<_>, Vec<_>) = TOKENS.take().into_iter().partition(|it| it.cache_write.is_some());
        let written: u64 = known.iter().filter_map(|tokens| tokens.cache_write).sum();
        Ok(serde_json::json!({ "summary": { "rootTotalTokens": written, "rootThreads": unknown.len() } }).to_string())
    }

    fn more() -> Result<Option<String>, Failure> {
        Ok(None)
    }

    fn scripts(_: audit::Selection) -> Result<Vec<audit::Script>, Failure> {
        Ok(Vec::new())
    }
}
