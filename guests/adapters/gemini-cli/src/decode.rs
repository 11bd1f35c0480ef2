//! Decodes a hook payload into client-neutral events.

use subwarden_sdk::v0_2::logs::{Json, name, time};
use subwarden_sdk::v0_2::roster::OpenCall;
use subwarden_sdk::v0_2::{
    Abilities, Actor, Child, ChildStart, Decoding, Ending, ErrorClass, Event, EventBody, ModelChoice, Report, Route,
    SessionSource, Spawn, ToolAction, ToolCall, ToolResult, TurnEnd, fingerprint,
};

use crate::payload::{Hook, Payload};
use crate::threads::{self, Caller, Logs, Response, Spawned};
use crate::tools::{self, QUESTION, REPORT, SKILL, SPAWN};
use crate::{State, prompts, roles};

pub fn events(hook: Hook, payload: &Payload, state: &mut State) -> Decoding {
    let decoding =
        Decoding { abilities: Abilities { ask: hook == Hook::BeforeTool, halt: false }, ..Decoding::default() };
    let mut decoder = Decoder { payload, tool: payload.tool(), logs: Logs::of(payload), state, decoding };
    decoder.state.caller = Caller::Main;
    let body = match hook {
        Hook::SessionStart => {
            decoder.end_turn();
            Some(EventBody::SessionStarted(SessionSource::from_name(&payload.source.text().unwrap_or_default())))
        }
        Hook::BeforeAgent => Some(decoder.prompt()),
        Hook::BeforeTool => decoder.before_tool(),
        Hook::AfterTool => decoder.after_tool(),
        Hook::AfterAgent => {
            decoder.end_turn();
            decoder.tell(payload.prompt_response.text().map(EventBody::FinalMessage));
            Some(EventBody::TurnEnded(TurnEnd::Completed))
        }
        Hook::SessionEnd => {
            decoder.end_turn();
            Some(EventBody::SessionEnded)
        }
    };
    decoder.tell(body);
    decoder.decoding
}

struct Decoder<'a> {
    payload: &'a Payload<'a>,
    tool: String,
    logs: Logs,
    state: &'a mut State,
    decoding: Decoding,
}

