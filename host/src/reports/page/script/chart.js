// The chart of tokens by day.

// A longer idle stretch is drawn as a break, so that one stray date cannot squeeze the real days into a corner.
const MAX_IDLE_DAYS = 14;
// These widths are in pixels. The first matches the margin of `.columns`.
const SCALE_WIDTH = 48;
const DATE_LABEL_WIDTH = 96;

function amountsOf(days) {
  return Object.fromEntries(["all", ...SERIES.map(([key]) => key)].map((key) => [key, sum(days, (day) => day.totals[key])]));
}

function showLegend(period, days) {
  const amounts = amountsOf(days);
  fill("period", period);
  fill("legend", ...SERIES.map(([key, name]) => element("div", element(`span.swatch.${key}`), name, element("b", exact(amounts[key])))));
}

// A few columns would be lost in the width of the page, so a few days are drawn as rows.
function dayRows(days) {
  const most = Math.max(...days.map((day) => day.totals.all));
  return days.map((day) => {
    const bar = styled(stack(day.totals), { width: `${(100 * day.totals.all) / most}%` });
    const row = element("div.day-row", element("span.muted", calendarDay(day.time)), bar, element("span.number", compact(day.totals.all)));
    row.addEventListener("pointerenter", () => showLegend(calendarDay(day.time), [day]));
    return row;
  });
}

// Returns the days of each column, with null for a break.
function columnSlots(days, runs, step) {
  return runs.flatMap(({ first, last }, index) => {
    const within = days.filter((day) => day.time >= first && day.time <= last);
    const byColumn = groupBy(within, (day) => Math.floor((day.time - first) / DAY_MS / step));
    const slots = index ? [null] : [];
    for (let column = 0, from = first; from <= last; column++, from += step * DAY_MS) {
      slots.push({ from, to: Math.min(last, from + (step - 1) * DAY_MS), days: byColumn.get(column) ?? [] });
    }
    return slots;
  });
}

// Each label sits under its own column, because the scale is not even across a break.
function dateAxis(slots, width) {
  const leftOf = (index) => Math.max(0, Math.min(width - DATE_LABEL_WIDTH, ((index + 0.5) * width) / slots.length - DATE_LABEL_WIDTH / 2));
  const indices = [...slots.keys()].filter((index) => slots[index]);
  const labelled = [];
  for (const index of [0, slots.length - 1, ...indices.filter((index) => !slots[index - 1]), ...indices]) {
    if (labelled.every((other) => Math.abs(leftOf(other) - leftOf(index)) >= 1.3 * DATE_LABEL_WIDTH)) labelled.push(index);
  }
  function label(index) {
    const left = leftOf(index);
    const align = left === 0 ? "left" : left === width - DATE_LABEL_WIDTH ? "right" : "center";
    return styled(element("span", calendarDay(slots[index].from)), { left: `${left}px`, width: `${DATE_LABEL_WIDTH}px`, "text-align": align });
  }
  return element("div.dates", ...labelled.sort((a, b) => a - b).map(label));
}

// Days are merged into weeks when a column would be too thin to see.
function dayColumns(days, width) {
  const runs = runsOf(days.map((day) => day.time), (MAX_IDLE_DAYS + 1) * DAY_MS);
  const span = sum(runs, (run) => (run.last - run.first) / DAY_MS + 2);
  const room = Math.max(30, width / 2.5);
  const step = span <= room ? 1 : 7 * Math.ceil(span / room / 7);
  const slots = columnSlots(days, runs, step);
  const most = Math.max(4, ...slots.map((slot) => amountsOf(slot?.days ?? []).all));
  const magnitude = 10 ** Math.floor(Math.log10(most / 4));
  const interval = magnitude * [1, 2, 2.5, 5, 10].find((factor) => 4 * factor * magnitude >= most);
  const top = Math.ceil(most / interval) * interval;
  const plot = element(slots.length > width / 6 ? "div.columns.dense" : "div.columns");
  for (let level = 0; level <= top; level += interval) {
    plot.append(styled(element("div.level", element("span.number", compact(level))), { bottom: `${(100 * level) / top}%` }));
  }
  function column({ from, to, days: included }) {
    const amounts = amountsOf(included);
    const node = element("div.column", amounts.all && styled(stack(amounts), { height: `${(100 * amounts.all) / top}%` }));
    node.addEventListener("pointerenter", () => showLegend(dayRange(from, to), included));
    return node;
  }
  plot.append(...slots.map((slot) => (slot ? column(slot) : element("div.break"))));
  Object.assign(plot, { role: "img", ariaLabel: "Stacked columns of tokens. The table below has the same figures." });
  const breaks = runs.length > 1 && ` A dashed line stands for over ${MAX_IDLE_DAYS} days with no tokens.`;
  return [plot, dateAxis(slots, width), element("p.caption", `Each column is ${count(step, "day")}.`, breaks)];
}

function renderPlot({ days, totals }) {
  const plot = byId("plot");
  const showTotals = () => showLegend(periodOf(days), days);
  const undated = totals.all - amountsOf(days).all;
  // A finger leaves as it lifts, which would undo its choice at once.
  plot.onpointerleave = (event) => event.pointerType !== "touch" && showTotals();
  showTotals();
  fill("plot",
    ...(days.length <= 7 ? dayRows(days) : dayColumns(days, plot.clientWidth - SCALE_WIDTH)),
    undated > 0 && element("p.caption", `The chart leaves out ${count(undated, "token")} with no date.`));
}

function renderChart(selection) {
  const dated = () => totalsOf(selection.records.filter((record) => record.date));
  const table = () => usageTable("days", ["day"], [...selection.days].reverse(), dated(), { pageSize: 31 });
  renderPlot(selection);
  fill("day-table", fold("days", "details.fold", element("summary", "Show as a table"), table));
}
