// What is sensitive in a call's arguments. The check and the mask both start here, so they cannot disagree.
import { ExactNumber } from "../../base/json/value.ts";
import type { Field } from "../fields.ts";
import { isLocation } from "./literals.ts";
import { isValueName, kindOfName, LABELS, MAX_NAME, type NameKind } from "./names.ts";
import { KEY_HEADING, MIN_KEY_LINE, readKeyBody } from "./private-keys.ts";
import { findSensitive, MAX_PLACES, merge, unscanned } from "./scan.ts";
import type { Allowance, Sensitive } from "./secret.ts";
import { detectorOf, isGenerated, isSignedCursor, judgeCredential, WITH_SCHEME } from "./values.ts";

export interface SensitiveField {
  field: Field;
  inKey: readonly Sensitive[];
  /** Places in the value, or in its text if it is a number. */
  inValue: readonly Sensitive[];
  /** The allowance ran out here, so no later field was read. */
  isCutOff: boolean;
}

const NONE: readonly Sensitive[] = [];

/** The fields that hold anything to mask, in order. */
export function findSensitiveFields(fields: readonly Field[]): SensitiveField[] {
  const sensitive: SensitiveField[] = [];
  const allowance = { places: MAX_PLACES };
  let previous: Field | undefined;
  // A list of lines in which a private key has begun.
  let keyLines: Field | undefined;
  for (const field of fields) {
    const { value } = field;
    const name = readName(field.isItem && field.name.length > MAX_NAME ? "" : field.name, allowance);
    let inValue = NONE;
    if (typeof value === "string") {
      inValue = inString(field, value, name.kind ?? kindFromNeighbours(field, previous, allowance), allowance);
      if (field.isItem && value.length >= MIN_KEY_LINE) {
        if (field.parent === keyLines) inValue = withKeyLine(value, inValue);
        else if (KEY_HEADING.test(value)) keyLines = field.parent;
      }
    } else if (typeof value === "number" || value instanceof ExactNumber) {
      if (field.role === "secret") inValue = [whole(String(value), "secret", false)];
      else if (name.kind) inValue = inString(field, String(value), name.kind, allowance);
    }
    const inKey = field.isItem ? NONE : name.found;
    const isCutOff = allowance.places < 0;
    if (isCutOff || inKey.length > 0 || inValue.length > 0) sensitive.push({ field, inKey, inValue, isCutOff });
    if (isCutOff) break;
    previous = field;
  }
  return sensitive;
}

interface Name {
  kind: NameKind | undefined;
  found: readonly Sensitive[];
}

/** The same few keys come with every call. */
const names = new Map<string, Name>();
const MAX_NAMES = 4096;

function readName(key: string, allowance: Allowance): Name {
  let name = names.get(key);
  if (name) return name;
  name = { kind: kindOfName(key), found: findSensitive(key, allowance) };
  if (names.size === MAX_NAMES) names.clear();
  if (key.length <= MAX_NAME && name.found.length === 0) names.set(key, name);
  return name;
}

/** The name that something beside a string gives it: `{ name, value }`, `[name, value]` or `["--name", value]`. */
function kindFromNeighbours(field: Field, previous: Field | undefined, allowance: Allowance): NameKind | undefined {
  const { name, holder, parent } = field;
  if (field.isItem) {
    const label = previous?.parent === parent ? previous?.value : undefined;
    if (typeof label !== "string" || label.length > MAX_NAME) return undefined;
    const isPair = parent?.isItem && (parent.value as unknown[]).length === 2;
    const isOption = label.startsWith("-") && !label.includes("=") && !(field.value as string).startsWith("-");
    return isPair || isOption ? readName(label, allowance).kind : undefined;
  }
  if (!isValueName(name)) return undefined;
  // A stray `name: "password"` must not hide a call's own amount.
  if (!parent && Number.isFinite(Number(field.value))) return undefined;
  for (const key of LABELS) {
    const label = holder[key];
    const kind = typeof label === "string" && label.length <= MAX_NAME ? readName(label, allowance).kind : undefined;
    if (kind) return kind;
  }
  return parent && parent.name.length <= MAX_NAME ? readName(parent.name, allowance).kind : undefined;
}

function inString(field: Field, value: string, kind: NameKind | undefined, allowance: Allowance): readonly Sensitive[] {
  const { role } = field;
  if (role === "secret") return value === "" ? NONE : [whole(value, "secret", false)];
  const found = findSensitive(value, allowance);
  if (isSignedCursor(field.name, value)) return found.map((secret) => ({ ...secret, blocks: false }));
  if (!kind) return found;
  if (--allowance.places < 0) return unscanned(value);
  const [, lead = "", scheme, token = ""] = WITH_SCHEME.exec(value) ?? [];
  if (scheme && kind !== "password") {
    const credential = judgeCredential(scheme, token, lead.length);
    return credential ? merge([credential, ...found]) : found;
  }
  const blocks = isGenerated(value.trim(), kind);
  // A path, destination or command is what an approver must see, whatever its name.
  const acts = role !== undefined && role !== "text" && role !== "any";
  if (!blocks && (acts || !couldBeSecret(value, kind, field.name))) return found;
  return merge([whole(value, detectorOf(kind), blocks), ...found]);
}

const MAX_PHRASE = 256;
const SHOWN_ANYWAY = /^(?:|\$\{\w{1,64}\}|\[gatelatch:masked [a-z\d-]{1,32}\])$/;
/** A count, a currency's symbol or its contract's address. */
const OTHER_TOKEN = /^(?:\d{1,3}|[A-Z]{2,6}|0x[\dA-Fa-f]{40})$/;

/** Whether all of a value could be what its name says. A page of text under `secret` is not. */
function couldBeSecret(value: string, kind: NameKind, name: string): boolean {
  if (SHOWN_ANYWAY.test(value)) return false;
  if (kind === "code") return /^\d[\d -]{2,24}$/.test(value);
  if (isLocation(value) && (kind !== "password" || /^pwd$/i.test(name))) return false;
  const text = value.trim();
  if (kind === "token") return !/\s/.test(text) && !OTHER_TOKEN.test(text);
  return !/\s/.test(text) || (!text.includes("\n") && (text.length <= MAX_PHRASE || kind === "session"));
}

function whole(value: string, detector: string, blocks: boolean): Sensitive {
  return { start: 0, end: value.length, detector, blocks };
}

function withKeyLine(line: string, found: readonly Sensitive[]): Sensitive[] {
  const all = [...found];
  readKeyBody(line, 0, all);
  return merge(all);
}
