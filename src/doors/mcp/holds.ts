export const MAX_HELD_CALLS = 256;
const MAX_HELD_BYTES = 128 << 20;

/** The calls that wait for a person. Each stays in memory, and identical ones share a request, so they are capped here. */
export class Holds<Key> {
  private readonly held = new Map<Key, { controller: AbortController; size: number }>();
  private size = 0;

  /** A signal that ends the wait, or nothing if there is no room to wait. */
  begin(key: Key, size: number): AbortSignal | undefined {
    if (this.held.size >= MAX_HELD_CALLS || this.size + size > MAX_HELD_BYTES) return undefined;
    const controller = new AbortController();
    this.held.set(key, { controller, size });
    this.size += size;
    return controller.signal;
  }

  release(key: Key): void {
    const hold = this.held.get(key);
    if (!hold) return;
    this.held.delete(key);
    this.size -= hold.size;
    hold.controller.abort();
  }

  releaseAll(): void {
    for (const key of this.held.keys()) this.release(key);
  }
}
