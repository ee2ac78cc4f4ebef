import { type Envelope, summarize, toEnvelope } from "@failform/error-envelope";
import { CLAIM_KIND } from "@failform/kube-rules/diagnosis/rules/claim";
import { ownersOf } from "@failform/kube-rules/objects";
import { atMost } from "@failform/runtime/at-most";
import { pause } from "@failform/runtime/timers";
import type { Cluster } from "../api/cluster.js";
import { type Change, Mirror } from "../mirror/mirror.js";
import { uidOf } from "../mirror/store.js";
import type { Limits } from "../wait/decider.js";
import { EVENTS, isIgnored, isKind, NAMESPACES, NODES, PODS, type Workload } from "../workloads/kinds.js";
import { EndedJobs } from "./ended-jobs.js";
import { type ClusterEvent, type Incident, idOf } from "./events.js";
import { CONTROLLER_KINDS, rootOf } from "./roots.js";
import { type Context, recoveryFrom, Watched } from "./watched.js";

export interface MonitorSettings extends Limits {
  /** Absent for the whole cluster. */
  namespace?: string;
  incidents?: Incident[];
  secrets?: string[];
  signal: AbortSignal;
  onEvent(event: ClusterEvent): unknown;
  onIncidents?(): void;
  onNote?(message: string): void;
}

const LOOKS_AT_ONCE = 8;
const TICK_MS = 250;
// A control plane is away for a minute or two whenever it is upgraded.
const BLIND_GRACES = 5;
const API_SERVER = "api-server";

