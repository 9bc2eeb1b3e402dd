// The first Unicode class that a process meets costs it a millisecond, so plain text is kept away from them.

/** Whether text is all letters, digits and punctuation of ASCII. */
export const isPlainWord = (text: string): boolean => /^[!-~]*$/.test(text);

// Controls, format characters (direction marks, zero widths, tags), blank fillers, odd spaces and unassigned code points.
const invisible = () => /[\p{C}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Z}/gu;

/** Spells out every character that a person could not see, or that a terminal would obey. */
export function visible(text: string): string {
  return text.replace(invisible(), (character) => {
    if (character === "\n") return "\\n";
    if (character === "\t") return "\\t";
    if (character === "\r") return "\\r";
    return `\\u{${character.codePointAt(0)?.toString(16)}}`;
  });
}

/** JSON text with the same meaning, and nothing in it that is invisible or that a terminal would obey. */
export function visibleJson(json: string): string {
  const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(invisible(), (character) =>
    character === "\n" ? character : character.replace(/./gs, escapeUnit),
  );
}

/** The form in which a lenient reader compares names: no case, width, separators or invisible characters. */
export function foldName(name: string): string {
  if (isPlainWord(name)) return name.toLowerCase().replace(/[_-]/g, "");
  return name
    .normalize("NFKC")
    .toUpperCase()
    .toLowerCase()
    .replace(/[\s\p{C}_-]|\u0307/gu, "");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Text for a message, ending in `…` if it is longer than this. No half of a character is left at the cut. */
export function shorten(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).toWellFormed()}…` : text;
}

/** Such as "a, b or c". */
export function alternatives(phrases: readonly string[]): string {
  return phrases.length > 1 ? `${phrases.slice(0, -1).join(", ")} or ${phrases.at(-1)}` : phrases.join("");
}

/** A file's text with no byte order mark, and with `\n` for every kind of line end. */
export function plainLines(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}
