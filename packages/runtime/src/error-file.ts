import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { toText } from "./text.js";

export interface ErrorFile {
  envelope?: Envelope;
  /** Why a file that was written could not be used. */
  ignored?: string;
}

// Writers keep to 4,096 bytes, but one that runs over still has something to say.
const MAX_BYTES = 2 ** 20;

/** What a child wrote to `FAILFORM_ERROR_FILE`. Never rejects, and never waits on a special file. */
export async function readErrorFile(path: string, secrets?: readonly string[]): Promise<ErrorFile> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW).catch(
    () => null,
  );
  if (!file) return {};
  try {
    const stats = await file.stat();
    if (!stats.isFile()) return { ignored: "it is not a regular file" };
    if (stats.size > MAX_BYTES) return { ignored: "it is larger than 1 MiB" };
    const text = toText(await file.readFile()).trim();
    if (text === "") return {};
    const value: unknown = JSON.parse(text);
    const fields: Record<string, unknown> = Object(value);
    if (typeof (fields.message ?? fields.Error) !== "string") return { ignored: "it has no message" };
    return { envelope: toEnvelope(value, { secrets }) };
  } catch (error) {
    return { ignored: error instanceof SyntaxError ? "it is not valid JSON" : toEnvelope(error).message };
  } finally {
    await file.close().catch(() => {});
  }
}
