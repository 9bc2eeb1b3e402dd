import { isWithin, leavesOf } from "../base/json/leaves.ts";
import type { Json } from "../base/json/value.ts";
import { writeJson } from "../base/json/write.ts";
import { piecesOf } from "../base/misleading.ts";
import { visible } from "../base/text.ts";
import type { PendingRequest } from "../gate/operator.ts";
import { paint, toolLabel, violationLine } from "./output.ts";

const STYLE = /(\p{Cc}\[\d+m)/u;

/** All that a terminal shows of a request: the call, and then what the gate found out about it. */
export function linesOf(request: PendingRequest): string[] {
  const facts = factsOf(request).map(([label, text]) => `  ${paint("magenta", label)} ${visible(text)}`);
  return [...describeCall(request), ...facts].map((line) => line.split(STYLE).map(spellLookAlikes).join(""));
}

/** The lines that say who asks for what, and why it needs a person. */
function describeCall(request: PendingRequest): string[] {
  const { id, run, args, cwd, context, violations } = request;
  const asked = (path: string) => violations.some(({ field }) => isWithin(path, field));
  const leaves = [...leavesOf(args, "args"), ...(context === undefined ? [] : leavesOf(context, "context"))];
  if (cwd !== undefined) leaves.push(["cwd", cwd]);
  const ordered = [...leaves.filter(([path]) => asked(path)), ...leaves.filter(([path]) => !asked(path))];
  return [
    `${paint("bold", id)}  ${paint("bold", toolLabel(request))}  run ${visible(run)}`,
    ...violations.map((violation) => `  ${violationLine(violation)}`),
    ...ordered.flatMap(([path, value]) => `  ${paint("cyan", visible(path))}: ${describeValue(value)}`.split("\n")),
  ];
}

/** Text of several lines stands behind a bar, so that none of it can pass for another field or request. */
function describeValue(value: Json): string {
  if (typeof value !== "string" || !value.includes("\n")) return visible(writeJson(value));
  const lines = value.split("\n");
  return [
    paint("dim", `${lines.length} lines`),
    ...lines.map((line) => `    ${paint("dim", "|")} ${visible(line)}`),
  ].join("\n");
}

function factsOf({
  charges = [],
  paths = [],
  hosts = [],
  earlier = [],
}: PendingRequest): (readonly [label: string, text: string])[] {
  return [
    ...charges.map(({ amount, left, budget }) => ["spends", `${amount} of the ${left} left in ${budget}`] as const),
    ...paths.map(({ given, real, write, exists }) => {
      const use = write ? (exists ? "may change" : "may create") : "reads";
      return [use, real.join(" or ") || given] as const;
    }),
    ...hosts.map(({ name, addresses }) => ["contacts", `${name} at ${addresses.join(", ") || "no address"}`] as const),
    ...earlier.map((call) => {
      const { label, gist, run, seq } = call;
      return [label, `${toolLabel(call)}${gist && ` ${gist}`} (record ${seq} of ${run})`] as const;
    }),
  ];
}

export function spellLookAlikes(text: string): string {
  const spell = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return piecesOf(text)
    .map((piece) => (piece.kind === "look-alike" ? piece.text.replace(/./gsu, spell) : piece.text))
    .join("");
}
