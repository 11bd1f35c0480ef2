// The warnings and the skipped files. They belong to the whole audit, so no filter applies.

function remarksFold(title, noun, remarks) {
  const entry = ({ path, reason }) => element("div.entry", element("p", logText(path, 400)), element("p", logText(reason, 1000)));
  const head = element("summary", element("b", title), badge(exact(remarks.length)));
  return remarks.length && fold(title, "details.fold", head, () => paged(title, remarks, 20, noun, entry), remarks.length <= 5);
}

function renderFiles() {
  fill("remarks", remarksFold("Warnings", "warning", audit.warnings), remarksFold("Skipped files", "file", audit.skipped));
}
