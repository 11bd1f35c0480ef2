//! An audit as OpenTelemetry traces in OTLP's JSON encoding: a trace for each session, and a span for each thread.

use std::collections::BTreeMap;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};
use subwarden_audit_document::{Audit, Category, Status, Thread};

use super::json;

const SPAN_KIND_INTERNAL: u8 = 1;
const STATUS_UNSET: u8 = 0;
const STATUS_ERROR: u8 = 2;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Export<'a> {
    resource_spans: [ResourceSpans<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ResourceSpans<'a> {
    resource: Resource<'a>,
    scope_spans: [ScopeSpans<'a>; 1],
}

#[derive(Serialize)]
struct Resource<'a> {
    attributes: Vec<Attribute<'a>>,
}

#[derive(Serialize)]
struct ScopeSpans<'a> {
    scope: Scope,
    #[serde(serialize_with = "spans")]
    spans: &'a [Thread],
}

#[derive(Serialize)]
struct Scope {
    name: &'static str,
    version: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    trace_id: String,
    span_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_span_id: Option<String>,
    name: String,
    kind: u8,
    start_time_unix_nano: String,
    end_time_unix_nano: String,
    attributes: Vec<Attribute<'static>>,
    status: SpanStatus,
}

#[derive(Serialize)]
struct SpanStatus {
    code: u8,
}

#[derive(Serialize)]
struct Attribute<'a> {
    key: &'a str,
    value: Value,
}

#[derive(Serialize)]
enum Value {
    #[serde(rename = "stringValue")]
    Text(String),
    /// OTLP writes a 64-bit number as a string.
    #[serde(rename = "intValue")]
    Count(String),
    #[serde(rename = "doubleValue")]
    Amount(f64),
}

/// The tags become attributes of the resource, which every span has.
pub fn write(out: &mut dyn Write, audit: &Audit, tags: &BTreeMap<String, String>) -> io::Result<()> {
    let mut resource = BTreeMap::from([("service.name", "subwarden")]);
    resource.extend(tags.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    let attributes =
        resource.into_iter().map(|(key, value)| Attribute { key, value: Value::Text(value.into()) }).collect();
    let scope = Scope { name: "subwarden", version: env!("CARGO_PKG_VERSION") };
    let scope_spans = [ScopeSpans { scope, spans: &audit.threads }];
    json::write_line(
        out,
        &Export { resource_spans: [ResourceSpans { resource: Resource { attributes }, scope_spans }] },
    )
}

fn spans<S: Serializer>(threads: &&[Thread], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(threads.iter().map(span))
}

fn span(thread: &Thread) -> Span {
    // The ids come only from the client's own, so every export of a thread has the same ones.
    let id = |part: &str| Sha256::digest([thread.client.as_str(), &thread.session_id, part].join("\0"));
    let nanoseconds =
        |at: Option<Timestamp>| at.and_then(|at| u64::try_from(at.as_nanosecond()).ok()).unwrap_or(0).to_string();
    let name = match (&thread.agent_role, thread.category) {
        (Some(role), _) => role.clone(),
        (None, Category::Root) => thread.client.clone(),
        (None, category) => json::name_of(category),
    };
    Span {
        trace_id: format!("{:.32x}", id("")),
        span_id: format!("{:.16x}", id(&thread.thread_id)),
        parent_span_id: thread.parent_thread_id.as_ref().map(|parent| format!("{:.16x}", id(parent))),
        name: format!("invoke_agent {name}"),
        kind: SPAN_KIND_INTERNAL,
        start_time_unix_nano: nanoseconds(thread.started_at),
        end_time_unix_nano: nanoseconds(thread.ended_at.or(thread.started_at)),
        attributes: attributes(thread, &name),
        status: SpanStatus { code: if thread.status == Status::Failed { STATUS_ERROR } else { STATUS_UNSET } },
    }
}

fn attributes(thread: &Thread, name: &str) -> Vec<Attribute<'static>> {
    let text = |text: &str| Some(Value::Text(text.to_owned()));
    let optional = |value: &Option<String>| value.clone().map(Value::Text);
    let count = |count: Option<u64>| Some(Value::Count(i64::try_from(count?).unwrap_or(i64::MAX).to_string()));
    let attributes = [
        ("gen_ai.operation.name", text("invoke_agent")),
        ("gen_ai.agent.name", text(name)),
        ("gen_ai.conversation.id", text(&thread.session_id)),
        ("gen_ai.request.model", optional(&thread.requested_model).or_else(|| optional(&thread.model))),
        ("gen_ai.response.model", optional(&thread.model)),
        ("gen_ai.usage.input_tokens", count(thread.input_tokens)),
        ("gen_ai.usage.cache_read.input_tokens", count(thread.cached_input_tokens)),
        ("gen_ai.usage.cache_write.input_tokens", count(thread.cache_write_tokens)),
        ("gen_ai.usage.output_tokens", count(thread.output_tokens)),
        ("error.type", thread.error_class.map(json::name_of).map(Value::Text)),
        ("subwarden.client", text(&thread.client)),
        ("subwarden.thread.id", text(&thread.thread_id)),
        ("subwarden.category", text(&json::name_of(thread.category))),
        ("subwarden.project", optional(&thread.project)),
        ("subwarden.task.name", optional(&thread.task_name)),
        ("subwarden.tool_calls", count(Some(thread.tool_calls.into()))),
        ("subwarden.estimated_cost", thread.estimated_cost.map(|cost| Value::Amount(cost.into()))),
        ("subwarden.unpriced_tokens", count(Some(thread.unpriced_tokens).filter(|&tokens| tokens > 0))),
        ("subwarden.findings", text(&thread.findings.join(" ")).filter(|_| !thread.findings.is_empty())),
    ];
    attributes.into_iter().filter_map(|(key, value)| Some(Attribute { key, value: value? })).collect()
}
