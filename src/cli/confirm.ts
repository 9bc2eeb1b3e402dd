import { createInterface } from "node:readline/promises";

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

/** Asks a yes-or-no question. With no terminal, the answer is no. */
export async function confirm(question: string): Promise<boolean> {
  if (!hasTerminal()) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `), closed]).catch(() => "");
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
