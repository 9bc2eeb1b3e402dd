import { POOLS, type PoolName } from "../../gate/signals/metrics.ts";

/** A body takes one more place for each of this many bytes, so that memory is bounded too. */
const BYTES_A_PLACE = 128 << 10;
/** However small the capacity, bodies have this much room, which is enough for several of the largest. */
const LEAST_ROOM = 4096;

/** A fixed number of places. Nobody may hold more than are left free, so one caller can never take the last. */
class Pool {
  used = 0;
  private readonly size: number;
  private readonly held = new Map<string, number>();

  constructor(size: number) {
    this.size = size;
  }

  take(holder: string, places: number): boolean {
    const held = this.held.get(holder) ?? 0;
    if (held + places > this.size - this.used) return false;
    this.held.set(holder, held + places);
    this.used += places;
    return true;
  }

  give(holder: string, places: number): void {
    const left = (this.held.get(holder) ?? 0) - places;
    if (left > 0) this.held.set(holder, left);
    else this.held.delete(holder);
    this.used -= places;
  }
}

/** What agents have in flight. Those that wait have pools of their own, so that they never keep a new call out. */
export class Load {
  readonly capacity: number;
  readonly pools: Record<PoolName, Pool>;
  readonly bodies: Pool;
  readonly onFull: (pool: PoolName) => void;

  constructor(capacity: number, onFull: Load["onFull"]) {
    this.capacity = capacity;
    this.pools = { calls: new Pool(capacity), holds: new Pool(capacity), streams: new Pool(capacity) };
    this.bodies = new Pool(Math.max(capacity, LEAST_ROOM));
    this.onFull = onFull;
  }

  used(): Record<PoolName, number> {
    return Object.fromEntries(POOLS.map((name) => [name, this.pools[name].used])) as Record<PoolName, number>;
  }
}

/** One request's share of the load. Each method that takes something says whether there was room. */
export class Place {
  private readonly load: Load;
  private readonly holder: string;
  private pool: PoolName | undefined;
  private bulk = 0;

  constructor(load: Load, holder: string) {
    this.load = load;
    this.holder = holder;
  }

  moveTo(pool: PoolName): boolean {
    const { load, holder } = this;
    if (!load.pools[pool].take(holder, 1)) return this.turnAway(pool);
    if (this.pool) load.pools[this.pool].give(holder, 1);
    this.pool = pool;
    return true;
  }

  growTo(bytes: number): boolean {
    const more = Math.floor(bytes / BYTES_A_PLACE) - this.bulk;
    if (more <= 0) return true;
    if (!this.load.bodies.take(this.holder, more)) return this.turnAway("calls");
    this.bulk += more;
    return true;
  }

  leave(): void {
    const { load, holder, pool, bulk } = this;
    if (pool) load.pools[pool].give(holder, 1);
    if (bulk > 0) load.bodies.give(holder, bulk);
    this.pool = undefined;
    this.bulk = 0;
  }

  private turnAway(pool: PoolName): false {
    this.load.onFull(pool);
    return false;
  }
}
