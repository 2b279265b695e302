import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { FlywheelError, messageOf, systemCodeOf } from "../model/errors.js";
import { packagePath } from "../system/package.js";

/** The path of the playground's page: the package's own, or a copy made at `out`. */
export function playgroundAt(out: string | undefined): string {
  const page = packagePath("dist", "web", "playground.html");
  if (out === undefined) return page;
  const [path, html] = [resolve(out), readFileSync(page)];
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, html);
  } catch (cause) {
    if (systemCodeOf(cause) === undefined) throw cause;
    const remedy = "Name another file with --out, such as playground.html.";
    throw new FlywheelError("bad_input", `Cannot copy the playground: ${messageOf(cause)}.`, remedy, { cause });
  }
  return path;
}
