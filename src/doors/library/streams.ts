// Stands a masked stream in for each kind that a tool can return. Its source is read only when the stand-in is.
import type { IncomingMessage } from "node:http";
import { Duplex, Readable, type ReadableOptions } from "node:stream";
import { types } from "node:util";
import { type Masking, maskSteps } from "./steps.ts";

type Members = Record<PropertyKey, unknown>;

/** Undefined if the value is no stream. */
export function maskStream(value: object, masking: Masking): object | undefined {
  if (Symbol.asyncIterator in value) {
    if (value instanceof Readable) return maskReadable(value, masking);
    if (value instanceof ReadableStream) return maskWebStream({ body: value }, masking);
    return maskIterable(value as AsyncIterable<unknown>, masking);
  }
  // By its tag, since to name the class would load all of `fetch`.
  if ((value as Members)[Symbol.toStringTag] === "Response") return maskResponse(value as Response, masking);
  if (Symbol.iterator in value && "next" in value)
    return lend(value, Object.create(Object.getPrototypeOf(value)), masking);
  return undefined;
}

function maskIterable(source: AsyncIterable<unknown>, masking: Masking): object {
  const standIn = Object.create(Object.getPrototypeOf(source));
  const define = (key: PropertyKey, value: unknown) => Object.defineProperty(standIn, key, { value });
  if ("next" in source && typeof source.next === "function") {
    const steps = maskSteps(source as AsyncIterableIterator<unknown>, masking);
    for (const key of ["next", "return", "throw"] as const) if (key in source) define(key, steps[key]);
    // A page of results has a `next` too, and is not its own iterator.
    define(Symbol.asyncIterator, () => {
      const iterator = source[Symbol.asyncIterator]();
      return iterator === (source as unknown) ? steps : maskSteps(iterator, masking);
    });
  } else define(Symbol.asyncIterator, () => maskSteps(source[Symbol.asyncIterator](), masking));
  return lend(source, standIn, masking);
}

function maskReadable(source: Readable, masking: Masking): Readable {
  const steps = maskSteps(source[Symbol.asyncIterator](), { ...masking, isOneText: !source.readableObjectMode });
  const encoding = source.readableEncoding ?? undefined;
  let isReading = false;
  const options: ReadableOptions = {
    objectMode: source.readableObjectMode,
    highWaterMark: source.readableHighWaterMark,
    encoding,
    read() {
      isReading = true;
      steps.next().then(({ done, value }) => {
        isReading = false;
        standIn.push(done ? null : value, encoding);
      }, fail);
    },
    destroy(error, done) {
      if (!standIn.readableEnded) source.destroy(error ?? undefined);
      done(error);
    },
  };
  const standIn: Readable =
    source instanceof Duplex && source.writable ? duplexOver(source, options) : new Readable(options);
  const fail = (error: unknown) => standIn.destroy(error as Error);
  // A failure that the tool listens for must not become an uncaught one.
  if (source.listenerCount("error") > 0) standIn.on("error", () => {});
  // A read that is under way first gives what was held back, and the next one meets the failure.
  source.on("error", (error) => isReading || fail(masking.mask(error)));
  source.on("close", () => source.readableEnded || source.errored || standIn.destroy());
  if ("rawHeaders" in source) withoutLength(source as IncomingMessage, standIn, masking);
  const isOwn = (key: PropertyKey) => typeof key === "string" && !key.startsWith("_") && !(key in Duplex.prototype);
  return lend(source, standIn, masking, isOwn);
}

/** A marker changes the body's length, and a client that was sent the old one would wait for ever. */
function withoutLength(
  { headers, headersDistinct, rawHeaders }: IncomingMessage,
  standIn: Readable,
  { mask }: Masking,
) {
  const isKept = (name = "") => name.toLowerCase() !== "content-length";
  const kept = (all = {}) => mask(Object.fromEntries(Object.entries(all).filter(([name]) => isKept(name))));
  Object.assign(standIn, {
    headers: kept(headers),
    headersDistinct: kept(headersDistinct),
    rawHeaders: mask(rawHeaders.filter((_, index) => isKept(rawHeaders[index - (index % 2)]))),
  });
}

