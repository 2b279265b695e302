import type { JSX } from "preact";
import { count } from "../../../src/core/model/text.js";
import type { LedgerRow } from "../../../src/report/atlas/data.js";
import { Badge } from "../../shared/icon.js";
import { useScene } from "../context.js";
import { date, spoken } from "../format.js";
import { StateBadge } from "../parts/badges.js";
import { useNameOf } from "../parts/fix.js";
import { Empty, Heading, Prose } from "../parts/text.js";

export function LedgerView(): JSX.Element {
  const { ok, entries, problems, rows } = useScene().data.ledger;
  return (
    <>
      <Heading title="Ledger">Every decision, signed and chained to the one before.</Heading>
      <section class="card">
        <div class="panel-head padded">
          <h2>{count(entries, "entry", "entries")}</h2>
          {ok ? (
            entries > 0 && (
              <Badge tone="good" icon="check">
                Verified when this page was made
              </Badge>
            )
          ) : (
            <Badge tone="bad" icon="alert">
              Does not verify
            </Badge>
          )}
        </div>
        {problems.map((problem) => (
          <p key={problem} class="callout bad remark">
            <Prose text={problem} />
          </p>
        ))}
        {rows.length === 0 ? (
          <Empty
            title="No decisions to show"
            text="Queueing, applying, rejecting or undoing a fix each adds an entry."
          />
        ) : (
          <table class="dense">
            <thead>
              <tr>
                <th scope="col" class="rank">
                  No.
                </th>
                <th scope="col" class="from-tablet">
                  Day
                </th>
                <th scope="col">Decision</th>
                <th scope="col">Subject</th>
                <th scope="col" class="from-desktop">
                  Evidence
                </th>
                <th scope="col" class="from-tablet">
                  By
                </th>
                <th scope="col" class="from-desktop">
                  Hash
                </th>
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <Entry key={row.seq} row={row} />
              ))}
            </tbody>
          </table>
        )}
      </section>
    </>
  );
}

function Entry({
  row: { seq, day, event, subject, evidence, approver, decidedBy, hash },
}: {
  row: LedgerRow;
}): JSX.Element {
  const { data, href } = useScene();
  const nameOf = useNameOf();
  const fix = data.fixes.find(({ id }) => id === subject);
  const latest = evidence.at(-1);
  return (
    <tr>
      <td class="rank muted">{seq}</td>
      <td class="from-tablet">{date(day)}</td>
      <td>
        <StateBadge state={event} />
      </td>
      <td class="subject">
        {fix ? (
          <a class="quiet one-line" href={href(`fix/${subject}`)}>
            <Prose text={nameOf(fix)} />
          </a>
        ) : (
          subject
        )}
        <p class="muted small on-phone">
          {date(day)} · {approver ?? decidedBy}
        </p>
      </td>
      <td class="from-desktop muted">{latest ? `${latest.method} ${spoken(latest.verdict)}` : "none"}</td>
      <td class="from-tablet">{approver ?? decidedBy}</td>
      <td class="from-desktop muted">
        <samp title={hash ?? undefined}>{hash?.replace(/^\w+:/, "").slice(0, 10) ?? "withheld"}</samp>
      </td>
    </tr>
  );
}
