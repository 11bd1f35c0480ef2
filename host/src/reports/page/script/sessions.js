// The list of sessions.

// With no more threads than this, every session starts open.
const MAX_THREADS_OPEN = 100;
// A search opens the sessions with no more matches than this. Opening them all would make typing slow.
const MAX_MATCHES_OPEN = 10;

const SESSION_ORDERS = new Map([
  ["subagent", (view) => view.totals.subagent],
  ["all", (view) => view.totals.all],
  ["cost", (view) => view.totals.estimate.cost ?? -1],
  ["subagents", (view) => view.subagents],
  ["findings", (view) => view.findings.length],
  ["start", (view) => view.session.start ?? 0],
]);

// The ancestors of a match stay, so that the indentation still tells who started it.
function rowsWithAncestors(view) {
  const kept = new Set();
  for (const row of view.rows) for (let next = row; next && !kept.has(next); next = next.parent) kept.add(next);
  return view.session.rows.filter((row) => kept.has(row));
}

function sessionTokens({ session, rows, totals, subagents }) {
  if (rows.every((row) => row.thread.totalTokens == null)) return ["no count"];
  const amount = (tokens, unit, note) => [element("b", compact(tokens)), ` ${unit}`, element("div.muted", note), stack(totals)];
  if (!totals.subagent) return amount(totals.all, "tokens", subagents && "none on record for subagents");
  const share = `${percent(totals.subagent / totals.all)} of ${compact(totals.all)}`;
  return amount(totals.subagent, "subagent tokens", hasMainCount(session) ? share : "no count for the main agent");
}

function sessionBody(view) {
  const [rows, scale] = [rowsWithAncestors(view), timeScale(view.session)];
  const heading = () => element("div.row.heading",
    element("span", "Thread"), element("span", "Model · effort"),
    element("span.axis", ...scale.ticks.map((tick) => element("span", tick))), element("span.number", "Own tokens"));
  const render = (row) => threadRow(row, view.usage.get(row), scale);
  const list = paged(`session ${view.session.id}`, rows, 50, "thread", render, (nodes) => element("div", heading(), ...nodes));
  const rule = (findings) => element("li", logText(findings[0].title), " ", badge(exact(findings.length), "warn"));
  const findings = view.findings.length && element("ul.session-findings", ...findingsByRule(view.findings).map(rule));
  return Object.assign(element("div", findings, list), { reveal: list.reveal });
}

function sessionCard(view, startsOpen) {
  const { session, subagents, findings, totals } = view;
  const facts = phrases(
    session.start && dayAndTime(session.start),
    subagents && count(subagents, "subagent"),
    findings.length && count(findings.length, "finding"),
    hasPrices && totals.all && `estimate: ${estimateText(totals.estimate)}`);
  const name = element("b", logText(projectNames.get(session.project), 60));
  const head = element("summary",
    element("span.title",
      element("div.clip", name, " ", element("span.muted", logText(session.client, 30), " · ", logText(session.id, 13))),
      element("span.muted", facts)),
    element("span.share.number", ...sessionTokens(view)));
  const card = fold(`session ${session.id}`, "details.fold.card.session-card", head, () => sessionBody(view), startsOpen);
  card.dataset.session = session.id;
  return card;
}

// Returns a function that opens a listed session or one of its rows, and returns its node.
function renderSessions(selection) {
  const order = SESSION_ORDERS.has(choices.sort) ? choices.sort : DEFAULT_CHOICES.sort;
  const size = SESSION_ORDERS.get(order);
  const views = selection.views.filter((view) => view.subagents || !choices.delegating);
  views.sort((a, b) => size(b) - size(a) || b.totals.all - a.totals.all);
  const shown = sum(views, (view) => view.rows.length);
  const startsOpen = (view, index) => index === 0 || shown <= MAX_THREADS_OPEN || (selection.isSearched && view.rows.length <= MAX_MATCHES_OPEN);
  const list = paged("sessions", views, 20, "session", (view, index) => sessionCard(view, startsOpen(view, index)));
  byId("sort").value = order;
  fill("session-list", list);
  const matches = `${count(shown, "thread")} in ${count(views.length, "session")}. Open a thread to see its findings and fields.`;
  fill("matches", views.length ? matches : "No session matches.");
  return (session, row) => {
    const view = views.find((candidate) => candidate.session === session);
    if (!view || (row && !rowsWithAncestors(view).includes(row))) return null;
    const card = list.reveal(view);
    const node = row ? card.expand().reveal(row) : card;
    node.expand();
    return node;
  };
}
