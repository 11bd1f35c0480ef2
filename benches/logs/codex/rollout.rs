//! One Codex rollout file: its envelopes and counters.

use std::io;

use serde_json::{Value, json};

use super::super::prose::Dice;
use super::super::script::{Session, Usage};
use super::super::{Lines, Out, iso, join, when};

#[derive(Clone, PartialEq)]
pub enum Kind {
    Root,
    Child(String),
    Guardian,
}

pub struct Rollout<'a> {
    pub session: &'a Session,
    pub dice: Dice,
    pub kind: Kind,
    pub model: &'static str,
    pub id: String,
    pub now: u64,
    pub turn_id: String,
    pub root_turn: String,
    pub response: String,
    pub root: String,
    pub parent_turn: Option<String>,
    created: u64,
    pub lines: Lines,
    pub first_ordinal: usize,
    pub last_compaction: usize,
    pub turn_usage: Usage,
    thread_usage: Usage,
}

pub fn usage(used: Usage) -> Value {
    json!({"input_tokens": used.input, "cached_input_tokens": used.cached, "cache_write_input_tokens": 0,
        "output_tokens": used.output, "reasoning_output_tokens": used.reasoning, "total_tokens": used.total()})
}

impl<'a> Rollout<'a> {
    /// `from` is the parent, or the session that the user forked.
    pub fn new(
        session: &'a Session,
        dice: &mut Dice,
        kind: Kind,
        model: &'static str,
        from: Option<&Self>,
        fork: bool,
    ) -> Self {
        let now = from.map_or(session.start, |from| from.now + 20);
        let (id, parent) = (dice.uuid7(now), from.filter(|_| kind != Kind::Root));
        let forked = from.filter(|_| fork);
        let counted = forked.filter(|_| session.old || kind == Kind::Root);
        let mut new = Self {
            session,
            kind,
            model,
            now,
            dice: Dice::new(dice.range(0..u64::MAX)),
            root: parent.map_or(&id, |parent| &parent.root).clone(),
            id,
            turn_id: String::new(),
            root_turn: parent.map(|parent| parent.root_turn.clone()).unwrap_or_default(),
            response: String::new(),
            parent_turn: parent.map(|parent| parent.turn_id.clone()),
            created: now,
            lines: Lines::default(),
            first_ordinal: counted.map_or(0, |from| from.lines.0.len()),
            last_compaction: 1,
            turn_usage: Usage::default(),
            thread_usage: counted.map(|from| from.thread_usage).unwrap_or_default(),
        };
        let copies = forked.map(|from| new.inherited(from)).unwrap_or_default();
        new.header(parent, forked, copies.len());
        for mut copy in copies {
            let metadata = join([copy["metadata"].take(), json!({"inherited_user_message": true})]);
            new.line(copy["type"].clone(), copy["payload"].take(), metadata);
        }
        new
    }

    fn line(&mut self, kind: Value, payload: Value, metadata: Value) {
        let (new, ordinal) = (!self.session.old, self.first_ordinal + self.lines.0.len());
        let metadata = when(new && kind == "response_item", json!({"metadata": metadata}));
        let head = json!({"timestamp": iso(self.now)});
        let mut record =
            join([head, when(new, json!({"ordinal": ordinal})), json!({"type": kind, "payload": 0}), metadata]);
        record["payload"] = payload;
        self.lines.push(&record);
    }

    pub fn record(&mut self, kind: &str, payload: Value) {
        self.now += 2;
        let at = self.lines.0.len();
        let metadata =
            json!({"history_sequence": at, "sampled_through_sequence": at.saturating_sub(1), "client_authored": false});
        self.line(kind.into(), payload, metadata);
    }

    pub fn event(&mut self, payload: Value) {
        self.record("event_msg", payload);
    }

    /// An event that only 0.145 writes.
    pub fn legacy_event(&mut self, payload: Value) {
        if self.session.old {
            self.event(payload);
        }
    }

    /// An event that only 0.177 writes.
    pub fn completed(&mut self, item: Value) {
        if !self.session.old {
            self.event(json!({"type": "item_completed", "thread_id": self.id, "turn_id": self.turn_id, "item": item,
                "started_at_ms": self.now, "completed_at_ms": self.now}));
        }
    }

    pub fn item(&mut self, kind: &str, id_prefix: &str, fields: Value) {
        const TURN: &str = "internal_chat_message_metadata_passthrough";
        let mut item = join([json!({"type": kind, "id": self.dice.id(id_prefix, 50)}), fields]);
        item[TURN] = join([json!({"turn_id": self.turn_id}), item[TURN].take()]);
        self.record("response_item", item);
    }

    pub fn message(&mut self, role: &str, text: &str, kind: &str) {
        let provenance = if kind == "user.text" { "user" } else { "harness" };
        let origin = json!({"internal_chat_message_metadata_passthrough": {"create_time": self.now as f64 / 1e3,
            "content_item_kinds": [kind], "content_item_metadata": [{"provenance": {"type": provenance}}]}});
        let fields = json!({"role": role, "content": [{"type": "input_text", "text": text}]});
        self.item("message", "msg_", join([fields, when(!self.session.old, origin)]));
    }

    pub fn mail(&mut self, author: &str, recipient: &str, content: Value) {
        self.record("inter_agent_communication_metadata", json!({"trigger_turn": author == "/root"}));
        self.item("agent_message", "amsg_", json!({"author": author, "recipient": recipient, "content": content}));
    }

    pub fn compact(&mut self, summary: &str) {
        self.last_compaction = self.lines.0.len();
        self.record(
            "compacted",
            json!({"message": summary, "replacement_history": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": summary}]}]}),
        );
    }

    /// Counts a request. 0.145 has no record for it yet, only the later `token_count`.
    pub fn usage_record(&mut self, used: Usage, out: &mut Out) {
        *match self.kind {
            Kind::Root => &mut out.truth.root_tokens,
            Kind::Child(_) => &mut out.truth.subagent_tokens,
            Kind::Guardian => &mut out.truth.guardian_tokens,
        } += used.total();
        if !self.session.old {
            (self.response, self.turn_usage) = (format!("resp_{}", self.dice.hex(50)), self.turn_usage.plus(used));
            self.record(
                "token_usage_record",
                json!({"thread_id": self.id, "turn_id": self.turn_id,
                "session_id": self.root, "root_turn_id": self.root_turn, "response_id": self.response,
                "model": self.model, "usage": usage(used), "turn_token_usage": usage(self.turn_usage),
                "thread_token_usage": usage(self.thread_usage.plus(used))}),
            );
        }
    }

    pub fn token_count(&mut self, used: Usage) {
        self.thread_usage = self.thread_usage.plus(used);
        let window = |minutes| json!({"used_percent": 12.0, "window_minutes": minutes, "resets_at": self.now / 1000});
        self.event(json!({"type": "token_count", "info": {"total_token_usage": usage(self.thread_usage),
            "last_token_usage": usage(used), "model_context_window": 258_400},
            "rate_limits": {"limit_id": "codex", "limit_name": null, "primary": window(300),
            "secondary": window(10_080), "credits": null, "individual_limit": null, "spend_control_reached": null,
            "plan_type": "pro", "rate_limit_reached_type": null}}));
    }

    pub fn save(&self, out: &mut Out) -> io::Result<()> {
        let time = iso(self.created)[..19].replace(':', "-");
        out.log(&format!("sessions/{}/rollout-{time}-{}.jsonl", time[..10].replace('-', "/"), self.id), &self.lines)
    }
}
