import type { Period } from "../base/call.ts";
import type { EarlierCall, Whereabouts } from "../base/conversation.ts";
import type { Finding } from "../base/decision.ts";
import type { Role } from "../base/token.ts";
import type { Head, Reader, Transaction } from "../stores/store.ts";
import type { Timed } from "./steady.ts";

// These shapes are stored. A change that an older row cannot satisfy needs a migration. Times are epoch milliseconds.

/** Who did something, when and why. */
export interface Act {
  at: number;
  by: string;
  reason?: string | undefined;
}

/** Something that owns a chain of records: a run, or the gate itself. */
export interface Chain {
  id: string;
  /** How long the chain was when this row was last written, which shows a tail cut back past that point. */
  recorded: number;
  paused?: (Act & Timed) | undefined;
}

export interface Move {
  id: string;
  to: string;
  done?: true;
  /** This is the copy, which only the end of the move can open. */
  copy?: true;
}

export interface GateRow extends Chain {
  /** Tells this ledger from any other. */
  ledger: string;
  /** Set while this ledger is being moved, and for good once it has been: it then takes no record. */
  moved?: Move | undefined;
}

/** Where a run's policy can be read, so that it also binds the run's descendants in other processes. */
export type PolicyOrigin = ({ path: string } | { text: string; folder: string }) & {
  /** The folders that `$PROJECT` stands for. The default is the policy's own. */
  projects?: string[];
  /** The digest of a text that holds a secret. `text` is then empty. */
  withheld?: string;
};

export interface Budget {
  limit: string;
  per: Period;
}

export type EndCode = "killed" | "lease_expired" | "deadline_exceeded";

export interface Run extends Chain, Counts {
  name: string;
  parent?: string | undefined;
  /** A host's run has none. */
  policy?: PolicyOrigin | undefined;
  conversation?: true | undefined;
  /** The name of the host's conversation that it stands for. Hooks under two policies make two runs of one. */
  session?: string | undefined;
  budgets: Record<string, Budget>;
  startedAt: number;
  /** A supervised lease is renewed by heartbeats alone. */
  lease?: (Timed & { length: number; renewedAt: number; supervised?: true }) | undefined;
  deadline?: (Timed & { from: number; at: number }) | undefined;
  /** A run has `finished` if its supervisor gave up the lease. Nothing was held against it. */
  ended?: (Act & { code: EndCode; finished?: true }) | undefined;
  /** When each supervisor on this machine last sent a heartbeat. */
  supervisors?: Record<string, number> | undefined;
  clipped: string[];
  /** Of the calls that its credentials make for its descendants. */
  descendants?: Counts | undefined;
}

/** What leads to a halt. */
export interface Counts {
  /** Refusals of each tool since it was last allowed. */
  strikes: Streak[];
  /** Rejections and budget refusals since any call was allowed. */
  setbacks?: Streak | undefined;
}

/** The time from a call's arrival to its answer. */
export interface Flight {
  from: number;
  until: number;
}

/** Its flight is that of the last call counted. */
export interface Streak extends Flight {
  tool: string;
  count: number;
}

export interface Request extends Timed {
  id: string;
  run: string;
  fingerprint: string;
  /** For a call with context: a digest of all the rest of it. */
  intent?: string | undefined;
  /** For a flow's ask: the calls that led to it. */
  earlier?: EarlierCall[] | undefined;
  tool: string;
  server?: string | undefined;
  /** A digest that tells apart servers which have no name. */
  upstream?: string | undefined;
  asks: Finding[];
  /** Whether the call takes from a budget, which rules out a grant. */
  spends: boolean;
  halts: boolean;
  /** The id of the credential that the call came with. */
  credential?: string | undefined;
  createdAt: number;
  /** When the call that opened it stops waiting. */
  heldUntil: number;
  expiresAt: number;
  state: "pending" | "approved" | "rejected" | "spent" | "revoked";
  answer?: Act | undefined;
}

/** What a request's call was found to lead to, and to cost. It is kept with the call, for the approver. */
export interface Reach {
  charges?: (Budget & { budget: string; amount: string; run: string })[] | undefined;
  paths?: { given: string; real: string[]; write: boolean; exists: boolean }[] | undefined;
  hosts?: { name: string; addresses: string[] }[] | undefined;
  /** The paths were resolved by a sidecar's caller, on a disk that may not be this one. */
  callersDisk?: boolean | undefined;
}

export interface Grant extends Act, Timed {
  id: string;
  run: string;
  tool: string;
  server?: string | undefined;
  upstream?: string | undefined;
  scopes: string[];
  expiresAt: number;
}

/** Amounts spent, oldest first, each with the time of the last spend that it includes. */
export type Spending = [at: number, amount: string][];

