import { FlywheelError } from "./errors.js";

/** The one id that `reference` is the start of, with its `cl_` or `fx_` or without. */
export function resolveId(reference: string, ids: readonly string[], noun: string, howToList: string): string {
  const fits = (id: string): boolean => id.startsWith(reference) || id.slice(id.indexOf("_") + 1).startsWith(reference);
  const [first, ...others] = reference === "" ? [] : ids.filter(fits);
  if (first === undefined) throw new FlywheelError("not_found", `There is no ${noun} "${reference}".`, howToList);
  if (others.length === 0) return first;
  const some = [first, ...others].slice(0, 5).join(", ");
  throw new FlywheelError("bad_input", `"${reference}" fits more than one ${noun}: ${some}.`, "Type more of the id.");
}
