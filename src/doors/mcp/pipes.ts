import type { Readable, Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Line, LineSplitter } from "./lines.ts";

/** Generous, so that a peer which writes all before it reads is not stalled. */
const MAX_UNSENT = 16 << 20;
/** Small, because the gate always finishes without more being read. */
const MAX_QUEUED = 1 << 20;
const LINES_IN_A_TURN = 256;

/** Where lines go, and may have to wait. */
export interface Queue {
  readonly congested: boolean;
  decongested(): Promise<void>;
}

/** A source of messages that can be held back. */
export interface Feed {
  pauseUntil(passed: Promise<unknown>): Promise<void>;
}

/** Reads a peer's lines no faster than they can be dealt with. */
export class Intake implements Feed {
  private readonly input: Readable;
  private readonly splitter: LineSplitter;
  private pauses = 0;

  constructor(input: Readable, limit: number) {
    this.input = input;
    this.splitter = new LineSplitter(limit);
  }

  /** Resolves at the end of input. */
  read(take: (lines: Line[]) => void, queue: Queue): Promise<void> {
    let queued = 0;
    this.input.on("data", (chunk: Buffer) => {
      queued = queue.congested ? queued + chunk.length : 0;
      const lines = this.splitter.push(chunk);
      if (lines.length > 0) take(lines);
      if (queued > MAX_QUEUED) void this.pauseUntil(queue.decongested());
      // Node makes many reads in one turn, which under a flood would keep the watch for `kill` waiting.
      else if (lines.length > LINES_IN_A_TURN) void this.pauseUntil(nextTurn());
    });
    return new Promise((resolve) => {
      this.input.on("error", () => resolve());
      this.input.on("end", () => {
        const lines = this.splitter.end();
        if (lines.length > 0) take(lines);
        resolve();
      });
    });
  }

  /** Reading goes on only when every reason to pause has passed. */
  async pauseUntil(passed: Promise<unknown>): Promise<void> {
    this.pauses++;
    this.input.pause();
    await passed;
    if (--this.pauses === 0) this.input.resume();
  }
}

/** Writes lines, and pauses what feeds them while too many are unsent. */
export function writer(output: Writable, ...feeds: Feed[]): (lines: Buffer[]) => void {
  let onRoom: (() => void) | undefined;
  const makeRoom = () => {
    onRoom?.();
    onRoom = undefined;
  };
  output.on("drain", makeRoom).on("close", makeRoom);
  return (lines) => {
    output.write(lines.length === 1 ? lines[0] : Buffer.concat(lines));
    if (output.writableLength <= MAX_UNSENT || onRoom || output.destroyed) return;
    const room = new Promise<void>((resolve) => {
      onRoom = resolve;
    });
    for (const feed of feeds) void feed.pauseUntil(room);
  };
}
