import { randomUUID } from "node:crypto";
import type { JsonObject } from "../../base/json/value.ts";
import { type IdKey, keyOf } from "./ids.ts";
import { line } from "./replies.ts";

/** What the proxy asks of a server for itself. The client hears nothing of it. */
export class OwnRequests {
  /** Whether the server has said anything yet. Until then it may still be starting. */
  heard = false;
  /** The error that the last request got, if a remote server was out of reach. */
  outage: Buffer | undefined;
  /** Marks a reply as the proxy's however late it comes, and is not that of another proxy in front of this one. */
  private readonly prefix = `gatelatch-${randomUUID().slice(0, 8)}-`;
  private readonly waiting = new Map<IdKey, (reply: string | undefined) => void>();
  private readonly send: (bytes: Buffer) => void;
  private closed = false;

  constructor(send: (bytes: Buffer) => void) {
    this.send = send;
  }

  /** The reply's text, or nothing if no readable one came within `patience` milliseconds. */
  ask(method: string, params: JsonObject, patience: number): Promise<string | undefined> {
    if (this.closed) return Promise.resolve(undefined);
    const id = this.prefix + randomUUID();
    const key = keyOf(id);
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        this.answer(key, undefined);
        this.send(line({ method: "notifications/cancelled", params: { requestId: id, reason: "It took too long." } }));
      }, patience).unref();
      this.waiting.set(key, (reply) => {
        clearTimeout(timer);
        resolve(reply);
      });
      this.send(line({ id, method, params }));
    });
  }

  owns(key: IdKey | undefined): key is string {
    return typeof key === "string" && key.startsWith(this.prefix, 1);
  }

  answer(key: IdKey, reply: string | undefined): void {
    this.waiting.get(key)?.(reply);
    this.waiting.delete(key);
  }

  close(): void {
    this.closed = true;
    for (const key of this.waiting.keys()) this.answer(key, undefined);
  }
}

/** Resolves when the work does, or after that many milliseconds. */
export function within(milliseconds: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds);
    void work.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
