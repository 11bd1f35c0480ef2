//! Reading a call anew after a policy has replaced its arguments, so that what goes out is what is judged.

use std::sync::Arc;

use subwarden_engine::{ComponentError, HookError, Rewritten};
use subwarden_world::{Denial, Request, SessionRecord};

use super::Call;

impl Call<'_> {
    /// Replaces the request and the call's event, unless the adapter cannot make a payload with other arguments.
    /// `adapter_state` is from before the first decoding, so that the adapter does not see two calls.
    pub(super) fn decode_rewritten(
        &mut self,
        request: &mut Arc<Request>,
        call: &mut Rewritten,
        adapter_state: Option<String>,
        record: &mut SessionRecord,
    ) -> Result<(), ComponentError> {
        let Some(changed) = self.adapter.with_input(request, call.rewrite.input.clone())? else { return Ok(()) };
        *request = Arc::new(changed);
        let name = self.adapter.component.name();
        record.forget(name);
        record.update(name, adapter_state)?;
        // The payload's own event is the last. Those before it have been evaluated already.
        let event = self.decode(request, record)?.events.pop().filter(|it| it.pending_call().is_some());
        call.event = event.ok_or_else(|| ComponentError::InvalidAnswer("it found no call in the payload".into()))?;
        Ok(())
    }

    /// The new call cannot be judged, and a policy has objected to the old one, so neither may go out.
    pub(super) fn deny_unreadable(&mut self, call: &Rewritten, error: ComponentError) {
        self.results.errors.push(HookError::of_component(self.adapter.component.name(), error));
        let reason = format!("The rule {} rewrote this call into one that cannot be read.", call.rewrite.rule);
        let denial =
            Denial { rule: "bad-rewrite".into(), user_message: Some(reason.clone()), reason, correctable: false };
        self.results.overrule(Some(call.event.kind()), Some(denial));
    }
}
