import type { JSX } from "preact";
import type { AtlasTrial } from "../../../src/report/atlas/data.js";
import { useScene } from "../context.js";
import { Empty, Heading, Panel } from "../parts/text.js";
import { TrialList } from "../parts/trial.js";

const SECTIONS: readonly (readonly [title: string, about: string, holds: (trial: AtlasTrial) => boolean])[] = [
  [
    "Paired trials",
    "The same tasks, with and without the fix",
    ({ method, simulated }) => method === "trial" && !simulated,
  ],
  ["Field trials", "The fix in a random half of your own sessions", ({ method }) => method === "field"],
  ["Simulated", "These say nothing about a real agent, and are never evidence", ({ simulated }) => simulated],
];

export function TrialsView(): JSX.Element {
  const { trials } = useScene().data;
  return (
    <>
      <Heading title="Trials">
        {trials.length > 0 && "The dot is the gain and the bar its interval. Right of the upright line is better."}
      </Heading>
      {trials.length === 0 && (
        <div class="card">
          <Empty
            title="No trials yet"
            text="`flywheel trial-run` runs your agent with and without a fix. `flywheel field start` tries one in your own sessions."
          />
        </div>
      )}
      {SECTIONS.map(
        ([title, about, holds]) =>
          trials.some(holds) && (
            <Panel key={title} title={title} aside={about}>
              <TrialList trials={trials.filter(holds)} />
            </Panel>
          ),
      )}
    </>
  );
}
