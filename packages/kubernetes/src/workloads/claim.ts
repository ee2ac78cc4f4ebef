import { problemOfClaim } from "@failform/kube-rules/diagnosis/rules/claim";
import { latest } from "@failform/kube-rules/objects";
import type { Assessment, Surroundings } from "./assessment.js";
import type { Workload } from "./kinds.js";
import { assessStatus } from "./status.js";

/** A claim's status says only that it is pending. Its events say why. */
export function assessClaim(claim: Workload, around: Surroundings): Assessment {
  if (claim.status?.phase !== "Pending") return assessStatus(claim, around);
  const { uid, name = "", namespace, annotations } = claim.metadata ?? {};
  const events = around.eventsOf(claim);
  const problem = problemOfClaim(name, events);
  if (problem)
    return { state: "is not bound", problems: [{ ...problem, subject: { uid, namespace } }], pods: [] };
  const isIdle =
    !annotations?.["volume.kubernetes.io/selected-node"] &&
    latest(events, ({ reason }) => reason === "WaitForFirstConsumer") !== undefined;
  return { state: isIdle ? "waits for its first pod" : "is not bound", problems: [], pods: [], isIdle };
}
