import type { Reader } from "../../reader.js";
import { textAt } from "../fields.js";
import { type Health, ready } from "../verdict.js";
import { autoscaler } from "./autoscaler.js";
import { apiService, definition, disruptionBudget, namespace, node, signingRequest } from "./cluster.js";
import { job } from "./job.js";
import { ingress, service } from "./network.js";
import { pod } from "./pod.js";
import { daemonSet, deployment, replicaSet, statefulSet } from "./rollouts.js";
import { claim, volume } from "./storage.js";

type Rule = (object: object, reader: Reader, now: number) => Health;

const exists: Rule = () => ready("exists");

// With the group, as kubectl writes it: an operator may have a kind of the same name.
const RULES = new Map<string, Rule>([
  ["Pod", pod],
  ["ReplicationController", replicaSet],
  ["PersistentVolumeClaim", claim],
  ["PersistentVolume", volume],
  ["Service", service],
  ["Namespace", namespace],
  ["Node", node],
  ["ResourceQuota", exists],
  ["Deployment.apps", deployment],
  ["ReplicaSet.apps", replicaSet],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["Job.batch", job],
  ["CronJob.batch", exists],
  ["Ingress.networking.k8s.io", ingress],
  ["HorizontalPodAutoscaler.autoscaling", autoscaler],
  ["PodDisruptionBudget.policy", disruptionBudget],
  ["CustomResourceDefinition.apiextensions.k8s.io", definition],
  ["APIService.apiregistration.k8s.io", apiService],
  ["CertificateSigningRequest.certificates.k8s.io", signingRequest],
  ["FlowSchema.flowcontrol.apiserver.k8s.io", exists],
]);

export function builtInRuleFor(object: object): Rule | undefined {
  const [group, version] = textAt(object, "apiVersion").split("/");
  const kind = textAt(object, "kind");
  return RULES.get(version ? `${kind}.${group}` : kind);
}
