import type { Envelope } from "@failform/error-envelope";
import { groupBy } from "@failform/runtime/group-by";
import { failedCreate, plainWords } from "../../failures/from-words.js";
import { failures } from "../../failures/table.js";
import { createdAt, type Event, firstSeen, lastSeen, latest, type Pod } from "../../objects.js";
import { byUrgency, type Problem } from "../problem.js";
import type { PodSnapshot } from "../snapshot.js";
import { schedulersWords } from "./schedule.js";

export const CLAIM_KIND = "PersistentVolumeClaim";

const ABOUT_VOLUMES =
  /unbound .*PersistentVolumeClaims|available persistent volumes|VolumeBinding|non-existent persistentvolume|ephemeral volume controller/;
const AWAITED_CLAIM = /ephemeral volume controller to create the persistentvolumeclaim "([^"]+)"/;
const MISSING_CLASS = /storageclass\S* "([^"]+)" not found/;
const NO_CLASS = /no storage class is set/;
// How a CSI driver answers while a slow volume is still being made.
const STILL_WORKING = /DeadlineExceeded|deadline exceeded|code = Aborted/;
// The controller repeats itself every 15 s for as long as a claim is unbound, and says nothing when it binds.
const REPEATED_MS = 30_000;
const PICK_UP_MS = 60_000;
const PROVISIONING_MS = 600_000;

/** The scheduler says only that some claim is unbound, or nothing. The claim's own events say why. */
export function unboundClaim(snapshot: PodSnapshot): Problem | undefined {
  const { pod, claimEvents = [] } = snapshot;
  const words = schedulersWords(pod);
  if (pod.spec?.nodeName || pod.spec?.schedulingGates?.length || (words && !ABOUT_VOLUMES.test(words)))
    return undefined;
  const newestAt = Math.max(...claimEvents.map(lastSeen));
  const problems = [...groupBy(claimEvents, ({ involvedObject }) => involvedObject.name)].flatMap(
    ([claim = "", events]) => {
      const last = latest(events, () => true);
      // A pod that the scheduler has yet to look at may have a claim that was bound long ago.
      if (!last || lastSeen(last) < Math.max(newestAt, words ? 0 : createdAt(pod)) - REPEATED_MS) return [];
      // A claim that was made again keeps its name.
      const own = events.filter(({ involvedObject }) => involvedObject.uid === last.involvedObject.uid);
      const reason = reasonIn(own);
      return reason ? aboutClaim(claim, "is not bound", reason) : [];
    },
  );
  return problems.sort(byUrgency)[0];
}

/** Why a claim is not bound, from its own events. */
export function problemOfClaim(claim: string, events: Event[]): Problem | undefined {
  const reason = reasonIn(events);
  return reason && aboutClaim(claim, "is not bound", reason, "ClaimNotBound");
}

/** An ephemeral volume's claim that was refused has no events of its own: the pod has them. */
export function refusedClaim({ pod, events, reader }: PodSnapshot): Problem | undefined {
  const claim = AWAITED_CLAIM.exec(schedulersWords(pod) ?? "")?.[1];
  if (!claim) return undefined;
  const refusal = latest(
    events,
    ({ reason, message = "" }) => reason === "FailedBinding" && message.includes(`PVC ${claim}: `),
  );
  if (!refusal) return undefined;
  const cause = failedCreate(plainWords(refusal.message).replace(/^.*?create PVC \S+ /, ""), reader);
  return aboutClaim(claim, "was not created", { ends: "grace", cause });
}

/** The names of the claims that a pod mounts, with those that are made for it. */
export function claimsOf({ metadata, spec }: Pod): string[] {
  return (spec?.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${metadata?.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

type Reason = Pick<Problem, "ends" | "pending"> & { cause: Envelope };

function aboutClaim(
  claim: string,
  state: string,
  { cause, ...timing }: Reason,
  name: "FailedScheduling" | "ClaimNotBound" = "FailedScheduling",
): Problem {
  const facts = { fault: cause.fault, retryable: cause.retryable, cause, details: { claim } };
  return {
    ...timing,
    failure: failures.envelope(name, `volume claim "${claim}" ${state}`, facts),
  };
}

function reasonIn(events: Event[]): Reason | undefined {
  const withReason = (...reasons: string[]): Event | undefined =>
    latest(events, ({ reason = "" }) => reasons.includes(reason));
  if (withReason("ProvisioningSucceeded")) return undefined;
  const asked = withReason("ExternalProvisioning", "Provisioning");
  const deferred = withReason("WaitForFirstConsumer", "WaitForPodScheduled");
  const refusal = latest(events, ({ type, reason }) => type === "Warning" || reason === "FailedBinding");
  // Either of those later events shows that the claim has a class by now.
  const isMended =
    refusal &&
    [MISSING_CLASS, NO_CLASS].some((pattern) => pattern.test(refusal.message ?? "")) &&
    [asked, deferred].some((event) => event && lastSeen(event) >= lastSeen(refusal));

  if (!refusal || isMended || STILL_WORKING.test(refusal.message ?? ""))
    return asked && provisioning(asked, events, withReason("Provisioning") !== undefined);
  return { ends: "grace", cause: refusalOfClaim(refusal) };
}

function refusalOfClaim({ reason, message }: Event): Envelope {
  const words = plainWords(message);
  const missingClass = MISSING_CLASS.exec(words)?.[1];
  if (missingClass) {
    return failures.envelope("StorageClassNotFound", `storage class "${missingClass}" does not exist`, {
      retryable: false,
      hint: "create the class, or make the claim again with one from `kubectl get storageclass`",
    });
  }
  if (reason === "ProvisioningFailed") {
    const hint = "check the storage class's parameters, and the log and quota of its provisioner";
    return failures.envelope(reason, words, { retryable: true, hint });
  }
  const hint = NO_CLASS.test(words)
    ? "set storageClassName in the claim, mark a class as the default, or create a volume that fits"
    : "compare the claim with `kubectl get persistentvolumes`";
  return failures.envelope("FailedBinding", words || "no volume fits the claim", { retryable: true, hint });
}

function provisioning(asked: Event, events: Event[], isPickedUp: boolean): Reason {
  const since = firstSeen(events.filter(({ reason }) => reason === asked.reason));
  const named = events
    .map(({ message = "" }) => /external provisioner ['"]([^'"]+)/.exec(message)?.[1])
    .find(Boolean);
  const provisioner = named ? `provisioner "${named}"` : "the provisioner";
  const message = `${provisioner} has not ${isPickedUp ? "finished" : "begun"} making the volume`;
  const hint = "check that the provisioner is installed and running, and read its log";
  const until = since + (isPickedUp ? PROVISIONING_MS : PICK_UP_MS);
  return {
    ends: "deadline",
    pending: { what: `a volume from ${provisioner}`, until },
    cause: failures.envelope("VolumeNotProvisioned", message, { retryable: true, hint }),
  };
}
