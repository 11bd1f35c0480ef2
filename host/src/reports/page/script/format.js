// Writes numbers, dates and lists for people to read.

const DAY_MS = 86_400_000;

const numberFormat = (options) => new Intl.NumberFormat("en-US", options).format;
const exact = numberFormat({ maximumFractionDigits: 2 });
const compact = numberFormat({ notation: "compact", maximumSignificantDigits: 3 });
const twoDecimals = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const roundedPercent = numberFormat({ style: "percent", maximumFractionDigits: 1 });

// A small amount is never rounded to zero. A cost has no sign, because the price table names no currency.
const percent = (share) => (share > 0 && share < 0.001 ? "under 0.1%" : roundedPercent(share));
const money = (cost) => (cost > 0 && cost < 0.005 ? "under 0.01" : twoDecimals(cost));

const dateFormat = (options) => new Intl.DateTimeFormat("en-GB", options).format;
// A day is already in the auditing user's time zone, so the browser must not shift it again.
const calendarDay = dateFormat({ dateStyle: "medium", timeZone: "UTC" });
const dayAndTime = dateFormat({ dateStyle: "medium", timeStyle: "short" });
const instant = dateFormat({ dateStyle: "medium", timeStyle: "long" });
const dayRange = (from, to) => (from === to ? calendarDay(from) : `${calendarDay(from)} to ${calendarDay(to)}`);
const isoDate = (ms) => new Date(ms).toISOString().split("T")[0];

const count = (number, noun) => `${exact(number)} ${noun}${number === 1 ? "" : "s"}`;
const phrases = (...parts) => parts.filter(Boolean).join(" · ");

function duration(ms) {
  if (ms < 0) return `−${duration(-ms)}`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return ms > 0 && ms < 1000 ? `${Math.round(ms)} ms` : `${seconds} s`;
  const [amount, unit, lesser] = seconds < 3600 ? [seconds, "min", "s"] : [Math.round(seconds / 60), "h", "min"];
  return `${exact(Math.floor(amount / 60))} ${unit}${amount % 60 ? ` ${amount % 60} ${lesser}` : ""}`;
}
