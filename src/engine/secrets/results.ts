// Masks the recognised secrets in what a tool returns, and leaves everything else as it is.
import { withMarkers } from "./marker.ts";
import { ResultReader } from "./result-reader.ts";

/**
 * JSON text with only its secrets' characters replaced, or undefined if it holds none.
 * Whatever stands under a key in `unmasked` is left alone, at any depth, and in JSON within a string too.
 */
export function maskResultJson(text: string, unmasked: readonly string[]): string | undefined {
  const secrets = new ResultReader(unmasked).inJson(text);
  return secrets.length > 0 ? withMarkers(text, secrets) : undefined;
}

/** The value itself if it holds no secret, and otherwise a masked copy. The value is never changed. */
export function maskResult<T>(value: T, unmasked: readonly string[]): T {
  return mask(value, "", false, new ResultReader(unmasked)) as T;
}

function mask(value: unknown, name: string, isItem: boolean, reader: ResultReader): unknown {
  if (reader.exempts(name)) return value;
  if (typeof value === "string") return withMarkers(value, reader.inValue(value, name, isItem));
  if (typeof value !== "object" || value === null) return value;
  reader.cross(name);
  const isList = Array.isArray(value);
  const members = Object.entries(value);
  const masked = members.map(([key, member]) =>
    isList
      ? [key, mask(member, name, true, reader)]
      : [withMarkers(key, reader.inKey(key)), mask(member, key, false, reader)],
  );
  reader.cross();
  if (masked.every(([key, member], at) => key === members[at]?.[0] && Object.is(member, members[at]?.[1])))
    return value;
  return isList ? masked.map(([, item]) => item) : Object.fromEntries(masked);
}
