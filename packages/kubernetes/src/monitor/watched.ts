import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { HEALTHY_RUN_MS } from "@failform/kube-rules/diagnosis/rules/crash";
import { conditionOf, timeOf } from "@failform/kube-rules/objects";
import { uidOf } from "../mirror/store.js";
import type { Limits } from "../wait/decider.js";
import { isKind, titleOfObject, type Workload } from "../workloads/kinds.js";
import { isTold, markOf, revisionIn, toldAs } from "./episode.js";
import { type ClusterEvent, type Incident, idOf } from "./events.js";
import { type Examination, examine, isCrash, isUnsteady } from "./examine.js";
import { Explainer, type Sources, withNode } from "./explainer.js";
import { History } from "./history.js";
import { calmAfter } from "./patience.js";
import { hasNewPods, rolloutOf } from "./rollouts.js";
import type { Root } from "./roots.js";

export interface Context extends Limits, Sources {
  incidents: Map<string, Incident>;
  /** Tells of an event, and only then records what follows from it. Null closes the incident. */
  tell(event: ClusterEvent, uid: string, incident?: Incident | null): Promise<void>;
}

// For what changes with time alone, such as a pod that becomes stuck. A look makes no request.
const LOOK_AGAIN_MS = 5000;
// The kubelet's clock is not ours, and its status comes late.
const CRASH_LAG_MS = 20_000;
// A cluster keeps failed Jobs and pods for months.
const HISTORY_MS = 86_400_000;
const MAX_TOLD = 20;

/** One workload, node, claim or namespace under watch: it says when that breaks, recovers or rolls out. */
export class Watched {
  /** When to look again even if nothing changes. */
  dueAt = Infinity;
  private readonly history: History;
  private lookedAt = Date.now();
  private recoveredAt?: number;
  private lastCalmMs = 0;
  private isUnseen = false;
  private vanishedAt?: number;
  /** Set while a Job's tries fail. */
  private explainer?: Explainer;

  constructor(
    private readonly context: Context,
    object: Workload,
    isNew: boolean,
  ) {
    this.history = new History(object, isNew);
  }

  async look(root: Root): Promise<void> {
    const { context, history } = this;
    const { object, isUnseen = false } = root;
    this.isUnseen = isUnseen;
    this.vanishedAt = undefined;
    const now = Date.now();
    const found = examine(root, context.mirror.store.around(object, now, this.lookedAt - CRASH_LAG_MS));
    found.problems = found.problems.map((problem) => withNode(problem, context.mirror));
    this.lookedAt = now;
    history.add(object, found, now, context);

    const isSettled = history.steadyFor(now) >= context.settleMs && !found.problems.some(isCrash);
    if (isSettled || found.finished) this.explainer = undefined;
    // Ahead of any failure, as the inbox looks for changes that came before one.
    if (!found.isDeleted && history.isStarting(object)) await this.tellChange(object, "is rolling out");
    if (found.problems.length > 0 || found.gaveUp) await this.tellFailure(object, found);
    else if (isSettled || found.finished || found.isDeleted) await this.tellRecovery(object, found, now);
    if (isSettled && found.isRolledOut) await this.tellChange(object, "rolled out");

    const isAwaited = history.isRollingOut || context.incidents.has(uidOf(object));
    const settledAt = isAwaited && found.up && !isSettled ? now + context.settleMs : Infinity;
    this.dueAt =
      found.isAtRest && !isAwaited ? Infinity : Math.min(history.dueAt, settledAt, now + LOOK_AGAIN_MS);
  }

  /** For when nothing is left of it. An operator that deletes a broken pod makes another in a moment. */
  mayReturn(): boolean {
    this.vanishedAt ??= Date.now();
    this.dueAt = this.vanishedAt + this.context.graceMs;
    return this.isUnseen && Date.now() < this.dueAt;
  }

  get howItWent(): string {
    return this.isUnseen ? "has no pods left" : "was deleted";
  }

