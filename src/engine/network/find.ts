import { isJsonObject } from "../../base/json/value.ts";
import { isLocalhost } from "../../policy/hosts.ts";
import type { Subject } from "../check.ts";
import { type Field, optionIn } from "../fields.ts";
import { remember } from "../remember.ts";
import { type Destination, readHost, readUrl, schemeOf, trimUrl } from "./destination.ts";
import { guessDestination, looksLikeHost, mayBeDestination } from "./guess.ts";
import type { Sighting } from "./judge.ts";
import { kindOfName, type NameKind } from "./names.ts";
import { refuse } from "./refuse.ts";
import { networkScheme } from "./schemes.ts";

export interface FieldSighting extends Sighting {
  field: Field;
}

const E_MAIL = /^[^\s@:/]+@[^\s@:/]+$/;
/** Printable ASCII after the host, with no backslash or comma, so that only the origin matters. */
const ORDINARY_URL = /^https?:\/\/[\w.-]+(?::\d+)?(?=$|[/?#][!-+\--[\]-~]*$)/;

const readOrigin = remember((origin) => [readUrl(origin)]);

/** Every destination in the values of a call. */
export function findInValues(subject: Subject): FieldSighting[] {
  const found: FieldSighting[] = [];
  for (const field of subject.fields) {
    const { value, role } = field;
    if (typeof value === "string") {
      const destinations = destinationsIn(value, field, subject.call.builtIn === true);
      if (destinations === undefined) continue;
      for (const destination of destinations) {
        if (destination) found.push({ destination: withScheme(destination, value, subject), field });
      }
    } else if ((role === "url" || role === "host") && !Array.isArray(value) && !isJsonObject(value)) {
      const message = `This must be a ${role === "url" ? "URL" : "host"}, written as a string.`;
      refuse(subject, "argument_invalid", field, message, subject.tool.action.rule);
    }
  }
  return found;
}

/** A URL with no scheme gets the one that the policy says its tool gives it. */
function withScheme(destination: Destination, text: string, { tool }: Subject): Destination {
  const { transport, host, port = 443 } = destination;
  if (transport !== "unstated" || tool.scheme !== "https" || !host) return destination;
  // Tools take `localhost.example.com` for a development server, and the `word` of `word:80` for a scheme.
  if (/^\s*localhost/i.test(text) || !/[.:]/.test(host.name)) return destination;
  return { ...destination, transport: "secure", scheme: "https", port };
}

/** Every destination that is itself a key. It is reported at the object, since the key may hold a password. */
export function findInKeys({ fields }: Subject): Sighting[] {
  const found: Sighting[] = [];
  for (const { name, parent, role, isItem } of fields) {
    if (isItem || (role !== undefined && role !== "url" && role !== "host")) continue;
    const around = parent ? (role ?? kindOfName(parent.name)) : "other";
    if (around === "content" || (around !== "host" && !mayBeDestination(name, "other"))) continue;
    const destination = guessDestination(name, around === "host" ? "server" : "other");
    if (destination) found.push({ destination, field: parent ?? { path: "args" } });
  }
  return found;
}

/** Whether it is the `value` of `{ name: "Host", value }`. */
export function isHostPair({ name, holder }: Field): boolean {
  const label = holder.name ?? holder.key;
  return kindOfName(name) === "value" && typeof label === "string" && /^host$/i.test(label);
}

function destinationsIn(text: string, field: Field, isBuiltIn: boolean): (Destination | undefined)[] | undefined {
  const { role } = field;
  if (role === "url") return readOrdinary(text) ?? urlsIn(text, field).map(readUrl);
  if (role === "host") return hostsIn(text).map(readHost);
  // Many tools that take a path fetch a URL given in its place.
  if (role !== undefined && role !== "read-path" && role !== "write-path") return undefined;

  const kind = role ? "other" : kindOf(field);
  const option = kind === "other" ? optionIn(field) : undefined;
  if (option) return kindOfName(option.name) === "content" ? undefined : [guessDestination(option.value, kind)];
  if (!mayBeDestination(text, kind)) return undefined;
  const ordinary = readOrdinary(text);
  if (ordinary) return ordinary;
  if (isBuiltIn && namesOwnResource(text)) return undefined;
  if (kind === "headers") return [...text.matchAll(/^host:(.*)$/gim)].map(([, host = ""]) => readHost(host));
  if (kind === "host" || kind === "server") return hostsIn(text).map((host) => guessHostField(host, kind, field));
  return urlsIn(text, field).map((url) => guessDestination(url, kind) ?? foreignScheme(url, field));
}

/** The short way for most URLs, which agents send to the same few origins. */
function readOrdinary(text: string): (Destination | undefined)[] | undefined {
  const origin = ORDINARY_URL.exec(text)?.[0];
  return origin === undefined ? undefined : readOrigin(origin);
}

function kindOf(field: Field): NameKind {
  const kind = kindOfName(field.name);
  if (kind !== "other" && kind !== "value") return kind;
  if (isHostPair(field)) return "host";
  // Such as `primary` in `hosts: { primary: "10.0.0.5" }`.
  const around = field.parent && kindOfName(field.parent.name);
  return around === "host" || around === "url" ? "link" : "other";
}

/** A server names its resources as it likes; only a scheme that it might fetch is a destination. */
function namesOwnResource(text: string): boolean {
  const scheme = readUrl(text)?.scheme;
  if (scheme === undefined) return schemeOf(trimUrl(text)) !== undefined;
  return (networkScheme(scheme)?.kind ?? "service") === "service";
}

/** A field named just `url` is opened by its tool, so `chrome://settings` is no more welcome there than under a role. */
function foreignScheme(text: string, field: Field): Destination | undefined {
  if (field.role !== undefined || !/^urls?$/i.test(field.name)) return undefined;
  const url = trimUrl(text);
  return schemeOf(url) !== undefined && /^[^:]*:\S/.test(url) ? readUrl(url) : undefined;
}

function guessHostField(text: string, kind: NameKind, { holder }: Field): Destination | undefined {
  const destination = guessDestination(text, kind);
  const host = destination?.host;
  if (!host || host.address !== undefined || isLocalhost(host.name) || !E_MAIL.test(text.trim())) return destination;
  // `ann@example.com` is a person, unless the call looks like a remote login.
  return ["port", "command", "cmd"].some((key) => Object.hasOwn(holder, key)) ? destination : undefined;
}

/** Splits text that lists several URLs. A comma is common inside one, so it separates only under a plural name. */
function urlsIn(text: string, { name, isItem }: Field): string[] {
  if (!/[\s,]/.test(text) || !/^\s*https?:\/\//i.test(text)) return [text];
  const separator = name.endsWith("s") && !isItem ? /[\s,](?=https?:\/\/)/i : /\s(?=https?:\/\/)/i;
  const urls = text.trim().split(separator);
  if (urls.some((url) => /\S\s+\S/.test(url))) return [text];
  return urls.map((url, index) => (index < urls.length - 1 ? url.trimEnd().replace(/,$/, "") : url));
}

/** Splits text that lists several hosts, such as `a.example.com:9092, b.example.com:9092`. */
function hostsIn(text: string): string[] {
  if (!/[ ,]/.test(text) || text.includes("@")) return [text];
  const parts = text.split(/[ ,]+/).filter(Boolean);
  const isList = parts.length > 1 && parts.every((part) => !/^\d+$/.test(part) && looksLikeHost(readHost(part)));
  return isList ? parts : [text];
}
