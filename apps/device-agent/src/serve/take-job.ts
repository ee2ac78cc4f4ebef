import { parseDocuments } from "@failform/cli-kit/files";
import { type Envelope, Failure, summarize, toEnvelope } from "@failform/error-envelope";
import { type Job, jobId, jobSchema } from "../input/job.js";
import type { JobContext } from "../job/context.js";
import { folderOf, jobText, removeFolder } from "../job/folder.js";
import { killOrphans } from "../job/orphans.js";
import { failuresOf, type JobRecord, newRecord, recordSchema, resultFields } from "../job/record.js";
import { endInterrupted, runJob } from "../job/run-job.js";
import { readStored, removeStored } from "../store/stored-file.js";
import type { Agent } from "./agent.js";
import { queueArtifacts } from "./artifacts.js";
import { ServerLink } from "./server-link.js";

type ServedJob = JobContext & { link: ServerLink };

const OFFLINE_POST_MS = 10_000;

/** Runs a job that the server has handed over, and queues its results. */
export async function takeJob(agent: Agent, received: Record<string, unknown>): Promise<void> {
  const { journal, metrics, availability, server, session } = agent;
  const id = jobId.safeParse(received.job_id).data;
  if (!id) {
    const problem = new Failure("ServerReplyInvalid", "the server gave a job with no usable job_id");
    return journal.problem("job", problem);
  }
  const { job, invalid } = readJob(received);
  const context = contextOf(agent, newRecord(id, received), job);
  context.link.save();
  journal.write("INFO", `starting job ${id}`);
  metrics.jobStarted();
  await availability.announce({ job_id: id }, session.signal);
  // A job can be submitted again under its old id.
  await tidy(agent, context);
  await context.link.watching(() => runJob(context, `${server.url}/jobs/${id}`, invalid));
  await conclude(agent, context);
}

/** Ends the job that the last process was running when it was killed, if there is one. */
export async function endLeftoverJob(agent: Agent): Promise<void> {
  const { journal, recordFile } = agent;
  const record = readStored(recordFile, recordSchema, (problem) => journal.problem("storage", problem));
  if (!record) return;
  const context = contextOf(agent, record, readJob(record.job).job);
  if (record.events.at(-1)?.event_name !== "job_end") {
    journal.write("WARNING", `job ${record.id} was interrupted: cleaning up`);
    await killOrphans(record.marker);
    const failure = new Failure("JobInterrupted", "the agent died while it was running the job", {
      fault: "infrastructure",
      retryable: true,
      hint: "submit the job again",
    });
    await endInterrupted(context, toEnvelope(failure, { stack: false }));
  }
  await conclude(agent, context);
}

function contextOf(agent: Agent, record: JobRecord, job: Job): ServedJob {
  const { config } = agent;
  return {
    record,
    job,
    config,
    folder: folderOf(config, record.id),
    link: new ServerLink(agent, record, job),
  };
}

/** A job that cannot be read must still be ended, and its owner told why. */
function readJob(received: Record<string, unknown>): { job: Job; invalid?: Envelope } {
  try {
    return { job: parseDocuments(jobText(received), "testflinger.json")[0].parse(jobSchema) };
  } catch (error) {
    const webhook = jobSchema.shape.job_status_webhook.safeParse(received.job_status_webhook).data;
    return {
      job: { job_queue: String(received.job_queue), job_status_webhook: webhook },
      invalid: { ...toEnvelope(error, { stack: false }), name: "InvalidJob", phase: "setup" },
    };
  }
}

async function conclude(agent: Agent, context: ServedJob): Promise<void> {
  const { outbox } = agent;
  const { record, link } = context;
  if (!record.artifactsQueued) await queueArtifacts(context, outbox, (kind, body) => link.send(kind, body));
  record.artifactsQueued = true;
  link.save();
  await judgeDevice(agent, record);
  await tell(agent, record);
  // Before the last message is stored, since this is what frees a full disk.
  await tidy(agent, context);
  link.send("result", { status: record.statuses, job_state: "complete" });
  outbox.save();
  removeStored(agent.recordFile);
}

async function tidy({ journal }: Agent, { folder, record }: JobContext): Promise<void> {
  await removeFolder(folder).catch((cause: unknown) => {
    const failure = new Failure("JobFolderFailed", `cannot remove ${folder}`, {
      cause,
      fault: "infrastructure",
    });
    journal.problem("tidying", failure, record.id);
  });
}

async function judgeDevice({ availability, config }: Agent, record: JobRecord): Promise<void> {
  const labsFault = failuresOf(record).find(({ fault }) => fault === "infrastructure");
  const count = availability.countJob(labsFault !== undefined);
  const takeOffline = (reason: string): Promise<void> =>
    availability.takeOffline(`Taken offline by the agent. ${reason}`, AbortSignal.timeout(OFFLINE_POST_MS));
  if (record.unrecoverable) await takeOffline(`Recovery failed in job ${record.id}: ${record.unrecoverable}`);
  else if (labsFault && count >= (config.offline_after_failures ?? Infinity)) {
    await takeOffline(
      `${count} infrastructure failures in a row, the last in job ${record.id}: ${summarize(labsFault)}`,
    );
  }
}

async function tell({ session, journal, metrics }: Agent, record: JobRecord): Promise<void> {
  const { id, error } = record;
  if (session.json) {
    const line = { status: error ? "failed" : "succeeded", error, ...resultFields(record) };
    process.stdout.write(`${JSON.stringify(line)}\n`);
  }
  if (!error) return journal.write("INFO", `job ${id} succeeded`);
  journal.write("WARNING", `job ${id} failed${error.phase ? ` in ${error.phase}` : ""}: ${summarize(error)}`);
  metrics.jobFailed(error.fault);
  await session.report(error, { subject: id });
}
