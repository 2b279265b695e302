/** All that the readers use of Node while they read. The build puts it in place of Node's modules. */
import { bytesToHex, hexToBytes } from "@noble/hashes/utils";

/** A dropped file has no neighbours. */
export function statSync(path: string): never {
  throw Object.assign(new Error(`There is no ${path}.`), { code: "ENOENT" });
}

/** As in `node:querystring`, a stray `%` stays. */
function decodeEscapes(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => new TextDecoder().decode(hexToBytes(run.replaceAll("%", ""))));
}

export { decodeEscapes as unescape };

/** Only for a trace's ids, from base64 to hexadecimal. */
export const Buffer = {
  from: (base64: string) => ({
    toString: () => bytesToHex(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))),
  }),
};
