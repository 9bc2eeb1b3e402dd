import { setTimeout as sleep } from "node:timers/promises";
import { timed } from "./measure.ts";

/** The milliseconds of each admission that was made, one every so often, while some work went on. */
export async function admissionsBeside(work: Promise<unknown>, admit: () => Promise<unknown>): Promise<number[]> {
  let isDone = false;
  const working = work.finally(() => {
    isDone = true;
  });
  const times: number[] = [];
  const admitting = async () => {
    do times.push(await timed(admit));
    while (!isDone && (await sleep(10, true)));
  };
  await Promise.all([working, admitting()]);
  return times;
}
