import { badUsage } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/value.ts";
import type { RunGate } from "../../gate/run-gate.ts";
import { problemOf } from "./calls.ts";
import { snapshot } from "./snapshot.ts";
import type { ToolDefinition } from "./types.ts";

/** Gives the digest of the definition that a call's tool had when it was loaded, for the gate to hold against its pin. */
export type Listed = (gate: RunGate, server: string | undefined) => Promise<string | null>;

export type NamedDefinition = ToolDefinition & { name: string };

/** A definition in the form in which an MCP server lists it. */
export function toListing(definition: NamedDefinition): JsonObject {
  try {
    return snapshot(definition, "definition").json as JsonObject;
  } catch (error) {
    throw badUsage(`The definition of \`${definition.name}\` cannot be pinned: ${problemOf(error)}`);
  }
}

/** For one tool by itself, which is pinned at its first call. */
export function listedAlone(name: string, definition: ToolDefinition): Listed {
  const listing = toListing({ ...definition, name });
  const digests = new Map<string | undefined, string | null>();
  return async (gate, server) => {
    if (!digests.has(server)) digests.set(server, (await gate.sight(server, [listing], false))[0]?.digest ?? null);
    return digests.get(server) ?? null;
  };
}
