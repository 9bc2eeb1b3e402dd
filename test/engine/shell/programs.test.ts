import { describe, expect, test } from "vitest";
import { PROGRAMS } from "../../../src/engine/shell/programs/index.ts";
import { gateWith } from "./support.ts";

const namesOf = ({ names }) => names.split(/\s+/);
const preset = await gateWith();

describe.each(PROGRAMS.map((program) => [program.names, program]))("%s", async (_, program) => {
  const { passes = [], allowed = [], asks = [], refuses = [] } = program;
  const allowing = await gateWith({ shell: { allow: namesOf(program) } });
  const check = (gate, command, verdict) => {
    const judged = gate.sh(command);
    expect(judged.verdict, judged.text).toBe(verdict);
  };

  test("has an example", () => expect([...passes, ...allowed, ...asks, ...refuses]).not.toEqual([]));
  test.each(passes)("passes %j", (command) => check(preset, command, "allow"));
  test.each(asks)("asks about %j", (command) => check(preset, command, "ask"));
  test.each(allowed)("passes %j only once it is allowed", (command) => {
    check(preset, command, "ask");
    check(allowing, command, "allow");
  });
  test.each(refuses)("refuses %j even when it is allowed", (command) => check(allowing, command, "deny"));
});

test("no two entries name one program", () => {
  const names = PROGRAMS.flatMap(namesOf);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("every option and operand has a role that exists", () => {
  const role = "(?:text|read|write|name|maybe|url|host|script|unclear)";
  for (const { options = "", operands = "text" } of PROGRAMS.flatMap((each) => [each, ...(each.subcommands ?? [])])) {
    for (const entry of options.match(/\S+/g) ?? [])
      expect(entry).toMatch(new RegExp(`^-[^=!]+(?:!|=[=?]?${role}?)?$`));
    for (const entry of operands.split(" ")) expect(entry).toMatch(new RegExp(`^${role}$`));
  }
});
