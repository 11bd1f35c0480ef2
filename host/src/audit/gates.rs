//! Asking the gate policy what each past prompt would allow today.

use subwarden_config::Config;
use subwarden_engine::{HookError, HookResults, PolicyEngine};
use subwarden_runtime::{Engine, Host, Roots, SandboxedPolicy};
use subwarden_world::{
    Actor, ConsentSign, Event, EventBody, FileFacts, LoggedPrompt, Profile, Prompt, SessionRecord, Step, StepBody,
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
        for thread in &mut facts.threads {
            let mut record = SessionRecord::new(&thread.id);
            for Step { at, body, .. } in &mut thread.steps {
                let StepBody::Prompted(logged) = body else { continue };
                let mut results = HookResults::default();
                context.now = *at;
                engine.evaluate(&context, event_of(logged), &mut record, &mut results);
                if let Some(error) = results.errors.pop() {
                    return Err(Box::new(error));
                }
                logged.gate = logged.text.is_some().then(|| record.gate.clone());
            }
        }
        self.engine = Some(engine);
        Ok(())
    }
}

fn event_of(LoggedPrompt { text, starts_turn, signs, .. }: &LoggedPrompt) -> Event {
    let typed = Prompt::typed(text.clone().unwrap_or_default());
    let prompt = Prompt { starts_turn: *starts_turn, signs: signs.clone(), ..typed };
    Event { actor: Actor::Root, body: EventBody::Prompt(prompt) }
}

/// Removes all text that people and agents wrote, whatever the adapter left in.
pub fn strip_texts(facts: &mut FileFacts) {
    for step in facts.threads.iter_mut().flat_map(|thread| &mut thread.steps) {
        match &mut step.body {
            StepBody::Prompted(prompt) => {
                prompt.text = None;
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
