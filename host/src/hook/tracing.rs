//! Journalling what each component did in a hook call, when `trace` is on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use subwarden_engine::{PolicyTrace, TRACE_EVENT};
use subwarden_runtime::{Component, Host};
use subwarden_sandbox::Activity;
use subwarden_world::{Note, Verdict};

use super::Call;

/// The fields of a trace's journal entry.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub sha256: String,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub opened: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub refused: BTreeSet<String>,
    /// How many further paths did not fit into those lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<u64>,
    #[serde(flatten)]
    pub policy: PolicyTrace,
}

impl<'h> Call<'h> {
    /// The adapter and the indexer run from the user's host, and the policies from the project's, if it has one.
    fn components<'a>(&self, project_host: Option<&'a Host>) -> impl Iterator<Item = &'a Component> + use<'a>
    where
        'h: 'a,
    {
        let hosts: [Option<&'a Host>; 2] = [Some(self.host), project_host];
        hosts.into_iter().flatten().flat_map(|host| host.registry.all())
    }

    pub(super) fn start_tracing(&mut self, project_host: Option<&Host>) {
        self.results.traces = Some(BTreeMap::new());
        self.components(project_host).for_each(|component| component.source.recorder.start());
    }

    /// Adds one note for each component that ran.
    pub(super) fn note_traces(&mut self, project_host: Option<&Host>) {
        let Some(mut policies) = self.results.traces.take() else { return };
        policies.entry(self.adapter.component.name().into()).or_default();
        let mut traces = BTreeMap::new();
        for component in self.components(project_host) {
            let Activity { opened, refused, omitted, .. } = component.source.recorder.take();
            let policy = policies.remove(component.name());
            if policy.is_some() || !opened.is_empty() || !refused.is_empty() {
                let (sha256, policy) = (component.source.digest().into(), policy.unwrap_or_default());
                let trace = traces.entry(component.name()).or_insert(Trace { sha256, policy, ..Trace::default() });
                trace.opened.extend(opened);
                trace.refused.extend(refused);
                trace.omitted = trace.omitted.or((omitted > 0).then_some(omitted));
            }
        }
        for (name, trace) in traces {
            if let Ok(Value::Object(fields)) = serde_json::to_value(trace) {
                self.results.notes.push(Note::new(TRACE_EVENT, Verdict::Note, name, TRACE_EVENT).with_fields(fields));
            }
        }
    }
}
