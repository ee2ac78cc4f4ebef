import { asLine } from "../../failures/from-problems.js";
import { failures } from "../../failures/table.js";
import { suggest } from "../../fields/suggest.js";

export type RunnerName = "docker" | "podman" | "kubernetes";
export type RunnerOptions = Readonly<Record<string, string | undefined>>;

export interface ContainerSettings {
  /** What runs `docker://` Tasks; `docker` by default. */
  containerRunner?: RunnerName;
  /** Floe's runner options, such as `{namespace: "jobs"}`. */
  containerRunnerOptions?: Record<string, string>;
}

export const PODMAN_FLAGS =
  `identity log-level noout root runroot runtime runtime-flag storage-driver storage-opt
  syslog tmpdir transient-store volumepath`.split(/\s+/);

const KNOWN: Record<RunnerName, string[]> = {
  docker: ["network", "pull-policy"],
  podman: ["network", "pull-policy", ...PODMAN_FLAGS],
  kubernetes: `kubeconfig kubeconfig_context namespace server token token_file ca_file verify_ssl pull-policy
    task_service_account grace`.split(/\s+/),
};

// Each runner is given its own word, whichever was written.
const PULL_POLICIES = [
  { engine: "always", kubernetes: "Always" },
  { engine: "missing", kubernetes: "IfNotPresent" },
  { engine: "never", kubernetes: "Never" },
  { engine: "newer", kubernetes: "Always" },
];

/** Throws a `Failure` for a bad value. An unknown option is only a warning, as Floe ignores it. */
export function readRunnerOptions(settings: ContainerSettings): {
  name: RunnerName;
  options: RunnerOptions;
  warnings: string[];
} {
  const { containerRunner: name = "docker", containerRunnerOptions: given = {} } = settings;
  if (!Object.hasOwn(KNOWN, name))
    refuse(`the container runner must be docker, podman or kubernetes, not "${name}"`);
  const options: Record<string, string> = {};
  const warnings: string[] = [];
  for (const [key, value] of Object.entries(given)) {
    const message = `the ${name} runner has no option "${key}"`;
    if (KNOWN[name].includes(key)) options[key] = String(value);
    else warnings.push(asLine({ message, hint: suggest(key, KNOWN[name]) }));
  }

  if (options.network !== undefined && options.network !== "host")
    warnings.push(`network=${options.network} is ignored; only network=host has an effect`);
  // In a pod, the missing half is the pod's own.
  if (!options.server !== !(options.token ?? options.token_file) && !process.env.KUBERNETES_SERVICE_HOST)
    warnings.push("server and token only count together, so the kubeconfig is used");

  const { "pull-policy": wanted, grace = "0" } = options;
  if (wanted !== undefined) {
    const policy = PULL_POLICIES.find((words) =>
      Object.values(words).some((word) => word.toLowerCase() === wanted.toLowerCase()),
    );
    if (!policy)
      refuse(`pull-policy must be always, missing (IfNotPresent), never or newer, not "${wanted}"`);
    options["pull-policy"] = name === "kubernetes" ? policy.kubernetes : policy.engine;
  }
  if (!/^\d+$/.test(grace)) refuse(`grace must be a whole number of seconds, not "${grace}"`);
  return { name, options, warnings };
}

function refuse(message: string): never {
  throw failures.error("InvalidInput", message);
}
