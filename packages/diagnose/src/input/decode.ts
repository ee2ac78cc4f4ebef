import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { toEnvelope } from "@failform/error-envelope";
import { encodingOf } from "@failform/runtime/text";

/** A log in pieces: a stream, or any other iterable of strings or bytes. */
export type Chunks = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;
export type NotText = typeof BINARY;
type Bytes = AsyncGenerator<Uint8Array>;

export const BINARY = {
  message: "the input is binary, not text",
  hint: "Unpack it first; only gzip is read directly. For a journal file, pipe in `journalctl --file FILE`. UTF-16 needs a byte order mark.",
};
const UNMARKED_UTF16 = {
  message: "the input looks like UTF-16 with no byte order mark",
  hint: "It looks like UTF-16 with no byte order mark. Convert it with `iconv -f UTF-16LE -t UTF-8`, or from UTF-16BE.",
};

const PIECE = 2 ** 16;
const HIGH_SURROGATE = /[\ud800-\udbff]/;
const SAMPLE_BYTES = 4096;
// Without NUL, which a truncated log is padded with, and without what terminals use.
const CONTROLS = /[\x01-\x06\x10-\x19\x1c-\x1f]/g;
const NUL_AFTER_EACH = /(?:[^\0]\0){2,}/g;

/** Hands `chunks` on as UTF-8, unpacked if they are gzip. Stops if they turn out not to be text. */
export async function decode(
  chunks: Chunks,
  onUtf8: (bytes: Uint8Array) => void,
): Promise<{ problem?: NotText; isCutShort: boolean }> {
  const ending = { isCutShort: false };
  let { mark, all } = await peek(toBytes(chunks));
  if (mark[0] === 0x1f && mark[1] === 0x8b) ({ mark, all } = await peek(gunzip(all, ending)));
  const encoding = encodingOf(mark);
  const decoder = encoding === "utf-8" ? undefined : new TextDecoder(encoding);
  let sample = "";
  for await (const chunk of all) {
    const utf8 = decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
    // The sample starts after any padding.
    const start = sample === "" ? utf8.findIndex((byte) => byte !== 0) : 0;
    if (start >= 0 && sample.length < SAMPLE_BYTES) {
      sample += String.fromCharCode(...utf8.subarray(start, start + SAMPLE_BYTES - sample.length));
      if (sample.length === SAMPLE_BYTES && problemOf(sample)) break;
    }
    onUtf8(utf8);
  }
  return { problem: problemOf(sample), ...ending };
}

/** In pieces, so that a long text is never held twice. */
export function* toUtf8(text: string): Generator<Uint8Array> {
  for (let from = 0, to = 0; from < text.length; from = to) {
    to = from + PIECE + (HIGH_SURROGATE.test(text.charAt(from + PIECE - 1)) ? 1 : 0);
    yield Buffer.from(text.slice(from, to));
  }
}

async function* toBytes(chunks: Chunks): Bytes {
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

/** The first two bytes, which mark gzip and UTF-16, and the whole source again. */
async function peek(source: Bytes): Promise<{ mark: Buffer; all: Bytes }> {
  let head = Buffer.of();
  while (head.length < 2) {
    const { done, value } = await source.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* all(): Bytes {
    try {
      yield head;
      yield* source;
    } finally {
      await source.return(undefined);
    }
  }
  return { mark: head.subarray(0, 2), all: all() };
}

/** Reads a log that was cut short as far as it goes, and notes that it was. */
async function* gunzip(source: Bytes, ending: { isCutShort: boolean }): Bytes {
  const unpack = createGunzip({ chunkSize: 2 ** 16 });
  async function* flushed(): Bytes {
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

function problemOf(sample: string): NotText | undefined {
  // Read as UTF-8, the ASCII in UTF-16 has a NUL in every other byte.
  if ((sample.match(NUL_AFTER_EACH)?.join("").length ?? 0) > sample.length / 4) return UNMARKED_UTF16;
  const controls = sample.match(CONTROLS)?.length ?? 0;
  return controls >= 2 && controls >= sample.length / 100 ? BINARY : undefined;
}
