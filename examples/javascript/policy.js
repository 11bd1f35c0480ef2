// A policy with no SDK: the types are those of the policy world of WIT 0.1, as jco maps them.

export const judge = {
  decide(event, session, environment) {
    const { roles } = JSON.parse(environment.settings);
    const role = event.body.tag === "spawn" && event.body.val.role;
    if (!roles.includes(role)) return [];
    const reason = `Do the work of the ${role} yourself.`;
    return [{ tag: "deny", val: { rule: "no-reviewers", reason, correctable: false } }];
  },

  commit() {
    return { facts: [], artifacts: [] };
  },
};
