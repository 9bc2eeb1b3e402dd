import { isJsonObject, type Json } from "../../base/json/value.ts";
import { foldName } from "../../base/text.ts";

/** `Idempotency Key`, `idempotency_key` and `idempotencyKey` are one name. */
export const looseName = (name: string): string => foldName(name.replaceAll(" ", ""));

/** The steps of `payee.iban` or `items[0].id`. */
const stepsOf = (path: string): string[] => path.split(/[.[\]]+/).filter(Boolean);

/** The name of the member that `name` stands for. An exact one comes first. */
function memberNamed(object: object, name: string): string | undefined {
  if (Object.hasOwn(object, name)) return name;
  const wanted = looseName(name);
  return Object.keys(object).find((key) => looseName(key) === wanted);
}

/** Finds a column or a field in one row after another. A name with a point may be one member's, or a path. */
export function finder(name: string): (holder: Json) => Json | undefined {
  const steps = stepsOf(name);
  const whole = memberFinder(name);
  const parts = steps.length > 1 ? steps.map(memberFinder) : undefined;
  return (holder) => {
    const value = whole(holder);
    return value !== undefined || !parts ? value : parts.reduce<Json | undefined>((inner, part) => part(inner), holder);
  };
}

function memberFinder(name: string): (holder: Json | undefined) => Json | undefined {
  // Rows nearly always spell it alike.
  let last = name;
  return (holder) => {
    if (Array.isArray(holder)) return holder[Number(name)];
    if (!isJsonObject(holder)) return undefined;
    const key = !Object.hasOwn(holder, name) && Object.hasOwn(holder, last) ? last : memberNamed(holder, name);
    if (key === undefined) return undefined;
    last = key;
    return holder[key];
  };
}
