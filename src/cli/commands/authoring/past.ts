import { readExport } from "../../../gate/history/export-file.ts";
import type { History } from "../../../gate/history/past-call.ts";
import type { RunStatus } from "../../../gate/operator.ts";
import type { OperatorActs } from "../../../gate/remote/remote-operator.ts";
import { dated, type Moment } from "../../ledger-time.ts";
import { operate } from "../../operate.ts";

export interface SourceOptions {
  run?: string[];
  since?: Moment;
  from?: string;
}

export interface Past {
  history: History;
  /** What the ledger knows of a run. An exported file knows nothing. */
  statusOf(run: string): Promise<RunStatus | undefined>;
}

/** Does some work on the records that the options choose. */
export function withPast<Result>(options: SourceOptions, work: (past: Past) => Promise<Result>): Promise<Result> {
  const { from } = options;
  if (from !== undefined) return work({ history: () => readExport(from), statusOf: async () => undefined });
  const withNothing = () => work({ async *history() {}, statusOf: async () => undefined });
  return operate(
    (operator) => {
      const { run, since } = dated(options);
      return work({
        history: () => recordsOf(operator, run, since),
        statusOf: async (run) => (await operator.status(run))[0],
      });
    },
    options.run === undefined ? withNothing : undefined,
  );
}

async function* recordsOf(operator: OperatorActs, runs?: string[], since?: Date): ReturnType<History> {
  // A run may be named along with its parent, whose records include its own.
  const done = new Set<string>();
  for (const run of runs ?? [undefined]) {
    const chains = new Set<string>();
    for await (const page of operator.log({ run, since })) {
      const records = page.map(({ record }) => record).filter(({ chain }) => !done.has(chain));
      if (run !== undefined) for (const { chain } of records) chains.add(chain);
      yield records;
    }
    for (const chain of chains) done.add(chain);
  }
}
