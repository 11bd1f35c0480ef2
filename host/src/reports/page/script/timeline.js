// Places a session's threads on one time scale.

// A break takes this share of the width, and all breaks together at most the second.
const BREAK_SHARE = 0.06;
const MAX_BREAKS_SHARE = 0.3;

// A stretch of over a day in which no thread starts or ends becomes a break, so that short threads stay visible.
function timeScale(session) {
  const runs = runsOf(session.times, DAY_MS);
  const drawnMs = sum(runs, (run) => run.last - run.first);
  const breaks = Math.max(0, runs.length - 1);
  const breakWidth = drawnMs ? Math.min(BREAK_SHARE, MAX_BREAKS_SHARE / breaks) : 1 / (breaks || 1);
  const widthOf = (ms) => ((1 - breaks * breakWidth) * ms) / (drawnMs || 1);
  let left = 0;
  for (const run of runs) {
    run.left = left;
    left += widthOf(run.last - run.first) + breakWidth;
  }
  function position(time) {
    const run = runs.findLast((candidate) => candidate.first <= time);
    return run.left + widthOf(time - run.first);
  }
  const end = breaks ? `${count(breaks, "gap")} of over a day cut out` : `+${duration(drawnMs)}`;
  return { position, breakWidth, breakStarts: runs.slice(1).map((run) => run.left - breakWidth), ticks: drawnMs || breaks ? ["start", end] : [] };
}

function timeline(thread, scale) {
  const [start, end] = [thread.startedAt ?? thread.endedAt, thread.endedAt].map(Date.parse);
  if (Number.isNaN(start)) return element("span.track.untimed", "no times in the log");
  const css = (share) => `${100 * Math.max(0, share)}%`;
  const bar = styled(element("span.bar"), { left: `min(${css(scale.position(start))}, 100% - 4px)` });
  if (Number.isNaN(end)) bar.classList.add("unfinished");
  else bar.style.width = css(scale.position(end) - scale.position(start));
  const breaks = scale.breakStarts.map((left) => styled(element("span.cut"), { left: css(left), width: css(scale.breakWidth) }));
  const title = `${instant(start)}${Number.isNaN(end) ? ", with no end in the log" : ` to ${instant(end)}`}`;
  return Object.assign(element("span.track", bar, ...breaks), { title });
}
