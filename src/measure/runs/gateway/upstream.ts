import { request as http, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { FlywheelError, systemCodeOf } from "../../../core/model/errors.js";
import type { Machine } from "../../../core/model/machine.js";
import { REDACTED } from "../../../core/redact/mark.js";
import type { Vendor } from "./apis.js";

export const KEY_VARIABLE = "FLYWHEEL_TRIAL_KEY";

const VENDORS: Record<Vendor, string> = {
  anthropic: "https://api.anthropic.com",
  openai: "https://api.openai.com",
  google: "https://generativelanguage.googleapis.com",
};

/** Hop-by-hop headers, and credentials. */
const NOT_PASSED_ON =
  /^(?:host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|proxy-.*|content-length|(?:set-)?cookie|authorization|(?:x-(?:goog-)?)?api-key)$/;

export function passedOn(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_PASSED_ON.test(name)));
}

/** No connection was made, so the request cannot have cost anything. */
export function wasNeverSent(error: unknown): boolean {
  return /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH)$/.test(systemCodeOf(error) ?? "");
}

export interface Outgoing {
  readonly vendor: Vendor;
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  readonly signal: AbortSignal;
}

/** The one server that a run's requests go to, and the only holder of the real key. */
export class Upstream {
  readonly #base: URL;
  readonly #key: string;

  constructor(address: string, key: string) {
    const url = URL.canParse(address) ? new URL(address) : null;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
      const remedy = `Give --agent-url one such as http://localhost:11434/v1. A key goes in ${KEY_VARIABLE}.`;
      throw new FlywheelError("bad_input", "The model's address is not a plain http or https URL.", remedy);
    }
    if (/[^!-~]/.test(key)) {
      const message = `${KEY_VARIABLE} holds a space, or a character that no key has.`;
      throw new FlywheelError("bad_input", message, "Set it to the key alone.");
    }
    this.#base = url;
    this.#key = key;
  }

  get origin(): string {
    return this.#base.origin;
  }

  get isVendor(): boolean {
    return Object.values(VENDORS).includes(this.origin);
  }

  /** Whether the key is one from `claude setup-token`. */
  get hasSubscriptionToken(): boolean {
    return this.#key.startsWith("sk-ant-oat");
  }

  /** A redirect is not followed, because the key would go with it. */
  send({ vendor, url, headers, body, signal }: Outgoing): Promise<IncomingMessage> {
    const target = new URL(this.origin);
    target.pathname = this.pathOf(vendor, url.pathname);
    target.search = url.search;
    target.searchParams.delete("key");
    const own = { ...this.credentials(vendor), "accept-encoding": "identity", "content-length": String(body.length) };
    const options = { method: "POST", headers: { ...passedOn(headers), ...own }, signal };
    return new Promise((resolve, reject) => {
      (target.protocol === "https:" ? https : http)(target, options, resolve).on("error", reject).end(body);
    });
  }

  /** Redacts the key, which some servers quote when they reject it. */
  withoutKey(text: string): string {
    return this.#key === "" ? text : text.replaceAll(this.#key, REDACTED);
  }

  /** OpenAI's tools take an address that includes the version, and the others' take one without. Either will do. */
  private pathOf(vendor: Vendor, path: string): string {
    const base = this.#base.pathname.replace(/\/+$/, "");
    const hasVersion = vendor === "openai" ? base !== "" : /\/v1(?:beta)?$/.test(base);
    return base + (hasVersion ? path.replace(/^\/[^/]+/, "") : path);
  }

  private credentials(vendor: Vendor): Record<string, string> {
    if (this.#key === "") return {};
    if (vendor === "openai" || this.hasSubscriptionToken) return { authorization: `Bearer ${this.#key}` };
    return { [vendor === "google" ? "x-goog-api-key" : "x-api-key"]: this.#key };
  }
}

/** Null if there is neither an address nor a vendor: a key is never sent to a server that was only guessed at. */
export function upstreamOf(baseUrl: string | undefined, vendor: Vendor | null, { env }: Machine): Upstream | null {
  const key = env[KEY_VARIABLE]?.trim() ?? "";
  if (baseUrl) return new Upstream(baseUrl, key);
  if (vendor === null) return null;
  if (key !== "") return new Upstream(VENDORS[vendor], key);
  const orToken = vendor === "anthropic" ? ", or to a token from `claude setup-token`" : "";
  throw new FlywheelError(
    "unavailable",
    `${KEY_VARIABLE} is not set, and Flywheel never lends an agent your own log-in.`,
    `Set it to an API key for ${VENDORS[vendor]}${orToken}. A server named with --agent-url may need none.`,
  );
}
