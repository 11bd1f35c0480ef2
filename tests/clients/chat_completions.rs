//! OpenAI's Chat Completions format, which several clients speak.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::model::{Request, Usage, messages};

pub fn results(request: &Request) -> BTreeMap<String, String> {
    messages(request)
        .filter_map(|message| Some((message["tool_call_id"].as_str()?.to_owned(), message["content"].to_string())))
        .collect()
}

/// A response that makes these calls. Each is an id, a tool and its arguments.
pub fn calls<'a>(
    request: &Request,
    serial: usize,
    calls: impl IntoIterator<Item = (String, &'a str, Value)>,
) -> String {
    let call = |(index, (id, name, arguments)): (usize, (String, &str, Value))| {
        let function = json!({ "name": name, "arguments": arguments.to_string() });
        json!({ "index": index, "id": id, "type": "function", "function": function })
    };
    let calls: Vec<_> = calls.into_iter().enumerate().map(call).collect();
    response(request, serial, json!({ "role": "assistant", "tool_calls": calls }), "tool_calls")
}

pub fn text(request: &Request, serial: usize, text: &str) -> String {
    response(request, serial, json!({ "role": "assistant", "content": text }), "stop")
}

fn response(request: &Request, serial: usize, delta: Value, finish: &str) -> String {
    let chunk = |choices: Value, usage: Value| {
        let id = format!("chat_{serial}");
        let chunk = json!({ "id": id, "object": "chat.completion.chunk", "created": 1, "model": request.body["model"], "choices": choices, "usage": usage });
        format!("data: {chunk}\n\n")
    };
    let Usage { input, cached, output } = Usage::of(serial);
    let usage = json!({
        "prompt_tokens": input, "prompt_tokens_details": { "cached_tokens": cached },
        "completion_tokens": output, "total_tokens": input + output,
    });
    chunk(json!([{ "index": 0, "delta": delta }]), Value::Null)
        + &chunk(json!([{ "index": 0, "delta": {}, "finish_reason": finish }]), Value::Null)
        + &chunk(json!([]), usage)
        + "data: [DONE]\n\n"
}

pub fn refusal() -> (u16, Value) {
    (400, json!({ "error": { "code": "model_not_supported", "message": "The requested model is not supported." } }))
}
