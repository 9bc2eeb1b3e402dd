import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileGlob, expandBraces, matchesName } from "../../../src/policy/glob.ts";
import { pathEntryProblem } from "../../../src/policy/paths.ts";
import { DENIED, OUTSIDE, onTable } from "./support.ts";

describe("globs", () => {
  test("a name matches exactly when the equivalent regular expression does", () => {
    const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });
    const agrees = (pattern, name) =>
      matchesName(pattern, name) ===
      new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("?", ".").replaceAll("*", ".*")}$`, "su").test(name);
    fc.assert(fc.property(text("ab.*?"), text("ab.\n*🙂"), agrees), { seed: 1, numRuns: 3000 });
  });

  test("many stars against a long name finish", () => {
    expect(matchesName(`${"*a".repeat(30)}*b`, "a".repeat(30_000))).toBe(false);
    expect(compileGlob([...Array(20).fill(["**", "a"]).flat(), "b"])(`b/${"a/".repeat(10_000)}`, false)).toBe(false);
  });

  test("braces nest, and too many choices are turned down", () => {
    expect(new Set(expandBraces("a.{x,{y,z}}"))).toEqual(new Set(["a.x", "a.y", "a.z"]));
    expect(expandBraces("{a,b}".repeat(20))).toBeUndefined();
  });
});

describe("entries", () => {
  test.each([
    ".",
    "..",
    "~",
    "~/a b",
    "/",
    "*.pem",
    "**/*.{pem,key}",
    "a/?/**",
    "C:\\work\\*",
    "\\\\?\\C:\\w",
    "a (1)",
  ])("%s is sound", (text) => expect(pathEntryProblem("deny", text)).toBeUndefined());

  test.each([
    ["", "empty"],
    ["a\0", "NUL"],
    ["\ud800", "Unicode"],
    [" a", "white space"],
    ["!a", "`!`"],
    ["*.[ch]", "`[…]`"],
    ["@(a|b)", "Groups"],
    ["{a", "Braces"],
    ["{1..3}", "Braces"],
    ["**.pem", "`**`"],
    ["*/../a", "`..`"],
    ["$HOME/a", "Variables"],
    ["%APPDATA%\\a", "Variables"],
    ["~bob/a", "`~/`"],
    ["C:a", "drive"],
    ["file:///a", "URL"],
    ["a/b\\ c", "backslash"],
  ])("%j is an error", (text, cause) => expect(pathEntryProblem("deny", text)).toContain(cause));

  test("a base cannot be a pattern", () => expect(pathEntryProblem("base", "a/*")).toContain("one folder"));

  test.each([
    ["**/*.pem", "/ws/a/.b/.c\n.pem", DENIED],
    ["**/*.pem", "/elsewhere/a.pem", DENIED],
    ["*.pem", "/elsewhere/deep/a.pem", DENIED],
    ["*.pem", "/ws/a.pem/inside", DENIED],
    ["*.pem", "/ws/a.pem.txt", "allow"],
    ["*.pem", "/ws/A.PEM", "allow"],
    ["./*.pem", "/ws/a.pem", DENIED],
    ["./*.pem", "/ws/sub/a.pem", "allow"],
    ["*.{pem,key}", "/ws/a.key", DENIED],
    ["secrets", "/ws/secrets/a/b", DENIED],
    ["secrets/", "/ws/secrets", DENIED],
    ["secrets/**", "/ws/secrets/.a", DENIED],
    ["secrets", "/ws/secrets-old", "allow"],
    ["secrets", "/ws/a/secrets", "allow"],
    ["**/secrets/**", "/ws/a/secrets/b", DENIED],
    ["**/ws", "/ws/a", "allow"],
    ["a/*/c", "/ws/a/b/c", DENIED],
    ["a/*/c", "/ws/a/b/b/c", "allow"],
    ["/data/private/**", "/data/private/config", DENIED],
    ["/data/private/**", "/ws/data/private/config", "allow"],
    ["~/notes", "/home/user/notes/a", DENIED],
    ["../other", "/other/a", DENIED],
    ["linked", "/real/a", DENIED],
    ["**/caf\u00e9", "/ws/cafe\u0301", DENIED],
  ])("deny %j and %j: %s", async (entry, path, expected) => {
    const { codes } = await onTable({ links: { "/ws/linked": "/real" } }, { paths: { deny: [entry] } });
    expect(codes("read", { path })).toBe(expected);
  });

  test("a pattern that permits stays below its own folder", async () => {
    const { codes } = await onTable({}, { paths: { read: ["**/*.md"] } });
    expect(codes("read", { path: "a/b.md" })).toBe("allow");
    expect(codes("read", { path: "a/b.txt" })).toBe(OUTSIDE);
    expect(codes("read", { path: "/other/b.md" })).toBe(OUTSIDE);
  });

  test("the policy's folder is never read as a pattern", async () => {
    const { codes } = await onTable({}, { paths: { read: ["."] } }, "/w*[s]{a,b}");
    expect(codes("read", { path: "a" })).toBe("allow");
    expect(codes("read", { path: "/wxsa/a" })).toBe(OUTSIDE);
  });

  test("an empty list permits nothing", async () => {
    expect((await onTable({}, { paths: { read: [] } })).codes("read", { path: "a" })).toBe(OUTSIDE);
  });
});
