import { latest } from "../../api/objects.js";
import { knownCause } from "../known-cause.js";
import type { ContainerSnapshot } from "../pod.js";
import { failure, type Problem } from "../problem.js";

const PULL_REASONS = ["ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "SignatureValidationFailed"];

export function imagePull(container: ContainerSnapshot): Problem | undefined {
  const { reason = "", message = "" } = container.status.state?.waiting ?? {};
  if (!PULL_REASONS.includes(reason)) return undefined;
  const words = reason === "ImagePullBackOff" ? wordsBehindBackOff(message, container) : message;
  const cause = words ? knownCause(`Failed to pull image "${container.spec.image}": ${words}`) : null;
  const retryable = cause?.retryable !== false;
  const said = words?.replace(/^rpc error: code = \w+ desc = /, "");
  return {
    ends: retryable ? "grace" : "now",
    vague: !words,
    failure: failure("ErrImagePull", said || `cannot pull image "${container.spec.image}"`, {
      phase: "pull",
      cause,
      retryable,
      fault: cause?.fault,
    }),
  };
}

export function badReference({ status, spec }: ContainerSnapshot): Problem | undefined {
  const { reason, message } = status.state?.waiting ?? {};
  if (reason !== "InvalidImageName" && reason !== "ErrImageNeverPull") return undefined;
  const words = message || `cannot use image "${spec.image}"`;
  return {
    ends: "now",
    failure: failure(reason, words, {
      phase: "pull",
      cause: knownCause(words),
      retryable: false,
      fault: "user",
    }),
  };
}

/** Recent kubelets repeat the last error after their back-off notice. With older ones, only an event has it. */
function wordsBehindBackOff(message: string, { events, spec }: ContainerSnapshot): string | undefined {
  const repeated = /^Back-off pulling image "[^"]*": (?:ErrImagePull: )?(.+)/s.exec(message)?.[1];
  const prefix = `Failed to pull image "${spec.image}": `;
  return (
    repeated ??
    latest(events, (event) => event.message?.startsWith(prefix) === true)?.message?.slice(prefix.length)
  );
}