function duplexOver(source: Duplex, reading: ReadableOptions): Duplex {
  const standIn = new Duplex({
    ...reading,
    writableObjectMode: source.writableObjectMode,
    write: (chunk, encoding, done) => source.write(chunk, encoding, done),
    final: (done) => (source.writableEnded ? done() : source.end(done)),
  });
  source.on("finish", () => standIn.end());
  return standIn;
}

/** It holds on to `owner`, since `fetch` cancels the unread body of a response that nothing refers to. */
function maskWebStream(owner: { body: ReadableStream | null }, masking: Masking): ReadableStream {
  const source = () => owner.body as ReadableStream;
  let reader: ReadableStreamDefaultReader | undefined;
  const next = () => {
    reader ??= source().getReader();
    return reader.read() as Promise<IteratorResult<unknown>>;
  };
  const steps = maskSteps({ next }, masking);
  const stream = new ReadableStream(
    {
      type: (isOfBytes(source()) ? "bytes" : undefined) as undefined,
      async pull(controller: ReadableStreamDefaultController & Partial<ReadableByteStreamController>) {
        const { done, value } = await steps.next();
        if (!done) return controller.enqueue(value);
        controller.close();
        controller.byobRequest?.respond(0);
      },
      cancel: (reason) => (reader ?? source()).cancel(reason),
    },
    { highWaterMark: 0 },
  );
  // What a subclass adds, as LangChain's does, then reads the masked stream.
  return Object.setPrototypeOf(stream, Object.getPrototypeOf(source()));
}

/** A stream tells its type in no other way. */
function isOfBytes(stream: ReadableStream): boolean {
  try {
    stream.getReader({ mode: "byob" }).releaseLock();
    return true;
  } catch {
    return false;
  }
}

function maskResponse(source: Response, masking: Masking): Response | undefined {
  if (!(source.body instanceof ReadableStream) || source.bodyUsed) return undefined;
  const headers = new Headers(masking.mask([...source.headers]) as [string, string][]);
  headers.delete("content-length");
  // A server can send a status that the constructor refuses.
  const standIn = new Response(maskWebStream(source, masking), { headers, status: Math.min(source.status, 599) });
  const told = ["status", "statusText", "url", "redirected", "type"] as const;
  const describe = (response: Response): Response => {
    for (const key of told) Object.defineProperty(response, key, { value: masking.mask(source[key]) });
    return Object.defineProperty(response, "clone", { value: () => describe(Response.prototype.clone.call(response)) });
  };
  return describe(standIn);
}

/** Gives a stand-in the source's other members, masked. Methods run on the source, which has the `#private` ones. */
function lend<StandIn extends object>(
  source: object,
  standIn: StandIn,
  { mask }: Masking,
  isLent: (key: PropertyKey) => boolean = (key) => key !== "constructor",
): StandIn {
  const shown = (value: unknown) => (value === source ? standIn : mask(value));
  const member = (key: PropertyKey) => {
    const value = (source as Members)[key];
    if (typeof value !== "function") return shown(value);
    return (...args: unknown[]) => {
      try {
        const result = value.apply(source, args);
        return types.isPromise(result) ? result.then(shown, (error) => Promise.reject(mask(error))) : shown(result);
      } catch (error) {
        throw mask(error);
      }
    };
  };
  for (let link = source; link && link !== Object.prototype; link = Object.getPrototypeOf(link)) {
    for (const key of Reflect.ownKeys(link)) {
      if (Object.hasOwn(standIn, key) || !isLent(key)) continue;
      Object.defineProperty(standIn, key, {
        get: () => member(key),
        set: (value) => Reflect.set(source, key, value),
        enumerable: Object.prototype.propertyIsEnumerable.call(source, key),
      });
    }
  }
  return standIn;
}
