import { messageOf } from "../../src/core/model/errors.js";
import type { AtlasData } from "../../src/report/atlas/data.js";
import { remember, remembered } from "../shared/remembered.js";
import type { Act } from "./context.js";

const TOKEN = "flywheel-token";
const POLL_MS = 4_000;
/** A trial changes the store with every run, and a large store would then keep the server busy without a break. */
const REST_PER_WORK = 4;
const NO_TOKEN = "This page needs the address that `flywheel serve` printed, with its token. Each run has a new one.";
const GONE = "The server does not answer. Start `flywheel serve` again, and open the address that it prints.";

export interface Connection {
  readonly data: AtlasData | null;
  readonly trouble: string | null;
}

/** Keeps the page as fresh as the store, and gives the way to act on a fix. */
export function connect(show: (connection: Connection) => void): Act {
  let data: AtlasData | null = null;
  let revision: string | null = null;
  let turn = Promise.resolve();

  async function load(): Promise<void> {
    try {
      if (revision === null || (await (await ask("revision")).text()) !== revision) {
        const response = await ask("atlas");
        [data, revision] = [await response.json(), response.headers.get("Flywheel-Revision")];
      }
      show({ data, trouble: null });
    } catch (error) {
      show({ data, trouble: messageOf(error) });
    }
  }
  /** One at a time, so that an older answer never follows a newer. */
  const refresh = (): Promise<void> => {
    turn = turn.then(load);
    return turn;
  };
  const poll = async (): Promise<void> => {
    const start = performance.now();
    if (!document.hidden || data === null) await refresh();
    setTimeout(poll, Math.max(POLL_MS, REST_PER_WORK * (performance.now() - start)));
  };

  takeToken();
  addEventListener("hashchange", () => takeToken() && location.reload());
  poll();
  return async (action, fix, reason = "") => {
    const outcome = await ask(`fixes/${fix}/${action}`, { method: "POST", body: reason }).then(
      (response) => response.json(),
      (error) => ({ ok: false, message: messageOf(error) }),
    );
    // A refusal may come of a changed file, which the store knows nothing of.
    revision = null;
    await refresh();
    return outcome;
  };
}

/** Moves the token out of the address, so that a link or a screenshot does not pass it on. No cookie: those go to every port. */
function takeToken(): boolean {
  const [, token] = /^#token=([\w-]+)$/.exec(location.hash) ?? [];
  if (token === undefined) return false;
  remember(TOKEN, token);
  history.replaceState(null, "", "#/");
  return true;
}

async function ask(path: string, init: RequestInit = {}): Promise<Response> {
  const token = remembered(TOKEN);
  if (token === null) throw new Error(NO_TOKEN);
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch((cause) => {
    throw new Error(GONE, { cause });
  });
  if (response.ok || response.status === 409) return response;
  throw new Error(response.status === 401 ? NO_TOKEN : await response.text());
}
