import { CLAIM_KIND, claimsOf } from "@failform/kube-rules/diagnosis/rules/claim";
import { type Event, type KubeObject, ownersOf } from "@failform/kube-rules/objects";
import { Surroundings } from "../workloads/assessment.js";
import { isKind, type Workload } from "../workloads/kinds.js";

/** Objects of any kind, indexed by what they belong to. Looking at one costs only as much as it has below it. */
export class Store {
  private readonly objects = new Map<string, Workload>();
  /** By the uid of each owner, and by the key of each claim that is mounted. */
  private readonly below = new Index<Workload>();
  /** By the uid of what they are about, or by a claim's key. */
  private readonly events = new Index<Event>();

  get(uid: string | undefined): Workload | undefined {
    return this.objects.get(uid ?? "");
  }

  all(): Iterable<Workload> {
    return this.objects.values();
  }

  childrenOf(uid: string): Workload[] {
    return this.below.get(uid);
  }

  /** Gives the uids of all that the change may matter to: the object, and its owners all the way up. */
  update(object: Workload, deleted: boolean): Set<string> {
    const uid = uidOf(object);
    const before = this.objects.get(uid);
    if (before) for (const key of keysAbove(before)) this.below.delete(key, uid);
    if (deleted) this.objects.delete(uid);
    else {
      this.objects.set(uid, object);
      for (const key of keysAbove(object)) this.below.set(key, uid, object);
    }
    return this.upFrom([uid, ...ownersOf(object), ...ownersOf(before ?? {})]);
  }

  updateEvent(event: Event, deleted: boolean): Set<string> {
    const { kind, namespace, name, uid = "" } = event.involvedObject;
    const key = kind === CLAIM_KIND ? claimKey(namespace, name) : uid;
    if (deleted) this.events.delete(key, uidOf(event));
    else this.events.set(key, uidOf(event), event);
    return this.upFrom([uid, ...(key === uid ? [] : this.below.get(key).map(uidOf))]);
  }

  /** The object's descendants, and the events of them all. */
  around(object: Workload, now: number, crashesSince?: number): Surroundings {
    const family = new Map([[uidOf(object), object]]);
    for (const uid of family.keys()) for (const child of this.below.get(uid)) family.set(uidOf(child), child);
    const members = [...family.values()];
    const keys = members.flatMap((member) =>
      isKind(member, CLAIM_KIND)
        ? claimKey(member.metadata?.namespace, member.metadata?.name)
        : [uidOf(member), ...claimKeysOf(member)],
    );
    const objects = {
      pods: members.filter((member) => isKind(member, "Pod")),
      replicaSets: members.filter((member) => isKind(member, "ReplicaSet")),
      events: [...new Set(keys)].flatMap((key) => this.events.get(key)),
      owned: members.slice(1),
    };
    return new Surroundings(objects, now, crashesSince);
  }

  private upFrom(uids: string[]): Set<string> {
    const found = new Set(uids);
    for (const uid of found) for (const owner of ownersOf(this.get(uid) ?? {})) found.add(owner);
    return found;
  }
}

class Index<T> {
  private readonly groups = new Map<string, Map<string, T>>();

  get(key: string): T[] {
    return [...(this.groups.get(key)?.values() ?? [])];
  }

  set(key: string, uid: string, item: T): void {
    this.groups.set(key, (this.groups.get(key) ?? new Map()).set(uid, item));
  }

  delete(key: string, uid: string): void {
    const group = this.groups.get(key);
    if (group?.delete(uid) && group.size === 0) this.groups.delete(key);
  }
}

export function uidOf({ metadata }: KubeObject): string {
  return metadata?.uid ?? "";
}

function keysAbove(object: Workload): string[] {
  return [...ownersOf(object), ...claimKeysOf(object)];
}

function claimKeysOf(object: Workload): string[] {
  return isKind(object, "Pod")
    ? claimsOf(object).map((name) => claimKey(object.metadata?.namespace, name))
    : [];
}

/** A pod knows a claim only by its name. */
function claimKey(namespace?: string, name?: string): string {
  return `${namespace}/${name}`;
}
