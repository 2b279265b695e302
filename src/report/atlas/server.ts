import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { promisify } from "node:util";
import { getRequestListener } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { messageOf } from "../../core/model/errors.js";
import { ACTIONS, type AtlasServer, type LiveAtlas } from "./site.js";

const LOOPBACK = "127.0.0.1";
const MAX_REASON_BYTES = 16 * 1024;

/** The token goes in the address's fragment, which a browser sends to no server and puts in no `Referer`. */
export async function listen(site: LiveAtlas, wanted: number): Promise<AtlasServer> {
  const server = createServer().listen(wanted, LOOPBACK);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const token = randomBytes(32).toString("base64url");
  server.on("request", getRequestListener(appFor(site, port, token).fetch, { overrideGlobalObjects: false }));
  // A browser opens connections ahead of need, and `close` would wait for each.
  const underWay = new Set<Promise<unknown>>();
  server.on("request", (_request, response) => {
    const ended: Promise<unknown> = once(response, "close").finally(() => underWay.delete(ended));
    underWay.add(ended);
  });
  async function close(): Promise<void> {
    const closed = promisify(server.close.bind(server))();
    await Promise.allSettled(underWay);
    server.closeAllConnections();
    await closed;
  }
  return { url: `http://${LOOPBACK}:${port}/#token=${token}`, port, close };
}

function appFor(site: LiveAtlas, port: number, token: string): Hono {
  return new Hono()
    .use(secureHeaders({ xFrameOptions: "DENY", strictTransportSecurity: false }))
    .use(ownOriginOnly(port))
    .use((context, next) => {
      context.header("Cache-Control", "no-store");
      return next();
    })
    .get("/", (context) =>
      context.html(site.page.html, 200, { "Content-Security-Policy": `${site.page.policy}; frame-ancestors 'none'` }),
    )
    .use("/api/*", bearerAuth({ token }))
    .get("/api/revision", (context) => context.text(site.revision()))
    .get("/api/atlas", (context) => {
      const revision = site.revision();
      return context.body(site.data(), 200, { "Content-Type": "application/json", "Flywheel-Revision": revision });
    })
    .post("/api/fixes/:fix/:action", bodyLimit({ maxSize: MAX_REASON_BYTES }), async (context) => {
      const action = ACTIONS.find((each) => each === context.req.param("action"));
      if (!action) return context.notFound();
      const outcome = await site.act(action, context.req.param("fix"), await context.req.text());
      return context.json(outcome, outcome.ok ? 200 : 409);
    })
    .onError((error, context) =>
      error instanceof HTTPException ? error.getResponse() : context.text(messageOf(error), 500),
    );
}

/** Refuses any other Host, against DNS rebinding, and any other Origin, against cross-site requests. */
function ownOriginOnly(port: number): MiddlewareHandler {
  const hosts = [LOOPBACK, "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  return async (context, next) => {
    const { host = "", origin } = context.req.header();
    if (!hosts.includes(host)) return context.text(`Flywheel answers only as ${hosts.join(" or ")}.`, 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return context.text("Flywheel answers only its own page.", 403);
    return next();
  };
}
