//! Decodes a hook payload into client-neutral events.

use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::v0_2::roster::OpenCall;
use subwarden_sdk::v0_2::{
    Actor, Adapter, ChildStart, CompactionStage, Ending, Event, EventBody, Failure, Message, NativeCap, Prompt,
    PromptOrigin, Recipient, Report, Route, SessionSource, ToolCall, ToolResult, TurnEnd, fingerprint,
};

use crate::payload::{Hook, Payload};
use crate::settings::Settings;
use crate::state::{State, WaitingFor};
use crate::tools::{AgentResult, Arguments, Tool};
use crate::{Codex, answers, goal, rollout, spawn};

pub fn events(payload: &Payload, state: &mut State) -> Result<Vec<Event>, Failure> {
    let Some(hook) = payload.hook()? else { return Ok(Vec::new()) };
    let mut decoder =
        Decoder { payload, root: payload.session()?, agent: payload.agent_id.name(), state, events: Vec::new() };
    decoder.register_actor(hook);
    decoder.track_turn(hook);
    let is_ordinary_call = matches!(hook, Hook::PreToolUse | Hook::PostToolUse) && !payload.tool().is_about_subagents();
    if !is_ordinary_call || hook == Hook::PreToolUse && decoder.agent.is_some() || payload.thread_tool().is_some() {
        let usage = decoder.state.usage(hook, payload);
        decoder.events.extend(usage);
    }
    let body = decoder.body(hook);
    let actor = decoder.actor();
    decoder.events.extend(body.map(|body| Event { actor, body }));
    Ok(decoder.events)
}

struct Decoder<'a> {
    payload: &'a Payload<'a>,
    root: String,
    /// The id of the subagent that fired the hook, or `None` for the main agent.
    agent: Option<String>,
    state: &'a mut State,
    /// Events discovered while decoding. They come before the payload's own event.
    events: Vec<Event>,
}

