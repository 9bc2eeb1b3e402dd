import { formatDuration } from "../../base/duration.ts";

/** Groups the digits of a count or of exact decimal text, without rounding either. */
export function grouped(amount: number | string): string {
  const [whole = "", fraction] = String(amount).split(".");
  return BigInt(whole).toLocaleString("en") + (fraction ? `.${fraction}` : "");
}

export const counted = (count: number, noun: string) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Such as `14m 59s`. */
export function span(milliseconds: number): string {
  return milliseconds < 1000 ? "0s" : formatDuration(milliseconds).replace(/(?<=[a-z])(?=\d)/, " ");
}

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat(undefined, { ...options, hourCycle: "h23" });
  return (at: number | string) => (at === "" ? "" : format.format(new Date(at)));
};

export const clockTime = formatter({ timeStyle: "medium" });
export const dayAndTime = formatter({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
export const exactTime = formatter({
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
});

export const toolName = ({ server, tool }: { server?: string | undefined; tool: string }) =>
  server ? `${server}/${tool}` : tool;
