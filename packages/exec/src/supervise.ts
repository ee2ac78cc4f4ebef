import type { CommandOptions } from "./options.js";
import { Output } from "./output/output.js";
import type { Pipe } from "./output/pipes.js";
import { handOver } from "./output/relay.js";
import type { Child, Exit } from "./start/plan.js";
import { Family } from "./terminate/family.js";
import { type Stop, watchLimits } from "./terminate/limits.js";
import { readProcess, withRealTimeSignal } from "./terminate/processes.js";

/** How a command ended, before anything is made of it. */
export interface Ending extends Exit {
  output?: Output;
}

/** Sees a command to its end. `pipes` are for stdout, and for stderr unless the two are merged. */
export async function supervise(
  child: Child,
  options: CommandOptions,
  folder: string | undefined,
  pipes: Pipe[],
): Promise<Ending> {
  const startedAt = performance.now();
  const family = new Family(child.pid, folder);
  const stopped = new AbortController();
  const whenStopped = new Promise((resolve) => stopped.signal.addEventListener("abort", resolve));
  const stop = (why: Stop): void => stopped.abort(why);

  const output = new Output(options, (problem) => stop({ kind: "output", problem }));
  const streams = [pipes[0]?.reader ?? child.stdout, pipes[1]?.reader ?? child.stderr];
  let exit: Exit | undefined;
  let waitStatus = 0;
  // A dying process closes its output first, and Node.js collects it only after these events.
  const look = (): void => {
    if (!exit) waitStatus ||= readProcess(child.pid)?.waitStatus ?? 0;
  };
  for (const [index, stream] of streams.entries()) {
    if (stream) output.read(stream, index === 0 || options.mergeOutput ? "stdout" : "stderr");
    stream?.on("data", look).once("end", look);
  }
  const exited = child.exited.then((seen) => {
    exit = withRealTimeSignal(seen, waitStatus);
  });
  try {
    options.onSpawn?.(child.pid);
  } catch (problem) {
    stop({ kind: "output", problem });
  }

  const stopWatching = watchLimits(options, startedAt, () => output.silentForMs, stop);
  await Promise.race([exited, whenStopped]);
  stopWatching();
  const endsAll = stopped.signal.aborted || options.killLeftovers;
  if (endsAll) {
    await family.end(options.killAfterMs ?? 5000);
    await briefly(exited);
  }
  family.release();

  const held = await output.drain();
  const leftovers = endsAll ? [] : pipes.filter(({ reader }) => held.includes(reader));
  const relays = leftovers.map((pipe) =>
    handOver(pipe, pipes.indexOf(pipe) === 0 ? "stdout" : "stderr", options),
  );
  await output.close();
  // A reader that has stalled must not outlast a deadline or a signal.
  if (output.isBehind) {
    const stopWaiting = watchLimits(options, startedAt, () => 0, stop);
    if (!exit?.isBySender) await Promise.race([output.delivered(), whenStopped]);
    stopWaiting();
    await briefly(output.delivered());
  }
  for (const startRelay of relays) startRelay();
  return { exitCode: null, signal: null, ...exit, stop: exit?.stop ?? stopped.signal.reason, output };
}

/** Waits at most a second, for what should be over already. */
function briefly(work: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, 1000);
    void work.then(() => resolve(clearTimeout(timer)));
  });
}
