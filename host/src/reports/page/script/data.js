// Reads the audit, and arranges its threads into sessions.

const audit = JSON.parse(document.getElementById("audit").textContent);
const { summary } = audit;
const badgeLabels = new Map(Object.entries(JSON.parse(document.getElementById("badges").textContent)));
const hasPrices = summary.estimatedCost != null || summary.unpricedModels?.length > 0;

// The keys are also the classes that carry the colours.
const SERIES = [
  ["root", "Main agents"], ["subagent", "Subagents"], ["guardian", "Guardian reviews"], ["internal", "Client's own work"],
];
const CATEGORIES = {
  root: { series: "root", name: "main agent", rank: 0 },
  subagent: { series: "subagent", name: "subagent", rank: 1 },
  host_guardian_review: { series: "guardian", name: "guardian review", rank: 2 },
  host_internal_other: { series: "internal", name: "client's own work", rank: 3 },
  unknown: { series: "internal", name: "unknown thread", rank: 4 },
};
const UNKNOWN_PROJECT = "Unknown project";

const categoryOf = (thread) => CATEGORIES[thread.category] ?? CATEGORIES.unknown;
const isSubagent = (thread) => thread.category === "subagent";
const isMainAgent = (thread) => thread.category === "root";
const hasMainCount = (session) => session.rows.some(({ thread }) => isMainAgent(thread) && thread.totalTokens != null);

// A subagent with no name is told from the others by the end of its id, as on the command line.
function labelOf(thread) {
  const name = thread.taskName || thread.agentPath?.split("/").at(-1);
  if (name) return name;
  return isSubagent(thread) ? `${thread.agentRole || "subagent"} ${thread.threadId.slice(-6)}` : thread.agentRole || categoryOf(thread).name;
}

function localStartDate(thread) {
  const start = new Date(thread.startedAt ?? NaN);
  return Number.isNaN(start.getTime()) ? null : isoDate(start - start.getTimezoneOffset() * 60_000);
}

// Returns one record for each model and day. A thread or a model with no such detail counts whole, on its first day.
function usageOf(thread, session) {
  const models = thread.models?.length ? thread.models : thread.totalTokens ? [thread] : [];
  return models.flatMap((part) => {
    const record = (date, counts) => ({ thread, session, model: part.model, date, counts });
    return part.days?.length ? part.days.map((day) => record(day.date, day)) : [record(localStartDate(thread), part)];
  });
}

// The walk is depth first and has no recursion. A thread whose parent is absent, or in a cycle, starts a tree.
function treeOrder(threads) {
  const known = new Set(threads.map((thread) => thread.threadId));
  const startOf = (thread) => Date.parse(thread.startedAt) || 0;
  const sorted = [...threads].sort((a, b) => categoryOf(a).rank - categoryOf(b).rank || startOf(a) - startOf(b));
  const children = groupBy(sorted, (thread) => thread.parentThreadId);
  const rows = new Map();
  for (const top of [...sorted.filter((thread) => !known.has(thread.parentThreadId)), ...sorted]) {
    const pending = [{ thread: top, level: 0 }];
    while (pending.length) {
      const row = pending.pop();
      if (rows.has(row.thread)) continue;
      rows.set(row.thread, row);
      for (const thread of [...(children.get(row.thread.threadId) ?? [])].reverse()) pending.push({ thread, parent: row, level: row.level + 1 });
    }
  }
  return [...rows.values()];
}

// A row is a thread with its place in the tree, its usage and its findings.
function describeSession(id, threads, findings) {
  const times = threads.flatMap((thread) => [thread.startedAt, thread.endedAt]).map(Date.parse).filter(Number.isFinite).sort((a, b) => a - b);
  const project = threads.find((thread) => thread.project)?.project ?? null;
  const session = { id, project, times, start: times[0], client: threads[0].client, rows: treeOrder(threads) };
  const findingsByThread = groupBy(findings, (finding) => finding.threadId);
  for (const row of session.rows) {
    row.usage = usageOf(row.thread, session);
    row.findings = findingsByThread.get(row.thread.threadId) ?? [];
  }
  session.rowsById = new Map(session.rows.map((row) => [row.thread.threadId, row]));
  return session;
}

function readSessions() {
  const findings = groupBy(audit.findings, (finding) => finding.sessionId);
  const threads = [...groupBy(audit.threads, (thread) => thread.sessionId)];
  return new Map(threads.map(([id, members]) => [id, describeSession(id, members, findings.get(id) ?? [])]));
}

// A project is named by its folder, with as many parent folders as tell it from the others.
function nameProjects(paths) {
  const names = new Map([[null, UNKNOWN_PROJECT]]);
  for (let depth = 1, unnamed = paths; unnamed.length; depth++) {
    const tailOf = (path) => {
      const folders = path.split(/[\\/]/).filter(Boolean);
      return depth > folders.length ? path : folders.slice(-depth).join("/");
    };
    for (const [name, sharing] of groupBy(unnamed, tailOf)) if (sharing.length === 1) names.set(sharing[0], name);
    unnamed = unnamed.filter((path) => !names.has(path));
  }
  return names;
}

const sessions = readSessions();
const projects = [...new Set([...sessions.values()].map((session) => session.project))];
const projectNames = nameProjects(projects.filter(Boolean));
