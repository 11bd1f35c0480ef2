// The page on a screen 390 pixels wide.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, fixture, isInView, open, report } from "./support.js";

const made = report([fixture("incident/sessions")], { options: ["--by", "session,model"] });

test("a finding's link lands with the thread's name on the screen", async () => {
  const page = await open(made, PHONE);
  await page.click("#rules summary");
  const name = await page.innerText("#rules a");
  await page.click("#rules a");
  assert(await isInView(page.locator(".thread[open] .label", { hasText: name })));
});

test("the tables show every figure without scrolling sideways", async () => {
  const page = await open(made, PHONE);
  await page.click("#day-table summary");
  assert.equal(await page.innerText("#day-table td[data-title=Subagents]"), made.audit.days[0].subagent.toLocaleString("en-US"));
  const overflowing = (nodes) => nodes.filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.textContent);
  assert.deepEqual(await page.$$eval("html, .scroll, th, td", overflowing), []);
});
