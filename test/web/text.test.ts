import fc from "fast-check";
import { expect, test } from "vitest";
import { piecesOf } from "../../src/base/misleading.ts";
import { applyEdits, changeOf } from "../../src/web/console/inbox/change.ts";
import { patchRows, rowsOf } from "../../src/web/console/inbox/rows.ts";
import { locate } from "../../src/web/workbench/notes.ts";

const marked = (text) => piecesOf(text).flatMap(({ kind, text }) => (kind === "plain" ? [] : `${kind} ${text}`));

test.each([
  ["report\u202efdp.exe", "invisible \u202e"],
  ["pay\u200bpal", "invisible \u200b"],
  ["ok\u{e0041}\u{e0042}", "invisible \u{e0041}\u{e0042}"],
  ["rm\u00a0-rf", "invisible \u00a0"],
  ["a\rb", "invisible \r"],
  ["a\u3164b", "invisible \u3164"],
  ["\u2764\ufe0f\ufe01", "invisible \ufe01"],
  ["a\ud800", "invisible \ud800"],
  ["e\u0301\u0301\u0301\u0301", "invisible \u0301\u0301\u0301\u0301"],
  ["ex\u0430mple.com", "look-alike \u0430"],
  ["\u0441\u043e\u0440\u0435", "look-alike \u0441\u043e\u0440\u0435"],
  ["Привет, \u0440\u0430\u0443.com", "look-alike \u0440\u0430\u0443"],
  ["\uff41dmin", "look-alike \uff41"],
  ["a.com\u2215x", "look-alike \u2215"],
  ["1 \u05e9\u05dc\u05d5\u05dd 2", "right-to-left \u05e9\u05dc\u05d5\u05dd"],
  ["k=[gatelatch:masked aws-key]", "marker [gatelatch:masked aws-key]"],
])("%j is marked", (text, mark) => expect(marked(text)).toEqual([mark]));

test.each([
  "plain\n\ttext",
  "café naïve Straße £50 – “ok”…",
  "Привет, а ты с нами?",
  "Καλημέρα, 5 μm",
  "你好，世界（一）！",
  "\u26a0\ufe0f \u{1f469}\u200d\u{1f4bb}",
])("honest text stays plain: %j", (text) => expect(marked(text)).toEqual([]));

test("right-to-left words in a command keep the order in which they were sent", () => {
  expect(marked("mv \u05d0 \u05d1")).toEqual(["right-to-left \u05d0", "right-to-left \u05d1"]);
  expect(marked("mv \\\n\u05d0 \u05d1")).toHaveLength(2);
  expect(marked("Hello\n\u05d0 \u05d1")).toEqual(["right-to-left \u05d0 \u05d1"]);
});

test("marking loses nothing, and no control character passes unmarked", () => {
  const unit = fc.oneof(
    fc.string({ unit: "binary", maxLength: 2 }),
    fc.constantFrom(..."a \u05d0\u202e\u061c\u0301\u2764\u2066"),
  );
  const property = fc.property(fc.string({ unit }), (text) => {
    const pieces = piecesOf(text);
    expect(pieces.map((piece) => piece.text).join("")).toBe(text);
    for (const piece of pieces)
      if (piece.kind !== "invisible") expect(piece.text).not.toMatch(/(?![\n\t\u200d])\p{C}/u);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

const paths = [{ given: "a", real: ["/w/a"], write: true, exists: true }];

test.each([
  ["write_file", { content: "x" }, { content: "x" }],
  ["Edit", { old_string: "a", new_string: "b", replace_all: true }, { edits: [{ after: "b", everywhere: true }] }],
  ["edit", { old: "a", new: "b" }, { edits: [{ before: "a", after: "b" }] }],
  ["write_file", { content: "diff --git a b" }, { content: "diff --git a b" }],
  ["edit_file", { edits: [{ oldText: "a", newText: "b" }] }, { edits: [{ before: "a", everywhere: false }] }],
  ["apply_patch", { command: "*** Begin Patch\n+x" }, { patch: "*** Begin Patch\n+x" }],
])("%s has a diff", (tool, args, change) => expect(changeOf({ tool, args, paths })).toMatchObject(change));

test.each([
  ["append_file", { content: "x" }],
  ["write_file", { content: "x", mode: "append" }],
  ["write_file", { content: "eA==", encoding: "base64" }],
  ["write_file", { content: "x", text: "y" }],
  ["shell", { command: "diff --git a b\nrm -r out" }],
  ["write_file", { content: "", oldText: "a", newText: "b" }],
  ["write_file", { content: "", line: 1, oldText: "a", newText: "b" }],
  ["write_file", { content: "", patch: "diff --git a b" }],
  ["edit", { old: "a", new: "", edits: [{ old: "a", new: "b" }] }],
  ["comment_on_file", { text: "x" }],
])("%s with %j has none, since it could be wrong", (tool, args) => {
  expect(changeOf({ tool, args, paths })).toBeUndefined();
});

test("an edit is placed only where it fits beyond doubt", () => {
  const edit = (before, everywhere = false) => [{ before, after: "$&", everywhere }];
  expect(applyEdits("a b a", edit("b"))).toBe("a $& a");
  expect(applyEdits("a b a", edit("a", true))).toBe("$& b $&");
  for (const before of ["a", "c", ""]) expect(applyEdits("a b a", edit(before))).toBeUndefined();
});

test("a patch's added and removed lines cannot pass for the names of files", () => {
  const kinds = (patch) => patchRows(patch).map(({ sign, heading }) => (heading ? "#" : sign));
  const file = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n kept\n--- old\n+++ new\n";
  expect(kinds(file + file).join("")).toBe("### -+### -+");
  expect(kinds("*** Begin Patch\n*** Add File: x\n+++ new\n*** End Patch").join("")).toBe("##+#");
});

test("a change of line endings shows", () => {
  const lines = (before, after) => rowsOf(before, after, true).map(({ sign, text }) => sign + text);
  expect(lines("a\r\nb\r\n", "a\r\nc\r\n")).toEqual([" a", "-b", "+c"]);
  expect(lines("a\n", "a\r\n")).toEqual(["-a", "+a\r"]);
  expect(lines("a\n", "a")).toEqual(["-a", "+a ∎ no line break at the end"]);
});

test.each([
  ["tool", '"t"'],
  ["args.a", "1"],
  ["args.ab[1].c", "3"],
  ['args["x.y"]', "4"],
  ["args.ab[1].missing", '{"c": 3}'],
])("%s is found in a call's text", (field, value) => {
  const text = '{"params": {"name": "t",\n"arguments": {"a": 1, "ab": [2,\n {"c": 3}], "x.y": 4}}}';
  const { line, columns } = locate(text, field);
  expect(text.split("\n")[line].slice(...columns)).toBe(value);
});
