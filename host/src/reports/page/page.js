"use strict";

const audit = JSON.parse(document.getElementById("audit").textContent);
const { summary, kpis, threads, findings, days, warnings, skipped } = audit;
const badgeLabels = Object.entries(JSON.parse(document.getElementById("badges").textContent));

// The keys are those of a day in the document, and the classes that carry the colours.
const SERIES = [
  ["root", "Main agents"], ["subagent", "Subagents"], ["guardian", "Guardian reviews"], ["internal", "Client's own work"],
];
const CATEGORIES = {
  root: { series: "root", name: "main agent", rank: 0 },
  subagent: { series: "subagent", name: "subagent", rank: 1 },
  host_guardian_review: { series: "guardian", name: "guardian review", rank: 2 },
  host_internal_other: { series: "internal", name: "client's own work", rank: 3 },
  unknown: { series: "unknown", name: "unknown thread", rank: 4 },
};
const DAY_MS = 86_400_000;
const MAX_INDENT = 6;

// Formatting

const exact = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 }).format;
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;
const percent = new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 1 }).format;
const dateFormat = (options) => new Intl.DateTimeFormat("en-GB", options).format;
// A day is already in the user's time zone, so the browser must not shift it again.
const calendarDay = dateFormat({ dateStyle: "medium", timeZone: "UTC" });
const dayAndTime = dateFormat({ dateStyle: "medium", timeStyle: "short" });
const instant = dateFormat({ dateStyle: "medium", timeStyle: "long" });

const count = (number, noun) => `${exact(number)} ${noun}${number === 1 ? "" : "s"}`;
const sum = (items, value) => items.reduce((total, item) => total + (value(item) ?? 0), 0);
const phrases = (...parts) => parts.filter(Boolean).join(" · ");
const dayRange = (from, to) => (from === to ? calendarDay(from) : `${calendarDay(from)} to ${calendarDay(to)}`);
const wholePeriod = () => dayRange(Date.parse(days[0].date), Date.parse(days.at(-1).date));
const totalOf = (amounts) => sum(SERIES, ([key]) => amounts[key]);
const categoryOf = (thread) => CATEGORIES[thread.category] ?? CATEGORIES.unknown;
const labelOf = (thread) => thread.taskName || thread.agentPath?.split("/").at(-1) || thread.agentRole || categoryOf(thread).name;
const projectName = (path) => path?.split(/[\\/]/).findLast(Boolean);

