import type { Decision } from "../../base/decision.ts";
import { visible } from "../../base/text.ts";
import type { RunGate } from "../../gate/run-gate.ts";
import { onAbandoned } from "../process/abandoned.ts";
import { type Exit, type StopOptions, startTree } from "../process/tree.ts";
import { MAX_CLIENT_MESSAGE } from "./client-message.ts";
import { Intake, writer } from "./pipes.ts";
import { MAX_SERVER_MESSAGE, Relay } from "./relay.ts";

/** With the watcher's interval, this stays within the 250 ms that `kill` promises. */
const ON_KILL: StopOptions = { patience: 20, grace: 50 };
const ON_SIGNAL: StopOptions = { patience: 0, grace: 500 };
const ON_END_OF_INPUT: StopOptions = { patience: 1000, grace: 500 };
/** A script may close its output straight after its last request, and still want the answer. */
const ON_END_WITH_ANSWERS_DUE: StopOptions = { patience: 3000, grace: 500 };
/** A launcher such as npx can take longer than that before the server reads anything. */
const ON_END_DURING_START: StopOptions = { patience: 20_000, grace: 500 };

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
  const fromClient = new Intake(process.stdin, MAX_CLIENT_MESSAGE);
  const fromServer = child && new Intake(child.stdout, MAX_SERVER_MESSAGE);
  const relay = new Relay({
    gate,
    server,
    toServer: child ? writer(child.stdin, fromClient) : () => {},
    toClient: writer(process.stdout, fromClient, fromServer),
    onHold: (tool, { request }) =>
      warn(`\`${tool}\` is waiting for a person (request ${request}). See \`gatelatch pending\`.`),
  });

  const onStop = () => {
    const decision: Decision = stop.reason;
    relay.stop(decision);
    void child?.stop(ON_KILL);
    warn(decision.violations[0]?.message ?? "The run was stopped.");
  };
  if (stop.aborted) onStop();
  else stop.addEventListener("abort", onStop);

  void fromServer?.read((lines) => relay.fromServer(lines), relay);
  const started = child && new Promise((resolve) => child.stdout.once("data", resolve).once("close", resolve));
  const ended = fromClient
    .read((lines) => relay.fromClient(lines), relay)
    .then(async () => {
      await relay.clientLeft();
      if (!relay.busy) return ON_END_OF_INPUT;
      void child?.stop(ON_END_DURING_START);
      await started;
      return ON_END_WITH_ANSWERS_DUE;
    });
  const abandoned = new Promise<StopOptions>((resolve) => {
    const leave = () => {
      void relay.clientLeft();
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
  const failed = "patience" in cause ? cause !== ON_SIGNAL && relay.busy && Boolean(exit?.code) : cause.code !== 0;
  await relay.serverLeft(describe(exit));
  await Promise.race([abandoned, new Promise((resolve) => process.stdout.write("", resolve))]);
  if (exit?.error) throw exit.error;
  if (!failed) return 0;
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
