//! Extracts the fields of one record in a single pass, and stops as soon as the record proves irrelevant.

use subwarden_sdk::v0_2::logs::{Entries, Json, Line};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    Assistant,
    User,
    /// A prompt that arrived during a turn, or one of Claude Code's internal model calls.
    Attachment,
    ForkContext,
    /// A copy of a subagent's record, in its caller's file.
    Progress,
    #[default]
    Other,
}

#[derive(Default)]
pub struct Record<'a> {
    pub line: Line<'a>,
    pub kind: Kind,
    pub is_sidechain: bool,
    pub session: Json<'a>,
    pub agent: Json<'a>,
    pub uuid: Json<'a>,
    pub request_id: Json<'a>,
    /// Set on each record that a branch copied.
    pub forked_from: Json<'a>,
    pub timestamp: Json<'a>,
    pub effort: Json<'a>,
    pub attachment: Json<'a>,
    pub message_id: Json<'a>,
    pub model: Json<'a>,
    pub content: Json<'a>,
    pub stop_reason: Json<'a>,
    pub usage: Json<'a>,
    pub tool_use_result: Json<'a>,
    pub turn_origin: Json<'a>,
    pub permission_decision: Json<'a>,
    pub permission_mode: Json<'a>,
    pub is_api_error: bool,
    pub error: Json<'a>,
    /// True if Claude Code, not the user, wrote this user message.
    pub is_synthetic: bool,
}

impl<'a> Record<'a> {
    /// `awaited` says whether a tool call's result matters.
    pub fn scan(line: Line<'a>, awaited: &dyn Fn(&str) -> bool) -> Self {
        let mut record = Self { line, ..Self::default() };
        let mut entries = line.json.entries();
        while let Some((key, value)) = entries.next() {
            match key {
                b"type" => {
                    record.kind = match value.word() {
                        "assistant" => Kind::Assistant,
                        "user" => Kind::User,
                        "attachment" => Kind::Attachment,
                        "fork-context-ref" => Kind::ForkContext,
                        "progress" => return Self { kind: Kind::Progress, ..record },
                        _ => return Self::default(),
                    }
                }
                b"attachment" if ["queued_command", "model_call"].contains(&value.get("type").word()) => {
                    record.attachment = value;
                }
                b"attachment" => return Self::default(),
                b"message" => {
                    let mut message = value.entries();
                    if !record.scan_message(&mut message, awaited) {
                        return Self::default();
                    }
                    entries.resume_after(message);
                }
                b"isSidechain" => record.is_sidechain = value.is_true(),
                b"sessionId" => record.session = value,
                b"agentId" => record.agent = value,
                b"requestId" => record.request_id = value,
                b"forkedFrom" => record.forked_from = value,
                b"uuid" => record.uuid = value,
                b"timestamp" => record.timestamp = value,
                b"effort" => record.effort = value,
                b"toolUseResult" => record.tool_use_result = value,
                b"turnOrigin" => record.turn_origin = value,
                b"permissionDecision" => record.permission_decision = value,
                b"permissionMode" => record.permission_mode = value,
                b"isApiErrorMessage" => record.is_api_error = value.is_true(),
                b"error" => record.error = value,
                b"isMeta" | b"isCompactSummary" => record.is_synthetic |= value.is_true(),
                _ => {}
            }
        }
        record
    }

    /// Whether an assistant record is a model's answer. Claude Code writes errors and notices in the same form.
    pub fn is_from_model(&self) -> bool {
        !self.is_api_error && self.model.word() != "<synthetic>"
    }

    /// Returns false for a tool result that the audit does not need. Such results are most of a log's bytes.
    fn scan_message(&mut self, message: &mut Entries<'a>, awaited: &dyn Fn(&str) -> bool) -> bool {
        for (key, value) in message {
            match key {
                b"id" => self.message_id = value,
                b"model" => self.model = value,
                b"stop_reason" => self.stop_reason = value,
                b"usage" => self.usage = value,
                b"content" if self.kind == Kind::User && is_unawaited_result(value, awaited) => return false,
                b"content" => self.content = value,
                _ => {}
            }
        }
        true
    }
}

/// Only the first block is checked, because Claude Code writes one record for each result.
fn is_unawaited_result(content: Json, awaited: &dyn Fn(&str) -> bool) -> bool {
    let block = content.items().next().unwrap_or_default();
    let [kind, call] = block.pick(["type", "tool_use_id"]);
    kind.word() == "tool_result" && !awaited(call.word())
}
