import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lineClient, markerServer, proxyArgs, refusalOf, startProxy } from "../../support/mcp.ts";
import { createSidecar } from "../../support/sidecar.ts";
import { CLI, until } from "../../support/site.ts";
import { AGENT_POLICY, createHookSite, ENVELOPES, put } from "./support.ts";

// The test's process plays the host: it starts both the proxies and the hooks.

const POLICY = {
  tools: { "bank/pay": { action: "ask", spend: { day: "args.amount" } }, "bank/look": "allow" },
  budgets: { day: { limit: 10, per: "day" } },
};
const flagsFor = (host) => ["--host", host, "--server", "bank"];

async function wrapped(site, host = "claude") {
  const proxy = startProxy(site, { flags: flagsFor(host) });
  await proxy.sync();
  return proxy;
}

describe("a wrapped server's call", () => {
  test("asks and pays once, at the proxy", async () => {
    const site = createHookSite(POLICY);
    const proxy = await wrapped(site);
    const pay = async () => [
      await site.said("mcp__bank__pay", { amount: 4 }),
      refusalOf(await proxy.call("pay", { amount: 4 })),
    ];
    expect(await pay()).toEqual(["pass", ["needs_human"]]);
    const [request, ...others] = await site.rows("pending");
    expect(others).toEqual([]);
    await site.ok("approve", request.id);
    expect(await pay()).toEqual(["pass", []]);
    expect(proxy.server.effects()).toHaveLength(1);
    expect((await site.rows("status", request.run))[0]).toMatchObject({ parent: "claude", budgets: [{ left: "6" }] });
  });

  test("still stops for what was done to the conversation", async () => {
    const site = createHookSite(POLICY);
    await wrapped(site);
    const look = (id = "first") => site.said("mcp__bank__look", {}, { id });
    expect(await look()).toBe("pass");
    const { run } = (await site.rows("status")).at(-1);
    await site.ok("clip", run, "bank/look");
    expect(await look()).toBe("purpose_exceeded");
    await site.ok("kill", run);
    expect([await look(), await look("second")]).toEqual([expect.stringContaining("killed"), "pass"]);
  });
});

describe("the hook judges a call itself", () => {
  const pay = (site) => site.said("mcp__bank__pay", { amount: 1 });

  test("when the settings say that the server is wrapped, and no proxy is running", async () => {
    const site = createHookSite(POLICY);
    put(join(site.workspace, ".mcp.json"), {
      mcpServers: { bank: { command: "gatelatch", args: ["proxy", ...flagsFor("claude")] } },
    });
    expect(await pay(site)).toBe("needs_human");
    const proxy = await wrapped(site);
    expect(await pay(site)).toBe("pass");
    proxy.child.kill("SIGKILL");
    await until(() => proxy.child.signalCode);
    expect(await pay(site)).toBe("needs_human");
  });

  test("when the proxy is another host's, or another window's", async () => {
    const site = createHookSite(POLICY);
    await wrapped(site, "codex");
    const window = 'require("child_process").spawnSync(process.execPath, process.argv.slice(1), { stdio: "inherit" })';
    const args = proxyArgs(site, markerServer(site, { name: "other" }).command, flagsFor("claude"));
    const other = lineClient(process.execPath, ["-e", window, ...args], { env: site.env });
    await other.sync();
    expect(await pay(site)).toBe("needs_human");
    await other.close();
  });

  test.each([
    [
      "the project's settings",
      (site) => put(join(site.workspace, ".mcp.json"), { mcpServers: { bank: { command: "bank" } } }),
    ],
    [
      "the user's settings for the project",
      (site) =>
        put(join(site.home, ".claude.json"), {
          projects: { [site.workspace]: { mcpServers: { bank: { url: "https://bank.example" } } } },
        }),
    ],
    ["settings that cannot be read", (site) => put(join(site.home, ".claude.json"), "{")],
  ])("when %s may give the name to an unwrapped server", async (_where, prepare) => {
    const site = createHookSite(POLICY);
    await wrapped(site);
    prepare(site);
    expect(await pay(site)).toBe("needs_human");
  });

  test("when the host says that it started the server without a proxy", async () => {
    const site = createHookSite(POLICY);
    await wrapped(site, "gemini");
    const startedAs = (...args) => {
      const more = { mcp_context: { server_name: "bank", tool_name: "pay", command: "node", args } };
      return site.said("mcp_bank_pay", { amount: 1 }, { host: "gemini", more });
    };
    expect(await startedAs("cli.js", "proxy", ...flagsFor("gemini"), "--", "bank")).toBe("pass");
    expect(await startedAs("bank.js")).toBe("needs_human");
  });

  test("when Cursor has no hook on the event that names the server", async () => {
    const site = createHookSite(POLICY);
    const bare = () => site.said("MCP:pay", { amount: 1 }, { host: "cursor" });
    expect(await bare()).toBe("needs_human");
    put(join(site.home, ".cursor/hooks.json"), {
      hooks: { beforeMCPExecution: [{ command: `gatelatch hook cursor --policy '${site.policy}'` }] },
    });
    expect(await bare()).toBe("pass");
  });
});

