import { once } from "node:events";
import { messageOf } from "../core/model/errors.js";
import { notice } from "./terminal.js";

/** Opens a page. The command has done its job by now, so a machine with no browser gets a notice and not an error. */
export async function openInBrowser(url: string): Promise<void> {
  const { default: open } = await import("open");
  try {
    const opener = await open(url);
    if (opener.pid === undefined) await once(opener, "spawn");
  } catch (error) {
    notice(`Could not start a browser: ${messageOf(error)}. Open the address above yourself.`);
  }
}
