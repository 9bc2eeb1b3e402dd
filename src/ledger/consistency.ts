import { parseWrittenJson } from "../base/json/parse.ts";
import type { StoredRecord } from "../stores/store.ts";
import { GATE } from "./chain.ts";
import { Authorities } from "./consistency/authorities.ts";
import type { Mismatch, Noted, RowCheck } from "./consistency/check.ts";
import { Definitions } from "./consistency/definitions.ts";
import { Expiries } from "./consistency/expiries.ts";
import { Pins } from "./consistency/pins.ts";
import { Restraints } from "./consistency/restraints.ts";
import { Spends } from "./consistency/spends.ts";
import type { Image } from "./image.ts";

/** The kind stands straight after the sequence number, so most records need no parsing. */
const KIND = /^\{[^{]*?,"seq":\d+,"kind":"(\w+)"/;
const USES_AUTHORITY = /"(?:request|continues|spent)":/;
const MISSHAPEN = { chain: GATE, message: "A stored row or record has the wrong shape: it was edited." };

/** Admission reads rows, which no hash covers. This finds those that the records do not bear out. */
export class Consistency {
  private readonly image: Image;
  private readonly checks: RowCheck[];
  /** What was edited can have any shape, and so make a check throw. */
  private isMisshapen = false;
  /** Records from before this time may have been pruned. */
  private horizon = Number.NEGATIVE_INFINITY;

  constructor(image: Image) {
    this.image = image;
    this.checks = [
      new Restraints(image),
      new Authorities(image),
      new Expiries(image),
      new Spends(image),
      new Pins(image),
      new Definitions(image),
    ];
  }

  async gather(): Promise<void> {
    try {
      for (const check of this.checks) await check.gather();
    } catch {
      this.isMisshapen = true;
    }
  }

  /** Takes sound records, in order. */
  note({ body }: StoredRecord): void {
    const kind = KIND.exec(body)?.[1];
    if (this.isMisshapen || kind === "outcome" || (kind === "decision" && !USES_AUTHORITY.test(body))) return;
    try {
      const record = parseWrittenJson(body) as unknown as Noted;
      if (record.kind === "prune") {
        const { until = "", newest } = record;
        this.horizon = Math.max(this.horizon, Date.parse(until), newest ? Date.parse(newest) + 1 : 0);
      }
      for (const check of this.checks) check.note(record);
    } catch {
      this.isMisshapen = true;
    }
  }

  async mismatches(): Promise<Mismatch[]> {
    if (this.isMisshapen) return [MISSHAPEN];
    const found: Mismatch[] = [];
    // The record of the latest prune is never pruned.
    if (this.horizon === Number.NEGATIVE_INFINITY && this.image.isPruned) {
      found.push({ chain: GATE, message: "Old records are gone, and no `prune` removed them." });
    }
    try {
      for (const check of this.checks)
        for await (const mismatch of check.mismatches(this.horizon)) found.push(mismatch);
      return found;
    } catch {
      return [MISSHAPEN];
    }
  }
}
