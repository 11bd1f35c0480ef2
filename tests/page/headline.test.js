// The headline claims no more than the logs show.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Rollout, delegation } from "./rollout.js";
import { figure, open, report, text } from "./support.js";

const headlineOf = async (logs) => text(await open(report(logs)), "h1");

test("it says that there were no subagents only if every spawn was denied or rejected", async () => {
  const main = Rollout.main("a").use(100)
    .callSpawn("denied").callOutput("Tool call blocked by PreToolUse hook: no opt-in")
    .callSpawn("rejected").callOutput("Unknown model");
  assert.equal(await headlineOf([main]), "No subagents were found in 1 session.");
  assert.equal(await headlineOf([main.callSpawn("unanswered")]), "1 call asked for subagents, but the logs do not show what followed.");
});

test("subagents whose logs are all missing are still reported, under a filter too", async () => {
  const main = Rollout.main("a").use(100);
  main.spawn("first");
  main.spawn("second");
  const page = await open(report([main]));
  assert.equal(await text(page, "h1"), "2 subagents started, but their logs are missing.");
  assert.deepEqual([await figure(page, "Subagents"), await figure(page, "Without an opt-in")], ["2", "2"]);

  await page.selectOption("#project", "shop");
  assert.equal(await text(page, "h1"), "No subagent’s log matches these filters. In the whole audit, 2 subagents have no log.");
});

test("it says when some subagents' logs are missing", async () => {
  const [main] = delegation("b", 100, 100);
  const logs = [...delegation("a", 100, 400), main];
  assert.equal(await headlineOf(logs), "1 subagent used 400 tokens, 2 times the main agents’ 200. 1 more subagent has no log.");
});

test("it says when some subagents' tokens are missing", async () => {
  const [main, subagent] = delegation("a", 100, 400);
  // A log that ends before its first turn gives no count.
  const uncounted = main.spawn("cut_short");
  uncounted.records.length = 1;
  const headline = await headlineOf([main, subagent, uncounted]);
  assert.equal(headline, "1 subagent used 400 tokens, 4 times the main agent’s 100. 1 more subagent has no token count.");
});

test("it says when a main agent's log is missing, which inflates the ratio", async () => {
  const [, subagent] = delegation("b", 100, 100);
  const page = await open(report([...delegation("a", 100, 400), subagent]));
  assert.match(await text(page, "h1"), /1 session has no count for the main agent\.$/);
  assert.equal(await text(page, "[data-session=b] .share"), "100 subagent tokens no count for the main agent");
});
