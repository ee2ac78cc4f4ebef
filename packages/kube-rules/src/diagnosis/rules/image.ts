import { plainWords } from "../../failures/from-words.js";
import { failures } from "../../failures/table.js";
import { controllerOf, type Event, lastSeen, latest, timeOf } from "../../objects.js";
import type { Problem } from "../problem.js";
import { KUBELET_BACK_OFF_MS, type Retry, retryAfter } from "../retry.js";
import { type ContainerSnapshot, isAbout } from "../snapshot.js";

// CRI-O names two kinds of failure itself, and the kubelet makes those names the reason.
const FAILURES = ["ErrImagePull", "RegistryUnavailable", "SignatureValidationFailed"];
const NAMED = new RegExp(`^(${FAILURES.join("|")}): `);
// What is not backed off from is tried at each look that the kubelet takes.
const NEXT_LOOK_MS = 15_000;

export function imagePull(container: ContainerSnapshot): Problem | undefined {
  const { reason = "", message = "" } = container.status.state?.waiting ?? {};
  if (reason !== "ImagePullBackOff" && !FAILURES.includes(reason)) return undefined;
  const prefix = `Failed to pull image "${container.spec.image}": `;
  const failed = latest(container.events, (event) => event.message?.startsWith(prefix) === true);
  // Recent kubelets repeat the last error after their back-off notice. With older ones, only an event has it.
  const said = plainWords(
    reason === "ImagePullBackOff"
      ? (/^Back-off pulling image "[^"]*": (.+)/s.exec(message)?.[1] ?? failed?.message?.slice(prefix.length))
      : message,
  );
  const kind = NAMED.exec(said)?.[1] ?? reason;
  const words = said.replace(NAMED, "");
  const cause = words ? container.reader.knownCause(prefix + words) : null;
  const isAway = kind === "RegistryUnavailable";
  // A signature that could not be fetched may be fine.
  const retryable = isAway || (cause?.retryable ?? kind !== "SignatureValidationFailed");
  return {
    ends: retryable ? "grace" : "now",
    vague: !words,
    retry: { ...retryOf(container, failed, KUBELET_BACK_OFF_MS), isUnderway: isPullingAgain(container) },
    failure: failures.envelope("ErrImagePull", words || `cannot pull image "${container.spec.image}"`, {
      cause,
      retryable,
      fault: cause?.fault ?? (isAway ? "infrastructure" : retryable ? undefined : "user"),
    }),
  };
}

/** The kubelet cannot get as far as a pull. CRI-O refuses an ambiguous short name when asked to inspect it. */
export function badReference(container: ContainerSnapshot): Problem | undefined {
  const { pod, status, spec, events } = container;
  const { reason = "", message } = status.state?.waiting ?? {};
  if (reason !== "InvalidImageName" && reason !== "ErrImageNeverPull" && reason !== "ImageInspectError")
    return undefined;
  const words = plainWords(message) || `cannot use image "${spec.image}"`;
  const cause = container.reader.knownCause(words);
  // Otherwise it is the runtime or its store that failed.
  const retryable = reason === "ImageInspectError" && cause?.retryable !== false;
  const failed = latest(
    events,
    (event) => isAbout(event, container) && /^(?:InspectFailed|ErrImageNeverPull)$/.test(event.reason ?? ""),
  );
  // A controller mends a name with a new pod.
  const isFinal = reason === "InvalidImageName" && controllerOf(pod);
  return {
    ends: retryable ? "grace" : "now",
    retry: isFinal ? undefined : retryOf(container, failed, NEXT_LOOK_MS),
    failure:
      reason === "ImageInspectError"
        ? failures.envelope(reason, words, { cause, retryable, fault: cause?.fault ?? "infrastructure" })
        : failures.envelope(reason, words, { cause, retryable }),
  };
}

function retryOf(
  { pod, events, now }: ContainerSnapshot,
  failed: Event | undefined,
  longestMs: number,
): Retry {
  const since = timeOf(pod.status?.startTime);
  return retryAfter({ since, longestMs, failedAt: failed && lastSeen(failed), events }, now);
}

/** The status keeps the last failure until the next pull has finished, however long that takes. */
function isPullingAgain(container: ContainerSnapshot): boolean {
  const own = container.events.filter((event) => isAbout(event, container));
  const pull = latest(own, ({ reason }) => reason === "Pulling");
  const setback = latest(own, ({ reason }) => reason === "Failed" || reason === "BackOff");
  return Boolean(pull && setback && lastSeen(pull) > lastSeen(setback));
}
