import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { applyEdit } from "../../../src/policy/edit/edit.ts";
import { flow } from "../../../src/policy/edit/flow.ts";

const COMMAND = { path: ["shell", "allow"], value: "npm ci", appends: true };
const TOOL = { path: ["tools", "pay"], value: "allow" };

// `«…»` is what the edit adds.
const CASES = [
  [COMMAND, "version: 1 # one«\nshell:\n  allow: [npm ci]»\n"],
  [COMMAND, "version: 1«\nshell:\n  allow: [npm ci]»"],
  [COMMAND, "tools:\n    a: ask\n    # b: ask«\nshell:\n    allow: [npm ci]»\n\n# The end.\n"],
  [COMMAND, "tools:\n  # b: ask«\nshell:\n  allow: [npm ci]»\n"],
  [COMMAND, "tools:\n  a:\n    rules:\n      - message: |\n          text«\nshell:\n  allow: [npm ci]»\n"],
  [COMMAND, "shell: # none yet«\n  allow: [npm ci]»\n  # allow: [x]\nversion: 1\n"],
  [COMMAND, "shell:\n  ask: [a] # why«\n  allow: [npm ci]»\n\n# Next.\nversion: 1\n"],
  [COMMAND, "shell:\n  allow:« [npm ci]» # none\n  ask: a\n"],
  [COMMAND, "shell:\n  allow: [«npm ci»]\n"],
  [COMMAND, "shell:\n  allow: [a, 'b'«, npm ci»] # why\n"],
  [COMMAND, "shell:\n  allow: «[»make«, npm ci]» # why\n"],
  [COMMAND, "shell:\n  allow:\n    - a # why«\n    - npm ci»\n    # - b\n  ask: c\n"],
  [COMMAND, "shell:\n  allow:\n  -   a«\n  - npm ci»\n"],
  [COMMAND, "shell:\n  allow: [\n    a, # why«\n    npm ci,»\n  ]\n"],
  [COMMAND, "shell: { ask: a«, allow: [npm ci]» }\n"],
  [COMMAND, "---\nversion: 1«\nshell:\n  allow: [npm ci]»\n...\n"],
  [COMMAND, '{\n\t"version": 1«,\n\t"shell": { "allow": ["npm ci"] }»\n}\n'],
  [COMMAND, '{\n  "shell": {\n    "allow": [\n      "a"«,\n      "npm ci"»\n    ]\n  }\n}'],
  [COMMAND, '{"version":1«, "shell": { "allow": ["npm ci"] }»}'],
  [TOOL, "tools: {« pay: allow »}\n"],
  [TOOL, "tools:\n  a:\n    action: ask«\n  pay: allow»\n\n  # Later.\npaths: {}\n"],
  [TOOL, "tools:\n  a: &x ask\n  b: *x«\n  pay: allow»\n"],
];

test.each(CASES)("an edit adds only its own text: %j %j", (edit, marked) => {
  for (const [mark, lineEnd] of [
    ["", "\n"],
    ["\uFEFF", "\r\n"],
    ["", "\r"],
  ]) {
    if (!marked.replace(/«.*?»/gs, "").includes("\n") && lineEnd !== "\n") continue;
    const saved = (text) => mark + text.replaceAll("\n", lineEnd);
    expect(applyEdit(saved(marked.replace(/«.*?»/gs, "")), edit)).toBe(saved(marked.replace(/[«»]/g, "")));
  }
});

test("a value is replaced in place", () => {
  expect(applyEdit("tools:\n  'pay':   \"ask\" # why\n", TOOL)).toBe("tools:\n  'pay':   allow # why\n");
});

test.each([
  [COMMAND, "shell:\n  allow: &both [a]\n  ask: *both\n"],
  [COMMAND, "shell:\n  ask: &both [a]\n  allow: *both\n"],
  [COMMAND, "shell:\n  <<: { allow: [a] }\n"],
  [TOOL, "tools:\n  pay: &x ask\n  wire: *x\n"],
])("an edit that would change something else too is not made: %j %j", (edit, text) => {
  expect(applyEdit(text, edit)).toBeUndefined();
});

test("any text stays text, as a key and as a value", () => {
  const syntax = fc.string({ unit: fc.constantFrom(..."ab1 .-/~:#,[]{}*&!|>'\"\\\n\t@`%?e\u0085\u2028") });
  const texts = fc.oneof(
    syntax,
    fc.string({ unit: "binary" }),
    fc.constantFrom("null", "No", ".inf", ".5", "~", "0x1"),
  );
  fc.assert(
    fc.property(texts, (text) => {
      expect(parse(`k: ${flow(text)}\nl: ${flow({ [text]: [text] })}`)).toEqual({ k: text, l: { [text]: [text] } });
    }),
    { seed: 1, numRuns: 1000 },
  );
});
