import type { Envelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import { Hint, LongText, Name } from "./text.js";

interface ChainProps {
  top: Envelope;
  /** The root cause of the whole failure. A chain beside the main one has none. */
  root?: Envelope;
  /** What the page shows of the root cause above the chain, and so need not be repeated. */
  shown?: Envelope;
}

/** From what was reported down to why. Only known causes stand on the line. */
export function Chain({ top, root, shown }: ChainProps): JSX.Element {
  const levels: Envelope[] = [];
  for (let level: Envelope | null = top; level; level = level.cause) levels.push(level);
  const suppressed = levels.flatMap((level) => level.suppressed ?? []);
  return (
    <>
      <ol class="chain">
        {levels.map((level, depth) => (
          <li key={depth} class={level === root ? "level root" : "level"}>
            <div class="level-head">
              {level === root ? (
                <span class="role">Root cause</span>
              ) : (
                depth > 0 && <span class="role">Caused by</span>
              )}
              <Name text={level.name} />
            </div>
            {level === root ? (
              <p class="message">{shorten(level.message, 200)}</p>
            ) : (
              <>
                <LongText class="message" text={level.message} />
                <Evidence level={level} shown={shown} />
              </>
            )}
            {level.errors?.map((member, index, all) => (
              <div key={index} class="member">
                <span class="role">
                  Failure {index + 1} of {all.length + (level.omitted?.errors ?? 0)}
                </span>
                <Chain top={member} root={root} shown={shown} />
              </div>
            ))}
            {level.possibleCause && (
              <Beside
                kind="possible"
                title="Possible cause"
                note="happened alongside; not proven"
                top={level.possibleCause}
              />
            )}
          </li>
        ))}
      </ol>
      {suppressed.map((other, index) => (
        <Beside
          key={index}
          kind="suppressed"
          title="Also failed"
          note="while handling this; not a cause"
          top={other}
        />
      ))}
    </>
  );
}

export function Evidence({ level, shown }: { level: Envelope; shown?: Envelope }): JSX.Element {
  const { phase, fault, code, retryable, details, omitted, hint, excerpt, stack } = level;
  const retry = retryable === undefined ? undefined : retryable ? "may help" : "will not help";
  const cut = Object.entries(omitted ?? {})
    .map(([field, count]) => `${field} (${count})`)
    .join(", ");
  const facts = [{ phase, fault, retry, code }, details ?? {}, { "cut to fit": cut }]
    .flatMap((group) => Object.entries(group))
    .filter(([, value]) => (value ?? "") !== "");
  return (
    <>
      {facts.length > 0 && (
        <dl class="facts">
          {facts.map(([name, value], index) => (
            <div key={index}>
              <dt class="line">{name}</dt>
              <dd>{String(value)}</dd>
            </div>
          ))}
        </dl>
      )}
      {hint && hint !== shown?.hint && <Hint text={hint} />}
      {excerpt && excerpt !== shown?.excerpt && <LongText class="excerpt" text={excerpt} />}
      {stack && (
        <details>
          <summary>Stack</summary>
          <p class="excerpt">{stack}</p>
        </details>
      )}
    </>
  );
}

function Beside({
  kind,
  title,
  note,
  top,
}: {
  kind: string;
  title: string;
  note: string;
  top: Envelope;
}): JSX.Element {
  return (
    <section class={`beside ${kind}`} aria-label={title}>
      <p class="beside-head">
        <strong>{title}</strong> {note}
      </p>
      <Chain top={top} />
    </section>
  );
}
