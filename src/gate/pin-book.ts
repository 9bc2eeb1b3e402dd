import { parseWrittenJson } from "../base/json/parse.ts";
import type { Json, JsonObject } from "../base/json/value.ts";
import { sha256 } from "../ledger/chain.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { definitionKey, pinId, standingOf } from "../ledger/pins.ts";
import { type ListedTool, type Page, type Sighted, sight } from "../ledger/sightings.ts";
import { runById } from "../ledger/standing.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import { compileListedSchema } from "../policy/json-schema/listed.ts";
import { maskAndAbridge } from "./abridge.ts";
import { digestOf, nameOf, storedForm, withoutProse } from "./definitions.ts";
import { isPinning } from "./handling.ts";
import type { Level, PinnedTool } from "./judged-call.ts";
import type { Sighting } from "./run-gate.ts";

const MAX_REMEMBERED = 4096;

/** Whose pins these are. */
export interface Holder {
  /** The run's id and name. */
  id: string;
  run: string;
  origin: PolicyOrigin;
  /** A digest of the server's command or address. */
  upstream: string | undefined;
  /** For a sidecar's visitor: the name of its credential's run. */
  realm: string | undefined;
}

/** One gate's dealings with pins. What it remembers is only a guess, which each admission's transaction confirms. */
export class PinBook {
  private readonly ledger: Ledger;
  private readonly holder: Holder;
  private readonly remembered = new Map<string, PinnedTool & { named: string | undefined }>();
  /** By digest. The ledger's copies are masked, and may be cut. A sidecar has too many visitors to keep theirs. */
  private readonly exactSchemas = new Map<string, Json | undefined>();

  constructor(ledger: Ledger, holder: Holder) {
    this.ledger = ledger;
    this.holder = holder;
  }

  async sight(
    levels: readonly Level[],
    server: string | undefined,
    tools: readonly JsonObject[],
    complete: boolean,
  ): Promise<Sighting[]> {
    const pinning = levels.filter(isPinning);
    if (pinning.length === 0) return tools.map((tool) => ({ state: "pinned", digest: digestOf(tool) }));
    const id = this.serverId(server);
    const listed = tools.map((tool) => this.listed(id, tool));
    const sighted = await this.ledger.transact((tx, now) => {
      const page = { server: this.describe(id, server), upstream: this.holder.upstream, tools: listed, complete };
      return sight(tx, runById(tx, this.holder.id), page, now);
    });
    const enforcing = pinning.filter(({ loaded }) => loaded.error || loaded.policy.data.mode === "enforce");
    return tools.map((tool, index) => {
      const found = sighted[index] as Sighted;
      const shown = found.state === "pinned" ? undefined : standIn(tool, found, server, enforcing);
      return { state: found.state, digest: (listed[index] as ListedTool).digest, ...(shown && { shown }) };
    });
  }

  /** How the tool stood when it was last looked up. */
  recall(server: string | undefined, tool: string, listed: string | null): PinnedTool | undefined {
    const known = this.remembered.get(tool);
    return known && known.named === server && known.claim.listed === listed ? known : undefined;
  }

  forget(tool: string): void {
    this.remembered.delete(tool);
  }

  async lookUp(server: string | undefined, tool: string, listed: string | null): Promise<PinnedTool> {
    const id = this.serverId(server);
    const listing = { server: id, pin: pinId(id, tool), listed };
    const { standing, text } = await this.ledger.read((view) => {
      const found = standingOf(view, listing);
      return {
        standing: found,
        text: found.digest && view.get("definition", definitionKey(listing.pin, found.digest)),
      };
    });
    const given = text && (this.exactSchemas.get(standing.digest ?? "") ?? readDefinition(text).inputSchema);
    const schema = given ? await compileListedSchema(given) : undefined;
    const known = { named: server, claim: { ...listing, standing }, schema, late: standing.state === "late" };
    if (this.remembered.size >= MAX_REMEMBERED) this.remembered.clear();
    if (tool.length <= MAX_REMEMBERED) this.remembered.set(tool, known);
    return known;
  }

  /**
   * A name outlasts a change of command, and means one server only within a project. A sidecar has one policy for
   * all its visitors' projects, so there the credential's run stands for the project.
   */
  private serverId(server: string | undefined): string {
    const { origin, upstream, realm } = this.holder;
    const place = realm ?? ["path" in origin ? origin.path : origin.folder, origin.projects];
    return sha256(JSON.stringify([place, server, server === undefined && upstream])).slice(0, 16);
  }

  private describe(id: string, server: string | undefined): Page["server"] {
    const { run, origin, realm } = this.holder;
    const named = { id, run, server: server && maskAndAbridge(server) };
    if (realm !== undefined) return { ...named, realm, isVisitor: true };
    const policy = "path" in origin ? origin.path : undefined;
    return { ...named, realm: JSON.stringify([policy, origin.projects]), policy, projects: origin.projects };
  }

  private listed(server: string, definition: JsonObject): ListedTool {
    const name = nameOf(definition);
    const digest = digestOf(definition);
    const stored = (room: number) => storedForm(definition, room);
    if (this.exactSchemas.size >= MAX_REMEMBERED) this.exactSchemas.clear();
    if (this.holder.realm === undefined) this.exactSchemas.set(digest, definition.inputSchema);
    return { pin: pinId(server, name), tool: maskAndAbridge(name), digest, stored };
  }
}

const readDefinition = (text: string) => parseWrittenJson(text) as JsonObject;

/** What the model gets for a tool that the operator has yet to accept, unless it may have the server's own words. */
function standIn(
  listed: JsonObject,
  { state, pinned, late }: Sighted,
  server: string | undefined,
  enforcing: readonly Level[],
): JsonObject | undefined {
  if (enforcing.length === 0) return undefined;
  const name = nameOf(listed);
  const isExpected = enforcing.every(({ loaded }) => !loaded.error && loaded.policy.toolRule(server, name).isNamed);
  if (state === "late") return isExpected ? undefined : withoutProse(name, listed);
  if (pinned === undefined) return withoutProse(name, {});
  return late && !isExpected ? withoutProse(name, readDefinition(pinned)) : { ...readDefinition(pinned), name };
}
