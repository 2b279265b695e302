import { useLayoutEffect, useState } from "preact/hooks";

const KEYS = ["q", "project", "client", "model", "days", "from", "to", "show", "sort", "rows"] as const;

export type Query = Partial<Record<(typeof KEYS)[number], string>>;

/** All of the page's state, as in `#/cluster/cl_1a2b?client=codex`. */
export interface Route {
  readonly view: string;
  readonly id: string | null;
  readonly query: Query;
}

export const NO_FILTER: Query = { q: "", project: "", client: "", model: "", days: "", from: "", to: "" };

function currentRoute(): Route {
  const [path = "", ...search] = location.hash.replace(/^#\/?/, "").split("?");
  const [view = "", id = null] = path.split("/");
  const given = new URLSearchParams(search.join("?"));
  return {
    view,
    id,
    query: Object.fromEntries(KEYS.flatMap((key) => (given.get(key) ? [[key, given.get(key)]] : []))),
  };
}

export function hrefOf(path: string, query: Query): string {
  const search = String(new URLSearchParams(KEYS.flatMap((key) => (query[key] ? [[key, query[key]]] : []))));
  return `#/${path}${search && `?${search}`}`;
}

/** Changes the query of the view that is open. What is typed replaces the history's entry, rather than flood it. */
export function refine(changes: Query, entry: "push" | "replace" = "push"): void {
  const { view, id, query } = currentRoute();
  const href = hrefOf(id ? `${view}/${id}` : view, { ...query, ...changes });
  if (entry === "push") history.pushState(null, "", href);
  else history.replaceState(null, "", href);
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const update = (): void => setRoute(currentRoute());
    update();
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
