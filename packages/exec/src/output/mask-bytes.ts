import { Masker } from "@failform/error-envelope/text";
import type { CommandOptions } from "../options.js";

/** Masks a stream chunk by chunk. It is read as Latin-1, so that every other byte passes unchanged. */
export function maskBytes({
  secrets = [],
  mask,
}: CommandOptions): (chunk: Buffer, isLast?: boolean) => Buffer {
  if (secrets.length === 0) return (chunk) => chunk;
  const stream = new Masker(secrets).stream(
    mask && ((secret) => Buffer.from(mask(secret)).toString("latin1")),
  );
  return (chunk, isLast) => Buffer.from(stream(chunk.toString("latin1"), isLast), "latin1");
}
