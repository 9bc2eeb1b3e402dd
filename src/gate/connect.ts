import { resolve } from "node:path";
import type { Call } from "../base/call.ts";
import type { Decision } from "../base/decision.ts";
import { GatelatchError } from "../base/errors.ts";
import type { JsonObject } from "../base/json/value.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import { Gatekeeper } from "./gatekeeper.ts";
import { originOfObject } from "./given-policy.ts";
import { currentUser, stateFolder } from "./home.ts";
import { LocalGate } from "./local-gate.ts";
import { openLedger } from "./open-ledger.ts";
import { Operator } from "./operator.ts";
import { findPolicy } from "./project.ts";
import type { SidecarAddress } from "./remote/address.ts";
import type { RemoteGate, RemoteJoin } from "./remote/remote-gate.ts";
import type { RunGate } from "./run-gate.ts";

/** A policy file's path, or a policy itself. Relative paths in either start at `folder`. */
export interface GivenPolicy {
  source: string | JsonObject;
  folder: string;
}

export interface ConnectOptions {
  policy: GivenPolicy;
  run: string;
  parent?: string | undefined;
  /** The state folder. */
  home?: string | undefined;
}

/** One run's gate, with whatever had to be opened to reach it. */
export interface Connection {
  readonly gate: RunGate;
  /** What a fresh run under the same policies would be told. Nothing is recorded or spent. */
  check(call: Call): Promise<Decision>;
  child(name: string, policy?: GivenPolicy): Promise<Connection>;
  /** Called once. What connections share stays open until the last of them is closed. */
  close(): Promise<void>;
}

/** Chooses the `RunGate` that the options describe, and joins the run. */
export async function connectGate({ policy, run, parent, home }: ConnectOptions): Promise<Connection> {
  const origin = originOf(policy);
  const keeper = await Gatekeeper.open({ home: homeOf(home) });
  return connectLocally(keeper, () => LocalGate.join(keeper, { run, parent, policy: origin }));
}

/** Opens neither state nor policy. */
export async function connectSidecar(address: SidecarAddress, run: RemoteJoin): Promise<Connection> {
  const { RemoteGate } = await import("./remote/remote-gate.ts");
  return connectRemotely(await RemoteGate.join(address, run));
}

function connectRemotely(gate: RemoteGate): Connection {
  return {
    gate,
    check: (call) => gate.check(call),
    child: async (name, policy) => connectRemotely(await gate.child(name, policy)),
    close: () => gate.close(),
  };
}

/** The operator has a connection to the store of its own, so that no gate leads to it. */
export async function connectOperator(home?: string): Promise<{ operator: Operator; close(): Promise<void> }> {
  const ledger = await openLedger(homeOf(home));
  return { operator: new Operator(ledger, currentUser()), close: () => ledger.store.close() };
}

function homeOf(given: string | undefined): string {
  return given === undefined ? stateFolder() : resolve(given);
}

function originOf({ source, folder }: GivenPolicy): PolicyOrigin {
  if (typeof source !== "string") return originOfObject(source, folder);
  if (source.includes("\n")) {
    throw new GatelatchError("policy_invalid", "`policy` is a file's path or an object, and not a policy's text.");
  }
  return { path: findPolicy(resolve(folder, source), "Correct `policy`") };
}

async function connectLocally(keeper: Gatekeeper, joinRun: () => Promise<LocalGate>): Promise<Connection> {
  retain(keeper);
  try {
    const gate = await joinRun();
    return {
      gate,
      check: (call) => gate.check(call),
      child: (name, policy) => connectLocally(keeper, () => gate.child(name, policy && originOf(policy))),
      close: () => gate.close().finally(() => release(keeper)),
    };
  } catch (error) {
    await release(keeper);
    throw error;
  }
}

/** How many connections use each gatekeeper that is open. */
const users = new Map<Gatekeeper, number>();

function retain(keeper: Gatekeeper): void {
  if (users.size === 0) process.on("exit", flushOutcomes);
  users.set(keeper, (users.get(keeper) ?? 0) + 1);
}

async function release(keeper: Gatekeeper): Promise<void> {
  const left = (users.get(keeper) ?? 1) - 1;
  users.set(keeper, left);
  if (left > 0) return;
  users.delete(keeper);
  if (users.size === 0) process.off("exit", flushOutcomes);
  await keeper.close();
}

/** `process.exit` and an uncaught error wait for no timer. Only SQLite commits before `flush` first yields. */
function flushOutcomes(): void {
  for (const keeper of users.keys()) void keeper.outcomes.flush("transact");
}
