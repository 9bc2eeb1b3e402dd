import type { Json, JsonObject } from "../../base/json/value.ts";
import { sameJson } from "../../base/json/write.ts";
import type { RunGate, Sighting } from "../../gate/run-gate.ts";
import { isTool, type ListedTool, type Page, pageIn, plainReply } from "./list-reply.ts";
import { Newest } from "./newest.ts";
import { type OwnRequests, within } from "./own-requests.ts";
import { envelopeOf } from "./protocol.ts";

/** How long calls wait for a list, in milliseconds. One that comes later still counts. */
const WAIT = { usual: 5000, duringStart: 20_000, forPage: 60_000 };
/** How long before the server is asked again, after a list that failed, stalled, or lacked the tool. */
const REST = { failed: 1000, stalled: 30_000, missing: 10_000 };
const MAX_PAGES = 1000;
const MAX_TOOLS = 100_000;
const MAX_REMEMBERED = 256;
/** A server may announce a change while it is being listed. */
const MAX_ROUNDS = 3;

interface Known {
  definition: ListedTool;
  /** Null if the gate could not be told of it. */
  digest: string | null;
  /** What the model gets in place of the definition, if that is withheld. */
  shown: JsonObject | undefined;
}

/** One pass through a server's pages, from the first. */
export interface Listing {
  /** How many changes the server had announced when it began. */
  era: number;
  tools: Map<string, Known>;
}

/** What one connection's server lists. It tells the gate of every page, and asks the server when it must. */
export class KnownTools {
  /** Rises whenever `digestOf` or `refresh` may have a new answer. */
  revision = 0;
  /** Present while calls wait for a list. */
  pending: Promise<void> | undefined;
  private readonly gate: RunGate;
  private readonly server: string | undefined;
  private readonly own: OwnRequests;
  private tools = new Map<string, Known>();
  private era = 0;
  private listedEra = -1;
  private restUntil = 0;
  /** When each unknown name was last looked for. */
  private readonly sought = new Newest<string, number>(MAX_REMEMBERED);
  private readonly byCursor = new Newest<Json, Listing>(MAX_REMEMBERED);
  private unannounced = false;

  constructor(gate: RunGate, server: string | undefined, own: OwnRequests) {
    this.gate = gate;
    this.server = server;
    this.own = own;
  }

  /** Null unless the tool is in a list that still holds, so that a server gains nothing by failing to list. */
  digestOf(name: string): string | null {
    return this.listedEra === this.era ? (this.tools.get(name)?.digest ?? null) : null;
  }

  /** The one that a client was given. */
  outputSchemaOf(name: string): Json | undefined {
    const known = this.tools.get(name);
    return (known?.shown ?? known?.definition)?.outputSchema;
  }

  /** The server says that its tools have changed, or it has started afresh. */
  outdate(): void {
    this.era++;
    this.revision++;
    this.restUntil = 0;
    this.sought.clear();
  }

  /** What a call of this tool must wait for, which is usually nothing. `params` is the call's. */
  refresh(name: string, params: JsonObject): Promise<void> | undefined {
    if (this.pending || this.digestOf(name) !== null) return this.pending;
    const now = performance.now();
    if (now < this.restUntil) return undefined;
    const isCurrent = this.listedEra === this.era && !this.tools.has(name);
    if (isCurrent && now < (this.sought.get(name) ?? -Infinity) + REST.missing) return undefined;
    this.sought.set(name, now);

    const wait = this.own.heard ? WAIT.usual : WAIT.duringStart;
    let rest = REST.stalled;
    const listed = this.list(envelopeOf(params)).then(() => {
      rest = this.listedEra === this.era || this.own.outage ? 0 : REST.failed;
    });
    this.pending = within(wait, listed).then(() => {
      this.restUntil = performance.now() + rest;
      this.pending = undefined;
    });
    return this.pending;
  }

