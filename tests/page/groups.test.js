// The table of groups, the estimate, and the filters that they follow.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Rollout, delegation } from "./rollout.js";
import { figure, fixture, listedSessions, open, report, tableRows, text } from "./support.js";

const prices = `
[models."gpt-6.2-sol"]
input = 10
output = 100
cache_read = 1

[models."gpt-6.2-luna"]
input = 1
output = 10
cache_read = 0.1
`;

// The first session runs from a Sunday into a Monday, and changes its model on the way.
function teamLogs() {
  const main = Rollout.main("a", { time: "2026-09-06T12:00:00Z" }).use(1_000_000).finish();
  main.at("2026-09-07T12:00:00Z").prompt("Go on.").model("gpt-6.2-luna").use(2_000_000);
  return [
    main,
    main.spawn("review", { role: "reviewer" }).use(4_000_000).finish(),
    ...delegation("b", 3_000_000, 500_000, { time: "2026-09-08T12:00:00Z", project: "/home/dev/blog", subagent: { model: "in-house" } }),
  ];
}

const grouped = (number) => number.toLocaleString("en-US");
const day = (date) => (date ? new Date(date).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" }) : "no date");
const column = async (page, ...titles) => (await tableRows(page, "#groups")).map((row) => titles.map((title) => row[title]).join(" "));
const optInFindings = (page) => text(page, "#rules summary:has-text('no-opt-in') .badge");

async function everyRow(page) {
  const rows = await tableRows(page, "#groups");
  for (const next = page.locator("#groups button:enabled", { hasText: "Next" }); await next.count(); ) {
    await next.click();
    rows.push(...(await tableRows(page, "#groups")));
  }
  return rows;
}

// Returns the cells that the page must show for one of the command line's groups.
function expectedCells(group) {
  const estimate = group.estimatedCost?.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  return {
    ...("model" in group && { Model: group.model ?? "unknown model" }),
    ...("role" in group && { Role: group.role ?? "no role" }),
    ...("day" in group && { Day: day(group.day) }),
    ...("week" in group && { "Week of": day(group.week) }),
    ...("client" in group && { Client: group.client }),
    "Main agents": grouped(group.rootTotalTokens),
    "Subagents": grouped(group.subagentTotalTokens),
    "Other": grouped(group.guardianTotalTokens + group.internalTotalTokens),
    "Input": grouped(group.inputTokens),
    "Cache reads": grouped(group.cachedInputTokens),
    "Cache writes": grouped(group.cacheWriteTokens ?? 0),
    "Output": grouped(group.outputTokens),
    "All tokens": grouped(group.totalTokens),
    "Estimated cost": estimate ? `${estimate}${group.unpricedTokens ? " + unpriced" : ""}` : "no price",
  };
}

for (const keys of ["model,day", "week,role,client", "project", "session"]) {
  test(`the groups by ${keys} equal those of the command line`, async () => {
    const fixtures = ["incident/sessions", "claude-code/logs", "copilot/logs"].map(fixture);
    const made = report([...teamLogs(), ...fixtures], { prices, options: ["--by", keys] });
    // The reader is a day ahead of the user who made the report.
    const page = await open(made, { timezoneId: "Pacific/Kiritimati" });
    const byAgent = await everyRow(page);
    await page.check("#kinds");
    const shown = (await everyRow(page)).map((row, index) => ({ ...row, ...byAgent[index] }));
    const expected = made.audit.groups.map(expectedCells);
    const lines = (rows) => rows.map((row) => Object.keys(expected[0]).map((title) => row[title]).join(" | ")).sort();
    assert.deepEqual(lines(shown), lines(expected));
    assert.equal(await figure(page, "Estimated cost"), `${made.audit.summary.estimatedCost.toFixed(2)} + unpriced`);
  });
}

test("the table starts by model, and takes more keys in the order that they are ticked", async () => {
  const page = await open(report(teamLogs()));
  assert.deepEqual(await column(page, "Model", "Main agents", "Subagents"), [
    "gpt-6.2-luna 2,000,000 4,000,000", "gpt-6.2-sol 4,000,000 0", "in-house 0 500,000",
  ]);
  await page.check("#by-project");
  await page.check("#by-role");
  await page.uncheck("#by-model");
  assert.deepEqual(Object.keys((await tableRows(page, "#groups"))[0]).slice(0, 2), ["Project", "Role"]);
  assert.deepEqual(await column(page, "Project", "Role", "All tokens"), [
    "shop reviewer 4,000,000", "blog no role 3,500,000", "shop no role 3,000,000",
  ]);
});

test("a model with no price is named, and never shown as free", async () => {
  const page = await open(report(teamLogs(), { prices }));
  assert.deepEqual(await column(page, "Model", "Estimated cost", "Subagents’ estimate"), [
    "gpt-6.2-luna 8.70 5.80", "gpt-6.2-sol 58.00 –", "in-house no price no price",
  ]);
  assert.equal(await text(page, "#notices"), "No price: in-house. The estimate leaves out these 500K tokens.");
  assert.doesNotMatch(await text(page, "body"), /\$|\bbill/);

  await page.fill("#search", "in-house");
  assert.equal(await figure(page, "Estimated cost"), "no price");
});

test("of many models with no price, the largest are named at once and the others on request", async () => {
  const logs = [1, 2, 3, 4, 5].map((size) => Rollout.main(`s${size}`, { model: `m${size}` }).use(100 * size));
  const page = await open(report(logs, { prices }));
  assert.match(await text(page, "#notices"), /^No price: m5, m4, m3 and others\./);
  await page.click("#notices summary");
  assert.equal(await text(page, "#notices details p"), "m2, m1");
});

test("the project applies to the totals, groups, chart, findings and sessions", async () => {
  const page = await open(report(teamLogs(), { prices }));
  assert.equal(await optInFindings(page), "2");
  await page.selectOption("#project", "shop");
  assert.equal(await text(page, "h1"), "1 subagent used 4M tokens, 1.33 times the main agent’s 3M.");
  assert.deepEqual([await figure(page, "All tokens"), await figure(page, "Estimated cost")], ["7M", "23.20"]);
  assert.deepEqual(await column(page, "Model", "All tokens"), ["gpt-6.2-luna 6,000,000", "gpt-6.2-sol 1,000,000"]);
  assert.equal(await text(page, "#plot"), `${day("2026-09-06")} 1M ${day("2026-09-07")} 6M`);
  assert.equal(await optInFindings(page), "1");
  assert.deepEqual(await listedSessions(page), ["a"]);
});

test("the dates cut a thread as --since and --until do", async () => {
  const { summary } = report(teamLogs(), { prices, options: ["--since", "2026-09-07", "--until", "2026-09-07"] }).audit;
  const page = await open(report(teamLogs(), { prices }));
  await page.fill("#from", "2026-09-07");
  await page.fill("#to", "2026-09-07");
  assert.equal(await figure(page, "Estimated cost"), summary.estimatedCost.toFixed(2));
  assert.deepEqual(await column(page, "Model", "Main agents", "All tokens"), [`gpt-6.2-luna 2,000,000 ${grouped(summary.totalTokens)}`]);
  assert.equal(await text(page, "#plot"), `${day("2026-09-07")} 6M`);
  assert.equal(await optInFindings(page), "1");
  assert.deepEqual(await listedSessions(page), ["a"]);
  assert.equal(await text(page, "[data-thread=a] > summary > .number"), "2,000,000");

  await page.fill("#to", "2026-09-01");
  assert.equal(await text(page, "h1"), "Nothing matches these filters.");
  await page.click("#clear");
  assert.equal(await figure(page, "All tokens"), "10.5M");
});

test("projects whose folders share a name are told apart", async () => {
  const page = await open(report(["/work/a/app", "/work/b/app", "/work/site"].map((project, id) => Rollout.main(`s${id}`, { project }).use(100))));
  assert.deepEqual(await page.locator("#project option").allTextContents(), ["All projects", "a/app", "b/app", "site"]);
});

test("a thread with no detail by model counts whole, under its model and its first day", async () => {
  const made = report(teamLogs());
  // Another classifier may leave the detail out, so this test takes it out of the page's data.
  const withoutModels = JSON.stringify({ ...made.audit, threads: made.audit.threads.map((thread) => ({ ...thread, models: [] })) });
  const file = fileURLToPath(made.url);
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/(?<=id="audit">)[^<]*/, () => withoutModels));
  const page = await open(made);
  await page.check("#by-day");
  assert((await column(page, "Model", "Day", "Main agents")).includes(`gpt-6.2-luna ${day("2026-09-06")} 3,000,000`));
  assert.equal(await figure(page, "All tokens"), "10.5M");
});
