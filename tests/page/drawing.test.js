// The page as a whole: small, empty, large and hostile audits.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Rollout } from "./rollout.js";
import { fixture, open, report, text } from "./support.js";

const HOSTILE = "</script><img src=x onerror=alert(1)> | [a](http://b) *c* \u001b[31m\u202e\n# {{script}}";

test("it draws the incident", async () => {
  const page = await open(report([fixture("incident/sessions")]));
  assert.equal(await text(page, "h1"), "9 subagents used 22.4M tokens, 1.87 times the main agent’s 12M.");
  assert.equal(await page.locator("[data-thread]").count(), 22);
  assert.doesNotMatch(await text(page, "body"), /estimate/i, "no price table was given");
});

test("it says so when there are no sessions", async () => {
  assert.equal(await text(await open(report([])), "h1"), "No sessions were found.");
});

test("it draws five thousand threads and keeps their names as text", async () => {
  const main = Rollout.main("main", { project: `/home/${HOSTILE}` }).use(100);
  const hostile = main.spawn(HOSTILE, { role: HOSTILE, model: HOSTILE }).use(1000).finish();
  const others = Array.from({ length: 4998 }, (_, index) => main.spawn(`task_${index}`).use(10).finish());
  const page = await open(report([main, hostile, ...others]));
  assert.match(await text(page, "#scope"), /5,000 threads/);

  await page.check("#by-role");
  await page.check("#by-project");
  await page.click("#rules summary");
  await page.click("#rules a");
  for (const part of ["#groups", "#rules", "[data-thread][open]"]) assert.match(await text(page, part), /<\/script><img src=x/);
  assert.equal(await page.locator("img").count(), 0);
  assert.doesNotMatch(await page.textContent("main"), /[\u001b\u202e]/);
});

test("its policy forbids any fetch, and any script but its own", async () => {
  const page = await open(report([]));
  const policy = await page.getAttribute("meta[http-equiv=Content-Security-Policy]", "content");
  const withoutHashes = policy.replace(/'sha256-[^']+'/g, "HASH");
  assert.equal(withoutHashes, "default-src 'none'; base-uri 'none'; form-action 'none'; style-src HASH; script-src HASH");
});