  private async tellChange(object: Workload, verb: "is rolling out" | "rolled out"): Promise<void> {
    const { context, history } = this;
    if (!history.isRollingOut || !hasNewPods(object)) return;
    history.isRollingOut = false;
    await context.tell(
      { type: "change", subject: subjectOf(object), ...rolloutOf(object, verb) },
      uidOf(object),
    );
  }

  private async tellFailure(object: Workload, found: Examination): Promise<void> {
    const { context, history } = this;
    const revision = revisionIn(found, found.problems.find(isUnsteady)?.subject?.uid);
    const uid = uidOf(object);
    const isJob = isKind(object, "Job", "CronJob");
    const incident = context.incidents.get(uid);
    // What breaks again soon after it has recovered has to stay well for longer each time.
    const relapseMs =
      !incident && Date.now() - (this.recoveredAt ?? 0) < HEALTHY_RUN_MS ? 2 * this.lastCalmMs : 0;
    const calmMs = isJob ? 0 : Math.min(Math.max(calmAfter(found, context), relapseMs), HEALTHY_RUN_MS);
    const earlierMs = incident?.calm?.revision === revision ? incident.calm.ms : 0;
    const calm = calmMs > earlierMs ? { revision, ms: calmMs } : incident?.calm;
    if (incident) incident.calm = calm;
    else if (endedAt(object) < Date.now() - HISTORY_MS) return;

    const told = incident?.told ?? [];
    const isNews = (problem?: Problem): boolean => !isTold(toldAs(found, problem), told);
    const problem = history.overdue.find(isNews);
    const isDue = problem || (found.gaveUp && found.problems.length === 0 && isNews());
    if (!isDue && (incident || !isJob)) return;
    const explainer = this.explainer ?? new Explainer(context);
    this.explainer = isDue ? undefined : explainer;
    await explainer.read(
      problem ? [problem, ...found.problems.filter((each) => each !== problem)] : found.problems,
    );
    const error = isDue && (await explainer.failureOf(object, found.gaveUp));
    if (!error) return;

    // A Job fails for good but once, whatever shows of it later.
    const key = toldAs(found, problem, found.gaveUp && isJob ? "run" : undefined);
    const episode = this.recoveredAt ?? (problem && isCrash(problem) ? history.restartsWhenWell : 0);
    const id = idOf(uid, key, markOf(object, problem, found), episode);
    const subject = subjectOf(object);
    const keys = new Set([...told.slice(-MAX_TOLD), key, toldAs(found, problem)]);
    await context.tell({ type: "failure", id, subject, error }, uid, {
      uid,
      subject,
      id,
      told: [...keys],
      calm,
    });
  }

  private async tellRecovery(object: Workload, found: Examination, now: number): Promise<void> {
    const { context, history } = this;
    const incident = context.incidents.get(uidOf(object));
    if (!incident) return;
    const { finished, isDeleted, pods } = found;
    const { revision, ms = 0 } = incident.calm ?? {};
    const calmMs = pods.some((pod) => revisionIn(found, uidOf(pod)) === revision) ? ms : 0;
    if (!finished && !isDeleted && now - history.troubledAt < calmMs) return;
    this.recoveredAt = now;
    this.lastCalmMs = calmMs;
    const how = isDeleted ? "was deleted" : finished ? "completed" : "is well again";
    await context.tell(recoveryFrom(incident, how), incident.uid, null);
  }
}

export function recoveryFrom({ id, subject }: Incident, how: string): ClusterEvent {
  const title = subject.split("/").slice(-2).join("/");
  return { type: "recovery", id: idOf(id, "recovery"), subject, message: `${title} ${how}` };
}

function subjectOf(object: Workload): string {
  return [object.metadata?.namespace, titleOfObject(object)].filter(Boolean).join("/");
}

/** When a task failed for good. */
function endedAt(object: Workload): number {
  const hasEnded = isKind(object, "Pod") && object.status?.phase === "Failed";
  const condition = hasEnded
    ? conditionOf(object, "Ready", "False")
    : isKind(object, "Job") && conditionOf(object, "Failed");
  return (
    (!object.metadata?.deletionTimestamp && condition && timeOf(condition.lastTransitionTime)) || Infinity
  );
}
