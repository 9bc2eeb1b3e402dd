import { piecesOf } from "../../base/misleading.ts";
import { visible } from "../../base/text.ts";
import type { PendingRequest } from "../../gate/operator.ts";
import { describeCall } from "../commands/requests.ts";
import { paint } from "../output.ts";

const STYLE = /(\p{Cc}\[\d+m)/u;

/** All that `watch` shows of a request: the call, and then what the gate found out about it. */
export function linesOf(request: PendingRequest): string[] {
  const facts = factsOf(request).map(([label, text]) => `  ${paint("magenta", label)} ${visible(text)}`);
  return [...describeCall(request), ...facts].map((line) => line.split(STYLE).map(spellLookAlikes).join(""));
}

function factsOf({ charges = [], paths = [], hosts = [] }: PendingRequest): (readonly [label: string, text: string])[] {
  return [
    ...charges.map(({ amount, left, budget }) => ["spends", `${amount} of the ${left} left in ${budget}`] as const),
    ...paths.map(({ given, real, write, exists }) => {
      const use = write ? (exists ? "may change" : "may create") : "reads";
      return [use, real.join(" or ") || given] as const;
    }),
    ...hosts.map(({ name, addresses }) => ["contacts", `${name} at ${addresses.join(", ") || "no address"}`] as const),
  ];
}

function spellLookAlikes(text: string): string {
  const spell = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return piecesOf(text)
    .map((piece) => (piece.kind === "look-alike" ? piece.text.replace(/./gsu, spell) : piece.text))
    .join("");
}
