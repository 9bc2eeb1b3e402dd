import type { Tx } from "./tables.ts";

export type Transact = <Result>(rule: (tx: Tx, now: number) => Result) => Promise<Result>;

interface Waiting {
  rule(tx: Tx, now: number): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Gives the rules that come in one turn a single transaction, and so a single moment. */
export function batched(transact: Transact): Transact {
  let waiting: Waiting[] = [];
  const commit = async () => {
    const batch = waiting;
    waiting = [];
    try {
      const results = await transact((tx, now) => batch.map(({ rule }) => rule(tx, now)));
      for (let index = 0; index < batch.length; index++) batch[index]?.resolve(results[index]);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  };
  return (rule) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ rule, resolve, reject }) === 1) void Promise.resolve().then(commit);
    });
}
