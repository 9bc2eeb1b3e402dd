/** A place in a lane. Its bytes are `undefined` until they are known, and `null` if there are none or they have left. */
export interface Place {
  bytes: Buffer | null | undefined;
}

/** Keeps one direction's messages in their order while some of them wait for the gate. */
export class Lane {
  private readonly deliver: (lines: Buffer[]) => void;
  private readonly places: Place[] = [];
  private scheduled = false;
  private onClear: (() => void)[] = [];

  constructor(deliver: (lines: Buffer[]) => void) {
    this.deliver = deliver;
  }

  send(bytes: Buffer): void {
    this.fill(this.reserve(), bytes);
  }

  /** Delivers at once if nothing is waiting. */
  sendAll(lines: Buffer[]): void {
    if (this.clear) this.deliver(lines);
    else for (const bytes of lines) this.send(bytes);
  }

  reserve(): Place {
    const place = { bytes: undefined };
    this.places.push(place);
    return place;
  }

  /** Whatever is filled in the same turn leaves in one write. */
  fill(place: Place, bytes: Buffer | null): void {
    place.bytes = bytes;
    if (this.scheduled) return;
    this.scheduled = true;
    void Promise.resolve().then(this.flush);
  }

  get clear(): boolean {
    return this.places.length === 0;
  }

  cleared(): Promise<void> {
    return this.clear ? Promise.resolve() : new Promise((resolve) => this.onClear.push(resolve));
  }

  private readonly flush = (): void => {
    this.scheduled = false;
    const lines: Buffer[] = [];
    let count = 0;
    for (const place of this.places) {
      if (place.bytes === undefined) break;
      if (place.bytes) lines.push(place.bytes);
      place.bytes = null;
      count++;
    }
    this.places.splice(0, count);
    if (lines.length > 0) this.deliver(lines);
    if (this.clear && this.onClear.length > 0) for (const resolve of this.onClear.splice(0)) resolve();
  };
}
