#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cachePathOf, compilePart } from "./code-cache.ts";

// A hook starts this program for every tool call. Loading the bundle as CommonJS, from bytecode that was made when
// it was built, takes a third off the start; Node 20 has no such cache of its own.

const folder = join(__dirname, "cli");
const parts = new Map<string, { exports: object }>();

function load(id: string): unknown {
  if (!id.startsWith("./")) return require(id);
  let part = parts.get(id);
  if (!part) {
    part = { exports: {} };
    parts.set(id, part);
    const path = join(folder, id);
    compilePart(path, readFileSync(cachePathOf(path))).runInThisContext()(part.exports, load, part, path, folder);
  }
  return part.exports;
}

// npm only warns of a Node that is too old, which would then fail halfway, and with a code that lets a hook's call run.
if (!process.getBuiltinModule) {
  console.error(`Gatelatch needs Node 20.19 or later (on 22, at least 22.3), and this is ${process.version}.`);
  process.exit(2);
}

// Any other exit code would let a host run the tool, and a broken installation fails before the hook can say so.
if (process.argv[2] === "hook") {
  process.on("uncaughtException", ({ message }) => {
    console.error(`Gatelatch could not start, and so refused this call. Install it again. ${message}`);
    process.exit(2);
  });
}

load("./main.js");
