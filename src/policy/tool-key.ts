import { visible } from "../base/text.ts";
import { wildcard } from "./wildcard.ts";

/**
 * How a key fits a call. `near` is a fit in another letter case, or with a `/` read as part of a name.
 * It may tighten a verdict and never loosen one.
 */
export type Fit = "full" | "near";

/** One spelling for all the cases of a tool's or server's name. */
export function foldToolName(text: string): string {
  return text.toUpperCase().toLowerCase();
}

/** A key of `tools`: NAME or SERVER/NAME, split at the first `/`. */
export class ToolKey {
  readonly pattern: string;
  /** `*` for any server, or none. */
  readonly server: string;
  readonly name: string;
  readonly isExact: boolean;
  /** An exact key outranks every pattern, and a key that spells out more outranks one that spells out less. */
  readonly specificity: number;
  private tests: Record<"asTyped" | "folded", Tests> | undefined;

  constructor(pattern: string) {
    const slash = pattern.indexOf("/");
    this.pattern = pattern;
    this.server = slash < 0 ? "*" : pattern.slice(0, slash);
    this.name = pattern.slice(slash + 1);
    this.isExact = !this.name.includes("*") && (this.server === "*" || !this.server.includes("*"));
    const spelt = (this.server + this.name).replaceAll("*", "").length;
    this.specificity = this.isExact ? 2 ** 32 + spelt : spelt;
  }

  fit(server: string | undefined, tool: string, anyCase: boolean): Fit | undefined {
    this.tests ??= { asTyped: this.compile((text) => text), folded: this.compile(foldToolName) };
    const { asTyped, folded } = this.tests;
    if (asTyped.parts(server ?? "", tool)) return "full";
    const [tests, from, name] = anyCase
      ? [folded, foldToolName(server ?? ""), foldToolName(tool)]
      : [asTyped, server ?? "", tool];
    const isNear =
      tests.parts(from, name) || tests.whole(name) || (this.server !== "*" && tests.whole(`${from}/${name}`));
    return isNear ? "near" : undefined;
  }

  private compile(fold: (text: string) => string): Tests {
    const [isServer, isName] = [wildcard(fold(this.server)), wildcard(fold(this.name))];
    return { parts: (server, tool) => isServer(server) && isName(tool), whole: wildcard(fold(this.pattern)) };
  }
}

interface Tests {
  parts(server: string, tool: string): boolean;
  whole(text: string): boolean;
}

/** A key that could never match what its author had in mind would leave a denial without effect. */
export function toolKeyProblem(pattern: string): string | undefined {
  if (pattern === "" || pattern.startsWith("/") || pattern.endsWith("/")) {
    return "A tool's key is NAME or SERVER/NAME, and neither part can be empty. For all of a server's tools, use `SERVER/*`.";
  }
  if (visible(pattern) !== pattern || /^ | $| \/|\/ /.test(pattern)) {
    return "This name has a stray space or an invisible character, so it would match no tool. Retype it.";
  }
  if (/[,|?^$[\]{}]/.test(pattern)) {
    return "A tool's key is one name, and `*` is its only wildcard. Give each tool an entry, and use `*` for any of `,|?^$[]{}`.";
  }
  return undefined;
}
