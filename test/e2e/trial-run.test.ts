import { expect, test } from "vitest";
import { judgePairs } from "../../src/core/stats/pairs.js";
import { scoresOf } from "../../src/measure/trial/judge.js";
import { scriptedModel } from "../support/agent-runs.js";
import { trialEnv } from "../support/real-clients.js";
import { greetingWorld } from "../support/trials.js";

const FREE = { input: 0, cached: 0, output: 0 };

test.each(["claude", "codex"])(
  "with the real %s, a useful note helps and its placebo does not",
  async (driver) => {
    const world = greetingWorld(4, driver);
    const { flywheel, fix } = await world.proposed({}, trialEnv(world));
    const script = { seed: "b", note: fix.advice, errs: { without: 0.95, with: 0.05 } };
    const model = await scriptedModel({ ...script, mistake: ["./greet.sh"], commands: ["sh ./greet.sh"] });
    const options = {
      fix: fix.id,
      agent: { driver, baseUrl: model.address, price: FREE },
      concurrency: 1,
      approved: true,
    };

    const useful = await flywheel.trials.run(options);
    expect(useful).toMatchObject({ verdict: "helped", stop: "decided", voidPairs: [], attempt: 1, powered: false });
    expect(flywheel.plan(fix.id)).toMatchObject({ fix: { effect: "helped" }, gate: { ruling: "allow" } });

    const noted = model.sessions.filter((session) => session.noted).length;
    // The placebo is cut short once it could not be `helped` in as many pairs as the note took, even by winning the rest.
    const wins = Array(6).fill({ task: "", control: false, treated: true });
    const length = useful.pairs.length - wins.length;
    const placebo = await flywheel.trials.run({ ...options, treatment: "placebo", maxRuns: 1 + 2 * length });
    expect(placebo).toMatchObject({ verdict: "inconclusive", stop: "runs", pairs: { length }, evidence: null });
    expect(judgePairs([...scoresOf(placebo), ...wins]).verdict).toBe("inconclusive");
    expect(placebo.pairs.every(({ control, treated }) => control.didJob && treated.didJob)).toBe(true);
    expect(model.sessions.filter((session) => session.noted)).toHaveLength(noted);
    expect(world.read(driver === "claude" ? "CLAUDE.md" : "AGENTS.md")).toBe("# Greeter\n");
  },
  600_000,
);
