import { visibleJson } from "../../base/text.ts";

/** A value in a policy. A member that is undefined is left out. */
export type Setting = null | boolean | number | bigint | string | readonly Setting[] | Settings;
export interface Settings {
  [key: string]: Setting | undefined;
}

const PLAIN = /^(?:\.|(?:[A-Za-z_]|\.{0,2}\/(?=\w)|~\/)[\w./-]*(?: [\w.-][\w./-]*)*)$/;
const KEYWORD = /^(?:true|false|null|yes|no|on|off|y|n)$/i;

export function isSettings(value: Setting | undefined): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function membersOf(settings: Settings): [string, Setting][] {
  return Object.entries(settings).filter((member): member is [string, Setting] => member[1] !== undefined);
}

/** A value as one line of YAML, in which any text stays text. With `asJson` it is also JSON. */
export function flow(value: Setting, asJson = false): string {
  if (typeof value === "string") {
    return !asJson && PLAIN.test(value) && !KEYWORD.test(value) ? value : visibleJson(JSON.stringify(value));
  }
  if (Array.isArray(value)) return `[${value.map((item) => flow(item, asJson)).join(", ")}]`;
  if (!isSettings(value)) return String(value);
  const members = membersOf(value).map(([key, member]) => `${flow(key, asJson)}: ${flow(member, asJson)}`);
  return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
}
