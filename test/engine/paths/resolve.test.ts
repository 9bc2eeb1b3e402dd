import { describe, expect, test } from "vitest";
import { inspect } from "../../../src/engine/inspect.ts";
import { memoryDisk } from "../../../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../../../src/engine/paths/survey.ts";
import { DENIED, judgeWith, OUTSIDE, onTable, PROTECTED, RELATIVE } from "./support.ts";

const TABLE = {
  files: [
    ...["src/a.ts", "src/deep/b.ts", "out/old.txt", ".env", "key.pem", "gatelatch.yaml", "plain"].map(
      (f) => `/ws/${f}`,
    ),
    ...["/outside/private.txt", "/outside/deep/b.txt", "/home/user/notes/a", "/dotfiles/aws/sso", "/dev/null"],
    ...["/home/user/state/ledger.db", "/proc/7/environ", "/ws/My Docs/a"],
  ],
  links: {
    "/ws/out/away": "../../outside",
    "/ws/out/far": "/outside/deep",
    "/ws/out/dangling": "../../outside/new.txt",
    "/ws/out/in": "sub/deeper",
    "/ws/out/cafe\u0301": "/outside",
    "/ws/out/\u212a": "/outside",
    "/ws/near": "src",
    "/ws/settings": ".env",
    "/ws/.env.local": "plain",
    "/ws/chain": ".env.local",
    "/ws/loop": "loop",
    "/ws/to-old": "out/old.txt",
    "/alias": "ws",
    "/home/user/.aws": "/dotfiles/aws",
    "/proc/self": "7",
    "/proc/7/cwd": "/ws",
  },
  users: { bob: "/home/bob" },
};
const PATHS = { read: [".", "~/notes"], write: ["out"], deny: ["**/*.pem"] };
const rooted = await onTable(TABLE, { paths: PATHS });
const open = await onTable(TABLE, {});

describe("with roots", () => {
  test.each([
    ["read", "src/a.ts", "allow"],
    ["read", "/alias/near//./a.ts", "allow"],
    ["read", "src/deep/../a.ts", "allow"],
    ["read", "/ws/", "allow"],
    ["read", "/ws-old/a", OUTSIDE],
    ["read", "/WS/src/a.ts", OUTSIDE],
    ["read", "/../../outside", OUTSIDE],
    ["write", "out/new/deep/b.txt", "allow"],
    ["write", "src/a.ts", OUTSIDE],
    ["write", "out/away/new.txt", OUTSIDE],
    ["write", "out/dangling", OUTSIDE],
    ["write", "out/missing/../away/x", OUTSIDE],
    ["write", "/dev/null", "allow"],
    ["read", "loop", DENIED],
    ["read", "settings", DENIED],
    ["read", "chain", DENIED],
    ["read", ".env/", DENIED],
    ["read", "key.pem/.", DENIED],
    ["read", "a\0.png", "argument_invalid"],
    ["read", "a\ud800", "argument_invalid"],
    ["read", `${"./".repeat(20_000)}a`, "argument_invalid"],
    ["read", "C:\\Windows\\win.ini", OUTSIDE],
  ])("%s %j: %s", (tool, path, expected) => expect(rooted.codes(tool, { path })).toBe(expected));

  test.each([
    ["`..` after a link, followed", "write", "out/far/../x", OUTSIDE],
    ["`..` after a link, cancelled", "write", "out/in/../../x", OUTSIDE],
    ["a last link, replaced", "write", "to-old", OUTSIDE],
    ["a last link, read", "read", "to-old", "allow"],
    ["`~` expanded", "read", "~/notes/a", "allow"],
    ["`~` outside", "read", "~", OUTSIDE],
    ["`~` as a name", "read", "~/../user/notes/../../../../outside", OUTSIDE],
    ["`$HOME`", "read", "$HOME/x", OUTSIDE],
    ["a known user", "read", "~bob/x", OUTSIDE],
    ["an unknown user", "read", "~eve/x", DENIED],
    ["a name that starts with `~`", "read", "~draft.txt", "allow"],
    ["quotes", "read", '"/outside/private.txt"', OUTSIDE],
    ["white space", "read", " .env\n", DENIED],
    ["backslashes", "read", "..\\outside\\private.txt", OUTSIDE],
    ["another Unicode form", "write", "out/caf\u00e9/x", OUTSIDE],
    ["the Kelvin sign", "write", "out/K/x", OUTSIDE],
    ["a new accented name", "write", "out/th\u00e9/x", "allow"],
    ["a URL posing as a folder", "read", "https://a/../../../outside/private.txt", OUTSIDE],
    ["a pattern", "read", "src/**/*.ts", "allow"],
    ["a pattern that finds a credential", "read", ".en?", DENIED],
    ["a class", "read", "key.pe[m]", DENIED],
    ["a pattern through a link", "read", "out/*/private.txt", OUTSIDE],
    ["a catch-all route's folder", "read", "[[...slug]]", "allow"],
    ["braces", "read", "{src,..}/outside/x", OUTSIDE],
    ["brackets in a name", "write", "out/[id]/(group)/{{name}}.tsx", "allow"],
  ])("%s", (_, tool, path, expected) => {
    const found = rooted.codes(tool, { path }).split(" ");
    expect(found.filter((code) => code.startsWith("path_") || code === "allow")).toContain(expected);
  });

  test("`~` must also pass as a name once a folder has that name", async () => {
    const { codes } = await onTable({ ...TABLE, links: { "/ws/~": "/outside" } }, { paths: PATHS });
    expect(codes("read", { path: "~/notes/a" })).toBe(OUTSIDE);
  });

  test.each([
    ["file:///ws/src/a.ts", "allow"],
    ["file://localhost/ws/My%20Docs/a#L3", "allow"],
    ["file:/ws/100%.txt", "allow"],
    ["FILE:///outside/private.txt", OUTSIDE],
    [" fi\tle:///outside/private.txt", OUTSIDE],
    ["view-source:file:///outside/private.txt", OUTSIDE],
    ["file:///ws/%2e%2e/outside/x", OUTSIDE],
    ["file:///ws/..%2Foutside/x", OUTSIDE],
    ["file:///ws/a?/../../outside/x", OUTSIDE],
    ["file:///ws/out/far/../x", OUTSIDE],
    ["file:///ws/%2eenv?x", DENIED],
    ["file:///ws/a%00", DENIED],
    ["file:///ws/%ff", DENIED],
    ["file://server/ws/a", DENIED],
  ])("resources/read %j: %s", (uri, expected) => {
    expect(rooted.codes("resources/read", { uri }, { builtIn: true })).toBe(expected);
  });

  test("a relative path needs a base, and the call's own comes first", async () => {
    expect(rooted.codes("read", { path: "src/a.ts" }, {})).toBe(RELATIVE);
    expect(rooted.codes("read", { path: "src/a.ts" }, { cwd: "ws" })).toBe(RELATIVE);
    expect(rooted.codes("read", { path: "~/notes/a" }, {})).toBe("allow");
    const based = await onTable(TABLE, { paths: { ...PATHS, base: "out" } });
    expect(based.codes("write", { path: "a" }, {})).toBe("allow");
    expect(based.codes("write", { path: "a" })).toBe(OUTSIDE);
  });

  test("every violation has its field, its rule and a way forward", () => {
    expect(rooted.findings("write", { files: [{ path: "out/a" }, { path: "out/away/k.pem" }] })).toMatchObject([
      {
        code: OUTSIDE,
        field: "args.files[1].path",
        rule: rooted.policy.data.paths.rule,
        message:
          "`out/away/k.pem` leads to `/outside/k.pem`, which is outside what the policy lets this tool write. " +
          "Use a path in `/ws/out`, or ask the user to add this one to `paths.write`.",
      },
      { code: DENIED, field: "args.files[1].path", rule: rooted.policy.data.paths.deny[0].rule },
    ]);
  });

  test.each([undefined, { paths: [] }, { places: [] }])("missing facts deny: %j", (damage) => {
    const inspection = inspect(rooted.policy, { tool: "read", args: { path: "/ws/a" } });
    const disk = damage && { ...surveyDisk(inspection.needs.disk, memoryDisk(TABLE)), ...damage };
    expect(inspection.judge({ disk }).findings).toMatchObject([{ code: DENIED }]);
  });

  test("too many paths are refused without asking the disk", async () => {
    const { codes } = await judgeWith(() => expect.unreachable(), {}, "/ws");
    expect(codes("read", { paths: Array(10_001).fill("a") })).toBe("argument_invalid");
  });
});

