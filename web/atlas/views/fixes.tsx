import type { JSX } from "preact";
import { capitalised } from "../../../src/core/model/text.js";
import type { AtlasFix } from "../../../src/report/atlas/data.js";
import { Icon } from "../../shared/icon.js";
import { useScene } from "../context.js";
import { date } from "../format.js";
import { EffectBadge, ProofBadge, StateBadge } from "../parts/badges.js";
import { Filters } from "../parts/filters.js";
import { FixCard, useNameOf, useScopeOf } from "../parts/fix.js";
import { ClusterLink, Empty, Heading, Missing, Panel, Prose } from "../parts/text.js";
import { TrialList } from "../parts/trial.js";
import { isOnTrial, standingOf } from "../standing.js";

const SECTIONS: readonly (readonly [title: string, holds: (fix: AtlasFix) => boolean])[] = [
  ["Waiting for a decision", ({ isWaiting }) => isWaiting],
  ["In a field trial", isOnTrial],
  ["Applied", ({ state }) => state === "applied"],
  ["Set aside", (fix) => !fix.isWaiting && !isOnTrial(fix) && fix.state !== "applied"],
];

export function FixesView(): JSX.Element {
  const { fixes } = useScene().figures;
  return (
    <>
      <Heading title="Fixes">A proof shows that a fix is true. Only a trial shows its effect on the agent.</Heading>
      <Filters dates={false} />
      {fixes.length === 0 && (
        <div class="card">
          <Empty
            title="No fixes here"
            text="`flywheel loop` proposes and tests some, and changes none of your files."
          />
        </div>
      )}
      {SECTIONS.map(
        ([title, holds]) => fixes.some(holds) && <Section key={title} title={title} fixes={fixes.filter(holds)} />,
      )}
    </>
  );
}

function Section({ title, fixes }: { title: string; fixes: readonly AtlasFix[] }): JSX.Element {
  const { href } = useScene();
  const [nameOf, scopeOf] = [useNameOf(), useScopeOf()];
  return (
    <section class="card">
      <div class="panel-head padded">
        <h2>
          {title} <span class="muted">{fixes.length}</span>
        </h2>
      </div>
      <table class="fixes">
        <thead>
          <tr>
            <th scope="col">Fix</th>
            {["State", "Proof", "Effect"].map((name) => (
              <th key={name} scope="col" class="from-tablet">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {fixes.map((fix) => {
            const badges = [
              <StateBadge key="state" state={standingOf(fix)} />,
              <ProofBadge key="proof" fix={fix} />,
              <EffectBadge key="effect" fix={fix} />,
            ];
            return (
              <tr key={fix.id}>
                <td class="subject">
                  <a class="row-link" href={href(`fix/${fix.id}`)}>
                    <Prose text={nameOf(fix)} />
                  </a>
                  <p class="muted small">
                    {capitalised(fix.kind)} for {scopeOf(fix)} · {date(fix.day)}
                  </p>
                  <p class="inline on-phone">{badges}</p>
                </td>
                {badges.map((badge) => (
                  <td key={badge.key} class="from-tablet">
                    {badge}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
}

export function FixView({ id }: { id: string }): JSX.Element {
  const { data, href } = useScene();
  const fix = data.fixes.find((each) => each.id === id);
  if (!fix) return <Missing what="fix" />;
  const trials = data.trials.filter((trial) => trial.fix === id);
  return (
    <div class="stack narrow">
      <div class="heading stacked">
        <a class="quiet muted small" href={href("fixes")}>
          <Icon name="left" /> All fixes
        </a>
        <h1>
          <span class="muted">A fix for:</span> <ClusterLink id={fix.clusters[0] ?? id} otherwise={fix.problem} />
        </h1>
      </div>
      <FixCard fix={fix} />
      {trials.length > 0 && (
        <Panel title="Trials">
          <TrialList trials={trials} ofOneCluster />
        </Panel>
      )}
    </div>
  );
}
