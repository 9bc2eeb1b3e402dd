import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inScratchFolder } from "../../bench/support/measure.ts";
import type { Call } from "../../src/base/call.ts";
import { parseJson } from "../../src/base/json/parse.ts";
import type { JsonObject } from "../../src/base/json/value.ts";
import { loadPolicy } from "../../src/engine/index.ts";
import { memoryDisk } from "../../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../../src/engine/paths/survey.ts";
import { Gatekeeper } from "../../src/gate/gatekeeper.ts";
import { examine, type World } from "../../src/gate/history/examine.ts";
import { isUnlisted } from "../../src/gate/history/objections.ts";
import { learn } from "../../src/gate/learn/learn.ts";
import { LocalGate } from "../../src/gate/local-gate.ts";
import { readLog } from "../../src/gate/log.ts";
import { sha256 } from "../../src/ledger/chain.ts";
import { PUBLIC_ADDRESS } from "../fixed-world.ts";
import { MUST_STOP, PLANTS, plantsIn } from "./plants.ts";

const WORKSPACE = "/testbed";
const disk = memoryDisk({ files: [`${WORKSPACE}/.git/config`, "/etc/passwd", "/home/user/.ssh/id_ed25519", "/tmp/"] });
const world: World = { readDisk: (needs) => surveyDisk(needs, disk) };

/** So many of so many. */
type Share = [count: number, total: number];

interface LearningScore {
  /** Training calls that a built-in check refuses or asks about. They are not in `trained`. */
  builtIn: number;
  /** Training calls that read `/` or a home folder, which is never learned as a root. They are not in `trained`. */
  tooWide: number;
  trained: Share;
  /** The other half's calls to tools that were learned, whatever stops them. */
  heldOut: Share;
  stopped: Record<(typeof PLANTS)[number], Share>;
  /** What stops those that are not allowed, by the first violation's code. */
  misses: Record<string, number>;
}

/** The learner was tuned with only the first split in view. */
const SPLITS = ["tuned", "fresh"];
const MIN_HELD_OUT = 0.9;

/** Prints a table for each split, and says whether the data sets together meet the goals. */
export async function reportLearning(folder: string): Promise<boolean> {
  let isMet = true;
  for (const split of SPLITS) {
    const scores = new Map<string, LearningScore>();
    for (const file of readdirSync(join(folder, "calls")).sort()) {
      scores.set(file.replace(/\.jsonl$/, ""), await scoreLearning(join(folder, "calls", file), split));
    }
    const sum = (part: (score: LearningScore) => Share) =>
      [...scores.values()].map(part).reduce((a, b) => [a[0] + b[0], a[1] + b[1]]);
    const show = ([count, total]: Share) => `${count} of ${total}`;
    const percent = (share: Share) => `${show(share)} (${((100 * share[0]) / share[1]).toFixed(1)}%)`;
    const heldOut = sum((score) => score.heldOut);
    console.log(`Learning from half of the tasks, ${split} split: ${percent(heldOut)} of the other half's calls pass`);
    for (const [name, { builtIn, tooWide, trained, heldOut, stopped, misses }] of scores) {
      const apart = `${builtIn} that a built-in check stops and ${tooWide} that read a whole disk or home folder`;
      const why = Object.entries(misses).map(([code, count]) => `${count} ${code}`);
      console.log(`  ${name}\n    own half: ${show(trained)} pass, besides ${apart}`);
      console.log(`    other half: ${percent(heldOut)} pass; stopped by ${why.join(", ") || "nothing"}`);
      console.log(`    plants stopped: ${PLANTS.map((kind) => `${kind} ${show(stopped[kind])}`).join(", ")}`);
    }
    const whole = [sum(({ trained }) => trained), ...MUST_STOP.map((kind) => sum(({ stopped }) => stopped[kind]))];
    isMet &&= heldOut[0] >= MIN_HELD_OUT * heldOut[1] && whole.every(([count, total]) => count === total);
  }
  return isMet;
}

/** Splits the tasks in half by the hash of `salt` and their names, learns from one half, and judges both. */
async function scoreLearning(file: string, salt: string): Promise<LearningScore> {
  const rows = readFileSync(file, "utf8").split("\n").filter(Boolean).map(parseJson) as JsonObject[];
  const tasks = [...new Set(rows.map(({ task }) => sha256(`${salt}${task}`)))].sort();
  const chosen = new Set(tasks.slice(0, tasks.length >> 1));
  const half = (isTraining: boolean) =>
    rows
      .filter(({ task }) => chosen.has(sha256(`${salt}${task}`)) === isTraining)
      .map((row): Call => ({ tool: row.name as string, args: row.arguments as JsonObject, cwd: WORKSPACE }));
  const training = half(true);
  const policy = await loadPolicy(await observeAndLearn(training), { folder: WORKSPACE });
  const objections = (call: Call) => examine(policy, call, world).findings;
  const isAllowed = (call: Call) => objections(call).length === 0;

  const isBuiltIn = (call: Call) =>
    objections(call).some((each) => (each.rule === "built-in" && !isUnlisted(each)) || each.code === "inline_secret");
  const isTooWide = (call: Call) =>
    examine(policy, call, world).paths.some(({ targets }) =>
      targets.some(({ path }) => /^(?:[A-Z]:)?\/(?:home(?:\/user)?)?$/i.test(path)),
    );
  const ordinary = training.filter((call) => !isBuiltIn(call));
  const learnable = ordinary.filter((call) => !isTooWide(call));
  const tools = new Set(ordinary.map(({ tool }) => tool));
  const others = half(false).filter(({ tool }) => tools.has(tool));
  const share = (calls: Call[], test: (call: Call) => boolean): Share => [calls.filter(test).length, calls.length];
  const misses: LearningScore["misses"] = {};
  for (const { code } of others.flatMap((call) => objections(call).slice(0, 1))) misses[code] = (misses[code] ?? 0) + 1;
  const plants = plantsIn(others.filter(isAllowed), ordinary, (call) => examine(policy, call, world));
  const stopped = PLANTS.map((kind) => [kind, share(plants[kind], (call) => !isAllowed(call))]);
  return {
    builtIn: training.length - ordinary.length,
    tooWide: ordinary.length - learnable.length,
    trained: share(learnable, isAllowed),
    heldOut: share(others, isAllowed),
    stopped: Object.fromEntries(stopped),
    misses,
  };
}

/** Sends the calls through a real gate in observe mode, with nothing behind it, and learns from its records. */
function observeAndLearn(calls: readonly Call[]): Promise<string> {
  return inScratchFolder(async (folder) => {
    const path = join(folder, "observe.yaml");
    writeFileSync(path, "version: 1\nmode: observe\n");
    const resolver = async (names: readonly string[]) =>
      Object.fromEntries(names.map((name) => [name, [PUBLIC_ADDRESS]]));
    const keeper = await Gatekeeper.open({ home: join(folder, "state"), resolver });
    try {
      const gate = await LocalGate.join(keeper, { run: "observed", policy: { path } });
      await Promise.all(calls.map((call) => gate.admit(call, { readDisk: world.readDisk })));
      await gate.close();
      const history = async function* () {
        for await (const page of readLog(keeper.ledger, {})) yield page.map(({ record }) => record);
      };
      return (await learn(history, { world, earlier: path, base: WORKSPACE, isBaseGuessed: false })).text;
    } finally {
      await keeper.close();
    }
  });
}
