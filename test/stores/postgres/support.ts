import { once } from "node:events";
import { connect, createServer } from "node:net";
import pg from "pg";
import { onTestFinished, vi } from "vitest";
import { openStore } from "../../../src/stores/open.ts";
import { createGate } from "../../support/gate.ts";
import { until } from "../../support/site.ts";

export const UNAVAILABLE = { code: "store_unavailable" };

export const appendNext = (chain) => (tx) => {
  const seq = (tx.head(chain)?.seq ?? 0) + 1;
  tx.append({ chain, seq, body: "{}", hash: `${chain}-${seq}` });
  return seq;
};

export async function storeAt(url) {
  const store = await openStore(url);
  onTestFinished(() => store.close());
  return store;
}

export function gateAt(url, policy) {
  vi.stubEnv("GATELATCH_STORE", url);
  onTestFinished(() => void vi.unstubAllEnvs());
  return createGate(policy);
}

/** Another program's connection. */
export async function sessionAt(url) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  onTestFinished(() => client.end());
  const sql = async (text, values) => (await client.query({ text, values, rowMode: "array" })).rows;
  return Object.assign(sql, {
    /** Holds a cell's lock, as a node in the middle of a commit does, until `release`. */
    hold: (cell) => sql("SELECT pg_advisory_lock(hashtextextended($1, 0))", [cell]),
    release: () => sql("SELECT pg_advisory_unlock_all()"),
    untilWaiting: (count) => until(async () => (await sql("SELECT FROM pg_locks WHERE NOT granted")).length >= count),
  });
}

/** A network between a node and its database, which can stop carrying bytes, or lose the answer to a commit. */
export async function startRelay(url) {
  const target = new URL(url);
  const sockets = new Set();
  const relay = { url: "", losesNextAnswer: false, isFrozen: false, freeze };
  function freeze(isFrozen) {
    relay.isFrozen = isFrozen;
    for (const socket of sockets) isFrozen ? socket.pause() : socket.resume();
  }
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(target.port), host: "127.0.0.1", noDelay: true });
    near.on("data", (bytes) => far.write(bytes)).on("end", () => far.end());
    far.on("close", () => near.end());
    far.on("data", (bytes) => {
      if (!(relay.losesNextAnswer && bytes.includes('"failed" : []'))) return near.write(bytes);
      relay.losesNextAnswer = false;
      near.destroy();
    });
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    freeze(relay.isFrozen);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  relay.url = url.replace(`:${target.port}/`, `:${server.address().port}/`);
  return relay;
}
