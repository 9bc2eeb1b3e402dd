// biome-ignore-all lint/suspicious/noTemplateCurlyInString: hosts' configs hold such references
import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, it, vi } from "vitest";
import { HOOK_HOSTS, HOSTS } from "../../../src/base/hosts.ts";
import { parseConfig } from "../../../src/cli/setup/config/file.ts";
import { discreet } from "../../../src/cli/setup/diff.ts";
import { readHookLine, writeHookLine } from "../../../src/cli/setup/hook-line.ts";
import { findHook, installHook, removeHook } from "../../../src/cli/setup/hooks.ts";
import { foldersOf, presetOf } from "../../../src/cli/setup/known-servers.ts";
import { findServers } from "../../../src/cli/setup/servers.ts";
import { obstacleTo, unwrapServers, wrapServers } from "../../../src/cli/setup/wrap.ts";

const LAUNCH = { node: "/opt/node", script: "/opt/gate/cli.js", state: "/var/gate" };
const lead = (host) => [LAUNCH.script, "proxy", "--host", host, "--policy", "/p.yaml", "--server", "a"];
const wrap = (config, host = "cursor", launch = LAUNCH) =>
  wrapServers(config, { ...launch, host, policyFor: () => "/p.yaml", optionsFor: () => [] });
const hook = (config, host) => installHook(config, { ...LAUNCH, host, policy: "/p.yaml" });
const data = (text) => {
  const errors = [];
  const value = parseJsonc(text.replace(/^\uFEFF/, ""), errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
};

const FORMS = {
  plain: (text) => text,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  BOM: (text) => `\uFEFF${text}`,
  tabs: (text) => text.replaceAll("  ", "\t"),
};

describe.each(Object.entries(FORMS))("a config saved as %s", (_name, form) => {
  it.each([
    '{"mcpServers":{"a":{"command":"run","args":["x"]}}}',
    '{\n  // mine\n  "mcpServers": {\n    "a": {\n      "command": "r\\u0075n", // why\n      "args": [\n        // first\n        "x", /* last */\n      ],\n    },\n  },\n}\n',
    '{\n  "mcpServers": { "a": { "args": [ "x" ], "env": { }, "command": "run" } }\n}',
    '{\n  "a": {\n    "command": "run",\n    "args": ["x"],\n    "env": {\n      // none yet\n      "K": "${K}" // kept\n    }\n  }\n}\n',
  ])("wraps a JSON server and restores every byte: %s", (text) => {
    const original = parseConfig("a.json", form(text));
    const wrapped = wrap(original);
    const { mcpServers, a = mcpServers.a } = data(wrapped.text);
    expect(a).toMatchObject({ command: LAUNCH.node, args: [...lead("cursor"), "--", "run", "x"] });
    expect(a.env.GATELATCH_HOME).toBe(LAUNCH.state);
    expect(wrap(wrapped).text).toBe(wrapped.text);
    expect(unwrapServers(wrapped, HOSTS, original).text).toBe(form(text));
    if (form === FORMS.CRLF) expect(wrapped.text).not.toMatch(/[^\r]\n/);
  });

  it.each([
    "[mcp_servers.a]\ncommand = 'run' # why\n\n[other]\nx = 1\n",
    '[mcp_servers.a]\n  command = "run"\n  args = [ ]\n[mcp_servers.a.env]\nK = "v"',
    '[mcp_servers."a"]\ncommand = "run"\n\n[mcp_servers.a.env]\n',
    '[mcp_servers]\na = { command = "run", env = {} }\n',
    'mcp_servers.a.command = "run"\nmcp_servers.a.env.K = "v"\n',
    '[[skills]]\nx = 1\n[[skills]]\nx = 2\n[mcp_servers]\na.command = """run"""\n',
  ])("wraps a TOML server and restores every byte: %s", (text) => {
    const original = parseConfig("a.toml", form(text));
    const wrapped = wrap(original, "codex");
    expect(parseToml(wrapped.text.replace(/^\uFEFF/, "")).mcp_servers.a).toMatchObject({
      command: LAUNCH.node,
      args: [...lead("codex"), "--", "run"],
      env: { GATELATCH_HOME: LAUNCH.state },
    });
    expect(wrap(wrapped, "codex").text).toBe(wrapped.text);
    expect(unwrapServers(wrapped, HOSTS, original).text).toBe(form(text));
  });

  it.each([
    "{}",
    '{"a":1}',
    '{\n  "a": 1 // last\n}\n',
    '{\n  "a": 1,\n  // "b": 2\n}\n',
    '{\n  "hooks": {}\n}',
    '{\n  "version": 1,\n  "hooks": { "PreToolUse": [], "preToolUse": [ ], "BeforeTool": [\n  ] }\n}',
    '{\n  "hooks": {\n    "PreToolUse": [\n      { "matcher": "Bash", "hooks": [{ "command": "mine" }] }\n    ]\n  }\n}',
  ])("adds each host's hook last and restores every byte: %s", (text) => {
    for (const host of HOOK_HOSTS) {
      const original = parseConfig("a.json", form(text));
      const hooked = hook(original, host);
      expect(JSON.stringify(Object.values(data(hooked.text).hooks).map((list) => list.at(-1)))).toContain(
        `hook ${host}`,
      );
      expect(hook(hooked, host).text).toBe(hooked.text);
      expect(removeHook(hooked, host, original).text).toBe(form(text));
    }
  });
});

it("keeps any JSON's meaning through wrapping and unwrapping, whatever its layout and with no backup", () => {
  const gap = fc.constantFrom("", " ", "\n", "\n  ", "\r\n\t", " /* a, } */ ", " // b, ]\n");
  const TOKENS = /"[^"]*"|./g;
  const sources = [
    '{"mcpServers":{"a":{"command":"run"},"b":{"args":["x","y"],"command":"run","env":{"K":"v"}}},"z":1}',
    '{"hooks":{"BeforeTool":[{"hooks":[]}]},"mcpServers":{"a":{"command":"run","args":["x",],},},}',
    '{"mcpServers":{"a":{"httpUrl":"http://localhost/mcp","headers":{"X-Key":"v"}},"b":{"httpUrl":"http://localhost/"}}}',
  ];
  fc.assert(
    fc.property(fc.constantFrom(...sources), fc.infiniteStream(gap), (source, gaps) => {
      const text = source.replace(TOKENS, (token) => token + gaps.next().value);
      const wired = wrap(hook(parseConfig("a.json", text), "gemini"), "gemini");
      expect(findServers(wired).every(({ proxy }) => proxy)).toBe(true);
      const undone = removeHook(unwrapServers(wired, HOSTS, undefined), "gemini", undefined).text;
      expect(data(undone)).toEqual(data(text));
      expect(undone.match(/a, }|b, ]/g)).toEqual(text.match(/a, }|b, ]/g));
    }),
    { seed: 6, numRuns: 1000 },
  );
});

