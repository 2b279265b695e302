import { onTestFinished } from "vitest";
import { readFailures } from "../../src/diagnose/cluster/clusters.js";
import { sealCriterion } from "../../src/fix/propose/criterion.js";
import { briefingFor, fixFromDraft } from "../../src/fix/propose/from-draft.js";
import { Store } from "../../src/platform/store/store.js";
import { EVERYTHING } from "../../src/platform/store/tables/selection.js";

export const machineOf = (world) => ({ env: world.env, userHome: world.home, platform: process.platform });

/** Harvests, and gives a way to store a draft as a model's fix for the top cluster. */
export async function drafting(world) {
  const flywheel = await world.harvested();
  const cluster = flywheel.clusters()[0].id;
  const machine = machineOf(world);
  // One connection serves every draft, since closing a store after a change makes a copy of it.
  const store = new Store(flywheel.home);
  onTestFinished(() => store.close());
  const add = (draft, { target, writer = "command" } = {}) => {
    const briefing = briefingFor(readFailures(store, cluster, EVERYTHING), { kind: draft.kind, target }, machine);
    const author = { writer, model: null, brief: null };
    const criterion = sealCriterion(briefing.members, store);
    return store.fixes.add(fixFromDraft(draft, { briefing, criterion, author, target }, machine), Date.now());
  };
  /** The gate's ruling on a draft, then its reasons. */
  const judge = (draft, options) => {
    const { ruling, objections } = flywheel.plan(add(draft, options).id).gate;
    return [ruling, ...objections.map(({ code }) => code)];
  };
  return { world, flywheel, add, judge };
}

export const edit = (path, find, replace) => ({ kind: "environment", advice: "Mend it.", path, find, replace });
export const setup = (command) => ({ kind: "environment", advice: "Set it up.", setup: command });
export const skill = (fields = {}) => ({
  kind: "skill",
  name: "greeting",
  description: "Use when greeting: it has changed.",
  body: "Run `greet2`.",
  ...fields,
});
