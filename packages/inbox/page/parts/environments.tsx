import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Cause, Episode } from "../../src/answers.js";
import { nameOf } from "../episodes.js";
import { untilWhen } from "../format.js";
import { EpisodeDecisions } from "./decisions.js";
import { Few } from "./few.js";
import { isSpiking, Muted, Resolved } from "./marks.js";
import { When } from "./status.js";

const SHOWN = 5;

/** A cause's status in each environment, whatever the filter. */
export function Environments({ cause }: { cause: Cause }): JSX.Element | null {
  const { fingerprint, episodes } = cause;
  // The inbox gives the open first, so resolving one would put another's button under the pointer.
  const order = useRef(new Set<string | null>());
  for (const { environment } of episodes) order.current.add(environment);
  const steady = [...order.current].flatMap((name) =>
    episodes.filter(({ environment }) => environment === name),
  );
  if (episodes.length < 2) return null;
  return (
    <section class="card panel" aria-labelledby="environments">
      <h2 id="environments">In each environment</h2>
      <Few label="Environments" shown={SHOWN}>
        {steady.map((episode) => (
          <li key={episode.environment ?? ""} class="other episode">
            <b title={episode.environment ?? undefined}>{nameOf(episode.environment)}</b>
            <Status episode={episode} />
            <EpisodeDecisions fingerprint={fingerprint} episode={episode} />
          </li>
        ))}
      </Few>
    </section>
  );
}

function Status({ episode }: { episode: Episode }): JSX.Element {
  const { status, began, lastSeen, resolvedAt, resolvedBy, muted, mutedUntil } = episode;
  return (
    <div class="level-head">
      {status === "open" ? <span class="badge bad">Open</span> : <Resolved of={episode} />}
      {isSpiking(episode) && <span class="badge loud">Spiking</span>}
      {muted && <Muted of={episode} />}
      <span class="quiet">
        {resolvedBy === "quiet" && "after a quiet time, "}
        {!resolvedAt && "began "}
        <When time={resolvedAt ?? began} /> · last seen <When time={lastSeen} />
        {muted && ` · muted ${untilWhen(mutedUntil)}`}
      </span>
    </div>
  );
}
