import type { Judgement } from "../engine/inspect.ts";
import type { Bearing } from "../ledger/history.ts";
import type { Policy } from "../policy/policy.ts";

export interface Opinion {
  policy: Policy;
  judgement: Judgement;
}

export const hasBearing = ({ labels, needsEarlier, milestones }: Judgement): boolean =>
  Boolean(labels ?? needsEarlier ?? milestones);

const onlyObserves = ({ data }: Policy) => data.mode === "observe" || undefined;

/** Joins what each of a run's policies says of a call. `policies` are all of them, and `opinions` those that say something. */
export function bearingOf(opinions: readonly Opinion[], policies: readonly Policy[]): Bearing {
  const bearing: Bearing = { labels: [], needs: [], milestones: [] };
  for (const { policy, judgement } of opinions) {
    const observed = onlyObserves(policy);
    for (const labelled of judgement.labels ?? []) {
      if (!bearing.labels.some(({ label }) => label === labelled.label)) bearing.labels.push(labelled);
      if (labelled.label !== "outbound" || (bearing.outbound && !bearing.outbound.observed)) continue;
      const denies = (each: Policy) => each.data.flows.value === "deny" && (observed || !onlyObserves(each));
      const { field, rule } = labelled;
      bearing.outbound = { action: policies.some(denies) ? "deny" : "ask", field, rule, observed };
    }
    for (const need of judgement.needsEarlier ?? []) {
      const isKnown = bearing.needs.some((other) => other.milestone === need.milestone && other.observed === observed);
      if (!isKnown) bearing.needs.push({ ...need, observed });
    }
    for (const reached of judgement.milestones ?? []) {
      if (!bearing.milestones.includes(reached)) bearing.milestones.push(reached);
    }
  }
  return bearing;
}
