import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "./icon.js";
import { remember, remembered } from "./remembered.js";

export type Theme = "light" | "dark";

const KEY = "flywheel-theme";
const CHANGED = "flywheel-theme-changed";
const system = matchMedia("(prefers-color-scheme: dark)");

function currentTheme(): Theme {
  const chosen = remembered(KEY);
  return chosen === "light" || chosen === "dark" ? chosen : system.matches ? "dark" : "light";
}

function applyTheme(): void {
  document.documentElement.dataset.theme = currentTheme();
  dispatchEvent(new Event(CHANGED));
}

/** Follows the system until the reader chooses. Call it once, before the first render. */
export function startTheme(): void {
  applyTheme();
  system.addEventListener("change", applyTheme);
}

export function useTheme(): Theme {
  const [theme, setTheme] = useState(currentTheme);
  useEffect(() => {
    const update = (): void => setTheme(currentTheme());
    update();
    addEventListener(CHANGED, update);
    return () => removeEventListener(CHANGED, update);
  }, []);
  return theme;
}

export function ThemeSwitch(): JSX.Element {
  const other = useTheme() === "dark" ? "light" : "dark";
  const label = `Switch to the ${other} theme`;
  const choose = (): void => {
    remember(KEY, other);
    applyTheme();
  };
  return (
    <button type="button" class="theme-switch" aria-label={label} title={label} onClick={choose}>
      <Icon name={other === "dark" ? "moon" : "sun"} />
    </button>
  );
}
