// Written by `subwarden install`, which replaces any edit. To remove it, run: subwarden uninstall --client opencode
//
// OpenCode has no hooks that run a program, so this plugin passes its calls to Subwarden and carries out the replies.
// It decides nothing itself.
import { spawn } from "node:child_process"

const SETTINGS = {}

// A report is sent back at most this often, whatever the replies say.
const MAX_REWORKS = 3

// The folders that a copy of this plugin serves. Those of a user and of a project are loaded side by side.
const served = (globalThis[Symbol.for("subwarden")] ??= new Set())

// Resolves to the reply, or to undefined if there is none in time.
const run = (payload, timeout) =>
  new Promise((resolve) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], windowsHide: true }
    const child = spawn(SETTINGS.binary, SETTINGS.arguments, options)
    const timer = setTimeout(() => (child.kill("SIGKILL"), resolve()), timeout)
    const end = (text) => (clearTimeout(timer), resolve(text))
    const chunks = []
    child.on("error", () => end())
    child.on("close", (code) => end(code === 0 ? Buffer.concat(chunks).toString() || "{}" : undefined))
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  }).then((text) => text && JSON.parse(text))

export const Subwarden = async ({ client, directory }) => {
  if (served.has(directory)) return {}
  served.add(directory)

  // What OpenCode has said of each session, and does not repeat in later calls.
  const sessions = new Map()
  const session = (id) => sessions.get(id) ?? sessions.set(id, { settled: new Set(), subtasks: 0 }).get(id)

  const ancestorsOf = async (id, signal) => {
    const known = session(id)
    known.info ??= (await client.session.get({ path: { id }, signal, throwOnError: true })).data
    return known.info.parentID ? [known.info.parentID, ...(await ancestorsOf(known.info.parentID, signal))] : []
  }

  const deliver = async (id, call, deadline) => {
    const left = () => Math.max(deadline - Date.now(), 0)
    const isResumed = !session(id).info
    const common = { sessionID: id, directory, ancestors: await ancestorsOf(id, AbortSignal.timeout(left())) }
    const send = async (call) => {
      const reply = await run({ ...common, ...call }, left())
      // Nothing waits for a toast, since it may never be shown.
      const toast = { title: "Subwarden", message: reply?.message, variant: "warning" }
      if (reply?.message) client.tui.showToast({ body: toast }).catch(() => {})
      return reply
    }
    if (isResumed) await send({ hook: "session.resumed" })
    return send(call)
  }

  // OpenCode does not wait for events, so one queue keeps all calls in order. A call's time includes its wait.
  let queue = Promise.resolve()
  const forward = (id, call) => {
    const deadline = Date.now() + SETTINGS.timeoutMs
    return (queue = queue.then(() => deliver(id, call, deadline)).catch(() => {}))
  }

  const isWanted = (type, { info, part }, known) => {
    if (type === "message.updated") return known.info?.parentID && info.time?.completed && info.role === "assistant"
    if (type !== "message.part.updated") return /^session\.(created|idle|error|compacted)$/.test(type)
    const status = part.state?.status
    const isNews = status === "error" || (status === "running" && part.tool === "task" && part.state.metadata)
    // A part is sent again whenever it changes. The error of a call that we denied is no news either.
    const key = `${status} ${part.callID}`
    return isNews && !known.settled.has(key) && known.settled.add(key)
  }

  const onEvent = ({ type, properties }) => {
    const id = properties?.sessionID
    if (!id) return
    if (type === "session.deleted") return void sessions.delete(id)
    const known = session(id)
    if (type === "session.created") known.info = properties.info
    if (type === "session.status") known.busy = properties.status?.type !== "idle"
    if (properties.part?.type === "text" && properties.part.time?.end) known.lastText = properties.part.text
    if (!isWanted(type, properties, known)) return
    const isIdle = type === "session.idle"
    forward(id, { hook: type, properties, lastText: isIdle ? known.lastText : undefined })
    if (isIdle) Object.assign(known, { lastText: undefined, settled: new Set() })
  }

  const review = async (input, output) => {
    const { sessionId: child, model } = output.metadata
    for (let reworks = 0; ; reworks++) {
      const reply = await forward(input.sessionID, { hook: "task.report", input, output, resubmitted: reworks > 0 })
      output.output = reply?.output ?? output.output
      if (!reply?.sendBack || reworks === MAX_REWORKS) return
      const body = { agent: input.args.subagent_type, model, parts: [{ type: "text", text: reply.sendBack }] }
      const answer = await client.session.prompt({ path: { id: child }, body })
      const report = answer.data?.parts?.findLast((part) => part.type === "text")?.text
      const inside = /(?<=<task_result>\n)[^]*(?=\n<\/task_result>)/
      if (report !== undefined) output.output = output.output.replace(inside, () => report)
    }
  }

  // OpenCode takes any exception for a denial, so a fault in this plugin must not get out.
  const guarded = (hook) => async (input, output) => {
    try {
      return await hook(input, output)
    } catch {}
  }

  const beforeTool = guarded(async (input, output) => {
    const known = session(input.sessionID)
    const isSubtask = known.subtasks > 0 && input.callID.startsWith("prt_")
    if (isSubtask) known.subtasks--
    const reply = await forward(input.sessionID, { hook: "tool.execute.before", input, output, isSubtask })
    // A denial of a subtask command's call would end this turn and the next with a server error.
    if (isSubtask) return
    const isClosed = !reply && SETTINGS.failClosed && input.tool === "task"
    const denial = isClosed ? "Subwarden cannot run, so no subagent may start." : reply?.deny
    if (denial) known.settled.add(`error ${input.callID}`)
    // OpenCode keeps using the same object.
    if (reply?.args) Object.keys(output.args).forEach((key) => delete output.args[key])
    Object.assign(output.args, reply?.args)
    return denial
  })

  return {
    event: guarded(({ event }) => onEvent(event)),
    "command.execute.before": guarded((input) => void (session(input.sessionID).command = input)),
    "chat.message": guarded(async (input, output) => {
      const known = session(input.sessionID)
      const { command, busy } = known
      known.command = undefined
      known.subtasks += output.parts.filter((part) => part.type === "subtask").length
      // An attached file can be very large, and is never the user's words.
      const parts = output.parts.map(({ url, source, ...part }) => (part.synthetic ? { ...part, text: "" } : part))
      const call = { hook: "chat.message", input, output: { message: output.message, parts }, command, busy }
      const text = (await forward(input.sessionID, call))?.context
      // Parts are ordered by their ids.
      const { id, sessionID, messageID } = output.parts.at(-1)
      if (text) output.parts.push({ id: `${id}s`, sessionID, messageID, type: "text", synthetic: true, text })
    }),
    "tool.execute.before": async (input, output) => {
      const denial = await beforeTool(input, output)
      if (denial) throw new Error(denial)
    },
    "tool.execute.after": guarded(async (input, output) => {
      const hasReport = input.tool === "task" && output.metadata?.sessionId && !output.metadata.background
      if (hasReport) await review(input, output)
      const text = (await forward(input.sessionID, { hook: "tool.execute.after", input, output }))?.context
      if (text && Array.isArray(output.content)) output.content.push({ type: "text", text })
      else if (text) output.output = `${output.output}\n\n${text}`
    }),
    dispose: async () => {
      served.delete(directory)
      await queue
    },
  }
}
