import { useLayoutEffect, useRef } from "preact/hooks";

/** `/` goes to the search. `j` and `k` go to the next and the previous row. */
export function useShortcuts(): void {
  useLayoutEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

function onKey(event: KeyboardEvent): void {
  const isTyping = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = [...document.querySelectorAll<HTMLElement>("a.row-link")];
  const at = rows.indexOf(document.activeElement as HTMLElement);
  const target = { "/": document.getElementById("search"), j: rows[at + 1], k: rows[at - 1] }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
}

/** A new view takes the focus, as a new page would. Coming back, the link that was followed gets it again. */
export function useFocusOnArrival(path: string): void {
  const previous = useRef(path);
  useLayoutEffect(() => {
    const left = previous.current;
    previous.current = path;
    if (left === path) return;
    const rows = [...document.querySelectorAll<HTMLAnchorElement>("a.row-link")];
    const followed = rows.find(({ hash }) => hash.split("?")[0] === `#/${left}`);
    (followed ?? document.querySelector("main"))?.focus({ preventScroll: true });
    if (followed) followed.scrollIntoView({ block: "center" });
    else scrollTo(0, 0);
  }, [path]);
}
