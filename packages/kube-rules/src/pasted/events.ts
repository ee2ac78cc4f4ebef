import { withDetails } from "../diagnosis/problem.js";
import { firstSeen, lastSeen, latest } from "../objects.js";
import { failureOf, type Subject } from "./event-failure.js";
import { isCrashLoop, isProbeKill, type Trouble } from "./troubles.js";
import { strongest, type Verdict } from "./verdict.js";

// An event that keeps happening is written only every five minutes.
const RECENT_MS = 600_000;
const STARTING_MS = 240_000;

/** The most specific trouble that stands, and of equals the latest. One that is over is the last resort. */
export function verdictOfTroubles(troubles: Trouble[], subject: Subject): Verdict | undefined {
  const standing = troubles.filter(({ isOver }) => !isOver);
  const loop = standing.find(({ event }) => isCrashLoop(event));
  if (loop) return besideCrash(verdictOf(loop, subject), troubles, subject, true);
  const best = strongest(standing);
  if (best && best.strength !== "faint") return verdictOf(best, subject);
  // That a pod had to wait for a node explains nothing once it has one.
  const past = strongest(
    troubles.filter(({ step, event }) => step !== "schedule" && event.type === "Warning"),
  );
  return past && { ...verdictOf(past, subject), strength: "faint" };
}

/** A crash fails the probes, so most warnings beside one are at best a possible cause. */
export function besideCrash(
  crash: Verdict,
  troubles: Trouble[],
  subject: Subject,
  isExitUnknown = false,
): Verdict {
  const telling = troubles.filter(
    ({ isOver, strength }) => !isOver && ["stated", "symptom"].includes(strength),
  );
  const cause = strongest(
    telling.filter(({ event, step = "" }) => {
      if (["pull", "create", "start"].includes(step)) return true;
      const mayKill = isProbeKill(event) || /^(?:Liveness|Startup) probe/.test(event.message ?? "");
      return isExitUnknown && (mayKill || /^(?:FailedPostStartHook|Evicted)$|OOM/.test(event.reason ?? ""));
    }),
  );
  if (cause) return verdictOf(cause, subject);
  const other = strongest(telling);
  return other
    ? { ...crash, failure: { ...crash.failure, possibleCause: failureOf(other, subject) } }
    : crash;
}

/** Of an object that is healthy, only a recent warning counts, and not one from while it was starting. */
export function verdictDespiteHealth(troubles: Trouble[], subject: Subject): Verdict | undefined {
  const start = latest(subject.events, ({ reason }) => reason === "Started" || reason === "Starting");
  const current = troubles.filter(({ event, isOver, strength }) => {
    // Other kinds do not say when they start, so their warning has to have lasted.
    const saysStart = ["Pod", "Node"].includes(event.involvedObject.kind ?? "");
    const since = saysStart ? (start ? lastSeen(start) : 0) : firstSeen([event]);
    const isCurrent = subject.now - lastSeen(event) <= RECENT_MS && lastSeen(event) - since > STARTING_MS;
    return isCurrent && !isOver && strength !== "faint";
  });
  const best = strongest(current);
  return best && { ...verdictOf(best, subject), strength: "bare" };
}

function verdictOf(trouble: Trouble, subject: Subject): Verdict {
  const { event, strength } = trouble;
  const { kind = "", name, namespace } = event.involvedObject;
  const { details = {}, ...failure } = failureOf(trouble, subject);
  const known = Object.fromEntries(Object.entries(details).filter(([, value]) => value !== ""));
  const object = kind && name ? `${kind.toLowerCase()}/${name}` : name;
  const about = kind.toLowerCase() === "pod" ? { pod: name } : { object };
  return { failure: withDetails(failure, { ...known, ...about, namespace }), strength, event };
}
