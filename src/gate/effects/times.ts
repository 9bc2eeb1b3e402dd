import type { Matching } from "./shapes.ts";

/** Epoch milliseconds, give or take `doubt`. */
export interface Moment {
  at: number;
  doubt: number;
}

const HOUR = 3_600_000;
/** No zone is further from UTC. */
const ANY_ZONE = 14 * HOUR;
const MAX_LENGTH = 100;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /;
const CLOCK =
  /(?:t|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?(?: \(?[a-z]{2,5}\)?)?$/;
const DATE = /^(\d{1,4}|[a-z]{3,9})([-/., ]+)(\d\d?|[a-z]{3,9})[-/., ]+(\d{1,4})$/;

/** The moments that a time, as a bank or an API prints it, can stand for: none, one, or two for `01/02/2027`. */
export function momentsOf(given: string, order?: Matching["dates"]): Moment[] {
  if (given.length > MAX_LENGTH) return [];
  if (/^\d{10}(?:\.\d+)?$/.test(given)) return [{ at: Number(given) * 1000, doubt: 0 }];
  if (/^\d{13}$/.test(given)) return [{ at: Number(given), doubt: 0 }];
  const text = given.toLowerCase().replace(/\s+/g, " ").replace(WEEKDAY, "");
  const clock = CLOCK.exec(text);
  const time = clock ? timeOfDay(clock) : { at: 12 * HOUR, doubt: 12 * HOUR + ANY_ZONE };
  if (!time) return [];
  return daysOf(text.slice(0, clock?.index), order).map((day) => ({ at: day + time.at, doubt: time.doubt }));
}

function timeOfDay(clock: RegExpExecArray): Moment | undefined {
  const [, hour, minute, second = 0, half, utc, sign, hoursOff = 0, minutesOff = 0] = clock;
  if (Number(hour) > (half ? 12 : 24) || Number(minute) > 59 || Number(second) > 60) return undefined;
  const hours = half ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour);
  const offset = (sign === "-" ? -1 : 1) * (Number(hoursOff) * 60 + Number(minutesOff));
  return {
    at: ((hours * 60 + Number(minute) - offset) * 60 + Number(second)) * 1000,
    doubt: utc || sign ? 0 : ANY_ZONE,
  };
}

function daysOf(text: string, order: Matching["dates"]): number[] {
  const spaced = text.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3").replace(/(?<=\d)(?:st|nd|rd|th)\b/, "");
  const [, first = "", separator, second = "", third = ""] = DATE.exec(spaced) ?? [];
  if (/^\d{4}$/.test(first)) return dayOf(first, second, third);
  // Dates with points put the day first wherever they are written.
  const chosen = /\D/.test(first + second) ? undefined : (order ?? (separator === "." ? "dmy" : undefined));
  const dayFirst = chosen === "mdy" ? [] : dayOf(third, second, first);
  const monthFirst = chosen === "dmy" ? [] : dayOf(third, first, second);
  return [...new Set([...dayFirst, ...monthFirst])];
}

/** Empty if there is no such day. */
function dayOf(year: string, month: string, day: string): number[] {
  if (!/^(?:\d\d){1,2}$/.test(year)) return [];
  const index = /\d/.test(month) ? Number(month) - 1 : MONTHS.indexOf(month.slice(0, 3));
  const date = new Date(Date.UTC(Number(year.padStart(4, "20")), index, Number(day)));
  return date.getUTCMonth() === index ? [date.getTime()] : [];
}
