//! How a Codex rollout and each of its turns begin.

use serde_json::{Value, json};

use super::super::prose::Dice;
use super::super::script::Usage;
use super::super::{iso, join, when};
use super::rollout::{Kind, Rollout};

impl Rollout<'_> {
    /// The records that a fork copies. Since 0.177, a user's fork only points back.
    pub fn inherited(&self, from: &Self) -> Vec<Value> {
        let lines = &from.lines.0;
        let start = if self.session.old { 1 } else { from.last_compaction };
        let records = lines[..1].iter().chain(&lines[start..]).flat_map(|line| serde_json::from_str::<Value>(line));
        let tagged = |record: &Value, tags: &[&str]| {
            let tag = record["payload"]["type"].as_str().or(record["type"].as_str()).unwrap_or_default();
            tags.iter().any(|part| tag.contains(part))
        };
        let dropped: &[&str] = match (self.session.old, &self.kind) {
            (true, Kind::Root) => &[],
            (true, _) => &["_call", "reasoning"],
            (false, Kind::Root) => return Vec::new(),
            (false, _) => &["token_", "item_completed", "raw_response", "thread_settings"],
        };
        records.filter(|record| !tagged(record, dropped)).collect()
    }

    pub fn header(&mut self, parent: Option<&Self>, forked: Option<&Self>, copies: usize) {
        let (new, cwd, parent_id) = (!self.session.old, &self.session.cwd, parent.map(|parent| &parent.id));
        let base = forked.filter(|_| new && self.kind == Kind::Root);
        let source = match &self.kind {
            Kind::Root => json!({"source": "cli", "thread_source": "user"}),
            Kind::Guardian => {
                json!({"source": {"subagent": {"other": "guardian"}}, "thread_source": "guardian_review"})
            }
            Kind::Child(path) => json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent_id,
                "depth": 1, "agent_path": path, "agent_nickname": "Volta", "agent_role": null}}},
                "thread_source": "subagent", "agent_nickname": "Volta", "agent_path": path}),
        };
        let meta = join([
            when(new, json!({"account_scoped": true})),
            json!({"session_id": self.root, "id": self.id}),
            json!(forked.map(|from| json!({"forked_from_id": from.id}))),
            when(base.is_some(), json!({"forked_from_ordinal_exclusive": self.first_ordinal})),
            when(parent.is_some(), json!({"parent_thread_id": parent_id})),
            json!({"timestamp": iso(self.now), "cwd": cwd}),
            when(new, json!({"runtime_workspace_roots": [cwd]})),
            json!({"originator": "codex-tui", "cli_version": if new { "0.177.3" } else { "0.145.0" }}),
            source,
            json!({"model_provider": "openai", "base_instructions": {"text": Dice::new(1).prose(18_000)},
                "history_mode": if new { "paginated" } else { "legacy" }}),
            json!(base.map(|from| json!({"history_base": {"thread_id": from.id,
                "end_ordinal_exclusive": self.first_ordinal,
                "end_byte_offset": from.lines.0.iter().map(|line| line.len() + 1).sum::<usize>()}}))),
            when(new && copies > 0, json!({"subagent_history_start_ordinal": copies + 1})),
            when(parent.is_some(), json!({"multi_agent_version": self.multi_agent_version()})),
            json!({"context_window": {"window_id": self.dice.uuid7(self.now)},
                "git": {"commit_hash": self.dice.hex(40), "branch": "main"}}),
        ]);
        self.record("session_meta", meta);
    }

    fn multi_agent_version(&self) -> &'static str {
        if self.kind == Kind::Guardian { "disabled" } else { "v2" }
    }

    pub fn start_turn(&mut self) {
        let (new, cwd, first) = (!self.session.old, &self.session.cwd, self.lines.0.len() == 1);
        self.now += 30;
        (self.turn_id, self.turn_usage) = (self.dice.uuid7(self.now), Usage::default());
        if self.kind == Kind::Root {
            self.root_turn.clone_from(&self.turn_id);
        }
        let ids = join([json!({"turn_id": self.turn_id}), when(new, json!({"root_turn_id": self.root_turn}))]);
        let attribution = json!({"turn_attribution": {"turn_id": self.turn_id,
            "turn_trigger": if self.kind == Kind::Guardian { "guardian_review" } else { "exec" },
            "parent_turn_id": self.parent_turn, "root_turn_id": self.root_turn}});
        let rest = json!({"started_at": self.now / 1000, "model_context_window": 258_400,
            "collaboration_mode_kind": "default"});
        self.event(join([json!({"type": "task_started"}), when(new, attribution), ids.clone(), rest]));
        if first {
            let mut text = Dice::new(2);
            if new {
                let tools = ["exec", "wait", "spawn_agent", "wait_agent", "send_message", "list_agents"]
                    .map(|name| json!({"type": "function", "name": name, "description": text.prose(2_000)}));
                self.item("additional_tools", "at_", json!({"role": "developer", "tools": tools}));
            }
            self.message("developer", text.prose(7_000), "model.base_instructions");
            let context = format!("<environment_context>\n  <cwd>{cwd}</cwd>\n</environment_context>");
            self.message("user", &context, "environments.environment_context");
            self.record("world_state", json!({"full": true, "state": {"host_skills": {"body": text.prose(3_000)}}}));
        }
        let entries = ["", "/.git", "/.agents", "/.codex", "/.aws", "/tmp"]
            .map(|path| json!({"path": {"type": "path", "path": format!("{cwd}{path}")}, "access": "read"}));
        let settings = json!({"cwd": cwd, "approval_policy": "on-request", "approvals_reviewer": "auto_review",
            "permission_profile": {"type": "managed", "file_system": {"type": "restricted", "entries": entries},
            "network": "restricted"}, "model": self.model});
        let rest = json!({"comp_hash": "3000", "multi_agent_version": self.multi_agent_version(),
            "realtime_active": false, "effort": "medium", "summary": "none",
            "sandbox_policy": {"type": "workspace-write", "network_access": false},
            "file_system_sandbox_policy": {"kind": "restricted", "entries": entries}});
        self.record("turn_context", join([ids, settings.clone(), rest]));
        if first && new {
            self.event(json!({"type": "thread_settings_applied", "thread_id": self.id, "thread_settings": settings}));
        }
    }
}
