import { closeSync, fstatSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import type { Failure } from "@failform/error-envelope";
import { hasReaderLeft } from "@failform/runtime/pipes-and-signals";
import { failures } from "../failures/table.js";

/** Our stdout and stderr: no failed write ends the work, and none of a result goes unnoticed. */
export class StandardStreams {
  private isWatched = false;
  private lost?: unknown;

  watch(): void {
    if (this.isWatched) return;
    this.isWatched = true;
    process.stderr.on("error", () => {});
    process.stdout.on("error", (error) => {
      if (!hasReaderLeft(error)) this.lost ??= error;
    });
    const stdout: NodeJS.WritableStream = process.stdout;
    // To a file, Node.js takes a short write for a whole one, which is how a disk says that it has just filled.
    if (!(stdout instanceof Socket)) process.stdout._write = writeWhole;
  }

  /** Gives the failure if some of stdout could not be written. */
  async flush(waitsForReaders: boolean): Promise<Failure | undefined> {
    this.watch();
    const waiting = [process.stdout, process.stderr].filter((stream) => stream.writableLength > 0);
    if (waitsForReaders)
      await Promise.all(waiting.map((stream) => new Promise((done) => stream.write("", done))));
    // An error is emitted after its write has returned.
    await new Promise(setImmediate);
    if (!this.lost) return undefined;
    return failures.error("OutputFailed", "the result could not be written to stdout", { cause: this.lost });
  }
}

/** As it exits, Node.js sets a terminal back to how it found it, and crashes if that has been hung up. */
export function leaveTerminal(): void {
  for (const descriptor of [0, 1, 2]) if (fstatSync(descriptor).isCharacterDevice()) closeSync(descriptor);
}

function writeWhole(chunk: Buffer, _: string, done: (error?: Error) => void): void {
  try {
    writeFileSync(1, chunk);
  } catch (error) {
    done(error instanceof Error ? error : undefined);
    return;
  }
  done();
}
