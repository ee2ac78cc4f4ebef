import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { problemOfPod } from "./pod.js";

/**
 * What is wrong with a pod, or null. It reads no log. Takes objects as kubectl prints them, or as
 * @kubernetes/client-node returns them. Events about other objects are ignored.
 */
export function diagnosePod(
  pod: { metadata?: { uid?: string }; spec?: object; status?: object },
  events: readonly { involvedObject?: { uid?: string } }[] = [],
): Envelope | null {
  const own = events.filter(
    ({ involvedObject }) => involvedObject && involvedObject.uid === pod.metadata?.uid,
  );
  // Through JSON, which turns that library's dates back into the API's strings.
  const problem = problemOfPod({ ...JSON.parse(JSON.stringify({ pod, events: own })), now: Date.now() });
  return problem ? toEnvelope(problem.failure) : null;
}
