import { parseWrittenJson } from "../base/json/parse.ts";
import type { StoredRecord } from "../stores/store.ts";
import { GATE } from "./chain.ts";
import { Authorities } from "./consistency/authorities.ts";
import type { Mismatch, Noted, RowCheck } from "./consistency/check.ts";
import { Restraints } from "./consistency/restraints.ts";
import { Spends } from "./consistency/spends.ts";
import type { Image } from "./image.ts";

/** The kind stands straight after the sequence number, so most records need no parsing. */
const KIND = /^\{[^{]*?,"seq":\d+,"kind":"(\w+)"/;
const USES_AUTHORITY = /"(?:request|continues|spent)":/;

/** Admission reads rows, which no hash covers. This finds those that the records do not bear out. */
export class Consistency {
  private checks: RowCheck[] = [];
  private isMisshapen = false;

  constructor(image: Image) {
    this.attempt(() => {
      this.checks = [new Restraints(image), new Authorities(image), new Spends(image)];
    });
  }

  /** Takes sound records, in order. */
  note({ body }: StoredRecord): void {
    const kind = KIND.exec(body)?.[1];
    if (this.isMisshapen || kind === "outcome" || (kind === "decision" && !USES_AUTHORITY.test(body))) return;
    this.attempt(() => {
      const record = parseWrittenJson(body) as unknown as Noted;
      for (const check of this.checks) check.note(record);
    });
  }

  mismatches(): Mismatch[] {
    const found = this.isMisshapen
      ? undefined
      : this.attempt(() => this.checks.flatMap((check) => [...check.mismatches()]));
    return found ?? [{ chain: GATE, message: "A stored row or record has the wrong shape: it was edited." }];
  }

  /** What was edited can have any shape. */
  private attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch {
      this.isMisshapen = true;
      return undefined;
    }
  }
}
