import { fstatSync, readSync } from "node:fs";
import { GatelatchError } from "../../base/errors.ts";

export const MAX_INPUT = 64 << 20;
const PATIENCE = 10_000;
const CHUNK = 64 << 10;

const failure = (message: string) => new GatelatchError("refused", message);

/** All of standard input. It never holds the thread, so a timer or a signal can always end the wait. */
export async function readInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  const take = (chunk: Buffer) => {
    size += chunk.length;
    if (size > MAX_INPUT) throw failure(`The call is over ${MAX_INPUT >> 20} MiB. Send a smaller one.`);
    chunks.push(chunk);
  };
  if (!(stopWaiting() && takeWhatHasCome(take))) {
    const { stdin } = process;
    if (stdin.isTTY) throw failure("A host runs this command, and writes the call to its input as JSON.");
    const timer = setTimeout(() => stdin.destroy(failure("The host's input did not end.")), PATIENCE);
    for await (const chunk of stdin) take(chunk);
    clearTimeout(timer);
  }
  return Buffer.concat(chunks);
}

interface Bindings {
  binding(name: "pipe_wrap"): { Pipe: new (type: 0) => { open(descriptor: number): number } };
}

/**
 * Makes reads of a pipe return at once, and says whether it could. `process.stdin` does the same, but loads so much of
 * Node that it adds a tenth to a hook's time, and the input is nearly always there before it is needed.
 */
function stopWaiting(): boolean {
  try {
    const input = fstatSync(0);
    if (process.platform === "win32" || !(input.isFIFO() || input.isSocket())) return false;
    const { Pipe } = (process as unknown as Bindings).binding("pipe_wrap");
    return new Pipe(0).open(0) === 0;
  } catch {
    return false;
  }
}

/** Whether that was all. */
function takeWhatHasCome(take: (chunk: Buffer) => void): boolean {
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(CHUNK);
      const length = readSync(0, chunk);
      if (length === 0) return true;
      take(chunk.subarray(0, length));
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EAGAIN") return false;
    throw error;
  }
}
