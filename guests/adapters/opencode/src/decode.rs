//! Decodes a payload into client-neutral events.

use subwarden_sdk::v0_2::logs::{Json, name};
use subwarden_sdk::v0_2::roster::{Member, OpenCall};
use subwarden_sdk::v0_2::{
    Child, ChildStart, CompactionStage, Decoding, Ending, ErrorClass, Event, EventBody, Message, ModelChoice, Prompt,
    PromptOrigin, Report, Route, SessionSource, Spawn, ToolCall, ToolResult, TurnEnd, fingerprint,
};

use crate::payload::{Hook, Payload};
use crate::prompts::Parts;
use crate::tools::{self, QUESTION, SPAWN};
use crate::{State, Subagent, roles};

pub fn events(hook: Hook, payload: &Payload, state: &mut State) -> Decoding {
    let mut decoder = Decoder { payload, subagent: payload.subagent(), state, decoding: Decoding::default() };
    let body = match decoder.subagent.clone() {
        Some(id) => decoder.of_subagent(hook, &id),
        None => decoder.of_main_agent(hook),
    };
    decoder.tell(body);
    decoder.decoding
}

struct Decoder<'a> {
    payload: &'a Payload<'a>,
    /// The subagent whose session the payload is about. None for the main agent.
    subagent: Option<String>,
    state: &'a mut State,
    decoding: Decoding,
}

