import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { toEnvelope } from "@failform/error-envelope";
import { InputError } from "../failures/input-error.js";

const MAX_BYTES = 16 * 2 ** 20;

/** A user's text file (`-` is standard input), whatever its encoding mark and line ends. */
export async function readText(path: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > MAX_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw cannotRead(path, error);
  }
  const file = displayName(path);
  if (size > MAX_BYTES)
    throw new InputError(`${file} is larger than the limit of 16 MiB`, { details: { file } });
  // Joining files leaves byte order marks at the starts of lines, and DOS tools end with Ctrl-Z.
  return decode(Buffer.concat(chunks), file)
    .replace(/\r+\n?/g, (ends) => (ends.endsWith("\n") ? "\n" : "\n".repeat(ends.length)))
    .replace(/^\ufeff+/gm, "")
    .replace(/\x1a\n?$/, "");
}

/** Words a file system error as bad input. */
export function cannotRead(path: string, error: unknown): InputError {
  const { code, message, details } = toEnvelope(error);
  const reason = code === "EISDIR" ? "it is a folder" : getSystemErrorMap().get(Number(details?.errno))?.[1];
  const file = displayName(path);
  return new InputError(`cannot read ${file}: ${reason ?? message}`, { code, details: { file } });
}

export function displayName(path: string): string {
  return path === "-" ? "standard input" : path;
}

function decode(bytes: Buffer, file: string): string {
  const [first, second] = bytes;
  const littleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const bigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  const text = new TextDecoder(littleEndian ? "utf-16le" : bigEndian ? "utf-16be" : "utf-8").decode(bytes);
  const hint = "save it as UTF-8 text";
  if (text.includes("\0")) throw new InputError(`${file} is not a text file`, { hint, details: { file } });
  if (littleEndian || bigEndian || isUtf8(bytes)) return text;
  const line = text.slice(0, text.indexOf("\ufffd")).split("\n").length;
  throw new InputError(`${file}:${line}: the text is not valid UTF-8`, { hint, details: { file, line } });
}
