import { promisify } from "node:util";
import { brotliDecompress, brotliDecompressSync, unzip, unzipSync } from "node:zlib";
import { field } from "@failform/runtime/json";
import type { Refusal } from "./parts.js";

export interface Upload {
  bytes: Buffer;
  /** Absent if it is not compressed. */
  encoding?: Encoding;
  /** The most that it may unpack to. */
  maxBytes: number;
}

const ZLIB = { atOnce: unzipSync, aside: promisify(unzip) };
const DECODERS = {
  gzip: ZLIB,
  "x-gzip": ZLIB,
  deflate: ZLIB,
  br: { atOnce: brotliDecompressSync, aside: promisify(brotliDecompress) },
};

type Encoding = keyof typeof DECODERS;

/** What a `Content-Encoding` says. */
export function encodingOf(header = ""): Pick<Upload, "encoding"> | Refusal {
  const name = header.trim().toLowerCase();
  if (name === "" || name === "identity") return {};
  if (isEncoding(name)) return { encoding: name };
  return { status: 415, detail: `the body is encoded as ${name}; use gzip, deflate, br or none` };
}

/** Holds the thread, which for a small `maxBytes` takes less time than handing the work to another. */
export function unpackAtOnce({ bytes, encoding, maxBytes }: Upload): Buffer | Refusal {
  if (!encoding) return bytes.length > maxBytes ? tooLarge(maxBytes) : bytes;
  try {
    return DECODERS[encoding].atOnce(bytes, { maxOutputLength: maxBytes });
  } catch (error) {
    return refusalFor(error, encoding, maxBytes);
  }
}

/** Stops as soon as the limit is passed. */
export async function unpack(upload: Upload): Promise<Buffer | Refusal> {
  const { bytes, encoding, maxBytes } = upload;
  if (!encoding) return unpackAtOnce(upload);
  return DECODERS[encoding]
    .aside(bytes, { maxOutputLength: maxBytes })
    .catch((error) => refusalFor(error, encoding, maxBytes));
}

function isEncoding(name: string): name is Encoding {
  return Object.hasOwn(DECODERS, name);
}

function refusalFor(error: unknown, encoding: Encoding, maxBytes: number): Refusal {
  if (field(error, "code") === "ERR_BUFFER_TOO_LARGE") return tooLarge(maxBytes);
  return { status: 400, detail: `the body cannot be unpacked as ${encoding}: ${field(error, "message")}` };
}

function tooLarge(maxBytes: number): Refusal {
  return { status: 413, detail: `unpacked, the body is over the limit of ${maxBytes} bytes` };
}
