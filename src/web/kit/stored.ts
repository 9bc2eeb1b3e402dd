import { useState } from "preact/hooks";

/** State that outlasts a reload. */
export function useStored<Value>(storage: Storage, key: string, initial: Value): [Value, (next: Value) => void] {
  const [value, setValue] = useState<Value>(() => JSON.parse(storage.getItem(key) ?? "null") ?? initial);
  const store = (next: Value) => {
    setValue(next);
    storage.setItem(key, JSON.stringify(next));
  };
  return [value, store];
}
