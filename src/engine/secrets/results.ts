// Masks the recognised secrets in what a tool returns, and leaves everything else as it is.
import { withMarkers } from "./marker.ts";
import { ResultReader } from "./result-reader.ts";
import { unscanned } from "./scan.ts";
import type { Secret } from "./secret.ts";

/**
 * JSON text with only its secrets' characters replaced, or undefined if it holds none.
 * Whatever stands under a key in `unmasked` is left alone, at any depth, and in JSON within a string too.
 */
export function maskResultJson(text: string, unmasked: readonly string[]): string | undefined {
  const secrets = new ResultReader(unmasked).inJson(text);
  return secrets.length > 0 ? withMarkers(text, secrets) : undefined;
}

/** For a JSON string as it is written between its quotes, with no name that could bear on it. */
export function holdsSecret(written: string): boolean {
  return new ResultReader([]).inWritten(written, "", false).length > 0;
}

/** Gives a masked stand-in for a stream, and nothing for any other object. */
type StreamMasker = (value: object) => object | undefined;

/** The value itself if it holds no secret, and otherwise a masked copy. The value is never changed. */
export function maskResult<T>(value: T, unmasked: readonly string[], maskStream?: StreamMasker): T {
  if (typeof value !== "string" && typeof value !== "object") return value;
  const masker = new ValueMasker(unmasked, maskStream);
  const masked = masker.mask(value, "", false, 0);
  return masker.hasMasked ? (masked as T) : value;
}

/** What lies deeper is masked unread, since the stack could not hold the way there. */
const MAX_DEPTH = 1000;

type Member = [key: string, value: unknown];

class ValueMasker {
  hasMasked = false;
  private readonly reader: ResultReader;
  /** What stands for each object met so far. One that is still being read has nothing yet, unless it holds itself. */
  private readonly met = new Map<object, unknown>();
  /** Absent within a class instance, whose streams are its own workings, and which a copy could break. */
  private maskStream: StreamMasker | undefined;

  constructor(unmasked: readonly string[], maskStream: StreamMasker | undefined) {
    this.reader = new ResultReader(unmasked);
    this.maskStream = maskStream;
  }

  mask(value: unknown, name: string, isItem: boolean, depth: number): unknown {
    if (this.reader.exempts(name)) return value;
    if (typeof value === "string") return this.marked(value, this.reader.inValue(value, name, isItem));
    if (typeof value !== "object" || value === null) return value;
    if (this.met.has(value)) return this.standIn(value);
    const stream = this.maskStream?.(value);
    if (stream) {
      this.hasMasked = true;
      this.met.set(value, stream);
      return stream;
    }
    if (!isData(value)) return value;
    if (depth > MAX_DEPTH) return this.marked("", unscanned(""));
    this.met.set(value, undefined);
    const masked = this.maskJsonForm(this.maskMembers(value, name, depth), name, isItem, depth);
    this.met.set(value, masked);
    return masked;
  }

  private maskMembers(holder: object, name: string, depth: number): object {
    const isList = Array.isArray(holder);
    const changes = new Map<string, Member>();
    const { maskStream } = this;
    if (maskStream && !isList && !isPlain(holder)) this.maskStream = undefined;
    this.reader.enter(name);
    for (const key of keysOf(holder)) {
      const member = attempt(() => Reflect.get(holder, key));
      const maskedKey = isList ? key : this.marked(key, this.reader.inKey(key));
      const masked = this.mask(member, isList ? name : key, isList, depth + 1);
      if (maskedKey !== key || !Object.is(masked, member)) changes.set(key, [maskedKey, masked]);
    }
    this.reader.leave();
    this.maskStream = maskStream;
    return changes.size > 0 ? fill(this.standIn(holder) as object, holder, changes) : holder;
  }

  /** An object such as a `URL` shows a model more than its members do. If that holds a secret, it takes the object's place. */
  private maskJsonForm(value: { toJSON?: () => unknown }, name: string, isItem: boolean, depth: number): unknown {
    const form = attempt(() => (typeof value.toJSON === "function" ? JSON.parse(JSON.stringify(value)) : undefined));
    const masked = this.mask(form, name, isItem, depth + 1);
    return masked === form ? value : masked;
  }

  private standIn(original: object): unknown {
    const copy =
      this.met.get(original) ?? (Array.isArray(original) ? [] : Object.create(Object.getPrototypeOf(original)));
    this.met.set(original, copy);
    return copy;
  }

  private marked(text: string, secrets: readonly Secret[]): string {
    if (secrets.length === 0) return text;
    this.hasMasked = true;
    return withMarkers(text, secrets);
  }
}

/** Bytes hold no text, and a copy of a stream or a connection would not work. */
function isData(value: object): boolean {
  const isEmitter = "removeListener" in value && typeof value.removeListener === "function";
  return !isEmitter && !ArrayBuffer.isView(value) && !(Symbol.asyncIterator in value);
}

function isPlain(value: object): boolean {
  return (Object.getPrototypeOf(value) ?? Object.prototype) === Object.prototype;
}

function keysOf(holder: object): string[] {
  if (!(holder instanceof Error)) return Object.keys(holder);
  return [...new Set(["name", "message", ...Object.getOwnPropertyNames(holder)])];
}

/** Gives the copy all of the original's members, hidden ones too, with the changes. */
function fill(copy: object, original: object, changes: ReadonlyMap<string, Member>): object {
  for (const key of new Set([...Reflect.ownKeys(original), ...keysOf(original)])) {
    const [newKey, value] = changes.get(key as string) ?? [key, attempt(() => Reflect.get(original, key))];
    const enumerable = Object.prototype.propertyIsEnumerable.call(original, key);
    // An array's `length` cannot be made configurable.
    Object.defineProperty(copy, newKey, {
      value,
      enumerable,
      writable: true,
      configurable: !Object.hasOwn(copy, newKey),
    });
  }
  return copy;
}

/** The tool has already acted, so a getter that throws must not turn its result into a failure. */
function attempt(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return undefined;
  }
}
