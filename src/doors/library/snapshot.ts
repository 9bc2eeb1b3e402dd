import { types } from "node:util";
import { MAX_DEPTH, MAX_NUMBER_LENGTH } from "../../base/json/parse.ts";
import { fieldPath, type Json, readNumber } from "../../base/json/value.ts";

/** Roughly the characters that a value may take as JSON. A part that is shared counts each time it is met. */
const MAX_SIZE = 64 << 20;
const SIZE_OF_A_VALUE = 32;
const MAX_BIGINT = 10n ** BigInt(MAX_NUMBER_LENGTH - 1);
const ADVICE = "Pass only plain objects, arrays, text, finite numbers, BigInts, Dates, booleans and null.";

/** Says which part of a value could not be judged as the tool would see it. */
export class SnapshotError extends Error {
  override name = "SnapshotError";
}

export interface Snapshot<Value> {
  /** A deep-frozen copy. */
  value: Value;
  /** The same data for the judge: a BigInt is an exact number, and a Date its ISO text. */
  json: Json;
}

/**
 * Copies a value, reading each of its members once, so that no getter, proxy or later change can make what runs differ
 * from what was judged. Members that are undefined, hidden or keyed by a symbol are in neither.
 */
export function snapshot<Value>(original: Value, name: string): Snapshot<Value> {
  const copier = new Copier();
  try {
    const value = copier.copy(original);
    return { value: value as Value, json: copier.isJson ? (value as Json) : toJson(value) };
  } catch (error) {
    const place = copier.keys.reduce<string>(fieldPath, name);
    // What a getter throws could hold anything, so it is not repeated.
    const problem = error instanceof SnapshotError ? error.message : `threw an error when it was read. ${ADVICE}`;
    throw new SnapshotError(`\`${place}\` ${problem}`);
  }
}

class Copier {
  /** The way to the value in hand. */
  keys: (string | number)[] = [];
  isJson = true;
  private room = MAX_SIZE;

  copy(value: unknown): unknown {
    this.take(typeof value === "string" ? SIZE_OF_A_VALUE + value.length : SIZE_OF_A_VALUE);
    if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
    // Adding zero turns -0, which records cannot show, into 0.
    if (typeof value === "number" && Number.isFinite(value)) return value + 0;
    if (typeof value === "bigint") return this.copyBigInt(value);
    if (typeof value !== "object") throw unfit(typeof value === "number" || !value ? `${value}` : `a ${typeof value}`);
    if (this.keys.length >= MAX_DEPTH) this.refuseWhole(`holds itself, or is nested over ${MAX_DEPTH} levels deep.`);
    if (Array.isArray(value)) return Object.freeze(this.copyItems(value));
    const prototype = Object.getPrototypeOf(value);
    // Another realm, such as a test runner's, has an `Object.prototype` of its own.
    if (prototype === null || Object.getPrototypeOf(prototype) === null) return Object.freeze(this.copyMembers(value));
    if (types.isDate(value)) return Object.freeze(this.copyDate(value));
    throw unfit(`an instance of \`${prototype.constructor?.name || "a class"}\``);
  }

  private copyItems(items: unknown[]): unknown[] {
    const copy: unknown[] = [];
    for (let index = 0, { length } = items; index < length; index++) {
      this.keys.push(index);
      copy.push(this.copy(items[index]));
      this.keys.pop();
    }
    return copy;
  }

  private copyMembers(members: object): object {
    const copy: Record<string, unknown> = {};
    for (const key of Object.keys(members)) {
      this.take(key.length);
      this.keys.push(key);
      const member = (members as Record<string, unknown>)[key];
      if (member !== undefined) {
        // Assigning `__proto__` would set the prototype, and hide the member from the judge.
        if (key === "__proto__") Object.defineProperty(copy, key, { value: this.copy(member), enumerable: true });
        else copy[key] = this.copy(member);
      }
      this.keys.pop();
    }
    return copy;
  }

  private copyBigInt(value: bigint): bigint {
    if (value >= MAX_BIGINT || value <= -MAX_BIGINT) throw unfit(`a BigInt of ${MAX_NUMBER_LENGTH} digits or more`);
    this.take(String(value).length);
    this.isJson = false;
    return value;
  }

  private copyDate(date: Date): Date {
    const copy = new FrozenDate(Date.prototype.getTime.call(date));
    if (Number.isNaN(copy.getTime())) throw unfit("an invalid Date");
    this.isJson = false;
    return copy;
  }

  private take(size: number): void {
    this.room -= size;
    if (this.room < 0) this.refuseWhole(`is larger than ${MAX_SIZE >> 20} MiB. Send it in parts.`);
  }

  private refuseWhole(problem: string): never {
    this.keys = [];
    throw new SnapshotError(problem);
  }
}

function unfit(what: string): SnapshotError {
  return new SnapshotError(`is ${what}, which cannot be judged. ${ADVICE}`);
}

/** `Object.freeze` leaves a Date's setters working. */
class FrozenDate extends Date {
  static {
    const value = () => {
      throw new TypeError("This Date has been judged and cannot be changed. Copy it with `new Date(date)`.");
    };
    for (const name of Object.getOwnPropertyNames(Date.prototype)) {
      if (name.startsWith("set")) Object.defineProperty(FrozenDate.prototype, name, { value });
    }
  }
}

function toJson(value: unknown): Json {
  if (typeof value === "bigint") return readNumber(String(value));
  if (typeof value !== "object" || value === null) return value as Json;
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(toJson);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, toJson(member)]));
}
