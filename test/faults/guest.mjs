// A program that uses the library. It reads one call a line, and answers each with `allow` or the refusal's code.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [library, policy, run, effects] = process.argv.slice(2);
const { openGate } = await import(library);
const gate = await openGate({ policy, run });

for await (const line of createInterface(process.stdin)) {
  const { id, tool, args } = JSON.parse(line);
  const guarded = gate.guard(tool, () => appendFileSync(effects, `${JSON.stringify({ tool, args })}\n`));
  guarded(args)
    .then(
      () => "allow",
      ({ decision }) => decision.violations[0].code,
    )
    .then((said) => console.log(JSON.stringify({ id, said })));
}
await gate.close();
