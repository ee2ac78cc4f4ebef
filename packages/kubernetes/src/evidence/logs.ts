import type { Envelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { evidenceInLog } from "@failform/kube-rules/diagnosis/exit-cause";
import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { type Terminated, timeOf } from "@failform/kube-rules/objects";
import { groupBy } from "@failform/runtime/group-by";
import type { Cluster } from "../api/cluster.js";
import { statusOf } from "../failures/from-api.js";
import { reader } from "../failures/reader.js";
import { noteOn } from "./notes.js";

type Evidence = Pick<Envelope, "cause" | "excerpt">;

/** The budget for one workload. */
export const LOGS_AT_ONCE = 3;
export const LOG_READ = { tailLines: 2000, timeoutMs: 5000 };

/** Explains crashes from their logs. It reads a bounded number, and none twice. */
export class LogReader {
  /** What the last explanation had to do without. */
  notes: string[] = [];
  private read = new Map<string | undefined, { evidence?: Evidence; note?: string }>();

  constructor(
    private readonly cluster: Cluster,
    private readonly budget: number,
    private readonly options: { signal?: AbortSignal; secrets?: string[] },
  ) {}

  async explain(problems: Problem[]): Promise<Problem[]> {
    const alike = groupBy(
      problems.filter(({ run }) => run),
      likenessOf,
    );
    // One of each kind of crash comes before a second of any.
    const chosen = [...alike.values()]
      .flatMap((group) => group.map((problem, turn) => ({ problem, turn })))
      .sort((a, b) => a.turn - b.turn)
      .slice(0, this.budget);
    const results = chosen.map(async ({ problem }) => {
      const id = runOf(problem);
      return [id, this.read.get(id) ?? (await this.readLog(problem))] as const;
    });
    this.read = new Map(await Promise.all(results));
    this.notes = [...new Set([...this.read.values()].flatMap(({ note }) => note ?? []))].slice(0, 1);
    if (alike.size > this.budget)
      this.notes.push(`read the logs of ${this.budget} of ${alike.size} crashing workloads`);

    return problems.map((problem) => {
      if (!problem.run) return problem;
      const evidence =
        this.evidenceFor(problem) ?? this.evidenceFor(alike.get(likenessOf(problem))?.[0] ?? problem);
      return { ...problem, failure: { ...problem.failure, ...evidence } };
    });
  }

  private evidenceFor(problem: Problem): Evidence | undefined {
    return this.read.get(runOf(problem))?.evidence;
  }

  private async readLog({ run, subject }: Problem): Promise<{ evidence?: Evidence; note?: string }> {
    if (!run || !subject?.namespace || !subject.pod) return {};
    const { signal, secrets } = this.options;
    const pod = { namespace: subject.namespace, name: subject.pod };
    const options = { ...LOG_READ, container: run.container, timestamps: true, signal };
    // The container may have restarted since we saw it, which changes what counts as the previous run.
    for (const previous of [run.previous, !run.previous]) {
      try {
        const log = linesOf(run.terminated, await this.cluster.logs(pod, { ...options, previous }));
        // Masked first, as a secret that an excerpt cuts in two could no longer be found.
        if (log) return { evidence: evidenceInLog(sanitize(log, secrets), reader) };
      } catch (error) {
        signal?.throwIfAborted();
        // 400 says that there is no such run.
        if (statusOf(error) !== 400) return { note: noteOn("logs", error) };
      }
    }
    return {};
  }
}

/** The log without its timestamps, if they show that it is this run's. */
function linesOf({ startedAt, finishedAt }: Terminated, log: string): string | undefined {
  const firstAt = timeOf(/^\d{4}-\S+T\S+/.exec(log)?.[0]);
  // Some virtual nodes add no timestamps. Nor does the kubelet to its apology for a log that is gone.
  if (!firstAt)
    return /^(?:unable to retrieve container logs|failed to try resolving symlinks)/.test(log)
      ? undefined
      : log;
  // Status times are cut to whole seconds, and the runtime takes them a moment away from the output.
  const isOwn = firstAt >= timeOf(startedAt) - 1000 && firstAt < timeOf(finishedAt) + 2000;
  return isOwn ? log.replace(/(?<=^|\n)\S+ /g, "") : undefined;
}

function runOf({ subject, run }: Problem): string {
  return `${subject?.uid} ${run?.container} ${run?.terminated.containerID}`;
}

function likenessOf({ subject, run }: Problem): string {
  return `${subject?.owner ?? subject?.uid} ${run?.container} ${run?.terminated.exitCode}`;
}
