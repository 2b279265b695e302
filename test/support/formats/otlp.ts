import { createHash } from "node:crypto";
import { toJsonl } from "../transcripts.js";

const START = Date.parse("2026-03-01T10:00:00Z");
const hex = (name, digits) => createHash("sha256").update(name).digest("hex").slice(0, digits);

export const usage = (requests = 1) => ({
  "gen_ai.usage.input_tokens": 9300 * requests,
  "gen_ai.usage.cache_read.input_tokens": 9000 * requests,
  "gen_ai.usage.output_tokens": 100 * requests,
});
export const says = (content) => ({ role: "user", parts: [{ type: "text", content }] });
export const input = (...messages) => ({ "gen_ai.input.messages": JSON.stringify(messages) });

/** A span from one second to another. `more` may give its `trace`, `id`, `parent`, `error` and `events`. */
export const span = (from, to, attributes, more = {}) => ({
  trace: "t",
  id: `${from}-${to}`,
  parent: "root",
  from,
  to,
  attributes,
  ...more,
});
const operation = (name) => (from, to, attributes?, more?) =>
  span(from, to, { "gen_ai.operation.name": name, ...attributes }, more);
export const chat = operation("chat");
export const invoke = operation("invoke_agent");
export const execute = operation("execute_tool");
export const ROOT = { id: "root", parent: null };

export const command = (line, exit, output, id = "call_0") => ({
  "gen_ai.tool.name": "bash",
  "gen_ai.tool.call.id": id,
  "gen_ai.tool.call.arguments": JSON.stringify({ command: line }),
  "gen_ai.tool.call.result": output,
  "process.exit.code": exit,
});

const pairs = (attributes, encode) =>
  Object.entries(attributes).flatMap(([key, value]) => (value === undefined ? [] : { key, value: encode(value) }));

function anyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === "object") return { kvlistValue: { values: pairs(value, anyValue) } };
  return typeof value === "number" ? { intValue: String(value) } : { stringValue: value };
}

function otlpSpan({ trace, id, parent, from, to, attributes, error, events = [] }, encoding, errorCode) {
  const idOf = (name, digits) => Buffer.from(hex(name, digits), "hex").toString(encoding);
  return {
    traceId: idOf(trace, 32),
    spanId: idOf(id, 16),
    parentSpanId: parent === null ? "" : idOf(parent, 16),
    startTimeUnixNano: `${START + from * 1000}000000`,
    endTimeUnixNano: `${START + to * 1000}000000`,
    attributes: pairs(attributes, anyValue),
    events: events.map((event) => ({ attributes: pairs(event, anyValue) })),
    status: error === undefined ? {} : { code: errorCode, message: error },
  };
}

export const asOtlp = (spans, resource = {}) => ({
  resourceSpans: [
    {
      resource: { attributes: pairs(resource, anyValue) },
      scopeSpans: [{ spans: spans.map((each) => otlpSpan(each, "hex", 2)) }],
    },
  ],
});

export const asLines = (spans, resource = {}) => toJsonl(spans.map((each) => asOtlp([each], resource)));

export const asTempo = (spans, resource = {}) => ({
  batches: spans.map((each) => ({
    resource: { attributes: pairs(resource, anyValue) },
    instrumentationLibrarySpans: [{ spans: [otlpSpan(each, "base64", "STATUS_CODE_ERROR")] }],
  })),
});

export function asJaeger(spans, resource = {}) {
  const tags = (attributes) => pairs(attributes, (value) => value);
  const jaegerSpan = ({ trace, id, parent, from, to, attributes, error }) => ({
    traceID: hex(trace, 32),
    spanID: hex(id, 16),
    references: parent === null ? [] : [{ refType: "CHILD_OF", spanID: hex(parent, 16) }],
    startTime: (START + from * 1000) * 1000,
    duration: (to - from) * 1e6,
    tags: tags({ ...attributes, ...(error !== undefined && { error: true, "otel.status_description": error }) }),
    processID: "p1",
  });
  return { data: [{ spans: spans.map(jaegerSpan), processes: { p1: { tags: tags(resource) } } }] };
}

/** A trace for each prompt. Only its root, which comes last, has the prompt and the conversation. */
function spansOf({ session, steps }) {
  const starts = steps.flatMap((step, index) => (step.prompt === undefined ? [] : index));
  return starts.flatMap((first, turn) => {
    const trace = `${session} ${turn}`;
    const work = steps.slice(first + 1, starts[turn + 1]);
    const children = work.flatMap((step, index) => {
      const at = (first + index + 1) * 5;
      return [
        chat(at, at + 3, usage(), { trace }),
        execute(at + 3, at + 4, command(step.command, step.exit, step.output), { trace }),
      ];
    });
    const about = { "gen_ai.conversation.id": session, ...input(says(steps[first].prompt)), ...usage(work.length) };
    return [...children, invoke(first * 5, (first + work.length + 1) * 5, about, { trace, ...ROOT })];
  });
}

const resourceOf = ({ cwd }) => ({ "process.working_directory": cwd });
const document = (name, envelope) => ({
  name,
  layout: "document",
  files: (story) => ({ "trace.json": JSON.stringify(envelope(spansOf(story), resourceOf(story)), null, 2) }),
});

export const FORMATS = [
  {
    name: "one export on each line",
    layout: "lines",
    files: (story) => ({ "traces.jsonl": asLines(spansOf(story), resourceOf(story)) }),
    novelty: '{"resourceNovelties":[]}',
  },
  document("one document", asOtlp),
  document("Tempo", asTempo),
  document("Jaeger", asJaeger),
];
