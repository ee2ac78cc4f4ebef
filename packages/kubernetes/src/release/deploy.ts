import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { withDetails } from "@failform/kube-rules/diagnosis/problem";
import { pause } from "@failform/runtime/timers";
import type { Cluster } from "../api/cluster.js";
import { causeKey } from "../diagnosis/group.js";
import { failures } from "../failures/table.js";
import type { Change } from "../mirror/mirror.js";
import { uidOf } from "../mirror/store.js";
import type { JudgeSettings } from "../wait/judge.js";
import { assessAnyKind } from "../workloads/any-kind.js";
import { isKind, type Workload } from "../workloads/kinds.js";
import { blame } from "./blame.js";
import { hasOwner, isMade, isRevised, isWrittenSince, keepsPods } from "./changes.js";
import { Coverage } from "./coverage.js";
import { namespacesIn } from "./elsewhere.js";
import { type Follower, gravityOf, type Standing } from "./follower.js";
import type { Kinds } from "./kinds.js";
import { LAST_LOOK_MS, Release } from "./release.js";
import {
  type Circumstances,
  type ObjectResult,
  objectResult,
  type ReleaseResult,
  resultOf,
} from "./result.js";
import { stillFailing } from "./unchanged.js";

/** How a deploy ended, with what it made or changed as its `objects`. */
export interface DeployResult extends ReleaseResult {
  /** What it names and did not change, and is failing all the same. That is not held against it. */
  unchanged: ObjectResult[];
}

export interface DeploySettings extends JudgeSettings {
  /** Absent for the whole cluster. */
  namespace?: string;
  followsOutput?: boolean;
  timeoutMs: number;
  onFailure?(object: ObjectResult): void;
}

const DISCOVERY_MS = 10_000;

/** Follows whatever is made or changed from `begin` on. */
export class Deploy {
  private readonly release: Release;
  private readonly coverage: Coverage;
  private readonly told = new Set<string>();
  private startedAt = Infinity;
  /** Once its last change has been seen, any other is someone else's. */
  private isOver = false;

  constructor(
    private readonly cluster: Cluster,
    kinds: Kinds,
    private readonly settings: DeploySettings,
  ) {
    this.release = new Release(cluster, kinds, settings, {
      onChange: (change) => this.notice(change),
      onStanding: (follower) => this.tell(follower),
    });
    this.coverage = new Coverage(cluster, this.release);
    this.coverage.add(settings.namespace);
  }

  /** Rejects unless it has seen the cluster as it is before the deploy. */
  async begin(deadline: number): Promise<void> {
    await this.release.listed(deadline);
    this.startedAt = Date.now();
    void this.keepDiscovering();
  }

  /** After a deploy that says it succeeded. `words` are its command line and output. */
  async settle(words: string): Promise<DeployResult> {
    const { cluster, release, coverage, settings } = this;
    const deadline = performance.now() + settings.timeoutMs;
    await this.lookAgain();
    await release.caughtUp(deadline);
    const unseen =
      settings.followsOutput && settings.namespace ? await this.followElsewhere(words, deadline) : null;
    // Its pods are all that will show of such a controller, and they come a moment later.
    if (coverage.hiddenControllers.length > 0) await pause(settings.settleMs, settings.signal);
    this.isOver = await release.caughtUp(deadline);

    const all = [...release.followers.values()];
    const withdrawn = new Set(all.filter((follower) => isWithdrawn(follower, all)));
    const counts = (follower: Follower): boolean =>
      !withdrawn.has(follower) && !(follower.isDeleted && hasOwner(follower.standing.object));
    const ending = await release.settle(deadline, counts);
    const standings = [...release.followers.values()].filter(counts).map(({ standing }) => standing);
    const result = await resultOf(cluster, standings, { ...this.circumstances(), ...ending });
    const unchanged = await stillFailing(cluster, release, words, settings);
    return { ...result, error: result.error ?? (unseen && unchecked(unseen)), unchanged };
  }

