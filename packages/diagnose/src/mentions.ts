import type { Envelope } from "@failform/error-envelope";
import { serversIn } from "./culprit/servers.js";
import { levelsFromRoot } from "./levels.js";
import { focus } from "./lines/line.js";

const CLUSTER_SERVICE = /\.[\w-]+\.svc(?:\..*)?$/;

/**
 * The hosts and services that a failure names, the nearest to its root cause first. A Kubernetes service and a
 * workload go by their short names.
 *
 * @example
 * hostsIn(explain('connection to server at "db" (10.0.0.5), port 5432 failed: Connection refused')); // ["db", "10.0.0.5"]
 */
export function hostsIn(envelope: Envelope): string[] {
  const levels = levelsFromRoot(envelope);
  const servers = levels.flatMap(({ message, details }) => serversIn({ text: focus(message), details }));
  const others = levels.flatMap(({ details = {} }) => [
    details.node,
    String(details.workload ?? "")
      .split("/")
      .at(-1),
  ]);
  const names = [...servers.map(({ host }) => host.replace(CLUSTER_SERVICE, "")), ...others];
  return [
    ...new Set(names.flatMap((name) => (typeof name === "string" && /^\S{1,253}$/.test(name) ? name : []))),
  ];
}
