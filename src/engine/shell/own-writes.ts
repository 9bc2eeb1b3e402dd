import { nameDoubt } from "./disk/operands.ts";
import { hasWildcard, mayMatch, unescapePattern } from "./disk/pattern.ts";
import type { Change } from "./disk/queries.ts";
import type { Effects } from "./effects.ts";
import { baseName } from "./value.ts";

const MAX_CHANGES = 64;
const MAX_FILES = 500;
const IGNORE_FILES = [".gitignore", ".ignore", ".rgignore", ".git", "exclude"];

/** The disk is read before the command runs. This allows for what its own writes would do to its other parts. */
export function allowForOwnWrites(effects: Effects): void {
  const { uses, changes } = effects;
  const writes = uses.filter(({ write }) => write);
  const names = writes
    .flatMap(({ path, receives = [], operand }) => [path, ...receives, operand.within ?? ""])
    .map(lastName);

  const sweeps = uses.filter(({ operand }) => operand.sweep?.ignores);
  const isIgnoreFile = (name: string) => IGNORE_FILES.some((file) => name[0] === file[0] && mayMatch(name, file));
  if (
    sweeps.length > 0 &&
    (names.some(isIgnoreFile) ||
      writes.some(({ operand }) => operand.sweep && !operand.sweep.ignores && !operand.sweep.onlyKept))
  ) {
    for (const { operand } of sweeps) operand.sweep &&= { ...operand.sweep, ignores: undefined, skipsHidden: false };
  }

  const made = writes
    .filter(({ path, removes }) => !removes && !hasWildcard(path))
    .map(({ path }) => unescapePattern(path));
  const lists = uses.filter(({ path, operand }) => hasWildcard(path) || operand.listing || operand.sweep?.listed);
  for (const splits of new Set(lists.map(({ operand }) => operand.splits))) {
    const odd = made.find((path) => nameDoubt(baseName(path), splits) ?? nameDoubt(`./${path}`, splits));
    if (odd !== undefined)
      effects.unclear(
        odd,
        "is a name that a pattern in this command could turn into other words. Make it in a command of its own.",
      );
  }

  if (names.some((name) => name.toUpperCase() === "HEAD") && uses.some(({ operand }) => operand.repository)) {
    effects.unclear("HEAD", "could make a folder pass for a repository. Run git in a command of its own.");
  }
  const extra = changes.filter(({ replaces }) => !replaces)[MAX_CHANGES];
  if (extra && effects.reshapesDisk) {
    effects.unclear(extra.to, `comes after ${MAX_CHANGES} links, moves and new folders. Send fewer at a time.`);
    changes.length = changes.indexOf(extra);
  }
  noteNewFiles(effects);
}

/** A copy or move can carry a name that the command has just made to a place where that name matters. */
function noteNewFiles(effects: Effects): void {
  const writes = effects.uses.filter(({ write, removes, operand }) => write && !removes && !operand.sweep);
  const carries = effects.changes.some(({ kind }) => kind === "copy" || kind === "file");
  const copiesFolder = effects.uses.some(({ operand }) => operand.sweep) && writes.some(({ receives }) => receives);
  if (writes.length < 2 || !(carries || copiesFolder)) return;
  const files = writes.flatMap(({ path: to, base = "", receives = [undefined] }) =>
    receives.filter((from) => !hasWildcard(from ?? "")).map((from): Change => ({ kind: "file", base, to, from })),
  );
  const extra = files[MAX_FILES];
  if (extra) effects.unclear(extra.to, `comes after ${MAX_FILES} new files. Copy or move in a command of its own.`);
  effects.changes.push(...files.slice(0, MAX_FILES));
}

function lastName(pattern: string): string {
  return pattern.split("/").findLast(Boolean) ?? "";
}
