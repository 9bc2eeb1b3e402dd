import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { MAX_INPUT } from "../../../src/doors/hooks/input.ts";
import { CLI } from "../../support/site.ts";
import { createHookSite, put, SHELLS } from "./support.ts";

const nested = (reason) => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
});
const flat = (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason });
const DENIALS = {
  claude: nested,
  codex: nested,
  vscode: nested,
  copilot: flat,
  pascal: flat,
  gemini: (reason) => ({ decision: "deny", reason }),
  cursor: (reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
};

function expectBlock({ code, stdout, stderr }, host, words) {
  expect(stderr).toContain(words);
  expect({ code, answer: JSON.parse(stdout) }).toEqual({ code: 2, answer: DENIALS[host](stderr.trimEnd()) });
}

/** A hook whose input stays open until the test ends it. */
function startHook(site, flags = [], cli = CLI) {
  const child = spawn(process.execPath, [cli, "hook", "claude", "--policy", site.policy, ...flags], { env: site.env });
  child.stdin.on("error", () => {});
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  return { child, result: ended.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) };
}

test.each(Object.keys(DENIALS))(
  "%s is answered in its own form, even by a hook in Claude Code's settings",
  async (host) => {
    const site = createHookSite();
    const options = { host, declared: "claude" };
    const stdout = host === "cursor" ? '{"permission":"allow"}\n' : "";
    expect(await site.hook(SHELLS[host], { command: "ls" }, options)).toEqual({
      code: 0,
      stdout,
      stderr: "",
      said: "pass",
    });
    expectBlock(await site.hook(SHELLS[host], { command: "cat .env" }, options), host, "path_denied");
    expect((await site.rows("status"))[0].run).toBe(host === "pascal" ? "copilot" : host);
  },
);

describe("every failure blocks", () => {
  test.each([
    [["hook"], "Name one host"],
    [["hook", "emacs", "--policy", "gatelatch.yaml"], "Name one host"],
    [["hook", "claude"], "Add --policy"],
    [["hook", "claude", "--policy="], "--policy needs a value"],
    [["hook", "claude", "--polcy", "x"], "--polcy"],
    [["hook", "claude", "--policy", "gatelatch.yaml", "--timeout", "600"], "--timeout takes"],
    [["hook", "claude", "--policy", "gone.yaml"], "There is no policy"],
  ])("%j", async (words, message) => {
    const site = createHookSite();
    const input = site.payload("run_shell_command", { command: "ls" }, { host: "gemini" });
    expectBlock(await site.run(words, { input }), "gemini", message);
  });

  test.each([
    ["nothing", "", "not valid JSON"],
    ["half a call", '{"tool_name":"Ba', "not valid JSON"],
    ["a list", "[]", "not a JSON object"],
    ["no tool", "{}", "names no tool"],
    ["a key twice", '{"tool_name":"Bash","tool_name":"Read"}', "same key twice"],
    ["UTF-16", Buffer.from("\ufeff{}", "utf16le"), "not UTF-8"],
    ["a later event", '{"hook_event_name":"PostToolUse","tool_name":"Read","tool_input":{}}', "pre-tool event"],
    ["too much", Buffer.alloc(MAX_INPUT + 1, " "), "over 64 MiB"],
  ])("input that is %s", async (_what, input, message) => {
    const site = createHookSite();
    expectBlock(await site.run(["hook", "copilot", "--policy", site.policy], { input }), "copilot", message);
  });

  test("a broken policy, and a damaged store", async () => {
    const site = createHookSite();
    expect(await site.sh("ls")).toBe("pass");
    writeFileSync(join(site.state, "ledger.db"), "");
    expectBlock(await site.hook("Bash", { command: "ls" }), "claude", "ledger.db is empty");
    rmSync(site.state, { recursive: true });
    site.setPolicy("version: 1\ntols: {}\n");
    expectBlock(await site.hook("Bash", { command: "ls" }), "claude", "gatelatch.yaml:2");
  });

  test("input that never ends", async () => {
    const site = createHookSite();
    const { child, result } = startHook(site, ["--timeout", "1s"]);
    child.stdin.write(site.payload("Bash", { command: "ls" }));
    expectBlock(await result, "claude", "no answer within");
  });

  test.each(["SIGTERM", "SIGINT", "SIGHUP"])("%s during a wait", async (signal) => {
    const site = createHookSite({ approvals: { wait: "1m" } });
    const { child, result } = startHook(site);
    child.stdin.end(site.payload("Bash", { command: "node job.js" }));
    await site.nextRequest();
    child.kill(signal);
    expectBlock(await result, "claude", signal);
  });

  test("a crash", async () => {
    const site = createHookSite({ approvals: { wait: "1m" } });
    const fault = put(join(site.root, "fault.cjs"), 'setImmediate(() => { throw new Error("out of luck"); });');
    const env = { NODE_OPTIONS: `--require ${fault}` };
    expectBlock(
      await site.hook("bash", { command: "node job.js" }, { host: "copilot", env }),
      "copilot",
      "out of luck",
    );
  });

  test("an installation that has lost its parts", async () => {
    const site = createHookSite();
    const cli = join(site.root, "cli.js");
    cpSync(CLI, cli);
    cpSync(join(dirname(CLI), "package.json"), join(site.root, "package.json"));
    const { code, stderr } = await startHook(site, [], cli).result;
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("Install it again") });
  });
});

