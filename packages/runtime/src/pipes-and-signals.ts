import { constants } from "node:os";

/** The signals that ask a process to stop. */
export const STOP_SIGNALS: readonly NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGTERM"];

/** A signal that comes again this soon is the same request: a terminal, npm and timeout(1) may each deliver it. */
export const REPEATED_SIGNAL_MS = 500;

/** Also for a real-time signal, whose name is its number, as in `SIG34`. */
export function signalNumber(name: string): number {
  return Object(constants.signals)[name] ?? Number(name.replace("SIG", ""));
}

/** Whether a write failed only because its reader has gone, as `head` does when it has enough. */
export function hasReaderLeft(error: unknown): boolean {
  return ["EPIPE", "ECONNRESET"].includes(Object(error).code);
}
