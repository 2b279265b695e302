import { describe, expect, test } from "vitest";
import { exportOf, forkOf } from "../../../support/formats/opencode-sessions.js";
import { sessionOf } from "../../../support/formats/pi-sessions.js";
import { harvested } from "../../../support/harvested.js";
import { claudeRecords, ok, PYTHON_MISTAKE, prompt, toJsonl } from "../../../support/transcripts.js";

/** The parent's name sorts last, so that no order of names or files gives the right answer by chance. */
const SHARED = [prompt("Begin"), ...PYTHON_MISTAKE];
const turn = (text) => [prompt(text), ok(text)];
const claude = (session, steps, start) => claudeRecords({ session, steps, start });
const copied = (records, session, more = {}) => records.map((record) => ({ ...record, sessionId: session, ...more }));
const shared = claude("parent", SHARED, "2026-03-01");
const parentsOwn = (start) => copied(claude("later", turn("stay"), start), "parent");
const forksOwn = claude("fork", turn("leave"), "2026-03-05");

const piParent = sessionOf({ session: "parent", steps: [...SHARED, ...turn("stay")] });
const piFork = sessionOf({ session: "fork", start: "2026-03-05", steps: turn("leave") });
const openCodeParent = exportOf({ session: "parent", steps: SHARED });

const FORKS = {
  "Claude Code, with no mark": [toJsonl(shared), toJsonl([...copied(shared, "fork"), ...forksOwn])],
  "Claude Code, whose parent went on": [
    toJsonl([...shared, ...parentsOwn("2026-03-02")]),
    toJsonl([...copied(shared, "fork"), ...forksOwn]),
  ],
  "Claude Code, naming a parent that went on after it": [
    toJsonl([...shared, ...parentsOwn("2026-03-09")]),
    toJsonl([...copied(shared, "fork", { forkedFrom: { sessionId: "parent" } }), ...forksOwn]),
  ],
  "pi, with no turn of its own": [toJsonl(piParent), toJsonl([piFork[0], ...piParent.slice(1, -3)])],
  OpenCode: [openCodeParent, forkOf(openCodeParent, { session: "fork", start: "2026-03-05", steps: turn("leave") })],
};

const ownersIn = ({ calls }) => Object.fromEntries(calls.map(({ input, session }) => [input, session]));

describe("the calls that a fork has copied", () => {
  test.each(Object.entries(FORKS))("are the parent's, whichever is read first: %s", async (_name, [parent, fork]) => {
    const inOrder = await harvested({ "a.jsonl": parent, "b.jsonl": fork });
    expect(ownersIn(inOrder)).toMatchObject({ "python app.py": "parent", "python3 app.py": "parent" });
    const reversed = await harvested({ "a.jsonl": fork, "b.jsonl": parent });
    const inTwoRuns = await (await harvested({ "a.jsonl": fork })).again({ "b.jsonl": parent });
    for (const { calls, episodes } of [reversed, inTwoRuns])
      expect({ calls, episodes }).toEqual({ calls: inOrder.calls, episodes: inOrder.episodes });
  });

  test("are each their first session's in a fork of a fork", async () => {
    const fork = [...copied(shared, "fork"), ...forksOwn];
    const again = [...copied(fork, "again"), ...claude("again", turn("last"), "2026-03-07")];
    const stored = await harvested({ "a.jsonl": toJsonl(again), "b.jsonl": toJsonl(fork), "c.jsonl": toJsonl(shared) });
    expect(ownersIn(stored)).toMatchObject({ "python app.py": "parent", leave: "fork", last: "again" });
  });

  test("never pass to a fork that has been forgotten", async () => {
    const [parent, fork] = FORKS["Claude Code, whose parent went on"];
    const { flywheel, again } = await harvested({ "a.jsonl": parent, "b.jsonl": fork });
    await flywheel.forget({ session: "fork" });
    expect((await again({})).sessions).toEqual(["parent"]);
  });
});
