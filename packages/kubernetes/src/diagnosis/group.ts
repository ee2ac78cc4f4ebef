import { type Envelope, fingerprint } from "@failform/error-envelope";
import { type Problem, withDetails } from "./problem.js";

const NAMES_SHOWN = 5;

/** One failure for each cause, with a count, in the order of first appearance. */
export function groupByCause(problems: readonly Problem[]): Envelope[] {
  return [...groupBy(problems, ({ failure }) => causeKey(failure)).values()].map((group) => {
    const [{ failure }] = group;
    const workloads = new Set(group.flatMap(({ subject }) => subject?.workload ?? []));
    const pods = new Set(group.flatMap(({ subject }) => subject?.pod ?? []));
    const namespaces = new Set(group.flatMap(({ subject }) => subject?.namespace ?? []));
    const isOneWorkload = workloads.size === 1 && group.every(({ subject }) => subject?.workload);
    return withDetails(failure, {
      count: group.length,
      pods: several(pods),
      workload: isOneWorkload ? [...workloads][0] : undefined,
      workloads: several(workloads),
      namespaces: several(namespaces),
    });
  });
}

export function causeKey(failure: Envelope): string {
  // "exited with code 1" is no cause, and two programs that say it have nothing in common.
  const unexplained = !failure.cause && failure.details?.exitCode !== undefined;
  return `${failure.name} ${fingerprint(failure)} ${unexplained ? failure.details?.image : ""}`;
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function several(names: Set<string>): string | undefined {
  if (names.size < 2) return undefined;
  const rest = names.size > NAMES_SHOWN ? ` and ${names.size - NAMES_SHOWN} more` : "";
  return [...names].slice(0, NAMES_SHOWN).join(", ") + rest;
}