function duration(ms) {
  if (ms < 0) return `−${duration(-ms)}`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return ms > 0 && ms < 1000 ? `${Math.round(ms)} ms` : `${seconds} s`;
  const [amount, unit, lesser] = seconds < 3600 ? [seconds, "min", "s"] : [Math.round(seconds / 60), "h", "min"];
  return `${exact(Math.floor(amount / 60))} ${unit}${amount % 60 ? ` ${amount % 60} ${lesser}` : ""}`;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Building blocks

const byId = (id) => document.getElementById(id);

// `append` makes text nodes of strings, so nothing that passes through here is parsed as markup.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

// Text from a log. Isolation alone would still let an override reverse the rest of a message.
function logText(text, limit = 120, selector = "bdi") {
  const clipped = text.length > limit ? `${text.slice(0, limit).replace(/\p{Surrogate}$/u, "")}…` : text;
  return element(selector, clipped.replace(/[\u202a-\u202e\u2066-\u2069]|[^\P{Cc}\t\n]/gu, "\ufffd"));
}

const term = (name, ...value) => element("div", element("dt", name), element("dd", ...value));
const badge = (text, tone = "plain") => element(`span.badge.${tone}`, text);

// A disclosure whose body is built when it first opens. `expand` does so at once: `toggle` fires later.
function disclosure(selector, head, build) {
  const node = element(selector, head);
  let body;
  const fill = () => (body ??= node.appendChild(build()));
  node.addEventListener("toggle", fill);
  node.expand = () => {
    node.open = true;
    return fill();
  };
  return node;
}

// Only one page is in the document at a time. `reveal` turns to an item and returns its node.
function paged(items, size, noun, render, wrap = (nodes) => element("div", ...nodes)) {
  const page = Object.assign(element("div.page"), { tabIndex: -1 });
  const [position, previous, next] = [element("span"), element("button", "Previous"), element("button", "Next")];
  const node = element("div", page, items.length > size && element("div.pager", position, previous, next));
  let first, nodes;
  function show(index) {
    first = index - (index % size);
    nodes = items.slice(first, first + size).map(render);
    page.replaceChildren(wrap(nodes));
    position.textContent = `${exact(first + 1)}–${exact(first + nodes.length)} of ${count(items.length, noun)}`;
    previous.disabled = first === 0;
    next.disabled = first + size >= items.length;
    return nodes[index - first];
  }
  function turn(step) {
    show(first + step);
    page.focus({ preventScroll: true });
    if (page.getBoundingClientRect().top < 0) page.scrollIntoView();
  }
  previous.addEventListener("click", () => turn(-size));
  next.addEventListener("click", () => turn(size));
  node.reveal = (item) => nodes[items.indexOf(item) - first] ?? show(items.indexOf(item));
  show(0);
  return node;
}

function stack(amounts) {
  const total = totalOf(amounts);
  const part = ([key]) => amounts[key] > 0 && styled(element(`span.${key}`), { flex: `${(100 * amounts[key]) / total} 1 0` });
  return element("span.stack", ...SERIES.map(part));
}

// Overview

function headline() {
  const { subagents, subagentTotalTokens: theirs, rootTotalTokens: main, subagentToRootTokenRatio: ratio } = summary;
  if (!threads.length) return "No sessions were found.";
  if (!subagents) return `No subagents were found in ${count(sessions.size, "session")}.`;
  if (!theirs) return `${count(subagents, "subagent")} started, with no tokens on record.`;
  const used = `${count(subagents, "subagent")} used ${compact(theirs)} tokens`;
  if (!ratio) return `${used}; the logs give no count for a main agent.`;
  const share = ratio >= 1 ? `${exact(ratio)} times` : `${ratio < 0.001 ? "under 0.1%" : percent(ratio)} of`;
  return `${used}, ${share} the main ${summary.rootThreads === 1 ? "agent’s" : "agents’"} ${compact(main)}.`;
}

function caveat() {
  if (!threads.length) return "Give the audit a file or folder of Codex, Claude Code or Copilot logs, or loosen its filters.";
  const gaps = [
    [summary.uncertainThreads, "thread", "with uncertain counts"],
    [threads.filter((thread) => thread.totalTokens == null).length, "thread", "with no token count"],
    [summary.missingChildren, "subagent log", "missing"],
    [skipped.length, "file", "skipped"],
  ].filter(([number]) => number);
  return gaps.length ? `Gaps in the logs: ${gaps.map(([number, noun, gap]) => `${count(number, noun)} ${gap}`).join(", ")}.` : "";
}

function renderOverview() {
  const figure = (name, value, note) => term(name, element("b", value), element("span.muted", note));
  const some = (number, word) => number > 0 && `${exact(number)} ${word}`;
  const outcomes = phrases(
    some(summary.failedSpawns, "failed"), some(summary.retrySpawns, summary.retrySpawns === 1 ? "retry" : "retries"),
    some(summary.rejectedSpawns, "rejected"), some(summary.deniedSpawns, "denied"));
  byId("figures").append(
    figure("Subagents", exact(summary.subagents), phrases(outcomes, `depth ${summary.maxDepth}`)),
    figure("Without an opt-in", exact(summary.spawnsWithoutOptIn), `of ${count(summary.subagents, "subagent")}`),
    figure("All tokens", compact(summary.totalTokens), summary.inputTokens && `${percent(summary.cachedInputTokens / summary.inputTokens)} of input was cached`),
    figure("Time at work", duration(summary.wallClockMs), `over ${count(summary.rootTurns, "main-agent turn")}`));
  const kpi = (name, value, format, absent = "n/a") => term(name, value == null ? element("span.muted", absent) : format(value));
  byId("kpis").append(
    kpi("Subagents per main-agent turn", kpis.subagentsPerRootTurn, exact),
    kpi("Subagent to main-agent tokens", kpis.subagentToRootTokenRatio, (ratio) => `${exact(ratio)}×`),
    kpi("Subagent input that was cached", kpis.subagentCachedInputRatio, percent),
    kpi("Successful subagents", kpis.successfulSubagentRate, percent),
    kpi("Failed spawns", kpis.failedSpawnRate, percent),
    kpi("Retries (inferred)", kpis.retryRate, percent),
    kpi("Full-history spawns", kpis.fullHistorySpawnRate, percent),
    kpi("Nested spawns", kpis.nestedDelegationRate, percent),
    kpi("Guardian reviews", kpis.hostGuardianReviewCount, exact),
    kpi("Subagent time that overlapped", kpis.subagentOverlapMs, duration),
    kpi("Time saved by subagents", kpis.subagentWallClockSavedMs, duration, "needs a second run"));
}

// Findings and files

function threadLink(sessionId, threadId) {
  const thread = sessions.get(sessionId)?.threads.get(threadId);
  if (!thread) return logText(threadId);
  const link = Object.assign(element("a", logText(labelOf(thread), 60)), { href: "#sessions" });
  link.addEventListener("click", (event) => {
    event.preventDefault();
    // An entry in the history lets Back return to the link.
    history.pushState(null, "", "#sessions");
    revealThread(thread);
  });
  return link;
}

function findingEntry(finding) {
  const session = sessions.size > 1 && sessions.get(finding.sessionId);
  const place = session && element("div.muted.clip", logText(session.name, 24), session.start && ` · ${dayAndTime(session.start)}`);
  return element("div.entry", element("div", threadLink(finding.sessionId, finding.threadId), place), element("p", logText(finding.message, 500)));
}

function renderFindings() {
  const groups = [...groupBy(findings, (finding) => finding.rule)].sort(([, a], [, b]) => b.length - a.length);
  for (const [rule, group] of groups) {
    group.sort((a, b) => (b.tokens ?? 0) - (a.tokens ?? 0));
    const head = element("summary", element("b", group[0].title), badge(exact(group.length), "warn"), element("span.rule", rule));
    byId("rules").append(disclosure("details.fold", head, () => paged(group, 10, "finding", findingEntry)));
  }
  if (!groups.length) byId("rules").append(element("p.note", "No rule found anything in these logs."));
}

function renderFiles() {
  const entry = ({ path, reason }) => element("div.entry", element("p", logText(path, 400)), element("p", logText(reason, 1000)));
  for (const [title, noun, remarks] of [["Warnings", "warning", warnings], ["Skipped files", "file", skipped]]) {
    if (!remarks.length) continue;
    const head = element("summary", element("b", title), badge(exact(remarks.length)));
    const fold = byId("remarks").appendChild(disclosure("details.fold", head, () => paged(remarks, 20, noun, entry)));
    if (remarks.length <= 5) fold.expand();
  }
}

// Tokens by day

function showLegend(period, included) {
  const entry = ([key, name]) => element("div", element(`span.swatch.${key}`), name, element("b", exact(sum(included, (day) => day[key]))));
  byId("period").textContent = period;
  byId("legend").replaceChildren(...SERIES.map(entry));
}

// A few columns would be lost in the width of the page, so a few days are drawn as rows.
function dayRows() {
  const most = Math.max(1, ...days.map(totalOf));
  return days.map((day) => {
    const date = calendarDay(Date.parse(day.date));
    const bar = styled(stack(day), { width: percent(totalOf(day) / most) });
    const row = element("div.day", element("span.muted", date), bar, element("span.number", compact(totalOf(day))));
    row.addEventListener("pointerenter", () => showLegend(date, [day]));
    return row;
  });
}

// Idle days keep their place. Days are merged into weeks when a column would be too thin to see.
function dayColumns(width) {
  const [first, last] = [days[0], days.at(-1)].map((day) => Date.parse(day.date));
  const span = (last - first) / DAY_MS + 1;
  const room = Math.max(30, width / 2.5);
  const step = span <= room ? 1 : 7 * Math.ceil(span / room / 7);
  const groups = groupBy(days, (day) => Math.floor((Date.parse(day.date) - first) / DAY_MS / step));
  const most = Math.max(4, ...[...groups.values()].map((group) => sum(group, totalOf)));
  const magnitude = 10 ** Math.floor(Math.log10(most / 4));
  const interval = magnitude * [1, 2, 2.5, 5, 10].find((factor) => 4 * factor * magnitude >= most);
  const top = Math.ceil(most / interval) * interval;
  const plot = element(span / step > width / 6 ? "div.columns.dense" : "div.columns");
  for (let level = 0; level <= top; level += interval) {
    plot.append(styled(element("div.level", element("span.number", compact(level))), { bottom: percent(level / top) }));
  }
  for (let index = 0; index * step < span; index++) {
    const group = groups.get(index) ?? [];
    const from = first + index * step * DAY_MS;
    const amounts = Object.fromEntries(SERIES.map(([key]) => [key, sum(group, (day) => day[key])]));
    const column = plot.appendChild(element("div.column", styled(stack(amounts), { height: percent(totalOf(amounts) / top) })));
    column.addEventListener("pointerenter", () => showLegend(dayRange(from, Math.min(last, from + (step - 1) * DAY_MS)), group));
  }
  Object.assign(plot, { role: "img", ariaLabel: "Stacked columns of tokens. The table below has the same figures." });
  const unit = element("span", step === 1 ? "1 day a column" : `${step} days a column`);
  return [plot, element("div.axis", element("span", calendarDay(first)), unit, element("span", calendarDay(last)))];
}

function dayTable() {
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  const head = element("thead", row("th", ["Day", ...SERIES.map(([, name]) => name)]));
  const dayRow = (day) => row("td", [calendarDay(Date.parse(day.date)), ...SERIES.map(([key]) => exact(day[key]))]);
  return paged([...days].reverse(), 31, "day", dayRow, (rows) => element("div.scroll", element("table", head, element("tbody", ...rows))));
}

function renderTokens() {
  const plot = byId("plot");
  const draw = () => plot.replaceChildren(...(days.length <= 7 ? dayRows() : dayColumns(plot.clientWidth - 48)));
  const showTotals = () => showLegend(wholePeriod(), days);
  // A finger leaves as it lifts, which would undo its choice at once.
  plot.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && showTotals());
  addEventListener("resize", draw);
  byId("day-table").append(disclosure("details.fold", element("summary", "Show as a table"), dayTable));
  showTotals();
  draw();
}

