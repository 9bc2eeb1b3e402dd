import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Decision } from "../../base/decision.ts";
import { badUsage, GatelatchError } from "../../base/errors.ts";
import { isJsonObject } from "../../base/json/value.ts";
import { anySignal } from "../../gate/any-signal.ts";
import { type Connection, connectGate, connectSidecar, type GivenPolicy } from "../../gate/connect.ts";
import { enclosingRun } from "../../gate/environment.ts";
import { chosenSidecar, type SidecarOptions } from "../../gate/remote/address.ts";
import type { Admission } from "../../gate/run-gate.ts";
import { isAbsentOrText, problemOf } from "./calls.ts";
import { assertKnownOptions, CALL_OPTIONS } from "./options.ts";
import { listedAlone } from "./pins.ts";
import { handled } from "./results.ts";
import { Session } from "./session.ts";
import { snapshot } from "./snapshot.ts";
import {
  CALL_OUTCOMES,
  type Execution,
  type Gate,
  type GateOptions,
  type GuardOptions,
  type PolicyInput,
  type ToolOptions,
} from "./types.ts";

const GATE_OPTIONS = ["policy", "run", "parent", "server", "cwd", "home", "gate", "token", "tokenFile"];
const GUARD_OPTIONS = [...CALL_OPTIONS, "signal", "definition"];

const sessions = new WeakMap<Gate, Session>();

/** For a gate in a sidecar, which has the policy and the state. The default `run` is the credential's own. */
export type SidecarGateOptions = SidecarOptions & Partial<Omit<GateOptions, "policy" | "home">>;

/** Joins the run of this name, dead or alive, or starts it. */
export async function openGate(options: GateOptions | SidecarGateOptions): Promise<Gate> {
  assertKnownOptions("openGate", options, GATE_OPTIONS);
  const given: Partial<GateOptions> & SidecarOptions = options;
  const { parent, server, home, gate, token, tokenFile } = given;
  for (const [name, value] of Object.entries({ parent, server, home, cwd: given.cwd, gate, token, tokenFile })) {
    if (!isAbsentOrText(value)) throw badUsage(`\`${name}\` is empty or is not text. Correct it, or leave it out.`);
  }
  const cwd = given.cwd && resolve(given.cwd);
  return gateOver(await Session.open(await connect(given, cwd), { server, cwd }));
}

function connect(options: Partial<GateOptions> & SidecarOptions, cwd: string | undefined): Promise<Connection> {
  const { policy, run, parent, home } = options;
  const sidecar = chosenSidecar(options);
  if (!sidecar) {
    const enclosing = enclosingRun(run);
    const name = run ?? (enclosing && `${enclosing}/library`);
    assertRunNamed(name);
    return connectGate({ policy: givenPolicy(policy, cwd), run: name, parent: parent ?? enclosing, home });
  }
  if (policy !== undefined || home !== undefined) {
    throw badUsage(
      "With `gate` or GATELATCH_URL, the sidecar has the policy and the state. Leave out `policy` and `home`.",
    );
  }
  return connectSidecar(sidecar, { run, parent });
}

/** For the adapters. The package does not export it. */
export function sessionOf(gate: Gate): Session {
  const session = sessions.get(gate);
  if (!session) throw badUsage("The first argument is not a gate. Pass what `await openGate(…)` gave.");
  return session;
}

/** Only closures lead from the gate to its session, so its holder cannot reach the ledger. */
function gateOver(session: Session): Gate {
  const allowed = new WeakMap<Decision, Admission>();
  const reported = new WeakSet<Decision>();
  const gate: Gate = {
    run: session.gate.run,

    guard<Args, Result>(
      tool: string,
      body: (args: Args, execution: Execution) => Result,
      options: ToolOptions<Args> = {},
    ) {
      if (typeof tool !== "string" || typeof body !== "function") {
        throw badUsage('`guard` takes a tool\'s name and a function: `guard("pay", (args) => …)`.');
      }
      assertKnownOptions("guard", options, GUARD_OPTIONS);
      const listed = options.definition && listedAlone(tool, options.definition);
      return async (args?: Args, own?: GuardOptions<Args>): Promise<Awaited<Result>> =>
        session.run(tool, args, body, own || listed ? { ...joinOptions(options, own ?? {}), listed } : options);
    },

    async admit(call, { signal, wait, onHold, observe, conversation } = {}) {
      const admission = await session.admit(call, { signal, wait, onHold, observe, conversation });
      if (admission.decision.verdict === "allow") allowed.set(admission.decision, admission);
      return admission.decision;
    },

    mask: (decision, result) => handled(result, allowed.get(decision)?.handling),

    report(decision, outcome) {
      if (!CALL_OUTCOMES.includes(outcome)) throw badUsage(`An outcome is one of: ${CALL_OUTCOMES.join(", ")}.`);
      const admission = reported.has(decision) ? undefined : allowed.get(decision);
      if (!admission) throw badUsage("`report` takes, once, the very `allow` that this gate's `admit` gave.");
      reported.add(decision);
      session.gate.report(admission, outcome);
    },

    check: (call) => session.check(call),

    async child(run, policy) {
      assertRunNamed(run);
      const given = policy === undefined ? undefined : givenPolicy(policy, session.defaults.cwd);
      return gateOver(await session.child(run, given));
    },

    close: () => session.close(),
    [Symbol.asyncDispose]: () => session.close(),
  };
  sessions.set(gate, session);
  return Object.freeze(gate);
}

/** Takes only what it knows, because frameworks call a function with a second argument of their own. */
function joinOptions<Args>(shared: GuardOptions<Args>, own: GuardOptions<Args>): GuardOptions<Args> {
  const { server = shared.server, cwd = shared.cwd, context = shared.context } = own;
  const {
    wait = shared.wait,
    onHold = shared.onHold,
    observe = shared.observe,
    conversation = shared.conversation,
  } = own;
  const signal = own.signal && shared.signal ? anySignal([own.signal, shared.signal]) : (own.signal ?? shared.signal);
  return { server, cwd, context, signal, wait, onHold, observe, conversation };
}

function assertRunNamed(run: unknown): asserts run is string {
  if (typeof run !== "string") throw badUsage('Name the run, such as `"billing"`. `gatelatch kill` takes that name.');
}

function givenPolicy(policy: PolicyInput | undefined, folder = process.cwd()): GivenPolicy {
  if (policy instanceof URL) return { source: fileURLToPath(policy), folder };
  if (typeof policy === "string") return { source: policy, folder };
  if (!isJsonObject(policy)) throw badUsage("Give `policy` a file's path, or an object such as `{ version: 1 }`.");
  try {
    // JSON.stringify would quietly turn a RegExp or a Set into `{}`, and so drop a restriction.
    return { source: snapshot(policy, "policy").json as GivenPolicy["source"], folder };
  } catch (error) {
    throw new GatelatchError("policy_invalid", problemOf(error));
  }
}
