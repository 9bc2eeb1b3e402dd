import { X509Certificate } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { type Address, isLoopback } from "./address.ts";
import { HttpError } from "./reply.ts";

/** What a server may be called, beside loopback's names and its certificate's. */
export interface Aliases {
  /** The addresses of a balancer or proxy that stands in front of it. */
  publicUrls?: readonly URL[] | undefined;
  anyHost?: boolean | undefined;
}

/**
 * Makes the check that keeps web pages out. A page that has pointed its own name at this machine sends a foreign
 * `Host`, and any other page a foreign `Origin`. Any port may be named, so that a forwarded one works.
 */
export function callerCheck(
  address: Address,
  certificate: Buffer | undefined,
  { publicUrls = [], anyHost = false }: Aliases,
): (headers: IncomingHttpHeaders) => HttpError | undefined {
  const scheme = certificate ? "https" : "http";
  const x509 = certificate && new X509Certificate(certificate);
  const isOurs = (host: string): boolean => {
    const [, whole, bracketed, plain] = /^(\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(host) ?? [];
    const name = bracketed ?? plain;
    if (name === undefined) return false;
    if (publicUrls.some(({ hostname }) => hostname === whole)) return true;
    return isLoopback(name) || (isIP(name) ? x509?.checkIP(name) : x509?.checkHost(name)) !== undefined;
  };
  const isOurPage = (origin: string, host: string) =>
    origin === `${scheme}://${host}` || publicUrls.some((url) => url.origin === origin);
  // No browser can open a socket file, and clients make up a Host for it.
  const checksHost = !anyHost && !("socket" in address);
  let known: string | undefined;
  return ({ host, origin }) => {
    const named = host?.toLowerCase() ?? "";
    // A balancer's HTTP/1.0 probe may have no Host, and a page's request always has one.
    if (checksHost && host !== undefined && named !== known && !isOurs(named)) {
      const advice = certificate ? "a name in its certificate" : "`127.0.0.1` or `localhost`";
      return new HttpError(403, `The Host header does not name this server. Reach it by ${advice}.`);
    }
    if (host !== undefined) known = named;
    if (origin !== undefined && !isOurPage(origin.toLowerCase(), named))
      return new HttpError(403, "This server takes no requests from other sites' pages.");
    return undefined;
  };
}

/** The token in an `Authorization: Bearer` header. */
export function bearerToken({ authorization = "" }: IncomingHttpHeaders): string | undefined {
  return /^bearer +(\S+)$/i.exec(authorization)?.[1];
}
