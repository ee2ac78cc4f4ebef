import type { Envelope } from "@failform/error-envelope";
import { type ScaleUp, scaleUpIn } from "@failform/kube-rules/diagnosis/autoscalers";
import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { CLAIM_KIND, claimsOf } from "@failform/kube-rules/diagnosis/rules/claim";
import type { PodSnapshot } from "@failform/kube-rules/diagnosis/snapshot";
import {
  asWritten,
  controllerOf,
  type Event,
  type KubeObject,
  ownersOf,
  type Pod,
  type ReplicaSet,
} from "@failform/kube-rules/objects";
import { groupBy } from "@failform/runtime/group-by";
import { reader } from "../failures/reader.js";

/** How a workload stands at one moment. */
export interface Assessment {
  /** In words: "2 of 3 new pods are ready". */
  state: string;
  /** What one of the pods that are awaited is doing. */
  laggard?: string;
  problems: Problem[];
  /** The pods that were looked at. */
  pods: Pod[];
  /** Its pods, of any revision, that were deleted and are still there. */
  leaving?: Pod[];
  /** An old pod that has to be ready before the controller will replace it. */
  blocker?: Pod;
  /** The work is complete. */
  finished?: boolean;
  /** Everything is up. It has stayed up for as long as `runs` is the same. */
  up?: { runs: string; extraSettleMs: number };
  /** It was deleted before it had an outcome. */
  isDeleted?: boolean;
  /** Nothing is wrong, but it will not be up until someone uses it, resumes it or deletes its old pods. */
  isIdle?: boolean;
  /** The controller has given up. A specific problem says why better than this does. */
  gaveUp?: Envelope;
  /** The controller carries on after giving up, which it did after this long without progress. */
  progressMs?: number;
  /** It waits on the very runs that it gave up on: nothing has been started since. */
  isStagnant?: boolean;
  exit?: { code: number; message?: string };
}

/** Up, with no run that could end. */
export const UP = { runs: "", extraSettleMs: 0 };

/** The objects around workloads, indexed by whom they belong to. Names get reused, so by uid where one is given. */
export class Surroundings {
  private readonly pods: Map<string | undefined, Pod[]>;
  private readonly replicaSets: Map<string | undefined, ReplicaSet[]>;
  private readonly events: Map<string | undefined, Event[]>;
  private readonly claimEvents: Map<string, Event[]>;
  private readonly owned: Map<string, { child: KubeObject }[]>;
  private readonly scaleUps = new Map<string, ScaleUp | undefined>();

  constructor(
    objects: { pods?: Pod[]; replicaSets?: ReplicaSet[]; events?: Event[]; owned?: KubeObject[] },
    readonly now: number,
    private readonly crashesSince?: number,
  ) {
    const { pods = [], replicaSets = [], owned = [] } = objects;
    const events = (objects.events ?? []).map(asWritten);
    this.pods = groupBy(pods, (pod) => controllerOf(pod)?.uid);
    this.replicaSets = groupBy(replicaSets, (set) => controllerOf(set)?.uid);
    this.owned = groupBy(
      owned.flatMap((child) => ownersOf(child).map((uid) => ({ uid, child }))),
      ({ uid }) => uid,
    );
    this.events = groupBy(events, (event) => event.involvedObject.uid);
    this.claimEvents = groupBy(
      events.filter(({ involvedObject }) => involvedObject.kind === CLAIM_KIND),
      ({ involvedObject: { namespace, name } }) => `${namespace}/${name}`,
    );
  }

  snapshotOf(pod: Pod): PodSnapshot {
    const owner = controllerOf(pod)?.uid;
    return {
      pod,
      events: this.eventsOf(pod),
      claimEvents: claimsOf(pod).flatMap(
        (name) => this.claimEvents.get(`${pod.metadata?.namespace}/${name}`) ?? [],
      ),
      siblingScaleUp: owner && !pod.spec?.nodeName ? this.scaleUpFor(owner) : undefined,
      now: this.now,
      reader,
      crashesSince: this.crashesSince,
    };
  }

  podsOf(owner: KubeObject): Pod[] {
    return this.pods.get(owner.metadata?.uid) ?? [];
  }

  replicaSetsOf(owner: KubeObject): ReplicaSet[] {
    return this.replicaSets.get(owner.metadata?.uid) ?? [];
  }

  /** What names it as an owner, of any kind. */
  childrenOf(owner: KubeObject): KubeObject[] {
    return this.owned.get(owner.metadata?.uid ?? "")?.map(({ child }) => child) ?? [];
  }

  eventsOf(object: KubeObject): Event[] {
    return this.events.get(object.metadata?.uid) ?? [];
  }

  private scaleUpFor(owner: string): ScaleUp | undefined {
    if (!this.scaleUps.has(owner)) {
      const all = (this.pods.get(owner) ?? []).flatMap((pod) => scaleUpIn(this.eventsOf(pod)) ?? []);
      this.scaleUps.set(owner, all.sort((a, b) => b.since - a.since)[0]);
    }
    return this.scaleUps.get(owner);
  }
}
