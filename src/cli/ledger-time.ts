// A ledger on another machine goes by that machine's clock, and so must the ages and countdowns of a command.

/** A time, or an age in milliseconds. */
export type Moment = Date | number;

export interface Period {
  since?: Moment | undefined;
  until?: Moment | undefined;
}

/** The options of a command, where the gate's own have dates. */
export type Undated<Options> = Omit<Options, keyof Period> & Period;

let ahead = 0;

export function setLedgerTime(now: Date): void {
  ahead = now.getTime() - Date.now();
}

/** These are right once `operate` has begun its work. */
export const ledgerTime = (): number => Date.now() + ahead;

export const dateOf = (moment: Moment): Date => (moment instanceof Date ? moment : new Date(ledgerTime() - moment));

export function dated<Options extends Period>({ since, until, ...rest }: Options) {
  const [from, to] = [since, until].map((moment) => (moment === undefined ? undefined : dateOf(moment)));
  return { ...rest, ...(from && { since: from }), ...(to && { until: to }) };
}
