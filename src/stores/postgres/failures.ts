import { GatelatchError, messageOf } from "../../base/errors.ts";
import { EMPTIED, FORMAT, OTHER_FORMAT, STANDBY } from "./schema.ts";

const LOCK_NOT_AVAILABLE = "55P03";
/** No such schema, table, column or function. */
const MISSING = ["3F000", "42P01", "42703", "42883"];
/** A prepared statement is missing, or is there already. */
const SHARED_CONNECTION = ["26000", "42P05"];

/** What to tell the operator about one database. */
export class Failures {
  /** The URL without its password. */
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  unavailable(problem: string): GatelatchError {
    return new GatelatchError("store_unavailable", `The ledger ${this.name} ${problem}`);
  }

  damaged(problem: string): GatelatchError {
    return this.unavailable(`${problem}. Restore that database from a backup, or name a new one to start afresh.`);
  }

  otherFormat(version: number): GatelatchError {
    const advice = version > FORMAT ? "Upgrade Gatelatch, and restart" : "Restart";
    return this.unavailable(
      `has format ${version}, and this Gatelatch uses format ${FORMAT}. ${advice} whatever uses it.`,
    );
  }

  overloaded(): GatelatchError {
    return this.unavailable("has too many calls waiting for it. Try again later.");
  }

  slow(): GatelatchError {
    return this.unavailable("was too busy to take this in time, and nothing was changed. Try again later.");
  }

  explain(error: unknown): GatelatchError {
    if (error instanceof GatelatchError) return error;
    // The parser's own message quotes what it read.
    if (error instanceof SyntaxError) return this.damaged("is damaged (a row is not JSON)");
    const { code = "" } = error as { code?: string };
    // A name with several addresses fails with a code and no message.
    const message = messageOf(error) || code;
    if (code === OTHER_FORMAT) return this.otherFormat(Number(message));
    if (code === EMPTIED) return this.damaged("has been emptied");
    if (code === STANDBY) return this.unavailable("is a standby, which may not know of a kill yet. Name the primary.");
    if (code === LOCK_NOT_AVAILABLE) return this.slow();
    // The driver's words for a password that the server asked for and that nobody gave.
    if (/client password must be a/.test(message)) {
      return this.unavailable("needs a password. Put it in the URL, or set PGPASSWORD.");
    }
    if (SHARED_CONNECTION.includes(code)) {
      return this.unavailable(
        "is behind a pooler that loses prepared statements. Use session mode, or connect directly.",
      );
    }
    if (MISSING.includes(code)) return this.damaged(`is missing or damaged (${message})`);
    return this.unavailable(
      `cannot be used (${message}). Check that the database is running and that its URL is right.`,
    );
  }
}