/** Lets one retry finish a call that a server answered with a request for input. */
export interface Continuation extends Timed {
  id: string;
  run: string;
  fingerprint: string;
  /** A digest of what the server asked for, which the retry must match. */
  token: string;
  asks: string[];
  /** The record that admitted the previous leg. */
  seq: number;
  round: number;
  expiresAt: number;
  used: boolean;
}

/** A call that one hook has paid for, and that the host's other hooks may follow. */
export interface Passage
  extends Timed,
    Pick<Continuation, "id" | "run" | "fingerprint" | "asks" | "seq" | "expiresAt"> {
  witnesses: string[];
  call?: string | undefined;
}

export interface Credential extends Timed {
  id: string;
  role: Role;
  label?: string | undefined;
  /** The name and id of a workload's or a supervisor's run. */
  run?: string | undefined;
  runId?: string | undefined;
  /** Of the token, which is not kept. */
  digest: string;
  issued: Act;
  expiresAt: number;
  revoked?: Act | undefined;
}

/** What a notice tells of a request: masked, cut short, and with nothing invisible. Times are in ISO form. */
export interface Waiting {
  id: string;
  run: string;
  tool: string;
  server?: string | undefined;
  summary: string;
  reasons: Pick<Finding, "code" | "field" | "message">[];
  createdAt: string;
  expiresAt: string;
}

/** What one channel has been sent lately, and what is being gathered for it. */
export interface Notices {
  sentAt: number[];
  batch?: { dueAt: number; count: number; listed: Waiting[] } | undefined;
}

/** One server, as far as its pins go. */
export interface PinnedServer {
  id: string;
  /** Who answers for the room that it takes: a project, or a sidecar's workload. */
  realm: string;
  isVisitor?: true | undefined;
  server?: string | undefined;
  run: string;
  policy?: string | undefined;
  projects?: string[] | undefined;
  pinnedAt: number;
  seenAt: number;
  /** Whether a whole list has been seen, after which a new tool is late. */
  complete: boolean;
}

/** One definition of a tool. */
export interface Version {
  digest: string;
  /** A digest of the command or address of the server that listed it. */
  upstream?: string | undefined;
  seenAt: number;
  /** Of the text that is kept. */
  size: number;
  cut?: true | undefined;
  reverted?: true | undefined;
}

export interface Pin {
  id: string;
  tool: string;
  pinned: Version;
  /** It came after the first whole list, and has not been accepted. */
  late?: true | undefined;
  /** Other definitions that have been listed, the newest last. */
  offered: Version[];
  /** Those that were accepted before, which a connection may still be using. */
  former: Pick<Version, "digest" | "upstream">[];
}

/** A labelled call, with a digest of it and the hook that saw it. */
export type Source = EarlierCall & { call: string; witness?: string | undefined };

/** What one conversation has taken in and done. */
export interface Conversation {
  sources?: Source[] | undefined;
  reached?: string[] | undefined;
  /** Milestones whose latest attempt ran out of the gate's sight. */
  unseen?: { milestone: string; attempt: string }[] | undefined;
  /** Only on a run's own: whether calls have come in it, and the conversations of the connections under the run. */
  isUsed?: true | undefined;
  beside?: string[] | undefined;
}

/** When a named conversation that has a past was last heard of. */
export interface Named {
  id: string;
  /** The run of the call that gave it a past. */
  run: string;
  usedAt: number;
}

/** A proxy or a library's gate that is open, or that has not been seen to close. */
export interface Connection {
  id: string;
  /** The topmost run of its lineage. */
  top: string;
  conversation: string;
  where: Whereabouts;
  seenAt: number;
  /** What a host's hook has said is on its way, oldest first, and the conversation that it spoke of last. */
  expected?: { conversation: string; tool: string; args: string; at: number; held?: true }[] | undefined;
  latest?: string | undefined;
}

/** An admitted call that reaches milestones if it succeeds. */
export interface Attempt {
  id: string;
  run: string;
  seq: number;
  conversations: readonly string[];
  milestones: readonly string[];
  /** The name under which another process may conclude it. */
  call?: string | undefined;
}

export interface Tables {
  gate: GateRow;
  /** Like the gate's `recorded`, for the acts that leave its row alone. */
  length: number;
  run: Run;
  /** The id of the newest run of each name. */
  name: string;
  request: Request;
  /** A request's whole masked call and its `Reach`, as JSON text. It can be large, so it is kept apart. */
  call: string;
  grant: Grant;
  spending: Spending;
  continuation: Continuation;
  passage: Passage;
  credential: Credential;
  /** By a digest of the channel. */
  notices: Notices;
  /** The last pruned record of each chain. */
  anchor: Head;
  server: PinnedServer;
  pin: Pin;
  /** Masked JSON text, by a pin's id and the digest. */
  definition: string;
  conversation: Conversation;
  named: Named;
  connection: Connection;
  attempt: Attempt;
}

export type View = Reader<Tables>;
export type Tx = Transaction<Tables>;
