import type { Readable, Writable } from "node:stream";
import type { Decision } from "../../base/decision.ts";
import { visible } from "../../base/text.ts";
import type { RunGate } from "../../gate/run-gate.ts";
import { onAbandoned } from "../process/abandoned.ts";
import { type Exit, type StopOptions, startTree } from "../process/tree.ts";
import { MAX_CLIENT_MESSAGE } from "./client-message.ts";
import { type Line, LineSplitter } from "./lines.ts";
import { MAX_SERVER_MESSAGE, Relay } from "./relay.ts";

/** With the watcher's interval, this stays within the 250 ms that `kill` promises. */
const ON_KILL: StopOptions = { patience: 20, grace: 50 };
const ON_SIGNAL: StopOptions = { patience: 0, grace: 500 };
const ON_END_OF_INPUT: StopOptions = { patience: 1000, grace: 500 };
/** A script may close its output straight after its last request, and still want the answer. */
const ON_END_WITH_ANSWERS_DUE: StopOptions = { patience: 3000, grace: 500 };

export interface StdioProxyOptions {
  gate: RunGate;
  server: string | undefined;
  command: string;
  args: string[];
}

/** Gates a child server for the client on this process's stdio. Resolves, when either has gone, to an exit code. */
export async function runStdioProxy({ gate, server, command, args }: StdioProxyOptions): Promise<number> {
  const stop = await gate.watchForStop();
  const child = stop.aborted ? undefined : startTree(command, args, { stdio: "pipe" });
  const relay = new Relay({
    gate,
    server,
    toServer: child ? writer(child.stdin, process.stdin) : () => {},
    toClient: writer(process.stdout, process.stdin, child?.stdout),
    onHold: (tool, { request }) =>
      warn(`\`${tool}\` is waiting for a person (request ${request}). See \`gatelatch pending\`.`),
  });

  const onStop = () => {
    const decision: Decision = stop.reason;
    relay.stop(decision);
    // A server that had stopped reading must not leave the client unheard.
    process.stdin.resume();
    void child?.stop(ON_KILL);
    warn(decision.violations[0]?.message ?? "The run was stopped.");
  };
  if (stop.aborted) onStop();
  else stop.addEventListener("abort", onStop);

  if (child) void readLines(child.stdout, MAX_SERVER_MESSAGE, (lines) => relay.fromServer(lines));
  const ended = readLines(process.stdin, MAX_CLIENT_MESSAGE, (lines) => relay.fromClient(lines)).then(async () => {
    await relay.clientLeft();
    return relay.busy ? ON_END_WITH_ANSWERS_DUE : ON_END_OF_INPUT;
  });
  const abandoned = new Promise<StopOptions>((resolve) => {
    const leave = () => {
      void child?.stop(ON_SIGNAL);
      child?.stdout.destroy();
      resolve(ON_SIGNAL);
    };
    onAbandoned(leave);
    process.stdout.on("error", leave);
  });
  const crashed = new Promise<Exit>((resolve) => void child?.exited.then((exit) => stop.aborted || resolve(exit)));

  const cause = await Promise.race([ended, abandoned, crashed]);
  if ("patience" in cause) await child?.stop(cause);
  const exit = await child?.exited;
  await relay.serverLeft(describe(exit));
  await Promise.race([abandoned, new Promise((resolve) => process.stdout.write("", resolve))]);
  if (exit?.error) throw exit.error;
  if ("patience" in cause || cause.code === 0) return 0;
  warn(describe(exit));
  return 1;
}

function describe(exit: Exit | undefined): string {
  if (exit?.error) return exit.error.message;
  return `The server has exited${exit ? ` (${exit.signal ?? `code ${exit.code}`})` : ""}.`;
}

function warn(message: string): void {
  console.error(`gatelatch: ${visible(message)}`);
}

function readLines(input: Readable, limit: number, take: (lines: Line[]) => void): Promise<void> {
  const splitter = new LineSplitter(limit);
  input.on("data", (chunk: Buffer) => {
    const lines = splitter.push(chunk);
    if (lines.length > 0) take(lines);
  });
  return new Promise((resolve) => {
    input.on("error", () => resolve());
    input.on("end", () => {
      const lines = splitter.end();
      if (lines.length > 0) take(lines);
      resolve();
    });
  });
}

/** Generous, so that a peer which writes all before it reads is not stalled. */
const MAX_UNSENT = 16 << 20;

/** Writes lines, and stops reading from what feeds them while too many are unsent. */
function writer(output: Writable, ...feeds: (Readable | undefined)[]): (lines: Buffer[]) => void {
  output.on("drain", () => {
    for (const feed of feeds) feed?.resume();
  });
  return (lines) => {
    output.write(lines.length === 1 ? lines[0] : Buffer.concat(lines));
    if (output.writableLength > MAX_UNSENT) for (const feed of feeds) feed?.pause();
  };
}
