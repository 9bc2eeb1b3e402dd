import { ExactNumber, fieldPath, type Json, type JsonObject } from "../base/json/value.ts";
import type { Role } from "../policy/data.ts";
import { escapeDots } from "../policy/dotted-path.ts";

/** One value somewhere in a call's arguments. */
export class Field {
  readonly value: Json;
  /** The key that it stands under. A list's items take the list's. */
  readonly name: string;
  /** The role that the policy gave it or something around it. Without one, checks go by name and shape. */
  readonly role: Role | undefined;
  /** The nearest object around it, which holds its siblings. */
  readonly holder: JsonObject;
  readonly parent: Field | undefined;
  private readonly index: number | undefined;
  private builtPath: string | undefined;

  constructor(value: Json, name: string, role: Role | undefined, holder: JsonObject, parent?: Field, index?: number) {
    this.value = value;
    this.name = name;
    this.role = role;
    this.holder = holder;
    this.parent = parent;
    this.index = index;
  }

  /** Whether it is an item of a list, and so has no key of its own. */
  get isItem(): boolean {
    return this.index !== undefined;
  }

  /** Such as `args.files[2].path`. Built on demand, since only a violation needs it. */
  get path(): string {
    this.builtPath ??= fieldPath(this.parent?.path ?? "args", this.index ?? this.name);
    return this.builtPath;
  }
}

/** The two parts of an item of a command's words, such as `--output=/etc/a`, if it has no role. */
export function optionIn({ isItem, role, value }: Field): { name: string; value: string } | undefined {
  if (!isItem || role !== undefined || typeof value !== "string" || !value.startsWith("-")) return undefined;
  const [lead, name] = /^--?(\w[\w.-]{0,63})=/.exec(value) ?? [];
  return lead && name ? { name, value: value.slice(lead.length) } : undefined;
}

/** Every member and item at any depth, objects and lists included, each before what it holds. */
export function listFields(args: JsonObject, roles: ReadonlyMap<string, Role>): Field[] {
  const fields: Field[] = [];
  addMembers(fields, roles, args, undefined, "");
  return fields;
}

function addMembers(
  fields: Field[],
  roles: ReadonlyMap<string, Role>,
  holder: JsonObject,
  parent: Field | undefined,
  prefix: string,
): void {
  for (const name of Object.keys(holder)) {
    // A key with a dot in it must not borrow the role of the nested field that it looks like.
    const dotted = roles.size === 0 ? "" : prefix + escapeDots(name);
    const role = roles.get(dotted) ?? parent?.role;
    add(fields, roles, new Field(holder[name] as Json, name, role, holder, parent), dotted);
  }
}

function add(fields: Field[], roles: ReadonlyMap<string, Role>, field: Field, dotted: string): void {
  fields.push(field);
  const { value, name, role, holder } = field;
  if (typeof value !== "object" || value === null || value instanceof ExactNumber) return;
  if (!Array.isArray(value)) {
    addMembers(fields, roles, value, field, `${dotted}.`);
    return;
  }
  for (let index = 0; index < value.length; index++) {
    add(fields, roles, new Field(value[index] as Json, name, role, holder, field, index), dotted);
  }
}
