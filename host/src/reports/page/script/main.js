// Draws the page from the reader's choices, and again when they choose, follow a link or go back.

const sections = [...document.querySelectorAll("section")];
let selection, revealInSessions;

function renderSection(id, isWanted, renderContent) {
  byId(id).hidden = !isWanted;
  if (!isWanted) return null;
  const title = byId(id).querySelector("h2")?.textContent;
  if (title) byId("contents").append(link(`contents ${id}`, { section: id }, title));
  return renderContent(selection);
}

function render() {
  selection = select(choices);
  byId("filters").hidden = !sessions.size;
  byId("clear").disabled = !selection.isFiltered;
  fill("contents");
  renderHeadline(selection);
  renderSection("overview", selection.threads.length, renderFigures);
  renderSection("breakdown", selection.records.length, renderBreakdown);
  renderSection("tokens", selection.days.length, renderChart);
  renderSection("findings", sessions.size, renderFindings);
  revealInSessions = renderSection("sessions", sessions.size, renderSessions);
  renderSection("files", audit.warnings.length + audit.skipped.length, renderFiles);
}

// The filters stay in view while the page scrolls, so the section being read must not move when those above it change.
function sectionBeingRead() {
  const filters = byId("filters");
  const isPinned = filters.contains(document.activeElement) && filters.getBoundingClientRect().top === 0;
  return isPinned ? sections.find((section) => section.getBoundingClientRect().bottom > innerHeight / 2) : null;
}

function choose(changes) {
  const reading = sectionBeingRead();
  const top = reading?.getBoundingClientRect().top;
  Object.assign(choices, NO_TARGET, changes);
  place.pages.clear();
  render();
  if (reading && !reading.hidden) scrollBy(0, reading.getBoundingClientRect().top - top);
  savePlace();
}

// A link to a thread that the filters hide clears them.
function revealTarget() {
  const session = sessions.get(choices.session);
  if (!session) return sections.find((section) => section.id === choices.section)?.querySelector("h2");
  const reveal = () => revealInSessions(session, session.rowsById.get(choices.thread))?.firstChild;
  const shown = reveal();
  if (shown) return shown;
  Object.assign(choices, NO_FILTERS, { delegating: "" });
  showChoices();
  render();
  return reveal();
}

// An entry that has a saved place was visited before, and the browser restores how far it was scrolled.
function showAddress() {
  const saved = history.state;
  Object.assign(choices, DEFAULT_CHOICES, parseAddress(location.hash));
  if (saved) place = { open: new Map(saved.open), pages: new Map(saved.pages) };
  showChoices();
  render();
  if (saved) return restoreFocus(saved.focus);
  const target = revealTarget();
  target?.scrollIntoView({ block: "start" });
  target?.focus({ preventScroll: true });
  savePlace();
}

// A link's own address names only its target, so that it can be copied. Following it keeps the reader's choices.
function onClick(event) {
  const followed = event.target.closest("a");
  savePlace(followed ?? undefined);
  if (!followed || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  history.pushState(null, "", addressOf({ ...choices, ...NO_TARGET, ...parseAddress(followed.hash) }));
  showAddress();
}

setUpControls(choose);
addEventListener("click", onClick);
addEventListener("popstate", showAddress);
addEventListener("beforeunload", () => savePlace());
addEventListener("resize", () => selection.days.length && renderPlot(selection));
showAddress();
document.body.dataset.ready = "true";
