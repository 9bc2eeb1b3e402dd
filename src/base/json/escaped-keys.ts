import { COLON, QUOTE, stringEnd } from "./scan.ts";
import { isJsonObject, type Json } from "./value.ts";

/**
 * Parses valid JSON in which some key has an escape. Node 24's `JSON.parse` can take such a key for one that it met
 * earlier, so that `"\u0070ath"` would be `path` to a server and something else to the gate. Here it sees only numbered keys.
 */
export function parseWithEscapedKeys(text: string): Json {
  const keys: string[] = [];
  let numbered = "";
  let copied = 0;
  let stringStart = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      stringStart = at;
      at = stringEnd(text, at);
    } else if (code === COLON) {
      numbered += `${text.slice(copied, stringStart)}"${keys.length}"`;
      keys.push(JSON.parse(text.slice(stringStart, at)));
      copied = at;
    }
  }
  const named = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(named);
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([number, member]) => [keys[Number(number)], named(member)]));
  };
  return named(JSON.parse(numbered + text.slice(copied)));
}
