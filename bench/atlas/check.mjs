// Holds the atlas against a real store: its figures against `clusters`, and its anonymized copy against what is private.
// usage: node bench/atlas/check.mjs FLYWHEEL_HOME
import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { importSource } from "../source.mjs";

const home = process.argv[2];
if (!home || !existsSync(join(home, "flywheel.db"))) {
  console.error("usage: node bench/atlas/check.mjs FLYWHEEL_HOME");
  process.exit(2);
}

const { anonymize, CurrentReach, collectAtlas, distinct, EVERYTHING, figuresOf, listClusters, resolveFilter, Store } =
  await importSource(
    ...[
      "report/atlas/anonymize",
      "report/atlas/collect",
      "diagnose/cluster/clusters",
      "core/model/collections",
      "fix/delivery/reach",
      "diagnose/cluster/filter",
    ].map((name) => `src/${name}.ts`),
    ...["src/platform/store/tables/selection.ts", "src/platform/store/store.ts", "web/atlas/figures.ts"],
  );
const store = new Store(home);
const context = { store, machine: { env: {}, userHome: home, platform: process.platform }, now: Date.now };
const data = collectAtlas(context);

function countDisagreements() {
  const valuesOf = (key) => distinct(data.places.flatMap((place) => place[key] ?? []));
  // `--project` cannot name a project whose transcript gave no absolute path.
  const months = distinct(data.activity.map(([day]) => `${new Date(day * 86_400_000).toISOString().slice(0, 7)}-01`));
  const queries = [
    {},
    ...valuesOf("project")
      .filter(isAbsolute)
      .map((project) => ({ project })),
    ...valuesOf("agent").map((client) => ({ client })),
    ...months.map((from) => ({ from })),
  ];
  const figures = (rows) =>
    rows.map(({ id, state, calls, sessions, recovered, detour }) => [id, state, calls, sessions, recovered, detour]);
  const wrong = queries.filter((query) => {
    const selection = resolveFilter(context, {
      project: query.project,
      agent: query.client,
      since: query.from && new Date(query.from),
    });
    return !isDeepStrictEqual(
      figures(figuresOf(data, query).rows),
      figures(listClusters(store, selection, new CurrentReach(context))),
    );
  });
  console.log(
    `${queries.length - wrong.length} of ${queries.length} filters give the figures and order of \`clusters\`.`,
    ...wrong,
  );
  return wrong.length;
}

function stringsIn(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsIn) : [];
}

/** A name such as `test` or `main` is also a word of ours, so each match is printed, for the reader to judge. */
function printSurvivors() {
  const episodes = store.episodes.ids().map((id) => store.episodes.find(id));
  const calls = [...store.calls.select(EVERYTHING)];
  const paths = calls.flatMap(({ kind, input, directory }) => [
    directory,
    kind === "read" || kind === "edit" ? input : null,
  ]);
  const projects = episodes.map(({ project }) => project);
  const secrets = {
    projects: projects.flatMap((project) => (project ? [project, basename(project)] : [])),
    paths,
    "user names": [...projects, ...paths].map((path) => /^(?:\w:)?[\\/](?:Users|home)[\\/]([^\\/]+)/.exec(path)?.[1]),
    prompts: episodes.map(({ prompt }) => prompt.slice(0, 40)),
    branches: episodes.map(({ branch }) => branch),
    "session ids": episodes.map(({ session }) => session),
  };
  const kept = distinct(stringsIn(anonymize(data)));
  for (const [kind, all] of Object.entries(secrets)) {
    const names = distinct(all).filter((name) => name?.length > 2);
    const found = names.flatMap((name) => {
      const holder = kept.find((text) => text.includes(name));
      return holder ? `\n    ${JSON.stringify(name)} in ${JSON.stringify(holder)}` : [];
    });
    console.log(`${found.length} of ${names.length} ${kind} occur in the anonymized data.${found.join("")}`);
  }
}

process.exitCode = countDisagreements() === 0 ? 0 : 1;
printSurvivors();
store.close();
