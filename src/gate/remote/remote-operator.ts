import { setTimeout as sleep } from "node:timers/promises";
import { GatelatchError } from "../../base/errors.ts";
import { writeJson } from "../../base/json/write.ts";
import { type LedgerRecord, LogEntry, type LogFilter } from "../log.ts";
import type { Operator, RunStatus } from "../operator.ts";
import type { SidecarAddress } from "./address.ts";
import { Link, type Sending, segment } from "./link.ts";

const FOLLOW_INTERVAL = 100;
/** For work that reads or rewrites the whole ledger. */
const UNHURRIED: Sending = { slack: 3_600_000 };

/** All that an operator may do, wherever the ledger is. */
export type OperatorActs = Pick<Operator, keyof Operator>;

/** The operator's acts, done by a sidecar. Records name them by the credential. */
export async function remoteOperator(address: SidecarAddress): Promise<OperatorActs> {
  const link = await Link.open(address);
  const get = <Answer>(path: string, query?: object, sending?: Sending) =>
    link.get(path, query, sending) as Promise<Answer>;
  const post = <Answer>(path: string, body?: object, sending?: Sending) =>
    link.post(path, body, sending) as Promise<Answer>;
  /** One member of an answer, whose absence shows that something else has answered. */
  const member = async <Value>(answer: Promise<Record<string, unknown>>, key: string) => {
    const value = (await answer)[key];
    if (value === undefined) throw link.nonsense();
    return value as Value;
  };
  const confirm = async (path: string, body?: object) => {
    await member(post(path, body), "done");
  };
  const runPath = (run: string, rest = "") => `/v1/runs/${segment(run)}${rest}`;
  const actOn = async (run: string, verb: string, body?: object) => {
    await member(post(runPath(run, `/${verb}`), body), "state");
  };
  const answer = (id: string, verb: string) => `/v1/requests/${segment(id)}/${verb}`;

  return {
    async now() {
      try {
        return new Date(await member<string>(get("/v1/time"), "now"));
      } catch (error) {
        // A kill must reach a sidecar that has yet to be upgraded.
        if (error instanceof GatelatchError && error.code === "not_found") return new Date();
        throw error;
      }
    },
    pending: (run) => member(get("/v1/requests", { run }), "requests"),
    approve: (id, { duration, fingerprint } = {}) => post(answer(id, "approve"), { for: duration, fingerprint }),
    reject: (id, reason) => confirm(answer(id, "reject"), { reason }),
    revoke: (id) => member(post(answer(id, "revoke")), "was"),

    previewAlways: (id) => get(answer(id, "always")),
    always: (id, digest) => post(answer(id, "always"), { digest }),

    pins: () => member(get("/v1/pins"), "servers"),
    pinChanges: (server) => member(get("/v1/pins/changes", { server }), "changes"),
    acceptPin: ({ server, tool, digest }) => confirm(`/v1/pins/${segment(server)}/accept`, { tool, digest }),
    forgetPins: (server, tool) => confirm(`/v1/pins/${segment(server)}/forget`, { tool }),

    async status(run) {
      if (run !== undefined) return [await get(runPath(run))];
      const runs: RunStatus[] = [];
      for (;;) {
        const page = await member<RunStatus[]>(get("/v1/runs", { offset: runs.length }), "runs");
        if (page.length === 0) return runs;
        runs.push(...page);
      }
    },
    allPaused: () => member(get("/v1/runs", { limit: 0 }), "allPaused"),
    pause: (run, reason) => actOn(run, "pause", { reason }),
    pauseAll: (reason) => confirm("/v1/pause", { reason }),
    resume: async (run) => (await post<RunStatus>(runPath(run, "/resume"))).why,
    resumeAll: () => confirm("/v1/resume"),
    clip: (run, tool, reason) => actOn(run, "clip", { tool, reason }),
    unclip: (run, tool) => actOn(run, "unclip", { tool }),
    kill: (run, reason) => actOn(run, "kill", { reason }),
    restart: (run) => actOn(run, "restart"),

    issueCredential: ({ lifetime, ...order }) => post("/v1/credentials", { ...order, expires: lifetime }),
    credentials: () => member(get("/v1/credentials"), "credentials"),
    revokeCredential: (id, reason) => confirm(`/v1/credentials/${segment(id)}/revoke`, { reason }),

    log: (filter = {}, follow) => readLog(link, filter, follow),
    checkpoint: () => get("/v1/checkpoint", {}, UNHURRIED),
    verify: (checkpoint) => post("/v1/verify", { checkpoint }, UNHURRIED),
    prune: (before) => member(post("/v1/prune", { before: before.toISOString() }, UNHURRIED), "removed"),
    incident: (run) => get(runPath(run, "/incident"), {}, UNHURRIED),
  };
}

interface Page {
  records: { position: number; record: LedgerRecord }[];
  after: number;
  more: boolean;
}

async function* readLog(link: Link, filter: LogFilter, follow: AbortSignal | undefined): AsyncGenerator<LogEntry[]> {
  const { run, tool, verdict, code, kind } = filter;
  const query = { run, tool, verdict, code, kind, since: filter.since?.toISOString() };
  let page: Omit<Page, "records"> = { after: filter.after ?? 0, more: true };
  while (page.more || (follow && (await sleep(FOLLOW_INTERVAL, true, { signal: follow }).catch(() => false)))) {
    const { records, ...rest } = (await link.get(
      "/v1/records",
      { ...query, after: page.after },
      UNHURRIED,
    )) as unknown as Page;
    if (!Array.isArray(records)) throw link.nonsense();
    page = rest;
    yield records.map(({ position, record: { hash, ...body } }) => {
      return new LogEntry({ position, hash, chain: body.chain, seq: body.seq, body: writeJson(body) });
    });
  }
}
