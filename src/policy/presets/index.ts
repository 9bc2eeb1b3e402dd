import { filesystem } from "./filesystem.ts";
import { github } from "./github.ts";
import { memory } from "./memory.ts";
import { playwright } from "./playwright.ts";

export interface Preset {
  /** A commented policy file. */
  text: string;
  /** The tools that it names. */
  tools: string[];
}

/** Each preset gives every tool an entry of its own, two spaces in, so its names are found without a YAML parser. */
function preset(text: string): Preset {
  return { text, tools: text.match(/(?<=^ {2})\w+(?=:)/gm) ?? [] };
}

export const PRESETS: ReadonlyMap<string, Preset> = new Map(
  Object.entries({ filesystem, github, memory, playwright }).map(([name, text]) => [name, preset(text)]),
);
