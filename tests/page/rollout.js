// Writes a small Codex session, one record a second.

export class Rollout {
  records = [];

  constructor(id, session, time, meta) {
    Object.assign(this, { id, session, project: meta.cwd });
    this.at(time).record("session_meta", { id, session_id: session, ...meta });
  }

  static main(id, { time = "2026-09-01T12:00:00Z", project = "/home/dev/shop", prompt = "Go.", model = "gpt-6.2-sol" } = {}) {
    return new Rollout(id, id, time, { source: "cli", cwd: project }).prompt(prompt).model(model);
  }

  // Records a spawn, and returns the subagent's log. A test that leaves that log out has a missing subagent.
  spawn(name, { role, model = "gpt-6.2-luna" } = {}) {
    const id = `${this.id}-${this.records.length}`;
    this.callSpawn(name).item({ type: "SubAgentActivity", id: this.call, kind: "started", agent_thread_id: id });
    const spawn = { parent_thread_id: this.id, depth: 1, agent_path: `/root/${id}`, agent_role: role };
    const meta = { cwd: this.project, agent_role: role, source: { subagent: { thread_spawn: spawn } } };
    return new Rollout(id, this.session, this.time, meta).event("task_started").model(model);
  }

  callSpawn(name) {
    this.call = `call_${this.id}_${this.records.length}`;
    const parameters = JSON.stringify({ task_name: name, message: "gAAAAA", fork_turns: "none" });
    return this.record("response_item", { type: "function_call", name: "spawn_agent", arguments: parameters, call_id: this.call });
  }

  callOutput(output) {
    return this.record("response_item", { type: "function_call_output", call_id: this.call, output });
  }

  at(time) {
    this.time = new Date(time).getTime();
    return this;
  }

  record(type, payload) {
    this.records.push({ timestamp: new Date(this.time).toISOString(), ordinal: this.records.length, type, payload });
    return this.at(this.time + 1000);
  }

  event(type, fields) {
    return this.record("event_msg", { type, ...fields });
  }

  item(item) {
    return this.event("item_completed", { item });
  }

  prompt(text) {
    return this.event("task_started").item({ type: "UserMessage", content: [{ type: "text", text }] });
  }

  model(model) {
    return this.record("turn_context", { model });
  }

  // A tenth of the tokens are output, and half are read from the cache.
  use(tokens) {
    const usage = { input_tokens: tokens * 0.9, cached_input_tokens: tokens / 2, output_tokens: tokens / 10 };
    return this.record("token_usage_record", { thread_id: this.id, response_id: `${this.id}-r${this.records.length}`, usage });
  }

  finish() {
    return this.event("task_complete", { last_agent_message: "Done." });
  }

  toString() {
    return this.records.map((record) => `${JSON.stringify(record)}\n`).join("");
  }
}

// Returns the logs of a session with one subagent that nobody asked for.
export function delegation(id, mainTokens, subagentTokens, options = {}) {
  const main = Rollout.main(id, options).use(mainTokens);
  const subagent = main.spawn(`task_${id}`, options.subagent).use(subagentTokens).finish();
  return [main.finish(), subagent];
}
