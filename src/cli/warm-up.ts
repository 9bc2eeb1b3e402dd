/** Late enough for the command's own parts to have loaded: V8 ignores bytecode that was made under other flags. */
const DELAY = 50;

/**
 * For commands that serve calls. An admission runs many small functions once each, and Node 20 would leave them
 * unoptimised for the first several thousand calls. Later versions of V8 do not have this flag.
 */
export function optimiseSooner(): void {
  if (!process.versions.v8.startsWith("11.")) return;
  setTimeout(async () => (await import("node:v8")).setFlagsFromString("--interrupt-budget=16000"), DELAY).unref();
}
