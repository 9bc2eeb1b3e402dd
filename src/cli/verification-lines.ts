import { plural, visible } from "../base/text.ts";
import type { Verification } from "../gate/operator.ts";

export function countsOf({ records, chains, pruned }: Verification): string {
  return `${plural(records, "record")} in ${plural(chains, "chain")}${pruned > 0 ? `, after ${pruned} pruned` : ""}`;
}

export function faultLines({ faults }: Verification): string[] {
  return faults.map(({ run = "(gate)", seq, message }) =>
    visible(seq === undefined ? message : `${run} #${seq}: ${message}`),
  );
}
