/** A place in a lane. Its bytes are `undefined` until they are known, and `null` if there are none or they have left. */
export interface Place {
  bytes: Buffer | null | undefined;
  onFirst?: (() => void) | undefined;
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

  /** Goes ahead of every message that still waits for the gate, and of all that are behind one. */
  overtake(bytes: Buffer): void {
    const place = { bytes };
    const blocked = this.places.findIndex((other) => other.bytes === undefined);
    this.places.splice(blocked < 0 ? this.places.length : blocked, 0, place);
    this.fill(place, bytes);
  }

  /** Delivers at once if nothing is waiting. */
  sendAll(lines: Buffer[]): void {
    if (this.congested) for (const bytes of lines) this.send(bytes);
    else if (lines.length > 0) this.deliver(lines);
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

  /** Resolves when all that was ahead of an empty place has left. */
  reached(place: Place): Promise<void> {
    if (this.places[0] === place) return Promise.resolve();
    return new Promise((resolve) => {
      place.onFirst = resolve;
    });
  }

  get congested(): boolean {
    return this.places.length > 0;
  }

  decongested(): Promise<void> {
    return !this.congested ? Promise.resolve() : new Promise((resolve) => this.onClear.push(resolve));
  }

  private readonly flush = (): void => {
    this.scheduled = false;
    const lines: Buffer[] = [];
    let count = 0;
    for (const place of this.places) {
      place.onFirst?.();
      if (place.bytes === undefined) break;
      if (place.bytes) lines.push(place.bytes);
      place.bytes = null;
      count++;
    }
    this.places.splice(0, count);
    if (lines.length > 0) this.deliver(lines);
    if (!this.congested && this.onClear.length > 0) for (const resolve of this.onClear.splice(0)) resolve();
  };
}
