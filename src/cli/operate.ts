import { currentUser, stateFolder } from "../gate/home.ts";
import { Operator } from "../gate/operator.ts";
import { Ledger } from "../ledger/ledger.ts";

/** Runs one command's work with the operator's authority, under the name of the user who ran it. */
export async function operate<Result>(work: (operator: Operator) => Promise<Result>): Promise<Result> {
  const ledger = await Ledger.open(stateFolder());
  try {
    return await work(new Operator(ledger, currentUser()));
  } finally {
    await ledger.store.close();
  }
}
