import type { Envelope } from "@failform/error-envelope";

export type StreamName = "stdout" | "stderr";

/** How to run a command, and when to end it. */
export interface CommandOptions {
  /** Its working folder; by default ours. */
  cwd?: string;
  /** Added to this process's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** `false` gives the command only `env`. */
  inheritEnv?: boolean;
  /** Its standard input, which is otherwise empty. */
  input?: string | Uint8Array;
  /** Gives it our standard input, and copies its output to ours (with `"stderr"`, all to that), byte for byte. */
  passThrough?: boolean | "stderr";
  /** Gives it one pipe for stdout and stderr, which keeps their order. All of it counts as stdout. */
  mergeOutput?: boolean;
  /** Ends it after this long. */
  timeoutMs?: number;
  /** Ends it when it has printed nothing for this long. */
  silenceMs?: number;
  /** Ends it on abort, with the reason as the failure's cause. */
  signal?: AbortSignal;
  /** From SIGTERM to SIGKILL; 5 seconds by default. */
  killAfterMs?: number;
  /** Also ends what the command leaves running when it exits by itself. */
  killLeftovers?: boolean;
  /** Masked in the output and the failure, also when encoded. */
  secrets?: readonly string[];
  /** Masked in the failure alone, so that the output stays whole. */
  failureSecrets?: readonly string[];
  /** What stands for a secret in the output, in place of `***`. */
  mask?: (secret: string) => string;
  /** Gets masked output as it comes. While a promise that it returns is pending, the command is held back. */
  onOutput?: (text: string, stream: StreamName) => unknown;
  /** Gets the process id, which is also the id of its process group. */
  onSpawn?: (pid: number) => void;
  /** Keeps stdout unmasked, as data: all of it, failing past 64 MiB, or with `"tail"` its last 16 MiB. */
  capture?: boolean | "tail";
  /** How much output is kept to explain a failure; 256 KiB by default. */
  tailBytes?: number;
  /** What messages call the command; by default its program. */
  label?: string;
  /** The failure's phase. */
  phase?: string;
}

/** How a command ended, and what it printed. */
export interface CommandResult {
  /** Null when it exited 0, or with `passThrough` stopped because our own reader had left. */
  error: Envelope | null;
  /** Null when it never started, or a signal ended it. */
  exitCode: number | null;
  /** A real-time signal goes by its number, as in `SIG34`. */
  signal: string | null;
  /** The end of both streams, with `secrets` masked. */
  output: string;
  /** Empty without `capture`. */
  stdout: string;
  /** What a failed command wrote to `FAILFORM_ERROR_FILE`. */
  reported: Envelope | null;
  /** From the call to its result. */
  durationMs: number;
}
