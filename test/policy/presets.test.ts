import { expect, test } from "vitest";
import { PRESETS } from "../../src/policy/presets/index.ts";
import { onTable } from "../engine/paths/support.ts";
import { policyOf } from "../support/policy.ts";

test.each([...PRESETS])("%s lists its tools, and every change that cannot be undone asks", async (name, { tools }) => {
  const policy = await policyOf({ extends: name });
  expect(policy.data.tools[1].map(({ pattern }) => pattern)).toEqual(tools);
  expect(policy.data.files).toEqual(["/ws/gatelatch.yaml"]);
  // Its changes ask by path, which the shell's tests show.
  const changing = name === "coding-agent" ? [] : tools;
  for (const tool of changing.filter((tool) =>
    /delete|write|edit|move|push|merge|upload|evaluate|run_code/.test(tool),
  )) {
    expect(policy.toolRule(undefined, tool), tool).toMatchObject({ action: { value: "ask" }, readonly: false });
  }
  expect(policy.toolRule(undefined, "added_later").action.value).toBe("deny");
});

test("presets can be extended together, since no two name one tool", () => {
  const names = [...PRESETS.values()].flatMap(({ tools }) => tools);
  expect(new Set(names).size).toBe(names.length);
});

test("allowing a preset's tool keeps its roles", async () => {
  const policy = await policyOf({ extends: "filesystem", tools: { write_file: "allow" } });
  const { action, roles } = policy.toolRule(undefined, "write_file");
  expect([action.value, Object.fromEntries(roles)]).toEqual(["allow", { path: "write-path", content: "text" }]);
});

test("a preset can be attached to servers", async () => {
  const policy = await policyOf({
    extends: ["files", "docs", "files"].map((server) => ({ preset: "filesystem", server })),
  });
  const verdicts = ["files", "docs", "other", undefined].map(
    (server) => policy.toolRule(server, "read_file").action.value,
  );
  expect(verdicts).toEqual(["allow", "allow", "deny", "deny"]);
  expect(policy.namesServers).toMatch(/^filesystem preset for files:\d+$/);
});

test("a path on GitHub is not local, and a page on this machine asks", async () => {
  const policy = await policyOf({ extends: ["github", "playwright"] });
  expect(policy.toolRule(undefined, "get_file_contents").roles.get("path")).toBe("text");
  expect(policy.toolRule(undefined, "push_files").roles.get("files")).toBe("text");
  expect(policy.toolRule(undefined, "browser_navigate").loopback.value).toBe("ask");
  expect(policy.toolRule(undefined, "browser_navigate").scheme).toBe("https");
});

test.each(["snapshot", "take_screenshot", "find", "console_messages", "network_requests"])(
  "browser_%s saves a file unasked only inside roots",
  async (name) => {
    const judge = async (settings) => {
      const { codes } = await onTable({}, { tools: {}, extends: { preset: "playwright", server: "web" }, ...settings });
      const calls = [{}, { filename: "/ws/shots/a.png" }, { filename: "/ws/package.json" }];
      return calls.map((args) => codes(`browser_${name}`, args, { server: "web" }));
    };
    expect(await judge({})).toEqual(["allow", "needs_human", "needs_human"]);
    expect(await judge({ paths: { deny: ["*.pem"] } })).toEqual(["allow", "needs_human", "needs_human"]);
    expect(await judge({ paths: { write: ["shots"] } })).toEqual(["allow", "allow", "path_outside_workspace"]);
  },
);

test("a URL that is typed is text, and a page that is opened is only read", async () => {
  const { codes } = await onTable({}, { tools: {}, extends: "playwright", paths: { read: ["."] } });
  expect(codes("browser_type", { target: "e1", text: "http://10.0.0.5/" })).toBe("allow");
  expect(codes("browser_fill_form", { fields: [{ name: "Site", value: "http://10.0.0.5/" }] })).toBe("allow");
  expect(codes("browser_navigate", { url: "file:///ws/index.html" })).toBe("allow");
  expect(codes("browser_navigate", { url: "file:///ws/.env" })).toBe("path_denied");
});
