import type { StoredRecord } from "./store.ts";

/**
 * A class, since V8 watches each object literal: if one page of records outlives a collection, it makes all later ones
 * in its old space. Millions then pile up there, and each full collection costs more the more runs there are.
 */
export class LoadedRecord implements StoredRecord {
  readonly position: number;
  readonly chain: string;
  readonly seq: number;
  readonly body: string;
  readonly hash: string;

  constructor(position: number, chain: string, seq: number, body: string, hash: string) {
    this.position = position;
    this.chain = chain;
    this.seq = seq;
    this.body = body;
    this.hash = hash;
  }
}
