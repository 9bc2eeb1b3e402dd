// What the names of a tool and its fields suggest, where no policy says.

import type { Role } from "../../policy/data.ts";

const wordsOf = (name: string) =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, " ")
    .trim();

const RUNS_COMMANDS = /\b(?:bash|shell|sh|zsh|cmd|terminal|commands?|process)\b|^(?:exec|execute|run)$/;
const POWERSHELL = /\b(?:power ?shell|pwsh)\b/;
const COMMAND_FIELD = /^(?:(?:shell|bash) )?(?:commands?|cmds?)(?: line)?$/;
const OTHER_LANGUAGE = /\b(?:sql|redis|query|db|database|mongo)\b/;

/** The role of a field that holds a command. Without one, nothing would judge what it runs. */
export function commandRole(tool: string, field: string): Role | undefined {
  const [name, holds] = [wordsOf(tool), wordsOf(field)];
  if (!COMMAND_FIELD.test(holds) && !(holds === "script" && /sh(?:ell)?\b/.test(name))) return undefined;
  if (POWERSHELL.test(name)) return "powershell";
  return RUNS_COMMANDS.test(name) && !OTHER_LANGUAGE.test(name) ? "shell" : undefined;
}

const READS = /\b(?:read|get|list|ls|cd|search|find|grep|glob|cat|head|tail|view|show|stat|wc|diff|du|tree)\b/;
const WRITES = /\b(?:and|or|write|edit|save|replace|create|update|set|delete|remove|move|copy|download|export)\b/;
const OUTPUT_FIELD = /\b(?:out|output|dest|destination|target|save|to)\b/;

/** Otherwise a folder that was only read would be learned as writable. */
export function seemsToOnlyRead(tool: string, fields: Iterable<string>): boolean {
  const name = wordsOf(tool);
  return READS.test(name) && !WRITES.test(name) && ![...fields].some((field) => OUTPUT_FIELD.test(wordsOf(field)));
}

const MONEY = /\b(?:amount|price|cost|total|fee|budget|balance|sum|cents)s?\b/;
const LABEL =
  /(?:\b(?:id|number|no|code|zip|zipcode|pin|cvv|digit|phone|port|year|date|timestamp|seed|version|line|offset|page|index|lat|latitude|lon|long|lng|longitude|coordinate)s?|^[xy]) ?\d*$/;

export function isMoney(field: string): boolean {
  return MONEY.test(wordsOf(field)) && isQuantity(field);
}

/** False for a number that names something or says where, of which a larger one is not more. */
export function isQuantity(field: string): boolean {
  return !LABEL.test(wordsOf(field));
}
