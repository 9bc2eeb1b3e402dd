import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { decide } from "../../../src/base/decision.ts";
import { examine, thisDisk } from "../../../src/gate/history/examine.ts";
import { learn } from "../../../src/gate/learn/learn.ts";
import { LivePolicy } from "../../../src/gate/live-policy.ts";
import { Replay } from "../../../src/gate/replay/replay.ts";
import { createGate } from "../../support/gate.ts";
import { codesOf } from "../../support/site.ts";

const PUBLIC = ["93.184.215.14"];
const HOSTS = {
  "api.example.com": PUBLIC,
  "docs.example.com": PUBLIC,
  "other.example.com": PUBLIC,
  "inner.example.com": ["10.0.0.5"],
};

export const TOKEN = ["ghp", "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz123"].join("_");
export const FLOWS = {
  tools: {
    inbox: { action: "allow", labels: ["private", "untrusted"] },
    mail: { action: "allow", labels: ["outbound"] },
  },
};

/** A gate whose calls start in its workspace, and ways to learn from its records and to replay them. */
export async function createPast(policy, files = []) {
  const gate = await createGate(policy, HOSTS);
  const { site, operator } = gate;
  const { workspace: cwd, state } = site;
  vi.stubEnv("HOME", site.env.HOME);
  vi.stubEnv("GATELATCH_HOME", state);
  onTestFinished(() => vi.unstubAllEnvs());
  for (const file of files) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), "");
  }
  const world = () => ({ readDisk: thisDisk(state) });
  const history = async function* () {
    yield await gate.records();
  };
  const load = async (path) => (await new LivePolicy({ path }).good()).policy;
  const ask = async (tool, args = {}, rest = {}) => (await gate.decide(tool, args, { cwd, ...rest })).request;
  const call = (tool, args = {}, rest = {}) => gate.send(tool, args, { cwd, ...rest });
  return {
    ...gate,
    call,
    ask,
    async approved(...sent) {
      await operator.approve(await ask(...sent));
      await call(...sent);
    },
    rejected: async (...sent) => operator.reject(await ask(...sent)),
    async learn(options = {}) {
      const path = join(cwd, "learned.yaml");
      const given = { world: world(), earlier: site.policy, path, base: cwd, isBaseGuessed: true, ...options };
      const learned = await learn(history, given);
      const policy = await load(site.setPolicy(learned.text, path));
      /** `allow`, `ask`, or the codes that deny it. */
      const judge = (tool, args = {}, rest = {}) => {
        const decision = decide(examine(policy, { tool, args, cwd, ...rest }, world()).findings);
        return decision.verdict === "deny" ? codesOf(decision).join(" ") : decision.verdict;
      };
      const entries = (list) => list.map(({ value }) => value);
      const { paths, shell } = policy.data;
      return {
        ...learned,
        judge,
        reads: entries(paths.read),
        writes: entries(paths.write),
        commands: entries(shell.allow),
      };
    },
    async replay(next, hosts) {
      const policy = await load(site.setPolicy(next, join(cwd, "next.yaml")));
      const replay = new Replay({ policyFor: () => policy, world: { ...world(), hosts } });
      const results = [];
      for await (const page of replay.of(history)) results.push(...page);
      const lines = results.map((each) =>
        each.kind === "changed"
          ? `${each.tool} ${each.before}>${each.after}`
          : `${each.tool} ${each.why} ${each.field}`,
      );
      return { results, lines, totals: replay.totals };
    },
  };
}
