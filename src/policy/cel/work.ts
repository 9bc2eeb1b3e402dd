/** How many steps one expression, or one value's check against a schema, may take. A step is about one comparison. */
export const MAX_STEPS = 20_000_000;

/** How many characters a native scan or copy covers in one step. */
const CHARACTERS_PER_STEP = 32;
const STEPS_PER_FAULT = 1000;

// Evaluation is synchronous and never nests, so one counter serves.
let remaining = MAX_STEPS;

/** A value that a check cannot be carried out on. The message never quotes the value. */
export class Fault extends Error {
  /** The argument to blame, if it is known. */
  readonly field: string | undefined;

  constructor(message: string, field?: string) {
    super(message);
    this.field = field;
    remaining -= STEPS_PER_FAULT;
  }
}

/** Not a `Fault`, because `||` and `exists` carry on after one of those. */
export class TooMuchWork extends Error {}

export function startWork(): void {
  remaining = MAX_STEPS;
}

export function work(steps: number): void {
  remaining -= steps;
  if (remaining < 0) throw new TooMuchWork("the input is too large to check. Send less in one call");
}

export function workOnText(characters: number): void {
  work(Math.floor(characters / CHARACTERS_PER_STEP));
}
