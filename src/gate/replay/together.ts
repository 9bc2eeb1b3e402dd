import type { DiskFacts, DiskNeeds } from "../../engine/paths/facts.ts";
import type { World } from "../history/examine.ts";

const PER_SURVEY = 200;

/**
 * A `readDisk` that has answered these needs in advance, many at a time. Most of a survey's cost is finding the
 * policy's places and the gate's own, which calls under one policy have in common.
 */
export function surveyedTogether(all: readonly DiskNeeds[], readDisk: World["readDisk"]): World["readDisk"] {
  const answers = new Map<DiskNeeds, DiskFacts>();
  const batches = new Map<string, DiskNeeds[]>();
  const survey = (batch: readonly DiskNeeds[]) => {
    const facts = readDisk({ ...(batch[0] as DiskNeeds), paths: batch.flatMap(({ paths }) => paths) });
    let at = 0;
    for (const needs of batch) {
      const paths = facts?.paths.slice(at, at + needs.paths.length) ?? [];
      at += needs.paths.length;
      // Limits on work, and the search for hard links, are shared in a survey. Where they show, the call gets its own.
      const isOwn = paths.every(({ problem, aliases }) => problem === undefined && aliases.length === 0);
      if (facts && isOwn) answers.set(needs, { ...facts, paths });
    }
  };
  for (const needs of all.filter(isSimple)) {
    const kind = `${needs.paths.some(({ write }) => write)} ${needs.projects} ${needs.places}`;
    const batch = batches.get(kind) ?? [];
    batches.set(kind, batch);
    if (batch.push(needs) === PER_SURVEY) survey(batch.splice(0));
  }
  for (const batch of batches.values()) if (batch.length > 0) survey(batch);
  return (needs) => answers.get(needs) ?? readDisk(needs);
}

/** Whether it names only single places, and makes no link or copy through which another call's path could lead. */
function isSimple({ changes, paths }: DiskNeeds): boolean {
  return !changes && paths.every(({ recursive, receives, operand }) => !recursive && !receives && !operand?.sweep);
}
