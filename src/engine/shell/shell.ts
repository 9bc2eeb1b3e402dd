import type { Function as FunctionNode, ParsedScript } from "unbash";
import type { Effects } from "./effects.ts";
import type { Value } from "./value.ts";
import type { Outcome, World } from "./world.ts";

/** What the parts of a command need of the interpreter, since any of them may hold further commands. */
export interface Shell {
  readonly effects: Effects;
  /** Follows a script that has been parsed with the word around it. */
  script(script: ParsedScript, world: World): Outcome;
  /** Parses and follows text that is handed to a shell. */
  source(text: Value, world: World): Outcome;
  call(body: FunctionNode, words: readonly Value[], world: World): Outcome;
  /** Notes a script that may run at any later point. */
  trap(text: Value, world: World): void;
  /** Notes that `break`, `continue` or `return` may carry this world out of what is around it. */
  jump(world: World): void;
  /** Takes one step deeper, within the limit on nesting. */
  nested<T>(step: () => T): T;
}
