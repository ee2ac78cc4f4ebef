import { byUrgency, isPending } from "@failform/kube-rules/diagnosis/problem";
import type { Cluster } from "../api/cluster.js";
import { groupByCause, leadingCause } from "../diagnosis/group.js";
import { LogReader } from "../evidence/logs.js";
import { uidOf } from "../mirror/store.js";
import { assessAnyKind } from "../workloads/any-kind.js";
import { isIgnored, type Workload } from "../workloads/kinds.js";
import { hasOwner } from "./changes.js";
import type { Release } from "./release.js";
import { type ObjectResult, objectResult } from "./result.js";

const MAX_TOLD = 10;

/**
 * What is failing, though the deploy did not change it, where its `words` name the object or its Helm release. Helm
 * waits for those too, and whoever runs a failed deploy again has to hear that nothing is mended.
 */
export async function stillFailing(
  cluster: Cluster,
  { mirror: { store }, followers }: Release,
  words: string,
  options: { signal?: AbortSignal; secrets?: string[] },
): Promise<ObjectResult[]> {
  const names = new Set(words.split(/[^\w.-]+/));
  const isNamed = ({ metadata }: Workload): boolean =>
    [metadata?.name, metadata?.annotations?.["meta.helm.sh/release-name"]].some(
      (name) => name && names.has(name),
    );
  const now = Date.now();
  const failing = [...store.all()]
    .filter(
      (object) => isNamed(object) && !hasOwner(object) && !isIgnored(object) && !followers.has(uidOf(object)),
    )
    .filter(({ metadata }) => !metadata?.deletionTimestamp)
    .map((object) => {
      const { problems, gaveUp, state } = assessAnyKind(object, store.around(object, now));
      return { object, gaveUp, state, problems: problems.filter((problem) => !isPending(problem, now)) };
    })
    .filter(({ problems, gaveUp }) => gaveUp || problems.length > 0);
  const results = failing.slice(0, MAX_TOLD).map(async ({ object, gaveUp, state, problems }) => {
    const explained = await new LogReader(cluster, 1, options).explain(problems.sort(byUrgency));
    const error = leadingCause(groupByCause(explained), gaveUp);
    return objectResult({ object, status: "failed", state, error, hasCause: true }, options);
  });
  return Promise.all(results);
}
