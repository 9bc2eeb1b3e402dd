import { structuredPatch } from "diff";
import { plainLines, visible } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { paint } from "../output.ts";
import type { Config } from "./config/config.ts";
import { type Node, type Splice, spliced, textOf } from "./config/tree.ts";

const LONGEST_LINE = 2000;
const HIDDEN = '"[hidden]"';
const PRIVATE_TABLE = /^(?:env|headers|http_headers|oauth\w*|auth)$/i;
const SECRET_NAME = /key|token|secret|passw|auth|credential|header$/i;
const REFERENCE = /^(?:(?:Bearer|Basic|token) )?(?:\$\{[\w.:-]+\}|\$[A-Z_][A-Z\d_]*)$/;

/** A config's text without what may be secret. Where a value lies decides, since a password can look like anything. */
export function discreet(config: Config): string {
  const splices: Splice[] = [];
  const visit = (node: Node, previous: string, isPrivate: boolean) => {
    const text = textOf(node);
    const isSecret = isPrivate || SECRET_NAME.test(node.key ?? (/^-[\w-]+$/.test(previous) ? previous : ""));
    if (text !== undefined && node.key !== "GATELATCH_HOME" && !REFERENCE.test(text)) {
      const shown = withoutSecrets(text);
      if (isSecret || previous === "-H") splices.push({ start: node.start, end: node.end, text: HIDDEN });
      else if (shown !== text) splices.push(...config.replace(node, shown));
    }
    node.children.forEach((child, index) => {
      const isInside = isPrivate || PRIVATE_TABLE.test(node.key ?? "");
      visit(child, textOf(node.children[index - 1]) ?? "", isInside);
    });
  };
  visit(config.root, "", false);
  return spliced(config.text, splices);
}

function withoutSecrets(text: string): string {
  if (/^[\w-]+=GATELATCH_HEADER_\w+$/.test(text)) return text;
  const [, name = "", value = ""] = /^([\w-]+)=(.+)$/s.exec(text) ?? [];
  const isVariable = /^[A-Z\d_]+$/.test(name) && name !== "GATELATCH_HOME";
  if ((isVariable || SECRET_NAME.test(name)) && !REFERENCE.test(value)) return `${name}=[hidden]`;
  return /^[\w+]+:\/\//.test(text) ? text.replace(/(?<=\?).+|(?<=\/)(?=[\w-]{0,23}\d)[\w-]{24,}/g, "[hidden]") : text;
}

/** Changed lines only: the lines around them are none of set-up's business, and may hold secrets. */
export function diffLines(before: string, after: string): string[] {
  const { hunks } = structuredPatch("", "", plainLines(before), plainLines(after), "", "", { context: 0 });
  return hunks.flatMap(({ newStart, lines }) => [
    paint("dim", `@@ line ${newStart}`),
    ...lines
      .filter((line) => !line.startsWith("\\"))
      .map((line) => paint(line[0] === "+" ? "green" : "red", shown(line))),
  ]);
}

function shown(line: string): string {
  const masked = maskText(line.slice(1).replaceAll("\t", "  "));
  return line[0] + visible(masked.length > LONGEST_LINE ? `${masked.slice(0, LONGEST_LINE)}…` : masked);
}