/** Looks at whatever has changed or is due, for as long as the cluster can be seen. */
export class Monitor {
  readonly mirror: Mirror;
  readonly incidents: Map<string, Incident>;
  readonly watched = new Map<string, Watched>();
  private readonly context: Context;
  private readonly endedJobs: EndedJobs;
  private readonly stale: Set<string>;
  private readonly looking = new Set<string>();
  /** Made since the watch began. */
  private readonly made = new Set<string>();
  private readonly inTurn = atMost(LOOKS_AT_ONCE);
  private readonly notes = new Set<string>();
  private hasSynced = false;
  private blindSince?: number;

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: MonitorSettings,
  ) {
    const { namespace, signal, incidents = [] } = settings;
    this.incidents = new Map(incidents.map((incident) => [incident.uid, incident]));
    this.stale = new Set(this.incidents.keys());
    const onChange = (affected: Set<string>, change?: Change): void => this.notice(affected, change);
    const mirror = new Mirror(cluster, { signal, onChange, onState: () => {} });
    this.mirror = mirror;
    this.endedJobs = new EndedJobs(mirror.store, settings.settleMs + 4 * TICK_MS);
    this.context = {
      ...settings,
      cluster,
      mirror,
      incidents: this.incidents,
      tell: (...told) => this.tell(...told),
    };

    mirror.follow({ ...PODS, namespace }, "required");
    for (const kind of CONTROLLER_KINDS)
      mirror.follow(
        { apiVersion: kind.endsWith("Job") ? "batch/v1" : "apps/v1", kind, namespace },
        "required",
      );
    mirror.follow({ ...EVENTS, namespace }, "optional");
    mirror.follow({ apiVersion: "v1", kind: CLAIM_KIND, namespace }, "optional");
    mirror.follow({ ...NAMESPACES, name: namespace }, "optional");
    if (namespace === undefined) mirror.follow(NODES, "optional");
  }

  /** Rejects only if the cluster refuses it from the start. */
  async run(): Promise<void> {
    const { signal } = this.settings;
    while (!signal.aborted) {
      const { outage, isSynced } = this.mirror;
      if (outage) await this.bear(outage);
      else if (isSynced) await this.round();
      await pause(TICK_MS, signal);
    }
  }

  private async round(): Promise<void> {
    const { namespace } = this.settings;
    if (!this.hasSynced || this.blindSince !== undefined)
      this.settings.onNote?.(
        `watching ${namespace === undefined ? "the cluster" : `namespace "${namespace}"`}`,
      );
    this.hasSynced = true;
    this.blindSince = undefined;
    const blindness = this.incidents.get(API_SERVER);
    if (blindness) await this.tell(recoveryFrom(blindness, "can be reached again"), API_SERVER, null);
    const { missing } = this.mirror;
    // Few roles for one namespace may read the namespace itself.
    for (const { ref, note } of missing) if (!ref.name) this.noteOnce(note);
    if (namespace && !missing.some(({ ref }) => ref.name) && !this.mirror.find(NAMESPACES, namespace))
      this.noteOnce(`there is no namespace "${namespace}" yet`);

    const { affected, expired } = this.endedJobs.release(
      (uid) => this.stale.has(uid) || this.looking.has(uid),
    );
    for (const uid of affected) this.stale.add(uid);
    // That a failed Job was cleared away on schedule mends nothing, so its cause is left for a person to resolve.
    for (const uid of expired) if (this.incidents.delete(uid)) this.settings.onIncidents?.();
    const now = Date.now();
    for (const [uid, { dueAt }] of this.watched) if (dueAt <= now) this.stale.add(uid);
    for (const uid of this.stale) {
      if (this.looking.has(uid)) continue;
      this.looking.add(uid);
      void this.inTurn(() => this.look(uid))
        .catch((error: unknown) => this.mishap(uid, error))
        .finally(() => this.looking.delete(uid));
    }
  }

  private async look(uid: string): Promise<void> {
    if (!this.mirror.isSynced || this.settings.signal.aborted) return;
    this.stale.delete(uid);
    const isNew = this.made.delete(uid);
    const root = rootOf(this.mirror.store, uid);
    if (!root || this.isLeftOut(root.object)) {
      const [watched, incident] = [this.watched.get(uid), this.incidents.get(uid)];
      const isThere = root || this.mirror.store.get(uid);
      if (incident && !isThere && watched?.mayReturn()) return;
      this.watched.delete(uid);
      const how = isThere ? "is no longer watched" : (watched?.howItWent ?? "was deleted");
      if (incident) await this.tell(recoveryFrom(incident, how), uid, null);
      return;
    }
    const watched = this.watched.get(uid) ?? new Watched(this.context, root.object, isNew);
    this.watched.set(uid, watched);
    await watched.look(root);
  }

  private isLeftOut(object: Workload): boolean {
    const { namespace } = object.metadata ?? {};
    const around = namespace && this.mirror.find(NAMESPACES, namespace);
    // An owner of a kind that is not watched can say so only through its pods.
    const parts = object.spec ? [] : this.mirror.store.childrenOf(uidOf(object));
    return [object, ...(around ? [around] : []), ...parts].some(isIgnored);
  }

  private notice(affected: Set<string>, change?: Change): void {
    for (const uid of affected) if (uid) this.stale.add(uid);
    if (!change) return;
    const { object, before, deleted, isListed } = change;
    this.endedJobs.notice(change);
    if (!before && !deleted && !isListed) this.made.add(uidOf(object));
    if (!before || !isKind(object, "Namespace") || isIgnored(before) === isIgnored(object)) return;
    for (const each of this.mirror.store.all()) {
      if (each.metadata?.namespace !== object.metadata?.name) continue;
      for (const uid of [uidOf(each), ...ownersOf(each)]) this.stale.add(uid);
    }
  }

  /** Nothing is judged by a copy that may be out of date. Being blind for long is a failure of its own. */
  private async bear(outage: Envelope): Promise<void> {
    if (!this.hasSynced && !outage.retryable) throw outage;
    if (this.blindSince === undefined)
      this.settings.onNote?.(`cannot watch, and will keep trying: ${summarize(outage)}`);
    this.blindSince ??= Date.now();
    const isLong = Date.now() - this.blindSince >= BLIND_GRACES * this.settings.graceMs;
    if (!isLong || this.incidents.has(API_SERVER)) return;
    const [id, subject] = [
      idOf(API_SERVER, this.blindSince),
      `${API_SERVER}/${new URL(this.cluster.server).host}`,
    ];
    const error = toEnvelope(outage, { phase: "watch", secrets: this.settings.secrets });
    await this.tell({ type: "failure", id, subject, error }, API_SERVER, {
      uid: API_SERVER,
      subject,
      id,
      told: [],
    });
  }

  private async tell(event: ClusterEvent, uid: string, incident?: Incident | null): Promise<void> {
    // What was made again under its name may be broken already.
    const isOvertaken =
      event.type === "recovery" &&
      [...this.incidents.values()].some((other) => other.subject === event.subject && other.uid !== uid);
    if (!isOvertaken) await this.settings.onEvent(event);
    if (incident) this.incidents.set(uid, incident);
    else if (incident === null) this.incidents.delete(uid);
    if (incident !== undefined) this.settings.onIncidents?.();
  }

  /** One object that cannot be made sense of must not end the watch on all. */
  private mishap(uid: string, error: unknown): void {
    if (this.settings.signal.aborted) return;
    const { kind, metadata } = this.mirror.store.get(uid) ?? {};
    this.noteOnce(`cannot judge ${kind} ${metadata?.name}: ${summarize(toEnvelope(error))}`);
  }

  private noteOnce(note: string): void {
    if (!this.notes.has(note)) this.settings.onNote?.(note);
    this.notes.add(note);
  }
}
