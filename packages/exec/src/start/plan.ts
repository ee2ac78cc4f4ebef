import type { Readable } from "node:stream";
import { childEnvironment } from "../environment.js";
import type { CommandOptions } from "../options.js";
import type { Pipe } from "../output/pipes.js";
import type { Exit } from "../terminate/exit.js";

/** How to start a command, as plain data that another thread can take. */
export interface Plan {
  command: string;
  args: readonly string[];
  env: Record<string, string>;
  cwd?: string;
  input?: string | Uint8Array;
  stdio: [Descriptor, Descriptor, Descriptor, ...Descriptor[]];
  /** In a session and process group of its own. */
  detached: boolean;
}

type Descriptor = number | "pipe" | "inherit" | "ignore";

export interface Child {
  pid: number;
  /** Only where the plan says `"pipe"`. */
  stdout?: Readable | null;
  stderr?: Readable | null;
  exited: Promise<Exit>;
  /** Whether `exited` tells of a real-time signal, which Node.js itself does not. */
  seesRealTimeSignals?: boolean;
}

export function planStart(
  command: string,
  args: readonly string[],
  options: CommandOptions,
  errorFile: string | undefined,
  pipes: Pipe[],
): Plan {
  const { input, passThrough, cwd } = options;
  const stdin = input !== undefined ? "pipe" : passThrough ? "inherit" : "ignore";
  const [stdout = "pipe", stderr = stdout] = pipes.map(({ descriptor }): Descriptor => descriptor);
  const env = childEnvironment(options, errorFile);
  return { command, args, env, cwd, input, stdio: [stdin, stdout, stderr], detached: true };
}
