// Judges a value that stands under a secret-like name, whether in text or in a field.
import { isLocation, isPlaceholder, isPublic, isReference, isStockPassword, looksRandom, UUID } from "./literals.ts";
import type { NameKind } from "./names.ts";
import type { Sensitive } from "./secret.ts";

/** Shorter values are as likely to be a person's choice or a test's as a machine's. */
export const MIN_GENERATED = 16;
/** A password in a file or command is refused sooner than one in a login's own field. */
export const MIN_PASSWORD = 12;

/** Whether the value is a generated credential, as far as its name and shape can tell. */
export function isGenerated(value: string, kind: NameKind, minimum = MIN_GENERATED): boolean {
  if (value.length < minimum || kind === "code" || kind === "session") return false;
  if (UUID.test(value) ? kind === "token" : !looksRandom(value)) return false;
  return !isPlaceholder(value) && !isReference(value) && !isPublic(value) && !isLocation(value);
}

const PAGING = /(?:cursor|(?:page|paging|pagination|next|continuation)[_-]?token)$/i;
const ENCODED_JSON = /^eyJ[\w.+/=-]*$/;

/** Some services sign the place where the next page begins, which then looks like a JSON Web Token. */
export function isSignedCursor(name: string, value: string): boolean {
  return value.startsWith("eyJ") && PAGING.test(name.slice(-32)) && ENCODED_JSON.test(value);
}

export function detectorOf(kind: NameKind): string {
  return kind === "password" ? "password" : "named-secret";
}

/** The words that stand before a credential in an `Authorization` header. */
export const SCHEMES = "Bearer|Basic|Token|Bot|Api-?Key|OAuth|SSWS";

export const WITH_SCHEME = new RegExp(String.raw`^((${SCHEMES}) {1,4})([\w+/.~%|:-]+={0,2})\s{0,4}$`, "i");

/** The certain secret that a whole value is, if it stands under a name of this kind. */
export function judgeNamed(value: string, kind: NameKind): Sensitive | undefined {
  const [, lead = "", scheme, token = ""] = WITH_SCHEME.exec(value) ?? [];
  if (scheme) {
    const credential = judgeCredential(scheme, token, lead.length);
    return credential?.blocks ? credential : undefined;
  }
  const text = value.trim();
  if (!isGenerated(text, kind, kind === "password" ? MIN_PASSWORD : MIN_GENERATED)) return undefined;
  const start = value.indexOf(text);
  return { start, end: start + text.length, detector: detectorOf(kind), blocks: true };
}

/** Judges what follows one of `SCHEMES`. */
export function judgeCredential(scheme: string, value: string, start: number): Sensitive | undefined {
  if (isPlaceholder(value) || isStockPassword(value) || isLocation(value)) return undefined;
  const end = start + value.length;
  const password = scheme.toLowerCase() === "basic" ? basicPassword(value) : undefined;
  if (password !== undefined) {
    const blocks = !isStockPassword(password) && !isPlaceholder(password) && !isReference(password);
    return { start, end, detector: "basic-credentials", blocks };
  }
  const blocks = isGenerated(value, "key");
  return blocks || /\d/.test(value) ? { start, end, detector: "bearer-token", blocks } : undefined;
}

/** The password in base64 of `user:password`, or the user where a service takes its key in that place. */
function basicPassword(encoded: string): string | undefined {
  const digits = /^([A-Za-z\d+/]{6,2048})={0,2}$/.exec(encoded)?.[1];
  if (digits === undefined || digits.length % 4 === 1) return undefined;
  const [, user, password] = /^([ -9;-~]*):([ -~\x80-\xff]*)\n?$/.exec(atob(digits)) ?? [];
  return password || user;
}

const PIECE = /[^;|&<>`()]+/g;
const COMMAND_OR_FILE = /^(?:[a-z]{2,32}\d?|[A-Z][a-z]{3,32})(?![A-Za-z\d])|^[.~${]|\//;

/**
 * Adds a literal from running text. A password may hold a shell's operators, but so may a command dressed up as a
 * password. The operators therefore stay visible, and so does anything after one that could be a command or a file.
 */
export function addLiteral(found: Sensitive[], value: string, start: number, detector: string, blocks: boolean): void {
  for (const { 0: piece, index } of value.matchAll(PIECE)) {
    if (index > 0 && COMMAND_OR_FILE.test(piece)) continue;
    found.push({ start: start + index, end: start + index + piece.length, detector, blocks });
  }
}
