/** Late enough for the command's own parts to have loaded: V8 ignores bytecode that was made under other flags. */
const DELAY = 50;

const FLAGS = [
  // An admission runs many small functions once each, which would stay unoptimised for several thousand calls.
  "--interrupt-budget=6000",
  // Collects young objects between calls, before all of their space has been touched.
  "--minor-gc-task-trigger=25",
];

/** For commands that serve calls. It was measured on Node 20, and later versions of V8 lack the first flag. */
export function tuneForServing(): void {
  if (!process.versions.v8.startsWith("11.")) return;
  setTimeout(async () => (await import("node:v8")).setFlagsFromString(FLAGS.join(" ")), DELAY).unref();
}
