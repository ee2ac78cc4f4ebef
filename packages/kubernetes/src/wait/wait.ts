import { type Envelope, toEnvelope } from "@failform/error-envelope";
import type { Cluster } from "../api/cluster.js";
import { MIN_REFUSAL_MS } from "../api/refusal.js";
import { groupByCause } from "../diagnosis/group.js";
import { withDetails } from "../diagnosis/problem.js";
import { LogReader } from "../evidence/logs.js";
import { noteOn, withNotes } from "../evidence/notes.js";
import type { Assessment } from "../workloads/assessment.js";
import { titleOf, type Workload } from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";
import { assessSight, blameFor, timedOut } from "../workloads/verdict.js";
import { Observer, type Sight } from "./observer.js";
import { type Decision, type Limits, Patience } from "./patience.js";
import { Narrator } from "./progress.js";
import type { WaitOptions, WaitResult } from "./wait-for.js";

interface Settings extends Limits, Pick<WaitOptions, "secrets" | "onProgress"> {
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
  private readonly patience: Patience;
  private readonly narrator: Narrator;
  private readonly logs: LogReader;
  private assessment: Assessment = { state: "not seen yet", problems: [], pods: [] };
  private causes: Envelope[] = [];
  /** The last causes that there were. A Job that gives up deletes the pods that showed them. */
  private lastCauses: Envelope[] = [];
  private readFailure: Envelope | null = null;
  private refusedSince?: number;
  private wasInterrupted = false;

  constructor(
    cluster: Cluster,
    private readonly target: Target,
    workload: Workload,
    private readonly settings: Settings,
  ) {
    this.observer = new Observer(cluster, target, workload, settings.signal);
    this.patience = new Patience(settings);
    this.narrator = new Narrator(titleOf(target), settings);
    this.logs = new LogReader(cluster, LOGS_AT_ONCE, settings);
  }

  async run(): Promise<WaitResult> {
    const { deadline } = this.settings;
    for (;;) {
      const isLast = performance.now() >= deadline;
      const decision = await this.decide(isLast);
      if (decision) this.causes = groupByCause(await this.logs.explain(decision.problems));
      if (this.causes.length > 0) this.lastCauses = this.causes;
      if (decision?.outcome) return this.conclude(decision);

      const outage = this.observer.outage ?? this.readFailure;
      const refusalEndsAt = this.refusalEndsAt(outage);
      if (refusalEndsAt <= performance.now()) return this.fail(outage);
      const causes = outage ? [...this.causes, outage] : this.causes;
      if (isLast) return this.expire(causes);
      if (decision || outage) this.narrator.tell(this.assessment.state, causes, this.notes());
      const retryAt = this.readFailure ? performance.now() + READ_RETRY_MS : Infinity;
      await this.observer.news(
        Math.min(deadline, decision?.dueAt ?? retryAt, refusalEndsAt) - performance.now(),
      );
    }
  }

  /** Nothing while the cluster cannot be seen. */
  private async decide(isLast: boolean): Promise<Decision | undefined> {
    const sight = this.observer.look();
    const decision = sight && this.judge(sight);
    this.readFailure = null;
    const isCertain = decision?.outcome && !decision.inferred;
    if (isCertain || !(isLast || decision?.inferred || this.observer.inDoubt)) return decision;

    const timeoutMs = Math.min(Math.max(this.settings.deadline - performance.now(), 2000), 10_000);
    const confirmed = await this.observer.read(timeoutMs).catch((error: unknown) => {
      this.settings.signal.throwIfAborted();
      this.readFailure = toEnvelope(error, { stack: false });
    });
    return confirmed ? this.judge(confirmed) : undefined;
  }

  private judge({ workload, gone, around }: Sight): Decision {
    this.assessment = assessSight(this.target, workload, around, gone);
    return this.patience.decide(this.assessment, performance.now());
  }

  /** An outage is sat out until the deadline, as the work goes on without us. A refusal is not. */
  private refusalEndsAt(outage: Envelope | null): number {
    if (!outage || outage.retryable) {
      this.wasInterrupted ||= outage !== null;
      this.refusedSince = undefined;
      return Infinity;
    }
    this.refusedSince ??= performance.now();
    return this.refusedSince + (this.wasInterrupted ? MIN_REFUSAL_MS : 0);
  }

  private notes(): string[] {
    const { problem } = this.observer.events;
    return [...(problem && !problem.retryable ? [noteOn("events", problem)] : []), ...this.logs.notes];
  }

  private conclude({ outcome }: Decision): WaitResult {
    const { exit, gaveUp } = this.assessment;
    if (outcome === "succeeded") return { error: null, exit };
    const causes = gaveUp && this.target.kind === "Job" ? this.lastCauses : this.causes;
    return { ...this.fail(blameFor(causes, gaveUp)), exit };
  }

  private expire(causes: Envelope[]): WaitResult {
    const error = blameFor(causes) ?? timedOut(this.target, this.assessment, this.settings.timeoutMs);
    return this.fail(withDetails(error, { timedOut: true, state: this.assessment.state }));
  }

  private fail(error: Envelope | null): WaitResult {
    return { error: error && withNotes({ ...error, phase: error.phase ?? "wait" }, this.notes()) };
  }
}