it("mends paths in place, and keeps options that the user added", () => {
  const wrapped = wrap(parseConfig("a.json", '{"mcpServers":{"a":{"command":"run"}}}')).text;
  const edited = parseConfig("a.json", wrapped.replace('"--",', '"--run", "mine", "--",'));
  const moved = wrap(edited, "cursor", { node: "/new/node", script: "/new/cli.js", state: undefined });
  expect(data(moved.text).mcpServers.a).toEqual({
    command: "/new/node",
    args: ["/new/cli.js", ...lead("cursor").slice(1), "--run", "mine", "--", "run"],
  });
});

it("undoes a TOML entry that Codex has saved in its own layout", () => {
  const text = `[mcp_servers.a]\ncommand = "/opt/node"\nargs = ${JSON.stringify([...lead("codex"), "--", "run"])}\n[mcp_servers.a.env]\nGATELATCH_HOME = "/var/gate"\n`;
  expect(unwrapServers(parseConfig("a.toml", text), HOSTS, undefined).text).toBe('[mcp_servers.a]\ncommand = "run"\n');
});

describe("a remote server", () => {
  for (const name of ["HTTPS_PROXY", "https_proxy", "NODE_EXTRA_CA_CERTS"]) vi.stubEnv(name, "");

  it("keeps its headers as references, off the command line", () => {
    const text = '{"servers":{"a":{"type":"http","url":"https://a.example/x","headers":{"X-Api-Key":"${input:key}"}}}}';
    const original = parseConfig("a.json", text);
    const wrapped = wrap(original, "vscode");
    expect(data(wrapped.text).servers.a).toEqual({
      type: "stdio",
      command: LAUNCH.node,
      args: [...lead("vscode"), "--url", "https://a.example/x", "--header-env", "X-Api-Key=GATELATCH_HEADER_X_API_KEY"],
      env: { GATELATCH_HEADER_X_API_KEY: "${input:key}", GATELATCH_HOME: LAUNCH.state },
    });
    expect(unwrapServers(wrapped, HOSTS, original).text).toBe(text);
  });

  it("is given its token's variable by Codex", () => {
    const text =
      '[mcp_servers.a]\nurl = "https://a.example/mcp"\nbearer_token_env_var = "T"\n[mcp_servers.a.http_headers]\nX-Team = "b"\n';
    const original = parseConfig("a.toml", text);
    const wrapped = wrap(original, "codex");
    const { args, env_vars, env } = parseToml(wrapped.text).mcp_servers.a;
    expect([args.at(-1), env_vars, env.GATELATCH_HEADER_X_TEAM]).toEqual(["Authorization: Bearer ${T}", ["T"], "b"]);
    expect(unwrapServers(wrapped, HOSTS, original).text).toBe(text);
  });

  const headers = { Authorization: "x" };
  it.each([
    [{ type: "http", url: "https://a.example/mcp" }, "signed in"],
    [{ type: "sse", url: "https://a.example/mcp", headers }, "SSE"],
    [{ url: "https://a.example/events", headers }, "SSE"],
    [{ type: "http", url: "http://a.example/mcp", headers }, "HTTPS"],
    [{ type: "http", url: "https://a.example/mcp?key=1", headers }, "credential"],
    [{ type: "http", url: "https://${input:name}.example/mcp", headers }, "filled in"],
    [{ type: "http", url: "https://a.example/mcp", headers, oauth: {} }, "`oauth`"],
    [{ type: "http", url: "https://a.example/mcp", headers: { ...headers, Accept: "x" } }, "headers"],
    [{ command: "npx -y server" }, "move them"],
    [{ command: "run", args: "x" }, "list of strings"],
    [{ command: "npx", args: ["gatelatch", "proxy", "--", "run"] }, "already"],
  ])("or an odd one stays as it is: %j", (a, why) => {
    const config = parseConfig("a.json", JSON.stringify({ mcpServers: { a } }));
    expect(obstacleTo(findServers(config)[0])).toContain(why);
    expect(wrap(config).text).toBe(config.text);
  });
});

