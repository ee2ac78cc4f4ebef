import { createWriteStream } from "node:fs";
import { open, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { rootCause, toEnvelope } from "@failform/error-envelope";
import { after } from "@failform/runtime/timers";
import { attempts } from "../../attempts.js";
import { failures } from "../../failures/table.js";
import { attempt, jobFailure, labFailure } from "../commands.js";
import type { StageContext } from "../context.js";
import { sshCommand } from "../ssh.js";
import { type ControlHost, scriptCommand } from "./control-host.js";
import { get } from "./get.js";

const DOWNLOAD_RETRY_SECONDS = 60;
const IDLE_MS = 300_000;
const TRANSFER_MS = 1_800_000;

/** The program that unpacks an image, by its first bytes. */
const UNPACKERS = {
  fd377a585a00: "xz -dc",
  "28b52ffd": "zstd -dc",
  "1f8b": "gzip -dc",
  "425a68": "bzip2 -dc",
};

// Without the check, dd would make a file in /dev of a card that has not appeared, and report success.
const WRITE = `case $1 in /dev/*)
  for _ in $(seq 30); do [ -b "$1" ] && break; sleep 1; done
  [ -b "$1" ] || { echo "error: $1 is not a block device" >&2; exit 1; }
  for mounted in $(lsblk -nrpo NAME,MOUNTPOINT "$1" | awk 'NF > 1 { print $1 }'); do as_root umount "$mounted"; done
esac
$2 | as_root dd of="$1" bs=16M conv=fsync status=none
if [ -b "$1" ]; then as_root blockdev --rereadpt "$1"; fi`;

export async function download(context: StageContext, url: string, file: string): Promise<void> {
  const { origin, pathname } = new URL(url);
  const message = `Failed to download the image ${origin}${pathname}`;
  context.log(`downloading ${origin}${pathname}`);
  let cause: unknown;
  for await (const _ of attempts(context, DOWNLOAD_RETRY_SECONDS)) {
    const outcome = await fetchTo(url, file, context.signal).catch((error: unknown) => toEnvelope(error));
    if (outcome === 200) return;
    cause =
      typeof outcome === "number" ? failures.envelope("HttpError", `${origin} answered ${outcome}`) : outcome;
    const isWrong =
      typeof outcome === "number"
        ? outcome < 500 && outcome !== 408 && outcome !== 429
        : rootCause(outcome).code === "ENOTFOUND";
    if (isWrong) throw jobFailure(message, cause, "check provision_data.url");
    if (typeof outcome !== "number" && outcome.retryable === false) break;
  }
  throw labFailure(message, cause);
}

export async function findAttachment({ folder }: StageContext, name: string): Promise<string> {
  const base = join(await realpath(folder), "attachments");
  const path = await realpath(join(base, "provision", name)).catch(() => "");
  if (path.startsWith(base + sep) && (await stat(path)).isFile()) return path;
  throw jobFailure(
    `provision_data.use_attachment names ${JSON.stringify(name)}, which is not one of the job's attachments`,
  );
}

export async function flash({ context, target }: ControlHost, image: string, device: string): Promise<void> {
  const unpacker = await unpackerOf(image);
  context.log(`writing the image to ${device}`);
  const write = sshCommand(target, scriptCommand(WRITE, device, unpacker));
  const command = ["/bin/sh", "-c", 'exec "$@" < "$0"', image, ...write];
  const options = { label: `ssh to ${target}`, timeoutMs: TRANSFER_MS };
  const { error, output } = await attempt(context, command, options);
  if (!error) return;
  const message = `Failed to write the image to ${device}`;
  const isTooLarge = /^dd: .*No space left on device/m.test(output);
  if (isTooLarge) throw jobFailure(message, error, "the image is larger than the device's card");
  // The unpacker also complains when dd has failed before it.
  const isCorrupt =
    /^(?:xz|zstd|gzip|bzip2|\/\*stdin\*\\) ?: /m.test(output) &&
    !/^(?:dd|ssh|sudo): |^Connection /m.test(output);
  throw isCorrupt
    ? jobFailure(message, error, "the image is damaged or cut short")
    : labFailure(message, error);
}

async function fetchTo(url: string, file: string, stop: AbortSignal): Promise<number> {
  const late = new AbortController();
  const cancel = after(TRANSFER_MS, () => late.abort(new Error("the download took more than 30 minutes")));
  try {
    const response = await get(url, { signal: AbortSignal.any([stop, late.signal]), idleMs: IDLE_MS });
    if (response.statusCode === 200) await pipeline(response, createWriteStream(file));
    else response.destroy();
    return response.statusCode ?? 0;
  } finally {
    cancel();
  }
}

async function unpackerOf(image: string): Promise<string> {
  const file = await open(image);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(6)).finally(() => file.close());
  if (bytesRead === 0) throw jobFailure("The image is empty");
  return Object.entries(UNPACKERS).find(([magic]) => buffer.toString("hex").startsWith(magic))?.[1] ?? "cat";
}
