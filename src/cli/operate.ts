import { setTimeout as sleep } from "node:timers/promises";
import { GatelatchError } from "../base/errors.ts";
import { visible } from "../base/text.ts";
import { currentUser, stateFolder, storePlace } from "../gate/home.ts";
import { isFirstStart, openLedger } from "../gate/open-ledger.ts";
import { Operator } from "../gate/operator.ts";
import { chosenSidecar } from "../gate/remote/address.ts";
import type { OperatorActs } from "../gate/remote/remote-operator.ts";
import { showPlace } from "../ledger/ledger.ts";
import { gateFlags } from "./gate-flags.ts";
import { setLedgerTime } from "./ledger-time.ts";

const POLL = 250;

/** Where there is no ledger, a command can make one, wait for one, or answer as an empty one would. Otherwise it fails. */
type WithoutLedger<Result> = "make" | "wait" | (() => Result | Promise<Result>);

export async function lacksLedger(): Promise<boolean> {
  return !chosenSidecar(gateFlags) && isFirstStart(stateFolder());
}

export function noLedger(): string {
  return `There is no ledger at ${showPlace(storePlace())} yet. If yours is elsewhere, correct GATELATCH_HOME or GATELATCH_STORE.`;
}

export function sayNoLedger(next = ""): void {
  console.error(`gatelatch: ${visible(noLedger())} ${next}`.trimEnd());
}

/** Runs one command's work with the operator's authority, under the name of the user who ran it or of their credential. */
export async function operate<Result>(
  work: (operator: OperatorActs) => Promise<Result>,
  withoutLedger?: WithoutLedger<NoInfer<Result>>,
): Promise<Result> {
  async function begin(operator: OperatorActs): Promise<Result> {
    setLedgerTime(await operator.now());
    return work(operator);
  }
  const sidecar = chosenSidecar(gateFlags);
  if (sidecar) return begin(await (await import("../gate/remote/remote-operator.ts")).remoteOperator(sidecar));
  if (withoutLedger !== "make" && (await lacksLedger())) {
    if (!withoutLedger) throw new GatelatchError("not_found", noLedger());
    sayNoLedger(withoutLedger === "wait" ? "Waiting for one." : undefined);
    if (withoutLedger !== "wait") return withoutLedger();
    while (await lacksLedger()) await sleep(POLL);
  }
  const ledger = await openLedger(stateFolder());
  try {
    return await begin(new Operator(ledger, currentUser()));
  } finally {
    await ledger.store.close();
  }
}
