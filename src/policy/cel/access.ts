import { fieldPath } from "../../base/json/value.ts";
import { closest } from "../../base/suggest.ts";
import { eitherShape, itemShape, type KeyPath, mayBe, type Shape } from "./shape.ts";
import { ExpressionError, firstField, type Run, requireKinds, type Term, typed, wrongKind } from "./term.ts";
import { equals, isMap, kindOf, looksLike, nameKinds, type Value } from "./values.ts";
import { Fault, work } from "./work.ts";

const BOOL: Shape = { kinds: ["bool"] };

/** Reading members and items, and asking what is equal to or inside what. It notes each key that is mentioned. */
export class Access {
  readonly mentions: KeyPath[] = [];

  /** `holder.name` */
  member(holder: Term, name: string, shown: string): Term {
    const shape = this.memberShape(holder, name);
    const map = typed(holder, "map");
    const field = holder.isField ? fieldPath(holder.field as string, name) : holder.field;
    const test = shown.endsWith(`.${name}\``)
      ? `has(${shown.slice(1, -1)})`
      : `${JSON.stringify(name)} in ${holder.shown.slice(1, -1)}`;
    const run: Run = (call) => {
      work(1);
      const members = map(call);
      if (Object.hasOwn(members, name)) return members[name] as Value;
      throw new Fault(`${shown} is missing. Send it, or have the policy test for it first with \`${test}\``, field);
    };
    return { run, shape, shown, field, isField: holder.isField };
  }

  /** `has(holder.name)` */
  has(holder: Term, name: string, shown: string): Term {
    const { field } = this.member(holder, name, shown);
    const map = typed(holder, "map");
    return { run: (call) => Object.hasOwn(map(call), name), shape: BOOL, shown, field };
  }

  /** `holder[key]`. `position` is the key, if it is written as a whole number. */
  index(holder: Term, key: Term, position: number | undefined, shown: string): Term {
    requireKinds(holder, ["list", "map"]);
    const isField = holder.isField === true && position !== undefined;
    const field = isField ? fieldPath(holder.field as string, position) : firstField([holder, key]);
    const run: Run = (call) => {
      work(2);
      const [within, at] = [holder.run(call), key.run(call)];
      if (Array.isArray(within)) {
        if (kindOf(at) !== "number") throw wrongKind(key, at, ["number"]);
        if (typeof at === "number" && Object.hasOwn(within, at)) return within[at] as Value;
        throw new Fault(`${shown} is missing. Send it, or have the policy test the list's \`size()\` first`, field);
      }
      if (!isMap(within)) throw wrongKind(holder, within, ["list", "map"]);
      if (typeof at !== "string") throw wrongKind(key, at, ["string"]);
      work(at.length >> 3);
      if (Object.hasOwn(within, at)) return within[at] as Value;
      throw new Fault(`${shown} is missing. Send it, or have the policy test for it first with \`in\``, field);
    };
    const mayBeMember = mayBe(holder.shape, "map") && mayBe(key.shape, "string");
    if (!mayBeMember) return { run, shown, field, isField, shape: itemShape(holder.shape) };
    this.mention(holder.shape.from, key.shape.texts);
    const members = { from: holder.shape.from?.map((path) => [...path, null]) };
    return { run, shown, field, shape: eitherShape([members, itemShape(holder.shape)]) };
  }

  /** `left == right`, or `!=` if `isWanted` is false. */
  equal(left: Term, right: Term, isWanted: boolean, shown: string): Term {
    this.compared(left.shape, right.shape, shown);
    const field = firstField([left, right]);
    const run: Run = (call) => {
      const a = left.run(call);
      const b = right.run(call);
      if (equals(a, b)) return isWanted;
      if (looksLike(a, b)) throw lookalike(shown, a, b, field);
      return !isWanted;
    };
    return { run, shape: BOOL, shown, field };
  }

  /** `item in holder`. `name` is the item, if it is written as a string. */
  within(item: Term, holder: Term, name: string | undefined, shown: string): Term {
    const collection = typed(holder, "list", "map");
    const isKey = name !== undefined && !mayBe(holder.shape, "list");
    const { field } = isKey ? this.member(holder, name, shown) : { field: firstField([item, holder]) };
    if (mayBe(holder.shape, "map")) this.mention(holder.shape.from, item.shape.texts);
    else this.compared(item.shape, itemShape(holder.shape), shown);
    const run: Run = (call) => {
      const value = item.run(call);
      const within = collection(call);
      if (!Array.isArray(within)) {
        if (typeof value !== "string") throw wrongKind(item, value, ["string"]);
        work(1 + (value.length >> 3));
        return Object.hasOwn(within, value);
      }
      for (const each of within) if (equals(value, each)) return true;
      for (const each of within) if (looksLike(value, each)) throw lookalike(shown, value, each, field);
      return false;
    };
    return { run, shape: BOOL, shown, field };
  }

  private memberShape(holder: Term, name: string): Shape {
    requireKinds(holder, ["map"]);
    const { members, from } = holder.shape;
    if (members && !members.has(name)) {
      const meant = closest(name, members.keys());
      const advice = meant ? `Did you mean \`${meant}\`?` : "Add it there, or correct the name";
      const place = holder.field === "args" ? "" : ` inside ${holder.shown}`;
      throw new ExpressionError(`this tool's \`args\` names no \`${name}\`${place}. ${advice}`);
    }
    this.mention(from, [name]);
    return { ...members?.get(name), from: from?.map((path) => [...path, name]) };
  }

  private compared(a: Shape, b: Shape, shown: string): void {
    this.mention(a.keyOf, b.texts);
    this.mention(b.keyOf, a.texts);
    if (!a.kinds || !b.kinds || isNull(a) || isNull(b)) return;
    if (a.kinds.some((kind) => mayBe(b, kind))) return;
    throw new ExpressionError(
      `${shown} compares ${nameKinds(a.kinds)} with ${nameKinds(b.kinds)}, which are never equal`,
    );
  }

  private mention(holders: readonly KeyPath[] = [], names: readonly string[] = []): void {
    for (const path of holders) for (const name of names) this.mentions.push([...path, name]);
  }
}

function lookalike(shown: string, a: Value, b: Value, field: string | undefined): Fault {
  const kinds = `${nameKinds([kindOf(a)])} with ${nameKinds([kindOf(b)])}`;
  return new Fault(`${shown} compares ${kinds} that a tool could take for it. Send the type that it expects`, field);
}

/** Testing for null is never taken for a mistake, whatever the other side is. */
function isNull({ kinds }: Shape): boolean {
  return kinds?.length === 1 && kinds[0] === "null";
}
