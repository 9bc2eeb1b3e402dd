import { GatelatchError } from "../base/errors.ts";
import { visible } from "../base/text.ts";

/** One fault in a policy. Lines and columns count from 1. */
export interface Problem {
  file: string;
  line: number;
  column: number;
  /** What is wrong and how to put it right. */
  message: string;
}

const MAX_LINES = 50;

export class PolicyError extends GatelatchError {
  override name = "PolicyError";
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    const lines = problems
      .slice(0, MAX_LINES)
      .map(({ file, line, column, message }) => visible(`${file}:${line}:${column}: ${message}`));
    if (problems.length > MAX_LINES) lines.push(`And ${problems.length - MAX_LINES} more.`);
    super("policy_invalid", lines.join("\n"));
    this.problems = problems;
  }
}
