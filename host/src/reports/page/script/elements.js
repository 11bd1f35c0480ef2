// Builds elements. Text from a log reaches the page only as text nodes and attribute values.

const byId = (id) => document.getElementById(id);

// `append` makes text nodes of strings, so nothing that passes through here is parsed as markup.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

// A key finds an element again after the page is redrawn.
function keyed(node, key) {
  node.dataset.key = key;
  return node;
}

// Isolation alone would still let a direction override reverse the rest of a message.
function printable(text, limit) {
  const clipped = text.length > limit ? `${text.slice(0, limit).replace(/\p{Surrogate}$/u, "")}…` : text;
  return clipped.replace(/[\u202a-\u202e\u2066-\u2069]|[^\P{Cc}\t\n]/gu, "\ufffd");
}

const logText = (text, limit = 120, selector = "bdi") => element(selector, printable(text, limit));
const fill = (id, ...children) => byId(id).replaceChildren(...children.filter(Boolean));
const term = (name, ...value) => element("div", element("dt", name), element("dd", ...value));
const badge = (text, tone = "plain") => element(`span.badge.${tone}`, text);
const link = (key, target, ...children) => keyed(Object.assign(element("a", ...children), { href: addressOf(target) }), key);

function stack(totals) {
  const part = ([key]) => totals[key] > 0 && styled(element(`span.${key}`), { flex: `${(100 * totals[key]) / totals.all} 1 0` });
  return element("span.stack", ...SERIES.map(part));
}

function estimateLabel(estimate) {
  const [amount, remark] = estimateParts(estimate);
  return element("span", amount, remark && element("small", ` ${remark}`));
}

function threadLink(key, sessionId, threadId) {
  const row = sessions.get(sessionId)?.rowsById.get(threadId);
  return row ? link(key, { session: sessionId, thread: threadId }, logText(labelOf(row.thread), 60)) : logText(threadId);
}

function sessionName(session) {
  return [logText(projectNames.get(session.project), 40), " · ", logText(session.id, 13), session.start && ` · ${dayAndTime(session.start)}`];
}
