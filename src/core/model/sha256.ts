import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";

/** What `#sha256` is outside Node, which has a faster one of its own. */
export function sha256Hex(bytes: Uint8Array | string): string {
  return bytesToHex(sha256(bytes));
}
