import { GatelatchError, messageOf } from "../../base/errors.ts";
import { gistOf } from "../../base/json/leaves.ts";
import type { Matching, Reconciliation } from "../../gate/effects/shapes.ts";
import { unknownOutcomes } from "../../gate/effects/unknown.ts";
import type { Gatekeeper } from "../../gate/gatekeeper.ts";
import { Operator } from "../../gate/operator.ts";
import { type Admitted, OutcomeIndex } from "../../gate/records/outcome-index.ts";
import type { OpenOutcomes, Replayed } from "./protocol.ts";

/** The reader's jobs that join, compare or rejudge records. What they return must survive a structured clone. */
export function inquiriesOn(keeper: Gatekeeper) {
  const operator = new Operator(keeper.ledger, "console");
  const index = new OutcomeIndex(keeper.ledger);
  return {
    outcomesOf: async (calls: Admitted[]) => ({ outcomes: await index.of(calls) }),

    async unknown({ limit }: { limit: number }): Promise<OpenOutcomes> {
      const { calls, ...counts } = await unknownOutcomes(operator, { limit });
      return {
        ...counts,
        calls: calls.map(({ args, ...call }) => ({ ...call, gist: gistOf(args, []) })),
      };
    },

    async reconcile({
      path,
      encoding,
      ...matching
    }: Matching & { path: string; encoding?: string | undefined }): Promise<Reconciliation> {
      const { effectsIn } = await import("../../gate/effects/read.ts");
      const { reconcile } = await import("../../gate/effects/reconcile.ts");
      return reconcile(operator, effectsIn(path, encoding), matching).catch((error) => {
        if (!(error instanceof GatelatchError)) throw error;
        throw new GatelatchError(error.code, messageOf(error).replace(path, "the file"));
      });
    },

    async policyText(path: string): Promise<{ text: string }> {
      const { policyText } = await import("../../gate/replay/draft.ts");
      return { text: await policyText(keeper, path) };
    },

    async replay({ path, text }: { path: string; text: string }): Promise<Replayed> {
      const { replayDraft } = await import("../../gate/replay/draft.ts");
      const { groups, ...counts } = await replayDraft(keeper, path, text);
      return {
        ...counts,
        groups: groups.map(({ count, examples }) => {
          const { args, ...first } = examples[0];
          const brief = (each: (typeof examples)[number]) => {
            const gist = gistOf(each.args, each.kind === "changed" ? each.violations : [each]);
            return { at: each.at, run: each.run, seq: each.seq, gist };
          };
          return { ...first, count, examples: examples.map(brief) };
        }),
      };
    },
  };
}
