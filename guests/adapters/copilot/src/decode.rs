//! Decodes a hook payload into client-neutral events.

use serde::Deserialize;
use subwarden_sdk::v0_2::roster::OpenCall;
use subwarden_sdk::v0_2::{
    Answer, Child, ChildStart, CompactionStage, Decoding, Ending, ErrorClass, Event, EventBody, Message, NativeCap,
    Prompt, PromptOrigin, Recipient, Report, Route, SessionSource, ToolAction, ToolCall, ToolResult, TurnEnd,
};

use crate::identity::CallSignature;
use crate::payload::{Hook, Payload};
use crate::tools::{self, Arguments};
use crate::{State, commands, files, prompts, spawn, usage};

pub fn events(hook: Hook, payload: &Payload, state: &mut State) -> Decoding {
    let agent = payload.agent_id.name();
    let mut decoder = Decoder { payload, agent: agent.as_deref(), state, decoding: Decoding::default() };
    match &agent {
        Some(id) => decoder.register_subagent(id, payload.agent_type.name(), payload.parent_agent_id.name()),
        None => decoder.track_turn(hook),
    }
    let usage = usage::events(hook, payload, decoder.state);
    decoder.decoding.events.extend(usage);
    // All the calls of one response have the same time.
    decoder.decoding.call.batch = payload.timestamp.get();
    let body = decoder.body(hook);
    let actor = decoder.state.roster.actor(agent.as_deref());
    decoder.decoding.events.extend(body.map(|body| Event { actor, body }));
    decoder.decoding
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Success {
    text_result_for_llm: String,
}

struct Decoder<'a> {
    payload: &'a Payload<'a>,
    /// The id of the subagent that fired the hook, or `None` for the main agent.
    agent: Option<&'a str>,
    state: &'a mut State,
    /// Events and aliases discovered while decoding. These events come before the payload's own.
    decoding: Decoding,
}

