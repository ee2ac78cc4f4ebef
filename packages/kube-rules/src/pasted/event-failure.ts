// The rules read a pod's status, which a paste may lack. So each event is turned into the status that goes with it.
import type { Envelope } from "@failform/error-envelope";
import { problemOfPod } from "../diagnosis/pod.js";
import { isPending } from "../diagnosis/problem.js";
import { problemOfClaim } from "../diagnosis/rules/claim.js";
import { probeFailure } from "../diagnosis/rules/probe.js";
import { failedCreate, warnedOf } from "../failures/from-words.js";
import { failures } from "../failures/table.js";
import { type ContainerStatus, type Event, latest, type Pod } from "../objects.js";
import type { Reader } from "../reader.js";
import { imageIn, isCrashLoop, isProbeKill, isSymptom, type Step, type Trouble } from "./troubles.js";

/** What is known of the object that some events are about. */
export interface Subject {
  /** Oldest first. */
  events: readonly Event[];
  now: number;
  reader: Reader;
  /** Why its status says that a container waits. */
  waitingFor?: string;
}

type Reading = (event: Event, subject: Subject) => Envelope | undefined;

const BAD_NAME = /parse image|default image tag|invalid reference/;
const BAD_CONFIG = /secret|configmap|runAsNonRoot|subPath|services have not yet been read/i;
const PROBED_ADDRESS = /(?:https?:\/\/|dial tcp |service ")\[?(\d+(?:\.\d+){3}|[\da-f:]+(?=\]))/;
/** The reasons for which the kubelet fails a pod, in its status and in an event. */
export const LOSSES =
  /^(?:Evicted|Preempting|OutOf\S+|UnexpectedAdmissionError|NodeAffinity|SysctlForbidden)$/;
const CLAIM_REASONS = /^(?:ProvisioningFailed|FailedBinding|ExternalProvisioning)$/;

const BY_STEP: Record<Step, Reading> = {
  schedule: unscheduled,
  mount: notSetUp,
  sandbox: notSetUp,
  pull: notPulled,
  create: notCreated,
  start: (event, subject) => waiting("RunContainerError", wordsOf(event), subject),
  run: notRunning,
};

export function failureOf({ event, step }: Trouble, subject: Subject): Envelope {
  const reading = isProbeKill(event) ? notRunning : step ? BY_STEP[step] : byReason;
  return reading(event, subject) ?? warnedOf(event, subject.reader);
}

function unscheduled(event: Event, subject: Subject): Envelope | undefined {
  const isSchedulers = ({ reason, message }: Event): boolean =>
    reason === "FailedScheduling" && /nodes are available|no nodes available/i.test(message ?? "");
  const { message } = isSchedulers(event) ? event : (latest(subject.events, isSchedulers) ?? event);
  return byRules({ conditions: [{ type: "PodScheduled", status: "False", message }] }, subject);
}

function notSetUp(event: Event, subject: Subject): Envelope | undefined {
  return byRules({ phase: "Pending" }, { ...subject, events: [event] });
}

function notPulled(event: Event, subject: Subject): Envelope | undefined {
  const { reason, message = "" } = event;
  const image = imageIn(event) ?? subject.events.map(imageIn).findLast(Boolean);
  if (reason === "ErrImageNeverPull") return waiting(reason, message, subject, image);
  if (reason === "InspectFailed")
    return waiting(
      BAD_NAME.test(message) ? "InvalidImageName" : "ImageInspectError",
      message,
      subject,
      image,
    );
  if (!message.startsWith("Failed to pull")) {
    const words =
      image && !imageIn(event) ? `cannot pull image "${image}": ${wordsOf(event)}` : wordsOf(event);
    return failures.envelope("ErrImagePull", words, { details: { image } });
  }
  // The rule finds the words in the event.
  return waiting("ImagePullBackOff", undefined, { ...subject, events: [event] }, image);
}

function notCreated(event: Event, subject: Subject): Envelope | undefined {
  const words = wordsOf(event);
  const likely = BAD_CONFIG.test(words) ? "CreateContainerConfigError" : "CreateContainerError";
  return waiting(subject.waitingFor?.startsWith("Create") ? subject.waitingFor : likely, words, subject);
}

function notRunning(event: Event, { events }: Subject): Envelope {
  const words = event.message ?? "";
  if (isCrashLoop(event)) return failures.envelope("CrashLoopBackOff", words);
  if (event.reason === "FailedPostStartHook") return failures.envelope(event.reason, words);
  // The probe that has the container killed counts before one that only keeps it from being ready.
  const kill = latest(events, isProbeKill)?.message;
  const kind = kill?.includes("failed startup probe") ? "Startup" : "Liveness";
  const fatal = kill ? latest(events, ({ message }) => message?.startsWith(`${kind} probe`) === true) : event;
  const { message = "" } = fatal ?? event;
  return probeFailure(message, { pod: { status: { podIP: PROBED_ADDRESS.exec(message)?.[1] } } });
}

function byReason(event: Event, subject: Subject): Envelope | undefined {
  const { reason = "", message = "" } = event;
  if (reason === "FailedCreate") return failedCreate(message, subject.reader);
  if (reason === "BackoffLimitExceeded") return failures.envelope("JobFailed", message, { code: reason });
  if (reason === "DeadlineExceeded" || reason === "Preempted" || reason === "NodeNotReady")
    return failures.envelope(reason, message);
  if (LOSSES.test(reason)) return byRules({ phase: "Failed", reason, message }, subject);
  return CLAIM_REASONS.test(reason) ? unbound(event, subject) : undefined;
}

function unbound(event: Event, { events, reader }: Subject): Envelope | undefined {
  const isWarning = ({ type }: Event): boolean => type === "Warning";
  const refusal = isWarning(event) ? event : latest(events, isWarning);
  // A wait takes a provisioner's timeout for work in hand. In a paste, its words are all there is.
  if (refusal && isSymptom(refusal.message ?? "")) return warnedOf(refusal, reader);
  const { name = "" } = event.involvedObject;
  const failure = problemOfClaim(
    name,
    events.filter((each) => each === refusal || !isWarning(each)),
  )?.failure;
  return name ? failure : (failure?.cause ?? undefined);
}

function waiting(
  reason: string,
  message: string | undefined,
  subject: Subject,
  image = "",
): Envelope | undefined {
  const state = { waiting: { reason, message } };
  const status: ContainerStatus = { name: "", image, imageID: "", ready: false, restartCount: 0, state };
  return byRules({ containerStatuses: [status] }, subject, image);
}

function byRules(status: Pod["status"], { events, now, reader }: Subject, image = ""): Envelope | undefined {
  const pod = { spec: { containers: [{ name: "", image }] }, status };
  const problem = problemOfPod({ pod, events, now, reader });
  // A node that was asked for a moment ago has not failed to come.
  return (problem && isPending(problem, now) ? problemOfPod({ pod, events: [], now, reader }) : problem)
    ?.failure;
}

function wordsOf({ message = "" }: Event): string {
  return message.replace(/^Error: /, "");
}
