import type { Node, ReplicaSet } from "@failform/kube-rules/objects";
import type { CallOptions, Cluster } from "../api/cluster.js";
import { readDependents } from "../evidence/dependents.js";
import { readEvents } from "../evidence/events.js";
import { noteOn } from "../evidence/notes.js";
import { statusOf } from "../failures/from-api.js";
import { failures } from "../failures/table.js";
import { Surroundings } from "../workloads/assessment.js";
import {
  collectionOf,
  NAMESPACES,
  NODES,
  notFound,
  PODS,
  REPLICA_SETS,
  refTo,
  type Workload,
} from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";
import { CONTROLLERS, type Findings, findInAll, findInWorkload, type Namespace } from "./findings.js";

/** Reads what `why` looks at. How many lists that takes does not depend on what is in them. */
export class FindingsReader {
  /** A note for each thing that RBAC would not show. */
  readonly forbidden = new Map<string, string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly options: CallOptions,
  ) {}

  async workload(target: Target): Promise<Findings> {
    const { cluster, options } = this;
    const workload = await cluster.get<Workload>(refTo(target), options);
    if (!workload) throw notFound(target);
    const [dependents, events] = await Promise.all([
      readDependents(cluster, target, workload, options),
      this.optional("events", readEvents(cluster, target.namespace, options)),
    ]);
    return findInWorkload(target, workload, new Surroundings({ ...dependents, events }, Date.now()));
  }

  async everything(namespace?: string): Promise<Findings> {
    const { cluster, options } = this;
    const controllers = CONTROLLERS.map(async (kind) => {
      const list = cluster.list<Workload>(collectionOf(kind, namespace), options);
      return (await this.optional(`${kind}s`, list)).map((workload) => ({ kind, workload }));
    });
    const [pods, replicaSets, events, nodes, ...workloads] = await Promise.all([
      cluster.list<Workload>({ ...PODS, namespace }, options),
      this.optional("ReplicaSets", cluster.list<ReplicaSet>({ ...REPLICA_SETS, namespace }, options)),
      this.optional("events", readEvents(cluster, namespace, options)),
      namespace === undefined ? this.optional("nodes", cluster.list<Node>(NODES, options)) : [],
      ...controllers,
    ]);
    const namespaces = await this.namespaces(namespace, pods.length > 0);
    // Only its ReplicaSets say which pods are a Deployment's.
    const assessable = workloads
      .flat()
      .filter(({ kind }) => kind !== "Deployment" || !this.forbidden.has("ReplicaSets"));
    return findInAll(
      { pods, nodes, namespaces, workloads: assessable },
      new Surroundings({ pods, replicaSets, events }, Date.now()),
    );
  }

  private async optional<T>(what: string, list: Promise<T[]>): Promise<T[]> {
    try {
      return await list;
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      this.forbidden.set(what, noteOn(what, error));
      return [];
    }
  }

  /** Few roles may read namespaces, and little is lost without them, so that gets no note. */
  private async namespaces(name: string | undefined, hasPods: boolean): Promise<Namespace[]> {
    const ref = { ...NAMESPACES, name };
    try {
      if (name === undefined) return await this.cluster.list<Namespace>(ref, this.options);
      const found = await this.cluster.get<Namespace>(ref, this.options);
      if (found || hasPods) return found ? [found] : [];
    } catch (error) {
      if (statusOf(error) === 403) return [];
      throw error;
    }
    // The API lists a mistyped namespace as an empty one, which would read as good news.
    throw failures.error("NotFound", `namespace "${name}" was not found`);
  }
}
