import { groupBy } from "../../core/model/collections.js";
import type { Store } from "../../platform/store/store.js";
import type { Claim } from "../../platform/store/tables/sessions.js";

/** Gives each episode that forks have copied to the session that it most likely came from, whichever was read first. */
export function attributeCopies(store: Store): void {
  if (findWinningClaims(store).length === 0) return;
  store.transaction(() => {
    const due = findWinningClaims(store);
    for (const claim of due) store.sessions.grant(claim);
    store.episodes.adoptSubagents(due.map(({ session }) => session));
  });
}

/**
 * The session that has held an episode longest wins. Where the transcripts do not tell, it is the one that went its own
 * way first: a parent ends where its fork carries on, or else has usually carried on before it.
 */
function findWinningClaims({ sessions }: Store): Claim[] {
  const claims = sessions.claims();
  if (claims.length === 0) return [];
  const rivals = groupBy(claims, ({ episode }) => episode);
  const bySession = groupBy(claims, ({ session }) => session);
  const unshared = sessions.firstUnsharedTurns();
  const holders = ({ episode }: Claim): number => rivals.get(episode)?.length ?? 0;
  const partings = new Map<string, number>();
  /** When the session began its first turn that fewer sessions hold than this one, or 0 if it has none. */
  const partedAt = (claim: Claim): number => {
    const key = `${holders(claim)} ${claim.session}`;
    const at =
      partings.get(key) ??
      (bySession.get(claim.session) ?? [])
        .filter((other) => holders(other) < holders(claim))
        .reduce((first, { startedAt }) => Math.min(first, startedAt), unshared.get(claim.session) ?? Infinity);
    partings.set(key, at);
    return at === Infinity ? 0 : at;
  };
  const byStrength = (a: Claim, b: Claim): number =>
    a.heldSince - b.heldSince || partedAt(a) - partedAt(b) || (a.session < b.session ? -1 : 1);
  return [...rivals.values()].map((own) => own.toSorted(byStrength)[0] as Claim).filter(({ isOwner }) => !isOwner);
}
