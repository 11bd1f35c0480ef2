// Usage: node build.js WIT_FOLDER OUTPUT

import { readFileSync, writeFileSync } from "node:fs";
import { componentize } from "@bytecodealliance/componentize-js";

const [witPath, output] = process.argv.slice(2);
const { component } = await componentize({
  sourcePath: "policy.js",
  witPath,
  worldName: "policy",
  // A component that imports HTTP is refused.
  disableFeatures: ["http", "fetch-event"],
});

/** The bytes after their length, in LEB128. */
function sized(bytes) {
  const length = [];
  for (let rest = bytes.length; rest > 0; rest >>= 7) length.push((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
  return Buffer.concat([Buffer.from(length), bytes]);
}

// The manifest goes in a custom section, whose id is 0.
const section = sized(Buffer.concat([sized(Buffer.from("subwarden-manifest")), readFileSync("manifest.toml")]));
writeFileSync(output, Buffer.concat([component, Buffer.of(0), section]));
