import { closest } from "../../base/suggest.ts";
import { Fault, work } from "../cel/work.ts";

const MAX_LENGTH = 2048;
/** A `data:` address holds a whole file. These formats' tests take linear time. */
const MAX_ADDRESS_LENGTH = 1_000_000;
const ADDRESS = /^(?:url|[iu]ri(?:-reference)?)$/;

export interface Format {
  name: string;
  test(text: string): boolean;
}

/** Throws a `Fault` for a format that it cannot check. */
export async function compileFormat(name: string): Promise<Format> {
  const { format } = await import("@cfworker/json-schema");
  // The library's own test for `url` takes exponential time.
  const tests: Record<string, Format["test"]> = { ...format, url: isWebAddress };
  if (!Object.hasOwn(tests, name)) {
    const meant = closest(name, Object.keys(tests));
    throw new Fault(`there is no format \`${name}\`. ${meant ? `Did you mean \`${meant}\`?` : "Use `pattern`"}`);
  }
  const passes = tests[name] as Format["test"];
  const isAddress = ADDRESS.test(name);
  return {
    name,
    test(text) {
      if (text.length > (isAddress ? MAX_ADDRESS_LENGTH : MAX_LENGTH)) return false;
      work(20 + text.length * (/^(?:regex|idn-)/.test(name) ? 500 : 2));
      return text.isWellFormed() && passes(text);
    },
  };
}

function isWebAddress(text: string): boolean {
  return /^(?:https?|ftp):\/\/[^\s/?#]{1,2048}(?:[/?#]\S*)?$/i.test(text) && URL.canParse(text);
}
