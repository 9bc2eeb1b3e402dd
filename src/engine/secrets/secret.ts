/** Where a secret stands in a text, and what recognised it. */
export interface Secret {
  start: number;
  end: number;
  detector: string;
}

/** Something to keep out of records. Only one that `blocks` is certain enough to stop a call. */
export interface Sensitive extends Secret {
  blocks: boolean;
  /** Other formats found within it, so that an exception for one does not cover the rest. */
  also?: Set<string>;
}

/** How many more places where a secret could stand may be looked at. All the strings of a call share one. */
export interface Allowance {
  places: number;
}

/** The match of a sticky pattern at one place. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}
