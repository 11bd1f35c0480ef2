// Keeps the reader's choices in the address, so that Back, a reload and a copied link all show the same thing.

const NO_FILTERS = { search: "", project: "", from: "", to: "" };
const NO_TARGET = { section: "", session: "", thread: "" };
const DEFAULT_CHOICES = {
  ...NO_FILTERS, by: audit.groupedBy?.join(",") || "model", order: "", kinds: "", sort: "subagent", delegating: "", ...NO_TARGET,
};

const choices = { ...DEFAULT_CHOICES };

const chosenKeys = () => [...new Set(choices.by.split(","))].filter((key) => GROUP_KEYS.has(key));

// Anyone can edit an address, so what the page does not know is left out.
function parseAddress(hash) {
  const isValid = ([name, value]) => {
    if (name === "from" || name === "to") return /^\d{4}-\d\d-\d\d$/.test(value) && isoDate(Date.parse(value) || 0) === value;
    if (name === "project") return projects.some((project) => (project ?? UNKNOWN_PROJECT) === value);
    return Object.hasOwn(DEFAULT_CHOICES, name);
  };
  return Object.fromEntries([...new URLSearchParams(hash.slice(1))].filter(isValid));
}

function addressOf(chosen) {
  return `#${new URLSearchParams(Object.entries(chosen).filter(([name, value]) => value !== DEFAULT_CHOICES[name]))}`;
}

// The place is what the reader has opened, turned to and focused. It is kept with the entry in the history.
let place = { open: new Map(), pages: new Map() };

const focusKey = (node) => node?.dataset.key ?? node?.id;

function savePlace(focused = document.activeElement) {
  history.replaceState({ ...place, focus: focusKey(focused) }, "", addressOf(choices));
}

function restoreFocus(key) {
  if (key) [...document.querySelectorAll("[data-key], [id]")].find((node) => focusKey(node) === key)?.focus({ preventScroll: true });
}
