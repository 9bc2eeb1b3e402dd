/** An admission or an effect, among others that have the same values. */
export interface Timed {
  at: number;
}

/** An effect may come from `before` milliseconds ahead of its admission until `after` behind it. */
export interface Window {
  before: number;
  after: number;
}

/**
 * Gives as many effects as can be an admission of their own. Where there is a choice, admissions of a lower rank get
 * theirs first. Both lists are in order of time.
 */
export function pairUp<Admission extends Timed & { rank: number }, Effect extends Timed>(
  admissions: readonly Admission[],
  effects: readonly Effect[],
  window: Window,
): Map<Admission, Effect> {
  const pairs = new Map<Admission, Effect>();
  for (const limit of [...new Set(admissions.map(({ rank }) => rank))].sort()) {
    const eligible = admissions.filter(({ rank }) => rank <= limit);
    augment(pairs, inOrder(eligible, effects, window));
  }
  return pairs;
}

/** Each effect takes the oldest admission that is free. All windows are of one length, so no way pairs more. */
function inOrder<Admission extends Timed, Effect extends Timed>(
  admissions: readonly Admission[],
  effects: readonly Effect[],
  { before, after }: Window,
): Map<Effect, Admission> {
  const pairs = new Map<Effect, Admission>();
  let next = 0;
  for (const effect of effects) {
    let admission = admissions[next];
    while (admission && admission.at + after < effect.at) admission = admissions[++next];
    if (!admission || admission.at - before > effect.at) continue;
    pairs.set(effect, admission);
    next++;
  }
  return pairs;
}

/** Makes `pairs` as large as `larger`, along alternating paths, so that whatever had a partner still has one. */
function augment<Admission, Effect>(pairs: Map<Admission, Effect>, larger: Map<Effect, Admission>): void {
  const taken = new Set(pairs.values());
  for (const start of larger.keys()) {
    if (taken.has(start)) continue;
    const path: [Admission, Effect][] = [];
    let effect: Effect | undefined = start;
    while (effect !== undefined) {
      const admission = larger.get(effect);
      if (admission === undefined) break;
      path.push([admission, effect]);
      effect = pairs.get(admission);
    }
    if (effect === undefined) for (const [admission, partner] of path) pairs.set(admission, partner);
  }
}
