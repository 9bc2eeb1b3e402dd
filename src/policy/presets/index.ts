import { codingAgent } from "./coding-agent.ts";
import { filesystem } from "./filesystem.ts";
import { github } from "./github.ts";
import { memory } from "./memory.ts";
import { playwright } from "./playwright.ts";

export interface Preset {
  /** A commented policy file. */
  text: string;
  /** The tools that it names. */
  tools: string[];
  /** The tools whose rules stand in for roots, and so lapse in a policy that has them. */
  untilRooted: string[];
}

/** Each preset gives every tool an entry of its own, two spaces in, so its names are found without a YAML parser. */
function preset(text: string): Preset {
  const [tools = ""] = text.slice(text.indexOf("\ntools:") + 1).split(/\n(?=\w)/);
  const entries = tools.split(/^ {2}(?=\w+:)/m).slice(1);
  const nameOf = (entry: string) => entry.slice(0, entry.indexOf(":"));
  const lapsing = entries.filter((entry) => /rules: [&*]untilRooted/.test(entry));
  return { text, tools: entries.map(nameOf), untilRooted: lapsing.map(nameOf) };
}

export const PRESETS: ReadonlyMap<string, Preset> = new Map(
  Object.entries({ "coding-agent": codingAgent, filesystem, github, memory, playwright }).map(([name, text]) => [
    name,
    preset(text),
  ]),
);

/** Whether a `file:line` lies in a preset, which its user cannot edit. */
export function isPresetRule(rule: string): boolean {
  return /^[\w-]+ preset(?: for .+)?:\d+$/.test(rule);
}
