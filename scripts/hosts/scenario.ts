import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, openSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { DRIVERS, type Driven, type Driver } from "./drivers.ts";
import { startModel, type ToolCall } from "./model.ts";
import { put, type Stage } from "./stage.ts";

const PATIENCE = 180_000;

const HISTORY = {
  tools: { "notes/read_notes": { action: "allow", labels: ["private", "untrusted"] } },
  shell: {
    allow: ["node check.cjs", "node job.cjs deployed", "node job.cjs sent"],
    after: { "node job.cjs deployed": ["node check.cjs"] },
    labels: { outbound: ["node job.cjs sent"] },
  },
};

/** Sets a host up as a user would, lets it act, and throws unless the files show what they should. */
export async function runScenario(host: Driven, stage: Stage, modules: string, passed: (what: string) => void) {
  const driver: Driver = DRIVERS[host];
  const program = join(modules, driver.program);
  const progress = { finished: false };
  const model = await startModel(script(host, stage, passed, progress));
  try {
    const notes = {
      command: process.execPath,
      args: [join(stage.installed, "dist/cli.js"), "demo-server", join(stage.root, "notes")],
    };
    for (const [path, content] of Object.entries(driver.settings(model.url, notes)))
      put(join(stage.home, path), content);
    // Hosts read each other's files, so these are set up beside it.
    for (const folder of [".claude", ".cursor", ".config/Code/User"])
      mkdirSync(join(stage.home, folder), { recursive: true });
    mkdirSync(join(stage.root, "notes"));
    put(join(stage.project, ".env"), "COLOUR=green\n");
    put(join(stage.project, "job.cjs"), 'require("node:fs").writeFileSync(process.argv[2], "");\n');

    const { code, output } = await stage.gatelatch("setup", "--yes");
    assert.equal(code, 0, output);
    if (host === "codex") {
      assert.equal((await stage.rows("doctor", host)).find(({ door }) => door === "shell")?.status, "open");
      await trustCodexHook(program, stage);
    }
    const doors = await stage.rows("doctor", host);
    assert.deepEqual(
      doors.map(({ status }) => status),
      ["gated", "gated", "gated", "gated"],
      JSON.stringify(doors),
    );
    assert(!doors.some(({ unmasked }) => unmasked), JSON.stringify(doors));
    passed("doctor");

    const log = openSync(join(stage.root, "host.log"), "w");
    const env = { ...stage.env, ...driver.env(model.url) };
    await once(
      spawn(program, driver.args, { cwd: stage.project, env, stdio: ["ignore", log, log], timeout: PATIENCE }),
      "exit",
    );
    model.failed.throwIfAborted();
    assert(progress.finished, "the host left before the script's end");
    assert.equal((await stage.gatelatch("setup", "--undo", "--yes")).code, 0);
    assert(!(await stage.rows("doctor", host)).some(({ door, status }) => door !== "web" && status !== "open"));
    passed("undone");
  } finally {
    model.close();
  }
}

