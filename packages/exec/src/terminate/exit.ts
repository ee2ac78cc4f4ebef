/** How a command's process ended. */
export interface Exit {
  exitCode: number | null;
  signal: string | null;
  stop?: Stop;
  /** It died of a signal that was sent to this process, whose sender is waiting for us to end too. */
  isBySender?: boolean;
  /** Why it never started. */
  startError?: unknown;
}

/** Why this process ended the command. */
export type Stop =
  | { kind: "timeout" | "silence" }
  | { kind: "cancel"; reason: unknown }
  | { kind: "output"; problem: unknown };

/** For a command that never started, or that even SIGKILL did not end. */
export const NO_EXIT: Exit = { exitCode: null, signal: null };

const SIGNAL_BITS = 0x7f;
const FIRST_REAL_TIME_SIGNAL = 32;
const LAST_SIGNAL = 64;

/** Node.js has no name for a real-time signal, and says that a process which one killed exited with 0. */
export function withRealTimeSignal(exit: Exit, waitStatus: number): Exit {
  const number = waitStatus & SIGNAL_BITS;
  const isRealTime = exit.exitCode === 0 && number >= FIRST_REAL_TIME_SIGNAL && number <= LAST_SIGNAL;
  return isRealTime ? { ...exit, exitCode: null, signal: `SIG${number}` } : exit;
}
