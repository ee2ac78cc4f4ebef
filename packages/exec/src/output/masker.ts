interface Secret {
  bytes: Buffer;
  mask: Buffer;
}

/** Masks secrets in a stream of bytes, wherever its chunks happen to end. */
export class Masker {
  private readonly secrets: Secret[];
  private held: Buffer = Buffer.alloc(0);

  constructor(secrets: readonly string[] = [], mask?: (secret: string) => string) {
    this.secrets = secrets
      .flatMap((secret) =>
        // Shells drop a final newline, and terminals add a carriage return to each.
        [...new Set([secret, secret.trim(), secret.trim().replace(/\r?\n/g, "\r\n")])]
          .filter((spelling) => spelling.trim() !== "" && (mask || spelling.length >= 6))
          .map((spelling) => ({ bytes: Buffer.from(spelling), mask: Buffer.from(mask?.(secret) ?? "***") })),
      )
      .sort((a, b) => b.bytes.length - a.bytes.length);
  }

  /** What is safe to show. An end that may be the start of a secret waits for the next chunk. */
  push(chunk: Buffer): Buffer {
    if (this.secrets.length === 0) return chunk;
    const data = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    return this.release(data, Math.min(...this.secrets.map(({ bytes }) => startOfPartial(data, bytes))));
  }

  end(): Buffer {
    return this.release(this.held, this.held.length);
  }

  private release(data: Buffer, safeEnd: number): Buffer {
    const matches = this.secrets.flatMap((secret) => findAll(data, secret)).sort((a, b) => a.start - b.start);
    let limit = safeEnd;
    // A secret that runs into the held part is held whole.
    for (const { start, end } of matches.toReversed()) if (start < limit && end > limit) limit = start;
    const parts: Buffer[] = [];
    let position = 0;
    for (const { start, end, mask } of matches) {
      if (start >= limit || end <= position) continue;
      if (start >= position) parts.push(data.subarray(position, start), mask);
      position = end;
    }
    this.held = Buffer.from(data.subarray(limit));
    const rest = data.subarray(position, limit);
    return parts.length === 0 ? rest : Buffer.concat([...parts, rest]);
  }
}

function findAll(data: Buffer, { bytes, mask }: Secret): { start: number; end: number; mask: Buffer }[] {
  const found = [];
  for (let start = data.indexOf(bytes); start >= 0; start = data.indexOf(bytes, start + bytes.length)) {
    found.push({ start, end: start + bytes.length, mask });
  }
  return found;
}

function startOfPartial(data: Buffer, secret: Buffer): number {
  for (let start = Math.max(0, data.length - secret.length + 1); start < data.length; start++) {
    if (data[start] === secret[0] && secret.compare(data, start, data.length, 0, data.length - start) === 0)
      return start;
  }
  return data.length;
}
