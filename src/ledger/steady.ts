import { readFileSync } from "node:fs";

// The date can be put back, which would revive or extend whatever expires. So each such thing also notes how the date
// stood against the machine's steady clock, which all its processes share, and expires by whichever is further on.

export interface Steady {
  machine: string;
  /** The date less the steady clock. */
  offset: number;
}

export interface Timed {
  steady?: Steady | undefined;
}

let machine: string | undefined;

/** Steady clocks cannot be compared between machines. After a reboot one starts again, and is merely behind. */
function thisMachine(): string {
  try {
    machine ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 13);
  } catch {
    machine = process.getBuiltinModule("node:os").hostname();
  }
  return machine;
}

const ticks = () => Number(process.hrtime.bigint() / 1_000_000n);

export function steadyAt(now: number): Steady {
  return { machine: thisMachine(), offset: now - ticks() };
}

/** What the date would be, had it not been put back since this was timed. */
export function timeFor({ steady }: Timed, now: number): number {
  if (!steady) return now;
  const time = ticks() + steady.offset;
  return time > now && steady.machine === thisMachine() ? time : now;
}

/** The same for the moment of a later event. */
export function timeOfEvent({ steady }: Timed, event: Timed & { at: number }): number {
  if (!steady || steady.machine !== event.steady?.machine) return event.at;
  return event.at + Math.max(0, steady.offset - event.steady.offset);
}

export function hasExpired(timed: Timed & { expiresAt: number }, now: number): boolean {
  return timeFor(timed, now) >= timed.expiresAt;
}
