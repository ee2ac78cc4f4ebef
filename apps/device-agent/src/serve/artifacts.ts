import { accessSync, constants, createWriteStream, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import type { Pack } from "tar";
import { failures } from "../failures/table.js";
import { FAILURE_FILE, JOBS_OWN_FAILURE_FILE, toFailureFile } from "../failures/to-results.js";
import { appendToLog } from "../job/log.js";
import { addFailure } from "../job/record.js";
import type { Outbox } from "../store/outbox.js";
import { removeStored } from "../store/stored-file.js";
import type { ServedJob } from "./server-link.js";

/** Packs the job's artifacts and its failure. If that cannot be done, the failure still goes. */
export async function queueArtifacts(context: ServedJob, outbox: Outbox): Promise<void> {
  const { record, folder, link } = context;
  const note = async (line: string): Promise<void> => appendToLog(context, "cleanup", `\n${line}\n`);
  const file = `${record.id}-${record.marker}.tar.gz`;
  const path = join(outbox.folder, file);
  try {
    if (hasArtifacts(folder)) {
      const unreadable: string[] = [];
      const archive = await pack(record.error, { folder, unreadable });
      await pipeline(archive, createWriteStream(path, { mode: 0o600, flush: true }));
      if (unreadable.length > 0) {
        const names = unreadable.slice(0, 20).join(", ");
        await note(`The agent may not read these, and left them out: ${names}`);
      }
      return link.send("artifacts", { file });
    }
  } catch (cause) {
    removeStored(path);
    addFailure(record, failures.error("ArtifactsLost", "cannot pack the job's artifacts", { cause }));
    await note(`The artifacts could not be packed: ${toEnvelope(cause).message}`);
  }
  if (record.error)
    link.send("artifacts", { base64: (await (await pack(record.error)).concat()).toString("base64") });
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
    const bytes = Buffer.from(toFailureFile(error));
    const header = { path: failurePath, size: bytes.length, mode: 0o644, mtime: new Date() };
    const entry = new ReadEntry(new Header({ ...header, type: "File" }));
    archive.add(entry);
    entry.end(bytes);
  }
  return archive.end();
}
