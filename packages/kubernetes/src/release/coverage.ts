import { controllerOf } from "@failform/kube-rules/objects";
import type { Cluster } from "../api/cluster.js";
import { isKind, type Workload } from "../workloads/kinds.js";
import { collectionIn, hasStatus, isCustom, Kinds } from "./kinds.js";
import type { Release } from "./release.js";

const REQUIRED = ["Pod", "ReplicaSet", "Deployment"];
// They are ready in a moment, and one definition may be a megabyte.
const NOT_FOLLOWED = ["CustomResourceDefinition", "APIService", "Namespace", "Node", "PersistentVolume"];
// Each takes a connection.
const MAX_CUSTOM_KINDS = 200;
const DISCOVERY_TIMEOUT_MS = 5000;

/** The collections in which a deploy may change something: every kind with a status, in some namespaces. */
export class Coverage {
  /** `undefined` stands for the whole cluster. */
  private readonly namespaces = new Set<string | undefined>();
  private readonly customKinds = new Set<string>();
  private isPartial = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly release: Release,
  ) {}

  get notes(): string[] {
    const own = this.isPartial ? [`followed only the first ${MAX_CUSTOM_KINDS} custom kinds`] : [];
    return [...own, ...this.release.notes];
  }

  /** The kinds that make pods, and that this role may not list. */
  get hiddenControllers(): string[] {
    const { missing } = this.release.mirror;
    return missing.flatMap(({ ref }) => (isKind(ref, "StatefulSet", "DaemonSet", "Job") ? ref.kind : []));
  }

  /** Such a pod has to stand in for its controller. */
  hasHiddenController(object: Workload): boolean {
    const owner = controllerOf(object);
    return isKind(object, "Pod") && owner !== undefined && isKind(owner, ...this.hiddenControllers);
  }

  add(namespace: string | undefined): void {
    const { kinds, mirror } = this.release;
    this.namespaces.add(namespace);
    this.release.followEvents(namespace);
    for (const kind of kinds.all.filter((each) => hasStatus(each) && (each.isNamespaced || !namespace))) {
      const ref = collectionIn(namespace, kind);
      const key = `${kind.apiVersion} ${kind.kind}`;
      if (!isCustom(kind)) {
        if (!NOT_FOLLOWED.includes(kind.kind))
          mirror.follow(ref, REQUIRED.includes(kind.kind) ? "required" : "optional");
      } else if (this.customKinds.has(key) || this.customKinds.size < MAX_CUSTOM_KINDS) {
        this.customKinds.add(key);
        mirror.follow(ref, "extra");
      } else this.isPartial = true;
    }
  }

  /** A chart may bring kinds of its own. If this fails, so do the watches, and they tell of it. */
  async rediscover(signal: AbortSignal): Promise<void> {
    const served = await this.cluster
      .kinds({ signal, timeoutMs: DISCOVERY_TIMEOUT_MS })
      .catch(() => undefined);
    if (served) this.release.kinds = new Kinds(served);
    for (const namespace of this.namespaces) this.add(namespace);
  }
}