  /** After a deploy that failed, and may have been rolled back. */
  async explain(failure: Envelope, words: string): Promise<DeployResult> {
    const { cluster, release, settings } = this;
    await this.lookAgain();
    await release.caughtUp(performance.now() + LAST_LOOK_MS);
    const standings = [...release.followers.values()].flatMap(
      ({ undone, setback, standing }): Standing | [] => {
        const now = standing.isCutShort ? undefined : (setback ?? standing);
        return (undone && gravityOf(undone) >= gravityOf(now) ? undone : now) ?? [];
      },
    );
    const result = await blame(cluster, standings, failure, words, this.circumstances());
    const unchanged = await stillFailing(cluster, release, words, settings);
    const guess = unchanged[0]?.error;
    if (!guess || result.objects.some(({ error }) => error)) return { ...result, unchanged };
    const possibleCause = withDetails(guess, { note: "this deploy did not change it" });
    return { ...result, error: toEnvelope({ ...result.error, possibleCause }, settings), unchanged };
  }

  private circumstances(): Circumstances {
    const { secrets, signal } = this.settings;
    return { secrets, signal, notes: this.coverage.notes };
  }

  /** A watch may not have shown the command's last change yet. */
  private lookAgain(): Promise<void> {
    this.release.mirror.refresh(({ kind }) => kind !== "Event");
    return this.coverage.rediscover(this.settings.signal);
  }

  private async keepDiscovering(): Promise<void> {
    const { signal } = this.settings;
    for (;;) {
      await pause(DISCOVERY_MS, signal);
      if (signal.aborted || this.isOver) return;
      await this.coverage.rediscover(signal);
    }
  }

  /** Gives what kept it from finding out where the deploy went. */
  private async followElsewhere(output: string, deadline: number): Promise<Envelope | null> {
    const { cluster, release, coverage, startedAt } = this;
    const { signal, secrets } = this.settings;
    try {
      const reading = { signal, retryForMs: deadline - performance.now() };
      for (const namespace of await namespacesIn(cluster, release, { output, startedAt }, reading))
        coverage.add(namespace);
      return null;
    } catch (error) {
      signal.throwIfAborted();
      return toEnvelope(error, { secrets, stack: false });
    }
  }

  /** Says whether the object's spec was changed. */
  private notice(change: Change): boolean {
    if (this.startedAt === Infinity) return false;
    const { object, before, isListed } = change;
    const isOwn = !hasOwner(object);
    const isNew = isMade(change, this.startedAt) && (isOwn || this.coverage.hasHiddenController(object));
    const hasNewSpec = isRevised(change);
    const wasBroken = (): boolean => before !== undefined && keepsPods(change) && this.isBroken(before);
    // Nothing shows how it was before, in a namespace or of a kind that was found only later.
    const isChanged = isListed ? isWrittenSince(object, this.startedAt) : hasNewSpec && !wasBroken();
    if (!this.isOver && (isNew || (isOwn && isChanged))) this.release.add(object, { isNew });
    return hasNewSpec;
  }

  private isBroken(object: Workload): boolean {
    const { problems, gaveUp } = assessAnyKind(object, this.release.mirror.store.around(object, Date.now()));
    return Boolean(gaveUp) || problems.some(({ pending }) => !pending);
  }

  private tell({ standing }: Follower): void {
    const { status, isCutShort, error, object } = standing;
    const key = error && `${uidOf(object)} ${causeKey(error)}`;
    if (status !== "failed" || isCutShort || !key || this.told.has(key)) return;
    this.told.add(key);
    this.settings.onFailure?.(objectResult(standing, this.settings));
  }
}

/** A deploy that nobody checked is no success. */
export function unchecked(cause: Envelope): Envelope {
  return failures.envelope(
    "DeployUnchecked",
    "the deploy succeeded, but what it changed could not be followed",
    { cause },
  );
}

/** What the deploy deleted again is of no concern. A Job that ended and was then cleared away by its TTL is. */
function isWithdrawn({ standing: { object, isCutShort }, isDeleted }: Follower, all: Follower[]): boolean {
  if (!isDeleted && !object.metadata?.deletionTimestamp) return false;
  const hasExpired =
    isKind(object, "Job") && object.spec?.ttlSecondsAfterFinished !== undefined && !isCutShort;
  const { name, namespace } = object.metadata ?? {};
  const namesakes = all
    .map(({ standing }) => standing.object)
    .filter(
      ({ kind, metadata }) =>
        kind === object.kind && metadata?.name === name && metadata?.namespace === namespace,
    );
  return !hasExpired || namesakes.at(-1) !== object;
}
