import type { JSX } from "preact";
import type { CauseInFull, HitSubject, RecoveryProgress } from "../../src/answers.js";
import { counted, exactTime } from "../format.js";
import { linkTo } from "../location.js";
import { More, When } from "./status.js";

/** Why a cause resolved by itself, or what it still waits for. */
export function Recovery({ cause }: { cause: CauseInFull }): JSX.Element | null {
  const { status, recovery, resolvedBy, resolvedAt } = cause;
  if (status === "open") return recovery && <Progress recovery={recovery} />;
  if (!resolvedBy || !resolvedAt) return null;
  return (
    <p class="redirection">
      {resolvedBy === "quiet"
        ? "It resolved itself after a quiet time, "
        : "Resolved because all that it hit has recovered, the last "}
      <When time={resolvedAt} />.
    </p>
  );
}

function Progress({ recovery }: { recovery: RecoveryProgress }): JSX.Element {
  const { failing, recovered, totals, partial, unnamed, silentSources } = recovery;
  const total = totals.failing + totals.recovered;
  return (
    <section class="card panel" aria-label="Recovery">
      <h2>
        {total > 0
          ? `${totals.recovered.toLocaleString()} of ${counted(total, "subject")} recovered`
          : "Recovery"}
      </h2>
      <p class="quiet">
        {unnamed
          ? "Recoveries will not resolve it, as some of its failures do not say what they hit."
          : "It resolves by itself once all that it hit has recovered."}
        {partial && " It hit more subjects than are counted here."}
        {silentSources.length > 0 &&
          ` It also hit apps that have never sent a recovery: ${silentSources.join(", ")}.`}
      </p>
      <dl class="table">
        <Subjects label="Still failing" subjects={failing} total={totals.failing} />
        <Subjects label="Recovered" subjects={recovered} total={totals.recovered} />
      </dl>
    </section>
  );
}

function Subjects(props: { label: string; subjects: HitSubject[]; total: number }): JSX.Element | null {
  const { label, subjects, total } = props;
  if (total === 0) return null;
  return (
    <div>
      <dt>{label}</dt>
      <dd class="hits">
        {subjects.map(({ source, environment, subject, failedAt, recoveredAt }) => (
          <a
            key={JSON.stringify([source, environment, subject])}
            class="chip wide"
            href={linkTo({ view: "reports", source, environment: environment ?? undefined, subject })}
            title={`${recoveredAt ? "Recovered" : "Last failed"} in ${source} at ${exactTime(recoveredAt ?? failedAt)}`}
          >
            <span class="two-lines">{subject}</span>
            {environment && <b>{environment}</b>}
          </a>
        ))}
        <More total={total} shown={subjects.length} partial={false} />
      </dd>
    </div>
  );
}
