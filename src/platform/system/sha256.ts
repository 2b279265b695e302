import { createHash } from "node:crypto";

/** What `#sha256` is in Node. */
export function sha256Hex(bytes: Uint8Array | string): string {
  return createHash("sha256").update(bytes).digest("hex");
}
