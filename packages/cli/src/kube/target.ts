import { InputError } from "@failform/cli-kit";
import { Failure } from "@failform/error-envelope";
import {
  type Cluster,
  type ConnectOptions,
  connect,
  type Target,
  type WorkloadKind,
} from "@failform/kubernetes";

// As kubectl spells them, with or without the API group.
const SPELLINGS: [WorkloadKind, RegExp][] = [
  ["Pod", /^(?:po|pods?)$/i],
  ["Job", /^jobs?(?:(?:\.v1)?\.batch)?$/i],
  ["Deployment", /^(?:deploy|deployments?)(?:(?:\.v1)?\.apps)?$/i],
  ["StatefulSet", /^(?:sts|statefulsets?)(?:(?:\.v1)?\.apps)?$/i],
  ["DaemonSet", /^(?:ds|daemonsets?)(?:(?:\.v1)?\.apps)?$/i],
];

/** From `KIND/NAME`, or `KIND NAME`. */
export function parseTarget(first: string, second?: string): Target {
  const text = second === undefined ? first : `${first}/${second}`;
  const [, spelling = "", name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (!name) throw misuse(`"${text}" is not KIND/NAME`, "for example deployment/web, or pod/migrate");
  const [kind] = SPELLINGS.find(([, pattern]) => pattern.test(spelling)) ?? [];
  if (!kind) {
    throw misuse(
      `"${spelling}" is not a kind of workload that is supported`,
      "use pod (po), job, deployment (deploy), statefulset (sts) or daemonset (ds)",
    );
  }
  checkName("name", name);
  return { kind, name };
}

/** A kubeconfig that cannot be used is bad input, unlike a cluster that cannot be reached. */
export async function openCluster({ kubeconfig, context, namespace }: ConnectOptions): Promise<Cluster> {
  if (namespace) checkName("namespace", namespace);
  return connect({ kubeconfig, context, namespace }).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    const { name, message, hint, cause, phase, retryable } = error;
    throw InputError.from({ name, message, hint, cause, phase, retryable });
  });
}

export function misuse(message: string, hint: string): InputError {
  return InputError.usage(message, { hint });
}

function checkName(what: string, name: string): void {
  if (/^[a-z\d](?:[a-z\d.-]{0,251}[a-z\d])?$/.test(name)) return;
  throw misuse(
    `"${name}" is not a valid ${what}`,
    "Kubernetes names have lower-case letters, digits, - and .",
  );
}
