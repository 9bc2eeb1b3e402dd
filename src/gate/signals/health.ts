import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.ts";
import { isWaiting } from "../../ledger/overview.ts";
import type { PolicyOrigin } from "../../ledger/tables.ts";
import type { Gatekeeper } from "../gatekeeper.ts";

/** Anyone may ask, so one look at the store serves everyone for this long. */
const MEMORY = 250;
/** Under the second that probes usually allow. */
const PATIENCE = 900;

/** Why each part cannot be used. Both are absent when calls can be decided. */
export interface Problems {
  store?: string | undefined;
  policy?: string | undefined;
}

export interface Backlog {
  pending: number;
  /** How long the oldest has waited, in milliseconds. */
  longest: number;
}

/** Says promptly how a gate stands, even when its store hangs. */
export class Health {
  private readonly keeper: Gatekeeper;
  private readonly policy: PolicyOrigin;

  constructor(keeper: Gatekeeper, policy: PolicyOrigin) {
    this.keeper = keeper;
    this.policy = policy;
  }

  async problems(): Promise<Problems> {
    const [store, loaded] = await Promise.all([
      this.probe().then(() => undefined, messageOf),
      this.keeper.policy(this.policy).current(),
    ]);
    return { store, policy: loaded.error?.message };
  }

  private readonly probe = shared(() => this.keeper.assertReady());

  /** The requests that wait for a person, in the whole ledger. It rejects if the store cannot say. */
  readonly backlog = shared(() =>
    this.keeper.ledger.read((view, now): Backlog => {
      const waiting = view.list("request").filter((request) => isWaiting(view, request, now));
      const longest = waiting.reduce((most, { createdAt }) => Math.max(most, now - createdAt), 0);
      return { pending: waiting.length, longest };
    }),
  );
}

/** Has one look under way at most, however many ask and however long it takes. */
function shared<Result>(look: () => Promise<Result>): () => Promise<Result> {
  let answer: Promise<Result> | undefined;
  const forget = () => {
    answer = undefined;
  };
  return () => {
    if (answer) return answer;
    const looking = look();
    void Promise.allSettled([looking]).then(() => setTimeout(forget, MEMORY).unref());
    answer = Promise.race([looking, giveUp()]);
    return answer;
  };
}

async function giveUp(): Promise<never> {
  await sleep(PATIENCE, undefined, { ref: false });
  throw new Error("The store did not answer in time.");
}
