export const MAX_ALTERNATIVES = 256;

const BRACES = /\{([^{},]*(?:,[^{},]*)+)\}/;
const BETWEEN_PIECES = /[*?/]+/;
const NOT_ASCII = /[\u0080-\uffff]/;

/** One spelling for all the Unicode forms of a name. */
export function foldForm(text: string): string {
  return NOT_ASCII.test(text) ? text.normalize("NFC") : text;
}

/** One spelling for all the cases and Unicode forms of a name. Upper case comes last because it needs no context. */
export function foldCase(text: string): string {
  return NOT_ASCII.test(text) ? text.normalize("NFD").toLowerCase().toUpperCase().normalize("NFC") : text.toUpperCase();
}

/** Every spelling that `{a,b}` groups stand for, or undefined if there are too many. */
export function expandBraces(text: string): string[] | undefined {
  if (!text.includes("{")) return [text];
  const done: string[] = [];
  const pending = [text];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const group = BRACES.exec(next);
    if (group === null) {
      done.push(next);
      continue;
    }
    const choices = (group[1] as string).split(",");
    if (done.length + pending.length + choices.length > MAX_ALTERNATIVES) return undefined;
    const [before, after] = [next.slice(0, group.index), next.slice(group.index + group[0].length)];
    for (const choice of choices.reverse()) pending.push(before + choice + after);
  }
  return done;
}

/** Only the latest star is ever widened, so the work is at most the product of the two lengths. */
export function matchesSequence(
  pattern: readonly string[],
  items: readonly string[],
  star: string,
  fits: (part: string, item: string) => boolean,
): boolean {
  let at = 0;
  let afterStar = -1;
  let starEnd = 0;
  for (let index = 0; index < items.length; ) {
    const part = pattern[at];
    if (part === star) {
      afterStar = ++at;
      starEnd = index;
    } else if (part !== undefined && fits(part, items[index] as string)) {
      at++;
      index++;
    } else if (afterStar < 0) {
      return false;
    } else {
      at = afterStar;
      index = ++starEnd;
    }
  }
  while (pattern[at] === star) at++;
  return at === pattern.length;
}

/** Whether one name fits a pattern of `*` and `?`. Leading dots and newlines are characters like any other. */
export function matchesName(pattern: string, name: string): boolean {
  return matchesSequence([...pattern], [...name], "*", (part, character) => part === "?" || part === character);
}

/** Whether a relative path is one that a pattern names, or lies inside one. */
export type Glob = (path: string, caseless: boolean) => boolean;

/** One path is put to many patterns in a row, and is folded once for them all. */
function keepingLast(fold: (text: string) => string): (text: string) => string {
  let last = { text: "", folded: "" };
  return (text) => {
    if (text !== last.text) last = { text, folded: fold(text) };
    return last.folded;
  };
}

const foldPathCase = keepingLast(foldCase);
const foldPathForm = keepingLast(foldForm);

/** Compiles a pattern's names, where `**` stands for any number of folders. */
export function compileGlob(names: readonly string[]): Glob {
  // Most calls meet few patterns, and those on one kind of volume.
  const compiled: ((path: string) => boolean)[] = [];
  return (path, caseless) => {
    const kind = Number(caseless);
    compiled[kind] ??= compileFolded(names, caseless ? foldPathCase : foldPathForm);
    return compiled[kind](path);
  };
}

function compileFolded(names: readonly string[], fold: (text: string) => string): (path: string) => boolean {
  const text = fold(names.join("/"));
  const pattern = `${text}/**`.split("/");
  // Nearly every path lacks the pattern's longest literal piece, and is turned away without being split.
  const piece = text.split(BETWEEN_PIECES).reduce((a, b) => (b.length > a.length ? b : a));
  return (path) => {
    const folded = fold(path);
    return folded.includes(piece) && matchesSequence(pattern, folded.split("/").filter(Boolean), "**", matchesName);
  };
}