impl Decoder<'_> {
    fn register_actor(&mut self, hook: Hook) {
        let Some(id) = &self.agent else { return };
        let payload = self.payload;
        let own_rollout =
            if hook == Hook::SubagentStop { payload.agent_transcript_path } else { payload.transcript_path };
        self.state.register_subagent(id, payload.agent_type.name(), rollout::sandbox_path(own_rollout), &self.root);
        self.events.extend(self.state.link());
    }

    /// Detects a missed prompt from a turn id that is new to us. Subagents and Codex's internal threads have
    /// their own turn ids, so only the main agent's count.
    fn track_turn(&mut self, hook: Hook) {
        let is_root = || self.agent.is_none() && !self.payload.is_internal_thread();
        let (Some(id), true) = (self.payload.turn_id.name(), is_root()) else { return };
        let knows_turns = !self.state.seen_turns.is_empty();
        let is_new =
            matches!(hook, Hook::UserPromptSubmit | Hook::PreToolUse | Hook::Stop) && self.state.seen_turns.enter(&id);
        if !is_new || hook == Hook::UserPromptSubmit {
            return;
        }
        let rollout = rollout::sandbox_path(self.payload.transcript_path).as_deref().and_then(Transcript::open);
        match rollout.and_then(|mut rollout| goal::started(&mut rollout, &id).then_some(rollout)) {
            // All turns of a goal share one allowance, so only a new goal counts as a prompt.
            Some(mut rollout) => match goal::set_by_user(&mut rollout, self.state.goal) {
                Some((ordinal, objective)) => {
                    self.state.goal = Some(ordinal);
                    let body = EventBody::Prompt(self.typed_prompt(objective));
                    self.events.push(Event::of_main_agent(body));
                }
                None => self.state.turns += 1,
            },
            None if knows_turns => {
                self.state.turns += 1;
                self.events.push(Event::prompt_missed());
            }
            None => {}
        }
    }

    fn actor(&mut self) -> Actor {
        match self.state.roster.actor(self.agent.as_deref()) {
            Actor::Root if self.payload.is_internal_thread() => Actor::Unknown,
            actor => actor,
        }
    }

    fn catch_up(&mut self) {
        self.events.extend(self.state.catch_up());
    }

    fn body(&mut self, hook: Hook) -> Option<EventBody> {
        let payload = self.payload;
        if matches!(hook, Hook::Stop | Hook::Interrupt | Hook::SessionEnd) {
            self.catch_up();
            self.state.is_at_work &= hook == Hook::SessionEnd;
        }
        Some(match hook {
            Hook::SessionStart => EventBody::SessionStarted(self.session_source()),
            Hook::SessionEnd => EventBody::SessionEnded,
            Hook::UserPromptSubmit => EventBody::Prompt(self.prompt()),
            Hook::Stop => {
                let message = payload.last_assistant_message.text().filter(|_| self.actor() == Actor::Root);
                self.events.extend(message.map(|text| Event::of_main_agent(EventBody::FinalMessage(text))));
                EventBody::TurnEnded(TurnEnd::Completed)
            }
            Hook::Interrupt => EventBody::TurnEnded(TurnEnd::Interrupted),
            Hook::PreCompact => EventBody::Compaction(CompactionStage::Before),
            Hook::PostCompact => EventBody::Compaction(CompactionStage::After),
            Hook::PreToolUse => self.before_tool(),
            Hook::PostToolUse => self.after_tool()?,
            Hook::SubagentStart => {
                let child = self.state.roster.member(self.agent.as_deref()?)?.child.clone();
                EventBody::ChildStarted(ChildStart { child, route: Route::Direct, model: payload.model.name() })
            }
            Hook::SubagentStop => {
                let report = Report {
                    text: payload.last_assistant_message.text(),
                    pending: true,
                    resubmitted: payload.stop_hook_active.get().unwrap_or(false),
                };
                let member = self.state.roster.member(self.agent.as_deref()?)?;
                member.extra.ended_turn = payload.turn_id.name();
                member.end(Ending::Completed(report)).body
            }
        })
    }

    fn session_source(&mut self) -> SessionSource {
        let source = SessionSource::from_name(&self.payload.source.text().unwrap_or_default());
        self.state.native_cap = NativeCap::Unread;
        self.state.has_unseen_turns |= source != SessionSource::Fresh && self.state.turns == 0;
        source
    }

    fn prompt(&mut self) -> Prompt {
        let text = self.payload.prompt.text().unwrap_or_default();
        let relayed = self.state.relayed.iter().position(|&sent| sent == fingerprint(&text));
        if self.agent.is_some() || relayed.map(|at| self.state.relayed.remove(at)).is_some() {
            return Prompt::written_by(PromptOrigin::Agent, text);
        }
        if self.payload.is_internal_thread() || text.trim_start().starts_with("<subagent_notification>") {
            return Prompt::written_by(PromptOrigin::Client, text);
        }
        self.typed_prompt(text)
    }

    fn typed_prompt(&mut self, text: String) -> Prompt {
        let turn = self.payload.turn_id.name();
        let starts_turn = turn.is_none() || turn != self.state.turn_id;
        if starts_turn {
            self.catch_up();
            self.state.forget_unanswered();
            if std::mem::replace(&mut self.state.is_at_work, true) {
                self.events.push(Event::of_main_agent(EventBody::TurnEnded(TurnEnd::Failed)));
            }
            self.state.turn_id = turn;
            self.state.turns += 1;
        }
        let concurrency_cap = self.state.native_cap.get(|| Settings::read().concurrency_cap());
        Prompt { starts_turn, concurrency_cap, ..Codex::read_prompt(text) }
    }

    fn before_tool(&mut self) -> EventBody {
        if let Some(tool) = self.payload.thread_tool() {
            self.catch_up();
            return tool.request(self.payload);
        }
        let tool = self.payload.tool();
        if !matches!(tool, Tool::Spawn { .. } | Tool::Message { .. }) {
            return EventBody::ToolRequested(self.tool_call(tool));
        }
        self.catch_up();
        let call = self.payload.call_id();
        let path = rollout::sandbox_path(self.payload.transcript_path);
        let mut transcript = path.as_deref().and_then(Transcript::open);
        let wait = WaitingFor::Answer(path.map(|path| (path, transcript.as_ref().map_or(0, Transcript::end))));
        if let Tool::Spawn { named_as_v1 } = tool {
            self.state.roster.open(OpenCall::spawn(&call, self.agent.as_deref(), wait));
            let turns = (!self.state.has_unseen_turns).then_some(self.state.turns);
            return EventBody::Spawn(spawn::read(self.payload, call, named_as_v1, turns, transcript.as_mut()));
        }
        let (text, recipient) = self.message(matches!(tool, Tool::Message { starts_turn: true }));
        let recipients = vec![recipient];
        if let Some(open) = OpenCall::message(&call, self.agent.as_deref(), &recipients, wait) {
            self.state.roster.open(open);
        }
        EventBody::Message(Message { call, text, recipients })
    }

    fn message(&mut self, starts_turn: bool) -> (Option<String>, Recipient) {
        let arguments: Arguments = self.payload.tool_input.get().unwrap_or_default();
        let (text, target) = (arguments.readable_message(), arguments.target.text().unwrap_or_default());
        if State::is_root(&target, &self.root) {
            self.state.relayed.extend(text.as_deref().filter(|_| starts_turn).map(fingerprint));
            return (text, Recipient { child: None, restarts: false });
        }
        let address = self.state.address(&target, self.agent.as_deref());
        (text, self.state.roster.recipient(&address, starts_turn))
    }

    /// A spawn or message call that returns produces no event, because its subagent's events report the result.
    fn after_tool(&mut self) -> Option<EventBody> {
        let (payload, tool) = (self.payload, self.payload.tool());
        match tool {
            Tool::Spawn { .. } | Tool::Message { .. } => {
                self.state.accept(&payload.call_id(), AgentResult::of(payload.tool_response).spawned());
                self.events.extend(self.state.link());
                return None;
            }
            Tool::Status => {
                self.catch_up();
                for (address, cause) in AgentResult::of(payload.tool_response).failures() {
                    self.end_if_running(&address, Ending::Failed(cause));
                }
            }
            Tool::Cancel => {
                self.catch_up();
                let target = payload.tool_input.get::<Arguments>().and_then(|arguments| arguments.target.text());
                self.end_if_running(&target.unwrap_or_default(), Ending::Cancelled);
            }
            Tool::Other if self.agent.is_none() => {
                let answers = answers::read(payload).into_iter().flatten();
                self.events.extend(answers.map(|answer| Event::of_main_agent(EventBody::Answer(answer))));
            }
            _ => {}
        }
        let output = payload.tool_response.json().map(str::to_owned);
        // The output of a patch states its exit code, but the output of a shell command does not.
        let exit_line = payload.tool_response.json().and_then(|json| json.strip_prefix("\"Exit code: "));
        let succeeded = exit_line.filter(|_| matches!(tool, Tool::Patch)).map(|code| code.starts_with('0'));
        Some(EventBody::ToolFinished(ToolResult { request: self.tool_call(tool), succeeded, output }))
    }

    fn end_if_running(&mut self, target: &str, ending: Ending) {
        let address = self.state.address(target, self.agent.as_deref());
        self.events.extend(self.state.roster.member(&address).and_then(|member| member.end_once(ending)));
    }

    fn tool_call(&self, tool: Tool) -> ToolCall {
        let payload = self.payload;
        ToolCall {
            call: payload.call_id(),
            name: payload.tool_name.text().unwrap_or_default(),
            action: tool.action(&payload.tool_input.get().unwrap_or_default()),
            cwd: payload.cwd.name(),
            input: payload.tool_input.json().unwrap_or("{}").into(),
        }
    }
}
