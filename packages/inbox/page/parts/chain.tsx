import type { Envelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { ComponentChildren, JSX } from "preact";
import type { Stacks } from "../stacks.js";
import { Facts } from "./facts.js";
import { StackTrace } from "./stack.js";
import { Hint, LongText, Name } from "./text.js";

interface ChainProps {
  top: Envelope;
  /** The root cause of the whole failure. A chain beside the main one has none. */
  root?: Envelope;
  /** What the page shows of the root cause above the chain, and so need not be repeated. */
  shown?: Envelope;
  stacks: Stacks["others"];
}

/** From what was reported down to why. Only known causes stand on the line. */
export function Chain({ top, root, shown, stacks }: ChainProps): JSX.Element {
  const levels: Envelope[] = [];
  for (let level: Envelope | null = top; level; level = level.cause) levels.push(level);
  const suppressed = levels.flatMap((level) => level.suppressed ?? []);
  function stackOf(level: Envelope): JSX.Element | undefined {
    const stack = stacks.get(level);
    return stack && <StackTrace stack={stack} />;
  }
  return (
    <>
      <ol class="chain">
        {levels.map((level, depth) => (
          <li key={depth} class={level === root ? "level root" : "level"}>
            <div class="level-head">
              {level === root ? (
                <span class="role">{roleOfRoot(level)}</span>
              ) : (
                depth > 0 && <span class="role">Caused by</span>
              )}
              <Name text={level.name} />
            </div>
            {level === root ? (
              <>
                <p class="message">{shorten(level.message, 200)}</p>
                {stackOf(level)}
              </>
            ) : (
              <>
                <LongText class="message" text={level.message} />
                <Evidence level={level} shown={shown}>
                  {stackOf(level)}
                </Evidence>
              </>
            )}
            {level.errors?.map((member, index, all) => (
              <div key={index} class="member">
                <span class="role">
                  Failure {index + 1} of {all.length + (level.omitted?.errors ?? 0)}
                </span>
                <Chain top={member} root={root} shown={shown} stacks={stacks} />
              </div>
            ))}
            {level.possibleCause && (
              <Beside
                kind="possible"
                title={level.guessed ? "Next best" : "Possible cause"}
                note={level.guessed ? "another line that may say why" : "happened alongside; not proven"}
                top={level.possibleCause}
                stacks={stacks}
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
          stacks={stacks}
        />
      ))}
    </>
  );
}

export function roleOfRoot({ guessed }: Envelope): string {
  return guessed ? "Best guess" : "Root cause";
}

interface EvidenceProps {
  level: Envelope;
  shown?: Envelope;
  /** A stack, which goes above the excerpt as that may be long. */
  children: ComponentChildren;
}

export function Evidence({ level, shown, children }: EvidenceProps): JSX.Element {
  const { hint, excerpt } = level;
  return (
    <>
      <Facts level={level} />
      {hint && hint !== shown?.hint && <Hint text={hint} />}
      {children}
      {excerpt && excerpt !== shown?.excerpt && <LongText class="excerpt" text={excerpt} />}
    </>
  );
}

interface BesideProps extends Pick<ChainProps, "top" | "stacks"> {
  kind: string;
  title: string;
  note: string;
}

function Beside({ kind, title, note, top, stacks }: BesideProps): JSX.Element {
  return (
    <section class={`beside ${kind}`} aria-label={title}>
      <p class="beside-head">
        <strong>{title}</strong> {note}
      </p>
      <Chain top={top} stacks={stacks} />
    </section>
  );
}
