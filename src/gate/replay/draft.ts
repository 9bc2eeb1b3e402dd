import { dirname, resolve } from "node:path";
import { GatelatchError } from "../../base/errors.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { currentRuns } from "../../ledger/overview.ts";
import { compilePolicy } from "../../policy/compile.ts";
import type { Policy } from "../../policy/policy.ts";
import { type LoadSource, readPolicy } from "../../policy/read.ts";
import type { Gatekeeper } from "../gatekeeper.ts";
import { thisDisk } from "../history/examine.ts";
import { readLog } from "../log.ts";
import { PolicyFiles } from "../policy-files.ts";
import { projectAt } from "../project.ts";
import { withHome } from "../with-home.ts";
import { Groups } from "./groups.ts";
import { Replay } from "./replay.ts";

// A draft comes from a browser, which may be on another machine. It may lead to no file but those of a run's policy.

/** For each run under this policy file, what `$PROJECT` stands for. */
async function runsUnder({ ledger }: Gatekeeper, path: string): Promise<Map<string | undefined, string[]>> {
  const runs = (await ledger.read(currentRuns)).filter(
    ({ policy }) => policy && "path" in policy && policy.path === path,
  );
  if (runs.length === 0) throw new GatelatchError("not_found", "No run has that policy file.");
  return new Map(runs.map(({ name, policy }) => [name, policy?.projects ?? [dirname(path)]]));
}

/** The text of a run's policy file, with secrets masked. */
export async function policyText(keeper: Gatekeeper, path: string): Promise<string> {
  await runsUnder(keeper, path);
  return maskText(new PolicyFiles(dirname(path)).read(path).text);
}

async function readDraft(path: string, text: string) {
  const files = new PolicyFiles(dirname(path));
  const saved = files.read(path);
  // The draft may be what mends a broken policy.
  await readPolicy(saved, files.follow).catch(() => {});
  const known = new Set(files.digests().map(([file]) => file));
  const follow: LoadSource = (from, reference) => {
    if (known.has(resolve(from.folder, withHome(reference)))) return files.follow(from, reference);
    const message =
      "Here a draft can extend only presets, and files that the saved policy does. Use `gatelatch replay`.";
    throw new GatelatchError("refused", message);
  };
  return readPolicy({ ...saved, text }, follow);
}

/** What would change for the runs under a policy file, if it held this text. It writes nothing. */
export async function replayDraft(keeper: Gatekeeper, path: string, text: string) {
  const runs = await runsUnder(keeper, path);
  const data = await readDraft(path, text);
  const compiled = new Map<string, Promise<Policy>>();
  const policyFor = (run: string | undefined) => {
    const projects = runs.get(run) ?? [];
    const key = JSON.stringify(projects);
    const policy = compiled.get(key) ?? compilePolicy(data, projects.map(projectAt));
    compiled.set(key, policy);
    return policy;
  };
  async function* history() {
    for await (const page of readLog(keeper.ledger, {}))
      yield page.map(({ record }) => record).filter(({ run }) => runs.has(run));
  }
  const replay = new Replay({ policyFor, world: { readDisk: thisDisk(keeper.home) } });
  const groups = new Groups();
  for await (const page of replay.of(history)) for (const result of page) groups.add(result);
  return { totals: replay.totals, groups: groups.list(), ungrouped: groups.ungrouped };
}
