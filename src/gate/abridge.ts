import { ExactNumber, type Json, type JsonObject } from "../base/json/value.ts";
import { writeJson } from "../base/json/write.ts";
import { maskText } from "../engine/secrets/mask.ts";
import { sha256 } from "../ledger/chain.ts";

const MAX_STRING = 1024;
const KEPT_OF_LONG_STRING = 256;
const MAX_DEPTH = 32;
/** Roughly the characters that one record gives to a call's arguments. */
const ROOM = 32_768;
const COST_OF_A_VALUE = 8;

const cutMark = (what: string, whole: string) => `[gatelatch:cut ${what}, sha256 ${sha256(whole)}]`;

export function abridgeText(text: string): string {
  if (text.length <= MAX_STRING) return text;
  return text.slice(0, KEPT_OF_LONG_STRING).toWellFormed() + cutMark(`from ${text.length} characters`, text);
}

/** Text from outside, as a record or a message may have it. It is masked first, since a cut secret is not recognised. */
export function maskAndAbridge(text: string): string {
  return abridgeText(maskText(text));
}

/** The value as a record keeps it. Whatever is left out is marked, with its digest. */
export function abridge(value: Json): Json {
  return roomLeft(value, ROOM, 0) >= 0 ? value : shorten(value, { left: ROOM }, 0);
}

/** Negative as soon as anything would have to be cut. */
function roomLeft(value: Json, room: number, depth: number): number {
  if (typeof value === "string") return value.length > MAX_STRING ? -1 : room - value.length - COST_OF_A_VALUE;
  if (typeof value !== "object" || value === null) return room - COST_OF_A_VALUE;
  if (depth >= MAX_DEPTH || (Array.isArray(value) && value.length > room)) return -1;
  let left = room;
  for (const key in value) {
    left = roomLeft((value as JsonObject)[key] as Json, roomLeft(key, left, depth), depth + 1);
    if (left < 0) break;
  }
  return left;
}

function shorten(value: Json, room: { left: number }, depth: number): Json {
  room.left -= COST_OF_A_VALUE;
  if (typeof value === "string" || value instanceof ExactNumber) {
    const short = typeof value === "string" ? abridgeText(value) : value;
    room.left -= String(short).length;
    return short;
  }
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MAX_DEPTH) return cutMark("for depth", writeJson(value));
  if (Array.isArray(value)) {
    const items: Json[] = [];
    while (items.length < value.length && room.left > 0)
      items.push(shorten(value[items.length] as Json, room, depth + 1));
    const rest = value.slice(items.length);
    return rest.length === 0 ? items : [...items, cutMark(`${rest.length} more items`, writeJson(rest))];
  }
  // The top level gets extra room, so that one bulky field cannot push `path` out of the record.
  const kept: [string, Json][] = [];
  const rest: [string, Json][] = [];
  for (const [key, member] of Object.entries(value)) {
    if (room.left > (depth === 0 ? -ROOM : 0))
      kept.push([shorten(key, room, depth) as string, shorten(member, room, depth + 1)]);
    else rest.push([key, member]);
  }
  if (rest.length > 0) kept.push([cutMark(`${rest.length} more members`, writeJson(Object.fromEntries(rest))), null]);
  return Object.fromEntries(kept);
}
