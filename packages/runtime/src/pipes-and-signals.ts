/** The signals that ask a process to stop. */
export const STOP_SIGNALS: readonly NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGTERM"];

/** A signal that comes again this soon is the same request: a terminal, npm and timeout(1) may each deliver it. */
export const REPEATED_SIGNAL_MS = 500;

/** Whether a write failed only because its reader has gone, as `head` does when it has enough. */
export function hasReaderLeft(error: unknown): boolean {
  return ["EPIPE", "ECONNRESET"].includes(Object(error).code);
}
