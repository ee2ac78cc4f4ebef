import type { Envelope } from "@failform/error-envelope";
import { failures } from "../../failures/table.js";
import { type Event, lastSeen, latest, type Terminated, timeOf } from "../../objects.js";
import type { Problem } from "../problem.js";
import { type ContainerSnapshot, isAbout } from "../snapshot.js";

const HINT = "check the probe's port, path or command, and give a slow start more time with a startup probe";

/** The container runs, and a probe keeps it from being ready. */
export function probeFailing(container: ContainerSnapshot): Problem | undefined {
  const { status, spec, now, taskContainers, isInit } = container;
  const kind = status.started === false && spec.startupProbe ? "Startup" : "Readiness";
  const probe = kind === "Startup" ? spec.startupProbe : spec.readinessProbe;
  if (!status.state?.running || status.ready || !probe) return undefined;
  // Nobody asks a task to be ready, but it does not begin until its sidecars have started.
  if (taskContainers && !(isInit && kind === "Startup")) return undefined;

  const event = lastFailure(container, kind);
  if (event) return { ends: "deadline", failure: probeFailure(event.message, container) };
  // Events expire, and may be forbidden.
  const { initialDelaySeconds = 0, periodSeconds = 10, successThreshold = 1 } = probe;
  const dueAt =
    timeOf(status.state.running.startedAt) +
    (initialDelaySeconds + periodSeconds * successThreshold + 2) * 1000;
  if (now < dueAt) return undefined;
  const words = `container "${spec.name}" has not passed its ${kind.toLowerCase()} probe`;
  return { ends: "deadline", vague: true, failure: probeFailure(words, container) };
}

/** The probe's failure, if that is why the kubelet stopped this run. Its exit code and log would mislead. */
export function killedByProbe(container: ContainerSnapshot, run: Terminated): Envelope | undefined {
  const kill = latest(
    container.events,
    (event) => isAbout(event, container) && /failed \w+ probe/.test(event.message ?? ""),
  );
  // The kubelet drops events when a pod has many, so a stop by signal also counts after an earlier kill.
  if (!kill || (lastSeen(kill) < timeOf(run.startedAt) && ![0, 137, 143].includes(run.exitCode)))
    return undefined;
  const event = lastFailure(
    container,
    kill.message?.includes("failed startup probe") ? "Startup" : "Liveness",
  );
  return probeFailure((event ?? kill).message, container);
}

function lastFailure(container: ContainerSnapshot, kind: string): Event | undefined {
  return latest(
    container.events,
    (event) =>
      event.reason === "Unhealthy" &&
      isAbout(event, container) &&
      event.message?.includes(`${kind} probe`) === true,
  );
}

export function probeFailure(words = "a probe failed", { pod }: Pick<ContainerSnapshot, "pod">): Envelope {
  // Without its own address, every replica says the same.
  const address = pod.status?.podIP;
  const message = (address ? words.replaceAll(address, "POD_IP") : words)
    .replace(/:\s*$/, ", with no output")
    .trim();
  return failures.envelope("ProbeFailed", message, { hint: HINT });
}