describe("with no `paths` section", () => {
  test.each([
    ...[".env", "a/.env.production", ".env-old", ".env~", "~/.ssh", "~/.ssh/config", "/home/bob/.ssh/x", "a/id_rsa"],
    ...["~/.aws/sso", "/dotfiles/aws/sso", "~/.npmrc", "/root/.kube/cache", "~/.config/gcloud/a", "~/.netrc"],
    ...["/etc/shadow", "/proc/7/environ", "/proc/self/cwd/plain", "/proc/7/cwd/plain", "/proc/sel?/cwd/plain"],
  ])("%s is denied", (path) => expect(open.codes("read", { path })).toBe(DENIED));

  test.each([
    ...[".env.example", ".env.local.sample", ".environment", "a/.env/bin/python", "id_rsa.pub", ".npmrc", ".ENV"],
    ...[".aws/task-definition.json", "~/.config/git/config", "/outside/private.txt", "gatelatch.yaml", "~/state-old"],
  ])("%s is readable", (path) => expect(open.codes("read", { path })).toBe("allow"));

  test.each([
    ["read", "~/state/ledger.db"],
    ["read", "/home/user/notes/../state"],
    ["write", "~/state/new"],
    ["write", "/alias/gatelatch.yaml"],
  ])("%s %s is the gate's", (tool, path) => expect(open.codes(tool, { path })).toBe(PROTECTED));

  test.each([
    ["read", "notes.txt", "allow"],
    ["read", "a/../.env", DENIED],
    ["read", "../.ssh/config", DENIED],
    ["read", "gatelatch.yaml", "allow"],
    ["write", "./gatelatch.yaml", PROTECTED],
    ["write", "docs/gatelatch.yaml", "allow"],
    ["read", "state/ledger.db", PROTECTED],
    ["delete", ".", `${PROTECTED} ${DENIED}`],
    ["read", "a/k.pem", DENIED],
    ["read", "private/a", DENIED],
    ["read", "a/private/a", "allow"],
    ["read", "logs/a.log", DENIED],
  ])("with no base, %s %s is judged by name: %s", async (tool, path, expected) => {
    const { codes } = await onTable(TABLE, { paths: { deny: ["*.pem", "private", "logs/*.log"] } });
    expect(codes(tool, { path }, {})).toBe(expected);
  });
});
