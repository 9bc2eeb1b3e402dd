import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { tmpdir } from "node:os";
import { join, posix, win32 } from "node:path";
import fc from "fast-check";
import { afterAll, expect } from "vitest";
import { pathsInPatch } from "../../src/base/patch.ts";
import { memoryDisk } from "../../src/engine/paths/memory-disk.ts";
import { Spot } from "../../src/engine/paths/spot.ts";
import { Ignores } from "../../src/engine/shell/disk/ignore.ts";
import { compileGlob } from "../../src/policy/glob.ts";
import { parseHost } from "../../src/policy/hosts.ts";
import { judgeUnder } from "../engine/network/support.ts";
import { onTable } from "../engine/paths/support.ts";
import { AWKWARD, damaged, fuzz, joined, list, one, soup } from "./support.ts";

const globNames = list(fc.oneof(one("**"), soup([..."ab.*?"], 3, 1)), 4, 1);
fuzz(
  "a glob agrees with a regular expression",
  1500,
  [globNames, list(soup([..."ab.\n"], 3, 1), 4)],
  (parts, names) => {
    const source = (part) => part.replaceAll(".", "\\.").replaceAll("?", "[^/]").replaceAll("*", "[^/]*");
    const pattern = new RegExp(
      `^${parts.map((part) => (part === "**" ? "(?:[^/]+/)*" : `${source(part)}/`)).join("")}`,
    );
    expect(compileGlob(parts)(names.join("/"), false)).toBe(pattern.test(names.map((name) => `${name}/`).join("")));
  },
);

const STEPS = [
  "/",
  "/",
  "/",
  "\\",
  "..",
  "..",
  ".",
  "ws",
  "out",
  "OUT",
  "locked",
  "Locked",
  "a",
  ...":~$* ",
  "%2e",
  "C:",
];
for (const [platform, folder, paths] of [
  ["linux", "/ws", posix],
  ["darwin", "/ws", posix],
  ["win32", "C:/ws", win32],
]) {
  const table = { platform, files: [`${folder}/out/locked/a`, `${folder}/a`] };
  const policy = { tools: { t: { action: "allow", roles: { to: "write-path" } } } };
  const { codes } = await onTable(
    table,
    { ...policy, paths: { write: ["out"], deny: ["out/locked"], base: "." } },
    folder,
  );
  const start = one("", "out/", "out/", `${folder}/out/`, "file:///ws/out/", "\\\\?\\C:\\ws\\out\\");
  const path = joined(start, damaged(soup(STEPS, 6), AWKWARD));
  fuzz(`on ${platform}, a path that passes leads inside its root`, 1000, [path], (to) => {
    if (to === "" || codes("t", { to }) !== "allow") return;
    const plain = to.startsWith("file:")
      ? decodeURIComponent(new URL(to).pathname.replace(/%(?![\da-f]{2})/gi, "%25"))
      : to.replace(/^\\\\\?\\(?=C:)/, "");
    const resolved = paths.resolve(folder, plain).replaceAll(paths.sep, "/");
    const opened = platform === "win32" ? resolved.replace(/(?<=\/[^/]*?)(?::[^/]*|[. ]+)(?=\/|$)/g, "") : resolved;
    const flags = platform === "linux" ? "" : "i";
    expect(opened).toMatch(new RegExp(`^${folder}/out(?!/locked(?:/|$))(?:/|$)`, flags));
  });
}

const INSIDE = new BlockList();
for (const range of ["0.0.0.0/8", "10.0.0.0/8", "127.0.0.0/8", "192.168.0.0/16", "::/127", "fc00::/7", "fe80::/10"]) {
  const [address, bits] = range.split("/");
  INSIDE.addSubnet(address, Number(bits), `ipv${isIP(address)}`);
}
const part = one("0", "1", "10", "012", "0xa", "127", "0177", "0x7F", "93", "65535", "2130706433", "１０", "%31%30");
const hostText = damaged(
  fc.oneof(
    list(part, 4, 1).map((parts) => parts.join(".")),
    one("[::1]", "[::ffff:10.0.0.5]", "[fd00::1]", "example.com", "example.org", "inside.example.com", "localhost"),
  ),
  [...AWKWARD, ..."./:@#?%[]0ß。", "xn--", "%2e", "example.com"],
);
const network = await judgeUnder({ deny: ["example.org"] }, { roles: { url: "url" } });
fuzz(
  "no spelling of a private or denied host passes",
  2500,
  [one("https://", "https:", "HTTPS:\\\\"), hostText],
  (start, host) => {
    const url = start + host;
    if (network.codes({ url }).length > 0) return;
    const name = new URL(url.trim()).hostname.replace(/^\[|[\].]$/g, "");
    if (isIP(name)) expect(INSIDE.check(name, `ipv${isIP(name)}`)).toBe(false);
    else expect(name).toBe("example.com");
  },
);

fuzz("a host's canonical spelling is its own", 1500, [hostText], (text) => {
  const host = parseHost(text);
  if (host) expect(parseHost(host.name)).toEqual({ name: host.name, address: host.address });
});

const blank = soup([..." \t\u0085\u00a0"], 2);
const header = fc.tuple(
  blank,
  one("Add File", "Update File", "Delete File", "Move to"),
  soup([..."a/.*: b"], 5),
  blank,
);
fuzz("every file that a patch names is found", 500, [list(header, 4), one("\n", "\r\n")], (headers, end) => {
  const lines = headers.flatMap(([before, verb, name, after]) => [`${before}*** ${verb}: x${name}x${after}`, "+a"]);
  const found = pathsInPatch(["*** Begin Patch", ...lines, "*** End Patch"].join(end));
  expect(found).toEqual([...new Set(headers.map(([, , name]) => `x${name}x`))]);
});

const repository = mkdtempSync(join(tmpdir(), "gatelatch-"));
const git = { cwd: repository, env: { PATH: process.env.PATH, HOME: repository }, encoding: "utf8" };
execFileSync("git", ["init", "-q"], git);
afterAll(() => rmSync(repository, { recursive: true }));

const FILES = ["a", "b", "ab", ".a", "a ", "[a", "!a", "#a", "é", "d/a", "d/b", "d/e/a"];
const rule = joined(
  one("", "", "!", "/", "d/", "**/", "!d/", "!**/"),
  one(
    "a",
    "a",
    "*",
    "*",
    "?",
    "??",
    "**",
    "***",
    "[a]",
    "[!a]",
    "[a-b]",
    "[a",
    "\\a",
    "a\\",
    "\\!a",
    "e/a",
    "/a",
    "é",
    "[é]",
    "d**/a",
    "***/a",
  ),
  one("", "", "", "", " ", "\\ ", "\\  ", "\t", "\u00a0", "\r", "/"),
);
const ignoreFile = joined(
  one("", "", "\ufeff"),
  list(joined(rule, one("\n", "\r\n")), 4, 1).map((rules) => rules.join("")),
);
fuzz("a file counts as ignored only if git ignores it", 100, [ignoreFile], (text) => {
  writeFileSync(join(repository, ".gitignore"), text);
  const { stdout } = spawnSync("git", ["check-ignore", "-z", "--stdin"], { ...git, input: FILES.join("\0") });
  const disk = memoryDisk({ files: ["/.git/", ...FILES.map((file) => `/${file}`)], texts: { "/.gitignore": text } });
  const ignored = FILES.filter((file) => {
    const spot = file.split("/").reduce((folder, name) => folder.child(name), new Spot(disk, "/"));
    return Ignores.above(disk, "git", spot).verdictOn(spot);
  });
  expect(stdout.split("\0")).toEqual(expect.arrayContaining(ignored));
});
