import { type Envelope, Failure, toEnvelope } from "@failform/error-envelope";
import { byUrgency, withDetails } from "@failform/kube-rules/diagnosis/problem";
import { counted } from "@failform/runtime/words";
import type { Cluster } from "../api/cluster.js";
import { groupByCause, leadingCause } from "../diagnosis/group.js";
import { LogReader } from "../evidence/logs.js";
import { withNotes } from "../evidence/notes.js";
import { failures } from "../failures/table.js";
import { titleOf } from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";
import { FindingsReader } from "./findings-reader.js";

/** One workload, or a namespace. With neither, the whole cluster. */
export type WhyScope = Target | { namespace?: string; kind?: undefined };

/** How `why` may be stopped, and what it must not show. */
export interface WhyOptions {
  /** Ends the call, which then rejects with its reason. */
  signal?: AbortSignal;
  /** Values to mask, in case a container prints them. */
  secrets?: string[];
}

/** What `why` found. */
export interface WhyResult {
  /** For a workload, its failure. Otherwise `ProblemsFound`, with the causes that fit as its `errors`. */
  error: Envelope | null;
  /** Every cause, each with `details.count`; the most widespread first. */
  causes: Envelope[];
  /** Workloads that are not up or done, though nothing is known to be wrong with them. */
  pending: string[];
  /** What the diagnosis had to do without. */
  notes: string[];
}

const MAX_LOGS = 25;

/**
 * What is wrong right now, grouped by cause. It rejects only with the reason of `signal`.
 *
 * @example const { causes } = await why(cluster, { namespace: "shop" });
 */
export async function why(
  cluster: Cluster,
  scope: WhyScope = {},
  options: WhyOptions = {},
): Promise<WhyResult> {
  const { signal, secrets } = options;
  const target = scope.kind && { ...scope, namespace: scope.namespace ?? cluster.namespace };
  try {
    const reader = new FindingsReader(cluster, { signal });
    const { problems, pending, gaveUp } = await (target
      ? reader.workload(target)
      : reader.everything(scope.namespace));
    const logs = new LogReader(cluster, MAX_LOGS, options);
    const grouped = groupByCause(await logs.explain(problems.sort(byUrgency)));
    const causes = (target ? grouped : grouped.sort((a, b) => countOf(b) - countOf(a))).map((cause) =>
      toEnvelope(cause, { secrets }),
    );

    const notes = [...[...reader.forbidden.values()].sort(), ...logs.notes];
    const found = target ? leadingCause(causes, gaveUp) : overview(causes, scope.namespace);
    const about = target ? { workload: titleOf(target), namespace: target.namespace } : {};
    const error = found && toEnvelope(withNotes(withDetails(found, about), notes), { secrets });
    return { error, causes: error && causes.length === 0 ? [error] : causes, pending, notes };
  } catch (error) {
    signal?.throwIfAborted();
    const failure = toEnvelope(error, { phase: "inspect", secrets, stack: !(error instanceof Failure) });
    return { error: failure, causes: [], pending: [], notes: [] };
  }
}

function overview(causes: Envelope[], namespace?: string): Envelope | null {
  if (causes.length === 0) return null;
  const count = causes.reduce((sum, cause) => sum + countOf(cause), 0);
  const where = namespace === undefined ? "the cluster" : `namespace "${namespace}"`;
  const message = `${counted(count, "problem")} with ${counted(causes.length, "cause")} in ${where}`;
  return failures.envelope("ProblemsFound", message, { errors: causes, details: { namespace } });
}

function countOf({ details }: Envelope): number {
  return Number(details?.count ?? 1);
}