// Sessions

// Depth first and without recursion. A thread whose parent is absent, or in a cycle, starts a tree.
function treeOrder(members, known) {
  const startOf = (thread) => Date.parse(thread.startedAt) || 0;
  const sorted = [...members].sort((a, b) => categoryOf(a).rank - categoryOf(b).rank || startOf(a) - startOf(b));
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

function describeSession(id, members) {
  const known = new Map(members.map((thread) => [thread.threadId, thread]));
  const times = members.flatMap((thread) => [thread.startedAt, thread.endedAt]).map(Date.parse).filter(Number.isFinite).sort((a, b) => a - b);
  const amounts = {};
  for (const [key] of SERIES) amounts[key] = sum(members, (thread) => (categoryOf(thread).series === key ? thread.totalTokens : 0));
  return {
    id, amounts, threads: known, rows: treeOrder(members, known), start: times[0], end: times.at(-1), client: members[0].client,
    name: projectName(members.find((thread) => thread.project)?.project) ?? "Unknown project",
    tokens: members.some((thread) => thread.totalTokens != null) ? sum(members, (thread) => thread.totalTokens) : null,
    subagents: members.filter((thread) => thread.category === "subagent").length,
    findings: sum(members, (thread) => thread.findings.length),
  };
}

function badgesOf({ thread, parent }) {
  return [
    thread.status === "failed" && ["failed", "bad"],
    thread.status === "cancelled" && ["cancelled"],
    ...badgeLabels.map(([rule, label]) => thread.findings.includes(rule) && [label, "warn"]),
    thread.retryOf && ["retry (inferred)"],
    thread.forkTurns === "all" && ["full history"],
    thread.tokensUncertain && ["uncertain"],
    thread.parentThreadId && !parent && ["parent missing"],
  ].filter(Boolean);
}

function timeline(thread, session) {
  const [start, end] = [thread.startedAt ?? thread.endedAt, thread.endedAt].map(Date.parse);
  if (Number.isNaN(start)) return element("span.track.untimed", "no times in the log");
  const share = (ms) => `${(100 * Math.max(0, ms)) / (session.end - session.start || 1)}%`;
  const bar = styled(element("span.bar"), { left: `min(${share(start - session.start)}, 100% - 4px)` });
  if (Number.isNaN(end)) bar.classList.add("unfinished");
  else bar.style.width = share(end - start);
  const title = `${instant(start)}, ${Number.isNaN(end) ? "with no end in the log" : `for ${duration(Math.max(0, end - start))}`}`;
  return Object.assign(element("span.track", bar), { title });
}

function fieldValue(thread, key, value) {
  if (key === "retryOf" || key === "parentThreadId") return threadLink(thread.sessionId, value);
  if (key.endsWith("At") && Date.parse(value)) return instant(Date.parse(value));
  if (typeof value === "number") return key.endsWith("Ms") ? duration(value) : exact(value);
  return logText([value].flat().join(", "), 1000);
}

// The fields come from the document itself, so that one added later shows up too.
function threadFields(thread) {
  const names = { retryOf: "Retry of (inferred)", parentThreadId: "Parent", wallClockMs: "Time at work" };
  const nameOf = (key) => names[key] ?? key[0].toUpperCase() + key.slice(1).replace(/[A-Z]/g, " $&").toLowerCase();
  const list = element("dl.fields");
  const absent = [];
  for (const [key, value] of Object.entries(thread)) {
    if (value == null || value.length === 0) absent.push(nameOf(key).toLowerCase());
    else list.appendChild(term(nameOf(key), fieldValue(thread, key, value))).classList.toggle("wide", String(value).length > 19);
  }
  if (absent.length) list.appendChild(term("No value for", absent.join(", "))).classList.add("full");
  return list;
}

function threadRow(row, session) {
  const { thread } = row;
  const { series, name } = categoryOf(thread);
  const swatch = Object.assign(element("span.swatch"), { role: "img", title: name });
  const effort = thread.reasoningEffort && element("span.clip", thread.model && "· ", logText(thread.reasoningEffort, 20));
  const head = element("summary.row",
    element("span.name", element("span.label", swatch, logText(labelOf(thread), 120, "bdi.clip")), ...badgesOf(row).map((parts) => badge(...parts))),
    element("span.model", logText(thread.model ?? "", 60, "bdi.clip"), effort),
    timeline(thread, session),
    thread.totalTokens == null ? element("span.number.muted", "no count") : element("span.number", exact(thread.totalTokens)));
  const node = disclosure(`details.thread.${series}${row.parent ? ".child" : ""}`, head, () => threadFields(thread));
  node.dataset.thread = thread.threadId;
  return styled(node, { "--indent": Math.min(row.level, MAX_INDENT) });
}

function sessionCard({ session, rows }) {
  const facts = phrases(session.start && dayAndTime(session.start), count(session.subagents, "subagent"), session.findings && count(session.findings, "finding"));
  const head = element("summary",
    element("span.title",
      element("div.clip", element("b", logText(session.name, 60)), " ", element("span.muted", logText(session.client, 30), " · ", logText(session.id, 13))),
      element("span.muted", facts)),
    element("span.share.number", ...(session.tokens == null ? ["no count"] : [element("b", compact(session.tokens)), " tokens", stack(session.amounts)])));
  const ticks = session.end > session.start ? ["start", `+${duration(session.end - session.start)}`] : [];
  const heading = () => element("div.row.heading",
    element("span", "Thread"), element("span", "Model · effort"), element("span.axis", ...ticks.map((tick) => element("span", tick))), element("span.number", "Own tokens"));
  return disclosure("details.fold.card.session", head, () =>
    paged(rows, 50, "thread", (row) => threadRow(row, session), (nodes) => element("div", heading(), ...nodes)));
}

function searchText(row) {
  const { thread } = row;
  const { threadId, sessionId, client, project, agentPath, agentRole, model, reasoningEffort, status } = thread;
  const fields = [threadId, sessionId, client, project, agentPath, agentRole, model, reasoningEffort, status, ...thread.findings];
  return [labelOf(thread), categoryOf(thread).name, ...fields, ...badgesOf(row).map(([text]) => text)].join("\n").toLowerCase();
}

// The ancestors of a match stay, so that the indentation still tells who spawned it.
function matchingRows(session, words) {
  if (!words.length) return session.rows;
  const kept = new Set();
  for (const row of session.rows) {
    row.text ??= searchText(row);
    if (!words.every((word) => row.text.includes(word))) continue;
    for (let next = row; next && !kept.has(next); next = next.parent) kept.add(next);
  }
  return session.rows.filter((row) => kept.has(row));
}

function listSessions() {
  const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const order = byId("sort").value;
  const views = [...sessions.values()]
    .filter((session) => session.subagents || !byId("delegating").checked)
    .sort((a, b) => (b[order] ?? 0) - (a[order] ?? 0))
    .map((session) => ({ session, rows: matchingRows(session, words) }))
    .filter((view) => view.rows.length);
  const shown = sum(views, (view) => view.rows.length);
  const list = paged(views, 20, "session", (view) => {
    const card = sessionCard(view);
    if (shown <= 100 || words.length || view === views[0]) card.expand();
    return card;
  });
  byId("session-list").replaceChildren(list);
  byId("matches").textContent = views.length
    ? `${count(shown, "thread")} in ${count(views.length, "session")}. Open a thread to see all its fields.`
    : "No session matches.";
  listing = { views, list };
}

function revealThread(thread) {
  const isTarget = (row) => row.thread === thread;
  const findView = () => listing.views.find((view) => view.rows.some(isTarget));
  if (!findView()) {
    byId("filter").value = "";
    byId("delegating").checked = false;
    listSessions();
  }
  const view = findView();
  const node = listing.list.reveal(view).expand().reveal(view.rows.find(isTarget));
  node.expand();
  node.scrollIntoView({ block: "center" });
  node.firstChild.focus({ preventScroll: true });
}

function renderSessions() {
  for (const id of ["filter", "sort", "delegating"]) byId(id).addEventListener("input", listSessions);
  listSessions();
}

// The page

function renderSection(id, wanted, render) {
  if (!wanted) return;
  byId(id).hidden = false;
  render();
  const title = byId(id).querySelector("h2")?.textContent;
  if (title) byId("contents").append(Object.assign(element("a", title), { href: `#${id}` }));
}

const sessions = new Map([...groupBy(threads, (thread) => thread.sessionId)].map(([id, members]) => [id, describeSession(id, members)]));
let listing;

days.sort((a, b) => Date.parse(a.date) - Date.parse(b.date));
byId("scope").textContent = threads.length ? phrases(days.length && wholePeriod(), count(sessions.size, "session"), count(threads.length, "thread")) : "";
byId("headline").textContent = headline();
byId("caveat").textContent = caveat();
renderSection("overview", threads.length, renderOverview);
renderSection("findings", threads.length, renderFindings);
renderSection("tokens", days.length, renderTokens);
renderSection("sessions", threads.length, renderSessions);
renderSection("files", warnings.length + skipped.length, renderFiles);
document.body.dataset.ready = "true";
