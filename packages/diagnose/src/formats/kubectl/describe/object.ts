// Gives a description the shape that the object has in the API, as far as the rules read it.
import { type Pod, timeOf } from "@failform/kube-rules/objects";
import { LOSSES } from "@failform/kube-rules/pasted/event-failure";
import { conditionList, conditionRows, isConditionKey, nameOf } from "./conditions.js";
import { containersIn, type Described, timeIn } from "./containers.js";
import type { Field } from "./fields.js";

export interface Shaped {
  object: object;
  hasSpec: boolean;
  /** When its containers were last started, or 0. */
  startedAt: number;
}

type TextOf = (key: string) => string | undefined;
type Tree = Record<string, unknown>;

const PHASES = /^(?:Pending|Running|Succeeded|Failed|Unknown)$/;
const REPLICAS = /^(\d+) desired \| (\d+) updated \| (\d+) total \| (\d+) available/;
const TABLE_LINE =
  /^Type\s+Status|^(?:Ready|\w+Pressure|Namespace\w+|ScalingActive|ReplicaFailure|Progressing)\s/;
const MAX_DEPTH = 10;

/** Nothing if the fields are not recognisably those of a Kubernetes object. */
export function objectIn(fields: Field[], hasEvents: boolean): Shaped | undefined {
  const firstNested = fields.findIndex(({ key }) =>
    /^(?:(?:Init )?Containers|(?:Last )?State|Conditions|Spec)$/.test(key),
  );
  const head = firstNested < 0 ? fields : fields.slice(0, firstNested);
  const textOf: TextOf = (wanted) => head.find(({ key }) => key === wanted)?.value || undefined;
  const name = head[0]?.key === "Name" ? textOf("Name") : undefined;
  const metadata = { name, namespace: textOf("Namespace") };
  const [rows, listed] = [conditionRows(fields), conditionList(fields)];
  const hasStatusTree = fields.some(({ key, value }) => key === "Status" && !value);
  const isCustom =
    Boolean(textOf("API Version") && textOf("Kind")) || listed.length > 0 || (hasEvents && hasStatusTree);
  if (isCustom)
    return { object: customObject(fields, textOf, metadata, listed), hasSpec: false, startedAt: 0 };

  // `State: Running` alone could be any tool's.
  const isContainer = fields.some(({ key }) =>
    /^(?:Last State|Restart Count|Exit Code|Container ID|Reason)$/.test(key),
  );
  const containers = isContainer || hasEvents ? containersIn(fields) : [];
  const isPod =
    containers.length > 0 ||
    LOSSES.test(textOf("Reason") ?? "") ||
    (name && textOf("Node") && textOf("Status"));
  if (isPod) return podOf(fields, textOf, metadata, containers);
  const hasTable =
    rows.length > 0 && fields.some(({ key, value }) => key === "Conditions" || TABLE_LINE.test(value));
  const isTitled = name && textOf("Labels") && (metadata.namespace || textOf("Annotations"));
  if (!hasTable && !hasEvents && !isTitled) return undefined;
  return { object: builtIn(textOf, metadata, rows), hasSpec: false, startedAt: 0 };
}

function podOf(fields: Field[], textOf: TextOf, names: object, containers: Described[]): Shaped {
  const [word = ""] = textOf("Status")?.split(" ") ?? [];
  const reason = LOSSES.test(textOf("Reason") ?? "") || word ? textOf("Reason") : undefined;
  const [nodeName] = /^[^/<]+/.exec(textOf("Node") ?? "") ?? [];
  const [kind, owner = ""] = textOf("Controlled By")?.split("/") ?? [];
  const grace = Number.parseInt(textOf("Termination Grace Period") ?? "30", 10);
  const isLeaving = word === "Terminating";
  const hasGates = fields.some(({ key }) => key === "Readiness Gates");
  const [init, main] = [
    containers.filter(({ isInit }) => isInit),
    containers.filter(({ isInit }) => !isInit),
  ];
  const startTime = timeIn(textOf("Start Time"));
  const pod: Pod = {
    kind: "Pod",
    metadata: {
      ...names,
      ownerReferences: kind ? [{ apiVersion: "", kind, name: owner, uid: "", controller: true }] : undefined,
      ...(isLeaving && { deletionTimestamp: "unknown", deletionGracePeriodSeconds: grace }),
    },
    spec: {
      // The kubelet sets the grace period to 0 once it has done its part.
      nodeName: isLeaving && grace === 0 ? undefined : nodeName,
      containers: main.map(({ spec }) => spec),
      initContainers: init.map(({ spec }) => spec),
    },
    status: {
      phase: PHASES.test(word) ? word : reason ? "Failed" : undefined,
      reason,
      message: reason && textOf("Message"),
      podIP: textOf("IP"),
      startTime,
      // With no reason, a pod that is not ready though its containers are would have lost its node.
      conditions: conditionRows(fields).map(({ type = "", status = "" }) => ({
        type,
        status,
        reason: hasGates ? "ReadinessGatesNotReady" : undefined,
      })),
      containerStatuses: main.map(({ status }) => status),
      initContainerStatuses: init.map(({ status }) => status),
    },
  };
  const starts = containers.flatMap(({ status: { state, lastState } }) =>
    [state?.running, state?.terminated, lastState?.terminated].map((run) => timeOf(run?.startedAt)),
  );
  return {
    object: pod,
    hasSpec: containers.every(({ isWhole }) => isWhole),
    startedAt: Math.max(0, ...starts),
  };
}

