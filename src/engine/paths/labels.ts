import { BUILT_IN } from "../../base/decision.ts";
import type { PathRules } from "../../policy/paths.ts";
import type { Subject } from "../check.ts";
import { addLabel, hasLabel } from "../history.ts";
import type { DiskFacts, PathFacts } from "./facts.ts";
import type { PathUse } from "./judge.ts";
import { objectionsByName, ruleOver } from "./protections.ts";

/** Returns the step that labels a call by where one of its paths leads. */
export function labeller(subject: Subject, uses: readonly PathUse[]) {
  const { paths } = subject.policy;
  // What is moved or linked elsewhere can be read there, where it has no label.
  const carried = new Set(uses.flatMap(({ receives = [] }) => receives));
  return (use: PathUse, found: PathFacts, disk: DiskFacts): void => {
    const takes = !use.write || use.reads || carried.has(use.path);
    const sends = use.write && !use.removes;
    for (const { label, rules } of paths.labels) {
      if (!(label === "outbound" ? sends : takes) || hasLabel(subject, label)) continue;
      const rule = ruleCovering({ ...paths, deny: rules }, use, found, disk);
      if (rule) addLabel(subject, { label, field: use.field.path, rule });
    }
  };
}

/** A label's entries match as those of `paths.deny` do, and here stand in their place. */
function ruleCovering(rules: PathRules, use: PathUse, found: PathFacts, disk: DiskFacts): string | undefined {
  const { targets, aliases, inside, relative } = found;
  for (const place of [...targets, ...aliases, ...inside]) {
    const covering = ruleOver(place, rules.deny, disk);
    if (covering) return covering.entry.rule;
  }
  return relative.flatMap((path) => objectionsByName(path, use, rules, disk)).find(({ rule }) => rule !== BUILT_IN)
    ?.rule;
}
