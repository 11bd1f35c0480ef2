//! Reads a whole rollout file for an audit. Each file holds one thread.

mod calls;
mod counter;
pub mod live;
mod meta;

use subwarden_sdk::v0_2::logs::{
    Category, FileFacts, Json, Line, LogReader, LoggedReport, Mark, Metering, StepBody, Stop, ThreadFacts, TokenCounts,
    moment, name, time,
};
use subwarden_sdk::v0_2::{ErrorClass, Failure, Prompt};

use calls::Calls;
use counter::Counter;
use meta::CopiedLines;

pub struct Rollout {
    path: String,
    /// None until the first `session_meta`.
    thread: Option<ThreadFacts>,
    created: Option<u64>,
    copies: CopiedLines,
    counter: Counter,
    calls: Calls,
    /// The usage in the latest `token_usage_record`.
    last_record: Option<TokenCounts>,
    /// Each request of this turn has a record of its own, so the running counter is not needed.
    turn_has_records: bool,
    rounds_before_turn: usize,
    /// Whether the current turn's prompt has been read. It is `None` in logs that do not mark turns.
    prompted: Option<bool>,
    /// The main agent's last text, which the next prompt may answer.
    final_message: Option<String>,
}

/// One line of the rollout, with its timestamp and payload picked out.
#[derive(Clone, Copy)]
struct Record<'a> {
    line: Line<'a>,
    timestamp: Json<'a>,
    payload: Json<'a>,
}

impl LogReader for Rollout {
    fn recognises(_: &str, line: Json) -> bool {
        let [kind, payload] = line.pick(["type", "payload"]);
        let kinds = ["session_meta", "response_item", "event_msg", "turn_context", "token_usage_record"];
        (payload.is_object() && kinds.contains(&kind.word())) || meta::is_bare_header(line)
    }

    fn new(path: &str, replay: bool) -> Self {
        Self {
            path: path.to_owned(),
            rounds_before_turn: 0,
            thread: None,
            created: None,
            copies: CopiedLines::None,
            counter: Counter::default(),
            calls: Calls::new(replay),
            last_record: None,
            turn_has_records: false,
            final_message: None,
            prompted: None,
        }
    }

    fn read(&mut self, line: Line) -> Option<()> {
        let [timestamp, kind, payload] = line.json.pick(["timestamp", "type", "payload"]);
        let record = Record { line, timestamp, payload };
        if self.thread.is_none() {
            return match kind.word() {
                "session_meta" => self.begin(record),
                "" if meta::is_bare_header(line.json) => self.begin(Record { payload: line.json, ..record }),
                _ => Some(()),
            };
        }
        if matches!(self.copies, CopiedLines::Undecided { .. }) {
            let kind = if kind.word() == "event_msg" { payload.get("type") } else { kind };
            self.copies.detect_fork(kind.word(), payload, self.thread.as_mut()?);
        }
        match kind.word() {
            "event_msg" => self.event(record),
            "response_item" | "token_usage_record" | "turn_context" if self.copies.is_copy(kind.word(), record) => {
                Some(())
            }
            "response_item" => self.calls.response_item(self.thread.as_mut()?, record),
            "token_usage_record" => self.usage_record(record),
            "turn_context" => self.turn_context(payload),
            _ => Some(()),
        }
    }

    fn finish(self) -> Result<FileFacts, Failure> {
        let mut thread = self.thread.ok_or_else(|| {
            Failure::BadInput("it is a rollout with no readable `session_meta` line, so its thread is unknown".into())
        })?;
        let has_usage = thread.rounds.iter().any(|round| round.usage.is_some());
        thread.metering = match self.copies {
            CopiedLines::Unmarked if has_usage && self.last_record.is_none() => Metering::RequestsAfterCopies,
            // Codex added token counts before turn markers, so a log with turn markers also counts tokens.
            _ if has_usage || self.prompted.is_some() || self.counter.has_begun() => Metering::Requests,
            _ => Metering::Absent,
        };
        Ok(FileFacts { created: self.created, marks_are_global: false, threads: vec![thread], warnings: Vec::new() })
    }
}

impl Rollout {
    fn begin(&mut self, record: Record) -> Option<()> {
        self.created = time(record.payload.get("timestamp")).or(time(record.timestamp));
        let thread = meta::thread(record.payload)?;
        // If a fork's first line is damaged, the next `session_meta` is a copy of its parent's and must not be used.
        (!record.line.follows_damage || self.path.rsplit('/').next()?.contains(&thread.id)).then_some(())?;
        self.copies = CopiedLines::of(record.payload, self.created);
        self.calls.has_items = record.line.json.get("ordinal").exists();
        self.thread = Some(thread);
        Some(())
    }

