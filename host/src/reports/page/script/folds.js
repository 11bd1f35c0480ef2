// Folds and pages, which keep a large audit quick by building only what is in view.

// The body is built when the fold first opens. `expand` builds it at once, because `toggle` fires later.
function fold(key, selector, head, build, startsOpen = false) {
  const node = element(selector, keyed(head, key));
  let body;
  const buildOnce = () => (body ??= node.appendChild(build()));
  node.addEventListener("toggle", buildOnce);
  head.addEventListener("click", () => place.open.set(key, !node.open));
  node.expand = () => {
    place.open.set(key, (node.open = true));
    return buildOnce();
  };
  node.open = place.open.get(key) ?? startsOpen;
  if (node.open) buildOnce();
  return node;
}

// Only one page is in the document at a time. `reveal` turns to an item and returns its node.
function paged(key, items, size, noun, render, wrap = (nodes) => element("div", ...nodes)) {
  const page = keyed(Object.assign(element("div.page"), { tabIndex: -1 }), `page ${key}`);
  const [position, previous, next] = [element("span"), element("button", "Previous"), element("button", "Next")];
  const node = element("div", page, items.length > size && element("div.pager", position, previous, next));
  let first, nodes;
  function show(index) {
    first = index - (index % size);
    place.pages.set(key, first);
    nodes = items.slice(first, first + size).map((item, offset) => render(item, first + offset));
    page.replaceChildren(wrap(nodes));
    position.textContent = `${exact(first + 1)}–${exact(first + nodes.length)} of ${count(items.length, noun)}`;
    previous.disabled = first === 0;
    next.disabled = first + size >= items.length;
    return nodes[index - first];
  }
  function turn(step) {
    show(first + step);
    page.focus({ preventScroll: true });
    if (page.getBoundingClientRect().top < 0) page.scrollIntoView();
  }
  previous.addEventListener("click", () => turn(-size));
  next.addEventListener("click", () => turn(size));
  node.reveal = (item) => nodes[items.indexOf(item) - first] ?? show(items.indexOf(item));
  show(place.pages.get(key) < items.length ? place.pages.get(key) : 0);
  return node;
}
