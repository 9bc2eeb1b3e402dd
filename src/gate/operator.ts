import type { AlwaysOffer, AlwaysPreview } from "../base/always.ts";
import type { Acceptance, PinChange, ServerPins } from "../base/pins.ts";
import { maskText } from "../engine/secrets/mask.ts";
import { type Approval, approve, reject, revoke } from "../ledger/answers.ts";
import { type Checkpoint, prune, takeCheckpoint, type Verification, verify } from "../ledger/audit.ts";
import { gateRow } from "../ledger/chain.ts";
import {
  type CredentialOrder,
  type CredentialStatus,
  credentialStatus,
  issue,
  revokeCredential,
} from "../ledger/credentials.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { detail, overview } from "../ledger/listing.ts";
import { type PendingRequest, pendingRequests, type RunStatus } from "../ledger/overview.ts";
import { acceptPin, forgetPins, listPins, pinChanges } from "../ledger/pin-review.ts";
import { assertRunName, kill, pause, restart, resume, setClip } from "../ledger/runs.ts";
import { runByName } from "../ledger/standing.ts";
import type { Act, Tx } from "../ledger/tables.ts";
import { maskAndAbridge } from "./abridge.ts";
import { type Incident, incident } from "./incident.ts";
import { type LogEntry, type LogFilter, readLog } from "./log.ts";
import { assertNoSecret } from "./names.ts";

export type {
  Checkpoint,
  CredentialOrder,
  CredentialStatus,
  Incident,
  LogEntry,
  LogFilter,
  PendingRequest,
  RunStatus,
  Verification,
};

export interface Approved {
  tool: string;
  /** When the approval or the grant lapses. */
  expiresAt: string;
}

/** Everything that only the operator may do. Each act is recorded under `by`, and is on disk when it returns. */
export class Operator {
  readonly #ledger: Ledger;
  readonly #by: string;

  constructor(ledger: Ledger, by: string) {
    this.#ledger = ledger;
    this.#by = by;
  }

  /** The time by the ledger's clock, which may not be this machine's. */
  async now(): Promise<Date> {
    return new Date(this.#ledger.clock());
  }

  pending(run?: string): Promise<PendingRequest[]> {
    return this.#ledger.read((view, now) =>
      pendingRequests(view, now, run === undefined ? run : runByName(view, run).id),
    );
  }

  async approve(id: string, approval: Approval = {}): Promise<Approved> {
    const { request, grant } = await this.#act((tx, act) => approve(tx, id, approval, act));
    return { tool: request.tool, expiresAt: new Date((grant ?? request).expiresAt).toISOString() };
  }

  /** The narrowest change to a policy file that would let a waiting call pass, or why there is none. */
  async previewAlways(id: string): Promise<AlwaysPreview> {
    return (await import("./always/always.ts")).previewAlways(this.#ledger, id);
  }

  /** Makes the change whose preview had this digest. */
  async always(id: string, digest: string): Promise<AlwaysOffer> {
    return (await import("./always/always.ts")).allowAlways(this.#ledger, id, digest, this.#by);
  }

  /** The reason reaches the agent. */
  async reject(id: string, reason?: string): Promise<void> {
    await this.#act((tx, act) => reject(tx, id, act), reason);
  }

  /** Says what was taken back. */
  revoke(id: string): Promise<ReturnType<typeof revoke>> {
    return this.#act((tx, act) => revoke(tx, id, act));
  }

  status(run?: string): Promise<RunStatus[]> {
    return this.#ledger.read((view, now) => (run === undefined ? overview(view, now) : detail(view, run, now)));
  }

  /** Whether `pauseAll` is in force. */
  allPaused(): Promise<boolean> {
    return this.#ledger.read((view) => gateRow(view).paused !== undefined);
  }

  pause(run: string, reason?: string): Promise<void> {
    return this.#act((tx, act) => pause(tx, run, act), reason);
  }

  /** Stops every run, and those that start later, until `resumeAll`. */
  pauseAll(reason?: string): Promise<void> {
    return this.#act((tx, act) => pause(tx, undefined, act), reason);
  }

  /** Says what still holds the run, if anything does. */
  resume(run: string): Promise<string | undefined> {
    return this.#act((tx, act) => resume(tx, run, act));
  }

  async resumeAll(): Promise<void> {
    await this.#act((tx, act) => resume(tx, undefined, act));
  }

  clip(run: string, tool: string, reason?: string): Promise<void> {
    return this.#act((tx, act) => setClip(tx, run, maskText(tool), true, act), reason);
  }

  unclip(run: string, tool: string): Promise<void> {
    return this.#act((tx, act) => setClip(tx, run, maskText(tool), false, act));
  }

  kill(run: string, reason?: string): Promise<void> {
    return this.#act((tx, act) => kill(tx, run, act), reason);
  }

  restart(run: string): Promise<void> {
    return this.#act((tx, act) => restart(tx, run, act));
  }

  pins(): Promise<ServerPins[]> {
    return this.#ledger.read(listPins);
  }

  /** The definitions that wait to be accepted: all, or those of the server with this id. */
  pinChanges(server?: string): Promise<PinChange[]> {
    return this.#ledger.read((view) => pinChanges(view, server));
  }

  acceptPin(acceptance: Acceptance): Promise<void> {
    return this.#act((tx, act) => acceptPin(tx, acceptance, act));
  }

  forgetPins(server: string, tool?: string): Promise<void> {
    return this.#act((tx, act) => forgetPins(tx, server, tool, act));
  }

  /** The token is given this once. */
  async issueCredential({ label, ...order }: CredentialOrder): Promise<CredentialStatus & { token: string }> {
    if (order.run !== undefined) {
      assertNoSecret(order.run);
      assertRunName(order.run);
    }
    const shown = label ? maskAndAbridge(label) : undefined;
    return this.#act((tx, act) => issue(tx, { ...order, label: shown }, act));
  }

  credentials(): Promise<CredentialStatus[]> {
    return this.#ledger.read((view, now) => view.list("credential").map((each) => credentialStatus(view, each, now)));
  }

  revokeCredential(id: string, reason?: string): Promise<void> {
    return this.#act((tx, act) => revokeCredential(tx, id, act), reason);
  }

  /** Oldest first, a page at a time. With `follow` it goes on until that signal aborts. */
  log(filter: LogFilter = {}, follow?: AbortSignal): AsyncGenerator<LogEntry[]> {
    return readLog(this.#ledger, filter, follow);
  }

  checkpoint(): Promise<Checkpoint> {
    return this.#ledger.read(takeCheckpoint);
  }

  verify(checkpoint?: Checkpoint): Promise<Verification> {
    return verify(this.#ledger, checkpoint);
  }

  /** Returns how many records were removed. */
  prune(before: Date): Promise<number> {
    return prune(this.#ledger, before.getTime(), this.#by);
  }

  incident(run: string): Promise<Incident> {
    return incident(this.#ledger, run);
  }

  #act<Result>(rule: (tx: Tx, act: Act) => Result, reason?: string): Promise<Result> {
    const shown = reason ? maskAndAbridge(reason) : undefined;
    return this.#ledger.transact((tx, at) => rule(tx, { at, by: this.#by, reason: shown }));
  }
}
