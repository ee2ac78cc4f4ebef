import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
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
const TYPING_MS = 250;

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
}): JSX.Element {
  const { name, label, query, options } = props;
  const value = query[name] ?? "";
  const all = value && !options.has(value) ? [...options, [value, value]] : [...options];
  return (
    <select
      aria-label={label}
      class={value && "active"}
      value={value}
      onChange={(event) => setFilter(name, event.currentTarget.value)}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {all.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

function setFilter(name: string, value: string, how?: "pushState" | "replaceState"): void {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  navigate(linkTo({ ...query, [name]: value, cursor: undefined }), how);
}
