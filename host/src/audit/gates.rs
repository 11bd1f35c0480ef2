//! Asking the gate's keeper what each past prompt would allow today.

use crate::Host;
use crate::components::{Component, Fault, Policy};
use crate::wit::{FileFacts, Gate, LoggedPrompt, Profile, Prompt, PromptOrigin, Session, StepBody};

pub struct Keeper<'h> {
    host: &'h Host,
    pub component: &'h Component,
    settings: &'h str,
    running: Option<Policy>,
}

impl<'h> Keeper<'h> {
    pub fn new(host: &'h Host, component: &'h Component, settings: &'h str) -> Self {
        Self { host, component, settings, running: None }
    }

    /// Gives each prompt its gate. One that is not in the log whole gets none.
    ///
    /// # Errors
    /// If the keeper fails. It is started anew for the next file.
    pub fn judge(&mut self, facts: &mut FileFacts) -> Result<(), Fault> {
        for thread in &mut facts.threads {
            let logged: Vec<_> =
                thread.steps.iter_mut().filter_map(|step| Some((step.at, prompt_of(&mut step.body)?))).collect();
            if logged.is_empty() {
                continue;
            }
            let prompts = logged.iter().map(|(at, LoggedPrompt { text, starts_turn, asks_for_children, .. })| {
                let (text, origin) = (text.clone().unwrap_or_default(), PromptOrigin::Human);
                (*at, Prompt { text, origin, starts_turn: *starts_turn, asks_for_children: *asks_for_children })
            });
            let policy = self.running.take().unwrap_or_else(|| Policy::start(&self.host.sandbox, self.component));
            let pending = policy.follow_gate(prompts.collect(), session(&thread.id), self.settings.to_owned());
            let gates = Fault::flatten(pending.wait(Host::unhurried()))?;
            self.running = Some(policy);
            for ((_, prompt), gate) in logged.into_iter().zip(gates) {
                prompt.gate = prompt.text.is_some().then_some(gate);
            }
        }
        Ok(())
    }
}

/// Takes out all that people and agents wrote, whatever the adapter left in.
pub fn strip_texts(facts: &mut FileFacts) {
    for step in facts.threads.iter_mut().flat_map(|thread| &mut thread.steps) {
        match &mut step.body {
            StepBody::Prompted(prompt) => prompt.text = None,
            StepBody::Spawned(spawn) => (spawn.message, spawn.input) = (None, None),
            _ => {}
        }
    }
}

fn prompt_of(body: &mut StepBody) -> Option<&mut LoggedPrompt> {
    match body {
        StepBody::Prompted(prompt) => Some(prompt),
        _ => None,
    }
}

fn session(id: &str) -> Session {
    Session {
        id: id.to_owned(),
        turn: 0,
        gate: Gate::closed("no-prompt"),
        now: 0,
        project: None,
        artifacts: None,
        client: Profile::of_no_client(),
        explaining: false,
        extensions: Vec::new(),
    }
}
