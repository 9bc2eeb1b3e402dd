import { sha256 } from "../ledger/chain.ts";
import { labelsHeld } from "../ledger/labels-held.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { hasChanged } from "../ledger/pins.ts";
import type { View } from "../ledger/tables.ts";

/** A look at every pin and conversation stands in for new ones for this many times as long as it took. */
const REST = 50;
const LONGEST_REST = 2000;

function survey(view: View) {
  const pins = view.list("pin");
  const versions = pins.map(({ id, late, pinned, offered }) => [id, late, pinned.digest, offered]);
  return {
    pins: {
      waiting: pins.filter((pin) => pin.late || hasChanged(pin)).length,
      stamp: sha256(JSON.stringify([view.list("server").map(({ id }) => id), versions])),
    },
    labels: labelsHeld(view),
  };
}

/** How pins and labels stand, for a display that asks on every change. */
export class TrustWatch {
  private readonly ledger: Ledger;
  private last: { state: ReturnType<typeof survey>; standsUntil: number } | undefined;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  async current(): Promise<ReturnType<typeof survey>> {
    if (this.last && performance.now() < this.last.standsUntil) return this.last.state;
    const started = performance.now();
    const state = await this.ledger.read(survey);
    const ended = performance.now();
    this.last = { state, standsUntil: ended + Math.min((ended - started) * REST, LONGEST_REST) };
    return state;
  }
}