it.each(["sh", "powershell"])("reads back any path from a %s line, and puts no name after a `$`", (dialect) => {
  const path = fc.string({ unit: fc.constantFrom(..."a '\"$\\;(){}`’+é"), minLength: 1 }).map((text) => `/${text}`);
  fc.assert(
    fc.property(fc.record({ node: path, script: path, state: path, policy: path }), (paths) => {
      const parts = { ...paths, host: "gemini" };
      const line = writeHookLine(parts, dialect);
      expect(readHookLine(line)).toEqual(parts);
      expect(line.replaceAll("$LASTEXITCODE", "")).not.toMatch(/\$[\w{]/);
    }),
    { seed: 6, numRuns: 500 },
  );
});

it("widens a narrowed matcher, and puts back a lowered time-out", () => {
  const { text } = hook(parseConfig("a.json"), "claude");
  const weakened = text.replace('"*"', '"Bash"').replace('"timeout": 600', '"timeout": 5');
  expect(hook(parseConfig("a.json", weakened), "claude").text).toBe(text);
  expect(findHook(parseConfig("a.json", text), "claude").parts.policy).toBe("/p.yaml");
});

it("does not take a setting that has a command for a server", () => {
  const settings = { fileSuggestion: { type: "command", command: "find" } };
  expect(findServers(parseConfig("a.json", JSON.stringify(settings)))).toEqual([]);
});

it("hides values by where they lie, and shows references", () => {
  const a = {
    args: ["--password", "one1", "--api-key=two2", "-e", "PIN=three3", "https://a.example/?k=four4", "plain"],
    env: { ANY: "five5", REF: "${REF}" },
  };
  const shown = discreet(parseConfig("a.json", JSON.stringify({ a, apiKey: "six6" })));
  expect(shown).not.toMatch(/[a-z]\d/);
  expect(shown).toMatch(/"plain".*\$\{REF\}/);
});

it("knows servers by their packages, and a filesystem server's folders", () => {
  expect(presetOf(["npx", "@playwright/mcp@latest"])).toBe("playwright");
  expect(presetOf(["node", "/x/@modelcontextprotocol/server-memory/dist/index.js"])).toBe("memory");
  expect(presetOf(["npx", "@other/server-memory", "@modelcontextprotocol/server-memory-plus"])).toBeUndefined();
  const words = ["npx", "@modelcontextprotocol/server-filesystem", "/a/", ".", "./b", "${env:X}"];
  expect(foldersOf(words, undefined)).toEqual(["/a", "$PROJECT", "$PROJECT/b", undefined]);
});
