import { onTestFinished, vi } from "vitest";
import { Copies } from "../../src/platform/store/recovery/copies.js";

/**
 * Until the test ends, no store is copied for `doctor --repair`. A small store is copied after every decision, which
 * is a quarter of a typical test's time. Do not use it in a test that looks at the home's files, as for a secret.
 */
export function skipStoreCopies() {
  const spy = vi.spyOn(Copies.prototype, "update").mockReturnValue(undefined);
  onTestFinished(() => spy.mockRestore());
}
