import type { Envelope } from "@failform/error-envelope";
import type { Event, Pod, ReplicaSet } from "../api/objects.js";
import { controllerOf } from "../api/objects.js";
import type { KubeObject } from "../api/reference.js";
import { groupBy } from "../diagnosis/group.js";
import type { Problem } from "../diagnosis/problem.js";

/** How a workload stands at one moment. */
export interface Assessment {
  /** In words: "2 of 3 new pods are ready". */
  state: string;
  /** What one of the pods that are awaited is doing. */
  laggard?: string;
  problems: Problem[];
  /** The pods that were judged. */
  pods: Pod[];
  /** The work is complete. */
  finished?: boolean;
  /** Everything is up. It has stayed up for as long as `runs` is the same. */
  up?: { runs: string; extraSettleMs: number };
  /** The controller has given up. A specific problem says why better than this does. */
  gaveUp?: Envelope;
  exit?: { code: number; message?: string };
}

/** The objects around workloads, indexed by whom they belong to. Names get reused, so only by uid. */
export class Surroundings {
  private readonly pods: Map<string | undefined, Pod[]>;
  private readonly replicaSets: Map<string | undefined, ReplicaSet[]>;
  private readonly events: Map<string | undefined, Event[]>;

  constructor(
    {
      pods = [],
      replicaSets = [],
      events = [],
    }: { pods?: Pod[]; replicaSets?: ReplicaSet[]; events?: Event[] },
    readonly now: number,
  ) {
    this.pods = groupBy(pods, (pod) => controllerOf(pod)?.uid);
    this.replicaSets = groupBy(replicaSets, (set) => controllerOf(set)?.uid);
    this.events = groupBy(events, (event) => event.involvedObject.uid);
  }

  podsOf(owner: KubeObject): Pod[] {
    return this.pods.get(owner.metadata?.uid) ?? [];
  }

  replicaSetsOf(owner: KubeObject): ReplicaSet[] {
    return this.replicaSets.get(owner.metadata?.uid) ?? [];
  }

  eventsOf(object: KubeObject): Event[] {
    return this.events.get(object.metadata?.uid) ?? [];
  }
}