    fn event(&mut self, record: Record) -> Option<()> {
        let kind = record.payload.get("type").word();
        let is_copy = self.copies.is_copy(kind, record);
        let thread = self.thread.as_mut()?;
        match kind {
            "token_count" => {
                let growth = self.counter.advance(record.payload.get("info"));
                if let Some(growth) = growth.filter(|_| !is_copy && !self.turn_has_records) {
                    // An older version resumed the session. The counter's growth may repeat what the records said.
                    let used = if self.last_record.is_some() { growth.last } else { growth.used };
                    if self.last_record != Some(used) {
                        thread.request(growth.mark, moment(record.timestamp), used);
                    }
                }
            }
            _ if is_copy => {}
            "task_started" | "turn_started" => {
                (self.prompted, self.turn_has_records) = (Some(false), false);
                self.calls.turns += 1;
                self.rounds_before_turn = thread.rounds.len();
                record.step(thread, kind, StepBody::Started);
            }
            "task_complete" | "turn_complete" => {
                let is_main_agent = thread.category == Some(Category::Root);
                self.final_message = is_main_agent.then(|| record.payload.get("last_agent_message").text()).flatten();
                let stop = ending(record, thread.category == Some(Category::Subagent));
                record.step(thread, kind, StepBody::Stopped(stop));
            }
            "turn_aborted" => record.step(thread, kind, StepBody::Stopped(Stop::Cancelled)),
            "user_message" => self.prompt(record, record.payload.get("message").text()?)?,
            "item_completed" => {
                let item = record.payload.get("item");
                match item.get("type").word() {
                    "UserMessage" => {
                        let parts: Vec<_> =
                            item.get("content").items().filter_map(|part| part.get("text").text()).collect();
                        self.prompt(record, parts.join("\n"))?;
                    }
                    kind => self.calls.outcome(thread, kind, Record { payload: item, ..record }),
                }
            }
            _ => self.calls.outcome(thread, kind, record),
        }
        Some(())
    }

    /// A v1 subagent also gets its task as a user message, so only the main agent's messages count as prompts.
    fn prompt(&mut self, record: Record, text: String) -> Option<()> {
        let thread = self.thread.as_mut()?;
        let starts_turn = self.prompted != Some(true);
        self.prompted = self.prompted.map(|_| true);
        if thread.category == Some(Category::Root) {
            let key = format!("prompt {}", text.len());
            let prompt = Prompt::human(text, starts_turn);
            record.step(thread, &key, StepBody::prompt(prompt, self.final_message.take(), record.line));
        }
        Some(())
    }

    fn usage_record(&mut self, record: Record) -> Option<()> {
        let thread = self.thread.as_mut()?;
        let [owner, response, usage] = record.payload.pick(["thread_id", "response_id", "usage"]);
        if !std::mem::replace(&mut self.turn_has_records, true) {
            // The usage records repeat what the counter showed in this turn, so drop the counter's figures.
            thread.rounds[self.rounds_before_turn..].iter_mut().for_each(|round| round.usage = None);
        }
        let (at, usage) = (moment(record.timestamp), counter::usage(usage)?);
        self.last_record = Some(usage);
        if matches!(self.copies, CopiedLines::Unmarked) && owner.exists() && owner.word() != thread.id {
            return Some(());
        }
        thread.request(Mark::of_id(response.word(), at).and(usage.input).and(usage.output), at, usage);
        Some(())
    }

    fn turn_context(&mut self, context: Json) -> Option<()> {
        let thread = self.thread.as_mut()?;
        let [model, effort] = context.pick(["model", "effort"]);
        thread.runs_on(model.word());
        let of_mode = || name(context.get("collaboration_mode").get("settings").get("reasoning_effort"));
        thread.effort = name(effort).or_else(of_mode);
        Some(())
    }
}

impl Record<'_> {
    /// `key` distinguishes the step from others in the same millisecond.
    fn step(self, thread: &mut ThreadFacts, key: &str, body: StepBody) {
        let at = moment(self.timestamp);
        thread.step(Mark::of(key).and(at), at, body);
    }
}

fn ending(record: Record, is_child: bool) -> Stop {
    let [error, report] = record.payload.pick(["error", "last_agent_message"]);
    match error.exists() {
        true => Stop::Failed(ErrorClass::of(&error.get("message").text().unwrap_or_default())),
        false if is_child => Stop::Completed(LoggedReport::of(report, record.line)),
        false => Stop::Completed(LoggedReport::UNSEEN),
    }
}
