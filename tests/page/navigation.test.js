// Links, addresses and Back.

import assert from "node:assert/strict";
import { test } from "node:test";
import { delegation } from "./rollout.js";
import { back, focusedText, isInView, listedSessions, open, report, text } from "./support.js";

// The shop has more sessions than fit on a page, and s29 has the fewest subagent tokens.
const shop = Array.from({ length: 30 }, (_, index) => delegation(`s${index}`, 100 * (index + 1), 300 - 10 * index));
const made = report([...shop.flat(), ...delegation("blog", 100, 1000, { project: "/home/dev/blog" })]);

async function choose(page) {
  await page.selectOption("#project", "shop");
  await page.fill("#search", "s2");
  await page.selectOption("#sort", "all tokens");
  return listedSessions(page);
}

async function assertChosen(page, listed) {
  const controls = await Promise.all(["#project", "#search", "#sort"].map((control) => page.inputValue(control)));
  assert.deepEqual(controls, ["/home/dev/shop", "s2", "all"]);
  assert.deepEqual([listed.length, listed[0]], [11, "s29"]);
  assert.deepEqual(await listedSessions(page), listed);
}

test("Back from a thread returns to the link, with the choices of that time", async () => {
  const page = await open(made);
  const listed = await choose(page);
  await page.click("#rules summary");
  await page.click("#rules button:text('Next')");
  const link = page.locator("#rules a", { hasText: "task_s29" });
  await link.press("Enter");
  assert.match(await focusedText(page), /^task_s29no opt-in/);
  await page.click("#clear");

  await back(page);
  await assertChosen(page, listed);
  assert.equal(await focusedText(page), "task_s29");
  assert(await isInView(link));
});

test("Back from another page, and a reload, keep the choices and the focus", async () => {
  const page = await open(made);
  const listed = await choose(page);
  await page.focus("[data-session=s25] > summary");
  await page.goto("about:blank");
  await page.goBack();
  await assertChosen(page, listed);
  assert.match(await focusedText(page), /s25/);

  await page.reload();
  await assertChosen(page, listed);
  assert.match(await focusedText(page), /s25/);
});

test("a thread's address opens it in a new window, on whichever page of the list it is", async () => {
  const first = await open(made);
  await first.fill("#search", "task_s29");
  await first.click(".thread.subagent > summary");
  const url = await first.getByRole("link", { name: "Link to this thread" }).evaluate((link) => link.href);

  const page = await open({ url });
  assert(await isInView(page.locator(".thread[open] .label", { hasText: "task_s29" })));
  assert.match(await focusedText(page), /^task_s29/);
});

test("an address clears the filters that would hide its thread", async () => {
  const page = await open({ url: `${made.url}#project=/home/dev/blog&session=s3&thread=s3` });
  assert.equal(await page.inputValue("#project"), "");
  assert(await isInView(page.locator("[data-thread=s3][open] .label")));
});

test("an address that makes no sense shows the whole audit", async () => {
  const page = await open({ url: `${made.url}#project=gone&from=2026-02-31&to=%&by=model,constructor&sort=x&order=x&session=x&section=x&x` });
  assert.match(await text(page, "#scope"), / · 31 sessions · 62 threads$/);
  assert.equal((await listedSessions(page))[0], "blog");
});

test("typing a filter leaves the section being read where it is", async () => {
  const page = await open(made);
  await page.click("nav a:text('Sessions')");
  const before = await page.locator("#sessions h2").boundingBox();
  await page.fill("#search", "shop subagent");
  assert(Math.abs((await page.locator("#sessions h2").boundingBox()).y - before.y) < 1);
});
