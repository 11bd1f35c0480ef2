// The table by model, role, project and so on.

// Dates run from the newest, and names from A. A missing value comes last.
function compareValues(keys, a, b) {
  const column = a.values.findIndex((value, index) => value !== b.values[index]);
  const [first, second] = [a.values[column], b.values[column]];
  if (first == null || second == null) return (first == null) - (second == null);
  return isDateKey(keys[column]) ? second.localeCompare(first) : first.localeCompare(second);
}

const GROUP_ORDERS = new Map([
  ["all", (totals) => totals.all],
  ["subagent", (totals) => totals.subagent],
  ["cost", (totals) => totals.estimate.cost ?? -1],
  ["name", () => 0],
]);

function renderBreakdown({ records, totals }) {
  const keys = chosenKeys();
  const order = GROUP_ORDERS.has(choices.order) ? choices.order : isDateKey(keys[0]) ? "name" : "all";
  const size = GROUP_ORDERS.get(order);
  const groups = keys.length ? groupsOf(records, keys) : [];
  groups.sort((a, b) => size(b.totals) - size(a.totals) || compareValues(keys, a, b));
  byId("order").value = order;
  fill("groups", usageTable("groups", keys, groups, totals, { pageSize: 10, showsKinds: choices.kinds }));
}
