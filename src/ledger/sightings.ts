import { GatelatchError } from "../base/errors.ts";
import type { PinState } from "../base/pins.ts";
import { record, sha256 } from "./chain.ts";
import { definitionKey, removeServer, savePin } from "./pins.ts";
import type { Pin, PinnedServer, Run, Tx, Version } from "./tables.ts";

// What a server's list does to its pins.

const MAX_SERVERS = { all: 2000, inRealm: 200 };
const MAX_TOOLS = 2000;
const MAX_OFFERED = 8;
/** Characters of definitions for one server, past which they are kept cut short. */
const ROOM = 16_000_000;
/** A server that says something new in every list must not fill the records. */
const SHORTEST_STAY = 60_000;
const DAY = 86_400_000;

export interface ListedTool {
  /** The id of its pin, and its name in a form that may be stored. */
  pin: string;
  tool: string;
  digest: string;
  /** The definition as it may be stored, within so many characters. */
  stored(room: number): { text: string; cut?: true | undefined };
}

export interface Page {
  server: Omit<PinnedServer, "pinnedAt" | "seenAt" | "complete">;
  upstream: string | undefined;
  tools: readonly ListedTool[];
  /** Whether it ends a whole list. */
  complete: boolean;
}

export interface Sighted {
  state: PinState;
  /** For a changed tool: the pinned definition, and whether that was itself never accepted. */
  pinned?: string | undefined;
  late?: true | undefined;
}

/** Pins what is new, keeps what has changed for the operator to read, and writes nothing for the rest. */
export function sight(tx: Tx, run: Run, page: Page, now: number): Sighted[] {
  const survey = new Survey(tx, page, meetServer(tx, run, page, now), now);
  const sighted = page.tools.map((tool) => survey.look(tool));
  const { id, server } = page.server;
  for (const [kind, news] of survey.news) {
    const tools = Object.fromEntries(news.map(({ tool, digest }) => [tool, digest]));
    const texts = Object.fromEntries(news.map(({ digest, text }) => [digest, sha256(text)]));
    const complete = (kind === "pin" && page.complete) || undefined;
    record(tx, run, now, { kind, by: "server", pins: id, server, tools, texts, complete });
    tx.sync();
  }
  return sighted;
}

/** Says whether a whole list had been seen before. */
function meetServer(tx: Tx, run: Run, { server, complete }: Page, now: number): boolean {
  const known = tx.get("server", server.id);
  if (!known) makeRoom(tx, run, server, now);
  if (!known || (complete && !known.complete) || now - known.seenAt > DAY) {
    const row = known ?? { ...server, pinnedAt: now, complete };
    tx.put("server", server.id, { ...row, seenAt: now, complete: complete || row.complete });
  }
  return known?.complete ?? false;
}

function makeRoom(tx: Tx, run: Run, { realm, isVisitor }: Page["server"], now: number): void {
  const all = tx.list("server").filter((server) => server.isVisitor === isVisitor);
  const own = all.filter((server) => server.realm === realm);
  // A workload that could push pins out with made-up servers could have its own pinned afresh.
  if (isVisitor && own.length < MAX_SERVERS.inRealm) return;
  if (isVisitor) {
    throw new GatelatchError(
      "refused",
      `Run \`${realm}\` has pinned ${own.length} servers. Ask the operator to forget some.`,
    );
  }
  const crowd = own.length >= MAX_SERVERS.inRealm ? own : all.length >= MAX_SERVERS.all ? all : [];
  const [oldest] = crowd.toSorted((a, b) => a.seenAt - b.seenAt);
  if (!oldest) return;
  removeServer(tx, oldest.id);
  const reason = "it had gone unseen the longest, and there was no more room";
  record(tx, run, now, { kind: "forget", by: "gate", reason, pins: oldest.id, server: oldest.server });
}

class Survey {
  readonly news = new Map<"pin" | "late" | "change", { tool: string; digest: string; text: string }[]>();
  private readonly tx: Tx;
  private readonly page: Page;
  private readonly wasComplete: boolean;
  private readonly now: number;
  private readonly pins: Map<string, Pin>;
  private readonly digests: Set<string>;
  private room = ROOM;

  constructor(tx: Tx, page: Page, wasComplete: boolean, now: number) {
    this.tx = tx;
    this.page = page;
    this.wasComplete = wasComplete;
    this.now = now;
    this.pins = new Map(tx.list("pin", page.server.id).map((pin) => [pin.id, pin]));
    this.digests = new Set(page.tools.map(({ digest }) => digest));
    for (const { pinned, offered } of this.pins.values())
      for (const { size } of [pinned, ...offered]) this.room -= size;
  }

  look(tool: ListedTool): Sighted {
    const pin = this.pins.get(tool.pin);
    if (!pin) return this.add(tool);
    if (pin.pinned.digest === tool.digest) {
      this.noteReturn(pin);
      return { state: pin.late ? "late" : "pinned" };
    }
    // Two hosts may start two versions of one server for good. To go back under one command is a change.
    const isFormer = pin.former.some(({ digest }) => digest === tool.digest);
    if (isFormer && this.page.upstream !== pin.pinned.upstream) return { state: "pinned" };
    this.offer(pin, tool);
    const pinned = pin.pinned.cut ? undefined : this.tx.get("definition", definitionKey(pin.id, pin.pinned.digest));
    return { state: "changed", pinned, late: pin.late };
  }

  private add(tool: ListedTool): Sighted {
    if (this.pins.size >= MAX_TOOLS) return { state: "late" };
    const late = this.wasComplete || undefined;
    const pinned = this.keep(tool, late ? "late" : "pin");
    this.save({ id: tool.pin, tool: tool.tool, pinned, late, offered: [], former: [] });
    return { state: late ? "late" : "pinned" };
  }

  private noteReturn(pin: Pin): void {
    const isGone = ({ digest, upstream, reverted }: Version) =>
      !reverted && upstream === this.page.upstream && !this.digests.has(digest);
    if (!pin.offered.some(isGone)) return;
    this.save({ ...pin, offered: pin.offered.map((each) => (isGone(each) ? { ...each, reverted: true } : each)) });
  }

  private offer(pin: Pin, tool: ListedTool): void {
    const known = pin.offered.find(({ digest }) => digest === tool.digest);
    if (known && !known.reverted) return;
    const others = pin.offered.filter((version) => version !== known);
    const isFull = others.length >= MAX_OFFERED && this.now - (others[0] as Version).seenAt < SHORTEST_STAY;
    const former = pin.former.filter(({ digest }) => digest !== tool.digest);
    if (!isFull) this.save({ ...pin, offered: [...others, this.keep(tool, "change")].slice(-MAX_OFFERED), former });
    else if (former.length < pin.former.length) this.save({ ...pin, former });
  }

  private keep({ pin, tool, digest, stored }: ListedTool, kind: "pin" | "late" | "change"): Version {
    const { text, cut } = stored(this.room);
    this.room -= text.length;
    this.tx.put("definition", definitionKey(pin, digest), text);
    const news = this.news.get(kind) ?? [];
    this.news.set(kind, news);
    news.push({ tool, digest, text });
    return { digest, upstream: this.page.upstream, seenAt: this.now, size: text.length, cut };
  }

  private save(pin: Pin): void {
    savePin(this.tx, this.page.server.id, pin.id, pin);
    this.pins.set(pin.id, pin);
  }
}