impl Decoder<'_> {
    /// Adds events of the agent that fired the hook.
    fn tell(&mut self, bodies: impl IntoIterator<Item = EventBody>) {
        let actor = match &self.state.caller {
            Caller::Main => Actor::Root,
            Caller::Subagent(id) => self.state.roster.actor(Some(id)),
            Caller::Unknown => Actor::Unknown,
        };
        self.decoding.events.extend(bodies.into_iter().map(|body| Event { actor: actor.clone(), body }));
    }

    fn signature(&self) -> u64 {
        tools::signature(&self.tool, self.payload.tool_input.lazy())
    }

    fn is_delegating(&self) -> bool {
        let roster = &self.state.roster;
        !roster.calls.is_empty() || roster.members.iter().any(|member| member.extra.awaited_by.is_some())
    }

    /// Returns whether a turn was under way.
    fn end_turn(&mut self) -> bool {
        self.decoding.events.extend(self.logs.catch_up(&mut self.state.roster));
        self.abandon(|_| true);
        std::mem::take(&mut self.state.is_at_work)
    }

    /// No hook follows a call that the user declined or interrupted, or that a rule of the client refused.
    fn abandon(&mut self, is_over: impl Fn(&Spawned) -> bool) {
        let State { roster, held, .. } = self.state;
        self.decoding.events.extend(roster.reject_all(|call| is_over(&call.extra)));
        for member in &mut roster.members {
            if member.extra.awaited_by.take_if(|call| is_over(call)).is_some() {
                held.take(Some(&member.child.id));
                self.decoding.events.extend(member.end_once(Ending::Cancelled));
            }
        }
    }

    /// Reads what the logs have gained, and returns the main agent's latest response.
    fn catch_up(&mut self) -> Option<Response> {
        self.decoding.events.extend(self.logs.catch_up(&mut self.state.roster));
        let main = self.logs.main_response()?;
        // The main agent responds again only when all the calls of its last response have returned.
        self.abandon(|call| call.batch.is_some_and(|batch| batch != main.id));
        Some(main)
    }

    fn find_caller(&mut self) {
        let main = self.is_delegating().then(|| self.catch_up()).flatten();
        if self.is_delegating() {
            let logged = Some(self.payload.logged_input.lazy()).filter(|arguments| arguments.exists());
            let signature = tools::signature(&self.tool, logged.unwrap_or(self.payload.tool_input.lazy()));
            self.state.caller = threads::caller(signature, main.as_ref(), &self.state.roster);
        }
    }

    fn prompt(&mut self) -> EventBody {
        let was_interrupted = self.end_turn();
        self.tell(was_interrupted.then_some(EventBody::TurnEnded(TurnEnd::Interrupted)));
        self.state.is_at_work = true;
        let text = self.payload.prompt.text().unwrap_or_default();
        EventBody::Prompt(match self.state.typed_skill.take() {
            Some(skill) => prompts::read(&format!("/{skill} {text}")),
            None => prompts::read(&text),
        })
    }

    fn before_tool(&mut self) -> Option<EventBody> {
        let arguments = self.payload.tool_input.lazy();
        // A skill that the user types is called before its prompt comes.
        if self.tool != SKILL && !std::mem::replace(&mut self.state.is_at_work, true) {
            self.state.typed_skill = None;
            self.decoding.events.push(Event::prompt_missed());
        }
        if self.tool == SPAWN {
            return Some(EventBody::Spawn(self.spawn(arguments)));
        }
        self.find_caller();
        let Caller::Subagent(id) = &self.state.caller else {
            return (self.tool != REPORT).then(|| EventBody::ToolRequested(self.tool_call()));
        };
        let member = self.state.roster.member(id)?;
        self.decoding.call.batch = Some(member.extra.response.id);
        // Context for a subagent can be delivered only in its own calls, so its start waits for the first.
        let start = ChildStart {
            child: member.child.clone(),
            route: Route::Direct,
            model: member.extra.response.model.clone(),
        };
        let is_new = !std::mem::replace(&mut member.extra.is_announced, true);
        let report =
            || Report { text: tools::report(arguments), pending: true, resubmitted: member.extra.was_sent_back };
        let end = (self.tool == REPORT).then(report).map(|report| member.end(Ending::Completed(report)).body);
        self.tell(is_new.then_some(EventBody::ChildStarted(start)));
        end.or_else(|| Some(EventBody::ToolRequested(self.tool_call())))
    }

    fn spawn(&mut self, arguments: Json) -> Spawn {
        let main = self.catch_up();
        let (role, message) = (name(arguments.get("agent_name")), arguments.get("prompt").text());
        let (task, batch) = (message.as_deref().unwrap_or_default(), main.as_ref().map(|main| main.id));
        let spawned = Spawned {
            signature: self.signature(),
            role: role.clone(),
            batch,
            at: time(self.payload.timestamp.lazy()).unwrap_or(0),
            task: fingerprint(task),
            opening: fingerprint(task.trim_start().lines().next().unwrap_or_default()),
        };
        self.state.spawns += 1;
        let (call, pinned) = (self.state.last_spawn(), role.as_deref().and_then(roles::pinned_model));
        self.state.roster.open(OpenCall::spawn(&call, None, spawned));
        self.decoding.call.batch = batch;
        Spawn {
            role,
            message,
            model_from_role: pinned.is_some(),
            requested: ModelChoice::named(pinned, None),
            defaults: ModelChoice::named(main.and_then(|main| main.model), None),
            ..Spawn::new(call, self.payload.tool_input.json())
        }
    }

    fn after_tool(&mut self) -> Option<EventBody> {
        let response = self.payload.tool_response;
        let [content, display, error] = response.lazy().pick(["llmContent", "returnDisplay", "error"]);
        let succeeded = Some(!error.is_object());
        match self.tool.as_str() {
            // The subagent has ended, so nothing can reach it any more.
            REPORT => {
                self.state.caller = Caller::Unknown;
                return None;
            }
            SPAWN => {
                self.after_spawn(tools::failure(display).or(error.is_object().then_some(ErrorClass::Other)));
                let request = ToolCall { action: ToolAction::Supervise, ..self.tool_call() };
                return Some(EventBody::ToolFinished(ToolResult { request, succeeded: Some(true), output: None }));
            }
            SKILL if !self.state.is_at_work && !error.is_object() => {
                self.state.typed_skill = name(self.payload.tool_input.lazy().get("name"));
            }
            _ => self.find_caller(),
        }
        if self.tool == QUESTION && self.state.caller == Caller::Main {
            let answers = tools::answers(self.payload.tool_input.lazy(), &tools::texts(content).collect::<String>());
            self.tell(answers.into_iter().map(EventBody::Answer));
        }
        let output = response.json().map(str::to_owned);
        Some(EventBody::ToolFinished(ToolResult { request: self.tool_call(), succeeded, output }))
    }

    fn after_spawn(&mut self, failure: Option<ErrorClass>) -> Option<()> {
        self.catch_up();
        let (signature, State { roster, held, .. }) = (self.signature(), &mut *self.state);
        let is_this = |call: &Spawned| call.signature == signature;
        // Several subagents can have the same arguments. One that has reported is the one that succeeded.
        let awaited = roster.members.iter_mut().filter(|member| member.extra.awaited_by.as_ref().is_some_and(is_this));
        if let Some(member) = awaited.min_by_key(|member| member.is_running() == failure.is_none()) {
            (member.extra.awaited_by, member.extra.response) = Default::default();
            held.take(Some(&member.child.id));
            self.decoding.events.extend(member.end_once(failure.map_or_else(Ending::unreported, Ending::Failed)));
            return Some(());
        }
        let call = roster.calls.iter().find(|call| is_this(&call.extra))?.id.clone();
        if let Some(cause) = failure {
            self.decoding.events.extend(roster.reject(&call, cause));
            return Some(());
        }
        // It ran, although its log was not found. It must still count as a subagent that has ended.
        let role = roster.call(&call)?.extra.role.clone();
        roster.add(Child::new(&call, role), None, Default::default());
        roster.link(&call, &call);
        self.decoding.events.push(roster.member(&call)?.end(Ending::unreported()));
        Some(())
    }

    fn tool_call(&self) -> ToolCall {
        let payload = self.payload;
        ToolCall {
            call: format!("{}-{:016x}", self.tool, self.signature()),
            action: tools::action(&self.tool, payload.tool_input.lazy(), payload.mcp_context.lazy()),
            name: self.tool.clone(),
            cwd: payload.cwd.name(),
            input: payload.tool_input.json().unwrap_or("{}").into(),
        }
    }
}

impl State {
    pub fn last_spawn(&self) -> String {
        format!("{SPAWN}-{}", self.spawns)
    }
}
