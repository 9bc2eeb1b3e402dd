import { sha256 } from "../chain.ts";
import type { Image } from "../image.ts";
import { paced } from "../paced.ts";
import { definitionKey, digestsOf } from "../pins.ts";
import { type Mismatch, type Noted, type RowCheck, unfounded } from "./check.ts";

/** A definition that a pin refers to. */
interface Kept {
  server: string;
  tool: string;
  key: string;
  isOffered: boolean;
  /** The record that last kept its text, with that text's digest if it gives one. */
  last?: { chain: string; seq: number; text: string | undefined };
}

/** Finds an edit to the text of a definition, which the operator and the model read, and which calls are held to. */
export class Definitions implements RowCheck {
  private readonly image: Image;
  /** By server and digest. */
  private readonly kept = new Map<string, Kept>();
  /** Servers with a record that has no `texts`. Of a tool that was listed several times over, it names one version. */
  private readonly vague = new Set<string | undefined>();

  constructor(image: Image) {
    this.image = image;
  }

  async gather(): Promise<void> {
    for await (const { owner: server, row } of paced(this.image.entries("pin"))) {
      for (const digest of digestsOf(row)) {
        const isOffered = row.offered.some((version) => version.digest === digest);
        this.kept.set(`${server} ${digest}`, { server, tool: row.tool, key: definitionKey(row.id, digest), isOffered });
      }
    }
  }

  note(record: Noted): void {
    if (record.kind !== "pin" && record.kind !== "late" && record.kind !== "change") return;
    const { chain, seq, pins, texts, tools = {} } = record;
    if (!texts) this.vague.add(pins);
    for (const digest of texts ? Object.keys(texts) : Object.values(tools)) {
      const kept = this.kept.get(`${pins} ${digest}`);
      if (kept) kept.last = { chain, seq, text: texts?.[digest] };
    }
  }

  async *mismatches(): AsyncGenerator<Mismatch> {
    for await (const { server, tool, key, isOffered, last } of paced(this.kept.values())) {
      const isAltered = last?.text !== undefined && last.text !== sha256(this.image.get("definition", key) ?? "");
      const isMadeUp = !last && isOffered && !this.image.isPruned && !this.vague.has(server);
      if (isAltered || isMadeUp) yield unfounded(`definition of \`${tool}\``, last);
    }
  }
}
