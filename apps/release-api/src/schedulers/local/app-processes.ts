import { rootCause, toEnvelope } from "@failform/error-envelope";
import { failures } from "../../failures/table.js";
import type { Workload } from "../../model/workload.js";
import type { Pod, Rollout } from "../scheduler.js";
import { Instance, type InstanceContext, type Slot } from "./instance.js";
import { freePort, isTaken } from "./ports.js";

const MAX_PROCESSES = 100;

/** One app's processes. Changes happen one after another. */
export class AppProcesses {
  /** Aborts when the app is destroyed, which ends its one-off commands too. */
  readonly destruction = new AbortController();
  private readonly instances = new Set<Instance>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(readonly context: InstanceContext) {}

  pods(): Pod[] {
    return [...this.instances].map(({ pod }) => ({ ...pod }));
  }

  converge(workload: Workload, { signal, reason }: Rollout): Promise<void> {
    return this.inTurn(async () => {
      const slots = slotsOf(workload);
      const running = [...this.instances];
      const missing = slots.filter((slot) => !running.some((instance) => isSame(instance.slot, slot)));
      const extra = running.filter((instance) => !slots.some((slot) => isSame(instance.slot, slot)));
      if (reason === "release") await this.vacatePort(missing, extra, signal);
      else await this.stop(extra);
      await this.start(missing, signal, reason === "restore");
      await this.stop(extra);
    });
  }

  restart(pods: Pod[], signal: AbortSignal): Promise<string[]> {
    return this.inTurn(async () => {
      const chosen = [...this.instances].filter(({ pod }) => pods.some(({ name }) => name === pod.name));
      await this.stop(chosen);
      const slots = chosen.map(({ slot }) => slot);
      return (await this.start(slots, signal, true)).map(({ pod }) => pod.name);
    });
  }

  stopAll(): Promise<void> {
    return this.inTurn(() => this.stop([...this.instances]));
  }

  /** Two releases cannot share a fixed PORT. The old one gives way only once the new has run on another. */
  private async vacatePort(missing: Slot[], old: Instance[], signal: AbortSignal): Promise<void> {
    const port = missing.map(fixedPortOf).find(Boolean);
    const holders = old.filter(({ pod }) => pod.port === port);
    if (!port || holders.length === 0 || !(await isTaken(port))) return;
    const trial = await this.start(missing, signal, false, () => undefined).catch((error: unknown) => {
      // It ignores PORT, so it can be tried only in the old one's place.
      if (rootCause(toEnvelope(error)).code === "EADDRINUSE") return [];
      throw error;
    });
    await this.stop([...trial, ...holders]);
  }

  /** With `regardless`, those that fail are kept and tried again, as there is nothing to go back to. */
  private async start(
    slots: Slot[],
    signal: AbortSignal,
    regardless: boolean,
    portOf = fixedPortOf,
  ): Promise<Instance[]> {
    const placed = await Promise.all(
      slots.map(async (slot) => ({ slot, port: portOf(slot) ?? (await freePort()) })),
    );
    signal.throwIfAborted();
    const started = placed.map(({ slot, port }) => new Instance(slot, port, this.context));
    for (const instance of started) this.instances.add(instance);
    try {
      await Promise.all(started.map((instance) => instance.settled(signal)));
      return started;
    } catch (error) {
      if (!regardless) await this.stop(started);
      throw error;
    } finally {
      for (const instance of started) instance.keep();
    }
  }

  private async stop(instances: Instance[]): Promise<void> {
    await Promise.all(instances.map((instance) => instance.stop()));
    for (const instance of instances) this.instances.delete(instance);
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }
}

function slotsOf(workload: Workload): Slot[] {
  const wanted = workload.processes.filter(({ replicas }) => replicas > 0);
  const total = wanted.reduce((sum, { replicas }) => sum + replicas, 0);
  if (total > MAX_PROCESSES) {
    const message = `the local scheduler runs at most ${MAX_PROCESSES} processes of an app, not ${total}`;
    throw failures.error("TooManyProcesses", message);
  }
  return wanted.flatMap((process) => {
    const { type, command, replicas } = process;
    if (command !== undefined)
      return Array.from({ length: replicas }, (_, index) => ({ workload, process, command, index }));
    const message = `the Procfile has no command for ${type}, and the local scheduler cannot run images`;
    throw failures.error("NoCommand", message, {
      hint: "`deis pull` sends a Procfile only with --procfile, as in --procfile 'web: COMMAND'; for images, serve with --scheduler kubernetes",
    });
  });
}

function isSame(one: Slot, other: Slot): boolean {
  return (
    one.workload.version === other.workload.version &&
    one.process.type === other.process.type &&
    one.index === other.index
  );
}

/** Only one process can listen on the PORT that the config sets. */
function fixedPortOf({ workload, process, index }: Slot): number | undefined {
  const isFixed = workload.sections.values.PORT !== undefined;
  return isFixed && !(process.isFront && index > 0) ? workload.port : undefined;
}
