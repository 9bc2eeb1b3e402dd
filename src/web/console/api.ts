import type { AlwaysOffer, AlwaysPreview } from "../../base/always.ts";
import { parseWrittenJson } from "../../base/json/parse.ts";
import type { PinChange } from "../../base/pins.ts";
import type {
  ChainStatus,
  CurrentFile,
  OpenOutcomes,
  Outcome,
  PinsView,
  Reconciliation,
  RecordFilter,
  RecordPage,
  Replayed,
  RequestView,
  Session,
} from "../../doors/console/protocol.ts";
import { currentSession, keepSession } from "./session.ts";

/** Sends a POST to the console's API. It rejects with the server's own words. */
export async function send(name: string, input: object = {}, signal?: AbortSignal): Promise<Response> {
  const token = currentSession()?.token;
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const body = input instanceof Blob ? input : JSON.stringify(input);
  const response = await fetch(`api/${name}`, { method: "POST", headers, body, signal }).catch(() => {
    throw new Error("The gate cannot be reached. If it has stopped, run `gatelatch console` again.");
  });
  if (response.ok) return response;
  if (response.status === 401 && token && token === currentSession()?.token) keepSession(undefined, { refused: true });
  // A proxy in front of the gate words its own failures, and not as JSON.
  const failure = await response.json().catch(() => undefined);
  throw new Error(failure?.error?.message ?? `The gate cannot be reached: the answer had status ${response.status}.`);
}

/** Numbers keep all their digits, as the tool will get them. */
async function ask<Answer>(name: string, input?: object, signal?: AbortSignal): Promise<Answer> {
  return parseWrittenJson(await (await send(name, input, signal)).text()) as Answer;
}

const upload = <Answer>(name: string, input: object, file: Blob | string) =>
  ask<Answer>(name, new Blob([JSON.stringify(input), "\n", file]));

export const signIn = async (proof: { link: string } | { credential: string }) =>
  keepSession(await ask<Session>("sign-in", proof));
export const signOut = () =>
  send("sign-out")
    .catch(() => {})
    .then(() => keepSession(undefined));

export const loadRequest = (id: string) => ask<RequestView>("request", { id });
export const loadCurrentFile = (id: string) => ask<CurrentFile>("current-file", { id });
export const approve = ({ id, fingerprint }: RequestView, duration?: string) =>
  ask("approve", { id, fingerprint, duration });
export const previewAlways = (id: string) => ask<AlwaysPreview>("preview-always", { id });
export const allowAlways = ({ request, digest }: AlwaysOffer) => ask("always", { id: request, digest });
export const reject = (id: string, reason: string) => ask("reject", { id, reason });
export const revoke = (id: string) => ask("revoke", { id });

export const pause = async (run: string) => void (await ask("pause", { run }));
/** Says what still holds the run, if anything does. */
export const resume = async (run: string) => (await ask<{ result?: string }>("resume", { run })).result;
export const clip = (run: string, tool: string, reason: string) => ask("clip", { run, tool, reason });
export const unclip = (run: string, tool: string) => ask("unclip", { run, tool });
export const kill = (run: string, reason: string) => ask("kill", { run, reason });
export const restart = (run: string) => ask("restart", { run });
export const pauseAll = () => ask("pause-all");
export const resumeAll = () => ask("resume-all");

export const loadRecords = (filter: RecordFilter, before: number | undefined, signal: AbortSignal) =>
  ask<RecordPage>("records", { filter, before }, signal);
export const exportRecords = async (filter: RecordFilter, format: "jsonl" | "csv") =>
  (await send("export", { filter, format })).blob();
export const loadChain = (fresh: boolean) => ask<ChainStatus>("chain", { fresh });

export const loadPins = () => ask<PinsView>("pins");
export const acceptPin = ({ id, tool, digest }: PinChange) => ask("accept-pin", { server: id, tool, digest });
export const forgetPins = (server: string, tool?: string) => ask("forget-pins", { server, tool });

/** `outcomes` is absent while there is more to read. */
export const loadOutcomes = (calls: { position: number; chain: string; seq: number }[], signal: AbortSignal) =>
  ask<{ outcomes?: (Outcome | null)[] }>("outcomes-of", { calls }, signal);
export const loadUnknownOutcomes = (limit: number, signal: AbortSignal) =>
  ask<OpenOutcomes>("unknown-outcomes", { limit }, signal);
export const reconcile = (file: Blob, options: object) => upload<Reconciliation>("reconcile", options, file);
export const loadPolicyText = async (path: string) => (await ask<{ text: string }>("policy-text", { path })).text;
export const replay = (path: string, text: string) => upload<Replayed>("replay", { path }, text);
