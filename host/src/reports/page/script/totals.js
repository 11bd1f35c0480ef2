// Adds up usage records, whole or in the groups that `audit --by` makes.

const TOKEN_KINDS = [
  ["inputTokens", "Input"], ["cachedInputTokens", "Cache reads"], ["cacheWriteTokens", "Cache writes"], ["outputTokens", "Output"],
];

const mondayOf = (date) => isoDate(Date.parse(date) - ((new Date(date).getUTCDay() + 6) % 7) * DAY_MS);

const GROUP_KEYS = new Map([
  ["model", (record) => record.model],
  ["role", (record) => record.thread.agentRole],
  ["project", (record) => record.session.project],
  ["day", (record) => record.date],
  ["week", (record) => record.date && mondayOf(record.date)],
  ["client", (record) => record.thread.client],
  ["session", (record) => record.session.id],
]);

// The cost stays null until a record has a price, so that tokens without one never look free.
function addCost(estimate, counts) {
  if (counts.estimatedCost == null) estimate.unpricedTokens += counts.totalTokens;
  else {
    estimate.cost += counts.estimatedCost;
    estimate.unpricedTokens += counts.unpricedTokens ?? 0;
  }
}

function totalsOf(records) {
  const totals = {
    root: 0, subagent: 0, guardian: 0, internal: 0, all: 0,
    inputTokens: 0, cachedInputTokens: 0, cacheWriteTokens: 0, outputTokens: 0,
    estimate: { cost: null, unpricedTokens: 0 },
    subagentEstimate: { cost: null, unpricedTokens: 0 },
  };
  for (const { thread, counts } of records) {
    totals[categoryOf(thread).series] += counts.totalTokens;
    totals.all += counts.totalTokens;
    for (const [kind] of TOKEN_KINDS) totals[kind] += counts[kind] ?? 0;
    addCost(totals.estimate, counts);
    if (isSubagent(thread)) addCost(totals.subagentEstimate, counts);
  }
  return totals;
}

// Each group has one value for each key, and its totals.
function groupsOf(records, keys) {
  const valuesOf = (record) => keys.map((key) => GROUP_KEYS.get(key)(record) ?? null);
  const groups = groupBy(records, (record) => JSON.stringify(valuesOf(record)));
  return [...groups.values()].map((members) => ({ values: valuesOf(members[0]), totals: totalsOf(members) }));
}

// Returns the amount, followed by a remark if some of the tokens have no price.
function estimateParts({ cost, unpricedTokens }) {
  if (!cost && unpricedTokens) return ["no price"];
  if (cost == null) return ["–"];
  return unpricedTokens ? [money(cost), "+ unpriced"] : [money(cost)];
}

const estimateText = (estimate) => estimateParts(estimate).join(" ");
