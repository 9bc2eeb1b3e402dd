import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import * as v from "valibot";
import type { Json } from "../../base/json/value.ts";
import { currentFile } from "../../gate/current-file.ts";
import type { Gatekeeper } from "../../gate/gatekeeper.ts";
import { currentUser } from "../../gate/home.ts";
import { Inbox } from "../../gate/inbox.ts";
import { Operator } from "../../gate/operator.ts";
import type { Cursor } from "../../gate/records/finder.ts";
import type { Desk } from "../../gate/served/desk.ts";
import { TrustWatch } from "../../gate/trust-watch.ts";
import { readBody } from "../http/body.ts";
import { bearerToken } from "../http/callers.ts";
import { EventStream } from "../http/event-stream.ts";
import { HttpError } from "../http/reply.ts";
import { fromBody } from "../sidecar/input.ts";
import { count, name } from "../sidecar/shapes.ts";
import { ACTS, matching, recordFilter, taking } from "./actions.ts";
import { type Listing, list } from "./directory.ts";
import { FORMATS, type Format } from "./export.ts";
import { feed } from "./feed.ts";
import type { ChainStatus, CurrentFile, PinsView, RecordFilter, RequestView, Session, Snapshot } from "./protocol.ts";
import { ReaderProcess } from "./reader-process.ts";
import { Sessions, sign } from "./sessions.ts";
import { BODY_LIMIT, readUpload, withFile } from "./upload.ts";

/** A check of the chain stands in for new ones for this many times as long as it took. */
const CHAIN_REST = 10;

interface Visit {
  token: string | undefined;
  response: ServerResponse;
  operator: Operator;
}

/** Returns the answer, or nothing if it has answered by itself. */
type Handler<Context> = (input: Json, context: Context) => Promise<object | undefined>;

/** The console's API. Everything is a POST of JSON, so that nothing an agent wrote or a person typed is in a URL. */
export class ConsoleSite {
  private readonly sessions: Sessions;
  private readonly keeper: Gatekeeper;
  private readonly desk: Desk | undefined;
  private readonly inbox: Inbox;
  private readonly trust: TrustWatch;
  private readonly reader: ReaderProcess;
  /** Checking a long chain takes a while, and searches should not wait for it. */
  private readonly verifier: ReaderProcess;
  /** Nor should they wait for whatever else reads every record. */
  private readonly auditor: ReaderProcess;
  private readonly streams = new Set<EventStream>();
  private unlist: (() => void) | undefined;
  private checking: Promise<ChainStatus> | undefined;
  private checked: { status: ChainStatus; standsUntil: number } | undefined;

  /** With a desk, an operator's credential signs in too. */
  constructor(keeper: Gatekeeper, desk?: Desk) {
    this.keeper = keeper;
    this.desk = desk;
    this.sessions = new Sessions(keeper.ledger.clock);
    this.inbox = new Inbox(keeper.ledger);
    this.trust = new TrustWatch(keeper.ledger);
    this.auditor = new ReaderProcess(keeper.home);
    this.reader = new ReaderProcess(keeper.home);
    this.verifier = new ReaderProcess(keeper.home);
  }

  async answer(subject: string, request: IncomingMessage, response: ServerResponse): Promise<object | undefined> {
    const token = bearerToken(request.headers);
    const upload = find(this.uploads, subject);
    if (upload) {
      await this.sessions.operator(token);
      const { input, bytes } = await readUpload(request);
      return upload(input, bytes);
    }
    const input = fromBody(await readBody(request, BODY_LIMIT));
    const open = find(this.open, subject);
    if (open) return open(input, undefined);
    const operator = await this.sessions.operator(token);
    const [act, view] = [find(ACTS, subject), find(this.guarded, subject)];
    if (act) return { result: await act(input, operator) };
    if (view) return view(input, { token, response, operator });
    throw new HttpError(404, "The console has no such action.");
  }

  /** Lets `gatelatch console` find this site, and make links to it. */
  publish(url: string): Listing {
    const listing = { url, key: this.sessions.key };
    this.unlist = list(this.keeper.home, listing);
    return listing;
  }

  close(): void {
    this.unlist?.();
    for (const events of this.streams) events.end();
    this.reader.stop();
    this.verifier.stop();
    this.auditor.stop();
  }

