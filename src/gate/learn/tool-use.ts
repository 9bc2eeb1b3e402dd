import type { Call } from "../../base/call.ts";
import type { Json } from "../../base/json/value.ts";
import { plural } from "../../base/text.ts";
import { isAnchored } from "../../engine/paths/judge.ts";
import type { Role } from "../../policy/data.ts";
import { isSettings, membersOf, type Setting, type Settings } from "../../policy/edit/flow.ts";
import type { ToolRule } from "../../policy/policy.ts";
import type { Examined } from "../history/examine.ts";
import { listOf } from "./kept.ts";
import { commandRole, seemsToOnlyRead } from "./names.ts";
import { isFieldName, MAX_FIELDS, Shape } from "./shape.ts";

/** A field is required once it has been in every one of this many calls. */
const ENOUGH_TO_REQUIRE = 20;
const CEL_NAME = /^(?!(?:in|true|false|null)$)[A-Za-z_]\w*$/;

/** How one tool was used, and the entry of `tools` that comes of it. */
export class ToolUse {
  readonly server: string | undefined;
  readonly tool: string;
  readonly shape = new Shape();
  /** Why a person must go on approving its calls. */
  asksBecause: string | undefined;
  /** Whether the policy that observed it would have asked. */
  wouldHaveAsked = false;
  /** Fields whose larger values a person approved or rejected. */
  readonly capped = new Set<string>();
  private readonly names = new Set<string>();
  /** For each field, the role that the checks took all its values to have, or null if there was no such role. */
  private readonly recognised = new Map<string, Role | null>();
  private usesPaths = false;

  constructor({ server, tool }: Call) {
    this.server = server;
    this.tool = tool;
  }

  /** The first look, which settles what the names suggest. */
  meet({ args }: Call): void {
    for (const name of Object.keys(args)) if (this.names.size < MAX_FIELDS && isFieldName(name)) this.names.add(name);
  }

  add({ args }: Call, examined: Examined, isFree: boolean): void {
    this.shape.add(args, isFree);
    this.usesPaths ||= examined.paths.length > 0;
    for (const [name, value] of Object.entries(args)) {
      if (!this.names.has(name) || this.recognised.get(name) === null) continue;
      const role = roleOf(name, value, examined);
      this.recognised.set(name, (this.recognised.get(name) ?? role) === role ? role : null);
    }
  }

  /** Whether a rule can put the field's larger values to a person, and leave the others free. */
  canCap(name: string, value: Json | undefined): boolean {
    const field = this.shape.members.get(name);
    if (!field || field.types.size > 1 || !CEL_NAME.test(name) || typeof value !== "number") return false;
    return field.types.has("number") && Number.isFinite(field.largestFree) && value > field.largestFree;
  }

  /** The entry under which its calls are examined. `known` is what the policy says of it already. */
  firstEntry(known: ToolRule, kept: Settings): Settings {
    const guesses = [...this.names].flatMap((name) => {
      const role = known.roles.has(name) || name.includes(".") ? undefined : commandRole(this.tool, name);
      return role ? [[name, role]] : [];
    });
    const roles = { ...(isSettings(kept.roles) && kept.roles), ...Object.fromEntries(guesses) };
    return {
      action: "allow",
      readonly: this.onlyReads(known) || undefined,
      ...kept,
      roles: membersOf(roles).length > 0 ? roles : undefined,
    };
  }

  entry(known: ToolRule, kept: Settings): Settings {
    const { action: _action, ...rest } = kept;
    const rules = [...listOf(kept.rules), ...this.rules()];
    return {
      action: this.asksBecause ? "ask" : "allow",
      readonly: (this.usesPaths && this.onlyReads(known)) || undefined,
      ...rest,
      args: { ...this.fields(known), ...(isSettings(kept.args) && kept.args) },
      rules: rules.length > 0 ? rules : undefined,
    };
  }

  get comment(): string {
    const note = this.asksBecause ?? (this.wouldHaveAsked && "the observing policy would have asked");
    return plural(this.shape.count, "call") + (note ? `; ${note}` : "");
  }

  private onlyReads(known: ToolRule): boolean {
    return known.roles.size === 0 && seemsToOnlyRead(this.tool, this.names);
  }

  private fields(known: ToolRule): Settings {
    const { members, count } = this.shape;
    // An agent that sends null for one field that it has no use for does so for the others too.
    const sendsNull = [...members.values()].some(({ types }) => types.has("null"));
    const fields = [...members].map(([name, field]): [string, Setting] => {
      const optional = field.count < Math.max(count, ENOUGH_TO_REQUIRE) || undefined;
      const guess = commandRole(this.tool, name) ?? (field.isSecret ? "secret" : this.recognised.get(name));
      const role = known.roles.get(name) ?? guess ?? undefined;
      if (role && role !== "any" && field.holdsOnlyText) return [name, optional ? { role, optional } : role];
      return [name, { role, ...field.schema(sendsNull && !role), optional }];
    });
    // A rule may read only fields that `args` lists, and only members that their schemas have.
    const read = [...known.rules.map(({ test }) => test), ...known.spend.map(({ amount }) => amount)]
      .flatMap(({ mentions }) => mentions)
      .flatMap(([name, ...inner]): [string, Setting][] =>
        typeof name === "string" && (!members.has(name) || inner.length > 0)
          ? [[name, { role: known.roles.get(name), optional: true }]]
          : [],
      );
    return Object.fromEntries([...fields, ...read]);
  }

  private rules(): Settings[] {
    return [...this.shape.members].flatMap(([name, { largestFree, limitOfText }]): Settings[] => {
      const sent = `has(args.${name}) &&`;
      if (this.capped.has(name)) return [{ when: `${sent} args.${name} > ${largestFree}`, action: "ask" }];
      if (limitOfText === undefined || !CEL_NAME.test(name)) return [];
      return [{ when: `${sent} double(args.${name}) > ${limitOfText}`, action: "deny" }];
    });
  }
}

function roleOf(name: string, value: Json, { paths, destinations }: Examined): Role | null {
  const texts = [value].flat();
  const isAt = ({ path }: { path: string }) => path === `args.${name}` || path.startsWith(`args.${name}[`);
  if (texts.length === 0 || !texts.every((text) => typeof text === "string")) return null;
  const isUrl = (text: string) => /^https?:\/\/\S+$/.test(text);
  if (texts.every(isUrl) && destinations.some(({ field }) => isAt(field))) return "url";
  const uses = paths.map(({ use }) => use).filter((use) => isAt(use.field) && !use.proof && !use.operand);
  if (!texts.every((text) => uses.some(({ path }) => path === text))) return null;
  return uses.some(({ write }) => write) ? "write-path" : "read-path";
}

/** Whether the call has a relative path, and does not say where that starts. */
export function needsBase({ cwd }: Call, { paths }: Examined): boolean {
  return cwd === undefined && paths.some(({ use }) => !isAnchored(use.path));
}
