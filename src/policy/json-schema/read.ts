import { fieldPath, isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { closest } from "../../base/suggest.ts";
import { compare } from "../cel/numbers.ts";
import { compilePattern, type Pattern } from "../cel/pattern.ts";
import { Fault, startWork } from "../cel/work.ts";
import { type Context, KEYWORDS } from "./keywords.ts";
import { Node, TYPE_NAMES } from "./node.ts";
import { few } from "./place.ts";

const MAX_NODES = 20_000;
const MAX_BRANCH_DEPTH = 32;
/** Of all of one schema's patterns together. */
const MAX_PATTERN_COST = 100_000;

const RANGES = [
  ["minimum", "maximum"],
  ["minLength", "maxLength"],
  ["minItems", "maxItems"],
  ["minProperties", "maxProperties"],
] as const;

const HINTS = new Map([
  ["optional", "Inside a schema, a field is optional unless `required` lists it"],
  ["role", "Give a nested field its role under the tool's `roles`, by its dotted path"],
  ["nullable", 'Add `"null"` to `type`'],
  ["min", "Did you mean `minimum`, `minLength` or `minItems`?"],
  ["max", "Did you mean `maximum`, `maxLength` or `maxItems`?"],
]);

/** One schema inside a document. */
export interface Part {
  node: Node;
  path: string;
  /** Whether any of its keywords could not be read. */
  isFlawed?: true;
}

/**
 * Turns a schema into nodes. A keyword that cannot be enforced is left out, and said so in `problems`.
 * With `isRead`, the keywords that fail that test are passed over.
 */
export async function readSchema(
  schema: Json,
  isRead: (keyword: string) => boolean = (keyword) => !keyword.startsWith("x-"),
): Promise<{ root: Node; parts: ReadonlyMap<JsonObject, Part>; problems: string[] }> {
  const reader = new Reader(schema);
  return { root: await reader.read(isRead), parts: reader.found, problems: reader.problems };
}

class Reader {
  readonly problems: string[] = [];
  private readonly document: Json;
  /** It grows while it is read through, so references need no recursion. */
  readonly found = new Map<JsonObject, Part>();
  private anchors: Map<string, JsonObject> | undefined;
  private patternCost = 0;

  constructor(document: Json) {
    this.document = document;
  }

  async read(isRead: (keyword: string) => boolean): Promise<Node> {
    const root = isJsonObject(this.document) ? this.nodeOf(this.document, "") : constant(this.document === true);
    for (const [schema, part] of this.found) {
      const { node, path } = part;
      for (const [name, value] of Object.entries(schema)) {
        if (isRead(name)) await this.readKeyword(name, value, schema, part);
      }
      node.isComposite = node.branches.length > 0;
      for (const [least, most] of RANGES) {
        if (node[least] === undefined || node[most] === undefined || compare(node[least], node[most]) <= 0) continue;
        this.report(path, least, `it is above \`${most}\`, so nothing can pass`);
      }
    }
    const depths = new Map<Node, number>();
    const endless = [...this.found.values()].find(({ node }) => branchDepth(node, depths, 0) > MAX_BRANCH_DEPTH);
    if (!endless) return root;
    this.report(endless.path, "$ref", `it leads back to itself, or through over ${MAX_BRANCH_DEPTH} schemas`);
    return constant(false);
  }

  private async readKeyword(name: string, value: Json, schema: JsonObject, part: Part): Promise<void> {
    const { node, path } = part;
    const keyword = KEYWORDS.get(name);
    const here = within(path, name);
    const context: Context = {
      node,
      schema,
      child: (child, key) => this.nodeOf(child, key === undefined ? here : fieldPath(here, key)),
      resolve: (reference) => this.nodeOf(this.target(reference), reference),
      pattern: (source) => this.pattern(source),
    };
    try {
      if (!keyword) throw new Fault(`there is no such keyword. ${adviceOn(name)}`);
      const { about, needs } = keyword;
      if (name === "$id" && schema !== this.document) throw new Fault("only the outermost schema may have one");
      if (needs && !Object.hasOwn(schema, needs)) throw new Fault(`it does nothing without \`${needs}\``);
      startWork();
      await keyword.read(value, context);
      if (!about) return;
      node.about.add(about);
      const types = [schema.type ?? about].flat().map((type) => (type === "integer" ? "number" : type));
      if (!types.includes(about)) throw new Fault(`it applies only to ${TYPE_NAMES[about]}, which \`type\` rules out`);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      part.isFlawed = true;
      this.report(path, name, error.message);
    }
  }

  private report(path: string, keyword: string, reason: string): void {
    this.problems.push(`${few([within(path, keyword)])} cannot be used: ${reason}${reason.endsWith("?") ? "" : "."}`);
  }

  private nodeOf(schema: Json, path: string): Node {
    if (typeof schema === "boolean") return constant(schema);
    if (!isJsonObject(schema)) throw new Fault(`${few([path])} must be a schema, such as \`{ type: string }\``);
    if (this.found.size >= MAX_NODES) throw new Fault(`the schema has over ${MAX_NODES} parts`);
    const entry = this.found.get(schema) ?? { node: new Node(), path };
    this.found.set(schema, entry);
    return entry.node;
  }

  private target(reference: string): Json {
    if (!reference.startsWith("#"))
      throw new Fault("nothing is fetched. Put the schema in `$defs`, and use `#/$defs/NAME`");
    const [anchor, ...steps] = decode(reference.slice(1)).split("/");
    if (anchor) this.anchors ??= findAnchors(this.document, new Map());
    let value = anchor ? this.anchors?.get(anchor) : this.document;
    for (const step of steps) {
      const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
      const holder = value as JsonObject;
      value = typeof holder === "object" && holder !== null && Object.hasOwn(holder, key) ? holder[key] : undefined;
    }
    if (value === undefined) throw new Fault(`${few([reference])} points at nothing`);
    return value;
  }

  private async pattern(source: string): Promise<Pattern> {
    if (this.patternCost > MAX_PATTERN_COST) throw new Fault("the schema's patterns are too large in all");
    this.patternCost += source.length;
    const pattern = await compilePattern(source, "javascript");
    this.patternCost += pattern.cost;
    return pattern;
  }
}

export function constant(passes: boolean): Node {
  const node = new Node();
  node.isNever = !passes;
  return node;
}

function within(path: string, keyword: string): string {
  return path ? `${path}.${keyword}` : keyword;
}

function adviceOn(name: string): string {
  const meant = closest(name, [...KEYWORDS.keys(), "optional", "role"]);
  return HINTS.get(name) ?? (meant ? `Did you mean \`${meant}\`?` : "To describe an object's fields, use `properties`");
}

function decode(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    throw new Fault("it has a stray `%`. Write that as `%25`");
  }
}

function findAnchors(value: Json, anchors: Map<string, JsonObject>): Map<string, JsonObject> {
  if (isJsonObject(value) && typeof value.$anchor === "string") anchors.set(value.$anchor, value);
  if (isJsonObject(value) || Array.isArray(value)) for (const each of Object.values(value)) findAnchors(each, anchors);
  return anchors;
}

/** The longest chain of schemas that apply to one value. A cycle has no end. */
function branchDepth(node: Node, known: Map<Node, number>, above: number): number {
  if (above > MAX_BRANCH_DEPTH) return Number.POSITIVE_INFINITY;
  let depth = known.get(node);
  if (depth !== undefined) return depth;
  known.set(node, Number.POSITIVE_INFINITY);
  depth = node.branches.reduce((most, branch) => Math.max(most, 1 + branchDepth(branch, known, above + 1)), 0);
  known.set(node, depth);
  return depth;
}
