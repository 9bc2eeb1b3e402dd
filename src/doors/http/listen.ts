import { once } from "node:events";
import { lstatSync, readFileSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { type Address, isLocal } from "./address.ts";
import { type Aliases, callerCheck } from "./callers.ts";
import { HttpError } from "./reply.ts";

const CONNECTIONS = 4096;
/** Beyond its number of connections, a server takes this many more while it closes the idle ones. */
const HEADROOM = 1024;
const SWEEP_INTERVAL = 100;
const LIMITS = {
  headersTimeout: 30_000,
  /** For receiving a request. An answer may take as long as it needs. */
  requestTimeout: 120_000,
  /** Longer than clients keep a connection, so that none is closed just as it is used again. */
  keepAliveTimeout: 75_000,
};
const CLOSING_GRACE = 500;

export interface ListenOptions extends Aliases {
  address: Address;
  /** PEM files. Needed on any address that another machine can reach. */
  tls?: { cert: string; key: string } | undefined;
  /** Does without TLS all the same. */
  unsafePlain?: boolean | undefined;
  /** How many connections it must have room for, if that is more than usual. */
  connections?: number | undefined;
  /** Gets only requests whose `Host` and `Origin` are in order. It may reject with an `HttpError`. */
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** Answers a request that was turned away. */
  refuse(response: ServerResponse, error: HttpError): void;
}

export interface Listener {
  /** Such as `http://127.0.0.1:8931`, with the port that was really taken, or `unix:PATH`. */
  url: string;
  /** Takes no more connections, and cuts those that are left a moment after `answered` has resolved. */
  close(answered?: Promise<unknown>): Promise<void>;
}

/** What `--tls-cert` and `--tls-key` say. */
export function tlsFiles(cert: string | undefined, key: string | undefined): ListenOptions["tls"] {
  if (cert !== undefined && key !== undefined) return { cert, key };
  if (cert === undefined && key === undefined) return undefined;
  throw new GatelatchError("bad_usage", "Give --tls-cert and --tls-key together.");
}

export async function listen(options: ListenOptions): Promise<Listener> {
  const { address, tls, unsafePlain, connections = 0, handle, refuse } = options;
  if (!tls && !unsafePlain && !isLocal(address)) {
    throw new GatelatchError(
      "bad_usage",
      `Other machines can reach \`${nameOf(address)}\`, so it needs TLS. Give --tls-cert and --tls-key, or listen on 127.0.0.1.`,
    );
  }
  const { server, cert } = tls ? await secureServer(tls) : { server: createServer(LIMITS), cert: undefined };
  const check = callerCheck(address, cert, options);
  const fail = (response: ServerResponse, error: unknown) => {
    if (!(error instanceof HttpError)) console.error("gatelatch: this is a bug in Gatelatch.", error);
    if (response.headersSent) response.destroy();
    else refuse(response, error instanceof HttpError ? error : new HttpError(500, "Gatelatch failed. See its log."));
  };
  keepRoom(server, Math.max(connections, CONNECTIONS));
  server.on("request", (request, response) => {
    const foreign = check(request.headers);
    if (foreign) refuse(response, foreign);
    else handle(request, response).catch((error) => fail(response, error));
  });
  await bind(server, address);

  const bound = "socket" in address ? address : { ...address, port: (server.address() as AddressInfo).port };
  return {
    url: "socket" in bound ? nameOf(bound) : `${tls ? "https" : "http"}://${nameOf(bound)}`,
    async close(answered) {
      const closed = new Promise((resolve) => server.close(resolve));
      await answered;
      server.closeIdleConnections();
      const impatience = setTimeout(() => server.closeAllConnections(), CLOSING_GRACE);
      await closed;
      clearTimeout(impatience);
    },
  };
}

/** Connections that are merely kept alive give way, so that a newcomer, who may be the operator, is not dropped. */
function keepRoom(server: Server, connections: number): void {
  server.maxConnections = connections + HEADROOM;
  let nextSweep = 0;
  const sweep = () => {
    if (performance.now() < nextSweep) return;
    nextSweep = performance.now() + SWEEP_INTERVAL;
    server.closeIdleConnections();
  };
  server.on("drop", sweep);
  server.on("connection", () => server.getConnections((_, count) => count > connections && sweep()));
}

async function secureServer(files: { cert: string; key: string }): Promise<{ server: Server; cert: Buffer }> {
  const https = await import("node:https");
  try {
    const [cert, key] = [readFileSync(files.cert), readFileSync(files.key)];
    if (cert.length === 0 || key.length === 0) throw new Error("a file is empty");
    return { server: https.createServer({ ...LIMITS, cert, key }), cert };
  } catch (cause) {
    const advice = "Give a PEM certificate and its unencrypted PEM key.";
    throw new GatelatchError("bad_usage", `The TLS files cannot be used (${messageOf(cause)}). ${advice}`, { cause });
  }
}

async function bind(server: Server, address: Address): Promise<void> {
  try {
    if ("socket" in address) {
      await removeIfStale(address.socket);
      // The file is private from its first moment.
      const mask = process.umask(0o177);
      server.listen(address.socket);
      process.umask(mask);
    } else server.listen(address.port, address.host);
    await once(server, "listening");
  } catch (cause) {
    const why = (cause as NodeJS.ErrnoException).code === "EADDRINUSE" ? "it is in use" : messageOf(cause);
    throw new GatelatchError("refused", `Could not listen on \`${nameOf(address)}\`: ${why}. Choose another address.`);
  }
}

/** A process that was killed leaves its socket file behind. */
async function removeIfStale(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return;
  const probe = connect(path);
  await once(probe, "connect").catch((error) => error.code === "ECONNREFUSED" && rmSync(path));
  probe.destroy();
}

function nameOf(address: Address): string {
  if ("socket" in address) return `unix:${address.socket}`;
  return `${address.host.includes(":") ? `[${address.host}]` : address.host}:${address.port}`;
}
