//! Asking the gate policy what each past prompt would allow today.

use subwarden_config::Config;
use subwarden_engine::{HookError, HookResults, PolicyEngine};
use subwarden_runtime::{Engine, Host, Roots, SandboxedPolicy};
use subwarden_world::{
    Actor, Answer, ConsentSign, Event, EventBody, FileFacts, LeadIn, LoggedPrompt, Profile, Prompt, SessionRecord,
    Step, StepBody, Stop, TurnEnd,
};

pub struct GateReplay<'h> {
    host: &'h Host,
    config: &'h Config,
    /// It is dropped when the policy fails, so that the next file starts a new one.
    engine: Option<Engine<'h>>,
}

impl<'h> GateReplay<'h> {
    pub fn new(host: &'h Host, config: &'h Config) -> Self {
        Self { host, config, engine: None }
    }

    /// Gives each prompt its gate. A prompt whose text is not in the log gets none.
    ///
    /// # Errors
    /// If the gate policy fails.
    pub fn add_gates(&mut self, facts: &mut FileFacts) -> Result<(), Box<HookError>> {
        let (host, profile) = (self.host, Profile::of_no_client());
        let Some(policy) = host.registry.gate_policy() else { return Ok(()) };
        let mut engine = self.engine.take().unwrap_or_else(|| PolicyEngine::new([SandboxedPolicy::new(host, policy)]));
        let mut context = host.context(self.config, &profile, Roots::default(), Host::command_deadline());
        // There is no project and no shell command here, and copying these into each call would slow the audit.
        (context.shared.startup_files, context.shared.agent_commands) = Default::default();
        for thread in &mut facts.threads {
            let (mut record, mut has_prompts) = (SessionRecord::new(&thread.id), false);
            for Step { at, body, .. } in &mut thread.steps {
                context.now = *at;
                // Only the main agent has prompts, and nothing before its first can move the gate.
                has_prompts |= matches!(body, StepBody::Prompted(_));
                for event in has_prompts.then(|| events_of(body)).into_iter().flatten() {
                    let mut results = HookResults::default();
                    engine.evaluate(&context, Event { actor: Actor::Root, body: event }, &mut record, &mut results);
                    if let Some(error) = results.errors.pop() {
                        return Err(Box::new(error));
                    }
                }
                if let StepBody::Prompted(logged) = body {
                    logged.gate = logged.text.is_some().then(|| record.gate.clone());
                }
            }
        }
        self.engine = Some(engine);
        Ok(())
    }
}

/// The events of a step that bear on the gate.
fn events_of(step: &StepBody) -> Vec<EventBody> {
    let LoggedPrompt { text, starts_turn, signs, replies_to, .. } = match step {
        StepBody::Prompted(prompt) => prompt,
        StepBody::Stopped(Stop::Cancelled) => return vec![EventBody::TurnEnded(TurnEnd::Interrupted)],
        StepBody::Stopped(Stop::Failed(_)) => return vec![EventBody::TurnEnded(TurnEnd::Failed)],
        _ => return Vec::new(),
    };
    let text = text.clone().unwrap_or_default();
    let prompt =
        |text| EventBody::Prompt(Prompt { starts_turn: *starts_turn, signs: signs.clone(), ..Prompt::typed(text) });
    match replies_to.clone() {
        Some(LeadIn::Question(question)) => vec![EventBody::Answer(Answer { question, reply: text })],
        Some(LeadIn::FinalMessage(message)) => vec![EventBody::FinalMessage(message), prompt(text)],
        None => vec![prompt(text)],
    }
}

/// Removes all text that people and agents wrote, whatever the adapter left in.
pub fn strip_texts(facts: &mut FileFacts) {
    for step in facts.threads.iter_mut().flat_map(|thread| &mut thread.steps) {
        match &mut step.body {
            StepBody::Prompted(prompt) => {
                (prompt.text, prompt.replies_to) = (None, None);
                for sign in &mut prompt.signs {
                    if let ConsentSign::Command(command) = sign {
                        command.text = None;
                    }
                }
            }
            StepBody::Spawned(spawn) => (spawn.message, spawn.input) = (None, None),
            _ => {}
        }
    }
}
