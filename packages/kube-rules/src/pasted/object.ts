import { type Envelope, rootCause } from "@failform/error-envelope";
import { nodeNotReady, nodeUnderPressure } from "../diagnosis/node.js";
import { deadlineExceeded } from "../diagnosis/rules/loss.js";
import { heldByContent, terminating } from "../diagnosis/terminating.js";
import { failures } from "../failures/table.js";
import { builtInRuleFor } from "../health/built-in/kinds.js";
import { at, conditionAt, conditionsOf, entriesOf, numberAt } from "../health/fields.js";
import { healthOf } from "../health/health.js";
import { type Health, reported, type Statement } from "../health/verdict.js";
import type { Condition, KubeObject } from "../objects.js";
import type { Subject } from "./event-failure.js";
import { verdictDespiteHealth, verdictOfTroubles } from "./events.js";
import { lesserFailureIn } from "./lesser-failure.js";
import { isSymptom, troublesIn } from "./troubles.js";
import { strongest, type Verdict } from "./verdict.js";

export type AnyObject = KubeObject & { status?: { conditions?: Condition[] } };

// These say that its pods fail, and not why.
const GAVE_UP = /^(?:ProgressDeadlineExceeded|BackoffLimitExceeded|MinimumReplicasUnavailable)$/;

/** Of any kind but a pod. `unknown`: it says nothing that the rules can read. */
export function verdictOfObject(object: AnyObject, subject: Subject): Verdict | "unknown" | undefined {
  const troubles = troublesIn(subject.events);
  // Whoever pastes a failure wants to hear of it, though the controller has yet to see the latest change.
  const metadata = { ...object.metadata, generation: undefined, deletionTimestamp: undefined };
  const hasStatus = entriesOf(object.status).length > 0;
  const health = hasStatus ? healthOf({ ...object, metadata }, subject.reader, subject.now) : undefined;
  const own = ofStatus(object, health, subject);
  const isSilent = !health || health.state === "exists";
  if (!own && !isSilent && health.status === "ready") return verdictDespiteHealth(troubles, subject);
  const told = withDeadline(verdictOfTroubles(troubles, subject), object);
  if (own?.strength === "stated") return told && saysMore(told, own) ? told : own;
  const waiting = health?.status === "pending" ? notReady(object, health.state) : undefined;
  return strongest([own, told, waiting]) ?? (subject.events.length > 0 ? undefined : "unknown");
}

/** An operator may keep its condition short, and give the detail only in an event. */
function saysMore(told: Verdict, own: Verdict): boolean {
  const [event, condition] = [rootCause(told.failure), rootCause(own.failure)];
  const isTerse = !condition.hint && /^[^:"']{1,60}$/.test(condition.message);
  return (
    told.strength === "stated" &&
    isTerse &&
    failures.is(condition, "ResourceFailed") &&
    event.message.length > condition.message.length
  );
}

function ofStatus(object: AnyObject, health: Health | undefined, subject: Subject): Verdict | undefined {
  const failure = health?.status === "failed" ? health.failure : undefined;
  if (object.kind === "Node") {
    const unwell =
      (nodeNotReady(object) ?? nodeUnderPressure(object))?.failure ??
      inWords(conditionAt(object, "NetworkUnavailable"), subject);
    // That it fell silent is all that the cluster knows, and its own log may say why.
    return (
      unwell && { failure: unwell, strength: /stopped posting/.test(unwell.message) ? "symptom" : "stated" }
    );
  }
  if (!failure) {
    const lesser = builtInRuleFor(object) ? undefined : inWords(lesserFailureIn(object.status), subject);
    return strongest([stuck(object), lesser && { failure: lesser, strength: "symptom" }]);
  }
  if (isSymptom(failure.message)) return { failure, strength: "symptom" };
  // `describe` leaves the messages out for most built-in kinds.
  const lacksWords = /^a pod could not be|'s \w+ is \w+(?:: \S+)?$/.test(failure.message);
  return { failure, strength: lacksWords || GAVE_UP.test(failure.code ?? failure.name) ? "bare" : "stated" };
}

function inWords(said: Statement | undefined, { reader }: Subject): Envelope | undefined {
  const health = said && reported(reader, said, "it has failed");
  return health?.status === "failed" ? health.failure : undefined;
}

function stuck(object: AnyObject): Verdict | undefined {
  const isNamespace = object.kind === "Namespace";
  const isDeleted =
    object.metadata?.deletionTimestamp || (isNamespace && at(object, "status", "phase") !== "Active");
  if (!isDeleted) return undefined;
  const metadata = { ...object.metadata, deletionTimestamp: object.metadata?.deletionTimestamp ?? "unknown" };
  const hold = isNamespace ? heldByContent(object) : undefined;
  const problem = terminating({ metadata }, object.kind?.toLowerCase() || "object", hold);
  const isExplained = isNamespace
    ? conditionsOf(object).some(({ holds }) => holds)
    : at(metadata, "finalizers");
  const details = object.metadata?.deletionTimestamp ? problem?.failure.details : undefined;
  return problem && { failure: { ...problem.failure, details }, strength: isExplained ? "stated" : "bare" };
}

/** `describe` shows a Job's deadline, and tells only in an event that it has passed. */
function withDeadline(told: Verdict | undefined, object: AnyObject): Verdict | undefined {
  const seconds = numberAt(object, "spec", "activeDeadlineSeconds");
  if (!told || !seconds || !failures.is(told.failure, "DeadlineExceeded")) return told;
  return { ...told, failure: deadlineExceeded("job", seconds) };
}

function notReady(object: AnyObject, state: string): Verdict {
  const { kind, metadata } = object;
  const noun = kind?.toLowerCase() || "object";
  const title = metadata?.name ? `${noun} "${metadata.name}"` : `the ${noun}`;
  const message = /^(?:is|has) /.test(state) ? `${title} ${state}` : `${title} is not ready: ${state}`;
  return { failure: failures.envelope("NotReady", message), strength: "faint" };
}
