// Draws groups of usage as a table. On a narrow screen each row becomes a block of labelled figures.

const KEY_TITLES = { model: "Model", role: "Role", project: "Project", day: "Day", week: "Week of", client: "Client", session: "Session" };

const isDateKey = (key) => key === "day" || key === "week";

function keyCell(key, value, linkKey) {
  if (key === "project") return Object.assign(logText(projectNames.get(value)), { title: printable(value ?? "", 400) });
  if (value == null) return element("span.muted", isDateKey(key) ? "no date" : key === "role" ? "no role" : `unknown ${key}`);
  if (key === "session") return link(linkKey, { session: value }, ...sessionName(sessions.get(value)));
  return isDateKey(key) ? calendarDay(Date.parse(value)) : logText(value);
}

// Each column has a title, a function that writes its cell from a group's totals, and perhaps a colour in the bars.
function figureColumns(totals, showsKinds) {
  const tokens = ([field, title]) => [title, (group) => exact(group[field])];
  const agents = [
    ...SERIES.slice(0, 2).map(([key, title]) => [...tokens([key, title]), key]),
    totals.guardian + totals.internal && ["Other", (group) => exact(group.guardian + group.internal)],
  ];
  return [
    ...(showsKinds ? TOKEN_KINDS.map(tokens) : agents),
    tokens(["all", "All tokens"]),
    ["Subagents’ share", (group) => (group.subagent ? percent(group.subagent / group.all) : "–")],
    hasPrices && ["Estimated cost", (group) => estimateLabel(group.estimate)],
    hasPrices && ["Subagents’ estimate", (group) => estimateLabel(group.subagentEstimate)],
  ].filter(Boolean);
}

function usageTable(tableKey, keys, groups, totals, { pageSize, showsKinds }) {
  const columns = figureColumns(totals, showsKinds);
  const most = groups.reduce((largest, group) => Math.max(largest, group.totals.all), 1);
  const heading = (scope, selector, ...content) => Object.assign(element(selector, ...content), { scope });
  const figures = (amounts) => columns.map(([title, write]) => {
    const cell = element("td", write(amounts));
    cell.dataset.title = title;
    return cell;
  });
  function row(group, index) {
    const names = keys.map((key, column) => heading("row", `th.key.${key}`, keyCell(key, group.values[column], `${tableKey} ${index}`)));
    const bar = styled(stack(group.totals), { width: `${(100 * group.totals.all) / most}%` });
    return element("tr", ...names, element("td.bars", bar), ...figures(group.totals));
  }
  function table(rows) {
    const titles = element("tr",
      ...keys.map((key) => heading("col", "th.key", KEY_TITLES[key])),
      element("td.bars"),
      ...columns.map(([title, , series]) => heading("col", "th", series && element(`span.swatch.${series}`), title)));
    const total = element("tr", Object.assign(heading("row", "th.key", "Total"), { colSpan: keys.length + 1 }), ...figures(totals));
    const foot = groups.length !== 1 && element("tfoot", total);
    return element("div.scroll", element("table", element("thead", titles), element("tbody", ...rows), foot));
  }
  return paged(tableKey, groups, pageSize, "row", row, table);
}
