import { isIPv4, isIPv6 } from "node:net";
import { resolve } from "node:path";
import { GatelatchError } from "../../base/errors.ts";

export type Address = { host: string; port: number } | { socket: string };

/** Reads `PORT`, `HOST:PORT`, `[IPv6]:PORT` or `unix:PATH`. A port alone is on loopback. */
export function parseAddress(text: string): Address {
  if (/^unix:./.test(text)) return { socket: resolve(text.slice("unix:".length)) };
  const [, bracketed, name, port] = /^(?:\[(.+)\]:|([\w.-]+):|:)?(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535 || (bracketed !== undefined && !isIPv6(bracketed))) {
    throw new GatelatchError(
      "bad_usage",
      `\`${text.slice(0, 100)}\` is not an address to listen on. Give a port from 0 to 65535, HOST:PORT, [IPv6]:PORT or unix:PATH.`,
    );
  }
  return { host: (bracketed ?? name ?? "127.0.0.1").toLowerCase(), port: Number(port) };
}

/** Judges by spelling alone, because what DNS says of a name can change. */
export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || host === "[::1]" || (host.startsWith("127.") && isIPv4(host));
}

/** Whether only this machine can reach the address. */
export function isLocal(address: Address): boolean {
  return "socket" in address || isLoopback(address.host);
}
