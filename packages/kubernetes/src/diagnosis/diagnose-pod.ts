import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { problemOfPod } from "@failform/kube-rules/diagnosis/pod";
import { isPending } from "@failform/kube-rules/diagnosis/problem";
import { CLAIM_KIND, claimsOf } from "@failform/kube-rules/diagnosis/rules/claim";
import { podTerminating } from "@failform/kube-rules/diagnosis/terminating";
import { asWritten, type Event, type Pod } from "@failform/kube-rules/objects";
import { reader } from "../failures/reader.js";

/**
 * What is wrong with a pod, or null. It reads no log. Takes objects as kubectl prints them, or as
 * @kubernetes/client-node returns them. Events that are not about the pod or its volume claims are ignored.
 *
 * @example diagnosePod(pod, events)?.name; // "ErrImagePull"
 */
export function diagnosePod(
  pod: { metadata?: { uid?: string }; spec?: object; status?: object },
  events: readonly { involvedObject?: { uid?: string } }[] = [],
): Envelope | null {
  const claims = events.filter(({ involvedObject }) => Object(involvedObject).kind === CLAIM_KIND);
  const own = events.filter(
    ({ involvedObject }) => involvedObject && involvedObject.uid === pod.metadata?.uid,
  );
  // Through JSON, which turns that library's dates back into the API's strings.
  const given: { pod: Pod; events: Event[]; claims: Event[] } = JSON.parse(
    JSON.stringify({ pod, events: own, claims }),
  );
  const claimEvents = given.claims
    .map(asWritten)
    .filter(
      ({ involvedObject: { name = "", namespace } }) =>
        namespace === given.pod.metadata?.namespace && claimsOf(given.pod).includes(name),
    );
  const snapshot = {
    pod: given.pod,
    events: given.events.map(asWritten),
    claimEvents,
    now: Date.now(),
    reader,
  };
  const problem = [podTerminating(snapshot), problemOfPod(snapshot)].find(
    (found) => found && !isPending(found, snapshot.now),
  );
  return problem ? toEnvelope(problem.failure) : null;
}
