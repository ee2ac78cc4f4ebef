import { toEnvelope } from "@failform/error-envelope";
import { controllerOf } from "@failform/kube-rules/objects";
import { atMost } from "@failform/runtime/at-most";
import type { CallOptions, Cluster } from "../api/cluster.js";
import type { ServedKind } from "../api/discovery.js";
import { READS_AT_ONCE } from "../api/list.js";
import { statusOf } from "../failures/from-api.js";
import { failures } from "../failures/table.js";
import { isIgnored, type Workload } from "../workloads/kinds.js";
import { collectionIn, hasStatus, isCustom, type Kinds } from "./kinds.js";

export interface Wanted {
  served: ServedKind;
  name: string;
  namespace?: string;
  isOptional?: boolean;
  isNamed?: boolean;
}

interface Found {
  served: ServedKind;
  object: Workload;
}

// Owners can own each other.
const MAX_DEPTH = 4;

/** A chart may label only its pods, or them too. Their workload speaks for them, unless pods were asked for. */
export async function findLabelled(
  cluster: Cluster,
  known: Kinds,
  { labelSelector, kinds }: { labelSelector: string; kinds?: string[] },
  reading: CallOptions,
): Promise<Wanted[]> {
  const searched =
    kinds?.map((kind) => known.spelled(kind)) ??
    known.all.filter((kind) => hasStatus(kind) && kind.isNamespaced);
  const inTurn = atMost(READS_AT_ONCE);
  function nameSelector(error: unknown): never {
    if (statusOf(error) !== 400) throw error;
    throw failures.error(
      "Invalid",
      `the selector "${labelSelector}" is not valid: ${toEnvelope(error).message}`,
    );
  }
  const lists = searched.map(async (served) => {
    const list = inTurn(() =>
      cluster.list<Workload>(collectionIn(cluster.namespace, served), { ...reading, labelSelector }),
    );
    const isDispensable = (error: unknown): boolean =>
      !kinds &&
      served.kind !== "Pod" &&
      (isCustom(served) ? statusOf(error) !== undefined : statusOf(error) === 403);
    const objects = await list
      .catch(nameSelector)
      .catch((error: unknown) => (isDispensable(error) ? [] : Promise.reject(error)));
    return objects.map((object) => ({ served, object }));
  });
  const found = (await Promise.all(lists)).flat();
  const byUid = new Map(
    found.map((each) => [each.object.metadata?.uid, Promise.resolve<Found | undefined>(each)]),
  );

  async function topOf(each: Found, depth = 0): Promise<Found | undefined> {
    const owner = controllerOf(each.object);
    if (kinds || !owner || depth >= MAX_DEPTH) return each;
    const served = known.of(owner);
    if (!served?.isNamespaced || !hasStatus(served) || (isCustom(served) && !byUid.has(owner.uid)))
      return each;
    const ref = { ...collectionIn(cluster.namespace, served), name: owner.name };
    const read = async (): Promise<Found | undefined> => {
      const object = await inTurn(() => cluster.get<Workload>(ref, reading));
      return object ? { served, object } : undefined;
    };
    if (!byUid.has(owner.uid)) byUid.set(owner.uid, read());
    const above = await byUid.get(owner.uid);
    return above && (isCustom(served) ? above : topOf(above, depth + 1));
  }
  const tops = (await Promise.all(found.map((each) => topOf(each)))).flatMap((top) => top ?? []);
  const wanted = tops.filter(({ object }) => !object.metadata?.deletionTimestamp && !isIgnored(object));
  if (wanted.length > 0)
    return wanted.map(({ served, object }) => ({
      served,
      name: object.metadata?.name ?? "",
      namespace: object.metadata?.namespace,
      isOptional: true,
    }));
  throw failures.error(
    "NotFound",
    `nothing has the labels "${labelSelector}" in namespace "${cluster.namespace}"`,
    {
      hint: "check the selector, the namespace and the context",
    },
  );
}
