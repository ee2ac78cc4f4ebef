/** The last bytes of a stream, in bounded memory. */
export class Tail {
  private total = 0;
  private buffer = Buffer.alloc(0);
  private length = 0;

  constructor(private readonly maxBytes: number) {}

  get truncated(): boolean {
    return this.total > this.maxBytes;
  }

  push(chunk: Buffer): void {
    this.total += chunk.length;
    const piece = chunk.subarray(Math.max(0, chunk.length - this.maxBytes));
    if (this.length + piece.length > this.buffer.length) this.makeRoom(piece.length);
    this.length += piece.copy(this.buffer, this.length);
  }

  /** From the first whole line: half a line could be half a secret. */
  text(): string {
    const text = this.buffer.toString("utf8", Math.max(0, this.length - this.maxBytes), this.length);
    if (!this.truncated) return text;
    const lineEnd = text.indexOf("\n");
    return text.slice(lineEnd >= 0 && lineEnd < text.length / 2 ? lineEnd + 1 : text.length >> 1);
  }

  // Twice the limit, so that the kept part moves only once for each limit's worth of output.
  private makeRoom(needed: number): void {
    const kept = this.buffer.subarray(Math.max(0, this.length - this.maxBytes), this.length);
    const size = Math.min(2 * this.maxBytes, 2 * (kept.length + needed));
    if (size > this.buffer.length) this.buffer = Buffer.allocUnsafe(size);
    this.length = kept.copy(this.buffer);
  }
}
