import { isKnown } from "../../base/outcome.ts";
import type { Values } from "./comparison.ts";
import { pairUp, type Window } from "./pairing.ts";
import type { AdmittedCall, Finding } from "./shapes.ts";

/** How surely an admission should have an effect in the file. */
export const RANK = { done: 0, unknown: 1, failed: 2, early: 3 } as const;

export function rankOf({ outcome, unreported }: AdmittedCall): number {
  if (outcome ? outcome === "ok" : unreported) return RANK.done;
  return isKnown(outcome) ? RANK.failed : RANK.unknown;
}

export interface AdmissionSide extends Values {
  call: AdmittedCall;
  at: number;
  rank: number;
}

export interface EffectSide extends Values {
  row: number;
  line?: number | undefined;
  at: number;
}

/** The admissions and the effects that share a key or, with no key, all their values. Each is in order of time. */
export interface Group {
  admissions: AdmissionSide[];
  effects: EffectSide[];
}

export interface Result {
  kind: Finding["kind"] | "matched" | "early" | "retry";
  admission?: AdmissionSide | undefined;
  effect?: EffectSide | undefined;
  /** For a duplicate, the effect that its admission accounts for. */
  original?: EffectSide | undefined;
}

const WITH_EFFECT = ["matched", "confirmed", "despite_error", "early"] as const;

function* resultOf(admission: AdmissionSide, effect: EffectSide | undefined): Generator<Result> {
  if (effect) yield { kind: WITH_EFFECT[admission.rank] as Result["kind"], admission, effect };
  else if (admission.rank !== RANK.early)
    yield { kind: admission.rank === RANK.failed ? "failed" : "no_effect", admission };
}

/** With no key, each admission stands for one effect. */
export function* byValues({ admissions, effects }: Group, window: Window): Generator<Result> {
  const pairs = pairUp(admissions, effects, window);
  for (const admission of admissions) yield* resultOf(admission, pairs.get(admission));
  const taken = new Set(pairs.values());
  let latest = -1;
  for (const effect of effects) {
    if (taken.has(effect)) continue;
    while ((admissions[latest + 1]?.at ?? Number.NaN) - window.before <= effect.at) latest++;
    const admission = admissions[latest];
    const original = admission && effect.at <= admission.at + window.after ? pairs.get(admission) : undefined;
    yield original ? { kind: "duplicate", admission, effect, original } : { kind: "unadmitted", effect };
  }
}

/** An admission and its retries. */
interface Intent {
  surest: AdmissionSide;
  from: number;
  until: number;
  effect?: EffectSide;
}

/** A key stands for one effect, however often its call was admitted. */
export function* byKey({ admissions, effects }: Group, { before, after }: Window): Generator<Result> {
  const intents = new Map<string, Intent>();
  for (const admission of admissions) {
    const values = JSON.stringify(admission.forms);
    const { surest, from } = intents.get(values) ?? { surest: admission, from: admission.at - before };
    if (surest !== admission && surest.rank !== RANK.early) yield { kind: "retry" };
    intents.set(values, {
      surest: admission.rank < surest.rank ? admission : surest,
      from,
      until: admission.at + after,
    });
  }
  const strays: EffectSide[] = [];
  for (const effect of effects) {
    const intent = intents.get(JSON.stringify(effect.forms));
    if (intent?.effect) yield { kind: "duplicate", admission: intent.surest, effect, original: intent.effect };
    else if (intent && intent.from <= effect.at && effect.at <= intent.until) intent.effect = effect;
    else strays.push(effect);
  }
  for (const { surest: admission, effect } of intents.values()) {
    const stray = effect ? undefined : strays.pop();
    if (stray) yield { kind: "different", admission, effect: stray };
    else yield* resultOf(admission, effect);
  }
  const [admission] = admissions;
  for (const effect of strays) yield { kind: admission ? "different" : "unadmitted", admission, effect };
}
