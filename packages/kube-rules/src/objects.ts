// Types only: loading @kubernetes/client-node whole costs more memory than the rest of a program.
import type * as k8s from "@kubernetes/client-node";

/** What every object of the API has. Extend it with the fields of its kind. */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata?: {
    name?: string;
    generateName?: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    generation?: number;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
    creationTimestamp?: string;
    deletionTimestamp?: string;
  };
}

/** A type of @kubernetes/client-node as the API sends it, with times as strings: `Wire<V1Pod>`. */
export type Wire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T;

export type Container = Wire<k8s.V1Container>;
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
export type CronJob = Wire<k8s.V1CronJob>;
export type DaemonSet = Wire<k8s.V1DaemonSet>;
export type Deployment = Wire<k8s.V1Deployment>;
export type Event = Wire<k8s.CoreV1Event>;
export type Job = Wire<k8s.V1Job>;
export type LabelSelector = k8s.V1LabelSelector;
export type Node = Wire<k8s.V1Node>;
export type Pod = Wire<k8s.V1Pod>;
export type ReplicaSet = Wire<k8s.V1ReplicaSet>;
export type StatefulSet = Wire<k8s.V1StatefulSet>;
export type Status = Wire<k8s.V1Status>;
export type Terminated = Wire<k8s.V1ContainerStateTerminated>;

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

/** The object's condition of that type, if it has that status. */
export function conditionOf(
  object: { status?: { conditions?: Condition[] } },
  type: string,
  status = "True",
): Condition | undefined {
  return object.status?.conditions?.find((found) => found.type === type && found.status === status);
}

export function controllerOf(
  object: KubeObject,
): { apiVersion: string; kind: string; name: string; uid: string } | undefined {
  return object.metadata?.ownerReferences?.find(({ controller }) => controller);
}

/** The uids of all its owners. */
export function ownersOf({ metadata }: KubeObject): string[] {
  return metadata?.ownerReferences?.map(({ uid }) => uid) ?? [];
}

/** Milliseconds, or 0 for a time that is not set. */
export function timeOf(time: string | null | undefined): number {
  return Date.parse(time ?? "") || 0;
}

const COMBINED = "(combined from similar events): ";

/** The event as its component wrote it. The recorder marks one that follows several like it. */
export function asWritten(event: Event): Event {
  return event.message?.startsWith(COMBINED)
    ? { ...event, message: event.message.slice(COMBINED.length) }
    : event;
}

export function lastSeen(event: Event): number {
  return timeOf(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime);
}

/** The most recent of the events that pass `test`. */
export function latest(events: readonly Event[], test: (event: Event) => boolean): Event | undefined {
  return events
    .filter(test)
    .sort((a, b) => lastSeen(a) - lastSeen(b))
    .at(-1);
}

export function createdAt({ metadata }: KubeObject): number {
  return timeOf(metadata?.creationTimestamp);
}

/** When the first of these events was first written. */
export function firstSeen(events: readonly Event[]): number {
  return Math.min(
    ...events.map((event) => timeOf(event.firstTimestamp ?? event.eventTime) || lastSeen(event)),
  );
}
