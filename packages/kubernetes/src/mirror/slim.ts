// What is kept of an object. Most of one is settings that no diagnosis reads, and a cluster has many.
import { createHash } from "node:crypto";
import type { Container, ContainerStatus, Event, Pod } from "@failform/kube-rules/objects";
import type { Ref } from "../api/reference.js";
import { isRelevant } from "../evidence/events.js";
import { IGNORE, isBuiltIn, templateHolderOf, type Workload } from "../workloads/kinds.js";

/** Which of the two it is, is known from the watch that it came by. */
export type Mirrored = Workload & Event;

type Template = Pick<Pod, "metadata" | "spec">;

const ANNOTATIONS = [
  IGNORE,
  "kubectl.kubernetes.io/default-container",
  "cronjob.kubernetes.io/instantiate",
  "deprecated.daemonset.template.generation",
  "deployment.kubernetes.io/revision",
  "meta.helm.sh/release-name",
  "volume.kubernetes.io/selected-node",
];
const TEMPLATE_DIGEST = "failform/digest";
const POD_LABELS = ["controller-revision-hash", "pod-template-generation"];

/** The object with its kind, which a list leaves out. Nothing for an event that no diagnosis can use. */
export function slim(object: Mirrored, { apiVersion, kind }: Ref): Mirrored | undefined {
  const isCore = apiVersion === "v1";
  if (isCore && kind === "Event") return isRelevant(object) ? slimEvent(object) : undefined;
  const { annotations, labels, managedFields, ...metadata } = object.metadata ?? {};
  const slimmed = Object.assign(object, { apiVersion, kind });
  const isPod = isCore && kind === "Pod";
  slimmed.metadata = {
    ...metadata,
    // An autoscaler of version 1, and some operators, keep their state in annotations.
    annotations:
      isBuiltIn(slimmed) && kind !== "HorizontalPodAutoscaler" ? pick(annotations, ANNOTATIONS) : annotations,
    labels: pick(labels, POD_LABELS),
    managedFields: isPod
      ? undefined
      : managedFields
          ?.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"])
          .map(({ manager, subresource, time }) => ({
            manager,
            subresource,
            time,
            fieldsV1: { "f:spec": {} },
          })),
  };
  if (isPod) slimPod(slimmed);
  if (isCore && kind === "Node") Reflect.deleteProperty(slimmed.status ?? {}, "images");
  const holder = templateHolderOf(slimmed);
  if (isBuiltIn(slimmed) && holder?.template) holder.template = slimTemplate(holder.template);
  return slimmed;
}

/** Is the same for as long as the workload's pods would be. */
export function revisionOf(object: Workload): string | undefined {
  return templateHolderOf(object)?.template?.metadata?.annotations?.[TEMPLATE_DIGEST];
}

/** A ReplicaSet's template is its Deployment's, with one label more. */
function slimTemplate({ metadata, spec }: Template): Template {
  const { "pod-template-hash": _, ...labels } = metadata?.labels ?? {};
  const whole = JSON.stringify([labels, metadata?.annotations, spec]);
  const digest = createHash("sha256").update(whole).digest("base64url").slice(0, 16);
  return {
    metadata: { annotations: { ...pick(metadata?.annotations, [IGNORE]), [TEMPLATE_DIGEST]: digest } },
    spec: { containers: spec?.containers.map(({ name, image }) => ({ name, image })) ?? [] },
  };
}

function slimPod(pod: Pod): void {
  const { spec, status } = pod;
  const limitOf = (resources?: Container["resources"]): Container["resources"] =>
    resources?.limits?.memory ? { limits: { memory: resources.limits.memory } } : undefined;
  const timesOf = (probe: Container["readinessProbe"]): Container["readinessProbe"] =>
    probe && {
      initialDelaySeconds: probe.initialDelaySeconds,
      periodSeconds: probe.periodSeconds,
      successThreshold: probe.successThreshold,
    };
  const slimContainer = (container: Container): Container => ({
    name: container.name,
    image: container.image,
    restartPolicy: container.restartPolicy,
    restartPolicyRules: container.restartPolicyRules,
    terminationMessagePolicy: container.terminationMessagePolicy,
    resources: limitOf(container.resources),
    readinessProbe: timesOf(container.readinessProbe),
    startupProbe: timesOf(container.startupProbe),
  });
  const claims = spec?.volumes?.filter((volume) => volume.persistentVolumeClaim || volume.ephemeral);
  pod.spec = spec && {
    containers: spec.containers.map(slimContainer),
    initContainers: spec.initContainers?.map(slimContainer),
    volumes: claims?.length ? claims : undefined,
    resources: limitOf(spec.resources),
    nodeName: spec.nodeName,
    restartPolicy: spec.restartPolicy,
    schedulerName: spec.schedulerName,
    schedulingGates: spec.schedulingGates,
    readinessGates: spec.readinessGates,
    activeDeadlineSeconds: spec.activeDeadlineSeconds,
  };
  pod.status = status && {
    phase: status.phase,
    reason: status.reason,
    message: status.message,
    conditions: status.conditions,
    containerStatuses: status.containerStatuses?.map(slimStatus),
    initContainerStatuses: status.initContainerStatuses?.map(slimStatus),
    nominatedNodeName: status.nominatedNodeName,
    podIP: status.podIP,
    startTime: status.startTime,
  };
}

function slimStatus(status: ContainerStatus): ContainerStatus {
  const { name, ready, started, restartCount, state, lastState, containerID } = status;
  return { name, ready, started, restartCount, state, lastState, containerID, image: "", imageID: "" };
}

function slimEvent(event: Event): Mirrored {
  const { type, reason, message, involvedObject, firstTimestamp, lastTimestamp, eventTime, series } = event;
  const { uid, name, namespace, resourceVersion } = event.metadata;
  const metadata = { uid, name, namespace, resourceVersion };
  return {
    metadata,
    type,
    reason,
    message,
    involvedObject,
    firstTimestamp,
    lastTimestamp,
    eventTime,
    series,
  };
}

function pick(all: Record<string, string> | undefined, keys: string[]): Record<string, string> | undefined {
  const entries = keys.flatMap((key) => (all?.[key] === undefined ? [] : [[key, all[key]]]));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
