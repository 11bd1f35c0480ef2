// One thread's row in a session, and what it shows when it is opened.

// Deeper threads would leave no room for their names.
const MAX_INDENT = 6;
const FIELD_NAMES = { retryOf: "Retry of (inferred)", parentThreadId: "Parent", wallClockMs: "Time at work" };

const threadKey = (thread) => `thread ${thread.sessionId} ${thread.threadId}`;

function fieldValue(thread, key, value) {
  if (key === "retryOf" || key === "parentThreadId") return threadLink(`${key} ${threadKey(thread)}`, thread.sessionId, value);
  if (key === "estimatedCost") return estimateText({ cost: value, unpricedTokens: thread.unpricedTokens });
  if (key.endsWith("At") && Date.parse(value)) return instant(Date.parse(value));
  if (typeof value === "number") return key.endsWith("Ms") ? duration(value) : exact(value);
  return logText([value].flat().join(", "), 1000);
}

// The fields come from the document itself, so that one added later shows up too.
function threadFields(thread, usage) {
  const nameOf = (key) => FIELD_NAMES[key] ?? key[0].toUpperCase() + key.slice(1).replace(/[A-Z]/g, " $&").toLowerCase();
  const hidden = ["findings", "models", ...(hasPrices ? [] : ["estimatedCost", "unpricedTokens"])];
  const list = element("dl.fields");
  const absent = [];
  for (const [key, value] of Object.entries(thread).filter(([key]) => !hidden.includes(key))) {
    if (value == null || value.length === 0) absent.push(nameOf(key).toLowerCase());
    else list.appendChild(term(nameOf(key), fieldValue(thread, key, value))).classList.toggle("wide", String(value).length > 19);
  }
  const modelLine = ({ values: [model], totals }) =>
    element("div", keyCell("model", model), `: ${phrases(count(totals.all, "token"), hasPrices && `estimate: ${estimateText(totals.estimate)}`)}`);
  const models = groupsOf(usage, ["model"]);
  if (models.length > 1) list.appendChild(term("By model", ...models.map(modelLine))).classList.add("full");
  if (absent.length) list.appendChild(term("No value for", absent.join(", "))).classList.add("full");
  return list;
}

function threadDetails({ thread, usage, findings }) {
  const finding = ({ title, message }) => element("li", element("b", logText(title), ". "), logText(message, 500));
  const address = link(`address ${threadKey(thread)}`, { session: thread.sessionId, thread: thread.threadId }, "Link to this thread");
  return element("div.details", findings.length && element("ul.thread-findings", ...findings.map(finding)), threadFields(thread, usage), address);
}

function ownTokens(thread, usage) {
  if (!usage) return element("span.number.muted", "filtered out");
  if (thread.totalTokens == null) return element("span.number.muted", "no count");
  return element("span.number", exact(sum(usage, (record) => record.counts.totalTokens)));
}

// A row with no `usage` does not match the filters, and is there only as the ancestor of one that does.
function threadRow(row, usage, scale) {
  const { thread, findings } = row;
  const { series, name } = categoryOf(thread);
  const swatch = Object.assign(element("span.swatch"), { role: "img", title: name });
  const effort = thread.reasoningEffort && element("span.clip", thread.model && "· ", logText(thread.reasoningEffort, 20));
  const badges = badgesOf(row).map((parts) => badge(...parts));
  if (findings.some((finding) => !badgeLabels.has(finding.rule))) badges.push(badge(count(findings.length, "finding")));
  const head = element("summary.row",
    element("span.name", element("span.label", swatch, logText(labelOf(thread), 120, "bdi.clip")), ...badges),
    element("span.runs-on", logText(thread.model ?? "", 60, "bdi.clip"), effort),
    timeline(thread, scale),
    ownTokens(thread, usage));
  const node = fold(threadKey(thread), `details.thread.${series}${row.parent ? ".child" : ""}`, head, () => threadDetails(row));
  node.dataset.thread = thread.threadId;
  return styled(node, { "--indent": Math.min(row.level, MAX_INDENT) });
}