function builtIn(textOf: TextOf, metadata: object, conditions: object[]): object {
  const status = { ...(conditions.length > 0 && { conditions }) };
  const [, replicas, updatedReplicas, total, availableReplicas] =
    REPLICAS.exec(textOf("Replicas") ?? "") ?? [];
  if (replicas) {
    const counts = { replicas: total, updatedReplicas, availableReplicas };
    return { kind: "Deployment", metadata, spec: { replicas }, status: { ...status, ...counts } };
  }
  const phase = textOf("Status")?.split(" ")[0];
  if (textOf("Access Modes") || textOf("StorageClass") || textOf("VolumeMode")) {
    const kind = textOf("Reclaim Policy") ? "PersistentVolume" : "PersistentVolumeClaim";
    const deletionTimestamp = phase === "Terminating" ? "unknown" : undefined;
    const finalizers = textOf("Finalizers")?.match(/[^[\] ]+/g) ?? undefined;
    const own = { ...metadata, deletionTimestamp, finalizers };
    return {
      apiVersion: "v1",
      kind,
      metadata: own,
      status: { ...status, phase, message: textOf("Message") },
    };
  }
  const activeDeadlineSeconds = Number.parseInt(textOf("Active Deadline Seconds") ?? "", 10) || undefined;
  const kind =
    (phase === "Terminating" || phase === "Active") && !textOf("Namespace") ? "Namespace" : undefined;
  return { kind, metadata, spec: { activeDeadlineSeconds }, status: { ...status, ...(kind && { phase }) } };
}

function customObject(fields: Field[], textOf: TextOf, names: object, conditions: object[]): object {
  const top = fields.findLastIndex(({ key, value }) => key === "Status" && !value);
  const from = top < 0 ? fields.findIndex(({ key }) => key === "Conditions") : top + 1;
  const status = treeOf(from < 0 ? [] : fields.slice(from));
  const held = fields.findIndex(({ key }) => key === "Finalizers");
  const finalizers =
    held < 0
      ? undefined
      : fields
          .slice(held + 1, held + 4)
          .filter(({ key, indent }) => !key && indent >= (fields[held]?.indent ?? 0))
          .map(({ value }) => value);
  return {
    apiVersion: textOf("API Version"),
    kind: textOf("Kind"),
    metadata: { ...names, deletionTimestamp: textOf("Deletion Timestamp"), finalizers },
    status: { ...status, conditions: conditions.length > 0 ? conditions : undefined },
  };
}

/** By indentation. Of a list, which looks like one object with its keys repeated, the last item is kept. */
function treeOf(fields: Field[]): Tree {
  const root: Tree = {};
  const open = [{ indent: -1, tree: root }];
  let isInConditions = false;
  for (const { key, value, indent } of fields.filter((field) => field.key)) {
    while (open.length > 1 && indent <= (open.at(-1)?.indent ?? 0)) open.pop();
    // Where the indentation is lost, the fields of a condition would be taken for the status's own.
    isInConditions = key === "Conditions" || (isInConditions && isConditionKey(key));
    if (isInConditions || open.length > MAX_DEPTH) continue;
    const tree: Tree = {};
    Object.assign(open.at(-1)?.tree ?? root, { [nameOf(key)]: value || tree });
    if (!value) open.push({ indent, tree });
  }
  return root;
}
