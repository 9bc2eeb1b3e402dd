import { expect, test } from "vitest";
import { inspect } from "../../../src/engine/inspect.ts";
import { DENIED, OUTSIDE, onTable, RELATIVE, TOOLS } from "./support.ts";

const { codes, findings, policy } = await onTable(
  { files: ["/ws/Makefile", "/ws/docs/a.md", "/ws/.env", "/ws/k.pem", "/data/a", "/etc/passwd"] },
  {
    tools: {
      ...TOOLS,
      typed: { action: "allow", roles: { from: "read-path", to: "write-path", path: "text", link: "url" } },
    },
    paths: { read: ["."], write: ["out"], deny: ["*.pem"] },
  },
);

test.each([
  ...[
    "path",
    "PATH",
    "pAtH",
    "paths",
    "filePath",
    "file_path",
    "FILE-PATH",
    "filename",
    "file_name2",
    "outfile",
    "cwd",
  ],
  ...["targetDirectory", "workdir", "folder", "dir_name", "path_to_file", "notebook_path", "options.path"],
])("%s holds a path, whatever its shape", (name) => {
  expect(findings("act", { deep: [{ [name]: ["word"] }] })).toMatchObject([{ code: OUTSIDE }]);
});

test.each([
  [{ output: "report.pdf" }, OUTSIDE],
  [{ output: "Makefile" }, OUTSIDE],
  [{ output: "docs/new" }, OUTSIDE],
  [{ output: "../a name with spaces" }, OUTSIDE],
  [{ destination: "/new/place" }, OUTSIDE],
  [{ source: "./out/a", destination: "Paris" }, OUTSIDE],
  [{ anything: "/etc/new" }, OUTSIDE],
  [{ anything: "/data/new" }, OUTSIDE],
  [{ anything: "/data/My Files/new one.txt" }, OUTSIDE],
  [{ anything: "/data/a\0" }, OUTSIDE],
  [{ anything: ["../x"] }, OUTSIDE],
  [{ argv: ["--output=/etc/new"] }, OUTSIDE],
  [{ argv: ["--env-file=out/.env"] }, DENIED],
  [{ argv: ["--output=./out/a", "--format=json", "--message=/etc/new"] }, "allow"],
  [{ sort_dir: "asc", dir: "DESC" }, "allow"],
  [{ output_dir: "asc" }, OUTSIDE],
  [{ anything: "a/../../x" }, OUTSIDE],
  [{ anything: "~/x" }, OUTSIDE],
  [{ anything: `/data/${"./".repeat(3000)}a` }, OUTSIDE],
  [{ anything: "C:\\x" }, OUTSIDE],
  [{ anything: "out/.env" }, DENIED],
  [{ anything: "k.pem" }, `${DENIED} ${OUTSIDE}`],
  [{ url: "file:///data/a" }, OUTSIDE],
  [{ endpoint: "/etc/passwd" }, OUTSIDE],
  [{ files: { "docs/new": "text" } }, OUTSIDE],
  [{ files: { Makefile: "all:" } }, OUTSIDE],
  [{ changes: { "/etc/motd": "text" } }, OUTSIDE],
  [{ files: [{ name: "new", content: "text" }] }, OUTSIDE],
  [{ files: { "out/a": "/etc/passwd" } }, "allow"],
])("%j: %s", (args, expected) => expect(codes("act", args)).toBe(expected));

test.each([
  ["find_flights", { source: "London", destination: "New York, NY", from: "LHR", to: "a@example.com" }],
  ["merge", { source: "feature/login", target: "main", zone: "Europe/Paris", date: "05/18/2023" }],
  ["move_card", { from: "todo", to: "done" }],
  ["translate_file", { source: "en", target: "fr" }],
  ["act", { endpoint: "/v1/users", route: "/data/7", resource: "/users/7", separator: "/", mode: "/" }],
  ["act", { method: "GET", path: "/users/7" }],
  ["act", { patch: [{ op: "replace", path: "/spec/replicas" }] }],
  ["http_request", { path: "/users/7" }],
  ["act", { xpath: "//div/a", json_path: "$.a.b", profile: "work", file_type: "pdf", file_id: "7" }],
  ["act", { content: "/etc/passwd", old_string: "../x", query: "~/.ssh", title: ".env", command: "/bin/ls" }],
  ["act", { excludePaths: [".env"], remark: "/etc/passwd is the file to look at", tip: "File: see below" }],
  ["act", { new_source: "// a comment\nimport a from '../../a';", input: "/help me with this" }],
  ["act", { file: "QUJD/+".repeat(20_000), path: "", image_path: "data:image/png;base64,AAAA" }],
])("%s %j holds no path", (tool, args) => {
  expect(codes(tool, args)).toBe("allow");
  expect(codes(tool, args, {})).toBe("allow");
});

test("a call with no path needs nothing from the disk", () => {
  const args = { amount: 5, to: "Bob", text: "see /etc/passwd", url: "https://example.com/a.pdf", n: "1.5" };
  expect(inspect(policy, { tool: "pay", args, cwd: "/ws" }).needs.disk).toBeUndefined();
});

test("a file tool's fields are paths whatever else the agent adds", () => {
  expect(codes("write_file", { path: "/v1/users", method: "GET" })).toBe(OUTSIDE);
  expect(codes("write", { path: "/v1/users", method: "GET" })).toBe(OUTSIDE);
  expect(codes("move_file", { source: "a", destination: "b" }, {})).toBe(RELATIVE);
});

test.each([
  [{ from: "Makefile", to: ["out/a"], path: "/etc/passwd" }, "allow"],
  [{ to: "word" }, OUTSIDE],
  [{ to: { nested: "word" } }, OUTSIDE],
  [{ link: "file:///etc/passwd" }, OUTSIDE],
  [{ from: 3 }, "argument_invalid"],
  [{ to: ["out/a", null] }, "argument_invalid"],
])("roles decide: %j: %s", (args, expected) => expect(codes("typed", args)).toBe(expected));
