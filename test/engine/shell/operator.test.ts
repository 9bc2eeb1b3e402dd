import { expect, test } from "vitest";
import { createProgram } from "../../../src/cli/program.ts";
import { gateWith } from "./support.ts";

const HARMLESS = [
  "status",
  "pending",
  "log",
  "verify",
  "incident",
  "outcomes",
  "check",
  "test",
  "doctor",
  "demo",
  "replay",
];
const { sh } = await gateWith({ shell: { default: "allow" } });
const names = createProgram().commands.map((command) => command.name());

test.each(names)("`%s` is the operator's unless it only reports", (name) => {
  const launchers = ["gatelatch", "npx gatelatch", "yarn gatelatch", "node node_modules/gatelatch/dist/cli.js"];
  const wanted = HARMLESS.includes(name) ? "allow" : "deny gate_protected";
  expect(launchers.map((launcher) => sh(`${launcher} ${name}`).summary)).toEqual(launchers.map(() => wanted));
});
