import { pipeline } from "node:stream";
import { TextDecoder } from "node:util";
import { createGunzip } from "node:zlib";
import { toEnvelope } from "@failform/error-envelope";

export type Chunks = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

const PIECE = 2 ** 16;
const HIGH_SURROGATE = /[\ud800-\udbff]/;
const SAMPLE_BYTES = 4096;
// Without NUL, which a truncated log is padded with, and without what terminals use.
const NOT_TEXT = /[\x01-\x06\x10-\x19\x1c-\x1f]/g;

/** Hands `chunks` on as UTF-8, whatever their encoding, and unpacks gzip. Stops if they are binary. */
export async function decode(
  chunks: Chunks,
  onUtf8: (bytes: Uint8Array) => void,
): Promise<{ isText: boolean; isCutShort: boolean }> {
  const ending = { isCutShort: false };
  let { sample, all } = await peek(toBytes(chunks));
  if (sample[0] === 0x1f && sample[1] === 0x8b) ({ sample, all } = await peek(gunzip(all, ending)));
  const encoding = encodingOf(sample);
  const controls = new TextDecoder(encoding).decode(sample).match(NOT_TEXT)?.length ?? 0;
  const isText = controls < 2 || controls < sample.length / 100;
  const decoder = encoding === "utf-8" ? undefined : new TextDecoder(encoding);
  for await (const chunk of all) {
    if (!isText) break;
    onUtf8(decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk);
  }
  return { isText, ...ending };
}

/** In pieces, so that a long text is never held twice. */
export function* toUtf8(text: string): Generator<Uint8Array> {
  for (let from = 0, to = 0; from < text.length; from = to) {
    to = from + PIECE + (HIGH_SURROGATE.test(text.charAt(from + PIECE - 1)) ? 1 : 0);
    yield Buffer.from(text.slice(from, to));
  }
}

async function* toBytes(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let half = "";
  for await (const chunk of chunks) {
    if (typeof chunk !== "string") yield chunk;
    else {
      // A character may be split between two strings.
      const text = half + chunk;
      half = HIGH_SURROGATE.test(text.slice(-1)) ? text.slice(-1) : "";
      yield Buffer.from(half ? text.slice(0, -1) : text);
    }
  }
}

async function peek(
  source: AsyncGenerator<Uint8Array>,
): Promise<{ sample: Buffer; all: AsyncGenerator<Uint8Array> }> {
  const head: Uint8Array[] = [];
  let size = 0;
  while (size < SAMPLE_BYTES) {
    const { done, value } = await source.next();
    if (done) break;
    // A copy, as the source may use its buffer again.
    head.push(Buffer.from(value));
    size += value.length;
  }
  async function* all(): AsyncGenerator<Uint8Array> {
    try {
      yield* head;
      yield* source;
    } finally {
      await source.return(undefined);
    }
  }
  return { sample: Buffer.concat(head, Math.min(size, SAMPLE_BYTES)), all: all() };
}

/** Reads a log that was cut short as far as it goes, and notes that it was. */
async function* gunzip(
  source: AsyncIterable<Uint8Array>,
  ending: { isCutShort: boolean },
): AsyncGenerator<Uint8Array> {
  const unpack = createGunzip({ chunkSize: 2 ** 16 });
  async function* flushed(): AsyncGenerator<Uint8Array> {
    yield* source;
    // Otherwise zlib drops the last piece of text when it finds that the end is missing.
    await new Promise<void>((resolve) => unpack.flush(resolve));
  }
  try {
    yield* pipeline(flushed(), unpack, () => {});
  } catch (error) {
    if (toEnvelope(error).code !== "Z_BUF_ERROR") throw error;
    ending.isCutShort = true;
    yield unpack.read() ?? Buffer.of();
  }
}

function encodingOf(sample: Buffer): "utf-8" | "utf-16le" | "utf-16be" {
  if (sample[0] === 0xff && sample[1] === 0xfe) return "utf-16le";
  if (sample[0] === 0xfe && sample[1] === 0xff) return "utf-16be";
  // With no mark, UTF-16 shows as a NUL in every other byte.
  const nuls = (parity: number): number =>
    sample.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  const [even, odd] = sample.includes(0) ? [nuls(0), nuls(1)] : [0, 0];
  if (Math.abs(even - odd) <= sample.length / 4) return "utf-8";
  return odd > even ? "utf-16le" : "utf-16be";
}
