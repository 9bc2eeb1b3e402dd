const MAX_ENTRIES = 4096;
const MAX_KEY = 256;

/** Caches a pure function of short text. An agent chooses the text, so the cache is bounded. */
export function remember<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    if (text.length > MAX_KEY) return compute(text);
    let value = known.get(text);
    if (value === undefined) {
      if (known.size >= MAX_ENTRIES) known.clear();
      value = compute(text);
      known.set(text, value);
    }
    return value;
  };
}
