export interface KeptEvent {
  stream: number;
  /** Rises through the whole session. */
  serial: number;
  line: Buffer;
}

/** The newest events, within a count and a size. The newest `least` stay whatever their size. */
class Shelf {
  readonly events = new Set<KeptEvent>();
  private readonly limits: { count: number; bytes: number; least: number };
  private bytes = 0;

  constructor(limits: Shelf["limits"]) {
    this.limits = limits;
  }

  add(event: KeptEvent): void {
    this.events.add(event);
    this.bytes += event.line.length;
    const { count, bytes, least } = this.limits;
    while (this.events.size > least && (this.events.size > count || this.bytes > bytes))
      this.remove(this.events.values().next().value as KeptEvent);
  }

  remove(event: KeptEvent): void {
    if (this.events.delete(event)) this.bytes -= event.line.length;
  }
}

/** What a session can send again. Events that were written may still have been lost, but never crowd out the others. */
export class Backlog {
  private readonly unsent = new Shelf({ count: 4096, bytes: 64 << 20, least: 1 });
  private readonly sent = new Shelf({ count: 1024, bytes: 8 << 20, least: 0 });

  add(event: KeptEvent, written: boolean): void {
    (written ? this.sent : this.unsent).add(event);
  }

  /** One stream's events after a serial, or with none, those never written. They now count as written. */
  replay(stream: number, after: number | undefined): KeptEvent[] {
    const candidates = after === undefined ? [...this.unsent.events] : [...this.sent.events, ...this.unsent.events];
    const events = candidates.filter((event) => event.stream === stream && event.serial > (after ?? 0));
    for (const event of events) {
      if (!this.unsent.events.has(event)) continue;
      this.unsent.remove(event);
      this.sent.add(event);
    }
    return events.sort((a, b) => a.serial - b.serial);
  }
}
