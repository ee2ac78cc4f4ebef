import { type Failure, toEnvelope } from "@failform/error-envelope";
import { pause } from "@failform/runtime/timers";
import { releaseError, restoreFailure } from "../failures/from-scheduler.js";
import { failures } from "../failures/table.js";
import { asFailed } from "../failures/to-deis.js";
import type { Release } from "../model/records.js";
import { secretsOf } from "../model/secrets.js";
import { describeCounts } from "../model/summary.js";
import { workloadOf } from "../model/workload.js";
import { updateApp } from "../store/apps.js";
import { type Operation, openOperation } from "../store/operations.js";
import { currentOf, findRelease, snapshotOf, updateBuild, updateRelease } from "../store/releases.js";
import type { Controller } from "./controller.js";
import type { Lease } from "./leases.js";
import { withImagePort } from "./port.js";
import { recordFailedScale } from "./record.js";

// Usually the previous release never stopped, and restoring it is instant. If not, the reason must not wait.
const RESTORE_WAIT_MS = 750;
// The rollout itself may be what kills the servers.
const MAX_TAKEOVERS = 3;

/** Carries out a release or a scale. Resolves to the release that now runs, or to the one that failed. */
export async function rollOut(
  controller: Controller,
  operation: Operation<"release" | "scale">,
): Promise<Release> {
  const { release, restoration } = await controller.leases.hold(operation, (lease) =>
    attempt(controller, operation, lease),
  );
  if (!restoration) return release;
  const restored = restore(controller, restoration).catch((error: unknown) => {
    controller.telemetry.warn(error, `${release.app}/v${release.version}`);
    return release;
  });
  return Promise.race([restored, pause(RESTORE_WAIT_MS).then(() => release)]);
}

/** Puts back what ran before a failure. If that fails too, it goes beside the first failure. */
export function restore(controller: Controller, operation: Operation<"restore">): Promise<Release> {
  const { store, scheduler, telemetry, leases } = controller;
  const { version, types } = operation.intent;
  return leases.hold(operation, async ({ app, signal, finish }) => {
    const release = await findRelease(store, app.id, version);
    if (!release) throw new Error(`the database has no v${version} of ${app.id}`);
    const failed = await snapshotOf(store, release);
    const workload = workloadOf(app, await currentOf(store, app.id));
    try {
      await scheduler.deploy(workload, { signal, reason: "restore", types });
      telemetry.log(`${app.id} v${workload.version}: restored`);
    } catch (cause) {
      signal.throwIfAborted();
      const second = restoreFailure(workload, "restore", cause);
      const secrets = [...workload.secrets, ...secretsOf(failed.config.sections)];
      release.error = toEnvelope({ ...release.error, suppressed: [second] }, { secrets, stack: false });
      telemetry.warn(second, `${app.id}/v${workload.version}`, secrets);
    }
    // A restore that worked has nothing to add to the release, whose failure has been answered already.
    await finish(async (tx) => release.error?.suppressed && updateRelease(tx, release));
    return release;
  });
}

async function attempt(
  controller: Controller,
  { intent, takeovers }: Operation<"release" | "scale">,
  { app, signal, finish }: Lease,
): Promise<{ release: Release; restoration?: Operation<"restore"> }> {
  const { store, scheduler, telemetry } = controller;
  const isScale = intent.kind === "scale";
  // Nothing newer can be current: whatever came during this operation has failed.
  const current = await currentOf(store, app.id);
  // A scale adds to what runs, so it keeps that port.
  const { snapshot, portFailure } = isScale
    ? { snapshot: current }
    : await withImagePort(controller, current, signal);
  const structure = isScale ? { ...app.structure, ...intent.counts } : intent.structure;
  const types = isScale ? Object.keys(intent.counts) : undefined;
  const workload = workloadOf(app, snapshot, structure);
  const counts = describeCounts(isScale ? intent.counts : structure);
  telemetry.log(`${app.id} v${workload.version}: rolling out ${counts}`);
  const { uuid, summary } = snapshot.release;
  telemetry.changing(
    workload,
    isScale ? { id: intent.uuid, summary: `${intent.user} scaled ${counts}` } : { id: uuid, summary },
  );

  try {
    if (takeovers > MAX_TAKEOVERS) throw interrupted(takeovers);
    await scheduler.deploy(workload, { signal, reason: intent.kind, types, portFailure });
  } catch (cause) {
    signal.throwIfAborted();
    const outcome = await finish(async (tx) => {
      const release = isScale
        ? await recordFailedScale(tx, snapshot, intent, cause)
        : asFailed(snapshot.release, releaseError(snapshot.release, cause, workload.secrets));
      await updateRelease(tx, release);
      const next = { kind: "restore", version: release.version, types } as const;
      return { release, restoration: await openOperation(tx, app.id, next) };
    });
    telemetry.released(outcome.release);
    return outcome;
  }

  const release: Release = { ...snapshot.release, status: "succeeded" };
  await finish(async (tx) => {
    await updateApp(tx.db, app.id, { structure });
    if (isScale) return;
    await updateRelease(tx, release);
    if (snapshot.build) await updateBuild(tx.db, snapshot.build);
  });
  if (isScale) telemetry.log(`${app.id} v${release.version}: ${intent.user} scaled ${counts}`);
  else telemetry.released(release);
  return { release };
}

function interrupted(takeovers: number): Failure {
  return failures.error("RolloutInterrupted", `the server died ${takeovers} times during this rollout`, {
    hint: "look at why the release API restarted, then deploy again",
  });
}
