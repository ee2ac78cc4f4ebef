// What the kubelet does when a container ends.
import { type Container, conditionOf, type Pod } from "../objects.js";

/** Whether the container is started again after this exit code. Its rules come before any policy. */
export function restartsAfter(exitCode: number, pod: Pod, container: Container): boolean {
  const isRuled = container.restartPolicyRules?.some(
    ({ exitCodes }) =>
      exitCodes && (exitCodes.values ?? []).includes(exitCode) === (exitCodes.operator === "In"),
  );
  const policy = restartPolicyOf(pod, container);
  return isRuled || policy === "Always" || (policy === "OnFailure" && exitCode !== 0);
}

export function restartPolicyOf(pod: Pod, container?: Container): string {
  const policy = pod.spec?.restartPolicy ?? "Always";
  const isInit = container && pod.spec?.initContainers?.includes(container);
  return container?.restartPolicy ?? (isInit && policy === "Always" ? "OnFailure" : policy);
}

/** Whether some container of the pod is meant to run for good. */
export function isService(pod: Pod): boolean {
  return pod.spec?.containers.some((each) => restartPolicyOf(pod, each) === "Always") ?? false;
}

/** The code that a container has ended with for good. */
export function finalExitCode(pod: Pod, name: string): number | undefined {
  const { containers = [], initContainers = [] } = pod.spec ?? {};
  const { containerStatuses = [], initContainerStatuses = [], phase } = pod.status ?? {};
  const isNamed = (each: { name: string }): boolean => each.name === name;
  const container = containers.find(isNamed) ?? initContainers.find(isNamed);
  const run = (containerStatuses.find(isNamed) ?? initContainerStatuses.find(isNamed))?.state?.terminated;
  if (!container || !run) return undefined;
  const isOver = phase === "Failed" || phase === "Succeeded";
  return isOver || !(isRestartingAll(pod) || restartsAfter(run.exitCode, pod, container))
    ? run.exitCode
    : undefined;
}

/** One container's rule has the kubelet stop them all, to start the pod afresh. */
export function isRestartingAll(pod: Pod): boolean {
  return conditionOf(pod, "AllContainersRestarting") !== undefined;
}

/** The work has ended, well or badly, and the kubelet stops the sidecars. */
export function isWindingDown(pod: Pod): boolean {
  const { containers = [], initContainers = [] } = pod.spec ?? {};
  return (
    containers.every(({ name }) => finalExitCode(pod, name) !== undefined) ||
    initContainers.some(({ name }) => finalExitCode(pod, name)) ||
    pod.status?.phase === "Failed"
  );
}
