import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { badUsage, GatelatchError, messageOf } from "../../base/errors.ts";
import { plural, visible } from "../../base/text.ts";
import { thisDisk } from "../../gate/history/examine.ts";
import { stateFolder } from "../../gate/home.ts";
import { type Learned, learn as learnFrom } from "../../gate/learn/learn.ts";
import { LivePolicy } from "../../gate/live-policy.ts";
import { realFolder } from "../../gate/project.ts";
import { readText, replaceFile } from "../../gate/text-file.ts";
import { writeNewFile } from "../output.ts";
import { policyPath } from "../places.ts";
import { type Past, type SourceOptions, withPast } from "./authoring/past.ts";

interface LearnOptions extends SourceOptions {
  policy?: string;
  base?: string;
  out?: string;
  force?: boolean;
}

const LEFT_OUT = {
  rejected: "that a person rejected",
  "built-in": "that a built-in check refuses or asks about",
  "ruled-out": "that a rule of the policy objected to",
  "not-run": "that never ran",
} as const;

export async function learn(options: LearnOptions): Promise<void> {
  const { policy, base, out, force } = options;
  if (force && out === undefined) throw badUsage("--force lets --out replace a file. Name one, or leave it out.");
  const path = out === undefined ? undefined : join(realFolder(dirname(resolve(out))), basename(out));
  if (path !== undefined && !force && lstatSync(path, { throwIfNoEntry: false })) {
    throw new GatelatchError("refused", `${out} exists. Choose another name, or add --force to replace it.`);
  }
  const { learned, earlier } = await withPast(options, async (past) => {
    const earlier = policy === undefined ? await policyInForce(past) : policyPath(policy);
    if (earlier !== undefined) await new LivePolicy({ path: earlier }).good();
    const world = { readDisk: thisDisk(stateFolder()) };
    const place = { path, base: realFolder(base ?? "."), isBaseGuessed: base === undefined };
    return { earlier, learned: await learnFrom(past.history, { world, earlier, ...place }) };
  });
  const { counts, text } = learned;
  const notes = notesOn(learned, earlier);
  if (counts.free + counts.approved === 0) {
    const advice = "Let the agent work under a policy with `mode: observe` first.";
    throw new GatelatchError("not_found", ["There is no call to learn from.", ...leftOut(learned), advice].join("\n"));
  }
  if (path === undefined) process.stdout.write(text);
  else if (force && existsSync(path)) replace(path, text);
  else writeNewFile(path, text, 0o644);
  const next = `Read it, then compare with \`gatelatch replay --policy ${out ?? "FILE"}\`.`;
  console.error([...notes, out === undefined ? next : `Wrote ${out}. ${next}`].map(visible).join("\n"));
}

/** The one policy file under which all the chosen calls were made, if there is such a file. */
async function policyInForce({ history, statusOf }: Past): Promise<string | undefined> {
  const runs = new Set<string>();
  for await (const page of history()) for (const { kind, run } of page) if (kind === "decision" && run) runs.add(run);
  const paths = new Set<string | undefined>();
  for (const run of runs) paths.add((await statusOf(run))?.policy);
  const [path] = paths;
  return paths.size === 1 && path !== undefined && existsSync(path) ? path : undefined;
}

function replace(path: string, text: string): void {
  try {
    const file = realFolder(path);
    replaceFile(file, text, readText(file));
  } catch (error) {
    throw new GatelatchError("refused", `Left ${path} alone: ${messageOf(error)}.`);
  }
}

function leftOut({ counts }: Learned): string[] {
  return Object.entries(LEFT_OUT).flatMap(([standing, which]) => {
    const count = counts[standing as keyof typeof LEFT_OUT];
    return count > 0 ? `Left out ${plural(count, "call")} ${which}.` : [];
  });
}

function notesOn(learned: Learned, earlier: string | undefined): string[] {
  const { counts, cut, stopped, guessedBase, droppedNotify } = learned;
  const codes = Object.entries(stopped).map(([code, count]) => `${count} ${code}`);
  return [
    `Learned from ${plural(counts.free + counts.approved, "call")}.`,
    counts.approved > 0 && `A person approved ${counts.approved} of them, and those still ask.`,
    cut > 0 &&
      `Only the start of a long value was recorded for ${cut} of them, so they may need more than was learned.`,
    codes.length > 0 &&
      `The policy stops some of them (${codes.join(", ")}): they need a root or an entry that is too wide or cannot be written, or their tool must ask.`,
    ...leftOut(learned),
    earlier === undefined
      ? "No earlier policy's roles, denials, rules or budgets were kept. To keep them, name it with --policy."
      : `Kept the roles and restrictions of ${earlier}${droppedNotify ? ", but not its `notify`" : ""}.`,
    guessedBase && "Some paths were relative, so `paths.base` is a guess. If it is wrong, give --base.",
  ].filter((note) => note !== false);
}
