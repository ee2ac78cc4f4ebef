import { accessSync, constants, createWriteStream, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Envelope, Failure, toEnvelope } from "@failform/error-envelope";
import type { Pack } from "tar";
import type { JobContext } from "../job/context.js";
import { FAILURE_FILE, failureText, JOBS_OWN_FAILURE_FILE } from "../job/failure-file.js";
import { appendToLog } from "../job/log.js";
import { addFailure } from "../job/record.js";
import type { Message, Outbox } from "../store/outbox.js";
import { removeStored } from "../store/stored-file.js";

/** Packs the job's artifacts and its failure. If that cannot be done, the failure still goes. */
export async function queueArtifacts(
  context: JobContext,
  outbox: Outbox,
  send: (kind: "artifacts", body: Message["body"]) => void,
): Promise<void> {
  const { record, folder } = context;
  const file = `${record.id}-${record.marker}.tar.gz`;
  const path = join(outbox.folder, file);
  try {
    if (hasArtifacts(folder)) {
      const unreadable: string[] = [];
      const archive = await pack(record.error, { folder, unreadable });
      await pipeline(archive, createWriteStream(path, { mode: 0o600, flush: true }));
      if (unreadable.length > 0) {
        const names = unreadable.slice(0, 20).join(", ");
        await appendToLog(
          context,
          "cleanup",
          `\nThe agent may not read these, and left them out: ${names}\n`,
        );
      }
      return send("artifacts", { file });
    }
  } catch (cause) {
    removeStored(path);
    const lost = new Failure("ArtifactsLost", "cannot pack the job's artifacts", {
      cause,
      fault: "infrastructure",
    });
    const envelope = toEnvelope(lost, { phase: "results", stack: false });
    addFailure(record, envelope);
    await appendToLog(
      context,
      "cleanup",
      `\nThe artifacts could not be packed: ${envelope.cause?.message}\n`,
    );
  }
  if (record.error)
    send("artifacts", { base64: (await (await pack(record.error)).concat()).toString("base64") });
}

/** Not through a link, which could hand the job any folder that the agent can read. */
function hasArtifacts(folder: string): boolean {
  const path = join(folder, "artifacts");
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true && readdirSync(path).length > 0;
}

/** The failure is added from memory: the folder may be full, or belong to a container's user. */
async function pack(error: Envelope | null, files?: { folder: string; unreadable: string[] }): Promise<Pack> {
  const { Header, Pack, ReadEntry } = await import("tar");
  const failurePath = `artifacts/${FAILURE_FILE}`;
  const archive = new Pack({
    cwd: files?.folder,
    gzip: true,
    portable: true,
    filter(path, entry) {
      if (!files || entry instanceof ReadEntry || entry.isSymbolicLink()) return true;
      try {
        accessSync(join(files.folder, path), constants.R_OK | (entry.isDirectory() ? constants.X_OK : 0));
        return entry.isFile() || entry.isDirectory();
      } catch {
        files.unreadable.push(path);
        return false;
      }
    },
    onWriteEntry(entry) {
      const isJobsOwn = error && entry.path === failurePath && entry.stat;
      if (isJobsOwn) entry.path = `artifacts/${JOBS_OWN_FAILURE_FILE}`;
    },
  });
  if (files) archive.add("artifacts");
  if (error) {
    const bytes = Buffer.from(failureText(error));
    const header = new Header({
      path: failurePath,
      type: "File",
      size: bytes.length,
      mode: 0o644,
      mtime: new Date(),
    });
    const entry = new ReadEntry(header);
    archive.add(entry);
    entry.end(bytes);
  }
  return archive.end();
}
