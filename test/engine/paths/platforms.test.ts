import { describe, expect, test } from "vitest";
import { memoryDisk } from "../../../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../../../src/engine/paths/survey.ts";
import { DENIED, judgeWith, OUTSIDE, onTable, PROTECTED, RELATIVE } from "./support.ts";

describe("Windows", async () => {
  const table = {
    platform: "win32",
    files: ["E:/work/a.txt", "E:/work/.env", "E:/work/gatelatch.yaml", "E:/work/Long Name/a", "//nas/team/docs/a"],
    links: { "E:/work/junction": "\\\\?\\C:\\Windows", "E:/work/remote": "\\\\other\\share", "Z:/": "\\\\nas\\team" },
    shortNames: { "E:/work/ENV~1": ".env", "E:/work/GATELA~1.YAM": "gatelatch.yaml", "E:/work/LONGNA~1": "Long Name" },
  };
  const policy = { paths: { write: ["E:\\work", "Z:\\docs", "D:\\straße"], deny: ["*.pem", "aux"] } };
  const { codes } = await onTable(table, policy, "E:\\work");

  test.each([
    ["e:\\WORK\\a.txt", "allow"],
    ["E:/work/new/b.txt", "allow"],
    ["\\\\?\\E:\\work\\a.txt", "allow"],
    ["\\work\\a.txt", "allow"],
    ["E:a.txt", "allow"],
    ["/e/work/a.txt", "allow"],
    ["file:///e%3A/work/a.txt", "allow"],
    ["LONGNA~1\\a", "allow"],
    ["a.txt:notes", "allow"],
    ["console.txt", "allow"],
    ["\\\\NAS\\team\\docs\\a", "allow"],
    ["\\\\?\\UNC\\nas\\team\\docs\\a", "allow"],
    ["file://nas/team/docs/a", "allow"],
    ["z:\\docs\\a", "allow"],
    ["Z:\\other", OUTSIDE],
    ["D:\\STRASSE\\a", OUTSIDE],
    ["C:\\work\\a.txt", OUTSIDE],
    ["E:\\work\\..\\..\\x", OUTSIDE],
    ["E:..\\x", OUTSIDE],
    ["E:\\work.\\a.txt", OUTSIDE],
    ["junction\\win.ini", OUTSIDE],
    ["C:a.txt", DENIED],
    [".ENV", DENIED],
    [".env. .", DENIED],
    [".env::$DATA", DENIED],
    ["env~1", DENIED],
    ["KEY.PEM.", DENIED],
    ["NUL", DENIED],
    ["sub\\com1 .txt", DENIED],
    [".. \\x", DENIED],
    ["\\\\.\\PhysicalDrive0", DENIED],
    ["\\\\.\\E:\\..\\C:\\x", DENIED],
    ["\\\\?\\GLOBALROOT\\Device\\x", DENIED],
    ["%USERPROFILE%\\.SSH\\config", `${DENIED} ${OUTSIDE}`],
    ["GATELA~1.YAM", PROTECTED],
    ["Gatelatch.YAML ", PROTECTED],
  ])("%s: %s", (path, expected) => expect(codes("write", { path })).toBe(expected));

  test.each(["a.txt", "E:a.txt", "\\work\\a.txt"])("%s needs a base", (path) => {
    expect(codes("write", { path }, {})).toBe(RELATIVE);
  });

  test.each([
    { path: "\\\\other\\share\\a" },
    { path: "file://other/share/a" },
    { path: "remote\\*" },
    { anything: "//other/share/a" },
    { source: "\\\\other\\share\\a", destination: "a" },
  ])("a share that the policy does not name is never contacted: %j", async (args) => {
    const disk = memoryDisk(table);
    const asked = [];
    const noting = (method) => (path) => asked.push(path) && disk[method](path);
    const watched = { ...disk, entry: noting("entry"), list: noting("list") };
    const judge = await judgeWith((needs) => surveyDisk(needs, watched), policy, "E:\\work");
    expect(judge.codes("move", args)).toContain(OUTSIDE);
    expect(asked.filter((path) => path.startsWith("//other"))).toEqual([]);
  });
});

describe("macOS", async () => {
  const table = {
    platform: "darwin",
    files: [
      "/private/tmp/job/a.txt",
      "/private/tmp/job/.env",
      "/private/tmp/job/gatelatch.yaml",
      "/Users/user/caf\u00e9/",
    ],
    links: { "/tmp": "private/tmp" },
  };
  const policy = { paths: { write: ["/tmp/job", "~/caf\u00e9", "~/new"], deny: ["*.pem", "private"] } };

  test.each([
    ["/tmp/job/a.txt", "allow", "allow"],
    ["/private/tmp/job/a.txt", "allow", "allow"],
    ["/Users/user/cafe\u0301/a", "allow", "allow"],
    ["/TMP/Job/a.txt", "allow", OUTSIDE],
    ["~/NEW/a", "allow", OUTSIDE],
    [".ENV", DENIED, "allow"],
    ["K.PEM", DENIED, "allow"],
    ["PRIVATE/a", DENIED, "allow"],
    [".\u017fsh/config", DENIED, "allow"],
    [".env/..namedfork/data", DENIED, DENIED],
    ["GateLatch.yaml", PROTECTED, "allow"],
  ])("%s: %s, and where case matters, %s", async (path, onCaseless, onExact) => {
    expect((await onTable(table, policy, "/tmp/job")).codes("write", { path })).toBe(onCaseless);
    expect((await onTable({ ...table, caseless: false }, policy, "/tmp/job")).codes("write", { path })).toBe(onExact);
  });

  test("the route `/users/7` is not the folder `/Users`", async () => {
    const { codes } = await onTable(table, policy, "/tmp/job");
    expect(codes("call", { resource: "/users/7" })).toBe("allow");
    expect(codes("call", { resource: "/users/user/x" })).toBe(OUTSIDE);
  });
});

describe("Linux", () => {
  test("a volume that ignores case is noticed", async () => {
    const { codes } = await onTable({ caseless: true, files: ["/ws/.env"] }, { paths: { read: ["."] } });
    expect(codes("read", { path: "/WS/a" })).toBe("allow");
    expect(codes("read", { path: ".Env" })).toBe(DENIED);
  });

  test("two names for one file do not make a folder seem to ignore case", async () => {
    const table = { hardLinks: { "/ws/Gatelatch.yaml": "/ws/gatelatch.yaml" } };
    const { codes } = await onTable(table, { paths: { write: ["out"] } });
    expect(codes("write", { path: "OUT/a" })).toBe(OUTSIDE);
  });

  test("a second mount of a folder protects what the first does", async () => {
    const disk = memoryDisk({ files: ["/home/user/state/ledger.db"] });
    const mounted = { ...disk, entry: (path) => disk.entry(path.replace(/^\/mounted/, "/home")) };
    const { codes } = await judgeWith(
      (needs) => surveyDisk(needs, mounted, [{ kind: "state", path: "~/state" }]),
      {},
      "/ws",
    );
    expect(codes("read", { path: "/mounted/user/state/ledger.db" })).toBe(PROTECTED);
    expect(codes("read", { path: "/mounted/user/notes" })).toBe("allow");
  });
});
