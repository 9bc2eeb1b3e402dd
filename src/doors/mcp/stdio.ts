import type { Decision } from "../../base/decision.ts";
import type { RunGate } from "../../gate/run-gate.ts";
import { onAbandoned } from "../process/abandoned.ts";
import type { Exit, StopOptions } from "../process/tree.ts";
import { MAX_CLIENT_MESSAGE } from "./client-message.ts";
import { describeExit, warn, warnOfHold, warnOfStop } from "./notices.ts";
import { type Feed, Intake, writer } from "./pipes.ts";
import { Relay } from "./relay.ts";
import { type Connect, ON_KILL } from "./upstream.ts";

const ON_SIGNAL: StopOptions = { patience: 0, grace: 500 };
const ON_END_OF_INPUT: StopOptions = { patience: 1000, grace: 500 };
/** A script may close its output straight after its last request, and still want the answer. */
const ON_END_WITH_ANSWERS_DUE: StopOptions = { patience: 3000, grace: 500 };
/** A launcher such as npx can take longer than that before the server reads anything. */
const ON_END_DURING_START: StopOptions = { patience: 20_000, grace: 500 };

export interface ProxyParts {
  gate: RunGate;
  /** The server's name in the policy. */
  server: string | undefined;
  connect: Connect;
  followRoots?: boolean | undefined;
}

/** Gates a server for the client on this process's stdio. Resolves, when either has gone, to an exit code. */
export async function runStdioProxy({ gate, server, connect, followRoots }: ProxyParts): Promise<number> {
  const stop = await gate.watchForStop();
  const fromClient = new Intake(process.stdin, MAX_CLIENT_MESSAGE);
  const fromServer: Feed = { pauseUntil: async (passed) => upstream?.output.pauseUntil(passed) };
  const relay: Relay = new Relay({
    gate,
    server,
    followRoots,
    toServer: (lines) => upstream?.send(lines),
    toClient: writer(process.stdout, fromClient, fromServer),
    onHold: warnOfHold,
  });
  const upstream = stop.aborted
    ? undefined
    : connect({
        take: (lines, origin) => relay.fromServer(lines, origin),
        renewed: () => relay.serverRenewed(),
        queue: relay.serverQueue,
        input: fromClient,
      });
  gate.onChange(() => relay.offersChanged());

  const onStop = () => {
    const decision: Decision = stop.reason;
    relay.stop(decision);
    void upstream?.stop(ON_KILL);
    warnOfStop(decision);
  };
  if (stop.aborted) onStop();
  else stop.addEventListener("abort", onStop);

  const ended = fromClient
    .read((lines) => relay.fromClient(lines), relay)
    .then(async () => {
      await relay.clientLeft();
      if (!relay.busy) return ON_END_OF_INPUT;
      void upstream?.stop(ON_END_DURING_START);
      await upstream?.started;
      return ON_END_WITH_ANSWERS_DUE;
    });
  const abandoned = new Promise<StopOptions>((resolve) => {
    const leave = () => {
      void relay.clientLeft();
      void upstream?.stop(ON_SIGNAL);
      upstream?.discardOutput?.();
      resolve(ON_SIGNAL);
    };
    onAbandoned(leave);
    process.stdout.on("error", leave);
  });
  const crashed = new Promise<Exit>((resolve) => void upstream?.exited.then((exit) => stop.aborted || resolve(exit)));

  const cause = await Promise.race([ended, abandoned, crashed]);
  if ("patience" in cause) await upstream?.stop(cause);
  const exit = await upstream?.exited;
  const failed = "patience" in cause ? cause !== ON_SIGNAL && relay.busy && Boolean(exit?.code) : cause.code !== 0;
  await relay.serverLeft(describeExit(exit));
  await Promise.race([abandoned, new Promise((resolve) => process.stdout.write("", resolve))]);
  if (exit?.error) throw exit.error;
  if (!failed) return 0;
  warn(describeExit(exit));
  return 1;
}
