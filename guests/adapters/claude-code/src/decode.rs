//! Decodes a hook payload into client-neutral events.

use subwarden_sdk::v0_2::roster::OpenCall;
use subwarden_sdk::v0_2::{
    Adapter, Child, ChildStart, CompactionStage, Ending, ErrorClass, Event, EventBody, Failure, Message, NativeCap,
    Prompt, PromptOrigin, Recipient, Report, Route, SessionSource, ToolAction, ToolCall, ToolResult, TurnEnd,
    fingerprint,
};

use crate::payload::{Hook, Payload};
use crate::tools::{self, Arguments, Response, Tool};
use crate::{ClaudeCode, State, answers, commands, files, prompts, spawn, usage};

/// How many scheduled prompts are remembered. A scheduled prompt can recur, so it is kept after it fires.
const MAX_SCHEDULED: usize = 256;

pub fn events(payload: &Payload, state: &mut State) -> Result<Vec<Event>, Failure> {
    let Some(hook) = payload.hook()? else { return Ok(Vec::new()) };
    let agent = payload.agent_id.name();
    // Compaction and side questions also fire SubagentStop, but they have no role and are not subagents.
    if hook == Hook::SubagentStop && payload.agent_type.name().is_none() {
        return Ok(Vec::new());
    }
    let arguments = payload.tool_input.get().unwrap_or_default();
    let mut decoder = Decoder { payload, arguments, agent: agent.as_deref(), state, events: Vec::new() };
    match &agent {
        Some(id) => decoder.register_subagent(id, payload.agent_type.name(), None),
        None => decoder.track_turn(hook),
    }
    let usage = usage::events(hook, payload, decoder.state);
    decoder.events.extend(usage);
    let body = decoder.body(hook);
    let actor = decoder.state.roster.actor(agent.as_deref());
    decoder.events.extend(body.map(|body| Event { actor, body }));
    Ok(decoder.events)
}

struct Decoder<'a> {
    payload: &'a Payload<'a>,
    arguments: Arguments<'a>,
    /// The id of the subagent that fired the hook, or `None` for the main agent.
    agent: Option<&'a str>,
    state: &'a mut State,
    /// Events discovered while decoding. They come before the payload's own event.
    events: Vec<Event>,
}

