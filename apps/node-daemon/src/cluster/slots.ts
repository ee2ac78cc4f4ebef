import { toEnvelope } from "@failform/error-envelope";
import type { Cluster, KubeObject } from "@failform/kubernetes";
import { ANNOTATIONS, annotationOf, isFailing, isReady, type KubeNode } from "../node.js";
import { CALL, nodeRef } from "./nodes.js";

const ROLLOUT = "failform-rollout";
const LABEL = "failform/slot";
const LEASE = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };
// Every waiting node asks, so a fleet of any size lists its Nodes about twice a second in all.
const REST_MS_PER_NODE = 500;

interface Lease extends KubeObject {
  spec?: { holderIdentity?: string; acquireTime?: string; leaseDurationSeconds?: number };
}

/** The right of one node to be unavailable. Only that node gives it back: running out frees nothing. */
export interface Slot {
  name: string;
  uid?: string;
  node: string;
  since: string;
  isOverdue: boolean;
}

/** Why there is no slot, and how long to leave the API server alone before asking again. */
interface NoSlot {
  reason: string;
  restMs?: number;
}

export interface Limits {
  namespace: string;
  /** A count, or a percentage such as `10%`. */
  maxUnavailable: string;
  updateTimeout: number;
}

export async function listSlots(cluster: Cluster, namespace: string): Promise<Slot[]> {
  return (await cluster.list<Lease>({ ...LEASE, namespace }, { ...CALL, labelSelector: LABEL })).map(slotOf);
}

export async function isPaused(cluster: Cluster, namespace: string): Promise<boolean> {
  const ref = { apiVersion: "v1", kind: "ConfigMap", namespace, name: ROLLOUT };
  const { paused } = (await cluster.get<{ data?: { paused?: string } }>(ref, CALL))?.data ?? {};
  // Whoever writes `True` or `yes` in a hurry means the rollout to stop.
  return paused !== undefined && !/^\s*(?:false|no|off|0)?\s*$/i.test(paused);
}

/** Why this slot stops the whole rollout, if it does. */
export function haltedBy(slot: Slot, holder: KubeNode | null | undefined): string | undefined {
  if (!holder) return `node ${slot.node} holds a slot, and is gone from the cluster`;
  if (isFailing(holder))
    return `node ${slot.node} holds a slot, and is ${annotationOf(holder, ANNOTATIONS.state)}`;
  const health = isReady(holder) ? "" : ", is not Ready";
  return slot.isOverdue
    ? `node ${slot.node} has held a slot since ${slot.since}${health}, and is overdue`
    : undefined;
}

/** Takes a free slot, or says what it waits for. Creating a Lease succeeds for only one node. */
export async function takeSlot(
  cluster: Cluster,
  name: string,
  held: Slot[],
  limits: Limits,
): Promise<Slot | NoSlot> {
  const { namespace, maxUnavailable, updateTimeout } = limits;
  if (await isPaused(cluster, namespace)) return { reason: "the rollout is paused" };
  for (const slot of held) {
    const halt = haltedBy(slot, await cluster.get<KubeNode>(nodeRef(slot.node), CALL));
    if (halt) return { reason: `the rollout is halted: ${halt}` };
  }
  // The text names no holder, or every waiting node would be written to each time that one finished.
  const waiting = "waiting for a slot";
  // Spares the API server a list of all nodes from each of them.
  if (held.length >= Number(maxUnavailable)) return { reason: waiting };

  const fleet = (await cluster.list<KubeNode>(nodeRef(), CALL)).filter((node) =>
    annotationOf(node, ANNOTATIONS.state),
  );
  const amount = Number.parseInt(maxUnavailable, 10);
  const count = Math.max(
    1,
    maxUnavailable.endsWith("%") ? Math.floor((fleet.length * amount) / 100) : amount,
  );
  const unavailable = fleet
    .filter((node) => !isReady(node) || node.spec?.unschedulable)
    .map((node) => node.metadata?.name);
  const down = unavailable.filter((other) => !held.some((slot) => slot.node === other));
  // Updating a node that is unavailable already takes nothing more away.
  const room = down.includes(name) ? count : count - down.length;
  // At random, so that nodes which began together do not keep asking together.
  const restMs = fleet.length * REST_MS_PER_NODE * (0.5 + Math.random());
  if (room <= 0) {
    const who = `${down.slice(0, 5).join(", ")} ${down.length > 1 ? "are" : "is"}`;
    return { reason: `${waiting}: ${who} cordoned or not Ready`, restMs };
  }
  if (held.length >= room) return { reason: waiting, restMs };

  let index = 0;
  while (held.some((slot) => slot.name === `failform-slot-${index}`)) index++;
  const spec = {
    holderIdentity: name,
    // The API wants microseconds.
    acquireTime: new Date().toISOString().replace("Z", "000Z"),
    leaseDurationSeconds: Math.min(Math.ceil(updateTimeout / 1000), 2 ** 31 - 1),
  };
  const metadata = { namespace, name: `failform-slot-${index}`, labels: { [LABEL]: "true" } };
  try {
    return slotOf(await cluster.create({ ...LEASE, metadata, spec }, CALL));
  } catch (error) {
    if (toEnvelope(error).name === "AlreadyExists") return { reason: waiting };
    throw error;
  }
}

export async function releaseSlot(cluster: Cluster, namespace: string, { name, uid }: Slot): Promise<void> {
  await cluster.delete({ ...LEASE, namespace, name }, { ...CALL, uid });
}

function slotOf({ metadata, spec }: Lease): Slot {
  const since = Date.parse(spec?.acquireTime ?? "") || 0;
  return {
    name: metadata?.name ?? "",
    uid: metadata?.uid,
    node: spec?.holderIdentity || "unknown",
    since: new Date(since).toISOString().replace(/\.\d+Z/, "Z"),
    isOverdue: Date.now() > since + (spec?.leaseDurationSeconds ?? 0) * 1000,
  };
}
