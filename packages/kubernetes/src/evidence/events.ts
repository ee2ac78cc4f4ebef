import type { CallOptions, Cluster } from "../api/cluster.js";
import { AUTOSCALER_REASONS } from "../diagnosis/autoscalers.js";
import { CLAIM_KIND } from "../diagnosis/rules/claim.js";
import type { Event } from "../objects.js";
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
