import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Icon } from "./icon.tsx";
import { useStored } from "./stored.ts";

export function TopBar({ nav, children }: { nav?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <header class="top-bar">
      <span class="brand">
        <Icon name="gate" />
        <span>Gatelatch</span>
      </span>
      {nav}
      <div class="top-actions">
        {children}
        <ThemeButton />
      </div>
    </header>
  );
}

/** The page follows the system until this is pressed, and again once it is pressed twice. */
function ThemeButton() {
  const [theme, setTheme] = useStored(localStorage, "gatelatch.theme", "");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  const other = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  return (
    <button type="button" class="quiet square" title="Light or dark" onClick={() => setTheme(theme ? "" : other())}>
      <Icon name="theme" />
    </button>
  );
}
