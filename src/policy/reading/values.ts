import { MAX_DECIMAL_DIGITS, toDecimal } from "../../base/decimal.ts";
import { ExactNumber, type Json, type JsonObject, readNumber } from "../../base/json/value.ts";
import type { PathEntry, Placed } from "../data.ts";
import type { Node, Reading, Spot } from "./spot.ts";
import { quoted } from "./wording.ts";

/** A setting that can be `off`. */
export function readSwitch<T extends string>(spot: Spot<T | false> | undefined): Placed<T | "off"> | undefined {
  return spot && { value: (spot.node.content as T | false) || "off", rule: spot.rule };
}

export function isOn({ scalar }: Spot<"on" | "off" | boolean>): boolean {
  return scalar === "on" || scalar === true;
}

/** An entry that may hold a relative path. */
export function readEntry(spot: Spot<string>): PathEntry {
  return { ...spot.placed, folder: spot.reading.source.folder };
}

/** An amount from the digits that were typed, which a double could round. */
export function readDecimal(spot: Spot<string | number>): string {
  const { text } = spot.node;
  const decimal = /^\d+(?:\.\d+)?$/.test(text) ? toDecimal(text) : undefined;
  if (decimal !== undefined) return decimal;
  spot.report(
    `${quoted(text)} is not an amount. Write zero or more in at most ${MAX_DECIMAL_DIGITS} plain digits, as in 20000 or 12.50.`,
  );
  return "0";
}

export function readObject(members: [string, { node: Node; reading: Reading }][]): JsonObject {
  return Object.fromEntries(members.map(([key, { node, reading }]) => [key, readJson(node, reading)]));
}

function readJson({ content, text, at }: Node, reading: Reading): Json {
  if (content instanceof Map) return readObject([...content].map(([key, node]) => [key, { node, reading }]));
  if (Array.isArray(content)) return content.map((item) => readJson(item, reading));
  if (typeof content === "number" && (!Number.isFinite(content) || readNumber(text) instanceof ExactNumber)) {
    reading.report(
      at,
      `The number ${quoted(text)} cannot be held exactly. Use at most 15 digits, or quote it as text.`,
    );
  }
  return content;
}
