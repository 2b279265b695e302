import type { JSX } from "preact";
import { speaksAgainst, type Verdict } from "../../../src/core/model/evidence.js";
import { capitalised } from "../../../src/core/model/text.js";
import type { AtlasFix } from "../../../src/report/atlas/data.js";
import { Badge, type IconName, type Tone } from "../../shared/icon.js";
import { spoken } from "../format.js";

type Look = readonly [Tone, IconName, words?: string];

/** The states of clusters and fixes, the gate's rulings, the ledger's events and the ends of lessons. */
const LOOKS: Record<string, Look> = {
  new: ["accent", "plus"],
  recurring: ["plain", "repeat"],
  fixed: ["good", "check"],
  regressed: ["bad", "alert"],
  ignored: ["plain", "barred"],
  proposed: ["accent", "ring"],
  queued: ["warn", "clock"],
  on_trial: ["accent", "flask"],
  applied: ["good", "check"],
  blocked: ["bad", "barred"],
  rejected: ["plain", "cross"],
  undone: ["plain", "back"],
  missing: ["bad", "alert", "Gone from its file"],
  not_in_force: ["bad", "alert"],
  allow: ["good", "check", "Allowed"],
  needs_approval: ["warn", "clock"],
  approved: ["good", "check"],
  block: ["bad", "barred", "Blocked"],
  kept: ["good", "check"],
  refused: ["plain", "cross"],
  dropped: ["warn", "back"],
};

export function StateBadge({ state }: { state: string }): JSX.Element {
  const [tone, icon, words = capitalised(spoken(state))] = LOOKS[state] ?? ["plain", "dash"];
  return (
    <Badge tone={tone} icon={icon}>
      {words}
    </Badge>
  );
}

/** A simulation's verdict is never shown without that word, nor in the colour of a real one. */
export function VerdictBadge({ verdict, simulated = false }: { verdict: Verdict; simulated?: boolean }): JSX.Element {
  if (simulated)
    return (
      <Badge tone="warn" icon="flask">
        Simulated: {spoken(verdict)}
      </Badge>
    );
  const [tone, icon] = lookOf(verdict);
  return (
    <Badge tone={tone} icon={icon}>
      {capitalised(spoken(verdict))}
    </Badge>
  );
}

function lookOf(verdict: Verdict): Look {
  if (verdict === "confirmed" || verdict === "helped") return ["good", "check"];
  if (speaksAgainst(verdict)) return ["bad", "cross"];
  return ["plain", verdict === "no_effect" ? "dash" : "question"];
}

/** No proof says what a real agent does, so a simulated lesson keeps its mark beside any verdict. */
export function ProofBadge({ fix: { verdict, isSimulated } }: { fix: AtlasFix }): JSX.Element {
  if (!verdict && !isSimulated) return <span class="muted small">Not measured</span>;
  return (
    <>
      {isSimulated && (
        <Badge tone="warn" icon="flask">
          Only simulated
        </Badge>
      )}{" "}
      {verdict && <VerdictBadge verdict={verdict} />}
    </>
  );
}

/** What is known of a fix's effect: an experiment's verdict, else an observation. */
export function EffectBadge({ fix: { effect, sinceLanding } }: { fix: AtlasFix }): JSX.Element {
  if (effect) return <VerdictBadge verdict={effect} />;
  if (!sinceLanding || sinceLanding.finding === "too_little_data" || sinceLanding.finding === "not_in_force")
    return <span class="muted small">Effect unknown</span>;
  const icon = ({ fell: "down", rose: "up", unchanged: "dash" } as const)[sinceLanding.finding];
  return (
    <Badge tone="plain" icon={icon}>
      {capitalised(sinceLanding.finding)}, observational
    </Badge>
  );
}
