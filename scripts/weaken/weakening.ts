/** One small edit that removes or loosens one check, and the tests that must then fail. */
export interface Weakening {
  /** What the gate would do wrong. */
  name: string;
  /** Under src/. */
  file: string;
  /** Text that the file has exactly once, and what takes its place. */
  edit: [from: string, to: string];
  tests: Tests;
}

export interface Tests {
  /** Under test/, without `.test.ts`. */
  files: string[];
  /** A pattern for the tests' full names. */
  named?: string;
  /** Set if they meet the check in the built command, which must then be built again. */
  bundled?: true;
}

export const inProcess = (...files: string[]): Tests => ({ files });

export const throughCommand = (...files: string[]): Tests => ({ files, bundled: true });

/** The contract's tests of one door. `about` is a word of their names. */
export function contract(door: "proxy" | "hook" | "library" | "POST /v1/admit", about = ""): Tests {
  const tests = { files: ["contract/promises", "contract/trust"], named: `^'?${door}'? (?!--|with a).*${about}` };
  return door === "proxy" || door === "hook" ? { ...tests, bundled: true } : tests;
}

export const testPath = (file: string) => `test/${file}.test.ts`;

export function weakened(source: string, { file, edit: [from, to] }: Weakening): string {
  const parts = source.split(from);
  if (parts.length !== 2) throw new Error(`src/${file} has \`${from}\` ${parts.length - 1} times, and not once.`);
  return parts.join(to);
}
