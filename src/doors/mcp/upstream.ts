import { type Exit, type StopOptions, startTree } from "../process/tree.ts";
import type { Id } from "./ids.ts";
import type { Line } from "./lines.ts";
import { type Feed, Intake, type Queue, writer } from "./pipes.ts";
import { MAX_SERVER_MESSAGE } from "./server-output.ts";

/** With the watcher's interval, this stays within the 250 ms that `kill` promises. */
export const ON_KILL: StopOptions = { patience: 20, grace: 50 };

/** The server behind a relay, whatever the transport. */
export interface Upstream {
  /** Takes whole lines, with their newlines. */
  send(lines: Buffer[]): void;
  /** To be paused while the client is not keeping up. */
  readonly output: Feed;
  /** Resolves when the server first says anything, or never will. */
  readonly started: Promise<unknown>;
  /** Never rejects. */
  readonly exited: Promise<Exit>;
  /** A later call can hurry an earlier one. */
  stop(options: StopOptions): Promise<void>;
  /** Gives up on what the server has written and nobody has read. */
  discardOutput?(): void;
}

/** Where an upstream's messages go. */
export interface Downstream {
  take(lines: Line[], origin?: Origin): void;
  /** Where taken lines may have to wait. */
  readonly queue: Queue;
  /** To be paused while the server is not keeping up. */
  readonly input: Feed;
  /** The server has had to be opened anew. */
  renewed(): void;
  interrupted?: ((interruption: Interruption) => void) | undefined;
}

/** What HTTP tells of a message, and stdio does not: whose stream it came on, and the status if that was a failure. */
export interface Origin {
  request: Id;
  status?: number;
  /** The message is the error for a request that the server never took. */
  unreachable?: boolean;
}

/** A server has closed a request's stream, to be taken up again after `wait` milliseconds or on `resume`. */
export interface Interruption {
  request: Id;
  wait: number;
  resume(): void;
}

export type Connect = (downstream: Downstream) => Upstream;

/** Each connection is a new child process. */
export function childServer(command: string, args: string[]): Connect {
  return ({ take, queue, input }) => {
    const { stdin, stdout, exited, stop } = startTree(command, args, { stdio: "pipe" });
    const output = new Intake(stdout, MAX_SERVER_MESSAGE);
    void output.read(take, queue);
    const started = new Promise((resolve) => stdout.once("data", resolve).once("close", resolve));
    return { send: writer(stdin, input), output, started, exited, stop, discardOutput: () => stdout.destroy() };
  };
}
