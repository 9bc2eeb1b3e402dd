import { GatelatchError } from "../base/errors.ts";
import { parseWrittenJson } from "../base/json/parse.ts";
import type { JsonObject } from "../base/json/value.ts";
import type { Acceptance, PinChange, ServerPins } from "../base/pins.ts";
import { enact, gateRow } from "./chain.ts";
import { definitionKey, hasChanged, removeServer, savePin } from "./pins.ts";
import { iso } from "./record.ts";
import type { Act, Pin, PinnedServer, Tx, Version, View } from "./tables.ts";

// What the operator can see of pins, and do about them.

const MAX_FORMER = 3;

function serverById(view: View, id: string): PinnedServer {
  const server = view.get("server", id);
  if (server) return server;
  throw new GatelatchError("not_found", `No server's pins have the id \`${id}\`. \`gatelatch pins\` lists them.`);
}

export function listPins(view: View): ServerPins[] {
  return view.list("server").map(({ id, server, run, policy, projects, pinnedAt }) => ({
    id,
    server,
    run,
    policy,
    projects,
    pinnedAt: iso(pinnedAt),
    tools: view.list("pin", id).map((pin) => ({
      tool: pin.tool,
      state: hasChanged(pin) ? "changed" : pin.late ? "late" : "pinned",
      digest: pin.pinned.digest,
    })),
  }));
}

/** For each tool, its versions come oldest first. */
export function pinChanges(view: View, only?: string): PinChange[] {
  const servers = only === undefined ? view.list("server") : [serverById(view, only)];
  return servers.flatMap((server) => view.list("pin", server.id).flatMap((pin) => changesOf(view, server, pin)));
}

const waiting = ({ late, pinned, offered }: Pin) => (late ? [pinned, ...offered] : offered);

function changesOf(view: View, { id, server, run }: PinnedServer, pin: Pin): PinChange[] {
  const read = ({ digest }: Version) =>
    parseWrittenJson(view.get("definition", definitionKey(pin.id, digest)) ?? "{}") as JsonObject;
  return waiting(pin).map((version) => ({
    id,
    server,
    run,
    tool: pin.tool,
    state: version === pin.pinned ? "late" : "changed",
    digest: version.digest,
    seenAt: iso(version.seenAt),
    before: pin.late ? undefined : read(pin.pinned),
    after: read(version),
    reverted: version.reverted,
    cut: version.cut,
  }));
}

/** Pins exactly the definition that has this digest. */
export function acceptPin(tx: Tx, { server: id, tool, digest }: Acceptance, { at, by }: Act): void {
  const { server } = serverById(tx, id);
  const isMeant = (version: Version) => version.digest === digest;
  const pin = tx.list("pin", id).find((each) => each.tool === tool && waiting(each).some(isMeant));
  const version = pin && waiting(pin).find(isMeant);
  if (!pin || !version) {
    throw new GatelatchError("refused", `That version of \`${tool}\` is not waiting to be accepted. Look at it again.`);
  }
  if (version.cut) {
    const advice = "To trust the server as it now stands, forget its pins.";
    throw new GatelatchError("refused", `\`${tool}\` is too large to have been shown whole. ${advice}`);
  }
  const outgoing = pin.late ? [] : [{ digest: pin.pinned.digest, upstream: pin.pinned.upstream }];
  savePin(tx, id, pin.id, {
    ...pin,
    pinned: { ...version, reverted: undefined },
    late: undefined,
    // Older versions have been passed over. A connection that still has one will list it again.
    offered: pin.offered.slice(pin.offered.indexOf(version) + 1),
    former: [...pin.former, ...outgoing].slice(-MAX_FORMER),
  });
  enact(tx, gateRow(tx), at, { kind: "accept", by, pins: id, server, tools: Object.fromEntries([[tool, digest]]) });
}

/** A forgotten server is pinned afresh when it is next seen. A forgotten tool is then a late one. */
export function forgetPins(tx: Tx, id: string, tool: string | undefined, { at, by }: Act): void {
  const { server } = serverById(tx, id);
  if (tool === undefined) removeServer(tx, id);
  else {
    const pins = tx.list("pin", id).filter((pin) => pin.tool === tool);
    if (pins.length === 0) throw new GatelatchError("not_found", `No tool \`${tool}\` is pinned for that server.`);
    for (const pin of pins) savePin(tx, id, pin.id, undefined);
  }
  enact(tx, gateRow(tx), at, { kind: "forget", by, pins: id, server, tool });
}
