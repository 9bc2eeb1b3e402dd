/** A stretch of untrusted text. The pieces' texts, joined, are exactly the original. */
export interface Piece {
  kind: "plain" | "invisible" | "look-alike" | "right-to-left" | "marker";
  text: string;
}

const RTL = String.raw`[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}](?<![\p{C}])`;
/** The selector and joiner that an emoji is spelt with hide nothing, so long as there is only one. */
const EMOJI = String.raw`\p{Extended_Pictographic}(?<![\p{C}])\p{Emoji_Modifier}?\ufe0f?(?:\u200d(?=\p{Extended_Pictographic}))?`;
const INVISIBLE = String.raw`(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
const TOKEN = new RegExp(
  [
    String.raw`(?<marker>\[gatelatch:(?:masked|cut)[\w ,-]{0,120}\])`,
    `(?<emoji>${EMOJI})`,
    String.raw`(?<invisible>(?:${INVISIBLE}){1,1000}|\p{M}{4,1000})`,
    String.raw`(?<rtl>${RTL}(?:${RTL}|\p{M}(?<!${INVISIBLE})| (?=${RTL})){0,1000})`,
    String.raw`(?<word>(?:(?!${INVISIBLE}|${RTL}|\p{M}{4})[\p{L}\p{M}\p{N}]){1,1000})`,
    String.raw`(?<sign>[^\0-\x7f])`,
  ].join("|"),
  "gu",
);

/** Alphabets with letters that pass for Latin ones. */
const COUSIN =
  /(?![μπλθφψξδΔΩΣΦΨΛΘΠΓΞ])[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}\p{sc=Coptic}\p{sc=Lisu}]/u;
const TWIN = /[аеорсухіјѕһԁԛԝӏАВЕКМНОРСТХІЈЅУӀονρυιΑΒΕΖΗΙΚΜΝΟΡΤΥΧօսոհ\p{sc=Cherokee}\p{sc=Lisu}]/u;
/** Letters and signs that pass for ASCII although they do not normalise to it. */
const IMPOSTOR = /[ɑɡɩǀǃᴄᴏᴜᴠᴡᴢꜱʼ∕⁄⧸╱∖⧵‐‑‒−∶꞉։ǁ∣∗]/u;
const NATIVE = new RegExp(`(?!${TWIN.source})${COUSIN.source}`, "u");
const EAST_ASIAN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;
const EAST_ASIAN_SIGN = /^[，（）：；！？～\u3000]+$/u;
const ORDINARY = /[…²³¹ªº™№]/u;

function imitatesAscii(character: string): boolean {
  if (character < "\x80" || ORDINARY.test(character)) return false;
  return IMPOSTOR.test(character) || /^[!-~]+$/.test(character.normalize("NFKC"));
}

/** Splits text so that whatever could mislead a reader can be marked. Honest prose in any script stays plain. */
export function piecesOf(text: string): Piece[] {
  if (!/[^\n\t -~]|\[gatelatch:/.test(text)) return [{ kind: "plain", text }];
  const pieces: Piece[] = [];
  const add = (kind: Piece["kind"], part: string) => {
    const last = pieces.at(-1);
    if (last?.kind === kind && kind !== "marker") last.text += part;
    else if (part) pieces.push({ kind, text: part });
  };
  // A word made only of twins is suspect unless the text is plainly written in their alphabet.
  const isNative = NATIVE.test(text);
  const isEastAsian = EAST_ASIAN.test(text);
  let at = 0;
  let afterLatin = false;
  for (const { 0: token, index, groups = {} } of text.matchAll(TOKEN)) {
    const gap = text.slice(at, index);
    add("plain", gap);
    if (/(?<!\\)\n/.test(gap)) afterLatin = false;
    at = index + token.length;
    if (groups.marker) add("marker", token);
    else if (groups.emoji || (isEastAsian && EAST_ASIAN_SIGN.test(token))) add("plain", token);
    else if (groups.invisible) add("invisible", token);
    else if (groups.rtl) {
      // After a Latin word these may be a command's arguments, which must not change places.
      for (const part of afterLatin ? token.split(/( )/) : [token]) add(part === " " ? "plain" : "right-to-left", part);
    } else {
      const hasLatin = /\p{sc=Latin}/u.test(token);
      afterLatin ||= hasLatin;
      const inAddress = /[@/.]/.test(text[index - 1] ?? "") || /^(?:[@/]|\.\w)/.test(text.slice(at, at + 2));
      const onlyTwins = [...token].every((character) => !COUSIN.test(character) || TWIN.test(character));
      const suspect = hasLatin || (onlyTwins && (!isNative || inAddress));
      for (const character of token) {
        add((suspect && COUSIN.test(character)) || imitatesAscii(character) ? "look-alike" : "plain", character);
      }
    }
  }
  add("plain", text.slice(at));
  return pieces;
}

export const misleads = (text: string): boolean =>
  piecesOf(text).some(({ kind }) => kind === "invisible" || kind === "look-alike");

const MAX_NAMED = 3;

/** Such as `U+202E`, or `U+E0041 U+E0042 U+E0043 +9`. */
export function codePoints(text: string): string {
  const characters = [...text];
  const names = characters
    .slice(0, MAX_NAMED)
    .map((character) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`);
  return names.join(" ") + (characters.length > MAX_NAMED ? ` +${characters.length - MAX_NAMED}` : "");
}
