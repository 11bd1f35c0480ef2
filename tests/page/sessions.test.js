// The lists of sessions and findings.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Rollout, delegation } from "./rollout.js";
import { figure, fixture, listedSessions, open, report, text } from "./support.js";

test("the sessions whose subagents used the most come first, with their tokens and share", async () => {
  const large = Array.from({ length: 30 }, (_, index) => Rollout.main(`large${index}`).use(10_000).finish());
  const page = await open(report([...large, ...delegation("second", 9000, 1000), ...delegation("first", 1000, 3000)]));
  assert.deepEqual((await listedSessions(page)).slice(0, 2), ["first", "second"]);
  assert.equal(await text(page, "[data-session=first] .share"), "3K subagent tokens 75% of 4K");
  assert.equal(await figure(page, "Subagents’ share"), "1.3%");

  await page.selectOption("#sort", "all tokens");
  assert(!(await listedSessions(page)).includes("first"));
});

test("an opened session and its threads give their findings in words", async () => {
  const made = report([fixture("incident/sessions")]);
  const page = await open(made);
  for (const { title } of made.audit.findings) assert((await text(page, ".session-findings")).includes(title), title);

  const { threadId, rule, title, message } = made.audit.findings.find((finding) => finding.rule === "unsupported-model");
  await page.click(`[data-thread="${threadId}"] > summary`);
  const details = await text(page, `[data-thread="${threadId}"] .details`);
  assert(details.includes(`${title}. ${message}`) && !details.includes(rule), details);
});

test("a thread lists each of several findings of one rule", async () => {
  const main = Rollout.main("a").use(100);
  main.spawn("first");
  main.spawn("second");
  const page = await open(report([main]));
  await page.click("[data-thread=a] > summary");
  await page.waitForSelector(".thread-findings");
  assert.equal(await page.locator(".thread-findings li", { hasText: "Started without an opt-in" }).count(), 2);
});

test("the findings name their sessions and follow the filter", async () => {
  const page = await open(report([...delegation("one", 100, 200), ...delegation("two", 100, 100, { project: "/home/dev/blog" })]));
  const withoutDate = (entry) => entry.replace(/\s+/g, " ").split(" · ", 2).join(" ");
  const entries = async () => (await page.locator("#rules .entry > div").allInnerTexts()).map(withoutDate);
  await page.click("#rules summary");
  await page.waitForSelector("#rules .entry");
  assert.deepEqual(await entries(), ["task_one shop one", "task_two blog two"]);

  await page.fill("#search", "task_two");
  assert.deepEqual(await entries(), ["task_two blog two"]);
  assert.equal(await text(page, "[data-thread=two] > summary > .number"), "filtered out", "the main agent stays, as its caller");
  await page.fill("#search", "nothing");
  assert.equal(await text(page, "#rules"), "No finding matches these filters.");
});
