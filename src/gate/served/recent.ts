/** Remembers at least the last `size` entries that were set or read, and at most twice as many. */
export class Recent<Value> {
  private readonly size: number;
  private newer = new Map<string, Value>();
  private older = new Map<string, Value>();

  constructor(size: number) {
    this.size = size;
  }

  get(key: string): Value | undefined {
    const value = this.newer.get(key);
    if (value !== undefined) return value;
    const old = this.older.get(key);
    return old === undefined ? undefined : this.set(key, old);
  }

  set(key: string, value: Value): Value {
    if (this.newer.size >= this.size) [this.older, this.newer] = [this.newer, new Map()];
    this.newer.set(key, value);
    return value;
  }

  delete(key: string): void {
    this.newer.delete(key);
    this.older.delete(key);
  }
}
