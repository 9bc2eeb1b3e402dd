import { ExactNumber, isJsonObject, type Json } from "../../base/json/value.ts";
import type { Settings } from "../../policy/edit/flow.ts";
import { CUT, MASKED } from "../history/past-call.ts";
import { isWritable } from "./entries.ts";
import { isMoney, isQuantity } from "./names.ts";

/** Objects deeper than this, or with more different keys, are data and not a list of fields. */
const MAX_DEPTH = 4;
const MAX_NESTED_FIELDS = 30;
export const MAX_FIELDS = 200;
/** A limit leaves this much room above the largest value seen, before it is rounded up to one digit. */
const HEADROOM = 2;
/** Anything larger is an id or a time. */
const LARGEST_QUANTITY = 1e9;
const LARGEST_AMOUNT = 1e14;
const DECIMAL = /^-?\d{1,14}(?:\.\d+)?$/;
const MASKED_BY_NAME = /^\[gatelatch:masked (?:password|named-secret)\]$/;
const TYPES = ["string", "number", "boolean", "array", "object", "null"] as const;

type Type = (typeof TYPES)[number];

function typeOf(value: Json): Type {
  if (value instanceof ExactNumber) return "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as Type);
}

export function isFieldName(name: string): boolean {
  return name !== "<<" && name !== "__proto__" && name.length <= 200 && isWritable(name);
}

/** Under four times the value, so that ten times the largest never passes. */
export function limitAbove(value: number): number {
  if (value <= 0) return 1;
  const [digits = "", exponent] = (value * HEADROOM).toExponential(12).split("e");
  return Number(`${Math.ceil(Number(digits))}e${exponent}`);
}

/** What has stood at one place in a tool's arguments. It keeps no text. */
export class Shape {
  count = 0;
  readonly types = new Set<Type>();
  readonly members = new Map<string, Shape>();
  /** Whether it had the role `secret`. */
  isSecret = false;
  /** Of the numbers in calls that no person had to approve. */
  largestFree = Number.NEGATIVE_INFINITY;
  private least = 0;
  private largest = 0;
  private isUnbounded = false;
  private hasWords = false;
  private items: Shape | undefined;
  private isOpen = false;
  private readonly name: string;
  private readonly depth: number;

  constructor(name = "", depth = 0) {
    this.name = name;
    this.depth = depth;
  }

  add(value: Json, isFree: boolean): void {
    this.count++;
    const type = typeOf(value);
    this.types.add(type);
    if (type === "number" || (typeof value === "string" && DECIMAL.test(value))) this.addNumber(Number(value), isFree);
    else if (typeof value === "string") {
      this.hasWords = true;
      this.isSecret ||= value === `${MASKED}secret]`;
      // A number under a name such as `pin` is masked too.
      this.isUnbounded ||= MASKED_BY_NAME.test(value) || (this.isSecret && !isQuantity(this.name));
      if (this.isUnbounded) this.types.add("number");
    } else if (this.depth >= MAX_DEPTH) this.isOpen = true;
    else if (Array.isArray(value)) {
      this.items ??= new Shape(this.name, this.depth + 1);
      for (const item of value) if (!(typeof item === "string" && item.startsWith(CUT))) this.items.add(item, isFree);
    } else if (isJsonObject(value)) {
      for (const [name, member] of Object.entries(value)) this.member(name)?.add(member, isFree);
    }
  }

  get holdsOnlyText(): boolean {
    const isText = (type: Type) => type === "string" || (type === "array" && this.items?.holdsOnlyText === true);
    return [...this.types].every(isText);
  }

  /** For an amount that is sent as text, which a schema cannot bound. */
  get limitOfText(): number | undefined {
    const isAmount = this.types.size === 1 && this.types.has("string") && !this.hasWords && isMoney(this.name);
    return isAmount ? limitAbove(this.largest) : undefined;
  }

  /** With `mayBeNull`, null is accepted although it was never seen here. */
  schema(mayBeNull = false): Settings {
    // A field that was only ever null says nothing of what it is for.
    const isBlank = this.types.size === 1 && this.types.has("null");
    const seen = TYPES.filter((type) => this.types.has(type) || (type === "null" && mayBeNull));
    const types = isBlank ? ["string", "boolean", "null"] : seen;
    const isClosed = this.types.has("object") && !this.isOpen && this.members.size > 0;
    const properties = [...this.members].map(([name, member]) => [name, member.schema()]);
    return {
      type: types.length === 1 ? types[0] : types,
      ...this.range(),
      items: this.items?.count ? this.items.schema() : undefined,
      properties: isClosed ? Object.fromEntries(properties) : undefined,
    };
  }

  private range(): Settings {
    const reach = Math.max(this.largest, -this.least);
    const isBounded = isQuantity(this.name) && reach < (isMoney(this.name) ? LARGEST_AMOUNT : LARGEST_QUANTITY);
    if (!this.types.has("number") || !isBounded || this.isUnbounded) return {};
    return { minimum: this.least < 0 ? -limitAbove(-this.least) : 0, maximum: limitAbove(this.largest) };
  }

  private addNumber(value: number, isFree: boolean): void {
    this.least = Math.min(this.least, value);
    this.largest = Math.max(this.largest, value);
    if (isFree) this.largestFree = Math.max(this.largestFree, value);
  }

  private member(name: string): Shape | undefined {
    const known = this.members.get(name);
    if (known) return known;
    const isField = this.depth === 0 || /^[A-Za-z_][\w-]{0,39}$/.test(name);
    if (!isField || !isFieldName(name) || this.members.size >= (this.depth === 0 ? MAX_FIELDS : MAX_NESTED_FIELDS)) {
      this.isOpen = true;
      return undefined;
    }
    const member = new Shape(name, this.depth + 1);
    this.members.set(name, member);
    return member;
  }
}
