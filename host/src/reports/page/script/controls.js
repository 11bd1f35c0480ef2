// Connects the form controls to the reader's choices. Each control's id is the name of its choice.

const TEXT_CONTROLS = ["search", "project", "from", "to", "order", "sort"];
const CHECKBOXES = ["kinds", "delegating"];

function showChoices() {
  for (const id of TEXT_CONTROLS) byId(id).value = choices[id];
  for (const id of CHECKBOXES) byId(id).checked = Boolean(choices[id]);
  for (const key of GROUP_KEYS.keys()) byId(`by-${key}`).checked = chosenKeys().includes(key);
}

// A key that is ticked later becomes a later column.
function keyCheckbox(key, onChoice) {
  const box = Object.assign(element("input"), { type: "checkbox", id: `by-${key}`, autocomplete: "off" });
  box.addEventListener("input", () => {
    const others = chosenKeys().filter((other) => other !== key);
    onChoice({ by: (box.checked ? [...others, key] : others).join(",") });
  });
  return element("label.chip", box, key);
}

function setUpControls(onChoice) {
  const options = projects.map((project) => new Option(printable(projectNames.get(project), 80), project ?? UNKNOWN_PROJECT));
  byId("project").append(...options.sort((a, b) => a.text.localeCompare(b.text)));
  byId("keys").append(...[...GROUP_KEYS.keys()].map((key) => keyCheckbox(key, onChoice)));
  if (!hasPrices) for (const node of document.querySelectorAll(".priced")) node.remove();
  for (const id of TEXT_CONTROLS) byId(id).addEventListener("input", () => onChoice({ [id]: byId(id).value }));
  for (const id of CHECKBOXES) byId(id).addEventListener("input", () => onChoice({ [id]: byId(id).checked ? "yes" : "" }));
  byId("clear").addEventListener("click", () => {
    for (const id of Object.keys(NO_FILTERS)) byId(id).value = "";
    byId("search").focus({ preventScroll: true });
    onChoice(NO_FILTERS);
  });
}
