import type { Envelope } from "@failform/error-envelope";
import { CLAIM_KIND, claimsOf } from "@failform/kube-rules/diagnosis/rules/claim";
import type { Event, Pod, ReplicaSet } from "@failform/kube-rules/objects";
import { onAbort, pause } from "@failform/runtime/timers";
import type { Cluster } from "../api/cluster.js";
import { type Dependents, readDependents } from "../evidence/dependents.js";
import { isRelevant } from "../evidence/events.js";
import { Surroundings } from "../workloads/assessment.js";
import { EVENTS, PODS, REPLICA_SETS, refTo, selectorOf, type Workload } from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";
import { type Feed, SharedWatches } from "./shared-watch.js";

export interface Observation {
  workload: Workload;
  /** It no longer exists, and this is the last that was seen of it. */
  gone: boolean;
  around: Surroundings;
}

const workloadWatches = new SharedWatches<Workload>();
const podWatches = new SharedWatches<Pod>();
const replicaSetWatches = new SharedWatches<ReplicaSet>();
const eventWatches = new SharedWatches<Event>();

// Events sharpen a diagnosis, but a namespace with very many must not hold it up.
const EVENTS_WAIT_MS = 1000;

/** Follows one workload, and what belongs to it, until `signal` aborts. */
export class Observer {
  /** The watch does not show the workload, and only a direct read can tell whether it lags. */
  inDoubt = false;
  readonly events: Feed<Event>;
  private readonly own: Feed<Workload>;
  private readonly pods?: Feed<Pod>;
  private readonly replicaSets?: Feed<ReplicaSet>;
  private readonly eventsDueAt = performance.now() + EVENTS_WAIT_MS;
  private gone = false;
  /** Aborts when there is something new to look at. */
  private changed = new AbortController();

  constructor(
    private readonly cluster: Cluster,
    private readonly target: Target,
    private workload: Workload,
    private readonly signal: AbortSignal,
  ) {
    const { kind, name, namespace } = target;
    const { uid } = workload.metadata ?? {};
    const notify = (): void => this.changed.abort();
    onAbort(signal, notify);
    const listener = { signal, onChange: notify, onSync: notify, onProblem: notify };
    // One wait watches its pod alone. Those that come while it lasts share a watch on the namespace.
    const isAlone = kind !== "Pod" || !workloadWatches.isWatching(cluster, refTo(target));

    const ownRef = { ...refTo(target), name: isAlone ? name : undefined };
    this.own = workloadWatches.join(cluster, ownRef, {
      ...listener,
      onSync: () => this.catchUp(),
      onChange: (object, deleted) => {
        if (object.metadata?.uid !== uid) return;
        this.update(object);
        this.gone ||= deleted;
        notify();
      },
    });
    const hasClaims = claimsOf(workload).length > 0;
    const fieldSelector = kind === "Pod" && isAlone && !hasClaims ? `involvedObject.uid=${uid}` : undefined;
    const onChange = (event: Event): void => {
      const about = event.involvedObject;
      const isOurs = kind !== "Pod" || about.uid === uid || (hasClaims && about.kind === CLAIM_KIND);
      if (isOurs && isRelevant(event)) notify();
    };
    this.events = eventWatches.join(
      cluster,
      { ...EVENTS, namespace },
      { ...listener, fieldSelector, onChange },
    );
    const selected = { ...listener, labelSelector: selectorOf(workload.spec?.selector) };
    if (kind !== "Pod") this.pods = podWatches.join(cluster, { ...PODS, namespace }, selected);
    if (kind === "Deployment")
      this.replicaSets = replicaSetWatches.join(cluster, { ...REPLICA_SETS, namespace }, selected);
    if (this.own.watch.synced) this.catchUp();
  }

  /** Why the workload cannot be followed right now. */
  get outage(): Envelope | null {
    return this.own.problem ?? this.pods?.problem ?? this.replicaSets?.problem ?? null;
  }

  /** What the watches show, or nothing while they are not all following. */
  look(): Observation | undefined {
    this.changed = new AbortController();
    const isSynced = [this.own, this.pods, this.replicaSets].every((feed) => feed?.watch.synced ?? true);
    if (this.outage || !isSynced || this.msUntilEventsDue() !== Infinity) return undefined;
    return this.observationOf(this.workload, {
      pods: this.pods?.watch.items(),
      replicaSets: this.replicaSets?.watch.items(),
    });
  }

  /** Asks the server directly, for an outcome that must not rest on a watch which has gone silent. */
  async read(timeoutMs: number): Promise<Observation> {
    const options = { signal: this.signal, timeoutMs };
    const found = await this.cluster.get<Workload>(refTo(this.target), options);
    const workload = found && found.metadata?.uid === this.workload.metadata?.uid ? found : undefined;
    this.gone ||= !workload;
    this.inDoubt = false;
    const dependents = workload && (await readDependents(this.cluster, this.target, workload, options));
    return this.observationOf(workload ?? this.workload, dependents);
  }

  /** Resolves when there is something new to look at, or after `ms`. */
  async news(ms: number): Promise<void> {
    this.signal.throwIfAborted();
    await pause(Math.min(ms, this.msUntilEventsDue()), this.changed.signal);
    this.signal.throwIfAborted();
  }

  private observationOf(workload: Workload, dependents?: Partial<Dependents>): Observation {
    const around = new Surroundings({ ...dependents, events: this.events.watch.items() }, Date.now());
    return { workload, gone: this.gone, around };
  }

  private msUntilEventsDue(): number {
    const left = this.eventsDueAt - performance.now();
    return this.events.watch.synced || this.events.problem || left <= 0 ? Infinity : left;
  }

  private catchUp(): void {
    const shown = this.own.watch.get(this.target.name);
    if (shown && shown.metadata?.uid === this.workload.metadata?.uid) this.update(shown);
    else this.inDoubt = !this.gone;
    this.changed.abort();
  }

  /** A watch that another wait began may still show the revision before ours. */
  private update(workload: Workload): void {
    if ((workload.metadata?.generation ?? 0) >= (this.workload.metadata?.generation ?? 0))
      this.workload = workload;
  }
}
