// What the cluster autoscaler and Karpenter write in the events of a pod that no node fits.
import { type Event, firstSeen, lastSeen, latest } from "../objects.js";

interface Autoscaler {
  adds(event: Event): boolean;
  refuses(event: Event): boolean;
}

/** A node that is on its way, in the autoscaler's words. */
export interface ScaleUp {
  words: string;
  since: number;
}

const AUTOSCALERS: Autoscaler[] = [
  {
    adds: ({ reason }) => reason === "TriggeredScaleUp",
    refuses: ({ reason }) => reason === "NotTriggerScaleUp" || reason === "FailedScaleUp",
  },
  {
    adds: ({ reason }) => reason === "Nominated",
    // Karpenter uses the scheduler's own reason.
    refuses: ({ reason, message = "" }) =>
      reason === "FailedScheduling" && message.includes("Failed to schedule pod"),
  },
];

/** Those of the events above that are not warnings. */
export const AUTOSCALER_REASONS = ["TriggeredScaleUp", "NotTriggerScaleUp", "Nominated"];

/** Each autoscaler's last word counts: where both run, one refuses the pods that the other serves. */
export function scaleUpIn(events: readonly Event[]): ScaleUp | undefined {
  for (const { adds, refuses } of AUTOSCALERS) {
    const refusal = latest(events, refuses);
    const standing = events.filter(
      (event) => adds(event) && (!refusal || lastSeen(event) >= lastSeen(refusal)),
    );
    const last = latest(standing, adds);
    if (!last) continue;
    return { words: last.message || "a node is being added", since: firstSeen(standing) };
  }
  return undefined;
}

export function refusalToScaleIn(events: readonly Event[]): Event | undefined {
  return latest(events, (event) => AUTOSCALERS.some(({ refuses }) => refuses(event)));
}
