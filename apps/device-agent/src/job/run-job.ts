import { join } from "node:path";
import { type Envelope, summarize, toEnvelope } from "@failform/error-envelope";
import { KILLED, NOT_RUN, toEventName, toEvents, toLogLines } from "../failures/to-results.js";
import { secretsOf } from "../input/job.js";
import { isSkipped, type Phase, type PhaseEnd, WORK_PHASES } from "../phases.js";
import type { JobContext } from "./context.js";
import { prepareFolder } from "./folder.js";
import { appendToLog } from "./log.js";
import { addFailure, failuresOf } from "./record.js";
import { runPhase } from "./run-phase.js";

const NORMAL_EXIT = "normal_exit";

/** Takes a job through its phases and its cleanup. The outcome is in its record. */
export async function runJob(context: JobContext, url: string, invalid?: Envelope): Promise<void> {
  emit(context, "job_start", url);
  const problem = (await prepare(context)) ?? invalid;
  if (!problem) return finish(context, await runWork(context));
  begin(context, "setup");
  await finish(context, await end(context, "setup", { status: NOT_RUN, error: problem }));
}

/** Ends a job that an earlier process left unfinished. */
export async function endInterrupted(context: JobContext, failure: Error): Promise<void> {
  const { phase } = context.record;
  const error = toEnvelope(failure, { phase, stack: false });
  if (phase) return finish(context, await end(context, phase, { status: KILLED, error }));
  addFailure(context.record, error);
  await finish(context, NORMAL_EXIT);
}

async function prepare(context: JobContext): Promise<Envelope | undefined> {
  const { job, link, folder } = context;
  try {
    await prepareFolder(context);
    if (job.attachments_status === "complete") await link.fetchAttachments(join(folder, "attachments"));
    return undefined;
  } catch (error) {
    // A download that a stop cut short is no failure of its own.
    if (link.stopping.aborted || link.cancelled.aborted) return undefined;
    return toEnvelope(error, { phase: "setup", stack: false });
  }
}

/** Gives the reason for the job's end. */
async function runWork(context: JobContext): Promise<string> {
  const { link, record } = context;
  let wasAllocated = false;
  for (const phase of WORK_PHASES) {
    if (!link.stopping.aborted) await link.beforePhase?.(phase);
    // Cancelling is how a parent job gives an allocated device back.
    if (link.cancelled.aborted && wasAllocated) break;
    const stop = [link.cancelled, link.stopping].find((signal) => signal.aborted);
    if (stop) {
      const failure = toEnvelope(stop.reason, { phase, stack: false });
      if (!failuresOf(record).some(({ name }) => name === failure.name)) addFailure(record, failure);
      emit(context, "cancelled", summarize(failure));
      break;
    }
    const { event, error, unrecoverable, status } = await takePhase(context, phase);
    if (unrecoverable || (error && phase !== "test")) return event;
    wasAllocated = phase === "allocate" && status !== undefined;
  }
  return NORMAL_EXIT;
}

async function finish(context: JobContext, reason: string): Promise<void> {
  await takePhase(context, "cleanup");
  emit(context, "job_end", reason);
}

async function takePhase(context: JobContext, phase: Phase): Promise<PhaseEnd & { event: string }> {
  begin(context, phase);
  const skipped = isSkipped(phase, context.job, context.config);
  const outcome = skipped ? { error: null } : await runPhase(context, phase);
  return { ...outcome, event: await end(context, phase, outcome) };
}

function begin(context: JobContext, phase: Phase): void {
  context.record.phase = phase;
  emit(context, `${phase}_start`);
}

/** Gives the name of the event that ended the phase. */
async function end(context: JobContext, phase: Phase, outcome: PhaseEnd): Promise<string> {
  const { record, link, job } = context;
  const error = outcome.error && toEnvelope(outcome.error, { phase, secrets: secretsOf(job), stack: false });
  const masked = { ...outcome, error };
  if (error) await appendToLog(context, phase, toLogLines(phase, error, masked));
  record.phase = null;
  if (outcome.status !== undefined) record.statuses[phase] = outcome.status;
  if (error) addFailure(record, error);
  if (error && outcome.unrecoverable) record.unrecoverable ??= summarize(error);
  for (const [name, detail] of toEvents(phase, masked)) emit(context, name, detail);
  link.phaseEnded?.(phase, masked);
  return toEventName(phase, masked);
}

function emit({ record, link }: JobContext, name: string, detail = ""): void {
  record.events.push({ event_name: name, timestamp: new Date().toISOString(), detail });
  link.eventAdded?.();
}
