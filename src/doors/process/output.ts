import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

const LAST_OUTPUT_MS = 50;

/**
 * A child's stdout, in a stream of our own. Node's would discard what is unread when the child exits, and would never
 * end while some process out of our reach held the pipe.
 */
export class Output {
  readonly stream = new Readable({ read: () => void this.#pipe.resume() });
  readonly #pipe: Readable;
  readonly #pipeEnded: Promise<void>;
  #finishing = false;

  constructor(pipe: Readable) {
    this.#pipe = pipe;
    this.#pipeEnded = settled(pipe);
    pipe.on("data", (chunk) => this.stream.push(chunk) || this.#finishing || pipe.pause());
    pipe.on("end", () => this.stream.push(null));
  }

  /** Call once the writers are dead. Resolves when the stream's reader, if it has one, has seen everything. */
  async finish(): Promise<void> {
    // What is left fits in the pipe's buffer, so take it all, however slow the reader is.
    this.#finishing = true;
    this.#pipe.resume();
    // The extra turn lets the pipe be read even if the event loop was busy for the whole wait.
    await Promise.race([this.#pipeEnded, sleep(LAST_OUTPUT_MS).then(() => nextTurn())]);
    this.#pipe.removeAllListeners("data").destroy();
    this.stream.push(null);
    if (this.stream.readableFlowing !== null) await settled(this.stream);
  }
}

function settled(stream: Readable): Promise<void> {
  return finished(stream, { writable: false }).catch(() => {});
}
