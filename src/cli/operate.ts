import { currentUser, stateFolder } from "../gate/home.ts";
import { openLedger } from "../gate/open-ledger.ts";
import { Operator } from "../gate/operator.ts";
import { chosenSidecar } from "../gate/remote/address.ts";
import type { OperatorActs } from "../gate/remote/remote-operator.ts";
import { gateFlags } from "./gate-flags.ts";
import { setLedgerTime } from "./ledger-time.ts";

/** Runs one command's work with the operator's authority, under the name of the user who ran it or of their credential. */
export async function operate<Result>(work: (operator: OperatorActs) => Promise<Result>): Promise<Result> {
  async function begin(operator: OperatorActs): Promise<Result> {
    setLedgerTime(await operator.now());
    return work(operator);
  }
  const sidecar = chosenSidecar(gateFlags);
  if (sidecar) return begin(await (await import("../gate/remote/remote-operator.ts")).remoteOperator(sidecar));
  const ledger = await openLedger(stateFolder());
  try {
    return await begin(new Operator(ledger, currentUser()));
  } finally {
    await ledger.store.close();
  }
}
