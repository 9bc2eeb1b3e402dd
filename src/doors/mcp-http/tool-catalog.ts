import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { envelopeOf, nextCursorOf } from "../mcp/protocol.ts";
import { resultIn } from "../mcp/server-message.ts";
import type { MirroredArgument } from "./mirror.ts";

const MARK = "x-mcp-header";
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const MIRRORABLE = new Set<Json | undefined>(["string", "integer", "boolean"]);
/** Keywords whose keys are names, and keywords that hold data. In neither is a key a keyword. */
const NAMED_SCHEMAS = new Set(["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]);
const DATA = new Set(["const", "default", "enum", "examples"]);
const MAX_PAGES = 1000;
const MAX_TOOLS = 100_000;
/** Milliseconds: for a list, and after one that stalled, before a call that has not failed waits for another. */
const LIST_TIMEOUT = 10_000;
const REST = 30_000;

/** Sends a `tools/list` of the proxy's own, and gives the reply's line unless the request fails or is aborted. */
export type ListTools = (params: object, signal: AbortSignal) => Promise<Buffer | undefined>;

/** Knows which arguments each tool mirrors in headers. It learns from passing lists, and asks when it must. */
export class ToolCatalog {
  private readonly list: ListTools;
  private readonly tools = new Map<string, MirroredArgument[]>();
  private refreshing: Promise<void> | undefined;
  private restUntil = 0;

  constructor(list: ListTools) {
    this.list = list;
  }

  /** Learns from a `tools/list` result. Says, for each tool in it, whether its marks are valid. */
  note(result: JsonObject | undefined): boolean[] {
    if (!Array.isArray(result?.tools)) return [];
    if (this.tools.size > MAX_TOOLS) this.tools.clear();
    return result.tools.map((tool) => {
      if (!isJsonObject(tool) || typeof tool.name !== "string") return true;
      const mirrored = mirroredArguments(tool.inputSchema);
      this.tools.set(tool.name, mirrored ?? []);
      return mirrored !== undefined;
    });
  }

  /** For the tool that a `tools/call` names. `fresh` asks the server even about a tool that is known. */
  async mirroredBy(call: JsonObject, fresh = false): Promise<MirroredArgument[]> {
    const name = call.name as string;
    if (fresh || (!this.tools.has(name) && performance.now() >= this.restUntil)) {
      this.refreshing ??= this.refresh(envelopeOf(call)).finally(() => {
        this.refreshing = undefined;
      });
      await this.refreshing;
    }
    return this.tools.get(name) ?? [];
  }

  private async refresh(envelope: JsonObject): Promise<void> {
    const signal = AbortSignal.timeout(LIST_TIMEOUT);
    const asked = new Set<string | undefined>();
    for (let cursor: string | undefined; !asked.has(cursor) && asked.size < MAX_PAGES && !signal.aborted; ) {
      asked.add(cursor);
      const reply = await this.list({ ...envelope, cursor }, signal);
      if (signal.aborted) this.restUntil = performance.now() + REST;
      const result = reply && resultIn(reply);
      this.note(result);
      cursor = nextCursorOf(result);
    }
  }
}

/** Undefined if any mark is invalid: misspelt, repeated, on the wrong type, or not reached by `properties` alone. */
export function mirroredArguments(inputSchema: Json | undefined): MirroredArgument[] | undefined {
  const found = new Map<string, MirroredArgument>();
  const pending: [schema: Json | undefined, path: string[] | undefined][] = [[inputSchema, []]];
  for (const [schema, path] of pending) {
    if (Array.isArray(schema)) for (const item of schema) pending.push([item, undefined]);
    if (!isJsonObject(schema)) continue;
    const mark = schema[MARK];
    if (mark !== undefined) {
      if (typeof mark !== "string" || !TOKEN.test(mark) || !path?.length || !isMirrorable(schema.type))
        return undefined;
      const header = `mcp-param-${mark.toLowerCase()}`;
      if (found.has(header)) return undefined;
      found.set(header, { header, path });
    }
    for (const [keyword, value] of Object.entries(schema)) {
      if (NAMED_SCHEMAS.has(keyword) && isJsonObject(value)) {
        for (const [name, child] of Object.entries(value))
          pending.push([child, keyword === "properties" && path ? [...path, name] : undefined]);
      } else if (!DATA.has(keyword)) pending.push([value, undefined]);
    }
  }
  return [...found.values()];
}

function isMirrorable(type: Json | undefined): boolean {
  return [type].flat().every((name) => name === "null" || MIRRORABLE.has(name));
}
