import type { Envelope } from "@failform/error-envelope";
import { awaitedIn, isPending, type Problem, withDetails } from "@failform/kube-rules/diagnosis/problem";
import type { Cluster } from "../api/cluster.js";
import { groupByCause, leadingCause } from "../diagnosis/group.js";
import { LOGS_AT_ONCE, LogReader } from "../evidence/logs.js";
import type { Assessment } from "../workloads/assessment.js";
import { Decider, type Decision, type Limits } from "./decider.js";
import { timedOut } from "./outcome.js";
import { ProgressLines, type ProgressOptions } from "./progress.js";

export interface JudgeSettings extends Limits, ProgressOptions {
  signal: AbortSignal;
}

interface Judged {
  kind: string;
  name?: string;
  /** What its progress lines start with. */
  title: string;
  /** It was made just now, so no failure of it is from before a fix. */
  isNew?: boolean;
}

/** What a wait makes of one object over time: the decision, the causes with their logs, and the progress lines. */
export class Judge {
  assessment: Assessment = { state: "not seen yet", problems: [], pods: [] };
  causes: Envelope[] = [];
  readonly progress: ProgressLines;
  private readonly decider: Decider;
  private readonly logs: LogReader;
  /** The last causes that there were. A Job that gives up deletes the pods that showed them. */
  private lastCauses: Envelope[] = [];
  /** The causes that are more than a step of a healthy start, and what else there is to tell. */
  private news: { causes: Envelope[]; lines: string[] } = { causes: [], lines: [] };

  constructor(
    cluster: Cluster,
    private readonly judged: Judged,
    settings: JudgeSettings,
  ) {
    this.decider = new Decider(settings, judged.isNew);
    this.progress = new ProgressLines(judged.title, settings);
    this.logs = new LogReader(cluster, LOGS_AT_ONCE, settings);
  }

  /** What the causes had to do without. */
  get notes(): string[] {
    return this.logs.notes;
  }

  decide(assessment: Assessment, date: number): Decision {
    this.assessment = assessment;
    return this.decider.decide(assessment, { now: performance.now(), date });
  }

  async explain({ problems: found, untried = [] }: Decision): Promise<void> {
    const problems = await this.logs.explain(found);
    const now = Date.now();
    const awaitingTry = ({ failure, retry }: Problem): string =>
      retry?.isUnderway
        ? "the image is being pulled again"
        : `${failure.name} is from before this wait, so the cluster's next try decides`;
    this.causes = groupByCause(
      problems.filter((problem) => !(problem.pending?.isRoutine && isPending(problem, now))),
    );
    if (this.causes.length > 0) this.lastCauses = this.causes;
    this.news = {
      causes: groupByCause(problems.filter((problem) => !isPending(problem, now))),
      lines: [...awaitedIn(problems, now), ...untried.map(awaitingTry)],
    };
  }

  tell(notes: string[], outages: Envelope[] = [], state = this.assessment.state): void {
    this.progress.tell(state, [...this.news.causes, ...outages], notes, this.news.lines);
  }

  /** The failure, once the decision is that it has failed. */
  failure(): Envelope | null {
    const { gaveUp } = this.assessment;
    return leadingCause(gaveUp && this.judged.kind === "Job" ? this.lastCauses : this.causes, gaveUp);
  }

  /** The failure, if the time is up. */
  expiry(timeoutMs: number, outages: Envelope[] = []): Envelope {
    const error =
      leadingCause([...this.causes, ...outages], this.assessment.gaveUp) ??
      timedOut(this.judged, this.assessment, timeoutMs);
    return withDetails(error, { timedOut: true, state: this.assessment.state });
  }
}
