import { useEffect, useState } from "preact/hooks";

/** Longer than a double click, and than it takes to stop a press that was meant for what stood here before. */
const SETTLING = 600;

/** False until `what` has been on a visible page for a moment. */
export function useSettled(what = ""): boolean {
  const [settled, setSettled] = useState<string | undefined>(undefined);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const restart = () => {
      clearTimeout(timer);
      setSettled(undefined);
      if (!document.hidden) timer = setTimeout(() => setSettled(what), SETTLING);
    };
    restart();
    document.addEventListener("visibilitychange", restart);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", restart);
    };
  }, [what]);
  return settled === what;
}
