import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, onTestFinished, test } from "vitest";
import { command, input, says, usage } from "../../../support/formats/otlp.js";
import { harvested } from "../../../support/harvested.js";

/** Runs two agents side by side under the real SDK, and gives the bodies that its exporter sent. */
async function exportedBodies(flushesEachSpan) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await text(request));
    response.end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const exporter = new OTLPTraceExporter({ url: `http://127.0.0.1:${server.address().port}/v1/traces` });
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "process.working_directory": "/work/app" }),
    spanProcessors: [new BatchSpanProcessor(exporter)],
  });
  const begin = (operation, attributes, parent?) =>
    provider
      .getTracer("agent")
      .startSpan(
        operation,
        { attributes: { "gen_ai.operation.name": operation, ...attributes } },
        parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT,
      );
  const finish = async (span) => {
    span.end();
    if (flushesEachSpan) await provider.forceFlush();
  };

  const agents = ["a", "b"].map((id) =>
    begin("invoke_agent", { "gen_ai.conversation.id": id, ...input(says(`Task ${id}`)), ...usage(2) }),
  );
  for (const agent of agents) {
    await finish(begin("chat", usage(), agent));
    const tool = begin("execute_tool", command("python app.py", 127, undefined, "call_1"), agent);
    tool.recordException(new Error("bash: python: command not found"));
    await finish(tool.setStatus({ code: SpanStatusCode.ERROR }));
  }
  for (const agent of agents) {
    await finish(begin("chat", usage(), agent));
    await finish(begin("execute_tool", command("python3 app.py", 0, "hello", "call_2"), agent));
    await finish(agent);
  }
  await provider.shutdown();
  return bodies;
}

test.each([
  ["span by span", true, 10],
  ["in one batch", false, 1],
])("OpenTelemetry: reads what the real SDK exports %s", async (_how, flushesEachSpan, exports) => {
  const bodies = await exportedBodies(flushesEachSpan);
  expect(bodies).toHaveLength(exports);
  const { report, episodes, clusters, tokens } = await harvested({ "traces.jsonl": bodies.join("\n") });
  expect(report).toMatchObject({ unrecognised: [], unknownRecords: [], problems: [] });
  expect(episodes.map(({ session, prompt, project }) => [session, prompt, project]).sort()).toEqual([
    ["a", "Task a", "/work/app"],
    ["b", "Task b", "/work/app"],
  ]);
  expect(clusters).toMatchObject([{ signature: "command-not-found:python", calls: 2, sessions: 2, recovered: 2 }]);
  expect(tokens).toEqual({ input: 1200, cached: 36_000, output: 400 });
});
