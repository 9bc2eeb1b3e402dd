import { expect, test } from "vitest";
import { createShell } from "./shell.ts";

test.each([
  [["approve"], "Usage: gatelatch approve [options] <id>\nSee `gatelatch approve --help`."],
  [["store", "backup", "a", "b"], "See `gatelatch store backup --help`."],
  [["check", "gatelatch.yaml"], "run `gatelatch test --policy gatelatch.yaml`"],
  [["check", '{"name": "pay"}'], "| gatelatch check -"],
  [["test", "team.yaml"], "run `gatelatch test --policy team.yaml`"],
  [["proxy", "https://mcp.example.com/mcp"], "Put --url in front"],
  [["init", "--out", "new.yaml", "https://mcp.example.com/mcp"], "`proxy --url`"],
])("%j says what was meant", async (words, advice) => {
  const { code, stdout, stderr } = await createShell("version: 1\ntools:\n  read: allow\n").run(words);
  expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(advice) });
});

test("where there is no policy, the one that set-up wrote is pointed out", async () => {
  const shell = createShell({}, { "~/.config/gatelatch/gatelatch.yaml": "version: 1" });
  const { stderr } = await shell.run(["test"], { cwd: shell.root });
  expect(stderr).toContain(`${shell.env.HOME}/.config/gatelatch/gatelatch.yaml`);
});

test.each(["gatelatch.yml", "gatelatch.yaml.txt"])("so is one that was saved as %s", async (name) => {
  const shell = createShell({}, { [`~/${name}`]: "version: 1" });
  expect((await shell.run(["test"], { cwd: shell.env.HOME })).stderr).toContain(name);
});

test("a Node that is too old is named, with the exit code that blocks a hook's call", async () => {
  const shell = createShell({}, { "old.cjs": "delete process.getBuiltinModule;" });
  shell.env.NODE_OPTIONS = "--require ./old.cjs";
  const { code, stderr } = await shell.run(["hook", "claude", "--policy", shell.policy], { input: "{}" });
  expect([code, stderr]).toEqual([2, expect.stringContaining("needs Node 20.19")]);
});

test("a file cannot be written to a folder that is not there", async () => {
  expect((await createShell().run(["keygen", "--out", "keys/a.key"])).stderr).toContain("its folder does not exist");
});

test("`test` shows where labelled paths lead", async () => {
  const shell = createShell({ paths: { private: ["notes"], outbound: ["public"] } }, { "notes/a": "" });
  const paths = (await shell.rows("test")).filter(({ kind }) => kind === "path");
  expect(paths).toMatchObject([
    { list: "private", path: shell.path("notes"), exists: true },
    { list: "outbound", path: shell.path("public"), exists: false },
  ]);
});