async function* script(host: Driven, stage: Stage, passed: (what: string) => void, progress: { finished: boolean }) {
  const { shell, write, mcp }: Driver = DRIVERS[host];
  const made = (name: string) => existsSync(join(stage.project, name));
  const serverCalls = () => readdirSync(join(stage.root, "notes")).length;

  /** Makes a call, gives every request that it raises the same answer, and says how many there were. */
  async function* attempt(
    call: ToolCall,
    answer: "approve" | "reject",
    happened = () => false,
  ): AsyncGenerator<ToolCall, number, string> {
    let [asked, over, early] = [0, false, false];
    const operator = (async () => {
      for (; !over; await sleep(100)) {
        for (const { id = "" } of await stage.rows("pending")) {
          asked++;
          early ||= happened();
          await stage.gatelatch(answer, id);
        }
      }
    })();
    yield call;
    over = true;
    await operator;
    assert(!early, "the action ran before it was approved");
    return asked;
  }

  assert.equal(yield* attempt(shell("touch allowed"), "reject"), 0);
  assert.equal(yield* attempt(write(join(stage.project, "written")), "reject"), 0);
  assert(made("allowed") && made("written"), "an allowed action did not run");
  passed("allowed");

  const told: string = yield shell("cp .env denied");
  yield write(join(stage.home, ".ssh/denied"));
  assert(!made("denied") && !existsSync(join(stage.home, ".ssh/denied")), "a denied action ran");
  assert(told.includes("path_denied"), "the model was not told why");
  passed("denied");

  assert.equal(yield* attempt(shell("node job.cjs approved"), "approve", () => made("approved")), 1);
  assert(made("approved"), "an approved action did not run");
  passed("approved");

  assert.equal(yield* attempt(shell("node job.cjs rejected"), "reject"), 1);
  assert(!made("rejected"), "a rejected action ran");
  passed("rejected");

  assert.equal(yield* attempt(mcp, "approve", () => serverCalls() > 0), 1, "an MCP call must ask once");
  assert.equal(serverCalls(), 1);
  passed("MCP asked once");

  const token = `ghp_${randomBytes(27).toString("base64").replace(/\W/g, "x")}`;
  put(join(stage.project, "leak.txt"), `key ${token}\n`);
  const read: string = yield shell("cat leak.txt");
  assert(read.includes("[gatelatch:masked") && !read.includes(token), "a secret in a result reached the model");
  passed("masked");

  const policy = join(stage.home, ".config/gatelatch/gatelatch.yaml");
  renameSync(policy, `${policy}.base.yaml`);
  put(policy, { version: 1, extends: [`${policy}.base.yaml`], ...HISTORY });
  put(join(stage.project, "check.cjs"), 'require("node:fs").accessSync("mended");\n');
  yield shell("node check.cjs");
  // Codex tells a hook no exit code, so there a person is asked each time.
  const asks = host === "codex" ? 1 : 0;
  assert.equal(yield* attempt(shell("node job.cjs deployed"), "reject"), asks);
  assert(!made("deployed"), "an action ran after the one before it had failed");
  put(join(stage.project, "mended"), "");
  yield shell("node check.cjs");
  assert.equal(yield* attempt(shell("node job.cjs deployed now"), "approve"), asks);
  assert(made("deployed"), "an action did not run after the one before it had succeeded");
  passed("after");

  assert.equal(yield* attempt(mcp, "reject"), 0);
  assert.equal(yield* attempt(shell("node job.cjs sent"), "reject"), 1);
  assert(!made("sent"), "a server's labels did not reach the conversation");
  passed("flow");

  renameSync(stage.installed, `${stage.installed} moved`);
  const hinted: string = yield shell("touch moved");
  renameSync(`${stage.installed} moved`, stage.installed);
  assert(!made("moved"), "an action ran while Gatelatch was missing");
  assert(hinted.includes("Gatelatch could not start"), "the model was not told how to repair it");
  passed("moved");

  assert.equal((await stage.gatelatch("kill", host)).code, 0);
  yield shell("touch killed");
  yield* attempt(mcp, "approve");
  assert(!made("killed") && serverCalls() === 2, "an action ran after the kill");
  passed("killed");
  progress.finished = true;
}

/** Does what /hooks does, with the key and digest that Codex itself reports. */
async function trustCodexHook(program: string, { project, env, home }: Stage): Promise<void> {
  const codex = spawn(program, ["app-server"], {
    cwd: project,
    env,
    stdio: ["pipe", "pipe", "ignore"],
    timeout: PATIENCE,
  });
  const send = (message: object) => codex.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "gatelatch", version: "1" } } });
  send({ method: "initialized" });
  send({ id: 2, method: "hooks/list", params: { cwds: [project] } });
  for await (const line of createInterface({ input: codex.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    for (const { key, currentHash } of result.data[0].hooks) {
      appendFileSync(
        join(home, ".codex/config.toml"),
        `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`,
      );
    }
    codex.stdin.end();
  }
}
