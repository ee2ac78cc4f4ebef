// Which of an object's events tell of trouble, whether that is over, and how much each explains.
import { toneOf } from "../health/conventions/tone.js";
import { type Event, lastSeen } from "../objects.js";
import type { Strength } from "./verdict.js";

/** What a pod goes through, in order. */
const STEPS = ["schedule", "mount", "sandbox", "pull", "create", "start", "run"] as const;
export type Step = (typeof STEPS)[number];

// Each of these is tried on `Reason: message`.
const STEP_SIGNS: [Step, RegExp][] = [
  ["schedule", /^(?:FailedScheduling|FailedScaleUp|NotTriggerScaleUp):|^FailedBinding: ephemeral volume/],
  ["mount", /^(?:FailedMount|FailedAttachVolume|FailedMapVolume):|^Scheduled: Successfully assigned/],
  ["sandbox", /^(?:FailedCreatePodSand[Bb]ox|NetworkNotReady|SandboxChanged):/],
  [
    "pull",
    /^(?:Pulling|InspectFailed|ErrImageNeverPull):|^(?:Failed: Failed to pull|BackOff: Back-off pulling) image/,
  ],
  ["pull", /^Failed: Error: (?:ErrImage|Image|InvalidImage|RegistryUnavailable|SignatureValidation)\w*$/],
  [
    "start",
    /^Failed: Error: .*(?:failed to start|create containerd task|OCI runtime|start container process)/,
  ],
  ["start", /^Created: (?:Created container|Container created)/],
  ["create", /^Pulled:|^Failed: Error: /],
  ["run", /^Started: (?:Started container|Container started)|^Unhealthy: \w+ probe/],
  ["run", /^FailedPostStartHook:|^BackOff: Back-off restarting/],
];
const TROUBLE_AS_NORMAL =
  /^(?:ExternalProvisioning|Preempted|NotTriggerScaleUp|NodeNotReady):|^\w+: (?:Error|Failed)\b/;
const PROBE_KILL = /^Killing: .*failed \w+ probe/;
const CRASH_LOOP = /^BackOff: Back-off restarting/;
const GAVE_UP =
  /(?:timed out waiting for the condition|context (?:deadline exceeded|canceled)|retries exhausted)$/;
const WEAKER: [Strength, RegExp[]][] = [
  [
    "faint",
    [
      /^(?:MissingClusterDNS|DNSConfigForming|CheckLimitsForResolvConf|CgroupV1|InvalidDiskCapacity):/,
      /^(?:FailedToUpdateEndpoint\w*|FailedToRetrieveImagePullSecret|ProbeWarning|\w*Deprecat\w*):/,
      /skip schedule deleting pod|the object has been modified; please apply/,
    ],
  ],
  [
    "bare",
    [
      /^(?:BackOff|BackoffLimitExceeded|NodeNotReady|FailedDaemonPod):|^Failed: Error: \w+$/,
      /^FailedSync: Error syncing pod(?:$|.*(?:CrashLoop|ImagePull)BackOff)/,
      /^FailedMount: Unable to .*(?:timed out waiting for the condition|context deadline exceeded|timeout expired)/,
      /^FailedCreatePodSandBox: Failed create pod sandbox\.$/,
    ],
  ],
  [
    "symptom",
    [
      /^(?:Unhealthy|Killing|DeadlineExceeded|ExternalProvisioning|FailedSync):/,
      /^(?:FailedPreStopHook|FailedKillPod|ExceededGracePeriod):/,
      /^(?:FailedComputeMetricsReplicas|FailedScaleUp|NotTriggerScaleUp):|unbound (?:immediate )?PersistentVolumeClaims/,
      GAVE_UP,
      /name \S+ is reserved for|operation with the given Volume ID \S+ already exists/,
    ],
  ],
];
const COMPARED_LENGTH = 1000;

export interface Trouble {
  event: Event;
  step?: Step;
  strength: Strength;
  /** A later event shows that the object got past it. */
  isOver: boolean;
}

/** The latest first. `events` are those of one object, oldest first. */
export function troublesIn(events: readonly Event[]): Trouble[] {
  const troubles: Trouble[] = [];
  const later = new Progress();
  for (const event of events.toReversed()) {
    const step = stepOf(event);
    if (isTrouble(event)) {
      const [strength = "stated"] = WEAKER.find(([, all]) => all.some((one) => says(event, one))) ?? [];
      troubles.push({ event, step, strength, isOver: later.hasPassed(event, step) });
    }
    later.add(event, step);
  }
  // A container that runs while its pod is being stopped fails its probes.
  const stop = events.findLast((event) => says(event, /^(?:Killing|Started):/));
  const stoppedAt = stop?.message?.startsWith("Stopping container") ? lastSeen(stop) : Infinity;
  return troubles.map((trouble) =>
    trouble.event.reason === "Unhealthy" && lastSeen(trouble.event) >= stoppedAt
      ? { ...trouble, isOver: true }
      : trouble,
  );
}

/** The words say that something gave up, and not what it waited for. */
export function isSymptom(words: string): boolean {
  return GAVE_UP.test(words);
}

export function isProbeKill(event: Event): boolean {
  return says(event, PROBE_KILL);
}

export function isCrashLoop(event: Event): boolean {
  return says(event, CRASH_LOOP);
}

export function imageIn({ message = "" }: Event): string | undefined {
  return /[Ii]mage "([^"]+)"/.exec(message)?.[1];
}

/** Some components give every event the type Normal. */
function isTrouble(event: Event): boolean {
  const { type, reason = "" } = event;
  return (
    type === "Warning" || toneOf(reason) === "fault" || says(event, TROUBLE_AS_NORMAL) || isProbeKill(event)
  );
}

function stepOf(event: Event): Step | undefined {
  return STEP_SIGNS.find(([, signs]) => says(event, signs))?.[0];
}

function says({ reason, message = "" }: Event, words: RegExp): boolean {
  return words.test(`${reason}: ${message.slice(0, COMPARED_LENGTH).trim()}`);
}

/** How far some events show an object to have come. */
class Progress {
  private furthest = -1;
  private readonly reasons = new Set<string | undefined>();
  private readonly pulled = new Set<string | undefined>();
  private hasSucceeded = false;

  add(event: Event, step: Step | undefined): void {
    const { type, reason = "" } = event;
    // The kubelet backs off from a container that cannot start, too.
    if (step) this.furthest = Math.max(this.furthest, STEPS.indexOf(isCrashLoop(event) ? "mount" : step));
    if (reason === "Pulled") this.pulled.add(imageIn(event));
    if (type === "Normal" && !step && toneOf(reason) === "success") this.hasSucceeded = true;
    this.reasons.add(reason);
  }

  hasPassed(event: Event, step: Step | undefined): boolean {
    if (!step) return this.hasSucceeded;
    if (event.reason === "FailedAttachVolume" && this.reasons.has("SuccessfulAttachVolume")) return true;
    // The pod's other containers go on while one cannot be pulled.
    if (step === "pull") return imageIn(event) ? this.pulled.has(imageIn(event)) : this.pulled.size > 0;
    return this.furthest > STEPS.indexOf(step);
  }
}