impl Decoder<'_> {
    /// Detects a missed prompt from a prompt id that is new to us. A notification may also bring a new id, but
    /// it arrives through the prompt hook and continues the turn.
    fn track_turn(&mut self, hook: Hook) {
        let (Some(id), seen) = (self.payload.prompt_id.name(), &mut self.state.seen_turns) else { return };
        match hook {
            Hook::UserPromptSubmit => drop(seen.enter(&id)),
            Hook::PreToolUse | Hook::Stop if seen.reveals_missed_prompt(&id) => {
                self.events.push(Event::prompt_missed());
            }
            _ => {}
        }
    }

    /// Adds a subagent to the roster if it is new, and links it to its spawn call as soon as that is known.
    fn register_subagent(&mut self, id: &str, role: Option<String>, call: Option<String>) {
        let roster = &mut self.state.roster;
        if roster.member(id).is_none() {
            roster.add(Child::new(id, None), None, false);
        }
        let has_open_spawn = roster.calls.iter().any(OpenCall::is_spawn);
        let Some(member) = roster.member(id) else { return };
        member.child.role = member.child.role.take().or(role);
        let unlinked = has_open_spawn && member.child.call.is_none();
        let Some(call) = call.or_else(|| files::call_of(unlinked.then_some(id)?, self.payload.transcript_path)) else {
            return;
        };
        let name = roster.call(&call).and_then(|open| open.extra.clone());
        self.events.extend(roster.link(id, &call));
        if let Some(member) = roster.member(id).filter(|_| name.is_some()) {
            member.alias = name;
        }
    }

    fn end(&mut self, child: &str, ending: Ending) {
        self.events.extend(self.state.roster.member(child).and_then(|member| member.end_once(ending)));
    }

    fn body(&mut self, hook: Hook) -> Option<EventBody> {
        let payload = self.payload;
        Some(match (hook, self.agent) {
            (Hook::SessionStart, _) => {
                // A job that runs once may be removed from the file before its prompt reaches us.
                self.remember_scheduled(files::durable_prompts());
                self.state.native_cap = NativeCap::Unread;
                EventBody::SessionStarted(SessionSource::from_name(&payload.source.text().unwrap_or_default()))
            }
            (Hook::SessionEnd, _) => EventBody::SessionEnded,
            (Hook::UserPromptSubmit, _) => EventBody::Prompt(self.prompt()),
            (Hook::PreCompact, _) => EventBody::Compaction(CompactionStage::Before),
            (Hook::PostCompact, _) => EventBody::Compaction(CompactionStage::After),
            (Hook::PreToolUse, _) => self.before_tool(),
            (Hook::PostToolUse, _) => self.after_tool()?,
            (Hook::PostToolUseFailure, _) => self.after_failure()?,
            (Hook::PostToolBatch, _) => {
                self.after_batch();
                return None;
            }
            (Hook::Stop | Hook::StopFailure, None) => {
                self.state.working_on = None;
                self.state.awaited.clear();
                let message = payload.last_assistant_message.text().filter(|_| hook == Hook::Stop);
                self.events.extend(message.map(|text| Event::of_main_agent(EventBody::FinalMessage(text))));
                EventBody::TurnEnded(if hook == Hook::Stop { TurnEnd::Completed } else { TurnEnd::Failed })
            }
            (Hook::SubagentStart, Some(id)) => EventBody::ChildStarted(self.start(id)?),
            (Hook::SubagentStop, Some(id)) => {
                let resubmitted = payload.stop_hook_active.get().unwrap_or(false);
                let report = Report { text: payload.last_assistant_message.text(), pending: true, resubmitted };
                self.state.roster.member(id)?.end(Ending::Completed(report)).body
            }
            // A failed subagent fires no SubagentStop.
            (Hook::StopFailure, Some(id)) => {
                let why = [payload.error, payload.last_assistant_message]
                    .map(|field| field.text().unwrap_or_default())
                    .join(" ");
                self.state.roster.member(id)?.end_once(Ending::Failed(ErrorClass::of(&why)))?.body
            }
            (Hook::TeammateIdle, Some(id)) => self.state.roster.member(id)?.end_once(Ending::unreported())?.body,
            (Hook::Stop, Some(_)) | (Hook::SubagentStart | Hook::SubagentStop | Hook::TeammateIdle, None) => {
                return None;
            }
        })
    }

    /// Returns `None` if the subagent has started before and is only being restarted.
    fn start(&mut self, id: &str) -> Option<ChildStart> {
        let has_open_spawn = self.state.roster.calls.iter().any(OpenCall::is_spawn);
        let member = self.state.roster.member(id)?;
        member.ending = None;
        if std::mem::replace(&mut member.extra, true) {
            return None;
        }
        let route = match &member.child {
            Child { role: Some(role), call: None, .. } if role == "workflow-subagent" => Route::Workflow,
            Child { call: None, .. } if !has_open_spawn => Route::Indirect,
            _ => Route::Direct,
        };
        Some(ChildStart { child: member.child.clone(), route, model: None })
    }

    fn prompt(&mut self) -> Prompt {
        let text = self.payload.prompt.text().unwrap_or_default();
        if self.agent.is_some() {
            return Prompt::written_by(PromptOrigin::Agent, text);
        }
        if let Some(notification) = prompts::notification(&text) {
            if notification.call.is_some_and(|call| self.state.roster.call(call).is_some_and(|open| open.is_spawn())) {
                self.register_subagent(notification.task, None, notification.call.map(str::to_owned));
            }
            self.end(notification.task, notification.ending);
        }
        let id = self.payload.prompt_id.name();
        let starts_turn = id.is_none() || id != self.state.working_on;
        self.remember_scheduled(files::durable_prompts());
        let origin = prompts::origin(&text, &self.state.scheduled);
        let was_interrupted = origin == PromptOrigin::Human && starts_turn && self.state.working_on.is_some();
        // Work that a notification starts is not a turn of the user's, so a prompt typed during it starts one.
        if origin == PromptOrigin::Human || self.state.working_on.is_some() {
            self.state.working_on = id;
        }
        match origin {
            PromptOrigin::Human => {
                if starts_turn {
                    self.abandon_calls();
                }
                self.events
                    .extend(was_interrupted.then(|| Event::of_main_agent(EventBody::TurnEnded(TurnEnd::Interrupted))));
                let mut prompt = ClaudeCode::read_prompt(text);
                prompt.signs.extend(self.payload.is_in_plan_mode().then(commands::plan_mode));
                Prompt { starts_turn, concurrency_cap: self.state.native_cap.get(files::concurrency_cap), ..prompt }
            }
            origin => Prompt::written_by(origin, text),
        }
    }

    /// An interrupt, and a no at a permission prompt, end the turn without any hook. The main agent's calls never get a
    /// result then: a subagent that it was waiting for has stopped, and any other call never ran.
    fn abandon_calls(&mut self) {
        let awaited = std::mem::take(&mut self.state.awaited);
        if !awaited.is_empty() {
            self.link_all();
        }
        for call in &awaited {
            self.events
                .extend(self.state.roster.started_by(call).and_then(|member| member.end_once(Ending::Cancelled)));
        }
        self.events.extend(self.state.roster.reject_all(|open| awaited.contains(&open.id)));
        self.state.roster.calls.retain(|open| open.caller.is_some());
    }

    fn before_tool(&mut self) -> EventBody {
        let (call, arguments) = (self.payload.call_id(), &self.arguments);
        if let Some(spawn) = spawn::read(self.payload, arguments) {
            if spawn.route == Route::Direct {
                self.state.roster.open(OpenCall::spawn(&spawn.call, self.agent, arguments.name.name()));
                self.state.awaited.extend(self.agent.is_none().then(|| spawn.call.clone()));
            }
            return EventBody::Spawn(spawn);
        }
        match self.payload.tool() {
            Tool::SendMessage => {
                let recipients = self.recipients();
                if let Some(open) = OpenCall::message(&call, self.agent, &recipients, None) {
                    self.state.roster.open(open);
                }
                return EventBody::Message(Message { call, text: self.arguments.message.text(), recipients });
            }
            Tool::Schedule => self.remember_scheduled(arguments.prompt.text()),
            _ => {}
        }
        EventBody::ToolRequested(self.tool_call())
    }

    fn remember_scheduled(&mut self, prompts: impl IntoIterator<Item = String>) {
        let scheduled = &mut self.state.scheduled;
        for new in prompts.into_iter().map(|prompt| fingerprint(&prompt)) {
            if !scheduled.contains(&new) {
                scheduled.push(new);
            }
        }
        scheduled.drain(..scheduled.len().saturating_sub(MAX_SCHEDULED));
    }

    fn recipients(&mut self) -> Vec<Recipient> {
        let (to, roster) = (self.arguments.to.text().unwrap_or_default(), &mut self.state.roster);
        if to == "*" {
            let named: Vec<_> = roster.members.iter().filter_map(|member| member.alias.clone()).collect();
            return named.iter().map(|name| roster.recipient(name, true)).collect();
        }
        // Other recipients, such as the main agent or another session, are not subagents.
        let maybe_child = !["main", "team-lead"].contains(&to.as_str())
            && self.arguments.recipient_kind.text().is_none_or(|kind| kind == "agent");
        let is_child = maybe_child || roster.member(&to).is_some();
        vec![roster.recipient(&to, is_child)]
    }

    fn after_tool(&mut self) -> Option<EventBody> {
        let (call, response) =
            (self.payload.call_id(), self.payload.tool_response.get::<Response>().unwrap_or_default());
        self.state.awaited.retain(|awaited| *awaited != call);
        match (self.payload.tool(), response.agent_id.name()) {
            (Tool::Skill, Some(child)) => {
                self.register_subagent(&child, None, Some(call));
                return Some(self.result_of_subagent());
            }
            (Tool::Skill | Tool::RemoteTrigger, _) => drop(self.state.roster.close(&call)),
            (Tool::AskUserQuestion, _) if self.agent.is_none() => {
                let answers = answers::read(self.payload.tool_response.get()).into_iter();
                self.events.extend(answers.map(|answer| Event::of_main_agent(EventBody::Answer(answer))));
            }
            (Tool::Agent, Some(child)) => {
                self.register_subagent(&child, None, Some(call));
                // A subagent that reaches its turn limit fires no SubagentStop.
                if response.status.text().as_deref() == Some("completed") {
                    self.end(&child, Ending::unreported());
                    return Some(self.result_of_subagent());
                }
                return None;
            }
            (Tool::SendMessage, _) if response.success.get() == Some(false) => {
                self.events.extend(self.state.roster.reject(&call, ErrorClass::Other));
                return None;
            }
            (Tool::Agent | Tool::Workflow | Tool::SendMessage, _) => {
                self.state.roster.close(&call);
                return None;
            }
            (Tool::TaskStop, _) => self.end(&self.arguments.task_id.text().unwrap_or_default(), Ending::Cancelled),
            _ => {}
        }
        let output = self.payload.tool_response.json().map(str::to_owned);
        Some(EventBody::ToolFinished(ToolResult { request: self.tool_call(), succeeded: Some(true), output }))
    }

    /// This is the first hook in which the caller can be told anything about how its subagent ended.
    fn result_of_subagent(&self) -> EventBody {
        let request = ToolCall { action: ToolAction::Supervise, ..self.tool_call() };
        EventBody::ToolFinished(ToolResult { request, succeeded: Some(true), output: None })
    }

    fn after_failure(&mut self) -> Option<EventBody> {
        let payload = self.payload;
        let (call, error) = (payload.call_id(), payload.error.text().unwrap_or_default());
        self.state.awaited.retain(|awaited| *awaited != call);
        let was_spawn = self.state.roster.call(&call).is_some() || self.state.roster.started_by(&call).is_some();
        if !was_spawn && !matches!(payload.tool(), Tool::Agent | Tool::Workflow | Tool::SendMessage) {
            let output = payload.error.json().map(str::to_owned);
            return Some(EventBody::ToolFinished(ToolResult {
                request: self.tool_call(),
                succeeded: Some(false),
                output,
            }));
        }
        let interrupted = payload.is_interrupt.get() == Some(true);
        let ending = if interrupted { Ending::Cancelled } else { Ending::Failed(ErrorClass::of(&error)) };
        self.link_all();
        if let Some(member) = self.state.roster.started_by(&call) {
            self.events.extend(member.end_once(ending));
        } else if payload.tool() == Tool::Agent && (interrupted || error.starts_with("Agent terminated early")) {
            // A subagent ran, but the payload does not say which one.
            self.state.roster.close(&call);
            self.events.push(Event::ended(Child { call: Some(call.clone()), ..Child::new(&call, None) }, ending));
        } else {
            self.events.extend(self.state.roster.reject(&call, tools::rejection(&error)));
        }
        None
    }

    /// Closes calls that another hook or the user denied. They fire no hook of their own, but the batch lists them.
    fn after_batch(&mut self) {
        if self.state.roster.calls.is_empty() {
            return;
        }
        self.link_all();
        for listed in self.payload.tool_calls.get::<Vec<Payload>>().unwrap_or_default() {
            // A call that ran has a structured response, and was closed by its own event.
            if let Some(error) = listed.tool_response.text() {
                self.events.extend(self.state.roster.reject(&listed.call_id(), tools::rejection(&error)));
            }
        }
    }

    fn link_all(&mut self) {
        let unlinked = self.state.roster.members.iter().filter(|member| member.child.call.is_none());
        for id in unlinked.map(|member| member.child.id.clone()).collect::<Vec<_>>() {
            self.register_subagent(&id, None, None);
        }
    }

    fn tool_call(&self) -> ToolCall {
        let (payload, name) = (self.payload, self.payload.tool_name.text().unwrap_or_default());
        ToolCall {
            call: payload.call_id(),
            action: tools::action(&name, &self.arguments),
            name,
            cwd: payload.cwd.name(),
            input: payload.tool_input.json().unwrap_or("{}").into(),
        }
    }
}
