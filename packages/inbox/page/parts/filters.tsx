import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Choices } from "../../src/answers.js";
import { useLive } from "../api.js";
import { counted } from "../format.js";
import { FILTERS, linkTo, pick, type Query, REPEATED, type Repeated } from "../location.js";
import { setFilters } from "../navigation.js";
import { TimeFilter } from "./time-filter.js";

const MENUS = [
  ["source", "App"],
  ["environment", "Environment"],
  ["phase", "Phase"],
  ["fault", "Fault"],
] as const;
export const TYPING_MS = 250;
// No stored name holds a control character.
const UNLISTED = "\u0001";
const SEVERAL = "\u0002";

export function FilterBar({ query }: { query: Query }): JSX.Element {
  const { data: choices } = useLive<Choices>("v1/filters", 10_000);
  return (
    <search class="filters">
      <Search value={query.q ?? ""} />
      {MENUS.map(([name, label]) => (
        <Menu
          key={name}
          name={name}
          label={label}
          values={query[name]}
          options={choices?.[name]}
          total={choices?.totals[name]}
        />
      ))}
      <TimeFilter since={query.since} until={query.until} />
      {REPEATED.map((name) => (
        <FilterChips key={name} name={name} query={query} />
      ))}
      {(query.assignee || FILTERS.some((name) => query[name])) && (
        <a href={linkTo(pick(query, ["view", "status", "muted", "sort", "cause"]))}>Clear filters</a>
      )}
    </search>
  );
}

/** The values that no menu shows, each a link that removes it. */
function FilterChips({ name, query }: { name: Repeated; query: Query }): JSX.Element | null {
  const values = query[name] ?? [];
  if (values.length === 1 && MENUS.some(([menu]) => menu === name)) return null;
  return (
    <>
      {values.map((value) => (
        <a
          key={value}
          class="chip active"
          href={linkTo({ ...query, [name]: values.filter((other) => other !== value), cursor: undefined })}
          aria-label={`Remove the filter ${name}: ${value}`}
        >
          <span>
            {name}: {value}
          </span>{" "}
          ×
        </a>
      ))}
    </>
  );
}

function Search({ value }: { value: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>();
  // The field is not tied to the URL on each render, or a live update would undo what is being typed.
  useEffect(() => {
    if (input.current && timer.current === undefined) input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  function onInput(): void {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = undefined;
      setFilters({ q: input.current?.value }, value ? "replaceState" : "pushState");
    }, TYPING_MS);
  }
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      placeholder="Search messages, apps, subjects and logs"
      maxLength={1000}
      onInput={onInput}
    />
  );
}

function Menu(props: {
  name: Repeated;
  label: string;
  values?: string[];
  options?: string[];
  /** How many options there are, if not all are listed. */
  total?: number;
}): JSX.Element {
  const { name, label, values = [], options = [], total = 0 } = props;
  const [isTyping, setTyping] = useState(false);
  if (isTyping) return <ExactValue name={name} label={label} onDone={() => setTyping(false)} />;
  const value = values.length > 1 ? SEVERAL : (values[0] ?? "");
  return (
    <select
      aria-label={label}
      class={value && "active"}
      value={value}
      onChange={({ currentTarget }) =>
        currentTarget.value === UNLISTED ? setTyping(true) : setFilters({ [name]: currentTarget.value })
      }
    >
      <option value="">Any {label.toLowerCase()}</option>
      {value === SEVERAL && <option value={SEVERAL}>{counted(values.length, label.toLowerCase())}</option>}
      {[...new Set([...options, ...values])].map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
      {total > options.length && (
        <option value={UNLISTED}>and {(total - options.length).toLocaleString()} more: type one…</option>
      )}
    </select>
  );
}

/** Takes a menu's place, for a value that it does not list. */
function ExactValue({
  name,
  label,
  onDone,
}: {
  name: string;
  label: string;
  onDone: () => void;
}): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === "Enter") setFilters({ [name]: input.current?.value.trim() });
    if (key === "Enter" || key === "Escape") onDone();
  }
  return (
    <input
      ref={input}
      aria-label={label}
      placeholder={`The exact ${label.toLowerCase()}, then Enter`}
      maxLength={1000}
      onKeyDown={onKeyDown}
    />
  );
}
