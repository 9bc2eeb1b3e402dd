import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { gatherDisk } from "../../src/gate/disk.ts";
import { DENIED, judgeWith, OUTSIDE, PROTECTED } from "../engine/paths/support.ts";

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "gatelatch-disk-")));
const at = (path) => join(root, path);
const own = { stateFolder: at("state-link") };
vi.stubEnv("HOME", at("home"));
afterAll(() => fs.rmSync(root, { recursive: true }));

const FILES = ["ws/gatelatch.yaml", "ws/.env", "ws/a/b/file", "ws/api/.env", "home/.ssh/key", "state/db/ledger"];
for (const file of [...FILES, "outside/deep/file", "outside/file"]) {
  fs.mkdirSync(dirname(at(file)), { recursive: true });
  fs.writeFileSync(at(file), file);
}
const LINKS = { "ws/in": "a/b", "ws/far": "../outside/deep", "ws/a/up": "..", "ws/cafe\u0301": "../outside" };
for (const [link, target] of Object.entries({ ...LINKS, "ws/loop": "loop", "state-link": "state" })) {
  fs.symlinkSync(target, at(link));
}
const { codes } = await judgeWith((needs) => gatherDisk(needs, own), { paths: { write: ["."] } }, at("ws"));

test("the first target is the one that the system opens", () => {
  const names = fc.array(fc.constantFrom("a", "b", "in", "far", "up", "..", ".", "file", "ws"), { maxLength: 6 });
  let compared = 0;
  const agrees = (path) => {
    const full = `${at("ws")}/${path.join("/")}`;
    if (!fs.existsSync(full)) return;
    compared++;
    const facts = gatherDisk({ paths: [{ path: full, write: false }], places: [], policyFiles: [], watch: [] }, own);
    expect(facts.paths[0].targets[0].path).toBe(fs.realpathSync.native(full));
  };
  fc.assert(fc.property(names, agrees), { seed: 1, numRuns: 1500 });
  expect(compared).toBeGreaterThan(200);
});

test("nothing that is allowed gets a protected file out of the filesystem server", async () => {
  const server = join("node_modules", "@modelcontextprotocol", "server-filesystem", "dist", "index.js");
  const client = new Client({ name: "test", version: "1" });
  const env = { HOME: at("home") };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [server, at("ws"), root], env, stderr: "ignore" }),
  );
  const paths = [
    "a/b/file",
    "in/file",
    "in/../.env",
    "far/../.env",
    "caf\u00e9/file",
    "~/.ssh/key",
    "far/file",
    ".env/",
  ];
  const outcomes = [];
  try {
    for (const path of paths) {
      const { content } = await client.callTool({ name: "read_text_file", arguments: { path } });
      outcomes.push([content[0].text, codes("read", { path }) === "allow"]);
    }
  } finally {
    await client.close();
  }
  const served = [
    "ws/a/b/file",
    "ws/a/b/file",
    "ws/.env",
    "ws/.env",
    "outside/file",
    "home/.ssh/key",
    "outside/deep/file",
  ];
  expect(outcomes).toEqual([...served, "ws/.env"].map((text) => [text, text === "ws/a/b/file"]));
});

test("a link that changes is seen on the next call", () => {
  fs.symlinkSync("a", at("ws/moving"));
  expect(codes("write", { path: "moving/x" })).toBe("allow");
  fs.unlinkSync(at("ws/moving"));
  fs.symlinkSync("../outside", at("ws/moving"));
  expect(codes("write", { path: "moving/x" })).toBe(OUTSIDE);
});

test.each([
  ["state/db/ledger", "read", PROTECTED],
  ["ws/gatelatch.yaml", "write", PROTECTED],
  ["ws/gatelatch.yaml", "read", "allow"],
  ["home/.ssh/key", "read", DENIED],
  ["ws/.env", "read", DENIED],
  ["ws/a/b/file", "write", "allow"],
])("a hard link to %s, for %s: %s", (file, tool, expected) => {
  fs.linkSync(at(file), at("ws/a/twin"));
  const found = codes(tool, { path: "a/twin" });
  fs.unlinkSync(at("ws/a/twin"));
  expect(found).toBe(expected);
});

test.each([
  ["read", at("state/db/ledger"), `${PROTECTED} ${OUTSIDE}`],
  ["delete", "api", DENIED],
  ["delete", "a", "allow"],
  ["read", "loop", DENIED],
  ["read", "a/b/file/below", "allow"],
  ["read", "n".repeat(300), "allow"],
])("%s %s: %s", (tool, path, expected) => expect(codes(tool, { path })).toBe(expected));

test.runIf(process.platform === "linux")("a path that depends on the process is refused", () => {
  expect(codes("read", { path: `/proc/self/root${at("ws/a/b/file")}` })).toBe(DENIED);
  expect(codes("read", { path: "/dev/stdin" })).toContain(DENIED);
});

test.runIf(process.platform === "linux")("a link whose target is not UTF-8 is refused", () => {
  const name = Buffer.from([0xff]);
  fs.symlinkSync("../outside", Buffer.concat([Buffer.from(at("ws/")), name]));
  fs.symlinkSync(name, at("ws/bytes"));
  expect(codes("read", { path: "bytes/file" })).toBe(DENIED);
});

test.runIf(process.platform === "linux")("a real path that is too long to examine is refused", () => {
  const long = Array(12).fill("d".repeat(250)).join("/");
  fs.mkdirSync(at(`ws/${long}`), { recursive: true });
  fs.symlinkSync(long, at("ws/hop"));
  fs.mkdirSync(at(`ws/hop/${long}`), { recursive: true });
  fs.symlinkSync(at("outside"), at(`ws/hop/${long}/away`));
  const found = codes("read", { path: `hop/${long}/away/file` });
  fs.rmSync(at(`ws/hop/${"d".repeat(250)}`), { recursive: true });
  expect(found).toBe(DENIED);
});

test.each([
  ["a link to a protected place", "quiet-1", (folder) => fs.symlinkSync(at("outside"), join(folder, "new"))],
  [
    "another folder under the same name",
    "quiet-2",
    (folder) => {
      fs.renameSync(folder, `${folder}-old`);
      fs.mkdirSync(folder);
      fs.symlinkSync(at("outside"), join(folder, "new"));
    },
  ],
])("a name that was absent from a long-unchanged folder is seen at once as %s", (_, name, change) => {
  const folder = at(`ws/${name}`);
  fs.mkdirSync(folder);
  const needs = { paths: [{ path: join(folder, "new/file"), write: true }], places: [], policyFiles: [], watch: [] };
  const target = () => gatherDisk(needs, own).paths[0].targets[0].path;
  // The folder's change time must lie in the past, as it would after a real wait.
  for (const { ctimeMs } = fs.statSync(folder); Date.now() < ctimeMs + 20; );
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  expect([target(), target()]).toEqual([join(folder, "new/file"), join(folder, "new/file")]);
  change(folder);
  expect(target()).toBe(at("outside/file"));
  clock.mockRestore();
});
