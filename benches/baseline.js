// The least that a hook written for Node does: parse standard input and print JSON.
const payload = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
console.log(JSON.stringify({ event: payload.hook_event_name }));