  private readonly open: Record<string, Handler<undefined>> = {
    prove: taking({ challenge: name }, async ({ challenge }) => ({
      proof: sign(this.sessions.key, "proof", challenge),
    })),
    "sign-in": taking({ link: v.optional(name), credential: v.optional(name) }, ({ link = "", credential }) =>
      credential === undefined ? this.signInByLink(link) : this.signInByCredential(credential),
    ),
  };

  private readonly guarded: Record<string, Handler<Visit>> = {
    "sign-out": async (_, { token }) => {
      this.sessions.close(token);
      return {};
    },
    live: async (_, visit) => this.follow(visit),
    request: taking({ id: name }, async ({ id }): Promise<RequestView> => {
      const { charges = [], paths = [], hosts = [], ...request } = await this.inbox.request(id);
      return { ...request, charges, paths, hosts };
    }),
    "current-file": taking({ id: name }, ({ id }): Promise<CurrentFile> => currentFile(this.keeper, id)),
    "preview-always": taking({ id: name }, ({ id }, { operator }) => operator.previewAlways(id)),
    pins: async (_, { operator }): Promise<PinsView> => ({
      servers: await operator.pins(),
      changes: await operator.pinChanges(),
    }),
    "outcomes-of": taking(
      { calls: v.array(v.strictObject({ position: count, chain: name, seq: count })) },
      ({ calls }) => this.reader.run("outcomesOf", calls),
    ),
    "unknown-outcomes": taking({ limit: v.pipe(count, v.minValue(1), v.maxValue(10_000)) }, (query) =>
      this.auditor.run("unknown", query),
    ),
    "policy-text": taking({ path: name }, ({ path }) => this.reader.run("policyText", path)),
    records: taking({ filter: recordFilter, before: v.optional(count) }, (query) => this.reader.run("page", query)),
    export: taking(
      { filter: recordFilter, format: v.picklist(["jsonl", "csv"]) },
      async ({ filter, format }, { response }) => {
        response.writeHead(200, { "content-type": FORMATS[format].type });
        // A failure cuts the connection, so that a partial export cannot pass for a whole one.
        return pipeline(this.export(filter, format), response).then(
          () => undefined,
          () => undefined,
        );
      },
    ),
    chain: taking({ fresh: v.boolean() }, ({ fresh }) => this.checkChain(fresh)),
  };

  private readonly uploads: Record<string, Handler<Buffer>> = {
    reconcile: taking(matching, (options, bytes) =>
      withFile(bytes, (path) => this.auditor.run("reconcile", { ...options, path })),
    ),
    replay: taking({ path: name }, ({ path }, bytes) => this.auditor.run("replay", { path, text: bytes.toString() })),
  };

  private readonly snapshot = async (): Promise<Snapshot> => ({
    ...(await this.trust.current()),
    ...(await this.inbox.overview()),
  });

  private async signInByLink(link: string): Promise<Session> {
    this.sessions.spendLink(link);
    const operator = new Operator(this.keeper.ledger, `${currentUser()} (console)`);
    return this.sessions.open(async () => operator);
  }

  private async signInByCredential(token: string): Promise<Session> {
    const { desk } = this;
    if (!desk) throw new HttpError(403, "Only `gatelatch serve` takes tokens. Run `gatelatch console` for a link.");
    const authority = async () => desk.operator(await desk.authenticate(token));
    await authority();
    return this.sessions.open(authority);
  }

  private follow({ token, response }: Visit): undefined {
    if (response.destroyed) return;
    const events = new EventStream(response);
    const stop = feed(this.keeper, this.snapshot, events, () => this.sessions.operator(token));
    this.streams.add(events);
    response.on("close", () => {
      stop();
      this.streams.delete(events);
    });
  }

  private async *export(filter: RecordFilter, format: Format): AsyncGenerator<string | Buffer> {
    yield FORMATS[format].head;
    let from: Cursor | undefined;
    do {
      const { bytes, next } = await this.reader.run("stretch", { filter, format, from });
      yield bytes;
      from = next;
    } while (from);
  }

  private async checkChain(fresh: boolean): Promise<ChainStatus> {
    const started = performance.now();
    if (!fresh && this.checked && started < this.checked.standsUntil) return this.checked.status;
    this.checking ??= this.verifier.run("verify", undefined).finally(() => {
      this.checking = undefined;
      this.verifier.stop();
    });
    const status = await this.checking;
    this.checked = { status, standsUntil: performance.now() + (performance.now() - started) * CHAIN_REST };
    return status;
  }
}

function find<Entry>(table: Record<string, Entry>, key: string): Entry | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
