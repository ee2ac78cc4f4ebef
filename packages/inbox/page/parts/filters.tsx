import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Choices } from "../../src/answers.js";
import { useLive } from "../api.js";
import { FILTERS, linkTo, navigate, pick, type Query } from "../location.js";

const MENUS = [
  ["source", "App"],
  ["environment", "Environment"],
  ["phase", "Phase"],
  ["fault", "Fault"],
] as const;
const AGES = new Map([
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
]);
export const TYPING_MS = 250;
// No stored name holds a control character.
const UNLISTED = "\u0001";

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
          query={query}
          options={new Map(choices?.[name].map((value) => [value, value]))}
          total={choices?.totals[name]}
        />
      ))}
      <Menu name="since" label="Time" query={query} options={AGES} />
      <FilterChips query={query} names={["subject", "until"]} />
      {FILTERS.some((name) => query[name]) && (
        <a href={linkTo(pick(query, ["view", "status", "cause"]))}>Clear filters</a>
      )}
    </search>
  );
}

/** Filters that have no menu, each a link that removes it. */
function FilterChips({ query, names }: { query: Query; names: string[] }): JSX.Element {
  return (
    <>
      {Object.entries(pick(query, names)).map(([name, value]) => (
        <a
          key={name}
          class="chip active"
          href={linkTo({ ...query, [name]: undefined, cursor: undefined })}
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
      setFilter("q", input.current?.value ?? "", value ? "replaceState" : "pushState");
    }, TYPING_MS);
  }
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      placeholder="Search messages, subjects and logs"
      maxLength={1000}
      onInput={onInput}
    />
  );
}

function Menu(props: {
  name: string;
  label: string;
  query: Query;
  options: Map<string, string>;
  /** How many options there are, if not all are listed. */
  total?: number;
}): JSX.Element {
  const { name, label, query, options, total = 0 } = props;
  const [isTyping, setTyping] = useState(false);
  if (isTyping) return <ExactValue name={name} label={label} onDone={() => setTyping(false)} />;
  const value = query[name] ?? "";
  const all = value && !options.has(value) ? [...options, [value, value]] : [...options];
  return (
    <select
      aria-label={label}
      class={value && "active"}
      value={value}
      onChange={({ currentTarget }) =>
        currentTarget.value === UNLISTED ? setTyping(true) : setFilter(name, currentTarget.value)
      }
    >
      <option value="">Any {label.toLowerCase()}</option>
      {all.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
      {total > options.size && (
        <option value={UNLISTED}>and {(total - options.size).toLocaleString()} more: type one…</option>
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
    if (key === "Enter") setFilter(name, input.current?.value.trim() ?? "");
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

function setFilter(name: string, value: string, how?: "pushState" | "replaceState"): void {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  navigate(linkTo({ ...query, [name]: value, cursor: undefined }), how);
}
