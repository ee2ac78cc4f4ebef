import type { Connection } from "./connection.js";

const [QUOTE, BACKSLASH] = Buffer.from('"\\');
const OPENERS = [...Buffer.from("{[")];
const CLOSERS = [...Buffer.from("}]")];
const KEPT_OF_A_STRING = 100;

/**
 * A job's state on the server. The reply also holds all of the job's logs, so it is scanned as it
 * comes, and never held.
 */
export async function readJobState(
  server: Connection,
  id: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const strings = new TopLevelStrings();
  for await (const chunk of await server.request(`/result/${encodeURIComponent(id)}`, { signal })) {
    strings.read(chunk);
    const state = /"job_state""(\w+)"/.exec(strings.text)?.[1];
    if (state) return state;
  }
  return undefined;
}

/** The strings at the top level of a JSON object, keys and values alike, each cut short. */
class TopLevelStrings {
  text = "";
  private depth = 0;
  private inString = false;
  private escaped = false;
  private length = 0;

  read(chunk: Buffer): void {
    for (const byte of chunk) {
      if (this.escaped) this.escaped = false;
      else if (byte === BACKSLASH) this.escaped = true;
      else if (byte === QUOTE) {
        this.inString = !this.inString;
        this.length = 0;
        this.keep(byte);
      } else if (this.inString) this.keep(byte);
      else if (OPENERS.includes(byte)) this.depth++;
      else if (CLOSERS.includes(byte)) this.depth--;
    }
  }

  private keep(byte: number): void {
    if (this.depth === 1 && this.length++ < KEPT_OF_A_STRING) this.text += String.fromCharCode(byte);
  }
}
