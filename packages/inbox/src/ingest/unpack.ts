import { promisify } from "node:util";
import { brotliDecompress, brotliDecompressSync, unzip, unzipSync } from "node:zlib";
import { field } from "@failform/runtime/json";
import type { Refusal } from "./parts.js";

export interface Upload {
  bytes: Buffer;
  /** Its `Content-Encoding`. */
  encoding?: string;
  /** The most that it may unpack to. */
  maxBytes: number;
}

const ZLIB = { atOnce: unzipSync, aside: promisify(unzip) };
const BROTLI = { atOnce: brotliDecompressSync, aside: promisify(brotliDecompress) };
const DECODERS = new Map(Object.entries({ gzip: ZLIB, "x-gzip": ZLIB, deflate: ZLIB, br: BROTLI }));

/** Holds the thread, which for a small `maxBytes` takes less time than handing the work to another. */
export function unpackAtOnce(upload: Upload): Buffer | Refusal {
  const decoder = DECODERS.get(encodingOf(upload));
  try {
    return decoder ? decoder.atOnce(upload.bytes, { maxOutputLength: upload.maxBytes }) : asItIs(upload);
  } catch (error) {
    return refusalFor(error, upload);
  }
}

/** Stops as soon as the limit is passed. */
export async function unpack(upload: Upload): Promise<Buffer | Refusal> {
  const decoder = DECODERS.get(encodingOf(upload));
  if (!decoder) return asItIs(upload);
  return decoder
    .aside(upload.bytes, { maxOutputLength: upload.maxBytes })
    .catch((error) => refusalFor(error, upload));
}

function encodingOf({ encoding }: Upload): string {
  return encoding?.toLowerCase() || "identity";
}

function asItIs(upload: Upload): Buffer | Refusal {
  if (encodingOf(upload) !== "identity")
    return {
      status: 415,
      detail: `the body is encoded as ${upload.encoding}; use gzip, deflate, br or none`,
    };
  return upload.bytes.length > upload.maxBytes ? tooLarge(upload) : upload.bytes;
}

function refusalFor(error: unknown, upload: Upload): Refusal {
  if (field(error, "code") === "ERR_BUFFER_TOO_LARGE") return tooLarge(upload);
  return {
    status: 400,
    detail: `the body cannot be unpacked as ${upload.encoding}: ${field(error, "message")}`,
  };
}

function tooLarge({ maxBytes }: Upload): Refusal {
  return { status: 413, detail: `unpacked, the body is over the limit of ${maxBytes} bytes` };
}
