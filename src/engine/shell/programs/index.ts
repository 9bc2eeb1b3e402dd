import type { Program } from "../program.ts";
import { ARCHIVES } from "./archives.ts";
import { AWK } from "./awk.ts";
import { BUILTINS } from "./builtins.ts";
import { EDITORS } from "./editors.ts";
import { FIND } from "./find.ts";
import { FOLDERS } from "./folders.ts";
import { GATE } from "./gate.ts";
import { GIT } from "./git.ts";
import { NETWORK } from "./network.ts";
import { PRINTERS } from "./printers.ts";
import { READERS } from "./readers.ts";
import { SEARCHERS } from "./searchers.ts";
import { SED } from "./sed.ts";
import { SHELLS } from "./shells.ts";
import { TOOLS } from "./tools.ts";
import { VARIABLES } from "./variables.ts";
import { WRAPPERS } from "./wrappers.ts";

export const PROGRAMS: readonly Program[] = [
  ...[BUILTINS, FOLDERS, VARIABLES, PRINTERS, SHELLS, WRAPPERS].flat(),
  ...[READERS, SEARCHERS, FIND, EDITORS, ARCHIVES, NETWORK, TOOLS].flat(),
  ...[SED, AWK, GIT, GATE],
];

let byName: Map<string, Program> | undefined;

export function findProgram(name: string): Program | undefined {
  byName ??= new Map(PROGRAMS.flatMap((program) => program.names.split(/\s+/).map((each) => [each, program])));
  return byName.get(name);
}
