import type { Call } from "../../base/call.ts";
import { BUILT_IN, type Violation } from "../../base/decision.ts";
import { quote } from "../../engine/paths/wording.ts";
import { withTilde } from "../../engine/shell/value.ts";
import type { Examined } from "../history/examine.ts";
import { isOutsideRoots } from "../history/objections.ts";
import { entryOf, entryText } from "./command-entry.ts";
import { Commands } from "./commands.ts";
import { hostEntry, isPathEntry, toolKey } from "./entries.ts";
import { Folders } from "./folders.ts";
import { needsBase, ToolUse } from "./tool-use.ts";

/** What some calls reached. */
class Reached {
  readonly reads = new Folders();
  readonly writes = new Folders();
  readonly hosts = new Set<string>();
}

/** All that has been learned so far. */
export class Lessons {
  /** By their keys in `tools`. */
  readonly tools = new Map<string, ToolUse>();
  readonly free = new Reached();
  readonly approved = new Reached();
  readonly commands = new Commands();
  /** Entries that keep what a person or a rule objected to from passing under the others. */
  readonly exceptions = { commands: new Set<string>(), writes: new Set<string>(), reads: new Set<string>() };
  needsBase = false;
  runsCommands = false;
  /** Where a call that names no folder starts. */
  private readonly base: string;

  constructor(base: string) {
    this.base = base;
  }

  meet(call: Call): void {
    const key = call.builtIn ? undefined : toolKey(call);
    if (key === undefined) return;
    const use = this.tools.get(key) ?? new ToolUse(call);
    this.tools.set(key, use);
    use.meet(call);
  }

  useOf(call: Call): ToolUse | undefined {
    return call.builtIn ? undefined : this.tools.get(toolKey(call) ?? "");
  }

  /** `asked` is why a person had to approve the call, if one did. */
  add(call: Call, examined: Examined, asked?: readonly Violation[]): void {
    this.useOf(call)?.add(call, examined, !asked);
    this.needsBase ||= needsBase(call, examined);
    this.runsCommands ||= [...examined.inspection.tool.roles.values()].includes("shell");
    const { reads, writes, hosts } = asked ? this.approved : this.free;
    for (const { use, targets } of examined.paths) {
      if (!use.write && asked?.some(isOutsideRoots)) continue;
      for (const target of targets) (use.write ? writes : reads).add(target, call.cwd ?? this.base);
    }
    for (const { destination } of examined.destinations) {
      const host = hostEntry(destination);
      if (host !== undefined) hosts.add(host);
    }
    if (asked) return;
    for (const entry of examined.unlisted.map(entryOf)) if (entry) this.commands.add(entry);
  }

  /** Adds the narrowest exceptions that may keep a call from passing. `examined` has each of its commands as unlisted. */
  except(call: Call, examined: Examined, objections: readonly Violation[]): void {
    const use = this.useOf(call);
    for (const { code, field, message, rule } of objections) {
      const name = field.slice("args.".length);
      if (use?.canCap(name, Object.hasOwn(call.args, name) ? call.args[name] : undefined)) use.capped.add(name);
      for (const command of examined.unlisted.filter(({ text }) => message.startsWith(quote(withTilde(text))))) {
        const entry = entryOf(command);
        const written = /` matches `([\w ./=-]+)` under `shell\.(?:ask|deny)`[^`]*$/.exec(message)?.[1];
        if (entry) this.exceptions.commands.add(written ?? entryText(entry));
      }
      for (const { use, targets } of examined.paths.filter(({ use }) => message.startsWith(quote(use.path)))) {
        const list = use.write ? this.exceptions.writes : this.exceptions.reads;
        if (!use.write && (code !== "path_denied" || rule === BUILT_IN)) continue;
        for (const { path } of targets) if (isPathEntry(path)) list.add(path);
      }
    }
  }
}
