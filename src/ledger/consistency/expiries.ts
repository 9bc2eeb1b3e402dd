import type { Image } from "../image.ts";
import { paced } from "../paced.ts";
import { iso } from "../record.ts";
import { type Mismatch, type Noted, type RowCheck, unfounded } from "./check.ts";

/** Finds a request that ends at another time than was recorded when it was opened or rejected. */
export class Expiries implements RowCheck {
  private readonly image: Image;
  /** By chain and id, with the record that last set its end. */
  private readonly requests = new Map<string, { id: string; until: string; last?: Noted }>();

  constructor(image: Image) {
    this.image = image;
  }

  async gather(): Promise<void> {
    for await (const { row } of paced(this.image.entries("request"))) {
      this.requests.set(`${row.run} ${row.id}`, { id: row.id, until: iso(row.expiresAt) });
    }
  }

  note(record: Noted): void {
    // An older program's rejection moves the end without saying where to.
    const setsEnd = record.kind === "reject" || (record.kind === "decision" && record.until !== undefined);
    const request = setsEnd && this.requests.get(`${record.chain} ${record.request}`);
    if (request) request.last = record;
  }

  async *mismatches(): AsyncGenerator<Mismatch> {
    for await (const { id, until, last } of paced(this.requests.values())) {
      if (last?.until === undefined || last.until === until) continue;
      yield unfounded(`expiry of request \`${id}\``, last);
    }
  }
}
