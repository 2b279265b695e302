import type { JSX } from "preact";
import type { GateDecision } from "../../../src/core/model/decision.js";
import { capitalised } from "../../../src/core/model/text.js";
import type { AtlasEvidence, AtlasFix } from "../../../src/report/atlas/data.js";
import { useScene } from "../context.js";
import { date, spoken } from "../format.js";
import { standingOf } from "../standing.js";
import { Actions } from "./actions.js";
import { StateBadge, VerdictBadge } from "./badges.js";
import { Interval } from "./marks.js";
import { AfterLanding } from "./since-landing.js";
import { Prose } from "./text.js";

const SOURCES: Record<AtlasFix["source"], string> = {
  recoveries: "derived from what worked",
  stock: "general advice",
  model: "written by a model",
  person: "written by a person",
  placeholder: "a placeholder, which fixes nothing",
};

const LINE_KINDS = new Map([
  ["+", "added"],
  ["-", "removed"],
  ["@", "muted"],
]);

/** The advice. An anonymized fix has no words of its own. */
export function useNameOf(): (fix: AtlasFix) => string {
  const { clusters } = useScene();
  return ({ advice, kind, problem, clusters: [cluster = ""] }) =>
    advice || `${capitalised(kind)} for: ${clusters.get(cluster)?.title ?? problem}`;
}

export function useScopeOf(): (fix: AtlasFix) => string {
  const { projects } = useScene();
  return ({ project }) => (project === null ? "every project" : (projects.get(project) ?? project));
}

export function FixCard({ fix }: { fix: AtlasFix }): JSX.Element {
  const scopeOf = useScopeOf();
  const isLanded = fix.state === "applied" && !fix.isMissing;
  return (
    <section class="card panel fix">
      <div class="panel-head">
        <h2 class="inline">
          {capitalised(fix.kind)} for {scopeOf(fix)} <StateBadge state={standingOf(fix)} />
        </h2>
        <p class="muted small">{[fix.id, SOURCES[fix.source], date(fix.day)].join(" · ")}</p>
      </div>
      {fix.advice && (
        <p class="advice">
          <Prose text={fix.advice} />
        </p>
      )}
      <Change fix={fix} />
      {[...(fix.sinceLanding?.obstacles ?? []), ...fix.notices].map((notice) => (
        <p key={notice} class="callout">
          <Prose text={notice} />
        </p>
      ))}
      <dl class="facts">
        {fix.gate && (
          <>
            <dt>{isLanded ? "Gate, at landing" : "Gate"}</dt>
            <dd>
              <Gate gate={fix.gate} isLanded={isLanded} />
            </dd>
          </>
        )}
        <dt>Evidence</dt>
        <dd>
          {fix.evidence.length === 0 && <p class="muted">None yet.</p>}
          {fix.isSimulated && <p>This lesson was learnt on a simulated agent, which says nothing about a real one.</p>}
          {fix.evidence.map((evidence, index) => (
            <Measurement key={index} evidence={evidence} />
          ))}
        </dd>
        {fix.sinceLanding && (
          <>
            <dt>Since it landed</dt>
            <dd>
              <AfterLanding sinceLanding={fix.sinceLanding} day={fix.day} />
            </dd>
          </>
        )}
      </dl>
      <Actions fix={fix} />
    </section>
  );
}

function Change({ fix: { isGuard, target, diff, setup } }: { fix: AtlasFix }): JSX.Element | null {
  if (setup === null && diff === null) return null;
  const lines = diff
    ?.replace(/^--- .*\n\+\+\+ .*\n/, "")
    .trimEnd()
    .split("\n") ?? [`$ ${setup}`];
  const block = (
    <div class="diff">
      <p class="muted">{setup === null ? target : `For you to run in ${target}`}</p>
      <pre>
        {lines.map((line, index) => (
          <span key={index} class={LINE_KINDS.get(line.charAt(0))}>
            {line}
          </span>
        ))}
      </pre>
    </div>
  );
  return isGuard ? (
    <details>
      <summary>The guard's file</summary>
      {block}
    </details>
  ) : (
    block
  );
}

function Gate({ gate: { ruling, objections }, isLanded }: { gate: GateDecision; isLanded: boolean }): JSX.Element {
  const reasons = objections.map(({ code, message }) => message || `${capitalised(spoken(code))}.`);
  const isApproved = isLanded && ruling === "needs_approval";
  if (isApproved) reasons.push("A person approved it.");
  return (
    <p>
      <StateBadge state={isApproved ? "approved" : ruling} /> <Prose text={reasons.join(" ") || "No objection."} />
    </p>
  );
}

function Measurement({
  evidence: { method, verdict, detail, day, gain, runs },
}: {
  evidence: AtlasEvidence;
}): JSX.Element {
  return (
    <div class="measurement">
      <p class="inline">
        <VerdictBadge verdict={verdict} /> <strong>{method === "field" ? "Field trial" : capitalised(method)}</strong>
        <span class="muted">{date(day)}</span>
      </p>
      {gain && <Interval gain={gain} />}
      <p>
        <Prose text={detail} />{" "}
        {method === "advice" && verdict === "confirmed" && (
          <span class="muted">This shows that the advice is true, not that the agent follows it.</span>
        )}
      </p>
      {runs.length > 0 && (
        <details>
          <summary>What was run</summary>
          {runs.map(({ form, command, exitCode, output }, index) => (
            <pre key={index} class="run">
              <span class="muted">
                {form}, exit {exitCode ?? "unknown"}
              </span>
              {`\n$ ${command}\n`}
              <span class="muted">{output.trim()}</span>
            </pre>
          ))}
        </details>
      )}
    </div>
  );
}
