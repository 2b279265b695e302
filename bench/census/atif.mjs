import { listFilesUnder, recordsIn } from "./files.mjs";

export function census(folder) {
  const sessions = new Set();
  const steps = new Map();
  const visit = (trajectory, session) => {
    for (const step of trajectory.steps) {
      if (step.source !== "agent" || step.is_copied_context) continue;
      sessions.add(session);
      steps.set(JSON.stringify([session, trajectory.trajectory_id, step]), step);
    }
    for (const child of trajectory.subagent_trajectories ?? []) visit(child, session);
  };
  for (const record of listFilesUnder(folder, /\.json$/).flatMap(recordsIn)) {
    if (!record.schema_version?.startsWith("ATIF")) continue;
    visit(record, record.session_id?.replace(/-(cont|summarization)-\d.*/, "") ?? JSON.stringify(record.steps));
  }
  let calls = 0;
  let outputTokens = 0;
  for (const { tool_calls, observation, message, metrics } of steps.values()) {
    // Terminus and OpenHands can write their calls in the text of the reply.
    const written = observation && String(message).match(/"keystrokes":|<keystrokes|<function=/g);
    calls += (tool_calls ?? written ?? []).length;
    outputTokens += metrics?.completion_tokens ?? 0;
  }
  return { calls, sessions: sessions.size, outputTokens };
}
