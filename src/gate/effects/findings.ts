import { maskText } from "../../engine/secrets/mask.ts";
import { placeOf } from "./comparison.ts";
import type { AdmissionSide, EffectSide, Result } from "./groups.ts";
import { type Compared, listed } from "./plan.ts";
import type { AdmittedCall, Finding } from "./shapes.ts";

const STANDING = {
  ok: "was reported done",
  error: "was reported as failed",
  input_required: "was left waiting for input",
  not_sent: "was not sent",
  task: "started a task that was never seen to finish",
  cancelled: "was cancelled",
  lost: "lost its reply",
};

/** What the records say became of a call, to follow "it". */
export function standingOf({ outcome, unreported }: AdmittedCall): string {
  if (outcome) return STANDING[outcome];
  return unreported ? "came through a door that reports no outcome" : "has no reported outcome";
}

/** How banks and spreadsheets hide or shorten a value. */
const OBSCURED = /\*{3}|•{3}|X{4}|…|\.{3}$|^\d[.,]\d+E\+\d\d$/;

/** Puts results into words. */
export class Findings {
  private readonly compared: readonly Compared[];
  private readonly columns: string[];

  constructor(compared: readonly Compared[], time: string | undefined) {
    this.compared = compared;
    this.columns = [...compared.map(({ column }) => column), ...(time === undefined ? [] : [time])];
  }

  of(result: Result & { kind: Finding["kind"] }, obstacle?: string): Finding {
    const { kind, admission, effect } = result;
    const fields = this.compared.map(({ field }) => field);
    return {
      kind,
      message: obstacle ? `This admission cannot be compared: ${obstacle}.` : this.messageOf(result),
      effect: effect && { row: effect.row, line: effect.line, values: named(this.columns, effect.given.map(maskText)) },
      admission: admission && { ...admission.call, values: named(fields, admission.given) },
    };
  }

  private messageOf({ kind, admission, effect, original }: Result): string {
    if (!admission) return `No admission accounts for this effect.${this.doubtAbout(effect as EffectSide)}`;
    const standing = standingOf(admission.call);
    if (!effect) return `The file has no effect of this admission, which ${standing}.`;
    if (original) return `This effect repeats the one at ${placeOf(original)}, and only one was admitted.`;
    if (kind === "different") return this.difference(admission, effect);
    return `This admission took effect, though it ${standing}.`;
  }

  private difference(admission: AdmissionSide, effect: EffectSide): string {
    const differing = this.compared.filter((_, index) => admission.forms[index] !== effect.forms[index]);
    if (differing.length === 0) return "This effect has an admission's key, and came before it or too long after.";
    const columns = listed(differing.map(({ column }) => column));
    return `This effect has an admission's key, and differs in ${columns}.${this.doubtAbout(effect)}`;
  }

  private doubtAbout({ given }: EffectSide): string {
    const obscured = this.columns.filter((_, index) => OBSCURED.test(given[index] ?? ""));
    return obscured.length === 0 ? "" : ` The file seems to have masked or shortened ${listed(obscured)}.`;
  }
}

function named(names: readonly string[], values: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name, index) => [name, values[index] ?? ""]));
}
