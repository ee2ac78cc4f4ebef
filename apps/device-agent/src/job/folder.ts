import { constants, fstatSync, readSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { toEnvelope } from "@failform/error-envelope";
import { runCommand } from "@failform/exec";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { parseJson } from "@failform/runtime/json";
import { makeFolder } from "@failform/runtime/make-folder";
import { toText } from "@failform/runtime/text";
import { withFile } from "@failform/runtime/with-file";
import { z } from "zod";
import { failures } from "../failures/table.js";
import type { Config } from "../input/config.js";
import type { Job } from "../input/job.js";
import type { JobContext } from "./context.js";

const JOB_FILE = "testflinger.json";
export const ERROR_FILE = "device-connector-error.json";
export const DEVICE_INFO_FILE = "device-info.json";

const MAX_READ_BYTES = 2 ** 20;
const deviceInfoSchema = z.object({ device_info: z.record(z.string(), z.unknown()) });

export function folderOf(config: Config, jobId: string): string {
  return resolve(config.execution_basedir, jobId);
}

/** Makes the folder, or puts back what a job removed. A file is never replaced: it may be a bind mount. */
export async function prepareFolder({ folder, record }: JobContext): Promise<void> {
  const create = (name: string, content: string, mode?: number): Promise<void> =>
    writeFile(join(folder, name), content, { flag: "wx", mode }).catch((error: unknown) => {
      if (toEnvelope(error).code !== "EEXIST") throw error;
    });
  try {
    await makeFolder(folder);
    // The job holds its secrets and passwords.
    await Promise.all([create(JOB_FILE, jobText(record.job), 0o600), create(ERROR_FILE, "")]);
  } catch (cause) {
    throw failures.error("JobFolderFailed", `cannot prepare the job's folder ${folder}`, {
      cause,
      hint: "check the agent's execution_basedir",
    });
  }
}

/** For a folder that outlasts its job. */
export async function removeSecrets(folder: string, job: Job): Promise<void> {
  const { secrets, test_password, ...rest } = job.test_data ?? {};
  if (secrets === undefined && test_password === undefined) return;
  const path = join(folder, JOB_FILE);
  await rm(path, { recursive: true, force: true });
  // Only a record of the job, so a full disk may cost it.
  await writeFile(path, jobText({ ...job, test_data: rest }), { flag: "wx", mode: 0o600 }).catch(() => {});
}

export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(async () => {
    // Tools such as Go's leave folders that nobody may write to.
    await runCommand("chmod", ["-R", "u+rwX", folder], { timeoutMs: 600_000 });
    await remove();
  });
}

export function jobText(job: Record<string, unknown>): string {
  return JSON.stringify(job, null, 2);
}

/** Gives a function that reads what a connector has added to its error file since now. */
export function watchErrorFile(folder: string): () => string {
  const path = join(folder, ERROR_FILE);
  const before = readJobFile(path);
  // Some connectors write the file afresh.
  const wasAppended = (): boolean => readJobFile(path).bytes.indexOf(before.bytes) === 0;
  return () => toText(readJobFile(path, wasAppended() ? before.size : 0).bytes);
}

/** Only this one key is passed on, as the server refuses a result with any other. */
export function readDeviceInfo(folder: string): Record<string, unknown> | undefined {
  const text = toText(readJobFile(join(folder, DEVICE_INFO_FILE)).bytes);
  return deviceInfoSchema.safeParse(parseJson(text)).data?.device_info;
}

/** The job controls its folder, so a link is not followed, a pipe not waited on and a huge file cut. */
function readJobFile(path: string, offset = 0): { bytes: Buffer; size: number } {
  function read(file: number): { bytes: Buffer; size: number } {
    const { size } = fstatSync(file);
    const bytes = Buffer.alloc(Math.min(Math.max(size - offset, 0), MAX_READ_BYTES));
    return { bytes: bytes.subarray(0, readSync(file, bytes, { position: offset })), size };
  }
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  return ignoringErrors(() => withFile(path, flags, read)) ?? { bytes: Buffer.alloc(0), size: 0 };
}
