// Makes reports with the real program, and opens them in Chromium. `scripts/test-page` sets the two variables.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, afterEach, before } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { SUBWARDEN, FIXTURES, PATH } = process.env;
assert(SUBWARDEN && FIXTURES, "Run these tests with scripts/test-page.");

export const PHONE = { viewport: { width: 390, height: 700 } };
export const fixture = (name) => path.join(FIXTURES, name);

const home = fs.mkdtempSync(path.join(tmpdir(), "subwarden-page-"));
let browser;
let complaints = [];

before(async () => {
  const executablePath = PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium")).find(fs.existsSync);
  assert(executablePath, "These tests need chromium on PATH.");
  // Chromium does not start as root with its sandbox.
  browser = await chromium.launch({ executablePath, chromiumSandbox: process.getuid() !== 0 });
});

// Every test also checks that its pages logged nothing, threw nothing and fetched nothing.
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  const found = complaints;
  complaints = [];
  assert.deepEqual(found, []);
});

after(async () => {
  await browser?.close();
  fs.rmSync(home, { recursive: true });
});

// Each log is the path of a fixture or a `Rollout`. Returns the page's address, and the same audit as JSON.
export function report(logs, { prices, options = [] } = {}) {
  const folder = fs.mkdtempSync(path.join(home, "audit-"));
  const [written, page, json, priceFile] = ["logs", "audit.html", "audit.json", "prices.toml"].map((name) => path.join(folder, name));
  const isFixture = (log) => typeof log === "string";
  fs.mkdirSync(written);
  for (const log of logs) if (!isFixture(log)) fs.writeFileSync(path.join(written, `rollout-${log.id}.jsonl`), String(log));
  if (prices) fs.writeFileSync(priceFile, prices);
  const inputs = [written, ...logs.filter(isFixture), ...(prices ? ["--prices", priceFile] : [])];
  const isolated = { cwd: folder, env: { HOME: home, TZ: "UTC" }, stdio: "pipe" };
  execFileSync(SUBWARDEN, ["audit", ...inputs, ...options, "--html", page, `--json=${json}`], isolated);
  return { url: pathToFileURL(page).href, audit: JSON.parse(fs.readFileSync(json, "utf8")) };
}

export async function open({ url }, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, timezoneId: "UTC", ...options });
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("request", (request) => request.isNavigationRequest() || complaints.push(`fetched ${request.url()}`));
  await page.goto(url);
  assert.equal(await page.getAttribute("body", "data-ready"), "true", complaints.join("\n"));
  return page;
}

// Goes back within the page. This listener runs after the page's own, so the page has been redrawn by then.
export function back(page) {
  return page.evaluate(() => new Promise((resolve) => {
    addEventListener("popstate", () => requestAnimationFrame(() => resolve()), { once: true });
    history.back();
  }));
}

export const text = async (page, selector) => (await page.innerText(selector)).replace(/\s+/g, " ");
export const figure = (page, name) => page.innerText(`#figures > div:has(dt:text-is("${name}")) b`);
export const listedSessions = (page) => page.$$eval("[data-session]", (cards) => cards.map((card) => card.dataset.session));
export const focusedText = (page) => page.evaluate(() => document.activeElement.textContent);

// Returns each row of a table as an object, with the columns' titles as its keys.
export function tableRows(page, selector) {
  return page.$eval(`${selector} table`, (table) => {
    const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    const entries = (row) => [...row.cells].map((cell, index) => [titles[index], cell.textContent]).filter(([title]) => title);
    return [...table.tBodies[0].rows].map((row) => Object.fromEntries(entries(row)));
  });
}

// An element is in view if it is wholly on the screen and nothing covers it.
export function isInView(locator) {
  return locator.evaluate((node) => {
    const { top, left, bottom, right } = node.getBoundingClientRect();
    const isOnScreen = top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
    return isOnScreen && node.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  });
}
