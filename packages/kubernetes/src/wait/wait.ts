import { type Envelope, toEnvelope } from "@failform/error-envelope";
import type { Cluster } from "../api/cluster.js";
import { groupByCause, leadingCause } from "../diagnosis/group.js";
import { awaitedIn, isPending, type Problem, withDetails } from "../diagnosis/problem.js";
import { LogReader } from "../evidence/logs.js";
import { noteOn, withNotes } from "../evidence/notes.js";
import type { Assessment } from "../workloads/assessment.js";
import { titleOf, type Workload } from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";
import { Decider, type Decision, type Limits } from "./decider.js";
import { type Observation, Observer } from "./observer.js";
import { assessObserved, timedOut } from "./outcome.js";
import { ProgressLines, type ProgressOptions } from "./progress.js";

/** How a wait ended. */
export interface WaitResult {
  /** Null if the wait succeeded. */
  error: Envelope | null;
  /** How a task pod's container ended, with its termination message as it wrote it. */
  exit?: { code: number; message?: string };
}

interface Settings extends Limits, ProgressOptions {
  timeoutMs: number;
  /** On the clock of `performance.now()`. */
  deadline: number;
  signal: AbortSignal;
}

const LOGS_AT_ONCE = 3;
const READ_RETRY_MS = 1000;

/** One wait: look, decide, tell, and sleep until there is news. */
export class Wait {
  private readonly observer: Observer;
  private readonly decider: Decider;
  private readonly progress: ProgressLines;
  private readonly logs: LogReader;
  private assessment: Assessment = { state: "not seen yet", problems: [], pods: [] };
  private causes: Envelope[] = [];
  /** The last causes that there were. A Job that gives up deletes the pods that showed them. */
  private lastCauses: Envelope[] = [];
  /** The causes that are more than a step of a healthy start, and what else there is to tell. */
  private news: { causes: Envelope[]; lines: string[] } = { causes: [], lines: [] };
  private readFailure: Envelope | null = null;

  constructor(
    cluster: Cluster,
    private readonly target: Target,
    workload: Workload,
    private readonly settings: Settings,
  ) {
    this.observer = new Observer(cluster, target, workload, settings.signal);
    this.decider = new Decider(settings);
    this.progress = new ProgressLines(titleOf(target), settings);
    this.logs = new LogReader(cluster, LOGS_AT_ONCE, settings);
  }

  async run(): Promise<WaitResult> {
    const { deadline } = this.settings;
    for (;;) {
      const isLast = performance.now() >= deadline;
      const decision = await this.decide(isLast);
      if (decision) await this.explain(decision);
      if (this.causes.length > 0) this.lastCauses = this.causes;
      if (decision?.outcome) return this.resultOf(decision);

      const outage = this.observer.outage ?? this.readFailure;
      // An outage is sat out until the deadline, as the work goes on without us. A refusal is not.
      if (outage && !outage.retryable) return this.fail(outage);
      const outages = outage ? [outage] : [];
      if (isLast) return this.expire([...this.causes, ...outages]);
      const { causes, lines } = this.news;
      if (decision || outage)
        this.progress.tell(this.assessment.state, [...causes, ...outages], this.notes(), lines);
      const retryAt = this.readFailure ? performance.now() + READ_RETRY_MS : Infinity;
      await this.observer.news(Math.min(deadline, decision?.dueAt ?? retryAt) - performance.now());
    }
  }

  /** Nothing while the cluster cannot be seen. */
  private async decide(isLast: boolean): Promise<Decision | undefined> {
    const observation = this.observer.look();
    const decision = observation && this.decideOn(observation);
    this.readFailure = null;
    const isCertain = decision?.outcome && !decision.inferred;
    if (isCertain || !(isLast || decision?.inferred || this.observer.inDoubt)) return decision;

    const timeoutMs = Math.min(Math.max(this.settings.deadline - performance.now(), 2000), 10_000);
    const confirmed = await this.observer.read(timeoutMs).catch((error: unknown) => {
      this.settings.signal.throwIfAborted();
      this.readFailure = toEnvelope(error, { stack: false });
    });
    return confirmed ? this.decideOn(confirmed) : undefined;
  }

  private decideOn(observation: Observation): Decision {
    this.assessment = assessObserved(this.target, observation);
    return this.decider.decide(this.assessment, { now: performance.now(), date: observation.around.now });
  }

  private async explain({ problems: found, untried = [] }: Decision): Promise<void> {
    const problems = await this.logs.explain(found);
    const now = Date.now();
    const awaitingTry = ({ failure, retry }: Problem): string =>
      retry?.isUnderway
        ? "the image is being pulled again"
        : `${failure.name} is from before this wait, so the cluster's next try decides`;
    this.causes = groupByCause(
      problems.filter((problem) => !(problem.pending?.isRoutine && isPending(problem, now))),
    );
    this.news = {
      causes: groupByCause(problems.filter((problem) => !isPending(problem, now))),
      lines: [...awaitedIn(problems, now), ...untried.map(awaitingTry)],
    };
  }

  private notes(): string[] {
    const { problem } = this.observer.events;
    return [...(problem && !problem.retryable ? [noteOn("events", problem)] : []), ...this.logs.notes];
  }

  private resultOf({ outcome }: Decision): WaitResult {
    const { exit, gaveUp } = this.assessment;
    if (outcome === "succeeded") return { error: null, exit };
    const causes = gaveUp && this.target.kind === "Job" ? this.lastCauses : this.causes;
    return { ...this.fail(leadingCause(causes, gaveUp)), exit };
  }

  private expire(causes: Envelope[]): WaitResult {
    const error =
      leadingCause(causes, this.assessment.gaveUp) ??
      timedOut(this.target, this.assessment, this.settings.timeoutMs);
    return this.fail(withDetails(error, { timedOut: true, state: this.assessment.state }));
  }

  private fail(error: Envelope | null): WaitResult {
    return { error: error && withNotes({ ...error, phase: error.phase ?? "wait" }, this.notes()) };
  }
}
