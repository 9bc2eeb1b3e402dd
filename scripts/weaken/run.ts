// Weakens each check in turn, in a copy of the tree, and fails unless a test notices every time.
// Usage: npm run weaken -- [WORDS...]. Words choose the weakenings whose promise, name or file has one of them.
import { messageOf } from "../../src/base/errors.ts";
import { Copy, type Failure } from "./copy.ts";
import { GUARANTEES } from "./guarantees.ts";
import { PROMISES } from "./promises.ts";

const words = process.argv.slice(2);
const chosen = Object.entries({ ...PROMISES, ...GUARANTEES })
  .flatMap(([promise, weakenings]) => weakenings.map((weakening) => ({ promise, ...weakening })))
  .filter(
    ({ promise, name, file }) =>
      words.length === 0 || words.some((word) => `${promise} ${name} ${file}`.includes(word)),
  );

const say = (result: string, { promise, name }: (typeof chosen)[number], detail = "") =>
  console.log(`${result.padEnd(9)} ${promise}: ${name}${detail && `\n          ${detail}`}`);

const copy = new Copy();
const caught = new Map<(typeof chosen)[number], Failure>();
try {
  copy.fill();
  for (const weakening of chosen) {
    try {
      const failure = copy.failureUnder(weakening);
      if (failure) caught.set(weakening, failure);
      if (failure) say("caught", weakening, `${failure.file}: ${failure.test}\n          ${failure.message}`);
      else say("SURVIVED", weakening);
    } catch (error) {
      say("BROKEN", weakening, messageOf(error));
    }
  }
  const unsound = copy.failingAnyway([...caught.values()]);
  for (const [weakening, failure] of caught) {
    if (!unsound.includes(failure)) continue;
    caught.delete(weakening);
    say("UNPROVEN", weakening, `This also fails with nothing weakened: ${failure.test}`);
  }
} finally {
  copy.remove();
}

for (const promise of new Set(chosen.map(({ promise }) => promise))) {
  const own = chosen.filter((weakening) => weakening.promise === promise);
  console.log(`${own.filter((weakening) => caught.has(weakening)).length} of ${own.length}  ${promise}`);
}
console.log(`${caught.size} of ${chosen.length} weakenings were caught.`);
if (caught.size === 0 || caught.size < chosen.length) process.exitCode = 1;
