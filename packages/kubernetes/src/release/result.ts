import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { withDetails } from "@failform/kube-rules/diagnosis/problem";
import { groupBy } from "@failform/runtime/group-by";
import type { Cluster } from "../api/cluster.js";
import { causeKey, several } from "../diagnosis/group.js";
import { withNotes } from "../evidence/notes.js";
import { withRunningLog } from "../evidence/running-log.js";
import { titleOfObject } from "../workloads/kinds.js";
import { gravityOf, type Standing } from "./follower.js";

/** How one of several objects stood at the end. */
export interface ObjectResult {
  /** As kubectl writes it: `deployment/web`. */
  workload: string;
  /** Absent for what is cluster-wide. */
  namespace?: string;
  /** `pending` if another's failure ended the wait before this one was decided. */
  status: "ready" | "pending" | "failed";
  /** In words: "2 of 3 new pods are ready". */
  state: string;
  /** Its failure or, if it is pending, a problem that may yet clear. */
  error: Envelope | null;
}

/** How a wait on several objects ended. */
export interface ReleaseResult {
  /** The first failure, with the other causes in `suppressed`. Null if all are ready. */
  error: Envelope | null;
  /** Each object, the worst first. */
  objects: ObjectResult[];
  /** What the diagnosis had to do without. */
  notes: string[];
}

export interface Circumstances {
  /** The time is up, so what is still pending has failed. */
  isExpired?: boolean;
  /** What kept the cluster from being seen at the end. */
  outage?: Envelope | null;
  notes: string[];
  secrets?: string[];
  signal?: AbortSignal;
}

const MAX_OTHER_CAUSES = 9;
const MAX_RUNNING_LOGS = 10;

export async function resultOf(
  cluster: Cluster,
  standings: Standing[],
  circumstances: Circumstances,
): Promise<ReleaseResult> {
  const { isExpired, outage, notes, secrets } = circumstances;
  const sorted = standings.toSorted((a, b) => gravityOf(b) - gravityOf(a));
  const worst = gravityOf(sorted[0]);
  const results = sorted.map(async (standing, index): Promise<ObjectResult> => {
    const { hasCause } = standing;
    // What is only slow has failed if nothing else has: it may well be waiting for what did.
    const hasFailed = standing.status === "failed" || (isExpired && !outage && (hasCause || worst === 1));
    const status = standing.status !== "ready" && hasFailed ? "failed" : standing.status;
    const found = status === "failed" || hasCause ? standing.error : null;
    const error =
      found && index < MAX_RUNNING_LOGS ? await withRunningLog(cluster, found, circumstances) : found;
    return objectResult({ ...standing, status, error }, { isExpired, secrets });
  });
  const objects = await Promise.all(results);
  const hasFailure = objects.some(({ status }) => status === "failed");
  const causes = hasFailure || outage ? causesOf(objects) : [];
  const [first, ...others] = outage && !hasFailure ? [withPhase(outage), ...causes] : causes;
  if (!first) return { error: null, objects, notes };
  const suppressed = [...(first.suppressed ?? []), ...others].slice(0, MAX_OTHER_CAUSES);
  const error = withNotes(suppressed.length > 0 ? { ...first, suppressed } : first, notes);
  return { error: toEnvelope(error, { secrets }), objects, notes };
}

export function objectResult(
  { object, status, state, error }: Standing,
  { isExpired, secrets }: Pick<Circumstances, "isExpired" | "secrets">,
): ObjectResult {
  const about = { workload: titleOfObject(object), namespace: object.metadata?.namespace };
  const { timedOut, ...details } = error?.details ?? {};
  const whole =
    error && withDetails({ ...error, details }, { ...about, timedOut: isExpired ? timedOut : undefined });
  return { ...about, status, state, error: whole && toEnvelope(withPhase(whole), { secrets }) };
}

/** One failure for each cause, which names all that it hit. */
function causesOf(objects: ObjectResult[]): Envelope[] {
  const failing = objects.flatMap(({ workload, error }) => (error ? { workload, error } : []));
  return [...groupBy(failing, ({ error }) => causeKey(error)).values()].map((group) =>
    withDetails(group[0].error, { workloads: several(group.map(({ workload }) => workload)) }),
  );
}

function withPhase(error: Envelope): Envelope {
  return { ...error, phase: error.phase ?? "wait" };
}