impl Decoder<'_> {
    /// Detects a missed prompt. An idle main agent resumes only after a prompt from the user or a notification,
    /// so a tool call while it is idle means that we missed one.
    fn track_turn(&mut self, hook: Hook) {
        if matches!(hook, Hook::PreToolUse | Hook::AgentStop) {
            self.reject_declined();
        }
        match hook {
            Hook::AgentStop => self.state.is_idle = true,
            Hook::PreToolUse if std::mem::take(&mut self.state.is_idle) => {
                self.decoding.events.push(Event::prompt_missed());
            }
            _ => {}
        }
    }

    /// A call that the user declined fires no hook. The main agent goes on only when its whole batch has returned, so
    /// a call of an earlier batch that is still open never ran.
    fn reject_declined(&mut self) {
        let now = self.payload.timestamp.get();
        let was_declined = |open: &OpenCall<CallSignature>| {
            open.caller.is_none() && open.extra.asked_at.is_some_and(|at| Some(at) != now)
        };
        self.decoding.events.extend(self.state.roster.reject_all(was_declined));
    }

    /// An interrupt fires no hook either. A subagent that the main agent was waiting for has stopped.
    fn abandon_calls(&mut self) {
        self.reject_declined();
        let roster = &mut self.state.roster;
        roster.calls.retain(|open| open.caller.is_some());
        let awaited =
            roster.members.iter_mut().filter(|member| member.extra.is_some() && member.child.parent.is_none());
        self.decoding.events.extend(awaited.filter_map(|member| member.end_once(Ending::Cancelled)));
    }

    /// Adds a subagent to the roster if it is new. Its own events use its id as the session id, so the host
    /// must remember that id as an alias of this session.
    fn register_subagent(&mut self, id: &str, role: Option<String>, parent: Option<String>) {
        let roster = &mut self.state.roster;
        if let Some(member) = roster.member(id) {
            member.child.role = member.child.role.take().or(role);
            return;
        }
        let depth = parent.as_deref().and_then(|parent| roster.member(parent)).map(|parent| parent.child.depth + 1);
        roster.add(
            Child { parent: parent.filter(|_| depth.is_some()), depth: depth.unwrap_or(1), ..Child::new(id, role) },
            None,
            None,
        );
        self.decoding.aliases.push(id.to_owned());
    }

    fn link(&mut self, child: &str, call: &str) {
        let roster = &mut self.state.roster;
        let signature = roster.call(call).map(|open| (open.extra.name.clone(), Some(open.extra.arguments)));
        if let Some((member, signature)) =
            roster.member(child).filter(|member| member.child.call.is_none()).zip(signature)
        {
            (member.alias, member.extra) = signature;
            self.decoding.events.extend(roster.link(child, call));
        }
    }

    fn body(&mut self, hook: Hook) -> Option<EventBody> {
        let payload = self.payload;
        Some(match (hook, self.agent) {
            (Hook::SessionStart, _) => {
                self.state.native_cap = NativeCap::Unread;
                EventBody::SessionStarted(SessionSource::from_name(&payload.source.text().unwrap_or_default()))
            }
            (Hook::SessionEnd, _) => EventBody::SessionEnded,
            (Hook::PreCompact, _) => EventBody::Compaction(CompactionStage::Before),
            (Hook::UserPromptSubmitted, None) => EventBody::Prompt(self.root_prompt()),
            (Hook::UserPromptSubmitted, Some(id)) => EventBody::Prompt(self.child_prompt(id)),
            (Hook::PreToolUse, _) => self.before_tool(),
            (Hook::PostToolUse | Hook::PostToolUseFailure, _) => self.after_tool(hook == Hook::PostToolUse)?,
            (Hook::AgentStop, None) => EventBody::TurnEnded(TurnEnd::Completed),
            (Hook::SubagentStart, Some(id)) => {
                let awaited = self.state.roster.calls.iter().any(OpenCall::is_spawn);
                let child = self.state.roster.member(id)?.child.clone();
                let route = if awaited || child.call.is_some() { Route::Direct } else { Route::Indirect };
                EventBody::ChildStarted(ChildStart { child, route, model: None })
            }
            (Hook::SubagentStop, Some(id)) => {
                let resubmitted = payload.stop_hook_active.get().unwrap_or(false);
                let report = Report { text: payload.response.text(), pending: true, resubmitted };
                self.state.roster.member(id)?.end(Ending::Completed(report)).body
            }
            // Copilot marks every error as recoverable, but a rejected model or effort never is. If another
            // error ends the subagent, a failed call or a notification follows.
            (Hook::ErrorOccurred, Some(id)) => {
                #[derive(Deserialize)]
                struct Error {
                    message: String,
                }
                let cause = Some(ErrorClass::of(&payload.error.get::<Error>()?.message))
                    .filter(|&cause| cause != ErrorClass::Other)?;
                self.state.roster.member(id)?.end_once(Ending::Failed(cause))?.body
            }
            (Hook::Notification, _) => {
                self.note_failure(&payload.message.text()?);
                return None;
            }
            (Hook::AgentStop, Some(_)) | (Hook::SubagentStart | Hook::SubagentStop | Hook::ErrorOccurred, None) => {
                return None;
            }
        })
    }

    /// A failed subagent fires no stop event, only a notification that reads `Agent "NAME" (ROLE) has failed.`
    fn note_failure(&mut self, notification: &str) {
        let parsed =
            notification.trim().strip_prefix("Agent \"").and_then(|rest| rest.lines().next()?.rsplit_once("\" ("));
        let Some((name, _)) = parsed.filter(|(_, rest)| rest.contains(") has failed")) else { return };
        let members = self.state.roster.members.iter_mut();
        let mut named: Vec<_> = members.filter(|member| member.alias.as_deref() == Some(name)).collect();
        // One failure is reported in up to three ways. A repeat must not mark a retry with the same name as failed.
        if !named.iter().any(|member| member.has_failed()) {
            self.decoding
                .events
                .extend(named.iter_mut().find_map(|member| member.end_once(Ending::Failed(ErrorClass::Other))));
        }
    }

    fn root_prompt(&mut self) -> Prompt {
        let text = self.payload.prompt.text().unwrap_or_default();
        if let Some(notification) = prompts::notification(&text) {
            self.note_failure(notification);
        }
        let was_idle = std::mem::take(&mut self.state.is_idle);
        let was_at_work = !was_idle && self.state.deliveries.has_seen_prompt();
        let origin = prompts::origin(&text);
        if origin != PromptOrigin::Human {
            return Prompt::written_by(origin, text);
        }
        // A message typed during a turn fires no hook, so each new prompt starts one.
        let starts_turn = self.state.deliveries.is_new_prompt(self.payload);
        if starts_turn {
            self.abandon_calls();
            // When a turn ends, its last message is not yet in the log.
            let message = self.payload.session_id.name().filter(|_| was_idle).and_then(|id| files::final_message(&id));
            self.decoding.events.extend(message.map(|text| Event::of_main_agent(EventBody::FinalMessage(text))));
            self.decoding
                .events
                .extend(was_at_work.then(|| Event::of_main_agent(EventBody::TurnEnded(TurnEnd::Interrupted))));
        }
        Prompt {
            concurrency_cap: self.state.native_cap.get(files::concurrency_cap),
            ..commands::prompt(text, starts_turn)
        }
    }

    fn child_prompt(&mut self, id: &str) -> Prompt {
        let text = self.payload.prompt.text().unwrap_or_default();
        let spawns = self.state.roster.calls.iter().filter(|open| open.is_spawn());
        let matches = spawns.filter_map(|open| Some((open.extra.match_in(&text)?, open.id.clone())));
        if let Some((_, call)) = matches.min_by_key(|(length, _)| std::cmp::Reverse(*length)) {
            self.link(id, &call);
        }
        Prompt::written_by(PromptOrigin::Agent, text)
    }

    fn before_tool(&mut self) -> EventBody {
        let payload = self.payload;
        match payload.tool_name.text().as_deref() {
            _ if payload.is_spawn() => {
                let spawn = spawn::read(payload, self.state.deliveries.count_call(payload));
                let signature = CallSignature::new(payload, spawn.task_name.clone(), spawn.message.as_deref());
                if spawn.route == Route::Direct {
                    self.state.roster.open(OpenCall::spawn(&spawn.call, self.agent, signature));
                }
                EventBody::Spawn(spawn)
            }
            Some("write_agent") => {
                let arguments: Arguments = payload.tool_args.get().unwrap_or_default();
                let (call, recipients) = (self.state.deliveries.count_call(payload), self.recipients(&arguments));
                if let Some(open) =
                    OpenCall::message(&call, self.agent, &recipients, CallSignature::new(payload, None, None))
                {
                    self.state.roster.open(open);
                }
                EventBody::Message(Message { call, text: arguments.message.text(), recipients })
            }
            _ => EventBody::ToolRequested(self.tool_call()),
        }
    }

    fn recipients(&mut self, arguments: &Arguments) -> Vec<Recipient> {
        let roster = &mut self.state.roster;
        let own_parent = self.agent.and_then(|id| roster.member(id)?.child.parent.clone());
        let in_scope = |child: &Child| match arguments.scope.text().as_deref() {
            Some("siblings") => self.agent.is_some_and(|id| id != child.id) && child.parent == own_parent,
            Some(_) => self.agent.is_none() || child.parent.as_deref() == self.agent,
            None => false,
        };
        let scoped =
            roster.members.iter().filter(|member| in_scope(&member.child)).map(|member| member.child.id.clone());
        let listed =
            arguments.agent_id.name().into_iter().chain(arguments.agent_ids.get::<Vec<String>>().unwrap_or_default());
        listed.chain(scoped).collect::<Vec<_>>().iter().map(|id| roster.recipient(id, true)).collect()
    }

    fn after_tool(&mut self, succeeded: bool) -> Option<EventBody> {
        let payload = self.payload;
        let tool = payload.tool_name.text().unwrap_or_default();
        if tool == "ask_user" && self.agent.is_none() {
            self.decoding.events.extend(self.answer().map(|answer| Event::of_main_agent(EventBody::Answer(answer))));
        }
        if !payload.is_spawn() && tool != "write_agent" {
            let output = if succeeded { payload.tool_result } else { payload.error }.json().map(str::to_owned);
            return Some(EventBody::ToolFinished(ToolResult {
                request: self.tool_call(),
                succeeded: Some(succeeded),
                output,
            }));
        }
        self.after_delegation(succeeded);
        // This is the first hook in which the caller can be told anything about how the subagent ended.
        let request = ToolCall { action: ToolAction::Supervise, ..self.tool_call() };
        succeeded.then_some(EventBody::ToolFinished(ToolResult { request, succeeded: Some(true), output: None }))
    }

    fn answer(&self) -> Option<Answer> {
        let arguments: Arguments = self.payload.tool_args.get()?;
        let text = self.payload.tool_result.get::<Success>()?.text_result_for_llm;
        let reply = ["User responded:", "User selected:"].into_iter().find_map(|label| text.strip_prefix(label))?;
        // A form with one switch is answered with its value.
        let reply = if reply.trim() == "true" { "yes" } else { reply.trim() };
        Some(Answer { question: arguments.message.text().or(arguments.question.text())?, reply: reply.into() })
    }

    fn after_delegation(&mut self, succeeded: bool) -> Option<()> {
        let payload = self.payload;
        let (arguments, roster) = (CallSignature::of_arguments(payload), &mut self.state.roster);
        let open = roster
            .calls
            .iter()
            .find(|open| open.extra.arguments == arguments)
            .map(|open| (open.id.clone(), open.is_spawn()));
        let error = payload.error.text().unwrap_or_default();
        match open {
            Some((call, true)) if succeeded => {
                let text = payload.tool_result.get::<Success>()?.text_result_for_llm;
                let started = text.strip_prefix("Agent started in background with agent_id: ")?;
                let child = started.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next()?;
                self.register_subagent(child, None, self.agent.map(str::to_owned));
                self.link(child, &call);
                self.state.roster.member(child)?.extra = None;
            }
            Some((call, false)) if succeeded => drop(roster.close(&call)),
            Some((call, _)) => {
                let cause = if error.starts_with("Maximum ") { ErrorClass::NativeCap } else { ErrorClass::of(&error) };
                self.decoding.events.extend(roster.reject(&call, cause));
            }
            // Several subagents can have the same arguments. Prefer one whose known ending matches this result.
            None => {
                let awaited = roster.members.iter_mut().filter(|member| member.extra == Some(arguments));
                let member = awaited.min_by_key(|member| (member.has_failed() == succeeded, member.is_running()))?;
                member.extra = None;
                self.decoding
                    .events
                    .extend((!succeeded).then(|| member.end_once(Ending::Failed(ErrorClass::of(&error)))).flatten());
            }
        }
        None
    }

    /// The call id leaves out the timestamp, which differs between the hooks before and after a tool.
    fn tool_call(&self) -> ToolCall {
        let (payload, name) = (self.payload, self.payload.tool_name.text().unwrap_or_default());
        ToolCall {
            call: format!("{name}-{:016x}", CallSignature::of_arguments(payload)),
            action: tools::action(&name, payload.tool_args),
            name,
            cwd: payload.cwd.name(),
            input: payload.tool_args.json().unwrap_or("{}").into(),
        }
    }
}
