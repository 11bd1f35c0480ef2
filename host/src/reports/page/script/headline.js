// The top of the page: what the logs show, and what they lack.

// This many warnings and unpriced models fit under the headline without pushing the figures off the screen.
const MAX_TOP_WARNINGS = 2;
const MAX_TOP_MODELS = 3;

function withoutSubagentLogs({ isFiltered, views }) {
  const missing = summary.missingChildren;
  const unexplained = summary.spawnCalls - summary.deniedSpawns - summary.rejectedSpawns;
  // The audit counts spawn calls only as a whole, so a part of it cannot be said to have none.
  if (isFiltered) return "No subagent’s log matches these filters.";
  if (missing) return `${count(missing, "subagent")} started, but ${missing === 1 ? "its log is" : "their logs are"} missing.`;
  if (unexplained > 0) return `${count(unexplained, "call")} asked for subagents, but the logs do not show what followed.`;
  return `No subagents were found in ${count(views.length, "session")}.`;
}

function headline(selection) {
  const { isFiltered, threads, subagents, totals } = selection;
  if (!threads.length) return isFiltered ? "Nothing matches these filters." : "No sessions were found.";
  if (!subagents.length) return withoutSubagentLogs(selection);
  if (!totals.subagent) return `${count(subagents.length, "subagent")} started, with no tokens on record.`;
  const used = `${count(countOf(subagents, (thread) => thread.totalTokens != null), "subagent")} used ${compact(totals.subagent)} tokens`;
  if (!totals.root) return isFiltered ? `${used}.` : `${used}; the logs give no count for a main agent.`;
  const times = totals.subagent / totals.root;
  const whose = countOf(threads, isMainAgent) === 1 ? "agent’s" : "agents’";
  return `${used}, ${times >= 1 ? `${exact(times)} times` : "against"} the main ${whose} ${compact(totals.root)}.`;
}

// These gaps change what the headline means, so they are part of it.
function headlineGaps({ isFiltered, views, subagents, totals }) {
  const have = (number, noun) => `${count(number, noun)} ${number === 1 ? "has" : "have"}`;
  const uncounted = countOf(subagents, (thread) => thread.totalTokens == null);
  const withoutMain = countOf(views, (view) => !hasMainCount(view.session));
  const missing = summary.missingChildren;
  return [
    totals.subagent && uncounted && `${have(uncounted, "more subagent")} no token count.`,
    missing && isFiltered && `In the whole audit, ${have(missing, "subagent")} no log.`,
    missing && !isFiltered && subagents.length && `${have(missing, "more subagent")} no log.`,
    totals.subagent && totals.root && withoutMain && `${have(withoutMain, "session")} no count for the main agent.`,
  ].filter(Boolean).join(" ");
}

function gapsNotice({ threads }) {
  const gaps = [
    [countOf(threads, (thread) => thread.tokensUncertain), "thread", "with uncertain counts"],
    [countOf(threads, (thread) => thread.totalTokens == null), "thread", "with no token count"],
    [audit.skipped.length, "file", "skipped"],
  ].filter(([number]) => number);
  const list = gaps.map(([number, noun, gap]) => `${count(number, noun)} ${gap}`).join(", ");
  return list && element("p", element("b", "Gaps in the logs: "), `${list}.`);
}

function unpricedNotice({ records, totals }) {
  if (!hasPrices || !totals.estimate.unpricedTokens) return null;
  const unpriced = records.filter(({ counts }) => counts.totalTokens && (counts.estimatedCost == null || counts.unpricedTokens));
  const models = groupsOf(unpriced, ["model"]).sort((a, b) => b.totals.all - a.totals.all).map(({ values }) => values[0] ?? "an unknown model");
  const names = (some) => logText(some.map((model) => printable(model, 80)).join(", "), Infinity);
  const others = models.slice(MAX_TOP_MODELS);
  const leftOut = `. The estimate leaves out these ${compact(totals.estimate.unpricedTokens)} tokens.`;
  const lead = element("p", element("b", "No price: "), names(models.slice(0, MAX_TOP_MODELS)), others.length && " and others", leftOut);
  const seeOthers = element("summary", `See ${count(others.length, "other model")}`);
  return element("div", lead, others.length && fold("unpriced", "details", seeOthers, () => element("p", names(others))));
}

// A wrong date distorts more of the page than a damaged line does, so those warnings come first.
function warningNotices() {
  const isAboutDates = ({ reason }) => /\b(dated?|future|days)\b/.test(reason);
  const shown = [...audit.warnings].sort((a, b) => isAboutDates(b) - isAboutDates(a)).slice(0, MAX_TOP_WARNINGS);
  const notice = ({ path, reason }) =>
    element("p", element("b", "Warning: "), logText(reason, 240), " ", logText(`(${path.split(/[\\/]/).at(-1)})`, 90, "bdi.file"));
  const seeAll = link("warnings", { section: "files" }, `See all ${count(audit.warnings.length, "warning")}`);
  return [...shown.map(notice), audit.warnings.length > shown.length && element("p", seeAll)];
}

// Periods that are over half a year apart are named one by one, so that a stray date does not read as years of use.
function periodOf(days) {
  const runs = runsOf(days.map((day) => day.time), 183 * DAY_MS);
  return runs.map((run) => dayRange(run.first, run.last)).join(", ");
}

function renderHeadline(selection) {
  const { isFiltered, views, threads, days } = selection;
  const sessionCount = isFiltered ? `${exact(views.length)} of ${count(sessions.size, "session")}` : count(views.length, "session");
  const advice = "Give the audit a file or folder of a supported client’s logs, or loosen its filters.";
  const gaps = headlineGaps(selection);
  fill("scope", threads.length && phrases(periodOf(days), sessionCount, count(threads.length, "thread")));
  fill("headline", headline(selection), gaps && element("small", ` ${gaps}`));
  fill("notices", !sessions.size && element("p", advice), ...warningNotices(), gapsNotice(selection), unpricedNotice(selection));
}
