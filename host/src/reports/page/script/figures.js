// The key figures. Under a filter they come from the matching threads, and what threads cannot tell is left out.

const figure = (name, value, note) => term(name, element("b", value), element("span.muted", note));

function spawnFigures({ isFiltered, subagents }) {
  const some = (number, word) => number > 0 && `${exact(number)} ${word}`;
  const retries = countOf(subagents, (thread) => thread.retryOf);
  const depth = subagents.reduce((most, thread) => Math.max(most, thread.depth), 0);
  const outcomes = phrases(
    !isFiltered && some(summary.missingChildren, "with no log"),
    some(countOf(subagents, (thread) => thread.status === "failed"), "failed"),
    some(retries, retries === 1 ? "retry" : "retries"),
    !isFiltered && some(summary.rejectedSpawns, "rejected"),
    !isFiltered && some(summary.deniedSpawns, "denied"),
    depth && `depth ${depth}`);
  const started = subagents.length + (isFiltered ? 0 : summary.missingChildren);
  const unasked = isFiltered ? countOf(subagents, (thread) => thread.activationMode === "off") : summary.spawnsWithoutOptIn;
  const ofAll = `of ${count(started, "subagent")}${isFiltered && summary.missingChildren ? " with a log" : ""}`;
  return [figure("Subagents", exact(started), outcomes), figure("Without an opt-in", exact(unasked), ofAll)];
}

function tokenFigures({ isFiltered, totals }) {
  const cached = totals.inputTokens && `${percent(totals.cachedInputTokens / totals.inputTokens)} of input was cached`;
  const ofWhat = isFiltered ? "of the matching tokens" : "of all tokens";
  const share = totals.subagent ? [percent(totals.subagent / totals.all), ofWhat] : ["–", "no subagent tokens on record"];
  return [figure("Subagents’ share", ...share), figure("All tokens", compact(totals.all), cached)];
}

function costFigure({ totals: { estimate, subagentEstimate, subagent } }) {
  return figure("Estimated cost", estimateLabel(estimate), subagent && `subagents: ${estimateText(subagentEstimate)}`);
}

function timeFigure({ isFiltered, hasPartialThreads, threads }) {
  if (!isFiltered) return figure("Time at work", duration(summary.wallClockMs), `over ${count(summary.rootTurns, "main-agent turn")}`);
  const note = `summed over ${count(threads.length, "thread")}${hasPartialThreads ? ", also outside these dates" : ""}`;
  return figure("Threads’ time", duration(sum(threads, (thread) => thread.wallClockMs)), note);
}

function filteredKpis({ isSearched, hasPartialThreads, threads, subagents, records, totals }) {
  const rate = (test) => ratio(countOf(subagents, test), subagents.length);
  const theirs = totalsOf(records.filter((record) => isSubagent(record.thread)));
  const turns = sum(threads.filter(isMainAgent), (thread) => thread.turns);
  return {
    subagentsPerRootTurn: isSearched || hasPartialThreads ? null : ratio(subagents.length, turns),
    subagentToRootTokenRatio: totals.subagent ? ratio(totals.subagent, totals.root) : null,
    subagentCachedInputRatio: ratio(theirs.cachedInputTokens, theirs.inputTokens),
    successfulSubagentRate: rate((thread) => thread.status === "completed"),
    failedSpawnRate: rate((thread) => thread.status === "failed"),
    retryRate: rate((thread) => thread.retryOf),
    // Codex copies every turn even when the spawn names a number.
    fullHistorySpawnRate: rate((thread) => /^(all|\d+)$/.test(thread.forkTurns)),
    nestedDelegationRate: rate((thread) => thread.depth > 1),
    hostGuardianReviewCount: countOf(threads, (thread) => thread.category === "host_guardian_review"),
  };
}

function kpiList(selection) {
  const kpis = selection.isFiltered ? filteredKpis(selection) : audit.kpis;
  const kpi = (name, value, format, absent = "n/a") => term(name, value == null ? element("span.muted", absent) : format(value));
  const hasPremium = selection.threads.some((thread) => thread.premiumRequests != null);
  const premium = selection.hasPartialThreads ? null : sum(selection.threads, (thread) => thread.premiumRequests);
  return element("dl.kpis",
    kpi("Subagents per main-agent turn", kpis.subagentsPerRootTurn, exact),
    kpi("Subagent to main-agent tokens", kpis.subagentToRootTokenRatio, (times) => `${exact(times)}×`),
    kpi("Subagent input that was cached", kpis.subagentCachedInputRatio, percent),
    kpi("Successful subagents", kpis.successfulSubagentRate, percent),
    kpi("Failed spawns", kpis.failedSpawnRate, percent),
    kpi("Retries (inferred)", kpis.retryRate, percent),
    kpi("Full-history spawns", kpis.fullHistorySpawnRate, percent),
    kpi("Nested spawns", kpis.nestedDelegationRate, percent),
    kpi("Guardian reviews", kpis.hostGuardianReviewCount, exact),
    kpi("Subagent time that overlapped", kpis.subagentOverlapMs, duration, "whole audit only"),
    kpi("Time saved by subagents", kpis.subagentWallClockSavedMs, duration, "needs a second run"),
    hasPremium && kpi("Premium requests (Copilot’s count)", premium, exact, "not known by day"));
}

function renderFigures(selection) {
  fill("figures", ...tokenFigures(selection), hasPrices && costFigure(selection), ...spawnFigures(selection), timeFigure(selection));
  fill("kpis", fold("kpis", "details.fold", element("summary", "More figures"), () => kpiList(selection)));
}
