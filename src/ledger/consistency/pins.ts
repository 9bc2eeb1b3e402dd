import { GATE } from "../chain.ts";
import type { Image } from "../image.ts";
import { paced } from "../paced.ts";
import { pinId } from "../pins.ts";
import type { Pin } from "../tables.ts";
import { edited, type Mismatch, type Noted, type RowCheck, unfounded } from "./check.ts";

/** A tool's pin, as the records leave it. */
interface Recorded {
  digest: string;
  /** Every definition that has been trusted. It is unknown if the first was pruned. */
  trusted: Set<string> | undefined;
  last: Noted;
}

/** What the records say of one server. */
interface Book {
  /** A tool that was forgotten is there, and undefined. */
  tools: Map<string, Recorded | undefined>;
  wasForgotten?: true;
  /** A record that shows a whole list to have been seen. */
  completed?: Noted;
}

/** A name that was masked or cut no longer gives its pin's id, and several tools may share it. */
const isAltered = (tool: string) => tool.includes("[gatelatch:");

/** Finds a pin that was never made or accepted, or that is gone and was never forgotten. */
export class Pins implements RowCheck {
  private readonly image: Image;
  private readonly books = new Map<string, Book>();
  /** How many rows there are, by server and tool. */
  private readonly counts = new Map<string, number>();

  constructor(image: Image) {
    this.image = image;
  }

  async gather(): Promise<void> {
    for await (const { owner, row } of paced(this.image.entries("pin"))) {
      const name = `${owner} ${row.tool}`;
      this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
    }
  }

  note(record: Noted): void {
    if (record.kind === "decision" || record.pins === undefined || record.kind === "change") return;
    const { kind, pins: server, tool, tools = {}, complete } = record;
    const book: Book = this.books.get(server) ?? { tools: new Map() };
    this.books.set(server, kind === "forget" && tool === undefined ? { tools: new Map(), wasForgotten: true } : book);
    if (tool !== undefined) book.tools.set(tool, undefined);
    if (complete || kind === "late") book.completed = record;
    for (const [name, digest] of Object.entries(tools)) {
      const trusted = kind === "accept" ? book.tools.get(name)?.trusted : new Set<string>();
      if (kind !== "late") trusted?.add(digest);
      book.tools.set(name, { digest, trusted, last: record });
    }
  }

  async *mismatches(): AsyncGenerator<Mismatch> {
    for await (const { key, owner, row } of paced(this.image.entries("pin"))) {
      const { id, tool } = row;
      if (!this.image.get("server", owner))
        yield edited({ chain: GATE }, `The stored pin of \`${tool}\` has lost its server`);
      const book = this.books.get(owner);
      const recorded = book?.tools.get(tool);
      const isInPlace = key === id && (isAltered(tool) ? id.startsWith(`${owner}/`) : id === pinId(owner, tool));
      const isShared = isAltered(tool) && this.counts.get(`${owner} ${tool}`) !== 1;
      const mayBePruned = this.image.isPruned && !book?.wasForgotten && !book?.tools.has(tool);
      if (isInPlace && (recorded ? isShared || bearsOut(recorded, row) : mayBePruned)) continue;
      yield unfounded(`pin of \`${tool}\``, recorded?.last);
    }
    for await (const [server, { tools, completed }] of paced(this.books)) {
      if (completed && !this.image.get("server", server)?.complete) {
        yield edited(completed, `The stored server \`${server}\` would have new tools pinned unread`);
      }
      for (const [tool, recorded] of tools) {
        if (!recorded || this.counts.has(`${server} ${tool}`)) continue;
        yield edited(recorded.last, `The stored state no longer holds this pin of \`${tool}\``);
      }
    }
  }
}

function bearsOut({ digest, trusted, last }: Recorded, { pinned, late, former }: Pin): boolean {
  return (
    pinned.digest === digest &&
    Boolean(late) === (last.kind === "late") &&
    former.every((version) => trusted?.has(version.digest) ?? true)
  );
}
