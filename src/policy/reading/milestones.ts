import type { MilestoneData } from "../data.ts";
import { commandEntryProblem } from "../shell.ts";
import { toolKeyProblem } from "../tool-key.ts";
import type { MilestoneEntry } from "./schema.ts";
import { Spot } from "./spot.ts";
import { readEntry } from "./values.ts";

type Kind = MilestoneData["kind"];

const PROBLEMS = { tool: toolKeyProblem, shell: commandEntryProblem };

/** The items of an `after`. Plain text is of the `usual` kind. */
export function readMilestones(
  after: Spot<MilestoneEntry | MilestoneEntry[]> | undefined,
  usual: Kind,
): MilestoneData[] | undefined {
  return after?.items().flatMap((item) => {
    if (item.scalar !== undefined) return readMilestone(usual, new Spot(item.node, item.reading));
    const given = item.members().map(([kind, spot]) => readMilestone(kind as Kind, spot));
    if (given.length === 0 && !item.node.damaged)
      item.report("This needs `tool` or `shell`, as in `{ shell: npm test }`.");
    return given;
  });
}

function readMilestone(kind: Kind, spot: Spot<string>): MilestoneData {
  spot.report(PROBLEMS[kind](spot.scalar));
  return { ...readEntry(spot), kind };
}
