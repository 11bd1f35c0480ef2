// One record with a wrong date must not spoil the page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Rollout, delegation } from "./rollout.js";
import { PHONE, figure, isInView, open, report, text } from "./support.js";

function strayLogs() {
  const main = Rollout.main("stray", { time: "2025-09-10T12:00:00Z" }).use(1000);
  const first = main.spawn("first").at("2025-09-10T12:10:00Z").use(5000).finish();
  const second = main.at("2025-09-10T12:10:00Z").spawn("second").at("2025-09-10T12:20:00Z").use(5000).finish();
  const daily = Array.from({ length: 20 }, (_, day) => delegation(`day${day}`, 1000, 1000, { time: Date.UTC(2025, 8, day + 1, 12) }));
  // Their warnings sort before the one about the date.
  const damaged = ["a", "b", "c"].map((id) => ({ id, toString: () => `${Rollout.main(id, { time: "2025-09-01T12:00:00Z" })}{"type":"eve` }));
  return [main.at("2030-01-01T12:00:00Z").use(1000).finish(), first, second, ...daily.flat(), ...damaged];
}

const made = report(strayLogs());
const boxes = (page, selector) => page.$$eval(selector, (nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON()));

test("the warning is on the first screen, and the time at work leaves the jump out", async () => {
  for (const screen of [{}, PHONE]) {
    const page = await open(made, screen);
    assert(await isInView(page.locator("#notices p", { hasText: "rollout-stray.jsonl" })));
    assert.match(await figure(page, "Time at work"), /^\d+ min/);
    assert.match(await text(page, "#scope"), /^1 Sept? 2025 to 20 Sept? 2025, 1 Jan 2030 · /);
  }
});

test("the real days fill the chart, and the stray one follows a break", async () => {
  const page = await open(made);
  const [[plot], columns] = [await boxes(page, ".columns"), await boxes(page, ".column .stack")];
  assert.equal(columns.length, 21);
  assert(columns[19].right - columns[0].left > 0.85 * plot.width);
  assert.equal(await page.locator(".break").count(), 1);
  assert.match(await text(page, ".dates"), /1 Jan 2030$/);
});

test("the session's timeline still shows one subagent after the other", async () => {
  const page = await open(made);
  const [[track], [first, second]] = [await boxes(page, "[data-thread=stray] .track"), await boxes(page, "[data-session=stray] .subagent .bar")];
  assert(first.width > 0.4 * track.width && second.width > 0.4 * track.width);
  assert(Math.abs(second.left - first.right) < 0.02 * track.width);
  assert.match(await text(page, "[data-session=stray] .axis"), /1 gap of over a day cut out/);
});
