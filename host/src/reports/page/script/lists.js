// Sums and groups lists.

const sum = (items, value) => items.reduce((total, item) => total + (value(item) ?? 0), 0);
const countOf = (items, test) => sum(items, (item) => (test(item) ? 1 : 0));
const ratio = (part, whole) => (whole > 0 ? part / whole : null);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Splits sorted numbers wherever two neighbours are more than `gap` apart.
function runsOf(numbers, gap) {
  const runs = [];
  for (const number of numbers) {
    if (runs.length && number - runs.at(-1).last <= gap) runs.at(-1).last = number;
    else runs.push({ first: number, last: number });
  }
  return runs;
}
