/** The database's time. Between its answers this runs on, whatever is done to this machine's own date. */
export class DatabaseClock {
  private offset = Number.NEGATIVE_INFINITY;

  readonly now = (): number => Math.floor(performance.now() + this.offset);

  /** Takes a time that the database read between `askedAt` and now, and moves no further than that proves it must. */
  correct(time: number, askedAt: number): void {
    const [least, most] = [time - performance.now(), time - askedAt];
    this.offset = Math.min(Math.max(this.offset, least), most);
  }
}
