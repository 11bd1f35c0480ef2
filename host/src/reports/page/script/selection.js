// Applies the reader's filters. Every section is drawn from the result.

function badgesOf({ thread, parent }) {
  return [
    thread.status === "failed" && ["failed", "bad"],
    thread.status === "cancelled" && ["cancelled"],
    ...[...badgeLabels].map(([rule, label]) => thread.findings.includes(rule) && [label, "warn"]),
    thread.retryOf && ["retry (inferred)"],
    thread.forkTurns === "all" && ["full history"],
    thread.tokensUncertain && ["uncertain"],
    thread.parentThreadId && !parent && ["parent missing"],
  ].filter(Boolean);
}

function searchText(row, session) {
  const { thread } = row;
  return [
    labelOf(thread), categoryOf(thread).name, session.project,
    ...["threadId", "sessionId", "client", "project", "agentPath", "agentRole", "model", "reasoningEffort", "status"].map((key) => thread[key]),
    ...row.usage.map((record) => record.model),
    ...row.findings.flatMap((finding) => [finding.rule, finding.title]),
    ...badgesOf(row).map(([text]) => text),
  ].join("\n").toLowerCase();
}

// Returns the row's usage within the dates, or null if the thread did nothing then.
function usageWithin(row, from, to) {
  if (!from && !to) return row.usage;
  const isWithin = (date) => date && (!from || date >= from) && (!to || date <= to);
  if (!row.usage.length) return isWithin(localStartDate(row.thread)) ? [] : null;
  const usage = row.usage.filter((record) => isWithin(record.date));
  return usage.length ? usage : null;
}

// A view is the part of a session that matches. Its `usage` maps each matching row to the records that count.
function viewOf(session, words, from, to) {
  const usage = new Map();
  for (const row of session.rows) {
    if (!words.every((word) => (row.text ??= searchText(row, session)).includes(word))) continue;
    const records = usageWithin(row, from, to);
    if (records) usage.set(row, records);
  }
  const [rows, records] = [[...usage.keys()], [...usage.values()].flat()];
  const findings = rows.flatMap((row) => row.findings);
  return { session, usage, rows, records, findings, totals: totalsOf(records), subagents: countOf(rows, (row) => isSubagent(row.thread)) };
}

function select({ search, project, from, to }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const isFiltered = Boolean(words.length || project || from || to);
  const views = [...sessions.values()]
    .filter((session) => !project || (session.project ?? UNKNOWN_PROJECT) === project)
    .map((session) => viewOf(session, words, from, to))
    .filter((view) => view.rows.length);
  const records = views.flatMap((view) => view.records);
  const threads = views.flatMap((view) => view.rows.map((row) => row.thread));
  const days = groupsOf(records, ["day"]).filter((day) => day.values[0] && day.totals.all);
  return {
    isFiltered, views, records, threads,
    isSearched: words.length > 0,
    // Only tokens have dates, so a thread's other figures cannot be cut to the chosen days.
    hasPartialThreads: views.some((view) => view.rows.some((row) => view.usage.get(row).length < row.usage.length)),
    subagents: threads.filter(isSubagent),
    findings: isFiltered ? views.flatMap((view) => view.findings) : audit.findings,
    totals: totalsOf(records),
    days: days.map((day) => ({ ...day, time: Date.parse(day.values[0]) })).sort((a, b) => a.time - b.time),
  };
}
