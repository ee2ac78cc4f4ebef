import type { Envelope } from "@failform/error-envelope";
import { knowledgeOf, plainWords } from "../../failures/from-words.js";
import { failures } from "../../failures/table.js";
import { conditionOf, createdAt, type Event, type Pod, timeOf } from "../../objects.js";
import { refusalToScaleIn, type ScaleUp, scaleUpIn } from "../autoscalers.js";
import type { Problem } from "../problem.js";
import type { PodSnapshot } from "../snapshot.js";

// After this long, both autoscalers give up on a node.
const NEW_NODE_MS = 900_000;

/** No node fits, though one may be on its way. */
export function unschedulable(snapshot: PodSnapshot): Problem | undefined {
  const { pod, events } = snapshot;
  const words = schedulersWords(pod);
  if (words === undefined) return undefined;
  const refusal = refusalToScaleIn(events);
  const coming = scaleUpIn(events) ?? nomination(pod) ?? (refusal ? undefined : sharedScaleUp(snapshot));
  if (coming) {
    const message = "the node that the pod waits for has not become available";
    const cause = failures.envelope("NodeNotArrived", message, {
      retryable: true,
      hint: "see why the node has not joined, or why the pods that must make room on it have not stopped",
      details: { awaited: coming.words },
    });
    return {
      ends: "deadline",
      pending: { what: `a node (${coming.words})`, until: coming.since + NEW_NODE_MS },
      failure: failures.envelope("FailedScheduling", words, { retryable: true, fault: cause.fault, cause }),
    };
  }
  const known = knowledgeOf(words, snapshot.reader);
  const cause = refusal && noScaleUp(refusal);
  const facts = { retryable: true, ...known, ...(cause && { cause, fault: cause.fault ?? known.fault }) };
  return { ends: "grace", failure: failures.envelope("FailedScheduling", words, facts) };
}

/** Why the scheduler has turned the pod down, if it has. */
export function schedulersWords(pod: Pod): string | undefined {
  const condition = conditionOf(pod, "PodScheduled", "False");
  if (!condition || condition.reason === "SchedulingGated") return undefined;
  // What follows the reasons is the same for nearly every pod, and buries them.
  const [reasons] = (condition.message ?? "").split(
    /,? (?:no new claims to deallocate|preemption:)|(?<=\.) not found$/,
  );
  return reasons || "no node fits the pod";
}

/** The scheduler has preempted pods for it, and they are stopping. */
function nomination(pod: Pod): ScaleUp | undefined {
  const node = pod.status?.nominatedNodeName;
  const since = timeOf(conditionOf(pod, "PodScheduled", "False")?.lastTransitionTime) || createdAt(pod);
  return node ? { words: `nominated for node ${node}`, since } : undefined;
}

/** Karpenter drops events past a few a second, and the autoscaler writes none for a pod that fits a coming node. */
function sharedScaleUp({ siblingScaleUp, now }: PodSnapshot): ScaleUp | undefined {
  return siblingScaleUp && now < siblingScaleUp.since + NEW_NODE_MS ? siblingScaleUp : undefined;
}

function noScaleUp({ reason, message }: Event): Envelope {
  const said = plainWords(message).replace(/:\s*$/, "") || "no node is being added for the pod";
  const atLimit = "the autoscaler cannot add a node: check its limits, and the cloud's quota and capacity";
  if (reason === "FailedScaleUp") return failures.envelope(reason, said, { hint: atLimit });
  // The autoscaler lists its reasons in a new order each time, which would make one cause look like several.
  const sorted = (list: string): string =>
    list
      .split(/, (?=\d+ )/)
      .sort()
      .join(", ");
  const words = reason === "NotTriggerScaleUp" ? said.replace(/(?<=: )\d+ .*/, sorted) : said;
  const isLimit = /max .*(?:reached|limit)|limit.* reached|backoff|exceed limits/.test(words);
  return failures.envelope("NotTriggerScaleUp", words, {
    fault: isLimit ? "infrastructure" : undefined,
    hint: isLimit
      ? atLimit
      : "no node that the autoscaler can add would fit: compare the pod's requests, selectors and tolerations with its node pools",
  });
}
