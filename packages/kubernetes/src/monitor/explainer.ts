import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { nodeNotReady } from "@failform/kube-rules/diagnosis/node";
import { type Problem, withDetails } from "@failform/kube-rules/diagnosis/problem";
import type { Cluster } from "../api/cluster.js";
import { groupByCause, leadingCause } from "../diagnosis/group.js";
import { LOGS_AT_ONCE, LogReader } from "../evidence/logs.js";
import { withNotes } from "../evidence/notes.js";
import { withRunningLog } from "../evidence/running-log.js";
import { failures } from "../failures/table.js";
import type { Mirror } from "../mirror/mirror.js";
import { NODES, titleOfObject, type Workload } from "../workloads/kinds.js";

export interface Sources {
  cluster: Cluster;
  mirror: Mirror;
  secrets?: string[];
  signal: AbortSignal;
}

/** Makes one failure of an object's problems. It keeps their causes, as a Job that gives up may delete its pods. */
export class Explainer {
  private readonly logs: LogReader;
  private causes: Envelope[] = [];

  constructor(private readonly sources: Sources) {
    this.logs = new LogReader(sources.cluster, LOGS_AT_ONCE, sources);
  }

  async read(problems: Problem[]): Promise<void> {
    if (problems.length > 0) this.causes = groupByCause(await this.logs.explain(problems));
  }

  async failureOf(object: Workload, gaveUp?: Envelope): Promise<Envelope | null> {
    const { cluster, mirror, secrets } = this.sources;
    const leading = leadingCause(this.causes, gaveUp);
    if (!leading) return null;
    const failure = await withRunningLog(cluster, leading, this.sources);
    const about = { workload: titleOfObject(object), namespace: object.metadata?.namespace };
    const notes = mirror.missing.flatMap(({ ref, note }) => (ref.kind === "Event" ? note : []));
    return toEnvelope(withNotes(withDetails(failure, about), [...this.logs.notes, ...notes]), { secrets });
  }
}

/** All that a node takes down with it is one cause with that node's own failure. */
export function withNode(problem: Problem, mirror: Mirror): Problem {
  const { failure } = problem;
  const name = failure.details?.node;
  const keyed = (own: Envelope): Envelope => ({ ...own, groupKey: `${own.name}/${name}` });
  if (failures.is(failure, "NodeNotReady", "NodeUnderPressure"))
    return { ...problem, failure: keyed(failure) };
  const node = failures.is(failure, "NodeLost", "StuckTerminating") && mirror.find(NODES, String(name));
  const cause = node && nodeNotReady(node)?.failure;
  return cause ? { ...problem, failure: { ...failure, cause: keyed(cause) } } : problem;
}
