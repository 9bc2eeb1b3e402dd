import { expect, test } from "vitest";
import { memoryDisk } from "../../../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../../../src/engine/paths/survey.ts";
import { DENIED, judgeWith, OUTSIDE, onTable, PROTECTED, TOOLS } from "./support.ts";

const files = ["gatelatch.yaml", ".env", "api/deep/.env", "certs/a/k.pem", "data/private/a", "src/a.ts", "linked/a"];
const drafts = ["gatelatch.yaml", "tree/keys/a", "tree/credentials", "venv/.env/bin/python"].map((f) => `drafts/${f}`);
const { codes, findings } = await onTable(
  {
    files: [...[...files, ...drafts].map((file) => `/ws/${file}`), "/home/user/state/ledger.db", "/outside/a"],
    links: { "/ws/linked/settings": "../.env", "/ws/linked/away": "/outside", "/ws/shortcut": "api" },
  },
  {
    tools: {
      ...TOOLS,
      grep: { action: "allow", readonly: true, recursive: true },
      tidy: { action: "allow", recursive: true },
      delete_one: { action: "allow", recursive: false },
    },
    paths: { write: [".", "~"], deny: ["**/*.pem", "data/private", "vault/keys", "data/absent"] },
  },
);

test.each([
  ["delete", { path: "src" }, "allow"],
  ["delete", { path: "drafts/venv" }, "allow"],
  ["delete", { path: "linked" }, "allow"],
  ["delete", { path: "api" }, DENIED],
  ["delete", { path: "shortcut/" }, DENIED],
  ["delete", { path: "a*" }, DENIED],
  ["fs.removeDirectory", { path: "certs" }, DENIED],
  ["rm", { path: "data" }, DENIED],
  ["delete", { path: "." }, `${PROTECTED} ${DENIED}`],
  ["delete", { path: "~" }, PROTECTED],
  ["tidy", { path: "api" }, DENIED],
  ["manage", { action: "delete", path: "api" }, DENIED],
  ["manage", { path: "api", recursive: true }, DENIED],
  ["grep", { path: "api" }, DENIED],
  ["grep", { path: "linked" }, DENIED],
  ["grep", { path: "src" }, "allow"],
  ["read", { path: "." }, "allow"],
  ["delete_one", { path: "api" }, "allow"],
  ["create_directory", { path: "api", recursive: true }, "allow"],
  ["list_directory", { path: ".", recursive: true }, "allow"],
  ["run_tests", { path: "." }, "allow"],
  ["delete_file", { cwd: ".", path: "src/a.ts" }, "allow"],
  ["rename_symbol", { path: "." }, "allow"],
  ["build", { source: ".", output: "dist" }, "allow"],
  ["move_file", { source: "api", destination: "api2" }, DENIED],
  ["transfer", { source: "./api", destination: "api2" }, DENIED],
  ["transfer", { oldPath: "api", newPath: "api2" }, DENIED],
  ["move_file", { source: "src/a.ts", destination: "." }, "allow"],
  ["move_file", { source: "src", destination: "api" }, "allow"],
  ["move_file", { source: "src", destination: "api", overwrite: true }, DENIED],
  ["move_file", { source: "src", destination: "vault" }, "allow"],
  ["move_file", { source: "drafts/tree", destination: "vault" }, DENIED],
  ["move_file", { source: "drafts/tree", destination: "~/.gem" }, DENIED],
  ["move_file", { source: "src", destination: ".ssh" }, DENIED],
  ["cp", { from: "drafts/gatelatch.yaml", to: "." }, PROTECTED],
  ["copy_files", { paths: ["src/a.ts", "drafts/gatelatch.yaml"], destination: "/ws/" }, PROTECTED],
  ["cp", { source: "drafts/away", destination: "linked" }, OUTSIDE],
  ["save", { directory: "linked", filename: "away/a" }, OUTSIDE],
  ["save", { directory: "~", filename: "state/ledger.db" }, PROTECTED],
])("%s %j: %s", (tool, args, expected) => expect(codes(tool, args)).toBe(expected));

test("the refusal names what is inside", () => {
  expect(findings("delete", { path: "api" })).toMatchObject([
    { field: "args.path", message: expect.stringContaining("`/ws/api/deep/.env`") },
  ]);
});

test("a link on the way to the policy cannot be removed", async () => {
  const table = { files: ["/real/gatelatch.yaml", "/links/other"], links: { "/links/ws": "/real" } };
  expect((await onTable(table, {}, "/links/ws")).codes("delete", { path: "/links" })).toBe(PROTECTED);
});

test.each([
  [
    "is endless",
    "more files",
    () => Array.from({ length: 1000 }, (_, index) => ({ name: `${index}`, kind: "folder" })),
  ],
  ["cannot be read", "cannot be read", () => expect.unreachable()],
])("a folder that %s cannot be deleted", async (_, cause, list) => {
  const disk = { ...memoryDisk({ files: ["/ws/big/"] }), list };
  const judge = await judgeWith((needs) => surveyDisk(needs, disk), {}, "/ws");
  expect(judge.findings("delete", { path: "big" })).toMatchObject([
    { code: DENIED, message: expect.stringContaining(cause) },
  ]);
});
