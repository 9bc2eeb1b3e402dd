import { WHOLE_LEDGER } from "./schema.ts";

// Advisory locks, named after cells. They cover a row that does not exist yet, and PostgreSQL grants them in turn, so
// a stream of admissions cannot keep a kill waiting. Reading a row or a head shares its lock, and writing takes it
// alone. Lists are the other way round, since writers of different rows must not wait for each other.

/** PostgreSQL's table of locks is shared by all connections, and has room for some thousands. */
export const MAX_LOCKS = 512;

/** Whether each is held alone. */
export class Locks extends Map<string, boolean> {
  add(name: string, alone: boolean): void {
    if (alone || !this.has(name)) this.set(name, alone);
  }

  addAll(others: Locks): void {
    for (const [name, alone] of others) this.add(name, alone);
  }

  conflictsWith(others: Locks): boolean {
    for (const [name, alone] of this) {
      const other = others.get(name);
      if (other || (alone && other === false)) return true;
    }
    return false;
  }

  /** Those that holding `held` does not give already. */
  beyond(held: Locks): Locks {
    return new Locks([...this].filter(([name, alone]) => !held.has(name) || (alone && !held.get(name))));
  }

  /** The same protection, in no more locks than one transaction may have. */
  limited(): Locks {
    return this.size > MAX_LOCKS || this.get(WHOLE_LEDGER) ? new Locks([[WHOLE_LEDGER, true]]) : this;
  }
}
