#!/usr/bin/env node
// Starts the native program of this platform. Installed hooks call that program directly.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const nativePackage = `subwarden-${process.platform}-${process.arch}`;

function fail(message) {
  console.error(`subwarden: ${message}`);
  process.exit(2);
}

function nativeProgram() {
  try {
    return require.resolve(`${nativePackage}/bin/subwarden${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    const isOffered = nativePackage in (require("../package.json").optionalDependencies ?? {});
    return fail(
      isOffered
        ? `the package ${nativePackage} is missing; install again with: npm install -g subwarden --include=optional`
        : `there is no package for ${process.platform} on ${process.arch}; build it from source with cargo`,
    );
  }
}

const program = spawn(nativeProgram(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => program.kill(signal));
}
program.on("error", (error) => fail(error.message));
program.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