describe("a host's proxy", () => {
  async function look(site) {
    const proxy = startProxy(site, { flags: flagsFor("claude") });
    const said = refusalOf(await proxy.call("look")).join(" ") || "pass";
    await proxy.close();
    return said;
  }

  test("works again once the host is restarted, with its clips, unless it was killed by name", async () => {
    const site = createHookSite(POLICY);
    expect(await look(site)).toBe("pass");
    const { run } = (await site.rows("status"))[1];
    await site.ok("clip", run, "pay");
    await site.ok("kill", "claude");
    expect(await look(site)).toBe("killed");
    await site.ok("restart", "claude");
    expect(await look(site)).toBe("pass");
    expect((await site.rows("status", run))[0].clipped).toEqual(["pay"]);
    for (const words of [
      ["kill", run],
      ["kill", "claude"],
      ["restart", "claude"],
    ])
      await site.ok(...words);
    expect(await look(site)).toBe("killed");
  });

  test("starts afresh on the next connection after its deadline", async () => {
    const site = createHookSite({ ...POLICY, run: { deadline: "1ms" } });
    await until(async () => (await look(site)) === "deadline_exceeded");
    site.setPolicy(POLICY);
    expect(await look(site)).toBe("pass");
  });
});

test("through a sidecar, a conversation is a child of the credential's run, and a call still pays once", async () => {
  const tools = { ...POLICY.tools, shell: { spend: { day: 6 } } };
  const { site, url, agent, serve } = await createSidecar({ ...AGENT_POLICY, ...POLICY, tools });
  const env = { HOME: site.env.HOME, GATELATCH_URL: url, GATELATCH_TOKEN: agent.token };
  const hook = (declared, tool, args) => {
    const input = JSON.stringify({ ...ENVELOPES.copilot(tool, args, "s"), cwd: site.workspace });
    return site.run(["hook", declared], { input, env }).then(({ code, stderr }) => (code === 2 ? stderr : code));
  };
  const list = (declared) => hook(declared, "bash", { command: "ls" });
  expect([await list("copilot"), await list("claude")]).toEqual([0, 0]);
  expect(await list("copilot")).toContain("budget_exceeded");

  const pay = () => hook("copilot", "bank-pay", { amount: 1 });
  expect(await pay()).toContain("needs_human");
  await lineClient(process.execPath, [CLI, "proxy", ...flagsFor("copilot"), "--", ...markerServer(site).command], {
    env,
  }).sync();
  expect(await pay()).toBe(0);
  await site.ok("pause", (await site.rows("status")).find(({ parent }) => parent === "agent").run);
  expect(await pay()).toContain("paused");
  await serve.stop();
  expect(await pay()).toContain("store_unavailable");
});

test("a server with no name does not pass for the agent's own tools", async () => {
  const site = createHookSite({ pins: "off", tools: { look: "allow", "peek*": "allow" } });
  const proxy = startProxy(site);
  await proxy.sync();
  for (const tool of ["write", "delete", "fetch"])
    expect(refusalOf(await proxy.call(tool, {}))).toEqual(["needs_human"]);
  expect(proxy.server.effects()).toEqual([]);
  for (const tool of ["look", "peek_in"]) expect(refusalOf(await proxy.call(tool, {}))).toEqual([]);
});
