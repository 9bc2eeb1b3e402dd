import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { inject, onTestFinished } from "vitest";
import { ENVELOPES } from "../doors/hooks/support.ts";
import { callLine, markerServer, proxyArgs, refusalOf } from "../support/mcp.ts";
import { clientOf } from "../support/sidecar.ts";
import { CLI, jsonLines } from "../support/site.ts";

/** What `call` gives when the process has ended without an answer. Otherwise it is `allow` or a refusal's code. */
export const GONE = "gone";

/** Each door as a real process, which may fail or be killed at any moment, and the effects of all of them. */
export function createDoors(site, { token = undefined, run = "agent" } = {}) {
  const server = markerServer(site);
  const effectsFile = join(site.root, "library-effects");
  const heard = [];
  const living = new Set();
  onTestFinished(() => Promise.all([...living].map(({ child, exited }) => child.kill("SIGKILL") && exited)));

  function start(args) {
    const child = spawn(process.execPath, args, { env: site.env, cwd: site.workspace });
    const started = { child, stderr: "", exited: once(child, "close").finally(() => living.delete(started)) };
    living.add(started);
    child.stdin.on("error", () => {});
    child.stderr.on("data", (text) => {
      started.stderr += text;
    });
    return started;
  }

  function overLines(args, ask, answerIn) {
    const started = start(args);
    const open = new Map();
    let [sent, isGone] = [0, false];
    let unfinished = "";
    started.child.stdout.on("data", (text) => {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.pop();
      for (const message of lines.map((line) => JSON.parse(line))) open.get(message.id)?.(answerIn(message));
    });
    void started.exited.then(() => {
      isGone = true;
      for (const resolve of open.values()) resolve(GONE);
    });
    started.call = (tool, args) =>
      new Promise((resolve) => {
        if (isGone) return resolve(GONE);
        open.set(++sent, resolve);
        started.child.stdin.write(ask(sent, tool, args));
      });
    return started;
  }

  /** Behind a hook or a sidecar, an effect is whatever a caller has been told that it may do. */
  function hear(tool, args, said) {
    if (said === "allow") heard.push({ tool, args });
    return said;
  }

  const open = {
    proxy: (name = run) =>
      overLines(proxyArgs(site, server.command, ["--run", name]), callLine, (reply) => refusalOf(reply)[0] ?? "allow"),
    library: (name = run) =>
      overLines(
        [join(import.meta.dirname, "guest.mjs"), join(inject("dist"), "lib/index.mjs"), site.policy, name, effectsFile],
        (id, tool, args) => `${JSON.stringify({ id, tool, args })}\n`,
        ({ said }) => said,
      ),
    sidecar() {
      const started = start([CLI, "serve", "--policy", site.policy, "--port", "0", "--json"]);
      const listening = once(createInterface(started.child.stdout), "line");
      const client = Promise.race([listening, started.exited]).then(([line]) => clientOf(JSON.parse(line).url, token));
      client.catch(() => {});
      started.call = async (tool, args) => {
        const decision = await client.then((caller) => caller.decide(tool, args)).catch(() => undefined);
        return decision ? hear(tool, args, decision.violations[0]?.code ?? decision.verdict) : GONE;
      };
      return started;
    },
    /** Takes one call. */
    hook() {
      const started = start([CLI, "hook", "claude", "--policy", site.policy]);
      started.child.stdout.resume();
      started.call = async (tool, args) => {
        started.child.stdin.end(JSON.stringify({ ...ENVELOPES.claude(tool, args, "chat"), cwd: site.workspace }));
        const [code] = await started.exited;
        if (code === 0) return hear(tool, args, "allow");
        // Any code but 2 would make the host run the call.
        return code === 2
          ? (/^- (\w+)/m.exec(started.stderr)?.[1] ?? "refused")
          : code === null
            ? GONE
            : `exit ${code}`;
      };
      return started;
    },
  };

  const ofLibrary = () => (existsSync(effectsFile) ? jsonLines(readFileSync(effectsFile, "utf8")) : []);
  return { open, start, effects: () => [...server.effects(), ...ofLibrary(), ...heard] };
}

export async function issueToken(site, run = "agent") {
  const file = join(site.root, `${run}.token`);
  await site.ok("credential", "issue", "--role", "workload", "--run", run, "--out", file);
  return readFileSync(file, "utf8").trim();
}

/** The effects that no `allow` stands for. Each call has a `mark` of its own, and each record covers one effect. */
export function unrecorded(effects, records) {
  const allowed = records.filter(({ verdict }) => verdict === "allow").map(({ args }) => args.mark);
  const left = new Map();
  for (const mark of allowed) left.set(mark, (left.get(mark) ?? 0) + 1);
  return effects.filter(({ args: { mark } }) => left.set(mark, (left.get(mark) ?? 0) - 1).get(mark) < 0);
}
