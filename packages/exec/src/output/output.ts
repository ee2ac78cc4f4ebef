import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { CommandOptions, StreamName } from "../options.js";
import { maskBytes } from "./mask-bytes.js";
import { destinationOf, OwnStreams } from "./own-streams.js";
import { Tail } from "./tail.js";

// After the exit, a pipe that is still open is held by a grandchild, and we read it only this much longer.
const DRAIN = { quietMs: 200, totalMs: 1000, bytes: 4 * 2 ** 20 };

/** Reads a command's streams: masks them, passes them on and keeps their end. */
export class Output {
  readonly tail: Tail;
  readonly captured: Tail;
  readonly ownStreams = new OwnStreams();
  private lastAt = performance.now();
  private received = 0;
  private draining = false;
  private readonly pending = new Set<Promise<unknown>>();
  private readonly streams: { stream: Readable; closed: Promise<void> }[] = [];

  constructor(
    private readonly options: CommandOptions,
    private readonly onProblem: (problem: unknown) => void,
  ) {
    this.tail = new Tail(options.tailBytes ?? 2 ** 18);
    this.captured = new Tail(options.capture === "tail" ? 2 ** 24 : 2 ** 26);
  }

  /** A command that a slow reader holds back is not silent. */
  get silentForMs(): number {
    return this.isBehind ? 0 : performance.now() - this.lastAt;
  }

  get isBehind(): boolean {
    return this.pending.size > 0;
  }

  read(stream: Readable, name: StreamName): void {
    const { capture } = this.options;
    const masked = maskBytes(this.options);
    const decoder = new StringDecoder();
    stream.on("error", () => {});
    stream.on("data", (chunk: Buffer) => {
      this.lastAt = performance.now();
      this.received += chunk.length;
      if (capture && name === "stdout") this.captured.push(chunk);
      if (capture === true && this.captured.truncated)
        this.onProblem(new Error("it printed more than 64 MiB"));
      this.deliver(stream, name, masked(chunk), (bytes) => decoder.write(bytes));
    });
    const closed = new Promise<void>((resolve) => {
      stream.once("close", () => {
        this.deliver(stream, name, masked(Buffer.alloc(0), true), (bytes) => decoder.end(bytes));
        resolve();
      });
    });
    this.streams.push({ stream, closed });
  }

  /** Reads what is left once the command has exited, and gives the streams that others still hold open. */
  async drain(): Promise<Readable[]> {
    this.draining = true;
    for (const { stream } of this.streams) stream.resume();
    const closed = Promise.all(this.streams.map((entry) => entry.closed)).then(() => true);
    const end = { at: performance.now() + DRAIN.totalMs, bytes: this.received + DRAIN.bytes };
    this.lastAt = performance.now();
    // The immediate lets waiting data be read first, however late the timer ran.
    while (!(await Promise.race([closed, setTimeout(10).then(() => setImmediate(false))]))) {
      const now = performance.now();
      if (now - this.lastAt > DRAIN.quietMs || now > end.at || this.received > end.bytes) break;
    }
    return this.streams.map(({ stream }) => stream).filter((stream) => !stream.destroyed);
  }

  async close(): Promise<void> {
    for (const { stream } of this.streams) stream.destroy();
    await Promise.all(this.streams.map(({ closed }) => closed));
  }

  /** Resolves when the readers have taken everything that they were given. */
  async delivered(): Promise<void> {
    await Promise.all(this.pending);
  }

  private deliver(
    stream: Readable,
    name: StreamName,
    bytes: Buffer,
    decode: (bytes: Buffer) => string,
  ): void {
    this.tail.push(bytes);
    const destination = destinationOf(name, this.options);
    if (destination && bytes.length > 0) {
      // Closing the pipe lets the command learn by SIGPIPE that there is no use in writing.
      const written = this.ownStreams.write(destination, bytes).then((isOpen) => isOpen || stream.destroy());
      this.holdUntil(written, stream);
    }
    try {
      const text = this.options.onOutput ? decode(bytes) : "";
      const result = text === "" ? undefined : this.options.onOutput?.(text, name);
      if (result instanceof Promise) this.holdUntil(result, stream);
    } catch (error) {
      this.onProblem(error);
    }
  }

  private holdUntil(taken: Promise<unknown>, stream: Readable): void {
    if (!this.draining) stream.pause();
    const settled = taken.catch(this.onProblem).then(() => {
      this.pending.delete(settled);
      if (!this.draining) this.lastAt = performance.now();
      stream.resume();
    });
    this.pending.add(settled);
  }
}
