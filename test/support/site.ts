import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject, onTestFinished, vi } from "vitest";

export const CLI = join(inject("dist"), "cli.js");

export const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const codesOf = (decision) => decision.violations.map(({ code }) => code);

export const until = (condition, timeout = 15_000) => vi.waitUntil(condition, { timeout, interval: 10 });

/** A throw-away workspace, HOME and state folder, with a policy, removed when the test ends. */
export function createSite(policy = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "gatelatch-")));
  const [workspace, home, state] = ["workspace", "home", "state"].map((name) => join(root, name));
  mkdirSync(workspace);
  mkdirSync(home);
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  const env = { PATH: process.env.PATH, HOME: home, GATELATCH_HOME: state, GATELATCH_DESKTOP: "off" };
  // Set only where tests are being repeated on Postgres.
  if (process.env.GATELATCH_STORE) Object.assign(env, { GATELATCH_STORE: process.env.GATELATCH_STORE });

  const site = {
    root,
    workspace,
    state,
    env,
    policy: join(workspace, "gatelatch.yaml"),
    setPolicy(next, path = site.policy) {
      writeFileSync(path, typeof next === "string" ? next : JSON.stringify({ version: 1, ...next }, null, 2));
      return path;
    },
    /** Runs `gatelatch` to its end. */
    run(args, { input = "", ...options } = {}) {
      return new Promise((resolve) => {
        const settings = { env, cwd: workspace, maxBuffer: 1 << 30, ...options };
        const child = execFile(process.execPath, [CLI, ...args], settings, (_error, stdout, stderr) =>
          resolve({ code: child.exitCode, stdout, stderr }),
        );
        child.stdin.on("error", () => {}).end(input);
      });
    },
    /** Runs a command that must succeed, and gives its output. */
    async ok(...args) {
      const { code, stdout, stderr } = await site.run(args);
      if (code !== 0) throw new Error(`gatelatch ${args.join(" ")} exited with ${code}: ${stderr}${stdout}`);
      return stdout;
    },
    rows: async (...args) => jsonLines(await site.ok(...args, "--json")),
    nextRequest: () => until(async () => (await site.rows("pending"))[0]),
  };
  site.setPolicy(policy);
  return site;
}
