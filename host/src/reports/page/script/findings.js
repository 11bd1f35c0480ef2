// The findings, by rule.

// Returns the findings of each rule, the most frequent rule first.
const findingsByRule = (findings) => [...groupBy(findings, (finding) => finding.rule).values()].sort((a, b) => b.length - a.length);

function findingEntry(finding, index) {
  const session = sessions.get(finding.sessionId);
  const thread = threadLink(`finding ${finding.rule} ${index}`, finding.sessionId, finding.threadId);
  const where = element("div.muted", ...(session ? sessionName(session) : [logText(finding.sessionId)]));
  const tokens = finding.tokens > 0 && element("span.number.muted", `${compact(finding.tokens)} tokens`);
  return element("div.entry", element("div", thread, where), element("p", logText(finding.message, 500)), tokens);
}

function ruleFold(findings) {
  const [{ rule, title }] = findings;
  const head = element("summary", element("b", logText(title)), badge(exact(findings.length), "warn"), logText(rule, 60, "span.rule"));
  const largestFirst = () => [...findings].sort((a, b) => (b.tokens ?? 0) - (a.tokens ?? 0));
  return fold(`rule ${rule}`, "details.fold", head, () => paged(`rule ${rule}`, largestFirst(), 10, "finding", findingEntry));
}

function renderFindings({ isFiltered, hasPartialThreads, findings }) {
  const none = isFiltered ? "No finding matches these filters." : "No rule found anything in these logs.";
  const scope = `${exact(findings.length)} of ${count(audit.findings.length, "finding")}.`;
  const undated = " A finding has no date, so it is listed if its thread worked on any of these days.";
  fill("findings-scope", isFiltered && findings.length && scope, hasPartialThreads && findings.length && undated);
  fill("rules", ...findingsByRule(findings).map(ruleFold), !findings.length && element("p.note", none));
}
