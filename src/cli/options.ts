import { InvalidArgumentError, Option } from "commander";
import { DURATION_HINT, parseDuration } from "../base/duration.ts";
import { isRealDay } from "../doors/real-day.ts";
import { dateOf, type Moment } from "./ledger-time.ts";

export const jsonOption = () => new Option("--json", "print JSON Lines");
export const policyOption = () => new Option("--policy <file>", "the policy").default("gatelatch.yaml");
export const projectOption = () =>
  new Option("--project <folder>", "what `$PROJECT` stands for (default: the working folder)");
export const reasonOption = () => new Option("--reason <text>", "why; it is recorded, and the agent is told");

export function duration(text: string): number {
  const milliseconds = parseDuration(text);
  if (!milliseconds) throw new InvalidArgumentError(`Give ${DURATION_HINT}.`);
  return milliseconds;
}

export function between(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export const port = between(0, 65535);

/** For an option that may be repeated. */
export const gather = (value: string, earlier: string[] = []) => [...earlier, value];

/** A time given as an age, or in ISO form. */
export function moment(text: string): Moment {
  const given = parseDuration(text) ?? new Date(/^\d{4}-\d\d-\d\d/.test(text) ? text : Number.NaN);
  if (Number.isNaN(dateOf(given).getTime()))
    throw new InvalidArgumentError("Give an age such as 30d, or a time such as 2027-01-31T09:00Z.");
  if (given instanceof Date && !isRealDay(text)) throw new InvalidArgumentError("That month has no such day.");
  return given;
}
