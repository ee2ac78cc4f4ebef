import type { CallOptions, Cluster } from "../api/cluster.js";
import type { Event } from "../api/objects.js";
import { AUTOSCALER_REASONS } from "../diagnosis/autoscalers.js";
import { CLAIM_KIND } from "../diagnosis/rules/claim.js";
import { EVENTS } from "../workloads/kinds.js";

// Besides warnings: a pull shows that mounting is over, and a kill names the probe that asked for it.
const TELLING_REASONS = ["Pulling", "Killing", ...AUTOSCALER_REASONS];

/** The events that a diagnosis can use, in a fixed number of lists. */
export async function readEvents(
  cluster: Cluster,
  namespace: string | undefined,
  options: CallOptions,
): Promise<Event[]> {
  const selectors = [
    "type=Warning",
    `involvedObject.kind=${CLAIM_KIND}`,
    ...TELLING_REASONS.map((reason) => `reason=${reason}`),
  ];
  const lists = selectors.map((fieldSelector) =>
    cluster.list<Event>({ ...EVENTS, namespace }, { ...options, fieldSelector }),
  );
  return (await Promise.all(lists)).flat();
}

export function isTelling({ type, reason = "", involvedObject }: Event): boolean {
  return type === "Warning" || involvedObject.kind === CLAIM_KIND || TELLING_REASONS.includes(reason);
}
