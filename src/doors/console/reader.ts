import { once } from "node:events";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { Gatekeeper } from "../../gate/gatekeeper.ts";
import { Operator } from "../../gate/operator.ts";
import { type Cursor, RecordFinder } from "../../gate/records/finder.ts";
import { FORMATS, type Format } from "./export.ts";
import { inquiriesOn } from "./inquiries.ts";
import type { ChainStatus, RecordFilter } from "./protocol.ts";

// The far end of reader-process.ts.

function jobsOn(keeper: Gatekeeper) {
  const { ledger } = keeper;
  const finder = new RecordFinder(ledger);
  return {
    ...inquiriesOn(keeper),
    page: ({ filter, before }: { filter: RecordFilter; before?: number | undefined }) => finder.page(filter, before),
    async stretch({ filter, format, from }: { filter: RecordFilter; format: Format; from: Cursor | undefined }) {
      const { entries, next } = await finder.stretch(filter, from);
      return { bytes: Buffer.from(entries.map(FORMATS[format].line).join("")), next };
    },
    async verify(_: undefined): Promise<ChainStatus> {
      const { ok, records, faults } = await new Operator(ledger, "console").verify();
      return { ok, records, faults, checkedAt: ledger.clock() };
    },
  };
}

export type Jobs = ReturnType<typeof jobsOn>;

/** Answers the parent's jobs, in order, until it goes. */
export async function consoleReader(): Promise<void> {
  if (!process.send) throw new GatelatchError("bad_usage", "Only the console starts this. Run `gatelatch console`.");
  const opening = Gatekeeper.open().then(jobsOn);
  let queue: Promise<unknown> = opening.catch(() => {});
  process.on("message", ({ job, input }: { job: keyof Jobs; input: never }) => {
    queue = queue
      .then(async () => ({ output: await (await opening)[job](input) }))
      .catch((error) => ({ problem: messageOf(error), code: error instanceof GatelatchError ? error.code : undefined }))
      .then((answer) => process.send?.(answer));
  });
  await once(process, "disconnect");
}
