import { type Envelope, fingerprint } from "@failform/error-envelope";
import { type Problem, withDetails } from "@failform/kube-rules/diagnosis/problem";
import { groupBy } from "@failform/runtime/group-by";
import { firstFew } from "@failform/runtime/words";
import { failures } from "../failures/table.js";

const NAMES_SHOWN = 5;
const MAX_OTHER_CAUSES = 3;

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

/** The first few names, if there is more than one. */
export function several([...names]: Iterable<string>): string | undefined {
  return names.length < 2 ? undefined : firstFew(names, NAMES_SHOWN);
}

/** The first cause, with the others beside it. What the controller said when it gave up is the last resort. */
export function leadingCause(causes: Envelope[], gaveUp?: Envelope): Envelope | null {
  const [first, ...others] = causes;
  if (!first) return gaveUp ?? null;
  // A Job's deadline stops it whatever its pods were doing.
  if (gaveUp && failures.is(gaveUp, "DeadlineExceeded")) return { ...gaveUp, possibleCause: first };
  const leading = withDetails(first, { reason: gaveUp && (gaveUp.code ?? gaveUp.name) });
  return others.length > 0 ? { ...leading, suppressed: others.slice(0, MAX_OTHER_CAUSES) } : leading;
}
