import type { Envelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import { useState } from "preact/hooks";

type Fact = [name: string, value: string];

const LINE_LENGTH = 200;
const NAME_LENGTH = 30;
const VALUE_LENGTH = 80;

/** A level's short fields, in a line that can be read at a glance until it is unfolded. */
export function Facts({ level }: { level: Envelope }): JSX.Element | null {
  const [isOpen, setOpen] = useState(false);
  const facts = factsOf(level);
  if (facts.length === 0) return null;
  const isLong = lengthOf(facts) > LINE_LENGTH;
  return (
    <>
      <dl class="facts">
        {(isLong && !isOpen ? fitted(facts) : facts).map(([name, value], index) => (
          <div key={index}>
            <dt class="line" title={name}>
              {name}
            </dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {isLong && (
        <button type="button" class="link small" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Shorten the facts" : "Show the facts in full"}
        </button>
      )}
    </>
  );
}

function factsOf({ phase, fault, code, retryable, details, omitted }: Envelope): Fact[] {
  const retry = retryable === undefined ? undefined : retryable ? "may help" : "will not help";
  const cut = Object.entries(omitted ?? {})
    .map(([field, count]) => `${field} (${count})`)
    .join(", ");
  return [{ phase, fault, retry, code }, details ?? {}, { "cut to fit": cut }]
    .flatMap((group) => Object.entries(group))
    .map(([name, value]): Fact => [name, String(value ?? "")])
    .filter(([, value]) => value);
}

function fitted(facts: Fact[]): Fact[] {
  const short = facts.map(
    ([name, value]): Fact => [shorten(name, NAME_LENGTH), shorten(value, VALUE_LENGTH)],
  );
  return short.filter((_, index) => lengthOf(short.slice(0, index + 1)) <= LINE_LENGTH);
}

function lengthOf(facts: Fact[]): number {
  return facts.flat().join(" ").length;
}
