import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

const PAGE_SIZE = 2;
const on = (day) => day && new Date(Date.UTC(2026, 2, day, 12)).toISOString();

/** A pull request as GitHub lists it. Its times are days of March 2026, at noon. */
export function pull(
  number,
  ref,
  { opened = 1, merged = null, closed = merged, from = "acme/app", base = "main", sha = "0" } = {},
) {
  return {
    number,
    state: closed === null ? "open" : "closed",
    base: { ref: base },
    created_at: on(opened),
    updated_at: on(closed ?? 28),
    closed_at: on(closed),
    merged_at: on(merged),
    head: { ref, sha, repo: from && { full_name: from } },
  };
}

/** A stand-in for GitHub on loopback. A function pushed onto `upsets` answers the next request for pull requests. */
export async function startGitHub(repositories = {}) {
  const github = { repositories, requests: [], upsets: [], origin: "" };
  const server = createServer((request, response) => {
    const url = new URL(request.url, github.origin);
    const send = (status, body, headers = {}) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(typeof body === "string" ? body : JSON.stringify(body));
    github.requests.push({ url: request.url, authorization: request.headers.authorization });
    const [, name, isList] = /^\/api\/v3\/repos\/([^/]+\/[^/]+)(\/pulls)?$/.exec(url.pathname) ?? [];
    const { pulls, full_name = name, default_branch = "main" } = github.repositories[name] ?? {};
    if (!pulls) return send(404, { message: "Not Found" });
    if (!isList) return send(200, { full_name, default_branch, html_url: `https://git.example.com/${full_name}` });
    if (github.upsets.length > 0) return send(...github.upsets.shift()());

    const page = Number(url.searchParams.get("page") ?? 1);
    const listed = pulls.filter(({ state }) => state === "open" || url.searchParams.get("state") === "all");
    const sorted = listed.toSorted((a, b) => b.updated_at.localeCompare(a.updated_at));
    url.searchParams.set("page", page + 1);
    const link = page * PAGE_SIZE < sorted.length ? { link: `<${url}>; rel="next"` } : {};
    return send(200, sorted.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE), link);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  github.origin = `http://127.0.0.1:${server.address().port}`;
  return github;
}
