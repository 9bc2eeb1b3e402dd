import { useLayoutEffect } from "preact/hooks";

/** Single-key shortcuts. They rest while someone types or a dialog is open. */
export function useKeys(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const action = Object.hasOwn(actions, event.key) && actions[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if ((event.target as Element).closest("input, textarea, select") || document.querySelector("dialog[open]"))
        return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}
