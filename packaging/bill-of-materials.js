// Prints a package's bill of materials in CycloneDX format.
// Usage: bill-of-materials.js VERSION COMPONENTS, where that file has the output of `subwarden plugin list --json`.
// Each line of standard input has a crate's name, version and licence.
"use strict";

const { readFileSync } = require("node:fs");

const [version, componentsFile] = process.argv.slice(2);

const crates = readFileSync(0, "utf8")
  .trim()
  .split(/\r?\n/)
  .map((line) => {
    const [, name, version, licence] = line.match(/^(\S+) v(\S+) (.+)$/);
    // Older crates write a slash where SPDX has OR.
    const expression = licence.replace(/ *\/ */g, " OR ");
    const purl = `pkg:cargo/${name}@${encodeURIComponent(version)}`;
    return { type: "library", name, version, purl, licenses: [{ expression }] };
  });

const builtIn = JSON.parse(readFileSync(componentsFile, "utf8"))
  .components.filter(({ status }) => status !== "added" && status !== "project")
  .map(({ name, version, description, sha256 }) => ({
    type: "library",
    group: "subwarden",
    name,
    version,
    description,
    hashes: [{ alg: "SHA-256", content: sha256 }],
  }));

const bill = {
  bomFormat: "CycloneDX",
  specVersion: "1.5",
  version: 1,
  metadata: { component: { type: "application", name: "subwarden", version } },
  components: [...builtIn, ...crates],
};
console.log(JSON.stringify(bill, null, 2));