  /** The pass that a request with this cursor belongs to, unless its start was not seen. */
  listingFor(cursor: Json | undefined): Listing | undefined {
    return cursor === undefined || cursor === null || cursor === "" ? this.begin() : this.byCursor.get(cursor);
  }

  /** Takes a page on its way to the client. Gives, for each entry, what is to stand in its place, if anything. */
  async take(page: Page, listing: Listing | undefined): Promise<(JsonObject | undefined)[]> {
    if (listing && page.nextCursor !== undefined) this.byCursor.set(page.nextCursor, listing);
    const seen = await this.note(page, listing);
    const shown = new Map<Json, JsonObject | undefined>(seen.map((known) => [known.definition, known.shown]));
    return page.entries.map((entry) => shown.get(entry));
  }

  /** Whether a client that listed now would be given something that was withheld before. */
  async review(): Promise<boolean> {
    const withheld = [...this.tools.values()].filter(({ shown }) => shown);
    const definitions = withheld.map(({ definition }) => definition);
    for (const [index, now] of (withheld.length > 0 ? await this.sight(definitions, false) : []).entries()) {
      const before = withheld[index] as Known;
      if (now.digest === null || sameJson(before.shown, now.shown)) continue;
      Object.assign(before, now);
      this.unannounced = true;
    }
    const { unannounced } = this;
    this.unannounced = false;
    return unannounced;
  }

  private begin(): Listing {
    return { era: this.era, tools: new Map() };
  }

  private async list(envelope: JsonObject): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const listing = this.begin();
      const withheld = [...this.tools].filter(([, { shown }]) => shown);
      if (!(await this.listPages(listing, envelope))) return;
      this.unannounced ||= withheld.some(([name]) => !this.tools.get(name)?.shown);
      if (listing.era === this.era) return;
    }
    // One that announces a change with every list can be known no better than this.
    this.listedEra = this.era;
  }

  private async listPages(listing: Listing, envelope: JsonObject): Promise<boolean> {
    const cursors = new Set<string>();
    for (let params = envelope; ; ) {
      const reply = await this.own.ask("tools/list", params, WAIT.forPage);
      const plain = reply && plainReply(reply);
      const page = plain && pageIn(plain);
      if (!page) return false;
      const { entries, nextCursor: cursor } = page;
      // A list that never ended would leave every later tool a first sight.
      const isLast = cursor === undefined || cursors.has(cursor) || cursors.size >= MAX_PAGES;
      await this.note({ entries, nextCursor: isLast ? undefined : cursor }, listing);
      if (isLast) return true;
      cursors.add(cursor);
      params = { ...envelope, cursor };
    }
  }

  private async note({ entries, nextCursor }: Page, listing: Listing | undefined): Promise<Known[]> {
    const complete = listing !== undefined && nextCursor === undefined;
    const { pins } = await this.gate.handling(this.server, "");
    const seen = await this.sight(entries.filter(isTool), complete);
    const tools = listing?.tools ?? new Map<string, Known>();
    for (const known of seen) {
      const { name } = known.definition;
      // Of two entries with one name, the server may run either.
      if (tools.get(name)?.shown || this.tools.size + tools.size >= 2 * MAX_TOOLS) continue;
      tools.set(name, known);
      this.tools.set(name, known);
    }
    if (complete) this.tools = new Map(tools);
    // With pins off nothing was pinned, and the policy may yet turn them on.
    if (complete && pins) this.listedEra = listing.era;
    this.revision++;
    return seen;
  }

  /** If the gate fails, tools keep only their names, so that a call can bring back the reason. */
  private async sight(definitions: ListedTool[], complete: boolean): Promise<Known[]> {
    const sightings = await this.gate.sight(this.server, definitions, complete).catch((): Sighting[] => []);
    return definitions.map((definition, index) => {
      const sighting = sightings[index];
      if (sighting) return { definition, digest: sighting.digest, shown: sighting.shown };
      return { definition, digest: null, shown: { name: definition.name, inputSchema: { type: "object" } } };
    });
  }
}
