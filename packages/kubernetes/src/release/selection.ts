import { toEnvelope } from "@failform/error-envelope";
import type { KubeObject } from "@failform/kube-rules/objects";
import { atMost } from "@failform/runtime/at-most";
import type { CallOptions, Cluster } from "../api/cluster.js";
import type { ServedKind } from "../api/discovery.js";
import { READS_AT_ONCE } from "../api/list.js";
import { failures } from "../failures/table.js";
import { ProgressLines, type ProgressOptions } from "../wait/progress.js";
import { notFound, titleOfObject } from "../workloads/kinds.js";
import type { Standing } from "./follower.js";
import { collectionIn, hasStatus, isCustom, unknownKind } from "./kinds.js";
import { findLabelled, type Wanted } from "./labelled.js";
import type { Release } from "./release.js";

/** One object of any kind. */
export interface ObjectName {
  /** As kubectl takes it, such as `pvc` or `certificates.cert-manager.io`. With `apiVersion`, as a manifest has it. */
  kind: string;
  /** Such as `apps/v1`. */
  apiVersion?: string;
  /** Its `metadata.name`. */
  name: string;
  /** By default the cluster's. */
  namespace?: string;
  /** It is no failure if there is no such object, as with a Helm hook that was deleted when it had run. */
  isOptional?: boolean;
}

/** What to wait for: the named objects, and those that the selector finds. */
export interface Selection {
  /** Each has to exist. */
  objects?: ObjectName[];
  /** Such as `app=shop`, in the cluster's namespace. It has to find something. */
  labelSelector?: string;
  /** The kinds that the selector looks at. By default all that have a status. */
  kinds?: string[];
}

interface Settings extends ProgressOptions {
  reading: CallOptions;
  deadline: number;
}

/** What is followed beside an object of each kind, since it says why that one fails. */
const DEPENDENTS: Record<string, string[]> = {
  Deployment: ["ReplicaSet", "Pod"],
  CronJob: ["Job", "Pod"],
  Job: ["Pod"],
  ReplicaSet: ["Pod"],
  ReplicationController: ["Pod"],
  StatefulSet: ["Pod"],
  DaemonSet: ["Pod"],
};
const BELOW_CUSTOM = [
  "Pod",
  "Deployment",
  "ReplicaSet",
  "StatefulSet",
  "DaemonSet",
  "Job",
  "PersistentVolumeClaim",
];

/** Has `release` follow what is selected. Gives the standings of the rest, which need only exist. */
export async function select(
  cluster: Cluster,
  release: Release,
  { objects = [], labelSelector, kinds }: Selection,
  settings: Settings,
): Promise<Standing[]> {
  const named = objects.map(({ apiVersion, kind, namespace = cluster.namespace, ...rest }): Wanted => {
    const served = apiVersion ? release.kinds.of({ apiVersion, kind }) : release.kinds.spelled(kind);
    if (!served) throw unknownKind(kind, apiVersion);
    return { ...rest, served, namespace: served.isNamespaced ? namespace : undefined, isNamed: !apiVersion };
  });
  const labelled = labelSelector
    ? await findLabelled(cluster, release.kinds, { labelSelector, kinds }, settings.reading)
    : [];
  const keyOf = ({ served, namespace, name }: Wanted): string =>
    `${served.apiVersion} ${served.kind} ${namespace} ${name}`;
  const wanted = [...new Map([...labelled, ...named].map((each) => [keyOf(each), each])).values()];
  if (wanted.length === 0) throw failures.error("Invalid", "there is nothing to wait for");

  for (const { served, namespace } of wanted) if (hasStatus(served)) follow(release, served, namespace);
  const inTurn = atMost(READS_AT_ONCE);
  const read = async ({ served, namespace, name }: Wanted): Promise<KubeObject | null | undefined> =>
    hasStatus(served)
      ? undefined
      : inTurn(() => cluster.get({ ...collectionIn(namespace, served), name }, settings.reading));
  const plain = await Promise.all(wanted.map(read));
  await release.listed(settings.deadline);

  return wanted.flatMap(({ served, namespace, name, isOptional, isNamed }, index): Standing | [] => {
    const followed = hasStatus(served) && release.mirror.find(collectionIn(namespace, served), name);
    if (followed) release.add(followed, { isNamed });
    if (followed || (isOptional && !plain[index])) return [];
    const object = { kind: served.kind, metadata: { name, namespace } };
    const error = plain[index]
      ? null
      : toEnvelope(notFound({ kind: served.kind, name, namespace }), { stack: false });
    const state = error ? "does not exist" : "exists";
    new ProgressLines(titleOfObject(object), settings).tell(state, [], [], []);
    return { object, status: error ? "failed" : "ready", state, error, hasCause: error !== null };
  });
}

function follow(release: Release, served: ServedKind, namespace: string | undefined): void {
  release.mirror.follow(collectionIn(namespace, served), "required");
  const below = isCustom(served) ? BELOW_CUSTOM : (DEPENDENTS[served.kind] ?? []);
  for (const kind of release.kinds.all.filter((each) => !isCustom(each) && below.includes(each.kind)))
    release.mirror.follow(collectionIn(namespace, kind), isCustom(served) ? "optional" : "required");
  if (served.isNamespaced || isCustom(served)) release.followEvents(namespace);
}
