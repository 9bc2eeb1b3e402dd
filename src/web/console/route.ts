import { useEffect, useState } from "preact/hooks";

/** The parts of an address such as `#/inbox/3fa2c81d09`. */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return hash.startsWith("#/") ? hash.slice(2).split("/") : [];
}

export const go = (...parts: string[]): void => location.assign(`#/${parts.join("/")}`);

/** Like `go`, without a step in the history. */
export const swap = (...parts: string[]): void => location.replace(`#/${parts.join("/")}`);
