import { write } from "node:fs";
import { promisify } from "node:util";
import { hasReaderLeft } from "@failform/runtime/pipes-and-signals";
import { pause } from "@failform/runtime/timers";
import type { CommandOptions, StreamName } from "../options.js";

export const DESCRIPTORS = { stdout: 1, stderr: 2 };
// A script must not be killed halfway for a line that its log had no room for, nor `tar` read on for hours.
const MAX_LOST_BYTES = 2 ** 20;

/** Which of our own streams gets a copy of the command's. */
export function destinationOf(name: StreamName, { passThrough }: CommandOptions): StreamName | undefined {
  return passThrough === true ? name : passThrough || undefined;
}

/** Writes a command's output to this process's own stdout and stderr, and knows what became of it. */
export class OwnStreams {
  /** The first write that failed while there was still a reader. */
  problem?: { stream: StreamName; error: unknown };
  /** It has told the command's side to stop writing. */
  hasClosed = false;
  private lostBytes = 0;
  private readonly last = { stdout: Promise.resolve(true), stderr: Promise.resolve(true) };

  /** Resolves to whether there is a use in writing more. */
  write(stream: StreamName, bytes: Buffer): Promise<boolean> {
    this.last[stream] = this.last[stream].then((isOpen) => isOpen && this.attempt(stream, bytes));
    return this.last[stream];
  }

  private async attempt(stream: StreamName, bytes: Buffer): Promise<boolean> {
    try {
      await writeAll(DESCRIPTORS[stream], bytes);
      return true;
    } catch (error) {
      if (!hasReaderLeft(error)) {
        this.problem ??= { stream, error };
        this.lostBytes += bytes.length;
        if (this.lostBytes < MAX_LOST_BYTES) return true;
      }
      this.hasClosed = true;
      return false;
    }
  }
}

// Not `process.stdout`, which drops the rest of a short write to a file, and all that is sent to a disk device.
async function writeAll(descriptor: number, bytes: Buffer): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += (await promisify(write)(descriptor, bytes, done)).bytesWritten;
    } catch (error) {
      if (Object(error).code !== "EAGAIN") throw error;
      await pause(2);
    }
  }
}
