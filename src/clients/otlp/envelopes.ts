import { asNumber, asObject, asObjects, asString, type JsonObject } from "../../core/model/json.js";

/** A span, whichever envelope it came in. Times are in milliseconds since 1970, and 0 if they are missing. */
export interface Span {
  readonly trace: string;
  readonly id: string;
  readonly parent: string | null;
  readonly start: number;
  readonly end: number;
  /** Its own, over those of its events. */
  readonly attributes: JsonObject;
  readonly resource: JsonObject;
  /** The description of an error status, which may be empty, or null for any other status. */
  readonly error: string | null;
}

const MAX_VALUE_DEPTH = 32;

/** The spans in an export from OTLP, Tempo or Jaeger, or null if the record is none of these. */
export function spansIn(record: JsonObject): Span[] | null {
  // The newer query APIs of Tempo and Jaeger wrap plain OTLP.
  const groups = record.resourceSpans ?? record.batches ?? asObject(record.trace ?? record.result).resourceSpans;
  if (Array.isArray(groups)) return asObjects(groups).flatMap(otlpSpans);
  return Array.isArray(record.data) ? asObjects(record.data).flatMap(jaegerSpans) : null;
}

/** Protobuf's JSON writes a 64-bit integer as a string. */
export function asInteger(value: unknown): number | null {
  return asNumber(typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value);
}

function otlpSpans(group: JsonObject): Span[] {
  const resource = otlpAttributes(asObject(group.resource).attributes);
  const spans = asObjects(group.scopeSpans ?? group.instrumentationLibrarySpans).flatMap(({ spans }) =>
    asObjects(spans),
  );
  return spans.map((span) => {
    const { code, message } = asObject(span.status);
    const start = (asInteger(span.startTimeUnixNano) ?? 0) / 1e6;
    return {
      trace: hexId(span.traceId),
      id: hexId(span.spanId),
      parent: hexId(span.parentSpanId) || null,
      start,
      end: Math.max((asInteger(span.endTimeUnixNano) ?? 0) / 1e6, start),
      attributes: otlpAttributes([...asObjects(span.events), span].flatMap(({ attributes }) => asObjects(attributes))),
      resource,
      error: code === 2 || code === "STATUS_CODE_ERROR" ? (asString(message) ?? "") : null,
    };
  });
}

function jaegerSpans(trace: JsonObject): Span[] {
  return asObjects(trace.spans).map((span) => {
    const logged = asObjects(span.logs).flatMap(({ fields }) => asObjects(fields));
    const attributes = keyed([...logged, ...asObjects(span.tags)], (value) => value);
    const process = asObject(span.process ?? asObject(trace.processes)[asString(span.processID) ?? ""]);
    const start = (asNumber(span.startTime) ?? 0) / 1e3;
    const hasFailed = attributes.error === true || attributes["otel.status_code"] === "ERROR";
    return {
      trace: hexId(span.traceID),
      id: hexId(span.spanID),
      parent: hexId(asObjects(span.references).find(({ refType }) => refType === "CHILD_OF")?.spanID) || null,
      start,
      end: start + (asNumber(span.duration) ?? 0) / 1e3,
      attributes,
      resource: keyed(process.tags, (value) => value),
      error: hasFailed ? (asString(attributes["otel.status_description"]) ?? "") : null,
    };
  });
}

/** Tempo writes ids in base64, and the others in hexadecimal of either case. */
function hexId(value: unknown): string {
  const id = asString(value) ?? "";
  return id.endsWith("=") ? Buffer.from(id, "base64").toString("hex") : id.toLowerCase();
}

function otlpAttributes(pairs: unknown, depth = 0): JsonObject {
  return keyed(pairs, (value) => plainValue(value, depth));
}

function plainValue(value: unknown, depth: number): unknown {
  if (depth > MAX_VALUE_DEPTH) return null;
  const { stringValue, boolValue, doubleValue, intValue, arrayValue, kvlistValue } = asObject(value);
  if (arrayValue) return asObjects(asObject(arrayValue).values).map((item) => plainValue(item, depth + 1));
  if (kvlistValue) return otlpAttributes(asObject(kvlistValue).values, depth + 1);
  return stringValue ?? boolValue ?? doubleValue ?? asInteger(intValue);
}

function keyed(pairs: unknown, decode: (value: unknown) => unknown): JsonObject {
  return Object.fromEntries(asObjects(pairs).map(({ key, value }) => [asString(key), decode(value)]));
}
