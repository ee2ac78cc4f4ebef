import { AUTOSCALER_REASONS } from "@failform/kube-rules/diagnosis/autoscalers";
import { CLAIM_KIND } from "@failform/kube-rules/diagnosis/rules/claim";
import type { Event } from "@failform/kube-rules/objects";
import type { CallOptions, Cluster } from "../api/cluster.js";
import { EVENTS } from "../workloads/kinds.js";

// Besides warnings: a pull shows that mounting is over, and a kill names the probe that asked for it.
const RELEVANT_REASONS = ["Pulling", "Killing", ...AUTOSCALER_REASONS];

/** The events that a diagnosis can use, in a fixed number of lists. */
export async function readEvents(
  cluster: Cluster,
  namespace: string | undefined,
  options: CallOptions,
): Promise<Event[]> {
  const selectors = [
    "type=Warning",
    `involvedObject.kind=${CLAIM_KIND}`,
    ...RELEVANT_REASONS.map((reason) => `reason=${reason}`),
  ];
  const lists = selectors.map((fieldSelector) =>
    cluster.list<Event>({ ...EVENTS, namespace }, { ...options, fieldSelector }),
  );
  return (await Promise.all(lists)).flat();
}

export function isRelevant({ type, reason = "", involvedObject }: Event): boolean {
  return type === "Warning" || involvedObject.kind === CLAIM_KIND || RELEVANT_REASONS.includes(reason);
}
