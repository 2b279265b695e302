import { listFilesUnder, recordsIn } from "./files.mjs";

/** Counts tool spans, and so not the calls that only a model's messages mention. */
export function census(folder) {
  const records = listFilesUnder(folder, /\.jsonl?$/).flatMap(recordsIn);
  const spans = new Map(records.flatMap(spansIn).map((span) => [`${span.trace} ${span.id}`, span]));
  const tokensOf = (span) => Number(span["gen_ai.usage.output_tokens"] ?? span["gen_ai.usage.completion_tokens"] ?? 0);
  const sessions = new Set();
  const sums = new Set();
  let calls = 0;
  for (const span of spans.values()) {
    const line = [];
    for (let each = span; each; each = spans.get(`${span.trace} ${each.parent}`)) line.push(each);
    if (tokensOf(span) > 0) for (const ancestor of line.slice(1)) sums.add(ancestor);
    if (span["gen_ai.tool.name"]) calls++;
    if (span["gen_ai.tool.name"] || tokensOf(span) > 0)
      sessions.add(line.map((each) => each["gen_ai.conversation.id"]).findLast(Boolean) ?? span.trace);
  }
  const outputTokens = [...spans.values()].reduce((total, span) => total + (sums.has(span) ? 0 : tokensOf(span)), 0);
  return { calls, sessions: sessions.size, outputTokens };
}

function spansIn(record) {
  const groups = (record.resourceSpans ?? record.batches ?? record.data ?? []).flatMap(
    (group) => group.scopeSpans ?? group.instrumentationLibrarySpans ?? group,
  );
  return groups
    .flatMap(({ spans = [] }) => spans)
    .map((span) => ({
      trace: span.traceId ?? span.traceID,
      id: span.spanId ?? span.spanID,
      parent: span.parentSpanId ?? span.references?.[0]?.spanID,
      ...Object.fromEntries(
        (span.attributes ?? span.tags ?? []).map(({ key, value }) => [
          key,
          value.stringValue ?? value.intValue ?? value,
        ]),
      ),
    }));
}