impl Decoder<'_> {
    /// Adds events of the payload's own session.
    fn tell(&mut self, bodies: impl IntoIterator<Item = EventBody>) {
        let actor = self.state.roster.actor(self.subagent.as_deref());
        self.decoding.events.extend(bodies.into_iter().map(|body| Event { actor: actor.clone(), body }));
    }

    /// The subagent with this id, which is added if it is new.
    fn member(&mut self, id: &str, parent: Option<String>, role: Option<String>) -> Option<&mut Member<Subagent>> {
        let roster = &mut self.state.roster;
        if roster.member(id).is_none() {
            let depth = parent.as_deref().map_or(0, |parent| roster.member(parent).map_or(1, |it| it.child.depth)) + 1;
            roster.add(Child { parent, depth, ..Child::new(id, None) }, None, Subagent::default());
        }
        let member = roster.member(id)?;
        member.child.role = member.child.role.take().or(role);
        Some(member)
    }

    fn of_main_agent(&mut self, hook: Hook) -> Option<EventBody> {
        let payload = self.payload;
        match hook {
            Hook::Created => Some(EventBody::SessionStarted(SessionSource::Fresh)),
            Hook::Resumed => {
                // Subagents run inside OpenCode's process, so none has outlived it.
                self.state.turn = None;
                self.decoding.events.extend(self.state.roster.reject_all(|_| true));
                let members = self.state.roster.members.iter_mut();
                self.decoding.events.extend(members.filter_map(|member| member.end_once(Ending::Cancelled)));
                Some(EventBody::SessionStarted(SessionSource::Resumed))
            }
            Hook::Prompt => {
                let [message, parts] = payload.output.lazy().pick(["message", "parts"]);
                self.state.turn = Some(TurnEnd::Completed);
                self.state.model = name(message.get("model").get("modelID"));
                let mut typed = Parts::default();
                parts.items().for_each(|part| typed.add(part));
                let starts_turn = !payload.busy.lazy().is_true();
                Some(EventBody::Prompt(typed.into_prompt(
                    payload.command.lazy(),
                    message.get("agent").word(),
                    starts_turn,
                )))
            }
            Hook::Error => {
                let failure = tools::failure(payload.properties.lazy().get("error"));
                *self.state.turn.as_mut()? = failure.map_or(TurnEnd::Interrupted, |_| TurnEnd::Failed);
                None
            }
            Hook::Idle => {
                let end = self.state.turn.take()?;
                self.decoding.events.extend(self.state.roster.reject_all(|call| call.caller.is_none()));
                // The errors of interrupted calls may come only after this.
                let awaited = self.state.roster.members.iter_mut().filter(|it| it.child.parent.is_none());
                let awaited = awaited.filter(|member| !member.extra.is_in_background);
                self.decoding.events.extend(awaited.filter_map(|member| member.end_once(Ending::Cancelled)));
                self.tell(payload.last_text.text().map(EventBody::FinalMessage));
                Some(EventBody::TurnEnded(end))
            }
            // A fork announces each part that it copies.
            Hook::CallChanged if self.state.turn.is_none() => None,
            Hook::BeforeTool if self.state.turn.is_none() => {
                self.state.turn = Some(TurnEnd::Completed);
                self.decoding.events.push(Event::prompt_missed());
                self.of_any_agent(hook)
            }
            _ => self.of_any_agent(hook),
        }
    }

    fn of_subagent(&mut self, hook: Hook, id: &str) -> Option<EventBody> {
        let (payload, ancestors) = (self.payload, self.payload.ancestors());
        let (message, [info, error]) =
            (payload.output.lazy().get("message"), payload.properties.lazy().pick(["info", "error"]));
        let parent = ancestors.first().filter(|_| ancestors.len() > 1).cloned();
        let member = self.member(id, parent, name(info.get("agent")).or_else(|| name(message.get("agent"))))?;
        match hook {
            Hook::Created | Hook::Resumed => None,
            // This is the first call in which context can reach it. Its task is not passed on, since it is no prompt.
            Hook::Prompt => {
                member.ending = None;
                let is_new = !std::mem::replace(&mut member.extra.is_announced, true);
                let (child, model) = (member.child.clone(), name(message.get("model").get("modelID")));
                Some(match is_new {
                    true => EventBody::ChildStarted(ChildStart { child, route: Route::Direct, model }),
                    false => EventBody::Prompt(Prompt::written_by(PromptOrigin::Agent, String::new())),
                })
            }
            Hook::Responded => {
                let (tokens, response) = (tools::tokens(info)?, fingerprint(info.get("id").word()));
                (std::mem::replace(&mut member.extra.counted, response) != response).then_some(())?;
                member.extra.meter.add(name(info.get("modelID")).as_deref(), 1, tokens);
                Some(member.extra.meter.event(&member.child)?.body)
            }
            // A subagent that a call waits for ends with that call, since OpenCode recovers from some errors.
            Hook::Error | Hook::Idle if !member.extra.is_in_background => None,
            Hook::Error => Some(member.end_once(tools::failure(error).map_or(Ending::Cancelled, Ending::Failed))?.body),
            Hook::Idle => {
                let report = Report { text: payload.last_text.text(), pending: false, resubmitted: false };
                Some(member.end_once(Ending::Completed(report))?.body)
            }
            _ => {
                // Its next response begins only when the last one is complete.
                self.decoding.call.batch = Some(member.extra.counted);
                self.of_any_agent(hook)
            }
        }
    }

    fn of_any_agent(&mut self, hook: Hook) -> Option<EventBody> {
        let (input, output) = (self.payload.input.lazy(), self.payload.output.lazy());
        match hook {
            Hook::BeforeTool if input.get("tool").word() == SPAWN => Some(self.delegation(input, output.get("args"))),
            Hook::BeforeTool => Some(EventBody::ToolRequested(self.tool_call(input, output.get("args")))),
            Hook::CallChanged => self.call_changed(self.payload.properties.lazy().get("part")),
            Hook::Report => {
                let text = tools::split_report(&output.get("output").text().unwrap_or_default())[1].to_owned();
                let report =
                    Report { text: Some(text), pending: true, resubmitted: self.payload.resubmitted.lazy().is_true() };
                let end = self.link(input, input.get("args"), output.get("metadata"))?.end(Ending::Completed(report));
                self.decoding.events.push(end);
                None
            }
            Hook::AfterTool => Some(self.after_tool(input, output)),
            Hook::Compacted => Some(EventBody::Compaction(CompactionStage::After)),
            _ => None,
        }
    }

    fn delegation(&mut self, input: Json, arguments: Json) -> EventBody {
        let (call, caller) = (name(input.get("callID")).unwrap_or_default(), self.subagent.as_deref());
        let [task_name, message, role, target] = arguments.pick(["description", "prompt", "subagent_type", "task_id"]);
        let roster = &mut self.state.roster;
        // With an id that it does not know, OpenCode starts a new subagent.
        if let Some(target) = name(target).filter(|target| roster.member(target).is_some()) {
            let recipients = vec![roster.recipient(&target, true)];
            OpenCall::message(&call, caller, &recipients, ()).into_iter().for_each(|open| roster.open(open));
            return EventBody::Message(Message { call, text: message.text(), recipients });
        }
        roster.open(OpenCall::spawn(&call, caller, ()));
        let requested = name(role).map_or(ModelChoice::UNNAMED, |role| roles::pinned(&role));
        EventBody::Spawn(Spawn {
            task_name: name(task_name),
            role: name(role),
            message: message.text(),
            model_from_role: requested.model.is_some(),
            requested,
            defaults: ModelChoice::named(self.state.model.clone(), None),
            started_by_user: self.payload.is_subtask.lazy().is_true(),
            ..Spawn::new(call, source(arguments).as_deref())
        })
    }

    /// Ties a call to the subagent that its metadata names. A subtask command's call goes by its part's id in hooks.
    fn link(&mut self, call: Json, arguments: Json, metadata: Json) -> Option<&mut Member<Subagent>> {
        let id = name(metadata.get("sessionId"))?;
        self.member(&id, self.subagent.clone(), name(arguments.get("subagent_type")))?;
        for call in call.pick(["callID", "id"]).into_iter().filter_map(name) {
            self.decoding.events.extend(self.state.roster.link(&id, &call));
            self.state.roster.close(&call);
        }
        let member = self.state.roster.member(&id)?;
        member.extra.is_in_background = metadata.get("background").is_true();
        Some(member)
    }

    fn call_changed(&mut self, part: Json) -> Option<EventBody> {
        let [arguments, metadata, error] = part.get("state").pick(["input", "metadata", "error"]);
        if part.get("tool").word() != SPAWN {
            let request = self.tool_call(part, arguments);
            return Some(EventBody::ToolFinished(ToolResult {
                request,
                succeeded: Some(false),
                output: source(error),
            }));
        }
        let event = match (self.link(part, arguments, metadata), error.text()?) {
            (Some(member), error) if tools::is_interrupt(&error) => member.end_once(Ending::Cancelled),
            (Some(member), error) => member.end_once(Ending::Failed(ErrorClass::of(&error))),
            (None, error) => {
                let cause = tools::refusal(&error).unwrap_or(ErrorClass::Other);
                let mut ids = part.pick(["callID", "id"]).into_iter();
                ids.find_map(|id| self.state.roster.reject(id.word(), cause))
            }
        };
        self.decoding.events.extend(event);
        None
    }

    fn after_tool(&mut self, input: Json, output: Json) -> EventBody {
        let (request, [arguments, metadata]) =
            (self.tool_call(input, input.get("args")), [input.get("args"), output.get("metadata")]);
        match request.name.as_str() {
            // A report that was to be sent back once too often has ended its subagent all the same.
            SPAWN => {
                let awaited = self.link(input, arguments, metadata).filter(|member| !member.extra.is_in_background);
                let end = awaited.and_then(|member| member.end_once(Ending::unreported()));
                self.decoding.events.extend(end);
            }
            QUESTION if self.subagent.is_none() => {
                self.tell(tools::answers(arguments, metadata).into_iter().map(EventBody::Answer))
            }
            _ => {}
        }
        let succeeded = Some(metadata.get("exit").count().is_none_or(|code| code == 0));
        EventBody::ToolFinished(ToolResult {
            output: source(output).filter(|_| request.name != SPAWN),
            request,
            succeeded,
        })
    }

    fn tool_call(&self, call: Json, arguments: Json) -> ToolCall {
        let [tool, id] = call.pick(["tool", "callID"]).map(|json| name(json).unwrap_or_default());
        ToolCall {
            call: id,
            action: tools::action(&tool, arguments),
            name: tool,
            cwd: name(arguments.get("workdir"))
                .filter(|path| path.starts_with('/'))
                .or_else(|| self.payload.directory.name()),
            input: source(arguments).unwrap_or_else(|| "{}".into()),
        }
    }
}

fn source(json: Json) -> Option<String> {
    Some(String::from_utf8_lossy(json.source().filter(|_| json.exists())?).into())
}
