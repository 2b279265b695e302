import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { distinct } from "../../../src/core/model/collections.js";
import { useScene } from "../context.js";
import { NO_FILTER, type Query, refine } from "../route.js";

type Choice = readonly [value: string, name: string];

const SPANS = ["7", "30", "90"];
const BETWEEN = "between";

export function Filters({ search = true, dates = true }: { search?: boolean; dates?: boolean }): JSX.Element {
  const { data, query, projects } = useScene();
  const choices = useMemo(() => {
    const among = (key: "project" | "agent" | "model"): Choice[] =>
      distinct(data.places.flatMap((place) => place[key] ?? []))
        .map((value): Choice => [value, (key === "project" && projects.get(value)) || value])
        .sort(([, a], [, b]) => a.localeCompare(b, "en", { numeric: true }));
    return { project: among("project"), client: among("agent"), model: among("model") };
  }, [data]);
  const isFiltered = Object.keys(NO_FILTER).some((key) => query[key as keyof Query]);
  return (
    <search class="filters">
      {search && (
        <input
          id="search"
          type="search"
          aria-label="Search"
          placeholder="Search titles, commands and errors"
          value={query.q ?? ""}
          onInput={({ currentTarget }) => refine({ q: currentTarget.value, rows: "" }, "replace")}
        />
      )}
      {(["project", "client", "model"] as const).map((key) => (
        <Select
          key={key}
          label={key}
          value={query[key] ?? ""}
          choices={[["", `All ${key}s`], ...choices[key]]}
          onChoose={(value) => refine({ [key]: value })}
        />
      ))}
      {dates && <Dates />}
      {isFiltered && (
        <button type="button" class="link" onClick={() => refine(NO_FILTER)}>
          Clear
        </button>
      )}
    </search>
  );
}

function Dates(): JSX.Element {
  const { query } = useScene();
  const [isAsked, setAsked] = useState(false);
  const isBetween = !query.days && (isAsked || Boolean(query.from || query.to));
  const choose = (value: string): void => {
    setAsked(value === BETWEEN);
    refine({ days: value === BETWEEN ? "" : value, from: "", to: "" });
  };
  const spans = distinct([...SPANS, ...(query.days ? [query.days] : [])]).map(
    (days): Choice => [days, `Last ${days} days`],
  );
  const choices: Choice[] = [["", "All time"], ...spans, [BETWEEN, "Between…"]];
  return (
    <>
      <Select label="dates" value={isBetween ? BETWEEN : (query.days ?? "")} choices={choices} onChoose={choose} />
      {isBetween &&
        (["from", "to"] as const).map((end) => (
          <input
            key={end}
            type="date"
            aria-label={end === "from" ? "First day" : "Last day"}
            value={query[end] ?? ""}
            onChange={({ currentTarget }) => refine({ [end]: currentTarget.value }, "replace")}
          />
        ))}
    </>
  );
}

/** A value from the address that is none of the choices is still shown, since it is in force. */
function Select(props: {
  label: string;
  value: string;
  choices: Choice[];
  onChoose(value: string): void;
}): JSX.Element {
  const { label, value, choices, onChoose } = props;
  const all: Choice[] = choices.some(([each]) => each === value) ? choices : [...choices, [value, value]];
  return (
    <select
      aria-label={`Filter by ${label}`}
      class={value ? "set" : undefined}
      value={value}
      onChange={({ currentTarget }) => onChoose(currentTarget.value)}
    >
      {all.map(([each, name]) => (
        <option key={each} value={each}>
          {name}
        </option>
      ))}
    </select>
  );
}