test("a byte-order mark, and a call too large for one read, are accepted", async () => {
  const site = createHookSite();
  const call = site.payload("Write", { file_path: join(site.workspace, "a"), content: "ñ ".repeat(1 << 20) });
  const result = await site.run(["hook", "claude", "--policy", site.policy], { input: `\ufeff${call}\r\n` });
  expect(result).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("text in an edit or a to-do list is not taken for a path or an address", async () => {
  const site = createHookSite();
  const edit = { file_path: join(site.workspace, "a"), old_string: "/etc/shadow", new_string: "http://10.0.0.1/" };
  expect(await site.said("Edit", edit)).toBe("pass");
  expect(await site.said("TodoWrite", { todos: [{ file: "~/.ssh/config", url: "http://10.0.0.1/" }] })).toBe("pass");
});

describe("an ask", () => {
  test("waits inside the hook, and passes once when it is approved", async () => {
    const site = createHookSite({ approvals: { wait: "1m" } });
    const held = site.sh("node job.js");
    await site.ok("approve", (await site.nextRequest()).id);
    expect(await held).toBe("pass");
    const again = site.sh("node job.js");
    await site.ok("reject", (await site.nextRequest()).id, "--reason", "not twice");
    expect(await again).toBe("rejected");
  });

  test("blocks before the host's limit, and a retry with another description spends the approval", async () => {
    const site = createHookSite({ approvals: { wait: "1h" } });
    const flags = ["--policy", site.policy, "--timeout", "3s"];
    expectBlock(
      await site.hook("Bash", { command: "node a", description: "one" }, { flags }),
      "claude",
      "send exactly the same call",
    );
    await site.ok("approve", (await site.nextRequest()).id);
    site.setPolicy({ extends: ["coding-agent"], paths: { write: ["."] }, approvals: { wait: "0s" } });
    expect(await site.said("Bash", { command: "node a", dangerouslyDisableSandbox: true })).toBe("needs_human");
    expect(await site.said("Bash", { command: "node a", description: "two" })).toBe("pass");
  });
});

describe("a call that two hooks see", () => {
  const budgeted = { tools: { shell: { spend: { runs: 1 } } }, budgets: { runs: { limit: 2, per: "day" } } };

  test("asks and pays once when they run together", async () => {
    const site = createHookSite({ ...budgeted, approvals: { wait: "1m" } });
    const both = ["claude", "cursor"].map((declared) => site.sh("node a", { host: "cursor", declared }));
    await site.ok("approve", (await site.nextRequest()).id);
    expect(await Promise.all(both)).toEqual(["pass", "pass"]);
    expect((await site.rows("status"))[1].budgets[0].left).toBe("1");
  });

  test("pays once for each execution when they run in turn", async () => {
    const site = createHookSite(budgeted);
    const said = [];
    for (const host of ["copilot", "pascal", "copilot", "pascal", "pascal"]) said.push(await site.sh("ls", { host }));
    expect(said).toEqual(["pass", "pass", "pass", "pass", "budget_exceeded"]);
  });

  test("is not one that the same hook is sent again, even with the same id", async () => {
    const site = createHookSite();
    const send = () => site.sh("node a", { more: { tool_use_id: "toolu_0123456789abcdefghij" } });
    expect(await send()).toBe("needs_human");
    await site.ok("approve", (await site.nextRequest()).id);
    expect([await send(), await send()]).toEqual(["pass", "needs_human"]);
  });

  test("has the same id at both", async () => {
    const site = createHookSite(budgeted);
    const send = (declared, id) => site.sh("ls", { host: "cursor", declared, more: { tool_use_id: id.repeat(20) } });
    const said = [await send("cursor", "a"), await send("claude", "b"), await send("claude", "a")];
    expect([...said, await send("cursor", "c")]).toEqual(["pass", "pass", "pass", "budget_exceeded"]);
  });
});
