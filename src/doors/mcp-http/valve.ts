import type { Feed } from "../mcp/pipes.ts";

/** A feed for code that awaits, rather than one that is a stream. */
export class Valve implements Feed {
  /** Present while paused. */
  opened: Promise<unknown> | undefined;

  async pauseUntil(passed: Promise<unknown>): Promise<void> {
    const opened = Promise.all([this.opened, passed]);
    this.opened = opened;
    await opened;
    if (this.opened === opened) this.opened = undefined;
  }
}
