import { createWriteStream } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { toEnvelope } from "@failform/error-envelope";
import type { ReadEntry } from "tar";
import { attempts, systemClock } from "../attempts.js";
import { failures } from "../failures/table.js";
import { ATTACHMENT_PHASES } from "../phases.js";
import { type Connection, statusOf } from "../server/connection.js";

const RETRY_SECONDS = 600;
const DOWNLOAD_TIMEOUT_MS = 3_600_000;
const PLAIN_TYPES = ["File", "OldFile", "ContiguousFile", "Directory"];

/** Unpacks a job's attachments into `folder`. An archive with one unsafe member is refused whole. */
export async function downloadAttachments(
  server: Connection,
  id: string,
  folder: string,
  signal: AbortSignal,
): Promise<void> {
  const archive = `${folder}.tar.gz`;
  try {
    await download(server, id, archive, signal);
    await unpack(archive, folder);
  } finally {
    await rm(archive, { force: true });
  }
}

async function download(server: Connection, id: string, archive: string, signal: AbortSignal): Promise<void> {
  const limits = { signal, timeoutMs: DOWNLOAD_TIMEOUT_MS };
  let cause: unknown;
  for await (const _ of attempts({ clock: systemClock, signal }, RETRY_SECONDS)) {
    try {
      const response = await server.request(`/job/${id}/attachments`, limits);
      if (response.statusCode !== 204) return await pipeline(response, createWriteStream(archive));
      response.resume();
      cause = "the server has none for this job";
      break;
    } catch (error) {
      cause = error;
      if ((statusOf(error) ?? 500) < 500 || isDiskFailure(error)) break;
    }
  }
  throw failures.error("AttachmentsUnavailable", "cannot download the job's attachments", { cause });
}

async function unpack(file: string, cwd: string): Promise<void> {
  const tar = await import("tar");
  // Just above the best that gzip can do, which it does on an empty disk image.
  const options = { file, strict: true, maxDecompressionRatio: 1100 };
  try {
    let refusal: string | undefined;
    const inspect = (entry: ReadEntry): void => {
      refusal ??= whyUnsafe(entry);
    };
    await tar.list({ ...options, onReadEntry: inspect });
    if (refusal) throw new Error(refusal);
    await mkdir(cwd);
    await tar.extract({ ...options, cwd, preserveOwner: false, onReadEntry: dropSpecialModes });
  } catch (cause) {
    throw isDiskFailure(cause)
      ? failures.error("AttachmentsUnavailable", "cannot store the job's attachments", { cause })
      : failures.error("InvalidAttachments", "cannot unpack the job's attachments", { cause });
  }
}

function whyUnsafe({ path, type, linkpath = "" }: ReadEntry): string | undefined {
  const name = JSON.stringify(path);
  if (type === "Directory" && /^\.\/?$/.test(path)) return undefined;
  if (!isInside(path)) return `${name} is not under ${ATTACHMENT_PHASES.join("/, ")}/`;
  if (PLAIN_TYPES.includes(type)) return undefined;
  if (type !== "Link" && type !== "SymbolicLink") return `${name} is not a file, a folder or a link`;
  // After another link, `..` would not lead where it seems to.
  const isPlain = !/^\/|(?:^|\/)(?!\.\.\/)[^/]*\/\.\.(?:\/|$)/.test(linkpath);
  const target = type === "Link" ? linkpath : posix.join(posix.dirname(path), linkpath);
  return isPlain && isInside(target) ? undefined : `${name} is a link that leaves the attachments`;
}

function isInside(path: string): boolean {
  const top = posix.normalize(path).split("/")[0];
  return !path.split("/").includes("..") && ATTACHMENT_PHASES.some((phase) => phase === top);
}

function dropSpecialModes(entry: ReadEntry): void {
  if (entry.mode !== undefined) entry.mode = (entry.mode & 0o755) | 0o600;
}

function isDiskFailure(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT", "EFBIG", "EROFS", "EIO", "EACCES"].includes(toEnvelope(error).code ?? "");
}
