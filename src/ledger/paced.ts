import { nextTurn } from "./timers.ts";

/** In milliseconds. */
const TURN = 2;

/** Gives way now and then, so that a long loop does not hold up the admissions of the same process. */
export async function* paced<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let since = performance.now();
  for (const item of items) {
    yield item;
    if (performance.now() - since < TURN) continue;
    await nextTurn();
    since = performance.now();
  }
}
